"""Noticing that a user's oracle does not keep the ratio which a guarantee rests on."""

import numpy as np

from metaround.arrays import Vector

_RECENT = 8  # Each answer is compared with so many earlier ones.
_GAP = 1e-4  # Solvers call a solution optimal within this part of its cost.


class RatioWatch:
    """An answer breaks `alpha` if it is that much worse, for its own loss, than an earlier one."""

    def __init__(self) -> None:
        self.alpha: float | None = None
        self.is_broken = False
        self._recent: Vector | None = None
        self._answers = 0

    def note(self, loss: Vector, answer: Vector) -> None:
        """See one call of the oracle."""
        if self.alpha is None or self.is_broken:
            return
        if self._recent is None:
            self._recent = np.tile(answer, (_RECENT, 1))
        costs, cost = self._recent @ loss, float(answer @ loss)
        best = int(costs.argmin())
        if (excess := cost - self.alpha * costs[best]) > 0:
            terms = np.abs(loss) @ (np.abs(answer) + np.abs(self._recent[best]))
            # Any other ratio than 1 says nothing of losses that have both signs.
            applies = self.alpha == 1 or loss.min() >= 0 or loss.max() <= 0
            if applies and excess > _GAP * terms:
                self.is_broken = True
        self._recent[self._answers % _RECENT] = answer
        self._answers += 1
