"""The best fixed solution for the sum of a run's losses."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from metaround.arrays import Vector
from metaround.clock import OutOfTimeError, time_budget, time_left
from metaround.lazy import cached_property
from metaround.online.parts.searching import Use, settled, use_of_search
from metaround.online.plays import Plays, joined
from metaround.oracle import Routine
from metaround.problem import Problem, ProblemOracle
from metaround.proofs import Budget
from metaround.solvers.highs import UnboundedError

# Parts of the size of a solution's terms.
_NOISE = 2e-14  # A bound that is this near to the cost proves it.
_REFUTED = 1e-9  # A solution that passes a bound by this much shows that it is none.
_PROVEN = 2e-9  # The MIP solver stops this near to its bound, also as the exact oracle.
_CONE_ERROR = 1e-6  # Of the largest loss: how far from the optimum a conic solver may stop.

_WIDEST = 1e6  # The largest loss over the usual step between two losses.


class Best(NamedTuple):
    """The best solution found, what it comes to, and a bound that no solution passes."""

    solution: Vector
    cost: float
    bound: float

    @property
    def exact(self) -> bool:
        return self.cost == self.bound


class Played:
    """The decisions of all the runs of a backtest."""

    def __init__(self, problem: Problem, blocks: Sequence[Plays]) -> None:
        self._problem, self._blocks = problem, blocks

    @cached_property
    def _decisions(self) -> csr_array:
        return joined(self._blocks, self._problem.n)[0]

    def cheapest(self, loss: Vector) -> list[Vector]:
        """The cheapest of them, unless it is a mix of solutions and not a solution itself."""
        if not self._blocks:
            return []
        decision = self._decisions[[int((self._decisions @ loss).argmin())]].toarray()[0]
        return [] if self._problem.fault(decision) else [decision]


class Hindsight:
    """Looks for the best solution when first called, as that may take longer than the run.

    Unless `trusted`, the run has shown that the ratio which `oracle` declares is false.
    """

    def __init__(
        self, oracle: ProblemOracle, totals: Vector, seconds: float, played: Played, trusted: bool
    ) -> None:
        self._oracle, self._totals, self._seconds = oracle, totals, seconds
        self._played, self._trusted = played, trusted
        self._loss = oracle.problem.sign * totals + 0.0
        self._one_sign = bool((totals >= 0).all())
        self._best: Best | None = None

    def __call__(self) -> Best:
        self._best = self._best or self._search()
        return self._best

    def _search(self) -> Best:
        loss, sign = self._loss, self._oracle.problem.sign
        found: list[Vector] = []
        bounds: list[float] = []  # Below the least loss.
        with suppress(OutOfTimeError), time_budget(self._seconds):
            self._ask_solvers(found, bounds)
        found += self._played.cheapest(loss)
        solution = min(found or [self._answer_of(self._oracle)], key=loss.dot)
        least, terms = float(solution @ loss), float(np.abs(solution) @ np.abs(loss))
        if self._one_sign and sign > 0 and self._oracle.problem.nonnegative:
            bounds.append(0.0)
        lower = max((one for one in bounds if one <= least + _REFUTED * terms), default=-np.inf)
        cost = sign * least + 0.0
        return Best(solution, cost, cost if least - lower <= _NOISE * terms else sign * lower)

    def _ask_solvers(self, found: list[Vector], bounds: list[float]) -> None:
        """Add to the solutions and the bounds, from the quickest source to the slowest."""
        oracle, loss = self._oracle, self._loss
        exact = self._exact_oracle()
        if exact is not None and not exact.costly:
            found.append(self._answer_of(exact))
            bounds.append(float(found[-1] @ loss))
            if isinstance(exact.function, Routine):
                return
        elif exact is None or not oracle.exact:
            found.append(self._answer_of(oracle))
            if oracle.ratio is not None and self._one_sign and self._trusted:
                bounds.append(float(found[-1] @ loss) / oracle.ratio)
        bounds.append(_relaxed_bound(oracle.problem, loss))
        if exact is not None and exact.costly and not self._search_and_prove(found, bounds):
            found.append(self._answer_of(exact))
            if time_left() > 0:  # Otherwise it is only the best that the solver had come upon.
                bounds.append(float(found[-1] @ loss))

    def _search_and_prove(self, found: list[Vector], bounds: list[float]) -> bool:
        """On a model, search, and ask the solver only for a better solution or else a bound.

        That bound holds even if time runs out. Return False to leave the work to the exact oracle.
        """
        problem, loss = self._oracle.problem, self._loss
        is_suited = problem.searches_first and _is_of_one_scale(loss)
        if not is_suited or use_of_search(problem) is not Use.DECISIONS:
            return False
        search = problem.oracle("search").checked().routine
        assert search is not None
        for start in (*found, *self._played.cheapest(loss)):
            search.suggest(start)
        while time_left() > 0:
            solution, has_settled = settled(search, loss)
            found.append(solution)
            if not has_settled:  # There may be no optimum, as the exact oracle will say.
                return False
            proof = search.prove(loss, np.inf, Budget())
            found.append(proof.solution)
            bounds.append(proof.bound)
            cost, terms = float(solution @ loss), float(np.abs(solution) @ np.abs(loss))
            if proof.bound >= cost - _PROVEN * terms:
                bounds.append(min(cost, float(proof.solution @ loss)))
                break
            if not proof.solution @ loss < cost:
                return time_left() <= 0
        return True

    def _exact_oracle(self) -> ProblemOracle | None:
        given, problem = self._oracle, self._oracle.problem
        for oracle in chain([given], map(problem.oracle, problem.oracles)):
            trusted = self._trusted or oracle.function is not given.function
            if oracle.exact and trusted and (oracle.signed or self._one_sign):
                return oracle
        return None

    def _answer_of(self, oracle: ProblemOracle) -> Vector:
        own = oracle.problem.sign * np.maximum(self._totals, 0.0) + 0.0
        return oracle.checked()(self._loss if oracle.signed else own)


def _is_of_one_scale(loss: Vector) -> bool:
    """Whether one solve tells the losses apart. The exact oracle can take several."""
    steps = np.diff(np.unique(np.abs(loss)), prepend=0.0)
    return bool(np.abs(loss).max() <= _WIDEST * np.median(steps))


def _relaxed_bound(problem: Problem, loss: Vector) -> float:
    if not problem.has_relaxation:
        return -np.inf
    try:
        point = problem.relaxation.region.solver().minimize(loss)
    except UnboundedError:
        return -np.inf
    value = float(point @ loss)
    if problem.relaxation.polytope is not None:
        return value
    return value - _CONE_ERROR * float(np.abs(loss).max()) * max(1.0, float(np.abs(point).sum()))


def needs_the_decisions(problem: Problem, negative_losses: bool) -> bool:
    """Whether the search may find less than was played: it has no quick exact oracle of ours."""
    return not any(
        oracle.exact
        and not oracle.costly
        and (oracle.signed or not negative_losses)
        and isinstance(oracle.function, Routine)
        for oracle in map(problem.oracle, problem.oracles)
    )
