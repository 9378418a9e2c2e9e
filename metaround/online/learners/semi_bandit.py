"""Learn from the losses of the chosen coordinates alone.

It plays a draw c from the metarounded point, whose lottery has the mean m. It then runs entropic
descent on an estimate of the loss, which is right on average wherever m_i > 0:

    estimate_i = c_i ℓ_i / m_i,    η = √(H / (n t)),

with H the `range` of the descent. For 0/1 solutions and losses up to 1,

    expected cost ≤ β (the optimum + the slack's cost) + (β + 1) √(H n T).
"""

from math import sqrt
from typing import ClassVar

import numpy as np

from metaround.arrays import Vector
from metaround.online.learner import Guarantee, Needs
from metaround.online.options import Count, OptionTypes, Positive
from metaround.online.parts.drawing import Drawing
from metaround.online.parts.lotteries import Choices
from metaround.online.parts.relaxed import EntropicDescent
from metaround.online.parts.rounder import Rounder
from metaround.online.state import Saved, State
from metaround.problem import ProblemOracle


class SemiBandit(Drawing):
    name = "semi-bandit"
    options: ClassVar[OptionTypes] = {
        "size": Positive | None,
        "scale": Positive | None,
        "horizon": Count,
    }
    feedback = "semi-bandit"
    needs = Needs(relaxation=True, costs=True, nonnegative_solutions=True, nonnegative_losses=True)

    def __init__(
        self,
        oracle: ProblemOracle,
        seed: int,
        *,
        size: float | None = None,
        scale: float | None = None,
        horizon: int = 1,
    ) -> None:
        super().__init__(oracle, seed, lazy=False)
        self.expected_cost = None  # That would take the losses that it does not see.
        self.horizon = horizon
        self.rounder = Rounder(oracle, self.oracle, "auto", None)
        self.descent = EntropicDescent(self.problem.relaxation, self.rounder.tolerance, size, scale)
        self.rounder.try_on(self.descent.point)

    @classmethod
    def prefers_search(cls, default: ProblemOracle) -> bool:
        return True

    def guarantee(self) -> Guarantee:
        return self.rounder.guarantee()

    def lottery(self) -> Choices:
        return self.rounder.round(self.descent.point, self.rounds + 1)

    def learn(self, loss: Vector) -> None:
        assert self.mean is not None
        decision, descent = self.decision(), self.descent
        seen, estimate = np.flatnonzero(decision), np.zeros(self.n)
        estimate[seen] = decision[seen] * loss[seen] / self.mean[seen]
        descent.scale = max(descent.scale, float(loss[seen].max(initial=0.0)))
        eta = sqrt(descent.range / (self.n * max(self.rounds + 1, self.horizon)))
        descent.step(estimate, eta / (descent.scale or 1.0))

    def state(self) -> State:
        return super().state() | {"descent": self.descent.state(), "rounder": self.rounder.state()}

    def restore(self, saved: Saved) -> None:
        super().restore(saved)
        self.descent.restore(saved.part("descent"))
        self.rounder.restore(saved.part("rounder"))
