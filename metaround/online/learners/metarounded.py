"""Learn over the relaxation, and metaround the point (Fujita, Hatano and Takimoto, 2013).

Each round t:

1. Round the point x_t, with a slack δ_t, to a lottery whose mean is m_t ≤ β (x_t + δ_t).
2. Play a draw from that lottery.
3. Move the point by a step of gradient or entropic descent on the loss ℓ_t.

For losses that are not negative, and with β the worst of the run,

    expected cost ≤ β (the relaxation's optimum + the descent's regret + Σ δ_t |ℓ_t|₁).

The last two terms grow as √T.
"""

from typing import ClassVar, Literal

import numpy as np

from metaround.arrays import Vector
from metaround.errors import MetaroundError
from metaround.online.learner import Guarantee, Needs
from metaround.online.options import Count, OptionTypes, Positive
from metaround.online.parts.drawing import Drawing
from metaround.online.parts.lotteries import Choices
from metaround.online.parts.relaxed import EntropicDescent, GradientDescent, RelaxedLearner
from metaround.online.parts.rounder import Rounder
from metaround.online.parts.weight_shift import WeightShift
from metaround.online.state import Saved, State
from metaround.problem import ProblemOracle

_Descent = Literal["gradient", "entropic"]


class Metarounded(Drawing):
    """`method` is any of `metaround`'s, and "softboost" gives the paper's learner.

    Gradient descent takes `radius`, and entropic descent `size` and `scale`. None is needed, nor
    is the `horizon`, which only starts the slack at its final size. `lean` adds a `WeightShift`,
    and is on with the default method.
    """

    name = "metarounded"
    options: ClassVar[OptionTypes] = {
        "descent": _Descent,
        "method": str,
        "eps": Positive | None,
        "lazy": bool,
        "lean": bool | None,
        "radius": Positive | None,
        "size": Positive | None,
        "scale": Positive | None,
        "horizon": Count,
    }
    needs = Needs(relaxation=True)

    def __init__(
        self,
        oracle: ProblemOracle,
        seed: int,
        *,
        descent: _Descent = "gradient",
        method: str = "auto",
        eps: float | None = None,
        lazy: bool = False,
        lean: bool | None = None,
        radius: float | None = None,
        size: float | None = None,
        scale: float | None = None,
        horizon: int = 1,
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
        self.rounder = rounder = Rounder(oracle, self.oracle, method, eps)
        self.descent: RelaxedLearner
        if entropic:
            Needs(nonnegative_solutions=True).require(self.problem, self.name)
            self.descent = EntropicDescent(relaxation, rounder.tolerance, size, scale)
        else:
            self.descent = GradientDescent(relaxation, self.sign, rounder.tolerance, radius)
        rounder.try_on(self.descent.point)
        self.needs = Needs(relaxation=True, nonnegative_losses=not rounder.decomposes)
        shifts = (method == "auto" if lean is None else lean) and not rounder.decomposes
        self._shift = WeightShift(rounder.searcher, self.n, self.sign) if shifts else None

    @classmethod
    def prefers_search(cls, default: ProblemOracle) -> bool:
        return True

    def guarantee(self) -> Guarantee:
        return self.rounder.guarantee()

    def fractional_point(self) -> Vector:
        point, relaxation = self.descent.point, self.problem.relaxation
        # The descent projects less closely than `metaround` asks of a point.
        return np.array(relaxation.project(point) if relaxation.violation(point) else point).ravel()

    def lottery(self) -> Choices:
        point, t = self.descent.point, max(self.rounds + 1, self.horizon)
        choices = self.rounder.round(point, t)
        beta = self.rounder.beta
        if self._shift is None or beta is None:
            return choices
        return self._shift.apply(choices, self.rounder.target(point, t), beta, self.rounds)

    def learn(self, loss: Vector) -> None:
        self.descent.step(loss)
        if self._shift is not None:
            self._shift.learn(loss)

    def state(self) -> State:
        return super().state() | {
            "descent": self.descent.state(),
            "rounder": self.rounder.state(),
            "_leaning": None if self._shift is None else self._shift.state(),
        }

    def restore(self, saved: Saved) -> None:
        super().restore(saved)
        self.descent.restore(saved.part("descent"))
        self.rounder.restore(saved.part("rounder"))
        if self._shift is not None:
            self._shift.restore(saved.part("_leaning"))
