"""Noticing that a user's oracle does not keep the ratio which a guarantee rests on."""

import numpy as np

from metaround.arrays import Vector
from metaround.errors import MetaroundError
from metaround.oracle import CheckedOracle
from metaround.problem import ProblemOracle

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


class WatchedOracle(CheckedOracle):
    """A user's oracle, which gets only finite losses, and whose answers `watch` sees."""

    def __init__(self, oracle: ProblemOracle, watch: RatioWatch) -> None:
        problem = oracle.problem
        super().__init__(
            oracle,
            problem.coordinates,
            problem.fault,
            nonnegative=problem.nonnegative,
            maximises=oracle.maximises,
            polished=problem.polished,
        )
        self._watch = watch

    def __call__(self, loss: Vector, /) -> Vector:
        if not np.isfinite(loss).all():
            raise MetaroundError("The learner's sums have overflowed. Rescale the losses.")
        answer = super().__call__(loss)
        self._watch.note(loss, answer)
        return answer
