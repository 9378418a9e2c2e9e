"""What a relaxation needs of its convex set, and how a polytope provides it."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Protocol

import numpy as np
from scipy.sparse import eye_array, hstack

from metaround.arrays import Vector
from metaround.errors import InfeasibleError
from metaround.relaxation.highs import WHOLE_TOLERANCE, LinearSolver
from metaround.relaxation.polytope import Polytope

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

    def violation(self, x: Vector, describe: Callable[[int], str], tolerance: float) -> str | None:
        """Say which constraint `x` breaks, if any. `describe` names a coordinate."""

    def fault(self, c: Vector, describe: Callable[[int], str], tolerance: float) -> str | None:
        """As `violation`, with the model's integer variables whole, auxiliary ones included."""


class LinearRegion:
    """A polytope as a region."""

    def __init__(self, polytope: Polytope) -> None:
        self.polytope = polytope

    def solver(self) -> LinearSolver:
        return LinearSolver(self.polytope)

    def cold_solver(self) -> LinearSolver:
        """For one solve. On a large model that is not very wide, the simplex is far slower."""
        rows, columns = self.polytope.matrix.shape
        interior = rows >= 1000 and 2000 <= columns <= 20 * rows
        return LinearSolver(self.polytope, solver="ipm" if interior else "choose")

    def projector(self) -> Projector:
        from metaround.relaxation.projection import EuclideanProjector

        return EuclideanProjector(self.polytope)

    def violation(self, x: Vector, describe: Callable[[int], str], tolerance: float) -> str | None:
        polytope = self.polytope
        return polytope.broken_bound(x, describe, tolerance) or polytope.broken_row(
            self._completed(x) if polytope.has_auxiliaries else x, tolerance
        )

    def fault(self, c: Vector, describe: Callable[[int], str], tolerance: float) -> str | None:
        polytope, n = self.polytope, self.polytope.n
        if reason := polytope.broken_integrality(c, describe, tolerance):
            return reason
        c = np.where(polytope.integer[:n], np.rint(c), c)
        if len(polytope.integer) == n and polytope.integer.all():
            # Whole numbers carry no noise, and one unit in a million is a real excess.
            return self.violation(c, describe, WHOLE_TOLERANCE)
        reason = self.violation(c, describe, tolerance)
        if reason or not polytope.integer[n:].any():
            return reason
        lower, upper = polytope.lower.copy(), polytope.upper.copy()
        lower[:n], upper[:n] = c - tolerance, c + tolerance
        fixed = LinearSolver(
            replace(polytope, lower=lower, upper=upper), integer=True, explain=False
        )
        try:
            fixed.solve(np.zeros(n))
        except InfeasibleError:
            return NO_COMPLETION
        return None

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
        polytope = self.polytope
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
