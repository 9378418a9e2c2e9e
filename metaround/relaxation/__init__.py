"""The convex set that contains a problem's solutions."""

from collections.abc import Callable, Iterable
from copy import copy
from typing import Any

import numpy as np

from metaround.arrays import Indices, Vector
from metaround.coordinates import Coordinates
from metaround.errors import InfeasibleError, MetaroundError, require_number
from metaround.limits import require_list
from metaround.polytope import Polytope
from metaround.relaxation.linear_region import LinearRegion
from metaround.relaxation.region import ListedRegion, Region
from metaround.text import shortened

__all__ = ["Polytope", "Relaxation"]

TOLERANCE = 1e-6


class Relaxation:
    """A convex set that contains all the solutions of a problem.

    It is the set of values that a cvxpy variable can take when integrality is ignored:

        P = {x : the constraints hold, for some values of the other variables in them}

    The model is turned into matrices once, and never goes through cvxpy again. A cost or a point
    may be an array, a list, a dict or a pandas object. The result comes in the same form.

    Parameters
    ----------
    variable
        A cvxpy variable of any shape, or a linear expression such as ``cp.hstack([a, b])``. Its
        entries are the coordinates. A ready problem passes a `Region` instead, which is a set
        that needs no cvxpy.
    constraints
        A list of cvxpy constraints, which must be convex by cvxpy's rules.
    separate
        For a set with too many constraints to list. ``separate(point)`` gets an array in the shape
        of `variable`, and returns linear cvxpy constraints on `variable` that the point breaks, or
        [] if it is in the set. One broken constraint is enough. The point meets `constraints`.

    Attributes
    ----------
    coordinates
        The shape and the names of the coordinates.
    polytope
        The set as matrices. It is None if the set is curved, or has too many constraints to list.
    separate
        The function that finds the constraints that are not listed, or None.
    region
        What optimises, projects and tests, on flat vectors.

    Raises
    ------
    MetaroundError
        If a constraint is not convex, a parameter has no value, or the model is too large.

    Examples
    --------
    >>> import cvxpy as cp
    >>> x = cp.Variable(2, nonneg=True)
    >>> simplex = Relaxation(x, [cp.sum(x) == 1])
    >>> simplex.minimize([2, 1]), simplex.project([1, 1]), simplex.contains([1, 1])
    (array([0., 1.]), array([0.5, 0.5]), False)
    """

    def __init__(
        self,
        variable: Any,
        constraints: Iterable[Any] = (),
        *,
        separate: Callable[[Any], Any] | None = None,
    ) -> None:
        if separate is not None and not callable(separate):
            raise MetaroundError(f"separate is {separate!r:.60}; it must be a function of a point.")
        constraints = require_list(constraints, "The constraints")
        if not isinstance(variable, Region):
            region, shape = _region_of(variable, constraints, separate), variable.shape or 1
        elif constraints or separate is not None:
            raise MetaroundError("Only a cvxpy variable takes constraints. See to_cvxpy().")
        else:
            region, shape = variable, variable.n
        self.region: Region = region
        self.polytope: Polytope | None = region.polytope
        self.separate = separate
        self.coordinates = Coordinates(shape)

    @classmethod
    def from_polytope(cls, polytope: Polytope) -> "Relaxation":
        """Build a relaxation from matrices, without the second that cvxpy takes to load.

        Parameters
        ----------
        polytope
            The constraints and bounds, from `Polytope.of`.

        Returns
        -------
        Relaxation
            The values that the polytope's coordinates can take.
        """
        return cls(LinearRegion(polytope))

    def to_cvxpy(self) -> tuple[Any, list[Any]]:
        """Write the set in cvxpy, to add constraints or an objective of your own.

        Returns
        -------
        variable
            A new, flat cvxpy variable, with an entry for each coordinate.
        constraints
            A list of constraints under which the variable ranges over the set.

        Raises
        ------
        MetaroundError
            If the set is a curved one that you wrote in cvxpy, or has `separate`.
        """
        return self.region.to_cvxpy()

    def with_coordinates(self, coordinates: Coordinates) -> "Relaxation":
        """Give the same set under a problem's names.

        Parameters
        ----------
        coordinates
            The new shape and names.

        Returns
        -------
        Relaxation
            A copy, which shares the region.

        Raises
        ------
        MetaroundError
            If the number of coordinates differs.
        """
        if coordinates.n != self.coordinates.n:
            raise MetaroundError(
                f"The relaxation has {self.coordinates.n} coordinates, not {coordinates.n}."
            )
        renamed = copy(self)
        renamed.coordinates = coordinates
        return renamed

    def minimize(self, cost: Any) -> Any:
        """Find a point of least cost.

            minimise cost · x  subject to  x in P

        Parameters
        ----------
        cost
            A number for each coordinate. To maximise gains, pass their negative. An infinite cost
            closes its coordinate: the point is 0 there.

        Returns
        -------
        point
            An optimum, in the form of `cost`. The same cost always gives the same point.

        Raises
        ------
        InfeasibleError
            If the set is empty, or every point needs a closed coordinate.
        MetaroundError
            If the cost has no least value, or does not fit the coordinates.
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
        """Find the point of the set that is nearest to `y`.

            minimise |x - y|²  subject to  x in P

        Parameters
        ----------
        y
            Any point. Names that it leaves out count as 0.

        Returns
        -------
        point
            The projection, in the form of `y`.

        Raises
        ------
        InfeasibleError
            If the set is empty.
        MetaroundError
            If `y` does not fit the coordinates.
        """
        point = self.region.projector()(self.coordinates.vector(y, "The point", missing=0.0))
        return self.coordinates.form(y)(point)

    def contains(self, x: Any, tolerance: float = TOLERANCE) -> bool:
        """Test whether `x` is in the set.

        Parameters
        ----------
        x
            Any point. Names that it leaves out count as 0.
        tolerance
            By how much a constraint may be missed, relative to the size of its terms.

        Returns
        -------
        bool
            Whether `x` meets every constraint. It need not be whole.

        Raises
        ------
        MetaroundError
            If `x` does not fit the coordinates, or `tolerance` is negative.
        """
        require_number(tolerance, "tolerance", 0)
        point = self.coordinates.vector(x, "The point", missing=0.0)
        return self.violation(point, tolerance) is None

    def violation(self, x: Vector, tolerance: float = TOLERANCE) -> str | None:
        """Say why `x` is not in the set.

        Parameters
        ----------
        x
            A flat array with an entry for each coordinate.
        tolerance
            As for `contains`.

        Returns
        -------
        str or None
            A phrase that names a broken constraint, or None if `x` is in the set.
        """
        return self.region.violation(x, self.coordinates.describe, tolerance)


def _region_of(
    variable: Any, constraints: list[Any], separate: Callable[[Any], Any] | None
) -> Region:
    listed = _listed_region(variable, constraints)
    if separate is None:
        return listed
    from metaround.relaxation.separated_region import SeparatedRegion
    from metaround.relaxation.separator import Separator

    return SeparatedRegion(listed, Separator(separate, variable))


def _listed_region(variable: Any, constraints: list[Any]) -> ListedRegion:
    """The region of a cvxpy model: a polytope if the model is linear, and cones otherwise."""
    from metaround.relaxation.extract import polytope_of

    if (polytope := polytope_of(variable, constraints)) is not None:
        return LinearRegion(polytope)
    from metaround.relaxation.conic_region import ConicRegion

    return ConicRegion(variable, constraints)


def closure_error(what: str, closed: Indices, coordinates: Coordinates) -> InfeasibleError:
    """The error for infinite losses that leave no `what`."""
    names = shortened([coordinates.describe(i) for i in closed.tolist()])
    return InfeasibleError(f"No {what} avoids what an infinite loss closes: {names}.")
