"""Turning each round's point x into a lottery with mean m, and remembering the worst β.

A problem that can decompose x does so, and m = x. Otherwise x gets a slack δ, because an entry
near 0 would make β huge, and is metarounded from the last round's solutions:

    m ≤ β (x + δ),    δ = 0.3 max(1, |x|₁) / (n √t) in round t.

For gains, the entries of x below δ are dropped instead, and m ≥ β times what is left.
"""

from math import sqrt

import numpy as np

from metaround.arrays import NOISE, Vector
from metaround.mixture import Mixture
from metaround.online.learner import Guarantee, UnsuitableError
from metaround.online.parts.lotteries import Certain, Choices, Listed
from metaround.online.parts.searching import Searcher, Use
from metaround.online.state import Saved, State
from metaround.online.wording import ratio_text
from metaround.oracle import CheckedOracle
from metaround.problem import ProblemOracle
from metaround.rounding.warm import WarmRounding

_EPS = 0.05
_SLACK = 0.3  # Times the mean entry of the point, over the root of the round.
_POINT_ERROR = 1e-3  # What a ratio may seem to gain from a point just outside the relaxation.


class Rounder:
    """A `method` other than "auto" rounds even where the problem could decompose."""

    def __init__(
        self, declared: ProblemOracle, oracle: CheckedOracle, method: str, eps: float | None
    ) -> None:
        problem = declared.problem
        self._problem, self._oracle, self._eps = problem, oracle, eps
        # β is measured, so the guarantee holds whoever finds the solutions.
        self.searcher = Searcher(declared, oracle, Use.LOTTERIES if method == "auto" else None)
        self._warm = WarmRounding(oracle, problem.sign, method)
        self._copied_pool: State | None = None
        self.decomposes = method == "auto" and problem.decomposer is not None
        self.beta: float | None = None

    def state(self) -> State:
        return {"beta": self.beta, "_warm": self._pool_state()}

    def restore(self, saved: Saved) -> None:
        self.beta = saved.number("beta") if "beta" in saved else None
        self._copied_pool = None
        self._warm.restore(saved.part("_warm").arrays)

    def _pool_state(self) -> State:
        """The pool is copied once for each rounding, and not in the rounds that need none."""
        if self._copied_pool is None:
            self._copied_pool = self._warm.state()
        return self._copied_pool

    @property
    def tolerance(self) -> float:
        """How closely the points must meet the constraints. Slack forgives more."""
        return 1e-9 if self.decomposes else 1e-5

    def try_on(self, point: Vector) -> None:
        """Learn from a first point whether the problem does decompose, and refuse if need be."""
        self.decomposes = self._decomposed(point) is not None
        if not (self.decomposes or self._problem.nonnegative):
            raise UnsuitableError("Metarounding needs solutions without negative entries.")

    def _decomposed(self, point: Vector) -> Mixture | None:
        decomposer = self._problem.decomposer
        return decomposer(point) if decomposer and self.decomposes else None

    @property
    def alpha(self) -> float | None:
        return 1.0 if self.decomposes else self._oracle.declared.relax_ratio

    @property
    def is_disproved(self) -> bool:
        """Whether an answer was worse than `alpha`, or a lottery worse by more than eps."""
        if self.alpha is None or self.beta is None:
            return False
        sign = self._problem.sign
        allowed = sign * self.alpha + _POINT_ERROR * self.alpha
        worst_answer = np.max(self._pool_state()["worst"], initial=-np.inf)
        return bool(worst_answer > allowed or sign * self.beta > allowed + self._eps_in(1))

    def _eps_in(self, t: int) -> float:
        # A fixed eps costs eps times the optimum, which shows only where alpha is 1.
        return self._eps or (0.5 / sqrt(t) if self.alpha == 1 else _EPS)

    def target(self, point: Vector, t: int) -> Vector:
        """What is rounded in round `t`: for costs a bit more than `point`, for gains a bit less."""
        return point if self.decomposes else self._with_slack(point, t)

    def _with_slack(self, point: Vector, t: int) -> Vector:
        slack = _SLACK * max(1.0, float(point.sum())) / (len(point) * sqrt(t))
        if self._problem.sign > 0:
            return point + max(slack, 10 * NOISE)
        return np.where(point >= slack, point, 0.0)

    def round(self, point: Vector, t: int) -> Choices:
        if (found := self._decomposed(point)) is not None:
            self._note(1.0)
            return Listed(found)
        target = self._with_slack(point, t)
        if self._problem.sign < 0 and not target.any():
            return Certain(self.searcher.solve(-np.maximum(point, NOISE), None))
        self._copied_pool = None
        price = None if self.searcher.search is None else self._price_from_pool
        lottery = self._warm.round(target, self._eps_in(t), price)
        self._note(lottery.beta)
        return lottery

    def _price_from_pool(self, loss: Vector) -> Vector:
        start = self._warm.cheapest(loss)
        return (
            self.searcher.solve(loss, None) if start is None else self.searcher.price(loss, start)
        )

    def _note(self, beta: float) -> None:
        if self.beta is None or self._problem.sign * (beta - self.beta) > 0:
            self.beta = beta

    def guarantee(self, growth: str = "√T") -> Guarantee:
        """The guarantee of a learner whose regret over the relaxation grows as `growth`."""
        is_disproved = self.is_disproved
        alpha = None if is_disproved else self.alpha
        return Guarantee(self._guarantee_text(growth, is_disproved), alpha, self.beta, is_disproved)

    def _guarantee_text(self, growth: str, is_disproved: bool) -> str:
        word, more = ("cost", "most") if self._problem.sign > 0 else ("gain", "least")
        start, joint = f"The expected {word} is at {more}", "plus" if word == "cost" else "minus"
        end = f"the best fixed solution's, {joint} a term that grows as {growth}"
        by_beta = f"{start} β times {end}. β is the worst of the run"
        if is_disproved:
            return f"{by_beta}, which did not keep to the oracle's declared ratio."
        if self.decomposes:
            return f"{start} {end}."
        if self.alpha is None:
            return f"{by_beta}, as the oracle declares no α."
        return f"{by_beta}, within ε of α = {ratio_text(self.alpha, 4)} or better."
