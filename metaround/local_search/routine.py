"""The search as an oracle: the compiled walk, and a solver where that cannot help."""

import numpy as np

from metaround.arrays import Indices, Vector
from metaround.clock import time_left
from metaround.local_search.program import Program, bounded
from metaround.local_search.tables import Data
from metaround.local_search.tuning import (
    SMALL_ENOUGH_TO_DIVE,
    WALKS_IF_ASKED,
    WALKS_IF_PRICING,
)
from metaround.local_search.walk import as_oracle, remember, search, solutions_found
from metaround.oracle import Compiled, Routine
from metaround.proofs import Budget, Proof
from metaround.solvers.cutoff import work_of_a_node
from metaround.solvers.highs import UnboundedError
from metaround.solvers.integer import IntegerSolver

_WALKS_AT_ONCE = 4  # Between two looks at the clock.


class LocalSearch(Routine):
    """Searches the whole points of a polytope, at losses of any sign.

    Where the search cannot move, as among continuous variables or tight equations, it dives.
    """

    proves = True

    def __init__(self, program: Program) -> None:
        self._program, self.searches = program, program.polytope
        self.reset()

    def for_run(self) -> "LocalSearch":
        return LocalSearch(self._program)

    def reset(self) -> None:
        self._own_data: Data | None = None
        polytope, explain = self._program.polytope, self._program.explain
        self._diver = IntegerSolver(polytope, exact=False, explain=explain)
        self._prover = IntegerSolver(polytope, explain=False)

    def restrict(self, support: Indices) -> "LocalSearch":
        return LocalSearch(self._program.restrict(support))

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
        self._require_bounded(loss)
        if not self._program.start.can_move:
            return self._dived(loss)
        return self._searched(loss, walks)[: len(loss)]

    def _require_bounded(self, loss: Vector) -> None:
        """Raise `UnboundedError` if there is no cheapest solution. A walk would just wander off."""
        if self._program.is_open and (bounded(self._program.polytope, loss) != loss).any():
            try:
                self._diver.relaxed.raw_optimum(loss)
            except UnboundedError:
                self._program.name_what_is_unbounded(loss)
                raise

    def prove(self, loss: Vector, cutoff: float, budget: Budget) -> Proof:
        if not solutions_found(self._data):
            self._dived(loss)
        start = self._searched(loss, 0)
        solution, bound = self._prover.prove(loss, start, cutoff, budget)
        if solution is start and bound < cutoff and self._is_worth_a_dive(budget):
            return Proof(self._dived(loss), bound)
        return Proof(self._kept(solution, start), bound)

    def _is_worth_a_dive(self, budget: Budget) -> bool:
        """A search that can hardly move may have missed what a dive finds in milliseconds."""
        program = self._program
        is_small = work_of_a_node(program.polytope) < SMALL_ENOUGH_TO_DIVE
        return budget.left <= 0 and time_left() > 0 and program.start.can_move and is_small

    def _dived(self, loss: Vector) -> Vector:
        start = self._searched(loss, 0) if solutions_found(self._data) else None
        return self._kept(self._diver.solve(loss, start), start)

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

    def _kept(self, solution: Vector, start: Vector | None) -> Vector:
        """The coordinates of a solver's answer. The search may start from it later."""
        if solution is not start:
            remember(self._data, solution)
        return solution[: self._program.polytope.n]
