"""A polytope as the region of a relaxation: HiGHS optimises, and dual ascent projects."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import eye_array, hstack

from metaround.arrays import Indices, Vector
from metaround.errors import InfeasibleError
from metaround.feasibility import (
    NEARLY,
    coordinate_fault,
    rounded_into_bounds,
    row_fault,
    with_whole_bounds,
)
from metaround.lazy import cached_property
from metaround.polytope import Polytope
from metaround.relaxation.cuts import intersection
from metaround.relaxation.region import NO_COMPLETION, ListedRegion, Projector
from metaround.solvers.highs import LinearSolver
from metaround.solvers.integer import IntegerSolver
from metaround.solvers.polish import LinearPolisher


class LinearRegion(ListedRegion):
    """The values that the coordinates of `polytope` take, whatever its auxiliary columns are."""

    polytope: Polytope

    def __init__(self, polytope: Polytope) -> None:
        self.polytope, self.box, self.n = polytope, polytope, polytope.n

    def within(self, cuts: Polytope) -> "LinearRegion":
        return LinearRegion(intersection(self.polytope, cuts))

    def solver(self) -> LinearSolver:
        return LinearSolver(self.polytope)

    def optimum(self, cost: Vector, closed: Indices) -> Vector:
        # From cold, on a large model that is not very wide, the simplex is far slower.
        rows, columns = self.polytope.matrix.shape
        interior = rows >= 1000 and 2000 <= columns <= 20 * rows
        polytope = self.polytope.holding(closed, 0.0) if len(closed) else self.polytope
        return LinearSolver(polytope, solver="ipm" if interior else "choose").minimize(cost)

    def projector(self) -> Projector:
        from metaround.relaxation.projection import EuclideanProjector

        return EuclideanProjector(self.polytope)

    def entropic_projector(self, tolerance: float) -> Projector | None:
        from metaround.relaxation.projection import EntropicProjector

        polytope = self.polytope
        return None if polytope.has_auxiliaries else EntropicProjector(polytope, tolerance)

    def violation(self, x: Vector, describe: Callable[[int], str], tolerance: float) -> str | None:
        polytope = self.polytope
        return polytope.broken_bound(x, describe, tolerance) or polytope.broken_row(
            self._completed(x) if polytope.has_auxiliaries else x, tolerance
        )

    def fault(self, c: Vector, describe: Callable[[int], str]) -> str | None:
        whole, n = self._whole, self.polytope.n
        if reason := coordinate_fault(whole, c, describe):
            return reason
        c = rounded_into_bounds(whole, c)
        if not whole.has_auxiliaries:
            return row_fault(whole, c)
        fixed, z = whole.holding(np.arange(n), c), self._completed(c)
        if LinearPolisher(fixed).polished(z) is not None:
            return None
        if not whole.integer[n:].any():
            return row_fault(whole, z)
        return whole.broken_row(z, NEARLY) or (NO_COMPLETION if _solution(fixed) is None else None)

    def polished(self, c: Vector) -> Vector:
        whole, n = self._whole, self.polytope.n
        c = rounded_into_bounds(whole, c)
        if whole.integer[:n].all() or self.fault(c, str) is None:
            return c
        reach = NEARLY * np.maximum(np.abs(c), 1.0) * ~whole.integer[:n]
        lower, upper = whole.lower.copy(), whole.upper.copy()
        lower[:n], upper[:n] = np.maximum(lower[:n], c - reach), np.minimum(upper[:n], c + reach)
        near = replace(whole, lower=lower, upper=upper)
        z = _solution(near) if whole.has_auxiliaries else c
        z = None if z is None else LinearPolisher(near).polished(np.append(c, z[n:]))
        return c if z is None else z[:n]

    def to_cvxpy(self) -> tuple[Any, list[Any]]:
        import cvxpy as cp

        polytope = self.polytope
        n, lower, upper = polytope.n, polytope.lower, polytope.upper
        z = x = cp.Variable(n, bounds=[lower[:n], upper[:n]])
        if polytope.has_auxiliaries:
            z = cp.hstack([x, cp.Variable(len(lower) - n, bounds=[lower[n:], upper[n:]])])
        rows = polytope.matrix.tocsr()
        sides = ((1, polytope.row_upper), (-1, polytope.row_lower))
        return x, [
            sign * rows[finite] @ z <= sign * side[finite]
            for sign, side in sides
            if (finite := np.isfinite(side)).any()
        ]

    @cached_property
    def _whole(self) -> Polytope:
        return with_whole_bounds(self.polytope)

    def _completed(self, x: Vector) -> Vector:
        """`x`, followed by the auxiliary values that break the rows least."""
        if not len(self.polytope.row_lower):
            return np.append(x, np.clip(0.0, self.polytope.lower, self.polytope.upper)[len(x) :])
        n, elastic = self.polytope.n, self._elastic
        stretch = elastic.polytope.n
        elastic.reset()
        elastic.model.changeColsBounds(n, np.arange(stretch, stretch + n, dtype=np.int32), x, x)
        return np.concatenate([x, elastic.solve(np.ones(stretch))[stretch + n :]])

    @cached_property
    def _elastic(self) -> LinearSolver:
        """The polytope behind two columns a row, which stretch it either way at a cost."""
        polytope = self.polytope.balanced()
        identity = eye_array(len(polytope.row_lower))
        stretch = np.zeros(2 * len(polytope.row_lower))
        elastic = replace(
            polytope,
            matrix=hstack([identity, -identity, polytope.matrix], format="csc"),
            lower=np.concatenate([stretch, polytope.lower]),
            upper=np.concatenate([stretch + np.inf, polytope.upper]),
            integer=np.concatenate([stretch > 0, polytope.integer]),
            n=len(stretch),
        )
        return LinearSolver(elastic)


def _solution(polytope: Polytope) -> Vector | None:
    """All the columns of some solution, if there is one."""
    try:
        return IntegerSolver(polytope, explain=False).solve(np.zeros(polytope.n))
    except InfeasibleError:
        return None
