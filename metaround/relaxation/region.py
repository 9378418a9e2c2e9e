"""What a relaxation needs of its convex set, and how a polytope provides it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Protocol

import numpy as np
from scipy.sparse import eye_array, hstack

from metaround.arrays import Indices, Vector
from metaround.errors import InfeasibleError
from metaround.feasibility import (
    NEARLY,
    coordinate_fault,
    rounded,
    row_fault,
    with_whole_bounds,
)
from metaround.lazy import cached_property
from metaround.polytope import Polytope
from metaround.solvers.highs import LinearSolver
from metaround.solvers.integer import IntegerSolver
from metaround.solvers.polish import LinearPolisher

NO_COMPLETION = "no whole values of the auxiliary variables go with it"


class Solver(Protocol):
    """Minimises linear costs, warm until it is reset."""

    def minimize(self, cost: Vector) -> Vector: ...

    def reset(self) -> None: ...


class Projector(Protocol):
    """Euclidean projection. `multipliers` is all that it remembers between calls."""

    multipliers: Vector

    def __call__(self, y: Vector, /) -> Vector: ...


class Region(Protocol):
    """A convex set of flat vectors. Each solver and projector is new, and its caller's own."""

    def solver(self) -> Solver: ...

    def projector(self) -> Projector: ...

    def optimum(self, cost: Vector, closed: Indices) -> Vector:
        """A point of least cost that is 0 at `closed`. It depends on nothing else."""

    def violation(self, x: Vector, describe: Callable[[int], str], tolerance: float) -> str | None:
        """Say which constraint `x` breaks, if any. `describe` names a coordinate."""

    def fault(self, c: Vector, describe: Callable[[int], str]) -> str | None:
        """Say why `c` is not a solution, by the test in `solutions`, or return None."""

    def polished(self, c: Vector) -> Vector:
        """The solution that a solver's answer `c` is nearly, if it is nearly any."""


class LinearRegion:
    """A polytope as a region."""

    def __init__(self, polytope: Polytope) -> None:
        self.polytope = polytope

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

    def violation(self, x: Vector, describe: Callable[[int], str], tolerance: float) -> str | None:
        polytope = self.polytope
        return polytope.broken_bound(x, describe, tolerance) or polytope.broken_row(
            self._completed(x) if polytope.has_auxiliaries else x, tolerance
        )

    def fault(self, c: Vector, describe: Callable[[int], str]) -> str | None:
        whole, n = self._whole, self.polytope.n
        if reason := coordinate_fault(whole, c, describe):
            return reason
        c = self._rounded(c)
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
        c = self._rounded(c)
        if whole.integer[:n].all() or self.fault(c, str) is None:
            return c
        reach = NEARLY * np.maximum(np.abs(c), 1.0) * ~whole.integer[:n]
        lower, upper = whole.lower.copy(), whole.upper.copy()
        lower[:n], upper[:n] = np.maximum(lower[:n], c - reach), np.minimum(upper[:n], c + reach)
        near = replace(whole, lower=lower, upper=upper)
        z = _solution(near) if whole.has_auxiliaries else c
        z = None if z is None else LinearPolisher(near).polished(np.append(c, z[n:]))
        return c if z is None else z[:n]

    def _rounded(self, c: Vector) -> Vector:
        whole, n = self._whole, self.polytope.n
        return rounded(whole, c).clip(whole.lower[:n], whole.upper[:n])

    @cached_property
    def _whole(self) -> Polytope:
        return with_whole_bounds(self.polytope)

    def _completed(self, x: Vector) -> Vector:
        """`x`, followed by the auxiliary values that break the rows least."""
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
