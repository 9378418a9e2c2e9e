"""The search as an oracle: the compiled walk, and a solver where that cannot help."""

from typing import NamedTuple

import numpy as np

from metaround.arrays import Indices, Mask, Vector
from metaround.clock import OutOfTimeError, time_left
from metaround.feasibility import with_whole_bounds
from metaround.lazy import cached_property
from metaround.local_search.tables import Data, laid_out
from metaround.local_search.tuning import (
    TRIAL_MARGIN,
    TRIAL_SUCCESSES,
    TRIAL_WALKS,
    WALKS_IF_ASKED,
    WALKS_IF_PRICING,
    WALKS_TO_A_FIRST_SOLUTION,
)
from metaround.local_search.walk import as_oracle, remember, search, solutions_found
from metaround.oracle import Compiled, Routine
from metaround.polytope import Polytope
from metaround.proofs import Budget, Proof
from metaround.solvers.integer import IntegerSolver

_WALKS_AT_ONCE = 4  # Between two looks at the clock.


class _Start(NamedTuple):
    data: Data  # Of a search that knows a solution.
    can_move: bool


class Program:
    """An integer program, with the start that all searches of it share and none changes.

    `explain` is as for a solver: an error then names the constraints that clash.
    """

    def __init__(self, polytope: Polytope, *, explain: bool = True) -> None:
        self.polytope, self.explain = polytope, explain
        self._last_part: tuple[Indices, Program] | None = None

    def restrict(self, support: Indices) -> "Program":
        last = self._last_part
        if last is None or not np.array_equal(last[0], support):
            last = self._last_part = (
                support,
                Program(self.polytope.restrict(support), explain=False),
            )
        return last[1]

    @cached_property
    def start(self) -> _Start:
        """Find a first solution, and try whether the search can get from there to others."""
        polytope = with_whole_bounds(self.polytope)
        data = laid_out(polytope)
        remember(data, self._first_solution(polytope, data.copy()))
        rng, n = np.random.Generator(np.random.PCG64(0)), polytope.n
        for _ in range(TRIAL_WALKS):
            loss = _bounded(polytope, rng.standard_normal(n))
            search(data, loss, 1, 1.0)
            if solutions_found(data) > TRIAL_SUCCESSES:
                return _Start(data, self._keeps_up(polytope, data, loss))
            _heed_the_clock()
        return _Start(data, False)

    def _keeps_up(self, polytope: Polytope, data: Data, loss: Vector) -> bool:
        """Whether whole steps do about as well as diving, if there are continuous quantities."""
        quantities = ~polytope.integer & (polytope.upper - polytope.lower > 1)
        if not quantities.any():
            return True
        rows = polytope.rows_with(quantities)
        numbers = (
            polytope.matrix.data[rows[polytope.matrix.indices]],
            *(side[rows] for side in (polytope.row_lower, polytope.row_upper)),
            *(bound[quantities] for bound in (polytope.lower, polytope.upper)),
        )
        if any((part != np.rint(part)).any() for part in numbers):
            return False
        loss = _bounded(polytope, np.abs(loss) * (-1 if polytope.droppable.all() else 1))
        searched = search(data, loss, WALKS_IF_PRICING, 1.0)[: polytope.n].copy()
        dived = IntegerSolver(polytope, exact=False, explain=False).solve(loss)
        remember(data, dived)
        size = np.abs(loss) @ np.abs(dived[: polytope.n])
        return bool(loss @ (searched - dived[: polytope.n]) <= TRIAL_MARGIN * size)

    def _first_solution(self, polytope: Polytope, data: Data) -> Vector:
        nothing, has_room = np.zeros(polytope.n), (polytope.lower <= polytope.upper).all()
        for _ in range(WALKS_TO_A_FIRST_SOLUTION if has_room else 0):
            best = search(data, nothing, 1, 1.0)
            if solutions_found(data):
                return best
            _heed_the_clock()
        return IntegerSolver(polytope, exact=False, explain=self.explain).solve(nothing)


class LocalSearch(Routine):
    """Searches the whole points of a polytope, at losses of any sign.

    Where the search cannot move, as among continuous variables or tight equations, it dives.
    """

    proves = True

    def __init__(self, program: Program) -> None:
        self._program = program
        self.reset()

    def for_run(self) -> "LocalSearch":
        return LocalSearch(self._program)

    def reset(self) -> None:
        self._own_data: Data | None = None
        self._diver = IntegerSolver(self._program.polytope, exact=False, explain=False)
        self._prover = IntegerSolver(self._program.polytope, explain=False)

    def restrict(self, support: Indices) -> "LocalSearch":
        return LocalSearch(self._program.restrict(support))

    @property
    def droppable(self) -> Mask:  # type: ignore[override]
        return self._program.polytope.droppable

    @property
    def _data(self) -> Data:
        if self._own_data is None:
            self._own_data = self._program.start.data.copy()
        return self._own_data

    @property
    def compiled(self) -> Compiled | None:  # type: ignore[override]
        return Compiled(as_oracle, self._data) if self._program.start.can_move else None

    def __call__(self, loss: Vector, /) -> Vector:
        return self._answer(loss, WALKS_IF_ASKED)

    def price(self, loss: Vector, /) -> Vector:
        return self._answer(loss, WALKS_IF_PRICING)

    def _answer(self, loss: Vector, walks: int) -> Vector:
        if not self._program.start.can_move:
            start = self._searched(loss, 0)
            return self._kept(self._diver.solve(loss, start), start)
        return self._searched(loss, walks)[: len(loss)]

    def prove(self, loss: Vector, cutoff: float, budget: Budget) -> Proof:
        start = self._searched(loss, 0)
        solution, bound = self._prover.prove(loss, start, cutoff, budget)
        return Proof(self._kept(solution, start), bound)

    def suggest(self, solution: Vector) -> None:
        if not self._program.polytope.has_auxiliaries:
            remember(self._data, np.array(solution, np.float64))

    def _searched(self, loss: Vector, walks: int) -> Vector:
        """All the columns of the cheapest solution that is known after so many walks."""
        loss = np.array(loss, np.float64)  # The kernel is compiled for writable arrays alone.
        best = search(self._data, loss, min(walks, _WALKS_AT_ONCE), 1.0)
        while (walks := walks - _WALKS_AT_ONCE) > 0 and time_left() > 0:
            best = search(self._data, loss, min(walks, _WALKS_AT_ONCE), 1.0)
        return best[: len(self._program.polytope.lower)].copy()

    def _kept(self, solution: Vector, start: Vector) -> Vector:
        """The coordinates of a solver's answer. The search may start from it later."""
        if solution is not start:
            remember(self._data, solution)
        return solution[: self._program.polytope.n]


def _bounded(polytope: Polytope, loss: Vector) -> Vector:
    """`loss`, without any reward for a move towards a bound that is not there."""
    limit = np.where(loss < 0, polytope.upper[: polytope.n], polytope.lower[: polytope.n])
    return np.where(np.isfinite(limit), loss, 0.0)


def _heed_the_clock() -> None:
    if time_left() <= 0:
        raise OutOfTimeError
