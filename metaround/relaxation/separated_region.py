"""A region with too many constraints to list, by the method of cutting planes.

1. Solve over the listed constraints and the cuts so far, which hold the whole set and more.
2. Ask `separate` for constraints that the answer breaks. If there are none, it is right.
3. Add them to the cuts, and go back to 1, from the last basis or multipliers.

The cuts belong to a solver or a projector, never to the region. So no caller's answer depends on
what another has asked, and nobody can take the cuts so far for all the constraints.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from metaround.arrays import Indices, Vector
from metaround.clock import OutOfTimeError, time_left
from metaround.errors import InfeasibleError, MetaroundError
from metaround.feasibility import NEARLY, ROW_TOLERANCE, broken_rows
from metaround.polytope import Polytope
from metaround.relaxation.cuts import (
    intersection,
    misses,
    missing_by,
    no_cuts,
    only_rows,
    packed,
    row_keys,
    unpacked,
)
from metaround.relaxation.region import ListedRegion, Projector, Region, Solver
from metaround.relaxation.separator import Separator, described
from metaround.solvers.highs import LinearSolver, UnboundedError

_EXACT_ROUNDS = 100
"""Planes only approach a curved set. So after this many rounds, a point may miss by `_CLOSE`."""
_CLOSE = NEARLY / 2

_LEAST_ROUNDS, _ROUNDS_PER_COORDINATE = 2000, 10
"""The rounds after which the cuts are taken to have no end."""

_REACHES = (1e1, 1e3, 1e6, 1e9, 1e12)
"""How far out cuts are looked for, while those that are known leave the cost unbounded."""

_SPARE_CUTS = 100
"""A projector keeps this many cuts that its last answer does not touch, as they often return."""


class SeparatedRegion(Region):
    """The points of `listed` for which `separator` finds no cut. Its `polytope` is None."""

    def __init__(self, listed: ListedRegion, separator: Separator) -> None:
        self.listed, self.separator, self.n = listed, separator, listed.n

    def solver(self) -> Solver:
        return _CuttingSolver(self)

    def projector(self) -> Projector:
        return _CuttingProjector(self, lambda listed: listed.projector())

    def entropic_projector(self, tolerance: float) -> Projector | None:
        if self.listed.entropic_projector(tolerance) is None:
            return None

        def over(listed: ListedRegion) -> Projector:
            # `separate` is owed a point that meets the known rows closely.
            projector = listed.entropic_projector(min(tolerance, ROW_TOLERANCE))
            assert projector is not None
            return projector

        return _CuttingProjector(self, over)

    def between(self, lower: Vector, upper: Vector) -> "SeparatedRegion":
        """The part of the region within these bounds."""
        bounds = replace(no_cuts(self.n), lower=lower, upper=upper)
        return SeparatedRegion(self.listed.within(bounds), self.separator)

    def optimum(self, cost: Vector, closed: Indices) -> Vector:
        bounds = no_cuts(self.n).holding(closed, 0.0)
        return self.between(bounds.lower, bounds.upper).solver().minimize(cost)

    def violation(self, x: Vector, describe: Callable[[int], str], tolerance: float) -> str | None:
        if reason := self.listed.violation(x, describe, tolerance):
            return reason
        cuts = self.separator.cuts(x, self.listed.box, missing_by(tolerance))
        return None if cuts is None else described(cuts, x)

    def fault(self, c: Vector, describe: Callable[[int], str]) -> str | None:
        if reason := self.listed.fault(c, describe):
            return reason
        c = self.listed.polished(c)
        cuts = self.separator.cuts(c, self.listed.box, broken_rows)
        return None if cuts is None else described(cuts, c)

    def polished(self, c: Vector) -> Vector:
        return self.listed.polished(c)

    def to_cvxpy(self) -> tuple[Any, list[Any]]:
        raise MetaroundError("A relaxation with separate= has no list of all its constraints.")

    def new_cuts(self, x: Vector, known: Polytope, rounds: int) -> Polytope | None:
        """The cuts to add for `x`, a solver's answer under the `known` ones after some `rounds`."""
        tolerance = ROW_TOLERANCE if rounds < _EXACT_ROUNDS else _CLOSE
        # What the solver lets pass of the rows that it has, it would let pass again.
        passed = misses(known, x).max(initial=0.0)
        tolerance = min(max(tolerance, 2 * passed), NEARLY)
        cuts = self.separator.cuts(x, self.listed.box, missing_by(tolerance))
        if cuts is None:
            return None
        if time_left() <= 0:
            raise OutOfTimeError
        if rounds >= _LEAST_ROUNDS + _ROUNDS_PER_COORDINATE * self.n:
            raise MetaroundError(
                f"separate still finds broken constraints after {rounds:,} rounds: "
                f"{described(cuts, x)}. Return the most broken ones, and list curved ones."
            )
        if not cuts.rows_with(np.ones(self.n, np.bool_)).all():
            raise InfeasibleError(
                "The model is infeasible: separate returned a constraint that no point meets."
            )
        distinct = {key: i for i, key in enumerate(row_keys(cuts))}
        if passed > NEARLY and distinct.keys() <= set(row_keys(known)):
            raise MetaroundError(
                f"The solver cannot keep to what it was given: {described(cuts, x)}. Bring the "
                "model's numbers nearer to 1."
            )
        return only_rows(cuts, np.array(sorted(distinct.values())))


