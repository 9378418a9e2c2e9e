"""The contract of a problem: coordinates, a relaxation, oracles, and a test of a solution."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from metaround.arrays import Indices, Mask, Mode, Vector
from metaround.coordinates import Coordinates
from metaround.errors import InfeasibleError, MetaroundError, OracleError, require_choice
from metaround.feasibility import NEARLY
from metaround.lazy import cached_property
from metaround.limits import require_list
from metaround.mixture import Decomposer
from metaround.oracle import CheckedOracle, Oracle, Routine
from metaround.polytope import Polytope
from metaround.relaxation import Relaxation, closure_error
from metaround.support import OnSupport, StrayError

OracleLike = Oracle | Callable[[Vector], Any]


@dataclass(frozen=True, eq=False)
class ProblemOracle(Oracle):
    """An oracle that knows its problem, as `Problem.oracle` gives it. A call always minimises."""

    problem: "Problem" = field(kw_only=True, repr=False)
    maximises: bool = field(default=False, kw_only=True, repr=False)  # Said of `function` itself.

    @property
    def is_solver(self) -> bool:
        """Whether it is the MIP solver, most of whose work the oracle "search" can do instead."""
        solved = self.function.solves if isinstance(self.function, Routine) else None
        return solved is not None and solved is self.problem.program

    def checked(self, observe: Callable[[Vector, Vector], object] | None = None) -> CheckedOracle:
        """This oracle as a routine for one run. `observe` sees each call of a user's function."""
        problem = self.problem
        return CheckedOracle(
            self,
            problem.coordinates,
            problem.fault,
            nonnegative=problem.nonnegative,
            maximises=self.maximises,
            polished=problem.polished,
            observe=observe,
        )

    def __call__(self, loss: Any, /) -> Vector:
        """A cheap solution. An infinite loss closes its coordinate: the solution is 0 there."""
        vector = self.problem.coordinates.vector(loss, "The loss", closed=True)
        (closed,) = np.isinf(vector).nonzero()
        vector[closed] = 0.0
        if not self.signed and (wrong := self.problem.sign * vector < 0).any():
            raise MetaroundError(
                f"The loss is {vector[wrong][0]} at "
                f"{self.problem.coordinates.describe(int(wrong.argmax()))}, but the {self.name} "
                f"oracle takes only losses {'>=' if self.problem.sign > 0 else '<='} 0."
            )
        if not len(closed):
            return self.checked()(vector)
        try:
            return self._avoiding(vector, closed)
        except InfeasibleError:
            raise closure_error("solution", closed, self.problem.coordinates) from None

    def _avoiding(self, loss: Vector, closed: Indices) -> Vector:
        """A solution that is 0 at `closed`. Raises InfeasibleError if there is none."""
        problem, oracle = self.problem, self.checked()
        support = np.setdiff1d(np.arange(problem.n), closed)
        held = OnSupport(oracle, support)
        if held.leaves_out or not len(support):
            solution = held.widened(held(loss[support]) if len(support) else loss[support])
            if problem.fault(solution):  # A closed coordinate cannot be 0.
                raise InfeasibleError
            return solution
        if not self.signed and problem.sign < 0:  # It takes only gains, so none is prohibitive.
            return self._without(oracle(loss), closed)
        try:
            return held.widened(held(loss[support]))
        except StrayError as error:
            if self.exact:
                raise InfeasibleError from None
            return self._without(error.solution, closed)

    def _without(self, solution: Vector, closed: Indices) -> Vector:
        """Drop what a heuristic chose of `closed`, if a solution remains."""
        problem, strays = self.problem, closed[solution[closed] != 0]
        solution[strays] = 0.0
        if len(strays) and (not problem.can_test or problem.fault(solution)):
            where = problem.coordinates.describe(int(strays[0]))
            raise OracleError(f"The {self.name} oracle chose {where}, which is closed.")
        return solution


class Kinds(NamedTuple):
    """Coordinates of 0 or 1 that are interchangeable. Coordinate i is of the kind ``of[i]``."""

    counts: "Problem"  # The same problem, with a coordinate for how many of each kind are taken.
    of: Indices


