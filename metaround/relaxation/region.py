"""The contract of the convex set behind a `Relaxation`.

A relaxation takes users' names, shapes and mistakes. Its region does the mathematics, on flat
vectors that have been checked. There are four kinds:

- `LinearRegion`, a polytope that is given by its matrices;
- `ConicRegion`, any other convex model that was written in cvxpy;
- `SeparatedRegion`, either of those with more constraints, which a user's function finds;
- a problem's own, where there is a far quicker algorithm, as for spanning trees and cuts.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from metaround.arrays import Indices, Vector
from metaround.errors import MetaroundError
from metaround.polytope import Polytope

NO_COMPLETION = "no whole values of the auxiliary variables go with it"


class Solver(Protocol):
    """Minimises one linear cost after another, and may start each from the last answer."""

    def minimize(self, cost: Vector) -> Vector:
        """A point of least cost."""

    def reset(self) -> None:
        """Forget earlier calls, so that the next answer depends on its cost alone."""


class Projector(ABC):
    """Projects one point after another, and may start each from the last answer."""

    @abstractmethod
    def __call__(self, y: Vector, /) -> Vector:
        """The point of the region that is nearest to `y`."""

    def memory(self) -> Vector:
        """All that it remembers between calls, by default nothing. A saved learner stores it."""
        return np.empty(0)

    def resume(self, memory: Vector) -> None:
        """Go on from an earlier `memory`. Raise `ValueError` if it does not fit."""
        return


class Region(ABC):
    """A convex set of vectors with `n` entries.

    A region can be pickled, and shared between threads. It imports cvxpy only when it must.
    The methods that explain themselves take `describe`, which names a coordinate by its number.
    """

    n: int
    polytope: Polytope | None = None
    """The set as matrices, if it has such a form. Faster methods and tighter bounds use it."""

    @abstractmethod
    def optimum(self, cost: Vector, closed: Indices) -> Vector:
        """A point of least cost that is 0 at `closed`. Earlier calls have no effect on it.

        Raise `InfeasibleError` if there is no such point, and `UnboundedError` if none is least.
        """

    @abstractmethod
    def solver(self) -> Solver:
        """A solver for a series of costs. It shares no state with any other caller's."""

    @abstractmethod
    def projector(self) -> Projector:
        """A projector for a series of points. It shares no state with any other caller's."""

    @abstractmethod
    def violation(self, x: Vector, describe: Callable[[int], str], tolerance: float) -> str | None:
        """Say which constraint `x` breaks by more than `tolerance`, or return None."""

    @abstractmethod
    def fault(self, c: Vector, describe: Callable[[int], str]) -> str | None:
        """Say why `c` is not a solution, by the test in `feasibility`, or return None.

        Unlike `violation`, this heeds which variables must be whole.
        """

    @abstractmethod
    def polished(self, c: Vector) -> Vector:
        """The solution that `c` is but for a solver's noise, if it is nearly any."""

    def entropic_projector(self, tolerance: float) -> Projector | None:
        """As `projector`, in relative entropy and from the logarithm of a point; None if it cannot.

        Its answers may miss a constraint by `tolerance`.
        """
        return None

    def to_cvxpy(self) -> tuple[Any, list[Any]]:
        """A new, flat cvxpy variable, and constraints under which it ranges over the set."""
        raise MetaroundError("This relaxation is not a polytope. Use its own cvxpy model.")


class ListedRegion(Region):
    """A region whose constraints are all written down, so that more can be added."""

    box: Polytope
    """Has the bounds of the columns, of which the coordinates come first."""

    @abstractmethod
    def within(self, cuts: Polytope) -> "ListedRegion":
        """The part that keeps to the rows and bounds of `cuts`, for optimising and projecting.

        If its projector remembers anything, that ends with a multiplier for each of these rows.
        """
