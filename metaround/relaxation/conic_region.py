"""A convex set that is not a polytope: cvxpy's cones, taken once, and solved by Clarabel."""

from collections.abc import Callable, Sequence
from copy import copy
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import csc_array, diags_array

from metaround.arrays import Indices, Vector
from metaround.clock import time_left
from metaround.errors import InfeasibleError, MetaroundError
from metaround.feasibility import (
    CONE_TOLERANCE,
    broken_rows,
    coordinate_fault,
    rounded,
    rounded_into_bounds,
    row_fault,
    with_whole_bounds,
)
from metaround.polytope import Polytope
from metaround.relaxation.auxiliaries import auxiliary_units
from metaround.relaxation.cuts import intersection, only_rows
from metaround.relaxation.extract import matrices_of, tidied
from metaround.relaxation.norms import with_norms_in_scale
from metaround.relaxation.region import NO_COMPLETION, ListedRegion, Projector
from metaround.solvers.branching import Found, NodeSolver, branch, cheaper
from metaround.solvers.cone_program import ConeProgram
from metaround.solvers.cones import ConeFormat, Cones
from metaround.solvers.highs import ONLY_FRACTIONS
from metaround.solvers.polish import LinearPolisher
from metaround.solvers.scales import sharpened

MAX_NODES = 100_000
_DIVE_NODES = 8  # Past the first solution.
_SNAP = 1e-7  # An interior-point method stops about this far from the bounds that it means.


class ConicRegion(ListedRegion, Projector):
    """The set of a conic model, seen from its first `n` columns.

    `box` has the columns' bounds, and says which are whole in a solution. No solve leaves any
    state behind, so the region is its own solver and its own projector.
    """

    def __init__(self, variable: Any, constraints: Sequence[Any]) -> None:
        if (model := matrices_of(variable, constraints, ConeFormat())) is None:
            raise MetaroundError("The model has a constraint that Clarabel cannot take.")
        data, order, self._row_names = model
        self.n = int(variable.size)
        matrix, sides, cones = csc_array(data["A"])[:, order], data["b"], Cones(data["dims"])
        stacked = data["param_prob"].x
        binary, integer = np.zeros((2, len(order)), dtype=np.bool_)
        binary[np.ravel(stacked.boolean_idx).astype(np.int64)] = True
        integer[np.ravel(stacked.integer_idx).astype(np.int64)] = True
        kept = (binary | integer)[order] | (np.arange(len(order)) < self.n)
        matrix, sides = with_norms_in_scale(matrix, sides, cones, kept)
        matrix = csc_array(matrix @ diags_array(_linear_units(matrix, sides, cones, kept)))
        linear, no_bounds = np.arange(cones.linear), np.array([[-np.inf], [np.inf]])
        stated = np.where(binary[order], [[0.0], [1.0]], no_bounds)
        rows = tidied(
            Polytope.of(
                matrix[linear],
                np.where(linear < cones.equations, sides[linear], -np.inf),
                sides[linear],
                lower=stated[0],
                upper=stated[1],
                integer=(binary | integer)[order],
                n=self.n,
                row_names=self._row_names[: len(linear)],
            )
        )
        bounds = np.array([rows.lower, rows.upper])
        implied = np.where(bounds == stated, no_bounds, bounds)
        self._program = ConeProgram(matrix, np.array(sides), cones, implied)
        self.box = only_rows(rows, np.empty(0, np.int64))
        # Linear rows over integer variables alone are tested as in any other model.
        pure = np.flatnonzero(~rows.rows_with(~rows.integer))
        self._whole = with_whole_bounds(only_rows(rows, pure))

    def within(self, cuts: Polytope) -> "ConicRegion":
        part, both = copy(self), intersection(self.box, cuts)
        part.box = only_rows(both, np.empty(0, np.int64))
        part._program = self._program.with_rows(both)
        return part

    def solver(self) -> "ConicRegion":
        return self

    def projector(self) -> "ConicRegion":
        return self

    def reset(self) -> None:
        """There is nothing to forget."""

    def minimize(self, cost: Vector) -> Vector:
        return self.optimum(cost, np.empty(0, np.int64))

    def optimum(self, cost: Vector, closed: Indices) -> Vector:
        def solve(part: Polytope, cost: Vector, _: object = None) -> Vector:
            z = self._program.optimum(_unit(cost), part.lower, part.upper, part)
            return _snapped(_required(z), part)

        box = self.box.holding(closed, 0.0)
        return sharpened(solve, box, cost, solve(box, cost), thorough=False)[: self.n]

    def __call__(self, y: Vector, /) -> Vector:
        z = self._program.optimum(-y, self.box.lower, self.box.upper, self.box, squares=self.n)
        return _snapped(_required(z), self.box)[: self.n]

    def best_solution(
        self, cost: Vector, closed: Indices, *, exact: bool, thorough: bool
    ) -> Vector:
        """Branch and bound: to the end, or if not `exact` a few nodes past the first solution."""

        def solve(part: Polytope, cost: Vector, start: Vector | None = None) -> Vector:
            cost = _unit(cost)
            optimum = partial(self._program.optimum, cost, equations=part)
            z, proved = self._branch(optimum, cost, part, exact=exact)
            if z is None and proved:
                _required(optimum(self.box.lower, self.box.upper))
                raise InfeasibleError(f"The model is infeasible: {ONLY_FRACTIONS}.")
            if z is None or (exact and not proved and time_left() > 0):
                raise MetaroundError(
                    f"Branch and bound did not settle this conic model in {MAX_NODES:,} nodes. Use "
                    "the diving oracle, or a heuristic of your own."
                )
            return cheaper(cost, z, start)

        box = with_whole_bounds(self.box).holding(closed, 0.0)
        return sharpened(solve, box, cost, solve(box, cost), thorough=thorough)[: self.n]

    def violation(self, x: Vector, describe: Callable[[int], str], tolerance: float) -> str | None:
        if reason := self.box.broken_bound(x, describe, tolerance):
            return reason
        distance, pushes = _required(self._program.distance(x, self.box.lower, self.box.upper))
        if distance <= tolerance * max(1.0, np.abs(x).max()):
            return None
        # The user's constraint that pushes back hardest is the one to name.
        named = zip(pushes, self._row_names, strict=False)
        push, name = max(((z, name) for z, name in named if name[0].isdigit()), default=(0, ""))
        broken = f"constraint {name!r}" if push > _SNAP else "the constraints"
        return f"to meet {broken}, some coordinate must move by {distance:.3g}"

    def fault(self, c: Vector, describe: Callable[[int], str]) -> str | None:
        whole = self._whole
        if reason := coordinate_fault(whole, c, describe, CONE_TOLERANCE):
            return reason
        c = self.polished(c)
        auxiliary, fixed = whole.integer[self.n :].any(), whole.holding(np.arange(self.n), c)
        if not auxiliary and (
            reason := row_fault(whole, np.pad(c, (0, len(fixed.lower) - len(c))))
        ):
            return reason
        if self._branch(self._program.completion, 0 * c, fixed, exact=True).solution is not None:
            return None
        vague = NO_COMPLETION if auxiliary else "it breaks a constraint"
        return self.violation(c, describe, CONE_TOLERANCE) or vague

    def polished(self, c: Vector) -> Vector:
        return rounded_into_bounds(self._whole, c)

    def _branch(self, solve: NodeSolver, cost: Vector, box: Polytope, *, exact: bool) -> Found:
        effort = {"nodes": MAX_NODES} if exact else {"nodes": _DIVE_NODES, "dives": MAX_NODES}
        polisher = _ConePolisher(self._program, self._whole, box, solve)
        bounds = box.lower, box.upper
        return branch(solve, polisher, cost, bounds, tolerance=_SNAP, gap=_SNAP, **effort)


