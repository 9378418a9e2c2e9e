"""Making a lottery cheaper, within the room that its guarantee leaves. This is the option `lean`.

Rounding is blind to costs. Only the run's worst β enters the regret bound, and most lotteries have
a mean m well below β x. So a share s of the weight moves to a solution c that has been cheap:

    the largest s with (1 - s) m + s c ≤ β x in every coordinate.

The weight moves only while that has lately paid.
"""

import numpy as np

from metaround.arrays import Vector
from metaround.jit import kernel
from metaround.online.parts.lotteries import Blend, Certain, Choices
from metaround.online.parts.searching import Searcher
from metaround.online.state import Saved, State

_STALE = 1.05
"""c is chosen anew each time the rounds have grown by this factor, which takes few oracle calls."""

_DISCOUNT = 0.98
"""What the record of c's savings keeps from one round to the next."""


class WeightShift:
    def __init__(self, searcher: Searcher, n: int, sign: float) -> None:
        self._searcher, self._sign = searcher, sign
        self._total, self._cheap = np.zeros(n), np.zeros(n)
        self._chosen_at, self._saving = 0, 0.0
        self._difference: Vector | None = None  # Of the plain lottery from c.

    def apply(self, choices: Choices, target: Vector, beta: float, rounds: int) -> Choices:
        if rounds > _STALE * self._chosen_at:
            # A coordinate with a small target can take little weight, so it counts as dearer.
            room = np.minimum(beta * target, 1.0) if self._sign > 0 and beta > 0 else 1.0
            own = self._sign * np.maximum(self._sign * self._total, 0.0)
            start = self._cheap if self._chosen_at else None
            self._cheap, self._chosen_at = self._searcher.solve(own / room + 0.0, start), rounds
        if not self._chosen_at:
            return choices
        self._difference = choices.mean - self._cheap
        if self._saving <= 0:
            return choices
        share = _largest_share(choices.mean, self._cheap, target, beta, self._sign)
        return Blend([choices, Certain(self._cheap)], np.array([1 - share, share]))

    def learn(self, loss: Vector) -> None:
        self._total = self._total + loss
        if self._difference is not None:
            self._saving = _DISCOUNT * self._saving + float(self._difference @ loss)
            self._difference = None

    def state(self) -> State:
        return {
            "_total": self._total,
            "_asked": self._chosen_at,
            "_favourite": self._cheap,
            "_saving": self._saving,
            "_difference": self._difference,
        }

    def restore(self, saved: Saved) -> None:
        n = len(self._total)
        self._total, self._cheap = saved.array("_total", n), saved.array("_favourite", n)
        self._chosen_at = saved.whole("_asked")
        self._saving = saved.number("_saving", least=-np.inf)
        self._difference = saved.optional("_difference", n)


@kernel
def _largest_share(
    mean: Vector, solution: Vector, target: Vector, beta: float, sign: float
) -> float:
    share = 1.0
    for i in range(len(mean)):
        if sign * (solution[i] - mean[i]) > 0:
            share = min(share, (beta * target[i] - mean[i]) / (solution[i] - mean[i]))
    return max(share, 0.0)
