"""The default learner: a hedge over three simple rules and an anchor that has a regret bound.

It follows member k with the weight of AdaHedge (de Rooij, van Erven, Grünwald and Koolen, 2014):

    w_k ∝ exp(-η G_k),    η = ln(members) / Δ,

where G_k is the member's total cost, and Δ sums what hedging has cost so far, its "gap". With B
the most that a round costs, the expected cost exceeds the best member's by at most about B √T, and
by far less where one member is clearly best.

Rounding is the slow part of the anchor "metarounded". So that anchor is asked only with the chance
p = max(its weight, 1 / √t). It is charged a guess g, or if it was asked g + (its cost - g) / p,
which is its cost on average. The anchor "fel" is asked as rarely where the rules search a model and
it alone needs the MIP solver. Lazy play always asks, as its lotteries must not depend on the draws.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from math import log, sqrt
from typing import ClassVar

import numpy as np

from metaround.arrays import Vector
from metaround.jit import kernel
from metaround.online.learner import Algorithm, Guarantee, UnsuitableError
from metaround.online.learners.discounted import Discounted
from metaround.online.learners.fel import ExpectedLeader
from metaround.online.learners.fll import LazyLeader
from metaround.online.learners.kkl import KakadeKalaiLigett
from metaround.online.learners.last import Last
from metaround.online.learners.leader import Leader
from metaround.online.learners.metarounded import Metarounded
from metaround.online.options import OptionTypes
from metaround.online.parts.drawing import Drawing
from metaround.online.parts.lotteries import Blend, Certain, Choices, pick
from metaround.online.parts.searching import Searcher, Use
from metaround.online.state import Saved, State
from metaround.problem import Problem, ProblemOracle

_FEW_COORDINATES, _FEW_EQUATIONS = 50, 200
"""Above these, projecting takes so long that a perturbed leader is the better anchor."""


class Auto(Drawing):
    """The members are "leader", "discounted", "last" and, if one suits the problem, the anchor."""

    name = "auto"
    options: ClassVar[OptionTypes] = {"lazy": bool}

    def __init__(self, oracle: ProblemOracle, seed: int, *, lazy: bool = False) -> None:
        super().__init__(oracle, seed, lazy)
        self.expected_cost = 0.0 if lazy else None
        self.anchor = _anchor(oracle, int(self.rng.integers(2**63)), lazy)
        self.leader, self.discounted, self.last = (
            rule(oracle, seed) for rule in (Leader, Discounted, Last)
        )
        self._rules = (self.leader, self.discounted, self.last)
        for rule in self._rules:  # The guarantee is the anchor's, so these need not be exact.
            rule.searcher = Searcher(oracle, rule.oracle, Use.DECISIONS)
        self.members = [*self._rules] if self.anchor is None else [*self._rules, self.anchor]
        self.weights = np.full(len(self.members), 1 / len(self.members))
        self.charged, self.gap = np.zeros(len(self.members)), 0.0  # G and Δ
        self.asking_chance = 1.0  # p
        self._rounded = self._targeted = 0.0  # What its lotteries cost, and their points.

    @classmethod
    def prefers_search(cls, default: ProblemOracle) -> bool:
        return not default.exact  # An anchor may need the solver. The other members search anyway.

    def guarantee(self) -> Guarantee:
        names = ", ".join(member.name for member in self.members)
        hedging = f"It trails the best of {names} by at most a term that grows as √T."
        if self.leader.searcher.use is not None:
            hedging += " The first three ask the search, where that does well on the model."
        if self.anchor is None:
            lack = "There is no regret bound without a relaxation or a declared ratio."
            return Guarantee(f"{hedging} {lack}")
        anchors = self.anchor.guarantee()
        text = f"{hedging} {anchors.text}"
        if self.takes_negative and not self.anchor.takes_negative:
            text += " That bound needs losses that are not negative."
        return anchors._replace(text=text)

    @property
    def oracle_calls(self) -> int:
        return sum(member.oracle_calls for member in self.members)

    def lottery(self) -> Choices:
        parts: list[Choices] = [Certain(rule.decision()) for rule in self._rules]
        if isinstance(self.anchor, Drawing):
            self.anchor.oracle.reset()
            parts.append(self.anchor.offer())
        elif self.anchor is not None:
            parts.append(Certain(self.anchor.decision()))
        return Blend(parts, self.weights)

    def decide(self) -> Vector:
        if self.lazy:
            return super().decide()
        # The anchor comes last, so it is chosen only when it is also asked.
        uniform = self.rng.random()
        chosen = self.members[pick(self.weights, uniform)]
        for rule in self._rules:
            rule.decision()
        if isinstance(self.anchor, Metarounded) or self._spares_the_solver:
            self.asking_chance = max(self.weights[-1], 1 / sqrt(self.rounds + 1))
            is_known = isinstance(self.anchor, Metarounded) and self.anchor.rounder.decomposes
            if self.anchor is not None and 1 - uniform <= self.asking_chance and not is_known:
                self.anchor.decision()
        elif self.anchor is not None:
            self.anchor.decision()
        return chosen.decision()

    @property
    def _spares_the_solver(self) -> bool:
        return isinstance(self.anchor, ExpectedLeader) and self.leader.searcher.search is not None

    def learn(self, loss: Vector) -> None:
        charges = [float(rule.decision() @ loss) for rule in self._rules]
        if self.anchor is not None:
            charges.append(self.anchor_charge(self.anchor, loss))
        # The kernel works in place, and an earlier `state` still holds these arrays.
        self.charged, self.weights = self.charged.copy(), self.weights.copy()
        self.gap = adahedge(self.charged, self.gap, self.weights, np.array(charges))
        for member in self.members:
            member.end_round(loss)

    def anchor_charge(self, anchor: Algorithm, loss: Vector) -> float:
        """The anchor's expected cost, or a number that is that on average."""
        if self._spares_the_solver:
            guess = max(float(rule.decision() @ loss) for rule in self._rules)
            cost = float(anchor.decision() @ loss) if anchor.has_decided else guess
            return guess + (cost - guess) / self.asking_chance
        mean = anchor.mean if isinstance(anchor, Drawing) else anchor.decision()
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
        return guess + (float(mean @ loss) - guess) / self.asking_chance

    def state(self) -> State:
        return super().state() | {
            "anchor": None if self.anchor is None else self.anchor.state(),
            "leader": self.leader.state(),
            "discounted": self.discounted.state(),
            "last": self.last.state(),
            "weights": self.weights,
            "charged": self.charged,
            "gap": self.gap,
            "_chance": self.asking_chance,
            "_rounded": self._rounded,
            "_targeted": self._targeted,
        }

    def restore(self, saved: Saved) -> None:
        super().restore(saved)
        if self.anchor is not None:
            self.anchor.restore(saved.part("anchor"))
        self.leader.restore(saved.part("leader"))
        self.discounted.restore(saved.part("discounted"))
        self.last.restore(saved.part("last"))
        self.weights = saved.array("weights", len(self.members))
        self.charged = saved.array("charged", len(self.members))
        self.gap, self.asking_chance = saved.number("gap"), saved.number("_chance")
        self._rounded, self._targeted = saved.number("_rounded"), saved.number("_targeted")


def _anchor(oracle: ProblemOracle, seed: int, lazy: bool) -> Algorithm | None:
    """The first of "metarounded", a perturbed leader and "kkl" that suits the problem."""
    # Only fresh noise holds against losses that depend on the earlier decisions.
    perturbed = LazyLeader if lazy else partial(ExpectedLeader, samples=1)
    candidates: list[Callable[[ProblemOracle, int], Algorithm]] = [Metarounded, perturbed]
    if _projects_slowly(oracle.problem):
        candidates.reverse()
    candidates.append(partial(KakadeKalaiLigett, step=0.3))
    for make in candidates:
        with suppress(UnsuitableError):
            return make(oracle, seed)
    return None


def _projects_slowly(problem: Problem) -> bool:
    """Dual ascent crawls through a network's equations, and other sets need a general solver."""
    polytope = problem.polytope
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
    least, temperature = totals.min(), gap / log(len(totals))  # That is 1 / η.
    for k in range(len(totals)):
        weights[k] = 1.0 if totals[k] == least else np.exp((least - totals[k]) / temperature)
    mass = weights.sum()
    weights /= mass
    return float(least - temperature * np.log(mass))