class _ConePolisher:
    """Rounds the integer columns and, if that breaks a cone, has `solve` find the others anew."""

    def __init__(
        self, program: ConeProgram, whole: Polytope, box: Polytope, solve: NodeSolver
    ) -> None:
        self._program, self._whole, self._box, self._solve = program, whole, box, solve
        self.integer = whole.integer

    def polished(self, z: Vector) -> Vector | None:
        z = rounded(self._whole, z)
        if len(broken_rows(self._whole, z)):
            return None
        if (solution := self._passing(z)) is not None:
            return solution
        fixed = self._box.holding(np.flatnonzero(self.integer), z[self.integer])
        if (again := self._solve(fixed.lower, fixed.upper)) is None:
            return None
        if (solution := self._passing(again)) is None:
            raise MetaroundError("Clarabel cannot keep to the model's constraints. Rescale it.")
        return solution

    def culprit(self, z: Vector, lower: Vector, upper: Vector) -> int | None:
        return LinearPolisher(self._whole).culprit(z, lower, upper)

    def _passing(self, z: Vector) -> Vector | None:
        forms = (_snapped(z, self._box), z)
        return next((form for form in forms if self._program.first_broken(form) is None), None)


def _linear_units(matrix: csc_array, sides: Vector, cones: Cones, kept: Any) -> Vector:
    """Units for the columns that are not `kept`, and have to do with linear rows alone."""
    rows = Polytope.of(
        matrix[: cones.linear], row_upper=sides[: cones.linear], upper=np.inf, integer=kept, n=0
    )
    return auxiliary_units(rows, fixed=abs(matrix[cones.linear :]).sum(axis=0) > 0)


def _snapped(z: Vector, box: Polytope) -> Vector:
    return np.where(z < box.lower + _SNAP, box.lower, np.where(z > box.upper - _SNAP, box.upper, z))


def _unit(cost: Vector) -> Vector:
    return cost / (np.abs(cost).max() or 1.0)


def _required(answer: Any) -> Any:
    if answer is None:
        raise InfeasibleError("The model is infeasible: nothing meets all its constraints.")
    return answer
