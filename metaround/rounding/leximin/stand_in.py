"""A search in place of an exact oracle, which is then needed only to prove."""

import numpy as np

from metaround.arrays import Vector
from metaround.clock import OutOfTimeError, time_left
from metaround.oracle import CheckedOracle, Oracle, Routine
from metaround.problem import Problem, ProblemOracle
from metaround.proofs import ENDLESS, Budget, Proof
from metaround.rounding.run import Run
from metaround.solvers.highs import LinearSolver, UnboundedError
from metaround.solvers.knapsack import KnapsackSolver, is_knapsack

_MOST_TRIES, _WORK_OF_A_TRY = 64, 100
"""Before a proof, the search tries again for as long as the last proof took, up to so often."""

_NOISE = 0.02
"""Each try changes the losses by up to this part, so that it starts from another solution."""

_FEWEST_ITEMS = 30
"""With fewer, a knapsack's own exact oracle is as quick as any search."""


def solves_the_program(oracle: ProblemOracle) -> bool:
    """Whether `oracle` is our own exact solver of its problem's integer program."""
    program = oracle.problem.program
    is_ours = oracle.exact and isinstance(oracle.function, Routine)
    return program is not None and is_ours and (oracle.is_solver or is_knapsack(program))


class StandIn:
    """`search` answers at any signs, and proves. If it `is_quick`, a call takes no LP."""

    def __init__(self, search: CheckedOracle, *, is_quick: bool) -> None:
        self.search, self.is_quick = search, is_quick
        self._tries, self._rng = 0, np.random.default_rng(0)

    @classmethod
    def of(cls, oracle: ProblemOracle, run: Run, *, rewards: bool) -> "StandIn | None":
        """The stand-in for `oracle`, if it has one. `rewards` says whether a loss may be negative.

        A user's function has none. Nor has an unbounded model, in which a search would never end.
        """
        problem, program = oracle.problem, oracle.problem.program
        if program is None or not solves_the_program(oracle):
            return None
        if is_knapsack(program):
            if program.n < _FEWEST_ITEMS and not oracle.is_solver:
                return None
            search = problem.oracle(Oracle(_KnapsackSearch(KnapsackSolver(program)), signed=True))
            return cls(run.counting(search.checked()), is_quick=True)
        checked = problem.oracle("search").checked()
        if checked.routine is None or not checked.proves or not _is_bounded(problem, rewards):
            return None
        return cls(run.counting(checked), is_quick=checked.routine.compiled is not None)

    def prove(self, loss: Vector, cutoff: float) -> Proof:
        """A solution that costs less than `cutoff`, or else a bound that rules one out."""
        budget = Budget()
        proof = self.search.prove(loss, cutoff, budget)
        if time_left() <= 0:
            raise OutOfTimeError
        if self.is_quick:
            self._tries = min(_MOST_TRIES, int((ENDLESS - budget.left) / _WORK_OF_A_TRY))
        return proof

    def insist(self, loss: Vector, cutoff: float) -> Proof:
        """As `prove`, but the search tries again first."""
        for _ in range(self._tries):
            if time_left() <= 0:
                raise OutOfTimeError
            noise = self._rng.uniform(1 - _NOISE, 1 + _NOISE, len(loss))
            if loss @ (solution := self.search.price(loss * noise)) < cutoff:
                return Proof(solution, -np.inf)
        return self.prove(loss, cutoff)


def _is_bounded(problem: Problem, upwards: bool) -> bool:
    """Whether the coordinates are bounded below and, if asked, above."""
    program = problem.program
    assert program is not None
    if not (np.isfinite(program.lower[: problem.n]).all() or problem.nonnegative):
        return False
    if upwards and (may_grow := np.isinf(program.upper[: problem.n])).any():
        try:
            LinearSolver(program).minimize(np.where(may_grow, -1.0, 0.0))
        except UnboundedError:
            return False
    return True


class _KnapsackSearch(Routine):
    proves = True

    def __init__(self, solver: KnapsackSolver) -> None:
        self._solver = solver

    def __call__(self, loss: Vector, /) -> Vector:
        return self._solver.quick(loss)

    def prove(self, loss: Vector, cutoff: float, budget: Budget) -> Proof:
        best = self._solver.minimize(loss, thorough=False)
        return Proof(best, float(loss @ best) if time_left() > 0 else -np.inf)