class _CuttingSolver:
    """Keeps its cuts from one cost to the next, until `reset`."""

    def __init__(self, region: SeparatedRegion) -> None:
        self._region = region
        self.reset()

    def reset(self) -> None:
        self._cuts, self._solver = no_cuts(self._region.n), self._region.listed.solver()

    def minimize(self, cost: Vector) -> Vector:
        rounds = 0
        while True:
            try:
                x = self._solver.minimize(cost)
            except UnboundedError:
                if (cuts := self._far_cuts(cost, rounds)) is None:
                    raise
            else:
                if (cuts := self._region.new_cuts(x, self._cuts, rounds)) is None:
                    return x
            self._add(cuts)
            rounds += 1

    def _add(self, cuts: Polytope) -> None:
        known = intersection(self._cuts, cuts)
        if isinstance(self._solver, LinearSolver):
            self._solver.extend(intersection(self._solver.polytope, cuts))
        else:
            self._solver = self._region.listed.within(known).solver()
        self._cuts = known

    def _far_cuts(self, cost: Vector, rounds: int) -> Polytope | None:
        """The cuts of the best point in a box, which grows until there are any."""
        for reach in _REACHES:
            side = np.full(self._region.n, reach)
            boxed = self._region.listed.within(replace(self._cuts, lower=-side, upper=side))
            try:
                x = boxed.solver().minimize(cost)
            except InfeasibleError:
                continue
            if (cuts := self._region.new_cuts(x, self._cuts, rounds)) is not None:
                return cuts
        return None


class _CuttingProjector(Projector):
    """Keeps the cuts that its last answers needed. They are part of its `memory`.

    `over` makes the projector for the constraints that are known.
    """

    def __init__(self, region: SeparatedRegion, over: Callable[[ListedRegion], Projector]) -> None:
        self._region, self._over = region, over
        self._cuts, self._projector = no_cuts(region.n), over(region.listed)

    def __call__(self, y: Vector, /) -> Vector:
        x, rounds = self._projector(y), 0
        while (cuts := self._region.new_cuts(x, self._cuts, rounds)) is not None:
            # Dropping cuts in later rounds could make the rounds go in a circle.
            kept = np.arange(len(self._cuts.row_lower)) if rounds else self._worth_keeping(x)
            self._change_cuts(kept, cuts)
            x, rounds = self._projector(y), rounds + 1
        return x

    def memory(self) -> Vector:
        return np.append(packed(self._cuts), self._projector.memory())

    def resume(self, memory: Vector) -> None:
        cuts, multipliers = unpacked(memory, self._region.n)
        projector = self._over(self._region.listed.within(cuts))
        projector.resume(multipliers)
        self._cuts, self._projector = cuts, projector

    def _worth_keeping(self, x: Vector) -> Indices:
        """The cuts that `x` touches, and the newest of the others."""
        spare = np.flatnonzero(misses(self._cuts, x) < -NEARLY)
        return np.delete(np.arange(len(self._cuts.row_lower)), spare[:-_SPARE_CUTS])

    def _change_cuts(self, kept: Indices, new: Polytope) -> None:
        cuts = intersection(only_rows(self._cuts, kept), new)
        projector = self._over(self._region.listed.within(cuts))
        if len(multipliers := self._projector.memory()):  # Those of the cuts come last.
            listed, old = np.split(multipliers, [len(multipliers) - len(self._cuts.row_lower)])
            projector.resume(np.concatenate([listed, old[kept], np.zeros(len(new.row_lower))]))
        self._cuts, self._projector = cuts, projector
