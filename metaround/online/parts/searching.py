"""Asking the search in place of the MIP solver, for learners that need only good solutions.

Each call resets the search, and starts it from a solution that the learner keeps anyway, such as
its last decision. Losses change little between rounds, so the search goes on where it left off.
Yet a saved learner need not hold the search's memory, and resumes exactly.
"""

from weakref import WeakKeyDictionary

import numpy as np

from metaround.arrays import Vector
from metaround.errors import InfeasibleError
from metaround.lazy import cached_property
from metaround.oracle import CheckedOracle, Routine
from metaround.polytope import Polytope
from metaround.problem import Problem, ProblemOracle
from metaround.proofs import Budget
from metaround.solvers.highs import UnboundedError
from metaround.solvers.integer import IntegerSolver

PATIENCE, MOST_TRIES = 6, 500
"""The search stops after so many tries in a row without a gain, or so many in all."""

FEW_COLUMNS = 16
"""Up to this size the solver is about as quick as the search, and needs no compiling."""

TRIAL_LOSSES = 4
"""If the relaxation's optimum is whole under so many random losses, the solver is quick."""

TRIAL_MARGIN = 0.03
"""In its trial the search may be this part worse than a dive. It does better from a good start."""

_verdicts: WeakKeyDictionary[Problem, bool] = WeakKeyDictionary()


class Searcher:
    """Asks a learner's oracle, or the search if that `may_stand_in` for it and does well.

    The calls are counted as the oracle's either way.
    """

    def __init__(
        self, declared: ProblemOracle, oracle: CheckedOracle, *, may_stand_in: bool
    ) -> None:
        self._problem, self._oracle = declared.problem, oracle
        # Only a model's solver is replaced, and not if it declares a ratio for lotteries to earn.
        is_models_solver = declared.problem.searches_first and declared.is_solver
        self.may_stand_in = may_stand_in and is_models_solver and declared.relax_ratio is None

    @cached_property
    def search(self) -> Routine | None:
        """The routine that answers, if it is the search. Finding out may take a trial."""
        if self._oracle.proves:
            return self._oracle.routine
        if self.may_stand_in and search_does_well(self._problem):
            return self._problem.oracle("search").checked().routine
        return None

    def solve(self, loss: Vector, start: Vector | None) -> Vector:
        """A solution to play. The search goes on from `start` for as long as that pays."""
        if self.search is None:
            return self._oracle(loss)
        self._oracle.calls += 1
        self.reset(start)
        solution, has_settled = settled(self.search, loss)
        # A search that keeps gaining may be in a model without an optimum, as the solver will say.
        return solution if has_settled or not self.may_stand_in else self._oracle(loss)

    def price(self, loss: Vector, start: Vector | None) -> Vector:
        """A solution for a lottery. The search takes one short try from `start`."""
        if self.search is None:
            return self._oracle.price(loss)
        self._oracle.calls += 1
        self.reset(start)
        return self.search.price(loss)

    def below(self, loss: Vector, cutoff: float) -> Vector:
        """A solution that costs less than `cutoff`, if there is one. Only the solver can say no.

        These calls build on each other, so a round that makes them must begin with `reset`.
        """
        if self.search is None:
            return self._oracle(loss)
        self._oracle.calls += 1
        solution = self.search.price(loss)
        if loss @ solution < cutoff:
            return solution
        return self.search.prove(loss, cutoff, Budget()).solution

    def reset(self, start: Vector | None = None) -> None:
        """Make the search forget all but `start`."""
        if self.search is not None:
            self.search.reset()
            if start is not None:
                self.search.suggest(start)


def search_does_well(problem: Problem) -> bool:
    """Whether the search is quicker than the solver on this model, and about as good.

    The trial depends on the model alone, so every run and every process comes to the same verdict.
    """
    if problem not in _verdicts:
        program = problem.program
        try:
            _verdicts[problem] = program is not None and _passes_trial(problem, program)
        except (InfeasibleError, UnboundedError):  # The solver will say what is wrong, if it is.
            _verdicts[problem] = False
    return _verdicts[problem]


def _passes_trial(problem: Problem, program: Polytope) -> bool:
    if len(program.lower) <= FEW_COLUMNS:
        return False
    diver = IntegerSolver(program, exact=False, explain=False)
    for loss in problem.sign * np.random.default_rng(0).uniform(0.1, 1, (TRIAL_LOSSES, problem.n)):
        optimum = diver.relaxed.raw_optimum(loss)[program.integer]
        if not np.allclose(optimum, np.rint(optimum), rtol=0, atol=1e-6):
            break
    else:
        return False
    search = problem.oracle("search").checked().routine
    if search is None or search.compiled is None:
        return False
    searched, dived = settled(search, loss)[0], diver.minimize(loss)
    return bool(loss @ (searched - dived) <= TRIAL_MARGIN * np.abs(loss) @ np.abs(dived))


def settled(search: Routine, loss: Vector) -> tuple[Vector, bool]:
    """The search's answer once it has stopped gaining, and whether it did stop."""
    best, idle = search.price(loss), 0
    if search.compiled is None:  # It dives, and would only repeat itself.
        return best, True
    for _ in range(MOST_TRIES):
        answer = search.price(loss)
        best, idle = (answer, 0) if loss @ answer < loss @ best else (best, idle + 1)
        if idle == PATIENCE:
            return best, True
    return best, False
