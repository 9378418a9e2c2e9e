"""The search as an oracle: the compiled walk, and a solver where that cannot help."""

from copy import copy
from typing import NamedTuple

import numpy as np

from metaround.arrays import Indices, Mask, Vector
from metaround.clock import OutOfTimeError, time_left
from metaround.feasibility import with_whole_bounds
from metaround.lazy import cached_property
from metaround.local_search.tables import Data, laid_out
from metaround.local_search.tuning import (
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

_WALKS_AT_ONCE = 8  # Between two looks at the clock.


class _Start(NamedTuple):
    data: Data  # Of a search that knows a solution.
    can_move: bool


class _Shared:
    """What all runs on one polytope share. They do not change it."""

    def __init__(self, polytope: Polytope, explain: bool) -> None:
        self.given = polytope
        self.diver = IntegerSolver(polytope, exact=False, explain=explain)
        self.prover = IntegerSolver(polytope, explain=explain)

    @cached_property
    def start(self) -> _Start:
        """Find a first solution, and try whether the search can get from there to others."""
        polytope = with_whole_bounds(self.given)
        data = laid_out(polytope)
        remember(data, self._first_solution(polytope, data.copy()))

        # No loss rewards a move towards a bound that is not there.
        losses = np.random.default_rng(0).standard_normal((TRIAL_WALKS, polytope.n))
        losses[(losses < 0) & np.isinf(polytope.upper[: polytope.n])] *= -1
        losses[(losses > 0) & np.isinf(polytope.lower[: polytope.n])] = 0.0
        for loss in losses:
            search(data, loss, 1)
            if solutions_found(data) > TRIAL_SUCCESSES:
                return _Start(data, True)
        return _Start(data, False)

    def _first_solution(self, polytope: Polytope, data: Data) -> Vector:
        nothing, has_room = np.zeros(polytope.n), (polytope.lower <= polytope.upper).all()
        for _ in range(WALKS_TO_A_FIRST_SOLUTION if has_room else 0):
            best = search(data, nothing, 1)
            if solutions_found(data):
                return best
            if time_left() <= 0:
                raise OutOfTimeError
        self.diver.reset()
        return self.diver.solve(nothing)


class LocalSearch(Routine):
    """Searches the whole points of a polytope, at losses of any sign.

    Where the search cannot move, as among continuous variables or tight equations, it dives.
    """

    proves = True

    def __init__(self, polytope: Polytope, *, explain: bool = True) -> None:
        self._shared = _Shared(polytope, explain)
        self._own_data: Data | None = None

    def for_run(self) -> "LocalSearch":
        fresh = copy(self)
        fresh.reset()
        return fresh

    def reset(self) -> None:
        self._own_data = None
        self._shared.diver.reset()
        self._shared.prover.reset()

    def restrict(self, support: Indices) -> "LocalSearch":
        return LocalSearch(self._shared.given.restrict(support), explain=False)

    @property
    def droppable(self) -> Mask:  # type: ignore[override]
        return self._shared.given.droppable

    @property
    def _data(self) -> Data:
        if self._own_data is None:
            self._own_data = self._shared.start.data.copy()
        return self._own_data

    @property
    def compiled(self) -> Compiled | None:  # type: ignore[override]
        return Compiled(as_oracle, self._data) if self._shared.start.can_move else None

    def __call__(self, loss: Vector, /) -> Vector:
        return self._answer(loss, WALKS_IF_ASKED)

    def price(self, loss: Vector, /) -> Vector:
        return self._answer(loss, WALKS_IF_PRICING)

    def _answer(self, loss: Vector, walks: int) -> Vector:
        if not self._shared.start.can_move:
            start = self._searched(loss, 0)
            return self._kept(self._shared.diver.solve(loss, start), start)
        return self._searched(loss, walks)[: len(loss)]

    def prove(self, loss: Vector, cutoff: float, budget: Budget) -> Proof:
        start = self._searched(loss, 0)
        solution, bound = self._shared.prover.prove(loss, start, cutoff, budget)
        return Proof(self._kept(solution, start), bound)

    def suggest(self, solution: Vector) -> None:
        if not self._shared.given.has_auxiliaries:
            remember(self._data, np.array(solution, np.float64))

    def _searched(self, loss: Vector, walks: int) -> Vector:
        """All the columns of the cheapest solution that is known after so many walks."""
        loss = np.array(loss, np.float64)  # The kernel is compiled for writable arrays alone.
        best = search(self._data, loss, min(walks, _WALKS_AT_ONCE))
        while (walks := walks - _WALKS_AT_ONCE) > 0 and time_left() > 0:
            best = search(self._data, loss, min(walks, _WALKS_AT_ONCE))
        return best[: len(self._shared.given.lower)].copy()

    def _kept(self, solution: Vector, start: Vector) -> Vector:
        """The coordinates of a solver's answer. The search may start from it later."""
        if solution is not start:
            remember(self._data, solution)
        return solution[: self._shared.given.n]
