"""The default learner: a hedge over simple rules and a learner that has a regret bound."""

from contextlib import suppress
from math import log, sqrt

import numpy as np

from metaround.arrays import Vector
from metaround.errors import UnsuitableError
from metaround.jit import kernel
from metaround.online.learner import Learner
from metaround.online.learners.drawing import Blend, Certain, Choices, Drawing, pick
from metaround.online.learners.metarounded import Metarounded
from metaround.online.learners.rules import Discounted, Last, Leader
from metaround.online.registry import create
from metaround.online.state import Step
from metaround.problem import Problem, ProblemOracle

_FEW_COORDINATES, _FEW_EQUATIONS = 50, 200


class Auto(Drawing):
    """Weighs its members by AdaHedge (de Rooij, van Erven, Grünwald and Koolen, 2014).

    The members are "leader", "discounted", "last", and an anchor: the first of "metarounded", a
    perturbed leader and "kkl" that suits the problem. The perturbed leader comes first where
    projecting is slow. With B the most that a round costs, the expected cost exceeds the best
    member's by at most about ``B sqrt(T)``, and by far less where one is clearly best.

    While "metarounded" has little weight, most of its roundings are skipped, and it is charged an
    unbiased estimate. `lazy` play skips none, as its lotteries must not depend on the draws.
    """

    name = "auto"
    _saved = (
        *("anchor", "leader", "discounted", "last"),
        *("weights", "charged", "gap", "_chance", "_rounded", "_targeted"),
    )

    def __init__(self, oracle: ProblemOracle, seed: int, *, lazy: bool = False) -> None:
        super().__init__(oracle, seed, lazy)
        self.expected_cost = 0.0 if lazy else None
        self.anchor = _anchor(oracle, int(self.rng.integers(2**63)), lazy)
        self.leader, self.discounted, self.last = (
            rule(oracle, seed) for rule in (Leader, Discounted, Last)
        )
        self._rules = (self.leader, self.discounted, self.last)
        self.members = [*self._rules] if self.anchor is None else [*self._rules, self.anchor]
        self.weights = np.full(len(self.members), 1 / len(self.members))
        self.charged, self.gap = np.zeros(len(self.members)), 0.0
        self._chance = 1.0  # That the anchor would be asked this round.
        self._rounded = self._targeted = 0.0  # What its lotteries cost, and their points.
        names = ", ".join(member.name for member in self.members)
        self._hedging = f"It trails the best of {names} by at most a term that grows as √T. "

    @property  # type: ignore[misc]
    def alpha(self) -> float | None:
        return None if self.anchor is None else self.anchor.alpha

    @property  # type: ignore[misc]
    def guarantee(self) -> str:
        if self.anchor is None:
            bound = "There is no regret bound without a relaxation or a declared ratio."
        elif self.takes_negative and not self.anchor.takes_negative:
            bound = f"{self.anchor.guarantee} That bound needs losses that are not negative."
        else:
            bound = self.anchor.guarantee
        return self._hedging + bound

    @property
    def is_disproved(self) -> bool:
        return self.anchor is not None and self.anchor.is_disproved

    @property
    def oracle_calls(self) -> int:
        return sum(member.oracle_calls for member in self.members)

    @property
    def beta(self) -> float | None:
        return None if self.anchor is None else self.anchor.beta

    def _untouched_by(self, step: Step) -> set[str]:
        own = {"weights", "charged"} if step == "decide" else {"rng"}
        return super()._untouched_by(step) | own

    def _lottery(self) -> Choices:
        parts: list[Choices] = [Certain(rule._current()) for rule in self._rules]
        if isinstance(self.anchor, Drawing):
            self.anchor.oracle.reset()
            parts.append(self.anchor._lottery())
            self.anchor.mean = parts[-1].mean.copy()
        elif self.anchor is not None:
            parts.append(Certain(self.anchor._current()))
        return Blend(parts, self.weights)

    def _decide(self) -> Vector:
        if self.lazy:
            return super()._decide()
        # The anchor comes last, so it is chosen only when it is also asked.
        uniform = self.rng.random()
        chosen = self.members[pick(self.weights, uniform)]
        for rule in self._rules:
            rule._current()
        if isinstance(self.anchor, Metarounded):
            self._chance = max(self.weights[-1], 1 / sqrt(self.rounds + 1))
            if 1 - uniform <= self._chance and not self.anchor.rounder.decomposes:
                self.anchor._current()
        elif self.anchor is not None:
            self.anchor._current()
        return chosen._current()

    def _learn(self, loss: Vector) -> None:
        charges = [float(rule._current() @ loss) for rule in self._rules]
        if self.anchor is not None:
            charges.append(self._anchor_charge(self.anchor, loss))
        self.gap = adahedge(self.charged, self.gap, self.weights, np.array(charges))
        for member in self.members:
            member._finish(loss)

    def _anchor_charge(self, anchor: Learner, loss: Vector) -> float:
        """The anchor's expected cost, or a number that is that on average."""
        mean = anchor.mean if isinstance(anchor, Drawing) else anchor._current()
        if not isinstance(anchor, Metarounded) or self.lazy:
            assert mean is not None
            return float(mean @ loss)
        target = anchor.rounder.target(anchor.descent.point, self.rounds)
        guess = float(target @ loss)
        if anchor.rounder.decomposes:
            return guess
        guess *= self._rounded / self._targeted if self._targeted > 0 else 1.0
        if mean is None:
            return guess
        self._rounded += float(mean @ np.abs(loss))
        self._targeted += float(target @ np.abs(loss))
        return guess + (float(mean @ loss) - guess) / self._chance


def _anchor(oracle: ProblemOracle, seed: int, lazy: bool) -> Learner | None:
    # Only fresh noise holds against losses that depend on the earlier decisions.
    names = ["metarounded", "fll" if lazy else "fel:samples=1"]
    if _projects_slowly(oracle.problem):
        names.reverse()
    for name in (*names, "kkl:step=0.3"):
        with suppress(UnsuitableError):
            return create(name, oracle.problem, oracle, seed, {})
    return None


def _projects_slowly(problem: Problem) -> bool:
    """Dual ascent crawls through a network's equations, and other sets need a general solver."""
    polytope = problem.relaxation.polytope if problem.has_relaxation else None
    if polytope is None or polytope.has_auxiliaries:
        return problem.n > _FEW_COORDINATES
    return bool(np.count_nonzero(polytope.row_lower == polytope.row_upper) > _FEW_EQUATIONS)


@kernel
def adahedge(totals: Vector, gap: float, weights: Vector, charges: Vector) -> float:
    """Add `charges` to `totals`, renew `weights`, and return the new mixability `gap`.

    The weighted charges sum to at most the least total plus twice the gap.
    """
    totals -= totals.min()  # Only differences matter, and they keep more digits.
    paid, before = np.sum(weights * charges), _soft_minimum(totals, gap, weights)
    totals += charges
    gap += max(0.0, paid - (_soft_minimum(totals, gap, weights) - before))
    _soft_minimum(totals, gap, weights)
    return gap


@kernel
def _soft_minimum(totals: Vector, gap: float, weights: Vector) -> float:
    """The potential at the learning rate that `gap` gives; its gradient goes to `weights`."""
    least, heat = totals.min(), gap / log(len(totals))
    for k in range(len(totals)):
        weights[k] = 1.0 if totals[k] == least else np.exp((least - totals[k]) / heat)
    mass = weights.sum()
    weights /= mass
    return float(least - heat * np.log(mass))
