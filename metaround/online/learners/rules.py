"""Simple rules: solve for the losses so far, for a fading sum of them, or for the last alone."""

import numpy as np

from metaround.arrays import Vector
from metaround.online.learner import Learner
from metaround.online.registry import Fraction
from metaround.problem import ProblemOracle

_TIE_BREAK = 1e-12  # Times the largest entry.


class Discounted(Learner):
    """Asks the oracle about a sum of the losses in which each round fades by `discount`."""

    name = "discounted"
    guarantee = "No guarantee: losses that punish its last decision make its regret grow linearly."
    _saved = ("memory",)
    _replaced = ("memory", "rng")  # It draws nothing.

    def __init__(self, oracle: ProblemOracle, seed: int, *, discount: Fraction = 0.9) -> None:
        super().__init__(oracle, seed)
        self.discount = discount
        self.memory = np.zeros(self.n)

    def _decide(self) -> Vector:
        # Among solutions that look free, prefer a small one; for gains, a large one.
        nudge = _TIE_BREAK * float(np.abs(self.memory).max()) or 1.0
        return self.oracle(self.memory + self.sign * nudge)

    def _learn(self, loss: Vector) -> None:
        self.memory = self.discount * self.memory + loss


class Leader(Discounted):
    """Follows the leader: asks the oracle about the sum of all the losses so far."""

    name = "leader"

    def __init__(self, oracle: ProblemOracle, seed: int) -> None:
        super().__init__(oracle, seed, discount=1.0)


class Last(Discounted):
    """Asks the oracle about the last round's losses."""

    name = "last"

    def __init__(self, oracle: ProblemOracle, seed: int) -> None:
        super().__init__(oracle, seed, discount=0.0)
