"""Branch and bound, by dives, over any solver of the relaxation.

A solver's answer only looks whole: 1e-8 times a coefficient of 1e8 is a full unit. So an answer
counts once it has been polished into a true solution, and the search goes on around one that
cannot be.
"""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from metaround.arrays import Vector
from metaround.clock import OutOfTimeError, time_left

Bounds = tuple[Vector, Vector]

NodeSolver = Callable[[Vector, Vector], Vector | None]
"""From lower and upper bounds to an optimum within them, or None if there is none."""

_DEARER = 1e-7
"""A solution that costs this part more than the answer that it came from does not settle it."""


class Polisher(Protocol):
    """Turns answers whose `integer` columns look whole into true solutions."""

    integer: NDArray[np.bool_]

    def polished(self, z: Vector) -> Vector | None:
        """A solution with the whole numbers that `z` rounds to, if there is one."""

    def culprit(self, z: Vector, lower: Vector, upper: Vector) -> int | None:
        """An integer column to change, as `z` has no solution; None if that cannot help."""


class Found(NamedTuple):
    """The best solution seen. If `proved`, it is optimal, or None says that there is none."""

    solution: Vector | None
    proved: bool


def branch(
    solve: NodeSolver,
    polisher: Polisher,
    cost: Vector,
    bounds: Bounds,
    *,
    nodes: int,
    dives: int = 0,
    tolerance: float = 1e-9,
    gap: float = 1e-9,
    below: float = np.inf,
) -> Found:
    """Minimise `cost`, over the first columns, to a relative `gap`, among the solutions `below`.

    At most `nodes` relaxations are solved after the first solution. Before it, `dives` more are
    allowed for each fractional entry of the root. An entry within `tolerance` of a whole number
    looks whole. If time runs out, the best so far is returned.
    """
    best, cutoff, spare, n = None, below, None, len(cost)
    columns = np.flatnonzero(polisher.integer)
    stack = [(-np.inf, *bounds)]
    diving = True
    while stack:
        # Once there is a solution, each new dive starts from the most promising node.
        k = -1 if diving or best is None else min(range(len(stack)), key=lambda k: stack[k][0])
        bound, lower, upper = stack.pop(k)
        diving = False
        if bound >= cutoff:
            continue
        if best is None and spare:
            spare -= 1
        elif (nodes := nodes - 1) < 0:
            return Found(best, False)
        try:
            if bound > -np.inf and time_left() <= 0:
                raise OutOfTimeError
            z = solve(lower, upper)
        except OutOfTimeError:
            if best is None:
                raise
            return Found(best, False)
        if z is None or (value := float(cost @ z[:n])) >= cutoff:
            continue
        parts = z[columns] - np.floor(z[columns] + tolerance)
        if parts.max(initial=0.0) > tolerance:
            if spare is None:
                spare = dives * int(np.count_nonzero(parts > tolerance))
            # Rounding up the entry that is nearest to its ceiling settles most, and goes first.
            j = int(columns[parts.argmax()])
        else:
            if (solution := polisher.polished(z)) is not None:
                paid, size = float(cost @ solution[:n]), float(np.abs(cost) @ np.abs(solution[:n]))
                if paid - gap * size < cutoff:
                    best, cutoff = solution, paid - gap * size
                if paid <= value + _DEARER * size:
                    continue
            if (noise := np.abs(z[columns] - np.rint(z[columns]))).any():
                j = int(columns[noise.argmax()])
            elif solution is None and (culprit := polisher.culprit(z, lower, upper)) is not None:
                j = culprit
            else:
                continue
        stack += [(value, *child) for child in _split(j, z[j], lower, upper)]
        diving = True
    return Found(best, True)


def cheaper(cost: Vector, z: Vector, other: Vector | None) -> Vector:
    """`z`, unless there is an `other` solution whose first columns cost less."""
    return other if other is not None and cost @ (other - z)[: len(cost)] < 0 else z


def _split(j: int, value: float, lower: Vector, upper: Vector) -> list[Bounds]:
    """The parts with column j below `value`, above it and, if it is whole, at it."""
    ranges = [(lower[j], np.ceil(value) - 1), (np.floor(value) + 1, upper[j])]
    if value == np.rint(value):
        ranges.append((value, value))
    children = []
    for least, most in ranges:
        if least <= most:
            children.append((lower.copy(), upper.copy()))
            children[-1][0][j], children[-1][1][j] = least, most
    return children
