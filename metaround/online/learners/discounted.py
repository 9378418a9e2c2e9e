"""Solve for a sum of the losses in which old rounds fade:

    c_t = oracle(Z_{t-1}),    Z_t = discount * Z_{t-1} + ℓ_t.

It does well while losses drift slowly, and has no regret bound.
"""

from typing import ClassVar

import numpy as np

from metaround.arrays import Vector
from metaround.online.learner import Algorithm
from metaround.online.options import Fraction, OptionTypes
from metaround.online.parts.searching import Searcher
from metaround.online.state import Saved, State
from metaround.problem import ProblemOracle

_TIE_BREAK = 1e-12
"""Times the largest entry. Of solutions that look free it favours small ones; for gains, large."""


class Discounted(Algorithm):
    name = "discounted"
    options: ClassVar[OptionTypes] = {"discount": Fraction}

    def __init__(self, oracle: ProblemOracle, seed: int, *, discount: float = 0.9) -> None:
        super().__init__(oracle, seed)
        self.searcher = Searcher(oracle, self.oracle, None)
        self.promise(
            "No guarantee: losses that punish its last decision make its regret grow linearly."
        )
        self.discount = discount
        self.total = np.zeros(self.n)  # Z

    @classmethod
    def prefers_search(cls, default: ProblemOracle) -> bool:
        return True

    def decide(self) -> Vector:
        return self._solved(None)

    def end_round(self, loss: Vector) -> None:
        played = self._decision
        super().end_round(loss)
        # The search starts from the last decision. Deciding at once saves storing that as well.
        if self.searcher.search is not None:
            self._decision = self._solved(played)

    def _solved(self, start: Vector | None) -> Vector:
        nudge = _TIE_BREAK * float(np.abs(self.total).max()) or 1.0
        return self.searcher.solve(self.total + self.sign * nudge, start)

    def learn(self, loss: Vector) -> None:
        self.total = self.discount * self.total + loss

    def state(self) -> State:
        return super().state() | {"memory": self.total}

    def restore(self, saved: Saved) -> None:
        super().restore(saved)
        self.total = saved.array("memory", self.n)
