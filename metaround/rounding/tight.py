"""From a mean that is at least β·x, or at most that, to one that equals it.

A packing uses some coordinates too much, so they are dropped from a part of its weight. A cover
uses some too little, so they are added. Either way each entry of each solution has a *low* and a
*high* value, one of which it had before:

    packing:   low = dropped,   high = as it was
    cover:     low = as it was,  high = added

Lay the solutions end to end, each as long as its weight. A coordinate is high from the start until
its mean has reached the goal, and low from there on. That cuts the line once for each coordinate,
so there are at most n more solutions.
"""

from bisect import bisect_left
from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from metaround.arrays import Indices, Vector
from metaround.clock import OutOfTimeError, time_left
from metaround.errors import MetaroundError
from metaround.feasibility import with_whole_bounds
from metaround.mixture import Mixture
from metaround.problem import Problem

_NOISE = 1e-12
"""A mean this near its goal, as a part of it, has reached it. A cut would only leave a sliver."""

_OVERTIME = 0.5
"""Seconds that the work may go past the time limit, since half of it is worth nothing."""


def tightened(found: Mixture, goal: Vector, packs: bool, problem: Problem) -> Mixture:
    """A mixture of solutions whose mean is `goal`, or the upper bound where that is lower.

    The mean of `found` must be at least `goal` if it `packs`, and otherwise at most that. Each
    solution that changes is tested, and one that breaks is an error.
    """
    support = np.flatnonzero(goal)
    inside = Mixture(found.solutions[:, support], found.weights)
    change = (_Dropping if packs else _Adding)(inside, goal[support], support, problem)
    weights: dict[tuple[bytes, bytes], float] = {}  # By a solution's indices and values.
    for k, part, weight in _pieces(inside, change):
        used = np.flatnonzero(part)
        key = support[used].astype(np.int32).tobytes(), part[used].tobytes()
        if key not in weights:
            changed = np.zeros(problem.n)
            changed[support] = part
            _require_solution(found.solution(k), changed, packs, problem)
        weights[key] = weights.get(key, 0.0) + weight
        if time_left() < -_OVERTIME:
            raise OutOfTimeError
    index = np.frombuffer(b"".join(index for index, _ in weights), np.int32)
    value = np.frombuffer(b"".join(value for _, value in weights), np.float64)
    starts = np.cumsum([0, *(len(value) // 8 for _, value in weights)], dtype=np.int32)
    solutions = csr_array((value, index, starts), shape=(len(weights), problem.n), copy=True)
    return Mixture(solutions, np.array(list(weights.values()))).heaviest_first()


class _Dropping:
    """A packing's entries go down to their lower bounds."""

    def __init__(self, found: Mixture, goal: Vector, support: Indices, problem: Problem) -> None:
        polytope = problem.polytope
        lower = 0.0 if polytope is None else with_whole_bounds(polytope).lower[support].clip(0.0)
        # A goal below the bound cannot be met. Dropping to 0 there makes the test say so.
        self._floor = np.where(lower <= goal * (1 + _NOISE), lower, 0.0)
        self.goal, self.low_mean = goal, self._floor

    def low_and_high(self, solution: Vector) -> tuple[Vector, Vector]:
        return self._floor, solution


class _Adding:
    """A cover's entries go up to the highest in any solution, or further if the goal needs that."""

    def __init__(self, found: Mixture, goal: Vector, support: Indices, problem: Problem) -> None:
        highest = np.zeros(len(goal))
        np.maximum.at(highest, found.solutions.indices, found.solutions.data)
        if (polytope := problem.polytope) is not None:
            upper = with_whole_bounds(polytope).upper[support]
        else:  # The bounds are unknown, but solutions of 0 and 1 should stay so.
            upper = np.full(len(goal), 1.0 if (found.solutions.data == 1).all() else np.inf)
        self.goal = np.minimum(goal, upper)
        needed = self.goal * (1 - _NOISE)
        self._ceiling = np.where(highest >= needed, highest, np.ceil(needed)).clip(max=upper)
        self._always = goal >= upper
        self.low_mean = np.where(self._always, self._ceiling, found.mean)

    def low_and_high(self, solution: Vector) -> tuple[Vector, Vector]:
        return np.where(self._always, self._ceiling, solution), self._ceiling


def _pieces(found: Mixture, change: _Dropping | _Adding) -> Iterator[tuple[int, Vector, float]]:
    """The line between each two cuts: which solution was there, what is now, and its weight."""
    lacking = change.goal - change.low_mean
    for k, weight in enumerate(found.weights.tolist()):
        low, high = change.low_and_high(found.solution(k))
        left = weight
        while left > 0:
            raised = np.flatnonzero((lacking > _NOISE * change.goal) & (high > low))
            rise = high[raised] - low[raised]
            length = float((lacking[raised] / rise).min(initial=left))
            if left - length <= _NOISE * weight:
                length = left
            piece = low.copy()
            piece[raised] = high[raised]
            yield k, piece, length
            lacking[raised] -= length * rise
            left -= length


def _require_solution(before: Vector, after: Vector, packs: bool, problem: Problem) -> None:
    """Refuse a change that breaks a solution, and name the coordinate with which it breaks."""
    changed = np.flatnonzero(before != after)
    if not len(changed) or problem.fault(after) is None:
        return

    def fault_after(changes: int) -> str | None:
        partly = before.copy()
        partly[changed[:changes]] = after[changed[:changes]]
        return problem.fault(partly)

    breaking = bisect_left(range(len(changed)), True, 1, key=lambda k: fault_after(k) is not None)
    i = int(changed[breaking - 1])
    way, kept = ("lower", "dropped") if packs else ("raise", "added")
    raise MetaroundError(
        f"A tight lottery must {way} {problem.coordinates.describe(i)} from {before[i]:.9g} to "
        f"{after[i]:.9g} in a solution, which breaks it: {fault_after(breaking)}. Tight needs "
        f"solutions that stay solutions when coordinates are {kept}. Do without it, or use mode "
        "'exact'."
    )
