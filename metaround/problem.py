"""A problem: names for the coordinates, a relaxation, oracles, and a test of a solution."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Literal

import numpy as np
from scipy.sparse import csr_array

from metaround.arrays import Indices, Mode, Vector
from metaround.coordinates import Coordinates
from metaround.errors import InfeasibleError, MetaroundError, OracleError, require_choice
from metaround.feasibility import NEARLY
from metaround.limits import require_list
from metaround.mixture import Decomposer
from metaround.oracle import PROHIBITIVE, CheckedOracle, Oracle, Routine
from metaround.relaxation import Relaxation, closure_error

OracleLike = Oracle | Callable[[Vector], Any]


@dataclass(frozen=True)
class _Maximiser:
    """A user's function of gains, as a function of losses."""

    function: Callable[..., Any]

    def __call__(self, loss: Vector, /, *rest: Any) -> Any:
        return self.function(0.0 - loss, *rest)  # Unlike -loss, this makes no negative zeros.


@dataclass(frozen=True, eq=False)
class ProblemOracle(Oracle):
    """An oracle that knows its problem. It always minimises."""

    problem: "Problem" = field(kw_only=True, repr=False)

    def checked(self) -> CheckedOracle:
        problem = self.problem
        return CheckedOracle(
            self,
            problem.coordinates,
            problem.fault,
            nonnegative=problem.nonnegative,
            polished=problem.polished,
        )

    def __call__(self, loss: Any, /) -> Vector:
        """A cheap solution. An infinite loss closes its coordinate: the solution is 0 there."""
        vector = self.problem.coordinates.vector(loss, "The loss", closed=True)
        closed = np.flatnonzero(np.isinf(vector))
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
        """A solution that is 0 at `closed`, which a routine leaves out if it can."""
        problem, oracle = self.problem, self.checked()
        support, solution = np.setdiff1d(np.arange(problem.n), closed), np.zeros(problem.n)
        if len(support):
            routine = oracle.routine and oracle.routine.restrict(support)
            if routine is None:
                return self._deterred(oracle, loss, closed)
            solution[support] = routine(loss[support])
        if problem.fault(solution):  # A closed coordinate cannot be 0.
            raise InfeasibleError
        return solution

    def _deterred(self, oracle: CheckedOracle, loss: Vector, closed: Indices) -> Vector:
        """Make `closed` prohibitively dear or, to an oracle of gains alone, worth nothing."""
        problem = self.problem
        takes_losses = self.signed or problem.sign > 0
        if takes_losses:
            loss[closed] = min(PROHIBITIVE * (float(np.abs(loss).sum()) or 1.0), 1e300)
        solution = oracle(loss)
        strays = closed[solution[closed] != 0]
        if not len(strays):
            return solution
        if self.exact and takes_losses:
            raise InfeasibleError
        solution[strays] = 0.0
        if not problem.can_test or problem.fault(solution):
            where = problem.coordinates.describe(int(strays[0]))
            raise OracleError(f"The {self.name} oracle chose {where}, which is closed.")
        return solution


class Problem:
    """Solutions that an oracle can find, with an optional relaxation that contains them.

    `oracle` is a function from a loss vector to a solution, an `Oracle`, or a dict of those whose
    first is the default. Under ``sense="max"`` the function gets gains, and maximises. The size
    comes from `relaxation`, `names` or `n`. `is_solution` tests the oracle's answers; without it
    they are tested against the relaxation. `cost` is the problem's own objective, if it has one,
    and `mode` the kind of lottery that suits it.
    """

    nonnegative = True  # No solution has a negative entry.
    convex = False  # Every mean of solutions is a solution.
    decomposer: Decomposer | None = None
    """Writes a point of the relaxation as a mixture of solutions, without an oracle."""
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
        return list(self.coordinates.names)

    @property
    def has_relaxation(self) -> bool:
        return self._relaxation is not None

    @property
    def relaxation(self) -> Relaxation:
        if self._relaxation is None:
            raise MetaroundError(
                f"This needs a relaxation, and the {type(self).__name__} has none."
            )
        return self._relaxation

    @property
    def oracles(self) -> tuple[str, ...]:
        """The names of the oracles, the default first."""
        return tuple(self._oracles)

    def oracle(self, which: str | OracleLike | None = None) -> ProblemOracle:
        """The default oracle, the one called `which`, or a function of yours for this problem."""
        if which is None:
            which = self.oracles[0]
        if not isinstance(which, str):
            return self._bind(which, None)
        require_choice(which, self.oracles, "oracle")
        return self._oracles[which]

    def _bind(self, given: OracleLike, name: str | None) -> ProblemOracle:
        oracle = given if isinstance(given, Oracle) else Oracle(given)
        parts = {part.name: getattr(oracle, part.name) for part in fields(Oracle)}
        minimises = isinstance(oracle, ProblemOracle) or isinstance(oracle.function, Routine)
        if self.sense == "max" and not minimises:
            parts["function"] = _Maximiser(oracle.function)
            parts["pointwise"] = oracle.pointwise and _Maximiser(oracle.pointwise)
        return ProblemOracle(**{**parts, "name": name or oracle.name}, problem=self)

    @property
    def can_test(self) -> bool:
        """Whether there is any test of a solution. Without one, every vector passes."""
        own_test = type(self).fault is not Problem.fault
        return own_test or self._is_solution is not None or self.has_relaxation

    @property
    def tests_solutions(self) -> bool:
        """Whether `fault` accepts solutions alone. A relaxation can also hold other points."""
        if self._is_solution is not None or type(self) is not Problem:
            return True
        polytope = None if self._relaxation is None else self._relaxation.polytope
        return polytope is not None and bool(polytope.integer[: self.n].all())

    def is_solution(self, c: Any) -> bool:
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
