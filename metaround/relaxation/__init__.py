"""The convex set that contains a problem's solutions."""

from collections.abc import Iterable
from copy import copy
from typing import Any

import numpy as np

from metaround.arrays import Indices, Vector
from metaround.coordinates import Coordinates
from metaround.errors import InfeasibleError, MetaroundError, require_number
from metaround.limits import MAX_COORDINATES, require_at_most, require_list
from metaround.polytope import Polytope
from metaround.relaxation.region import LinearRegion, Region
from metaround.text import shortened

__all__ = ["Polytope", "Relaxation"]

TOLERANCE = 1e-6


class Relaxation:
    """The values that a cvxpy `variable` can take under `constraints`, integrality ignored.

    Other variables in the constraints are auxiliary. A linear model becomes matrices here, and
    never goes through cvxpy again. Results come in the container and shape of the input.

    >>> import cvxpy as cp
    >>> x = cp.Variable(2, nonneg=True)
    >>> simplex = Relaxation(x, [cp.sum(x) == 1])
    >>> simplex.minimize([2, 1]), simplex.project([1, 1]), simplex.contains([1, 1])
    (array([0., 1.]), array([0.5, 0.5]), False)
    """

    polytope: Polytope | None
    region: Region

    def __init__(self, variable: Any, constraints: Iterable[Any] = ()) -> None:
        from metaround.relaxation.extract import polytope_of

        constraints = require_list(constraints, "The constraints")
        require_at_most(getattr(variable, "size", 0), MAX_COORDINATES, "Coordinates")
        self.polytope = polytope_of(variable, constraints)
        self.coordinates = Coordinates(variable.shape or 1)
        if self.polytope is None:
            from metaround.relaxation.conic import ConicRegion

            self.region = ConicRegion(variable, constraints)
        else:
            self.region = LinearRegion(self.polytope)

    @classmethod
    def from_polytope(cls, polytope: Polytope) -> "Relaxation":
        """Skip cvxpy, and the second that it takes to load, where the matrices are at hand."""
        relaxation = cls.__new__(cls)
        relaxation.polytope = polytope
        relaxation.coordinates = Coordinates(polytope.n)
        relaxation.region = LinearRegion(polytope)
        return relaxation

    def to_cvxpy(self) -> tuple[Any, list[Any]]:
        """A flat cvxpy variable and constraints for this polytope, to build on."""
        import cvxpy as cp

        if (polytope := self.polytope) is None:
            raise MetaroundError("This relaxation is not a polytope. Use its own cvxpy model.")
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

    def with_coordinates(self, coordinates: Coordinates) -> "Relaxation":
        """The same set, under a problem's names."""
        if coordinates.n != self.coordinates.n:
            raise MetaroundError(
                f"The relaxation has {self.coordinates.n} coordinates, not {coordinates.n}."
            )
        renamed = copy(self)
        renamed.coordinates = coordinates
        return renamed

    def minimize(self, cost: Any) -> Any:
        """A point of least cost. The same cost always gives the same point.

        An infinite cost closes its coordinate: the point is 0 there.
        """
        vector = self.coordinates.vector(cost, "The cost", closed=True)
        closed = np.flatnonzero(np.isinf(vector))
        vector[closed] = 0.0
        try:
            point = self.region.optimum(vector, closed)
        except InfeasibleError:
            if not len(closed):
                raise
            raise closure_error("point of the relaxation", closed, self.coordinates) from None
        return self.coordinates.form(cost)(point)

    def project(self, y: Any) -> Any:
        """The point nearest to `y`, in Euclidean distance."""
        point = self.region.projector()(self.coordinates.vector(y, "The point", missing=0.0))
        return self.coordinates.form(y)(point)

    def contains(self, x: Any, tolerance: float = TOLERANCE) -> bool:
        require_number(tolerance, "tolerance", 0)
        point = self.coordinates.vector(x, "The point", missing=0.0)
        return self.violation(point, tolerance) is None

    def violation(self, x: Vector, tolerance: float = TOLERANCE) -> str | None:
        """Say which constraint the flat vector `x` breaks, if any."""
        return self.region.violation(x, self.coordinates.describe, tolerance)


def closure_error(what: str, closed: Indices, coordinates: Coordinates) -> InfeasibleError:
    """The error for infinite losses that leave no `what`."""
    names = shortened([coordinates.describe(i) for i in closed.tolist()])
    return InfeasibleError(f"No {what} avoids what an infinite loss closes: {names}.")
