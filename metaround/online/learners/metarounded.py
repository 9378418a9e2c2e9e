"""An online learner over the relaxation, whose point is metarounded every round."""

from math import sqrt
from typing import Literal

import numpy as np

from metaround.arrays import NOISE, Vector
from metaround.errors import MetaroundError, UnsuitableError
from metaround.mixture import Mixture
from metaround.online.learner import Learner, Needs
from metaround.online.learners.descent import Descent, EntropicDescent, GradientDescent
from metaround.online.learners.drawing import Certain, Choices, Drawing, Listed
from metaround.online.learners.leaning import Leaning
from metaround.online.registry import Count, Positive
from metaround.online.state import State, Stateful, Step
from metaround.online.wording import ratio_text
from metaround.oracle import CheckedOracle
from metaround.problem import Problem, ProblemOracle
from metaround.rounding.warm import PoolView, WarmRounding

_EPS = 0.05
_SLACK = 0.3  # Times the mean entry of the point, over the root of the round.
_POINT_ERROR = 1e-3  # What a ratio may seem to gain from a point just outside the relaxation.


class _Warm(WarmRounding):
    """Copies its state once for each rounding, and not for the rounds that need none."""

    _copy: State | None = None

    def round(self, x: Vector, eps: float) -> PoolView:
        self._copy = None
        return super().round(x, eps)

    def state(self) -> State:
        if self._copy is None:
            self._copy = super().state()
        return self._copy

    def restore(self, state: State) -> None:
        self._copy = None
        super().restore(state)


class Rounder(Stateful):
    """Turns each round's point into a lottery, and remembers the worst beta.

    A problem that can decompose the point does so, unless a `method` is asked for. Otherwise the
    point gets a slack, as an entry near 0 would make beta huge, and is rounded from the last pool.
    """

    _saved = ("beta", "_warm")

    def __init__(
        self, problem: Problem, oracle: CheckedOracle, method: str, eps: float | None
    ) -> None:
        self._problem, self._oracle, self._eps = problem, oracle, eps
        self._warm = _Warm(oracle, problem.sign, method)
        self.decomposes = method == "auto" and problem.decomposer is not None
        self.beta: float | None = None

    def _examples(self) -> dict[str, float]:
        return {"beta": 1.0}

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
        worst_answer = np.max(self._warm.state()["worst"], initial=-np.inf)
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
            return Listed(*found)
        target = self._with_slack(point, t)
        if self._problem.sign < 0 and not target.any():
            return Certain(self._oracle(-np.maximum(point, NOISE)))
        mixture = self._warm.round(target, self._eps_in(t))
        self._note(mixture.beta)
        return mixture

    def _note(self, beta: float) -> None:
        if self.beta is None or self._problem.sign * (beta - self.beta) > 0:
            self.beta = beta

    def promise(self, growth: str = "√T") -> str:
        """The guarantee of a learner whose regret over the relaxation grows as `growth`."""
        word, more = ("cost", "most") if self._problem.sign > 0 else ("gain", "least")
        start, joint = f"The expected {word} is at {more}", "plus" if word == "cost" else "minus"
        end = f"the best fixed solution's, {joint} a term that grows as {growth}"
        by_beta = f"{start} β times {end}. β is the worst of the run"
        if self.is_disproved:
            return f"{by_beta}, which did not keep to the oracle's declared ratio."
        if self.decomposes:
            return f"{start} {end}."
        if self.alpha is None:
            return f"{by_beta}, as the oracle declares no α."
        return f"{by_beta}, within ε of α = {ratio_text(self.alpha, 4)} or better."


class Rounding(Learner):
    """A learner whose guarantee is that of its `rounder`."""

    rounder: Rounder

    @property
    def beta(self) -> float | None:
        return self.rounder.beta

    @property  # type: ignore[misc]
    def alpha(self) -> float | None:
        return None if self.is_disproved else self.rounder.alpha

    @property  # type: ignore[misc]
    def guarantee(self) -> str:
        return self.rounder.promise()

    @property
    def is_disproved(self) -> bool:
        return self.rounder.is_disproved


class Metarounded(Rounding, Drawing):
    """Runs gradient or entropic `descent` over the relaxation, and metarounds its point.

    Each lottery's mean is at most beta times the point and its slack, so the expected cost is at
    most beta times the sum of the relaxation's optimum, the descent's regret and the slack's cost
    (Fujita, Hatano and Takimoto, 2013). `method` is any of `metaround`'s: "softboost" gives their
    learner. Gradient descent takes `radius`, and entropic descent `size` and `scale`; none of them
    is needed, nor is the `horizon`, which only starts the slack at its final size.

    With `lean`, which is the default for the default method, each lottery then leans towards a
    solution that has been cheap, as far as the run's worst beta allows.
    """

    name = "metarounded"
    needs = Needs(relaxation=True)
    _saved = ("descent", "rounder", "_leaning")

    def __init__(
        self,
        oracle: ProblemOracle,
        seed: int,
        *,
        descent: Literal["gradient", "entropic"] = "gradient",
        method: str = "auto",
        eps: Positive | None = None,
        lazy: bool = False,
        lean: bool | None = None,
        radius: Positive | None = None,
        size: Positive | None = None,
        scale: Positive | None = None,
        horizon: Count = 1,
    ) -> None:
        super().__init__(oracle, seed, lazy)
        relaxation, entropic = self.problem.relaxation, descent == "entropic"
        if (radius if entropic else size) is not None:
            raise MetaroundError(
                "radius belongs to gradient descent, and size to entropic descent."
            )
        if eps is not None and eps < 1e-9:
            raise MetaroundError(f"eps is {eps!r}; it must be at least 1e-09.")
        self.horizon = horizon
        self.rounder = rounder = Rounder(self.problem, self.oracle, method, eps)
        self.descent: Descent
        if entropic:
            Needs(nonnegative_solutions=True).require(self.problem, self.name)
            self.descent = EntropicDescent(relaxation, rounder.tolerance, size, scale)
        else:
            self.descent = GradientDescent(relaxation, self.sign, rounder.tolerance, radius)
        rounder.try_on(self.descent.point)
        self.needs = Needs(relaxation=True, nonnegative_losses=not rounder.decomposes)
        leans = (method == "auto" if lean is None else lean) and not rounder.decomposes
        self._leaning = Leaning(self.oracle, self.sign) if leans else None

    @property
    def point(self) -> Vector:
        """The fractional point that this round's lottery is made from."""
        point, relaxation = self.descent.point, self.problem.relaxation
        # The descent projects less closely than `metaround` asks of a point.
        return np.array(relaxation.project(point) if relaxation.violation(point) else point).ravel()

    def _untouched_by(self, step: Step) -> set[str]:
        own = {"descent"} if step == "decide" else {"rounder", "rng"}
        return super()._untouched_by(step) | own

    def _lottery(self) -> Choices:
        point, t = self.descent.point, max(self.rounds + 1, self.horizon)
        choices = self.rounder.round(point, t)
        if self._leaning is None or self.beta is None:
            return choices
        return self._leaning.apply(choices, self.rounder.target(point, t), self.beta, self.rounds)

    def _learn(self, loss: Vector) -> None:
        self.descent.step(loss)
        if self._leaning is not None:
            self._leaning.learn(loss)