class Problem:
    """Solutions that an oracle can find, with an optional relaxation that contains them.

    A solution is a vector c, and costs ℓ·c under the loss ℓ. The solutions are never listed:
    the oracle finds a cheap one for each loss that it is sent.

    Parameters
    ----------
    oracle
        A function from a loss vector to a solution, an `Oracle`, or a dict of those whose first
        is the default.
    relaxation
        A convex set that contains every solution.
    n
        The number of coordinates, if neither `relaxation` nor `names` gives it.
    names
        A name for each coordinate.
    sense
        Under "max" the oracle's function is given gains, and maximises.
    is_solution
        Tests each of the oracle's answers. Without it, they are tested against the relaxation.
    cost
        The problem's own objective, if it has one.
    mode
        The kind of lottery that suits it. By default "cover", or "pack" under ``sense="max"``.

    Raises
    ------
    MetaroundError
        If the size is unknown, or the parts disagree on it.

    Notes
    -----
    A subclass tells the algorithms what else it can do through these hooks, all optional:
    `nonnegative`, `first_negative`, `convex`, `knows_solutions`, `fault`, `program`,
    `searches_first`, `decomposer`, `usable`, `kinds`, `people`, `alike`, `check_burden` and
    `earlier_reading`.
    """

    nonnegative = True
    """No solution has a negative entry."""
    convex = False
    """Every mean of solutions is a solution."""
    knows_solutions = False
    """`fault` accepts solutions alone. A polytope of whole variables implies that."""
    searches_first = False
    """`metaround`, given no oracle, asks "search" and not the default, and then tries a proof."""
    decomposer: Decomposer | None = None
    """Writes a point of the relaxation as a mixture of solutions, without an oracle."""
    usable: Mask | None = None
    """Which coordinates stand for anything, where the others only fill out the shape."""
    kinds: Kinds | None = None
    """A smaller problem, which counts interchangeable coordinates. `fair` solves that instead."""
    earlier_reading: Callable[[], "Problem"] | None = None
    """Builds what version 0.1 made of this problem's file, for the states that it saved."""

    def __init__(
        self,
        oracle: OracleLike | Mapping[str, OracleLike],
        relaxation: Relaxation | None = None,
        *,
        n: int | None = None,
        names: Iterable[Hashable] | Coordinates | None = None,
        sense: Literal["min", "max"] = "min",
        is_solution: Callable[[Vector], bool] | None = None,
        cost: Any = None,
        mode: Mode | None = None,
    ) -> None:
        require_choice(sense, ("min", "max"), "sense")
        if not isinstance(relaxation, Relaxation | None):
            raise MetaroundError(f"Expected a Relaxation, not {type(relaxation).__name__}.")
        self.coordinates = _coordinates(relaxation, n, names)
        self.n = self.coordinates.n
        self._relaxation = relaxation and relaxation.with_coordinates(self.coordinates)
        self.sense = sense
        self.sign = 1.0 if sense == "min" else -1.0  # Turns users' numbers into losses.
        self.mode: Mode = mode or ("cover" if sense == "min" else "pack")
        self.cost = None if cost is None else self.coordinates.vector(cost, "The cost")
        self._is_solution = is_solution
        if not isinstance(oracle, Mapping):
            oracle = {oracle.name if isinstance(oracle, Oracle) else "custom": oracle}
        self._oracles = {name: self._bind(given, name) for name, given in oracle.items()}

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.n} coordinates; oracles {', '.join(self.oracles)}>"

    @property
    def names(self) -> list[Hashable]:
        """The names of the coordinates, in order."""
        return list(self.coordinates.names)

    @property
    def has_relaxation(self) -> bool:
        """Whether it was given a relaxation."""
        return self._relaxation is not None

    @property
    def relaxation(self) -> Relaxation:
        """The relaxation. Raises `MetaroundError` if the problem has none."""
        if self._relaxation is None:
            raise MetaroundError(
                f"This needs a relaxation, and the {type(self).__name__} has none."
            )
        return self._relaxation

    @property
    def polytope(self) -> Polytope | None:
        """The relaxation as matrices. None if it has no such form, or if there is no relaxation."""
        return None if self._relaxation is None else self._relaxation.polytope

    @property
    def program(self) -> Polytope | None:
        """An integer program with just this problem's solutions, for the oracle "search"."""
        has_own_test = self.knows_solutions or self._is_solution is not None
        return self.polytope if self.tests_solutions and not has_own_test else None

    @property
    def oracles(self) -> tuple[str, ...]:
        """The names of the oracles, the default first."""
        searchable = "search" not in self._oracles and self.program is not None
        return (*self._oracles, "search") if searchable else tuple(self._oracles)

    def oracle(self, which: str | OracleLike | None = None) -> ProblemOracle:
        """The default oracle, the one called `which`, or a function of yours for this problem."""
        if which is None:
            which = self.oracles[0]
        if not isinstance(which, str):
            return self._bind(which, None)
        require_choice(which, self.oracles, "oracle")
        return self._oracles.get(which) or self._search

    @cached_property
    def _search(self) -> ProblemOracle:
        from metaround.local_search.program import Program
        from metaround.local_search.routine import LocalSearch

        assert self.program is not None
        return self._bind(Oracle(LocalSearch(Program(self.program)), signed=True), "search")

    def _bind(self, given: OracleLike, name: str | None) -> ProblemOracle:
        oracle = given if isinstance(given, Oracle) else Oracle(given)
        if isinstance(oracle, ProblemOracle):
            maximises = oracle.maximises
        else:
            maximises = self.sense == "max" and not isinstance(oracle.function, Routine)
        return ProblemOracle(
            oracle.function,
            oracle.ratio,
            oracle.relax_ratio,
            oracle.signed,
            costly=oracle.costly,
            name=name or oracle.name,
            pointwise=oracle.pointwise,
            problem=self,
            maximises=maximises,
        )

    @property
    def can_test(self) -> bool:
        """Whether there is any test of a solution. Without one, every vector passes."""
        return self.tests_solutions or self.has_relaxation

    @property
    def tests_solutions(self) -> bool:
        """Whether `fault` accepts solutions alone. A relaxation can also hold other points."""
        if self.knows_solutions or self._is_solution is not None:
            return True
        polytope = self.polytope
        return polytope is not None and bool(polytope.integer[: self.n].all())

    @property
    def first_negative(self) -> int | None:
        """A coordinate to name in messages, if the problem is not `nonnegative`."""
        polytope = self.polytope
        return None if self.nonnegative or polytope is None else int((polytope.lower < 0).argmax())

    def is_solution(self, c: Any) -> bool:
        """Whether `c`, an array or a dict by name, passes the problem's test of a solution."""
        return self.fault(self.coordinates.vector(c, "The solution", missing=0.0)) is None

    def fault(self, c: Vector) -> str | None:
        """Say why the flat vector `c` is not a solution, or return None."""
        if self._is_solution is not None:
            sound = self._is_solution(c.reshape(self.coordinates.shape).copy())
            return None if sound else "is_solution rejects it"
        if self._relaxation is None:
            return None
        return self._relaxation.region.fault(c, self.coordinates.describe)

    def polished(self, c: Vector) -> Vector:
        """The solution that the flat vector `c` is, but for a solver's noise; failing that, `c`."""
        if self._relaxation is None or (c == np.rint(c)).all():
            return c
        near = self._relaxation.region.polished(c)
        return near if (np.abs(near - c) <= 2 * NEARLY * np.maximum(np.abs(c), 1.0)).all() else c

    def chosen(self, c: Any) -> dict[Hashable, float]:
        """The entries of the solution `c` that are not 0, by name."""
        return self.coordinates.chosen(self.coordinates.vector(c, "The solution", missing=0.0))

    def people(self) -> tuple[Coordinates, csr_array] | None:
        """Those to whom `fair` is fair under ``shares="people"``, and their shares, if any."""
        return None

    def alike(self, shares: csr_array | None) -> Indices | None:
        """For each coordinate, the first that is the same to an interchangeable person.

        Write this where whole blocks of coordinates can be swapped; it needs a `decomposer`.
        `fair` finds single interchangeable coordinates by itself.
        """
        return None

    def check_burden(self) -> None:
        """Raise if it makes no sense to share the problem's own costs among its `people`."""


def _coordinates(
    relaxation: Relaxation | None, n: int | None, names: Iterable[Hashable] | Coordinates | None
) -> Coordinates:
    if isinstance(names, Coordinates):
        return names
    listed = None if names is None else require_list(names, "The names")
    if relaxation is not None and n in (None, relaxation.coordinates.n):
        own = relaxation.coordinates
        return own if listed is None else Coordinates(own.shape, listed)
    if n is not None:
        return Coordinates(n, listed)
    if listed is None:
        raise MetaroundError("The problem's size is unknown. Give a relaxation, names= or n=.")
    return Coordinates(len(listed), listed)
