"""Using the room that a lottery leaves under its guarantee, to make it cheaper."""

import numpy as np

from metaround.arrays import Vector
from metaround.jit import kernel
from metaround.online.learners.drawing import Blend, Certain, Choices
from metaround.online.state import Stateful
from metaround.oracle import CheckedOracle

_STALE = 1.05  # The favourite is chosen anew each time the rounds have grown by this factor.
_MEMORY = 0.98  # What its record keeps from one round to the next.


class Leaning(Stateful):
    """Moves weight to a solution that has been cheap, as far as a given beta allows.

    Rounding is blind to costs, and most of its lotteries are well within the run's worst beta,
    which alone enters the regret bound. The weight moves only while that has lately paid.
    """

    _saved = ("_total", "_asked", "_favourite", "_saving", "_difference")
    _signed = ("_saving",)
    _replaced = ("_favourite",)

    def __init__(self, oracle: CheckedOracle, sign: float) -> None:
        self._oracle, self._sign = oracle, sign
        self._total = np.zeros(oracle.coordinates.n)
        self._favourite = np.zeros(oracle.coordinates.n)
        self._asked, self._saving = 0, 0.0
        self._difference: Vector | None = None  # Of the plain lottery from the favourite.

    def _examples(self) -> dict[str, Vector]:
        return {"_difference": self._total}

    def apply(self, choices: Choices, target: Vector, beta: float, rounds: int) -> Choices:
        if rounds > _STALE * self._asked:
            # A coordinate with a small target can take little weight, so it counts as dearer.
            room = np.minimum(beta * target, 1.0) if self._sign > 0 and beta > 0 else 1.0
            own = self._sign * np.maximum(self._sign * self._total, 0.0)
            self._favourite, self._asked = self._oracle(own / room + 0.0), rounds
        if not self._asked:
            return choices
        self._difference = choices.mean - self._favourite
        if self._saving <= 0:
            return choices
        share = _largest_share(choices.mean, self._favourite, target, beta, self._sign)
        return Blend([choices, Certain(self._favourite)], np.array([1 - share, share]))

    def learn(self, loss: Vector) -> None:
        self._total += loss
        if self._difference is not None:
            self._saving = _MEMORY * self._saving + float(self._difference @ loss)
            self._difference = None


@kernel
def _largest_share(
    mean: Vector, solution: Vector, target: Vector, beta: float, sign: float
) -> float:
    share = 1.0
    for i in range(len(mean)):
        if sign * (solution[i] - mean[i]) > 0:
            share = min(share, (beta * target[i] - mean[i]) / (solution[i] - mean[i]))
    return max(share, 0.0)
