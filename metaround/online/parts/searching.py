"""Asking the search in place of the MIP solver, for learners that need only good solutions.

The search is reset in every round, and starts from a solution that the learner keeps anyway, such
as its last decision. Losses change little between rounds, so the search goes on where it left off.
Yet a saved learner need not hold the search's memory, and resumes exactly.
"""

from enum import IntEnum
from weakref import WeakKeyDictionary

import numpy as np

from metaround.arrays import Vector
from metaround.errors import InfeasibleError
from metaround.lazy import cached_property
from metaround.oracle import CheckedOracle, Routine
from metaround.polytope import Polytope
from metaround.problem import Problem, ProblemOracle
from metaround.proofs import Budget
from metaround.solvers.cutoff import work_of_a_node
from metaround.solvers.highs import UnboundedError
from metaround.solvers.integer import IntegerSolver

PATIENCE, REAL_GAIN = 6, 0.002
"""The search has settled once so many tries together have gained less than this part."""

MOST_TRIES = 300
"""A search that has not settled by then may be in a model without an optimum."""

FEW_COLUMNS = 16
"""Up to this size the solver is about as quick as the search, and needs no compiling."""

FEW_NODES = 30
"""A solver that needs no more LPs is about as quick as a search that has to settle."""

TRIAL_LOSSES = 4
"""If the relaxation's optimum is whole under so many random losses, the solver is quick."""

TRIAL_MARGIN = 0.03
"""In its trial the search may be this part worse than a dive. It does better from a good start."""


class Use(IntEnum):
    """What the search is good for on a model. Each use includes the one before."""

    NOTHING = 0
    LOTTERIES = 1  # A short try or a dive gives a solution to mix. The solver gives one to play.
    DECISIONS = 2


_uses: WeakKeyDictionary[Problem, Use] = WeakKeyDictionary()


class Searcher:
    """Asks a learner's oracle or, if that is a model's solver, the search in its place.

    The search stands in only where it is good for `use`, and never if that is None. The calls are
    counted as the oracle's either way.
    """

    def __init__(self, declared: ProblemOracle, oracle: CheckedOracle, use: Use | None) -> None:
        self._problem, self._oracle = declared.problem, oracle
        is_models_solver = declared.problem.searches_first and declared.is_solver
        # A lottery has to earn a declared `relax_ratio`, and the search might not.
        self.use = use if is_models_solver and declared.relax_ratio is None else None

    @cached_property
    def search(self) -> Routine | None:
        """The routine that answers, if it is the search. Finding out may take a trial."""
        if self._oracle.proves:
            return self._oracle.routine
        if self.use is not None and use_of_search(self._problem) >= self.use:
            return self._problem.oracle("search").checked().routine
        return None

    def solve(self, loss: Vector, start: Vector | None) -> Vector:
        """A solution to play. The search goes on from `start` for as long as that pays."""
        if self.search is None:
            return self._oracle(loss)
        self._oracle.calls += 1
        self.reset(start)
        solution, has_settled = settled(self.search, loss)
        return solution if has_settled or self.use is None else self._oracle(loss)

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


def settled(search: Routine, loss: Vector) -> tuple[Vector, bool]:
    """The search's answer once it has stopped gaining, and whether it did stop."""
    solution, idle = search.price(loss), 0
    if search.compiled is None:  # It dives, and would only repeat itself.
        return solution, True
    cost_at_gain = loss @ solution
    for _ in range(MOST_TRIES):
        solution, idle = search.price(loss), idle + 1  # No answer is dearer than the one before.
        if loss @ solution < cost_at_gain - REAL_GAIN * np.abs(loss) @ np.abs(solution):
            cost_at_gain, idle = loss @ solution, 0
        elif idle == PATIENCE:
            return solution, True
    return solution, False


def use_of_search(problem: Problem) -> Use:
    """What the search does more quickly than the solver on this model, and about as well.

    The trial depends on the model alone, so every run and every process comes to the same verdict.
    """
    if problem not in _uses:
        try:
            _uses[problem] = _trial(problem)
        except (InfeasibleError, UnboundedError):  # The solver will say what is wrong, if it is.
            _uses[problem] = Use.NOTHING
    return _uses[problem]


def _trial(problem: Problem) -> Use:
    program, n = problem.program, problem.n
    if program is None or len(program.lower) <= FEW_COLUMNS:
        return Use.NOTHING

    # 1. Look for a loss at which the solver has to branch.
    diver = IntegerSolver(program, exact=False, explain=False)
    for loss in problem.sign * np.random.default_rng(0).uniform(0.1, 1, (TRIAL_LOSSES, n)):
        optimum = diver.relaxed.raw_optimum(loss)[program.integer]
        if not np.allclose(optimum, np.rint(optimum), rtol=0, atol=1e-6):
            break
    else:
        return Use.NOTHING

    # 2. Compare the search with a dive there.
    search = problem.oracle("search").checked().routine
    assert search is not None
    if search.compiled is None:
        return Use.LOTTERIES
    searched, dived = settled(search, loss)[0], diver.solve(loss)
    if loss @ (searched - dived[:n]) > TRIAL_MARGIN * np.abs(loss) @ np.abs(dived[:n]):
        return Use.NOTHING

    # 3. Count the solver's branches. Nearly even losses, like a sum of many rounds, take most. But
    # general integers slow the search down, so there the solver need only be quick on uneven ones.
    is_binary = (program.upper - program.lower <= 1)[program.integer].all()
    is_quick = _needs_few_nodes(program, loss + 4 * problem.sign if is_binary else loss, dived)
    return Use.LOTTERIES if is_quick else Use.DECISIONS


def _needs_few_nodes(program: Polytope, loss: Vector, start: Vector) -> bool:
    node = work_of_a_node(program)
    budget = Budget(ample := 1000.0 * node)
    # With no cutoff to reach, a proof ends after its first LPs.
    proof = IntegerSolver(program, explain=False).prove(loss, start, -np.inf, budget)
    return proof.bound > -np.inf and ample - budget.left <= FEW_NODES * node
