"""Weighted majority (Littlestone and Warmuth). With L the total of the losses, follow expert i

    with a chance ∝ exp(-η L_i).

This is the expected leader under Gumbel noise, worked out exactly. With `eps`, a loss of `scale`
multiplies an expert's weight by 1 - eps. Without it, η = 2 √(ln n / S), where S sums the square of
each round's range.
"""

from math import log, log1p, sqrt
from typing import Annotated, ClassVar

import msgspec
import numpy as np

from metaround.arrays import Indices, Vector
from metaround.errors import MetaroundError
from metaround.online.learner import UnsuitableError
from metaround.online.options import OptionTypes, Positive
from metaround.online.parts.drawing import Drawing
from metaround.online.parts.lotteries import Choices
from metaround.online.state import Saved, State
from metaround.problem import Problem, ProblemOracle

_Epsilon = Annotated[float, msgspec.Meta(ge=1e-12, le=0.5)]

_TINY = 1e-300  # A smaller spread would make η infinite.


class WeightedMajority(Drawing):
    name = "weighted-majority"
    options: ClassVar[OptionTypes] = {
        "eps": _Epsilon | None,
        "scale": Positive | None,
        "lazy": bool,
    }
    resets_oracle = False  # It never calls it.

    def __init__(
        self,
        oracle: ProblemOracle,
        seed: int,
        *,
        eps: float | None = None,
        scale: float | None = None,
        lazy: bool = False,
    ) -> None:
        super().__init__(oracle, seed, lazy)
        if not _is_choice_of_one(self.problem):
            raise UnsuitableError(
                "The learner 'weighted-majority' needs a choice of one coordinate, as in Experts."
            )
        if eps is None and scale is not None:
            raise MetaroundError("Without eps, the learner finds the scale itself. Leave it out.")
        self._eta = None if eps is None else -log1p(-eps) / (scale or 1.0)
        bound = (
            "2.2 sqrt((1 + ln n) S), where S sums the square of each round's range."
            if eps is None
            else "eps OPT + ln(n) scale / eps, for values from 0 to scale."
        )
        self.promise(f"The expected regret is at most {bound}", alpha=1.0)
        self.total, self.spread = np.zeros(self.n), 0.0

    def chances(self) -> Vector:
        """The chance of each expert this round."""
        eta = self._eta or (2 * sqrt(log(self.n) / self.spread) if self.spread > _TINY else 0.0)
        weights: Vector = np.exp(eta * (self.total.min() - self.total))
        return weights / float(weights.sum())

    def lottery(self) -> Choices:
        return _Chances(self.chances())

    def learn(self, loss: Vector) -> None:
        self.total = self.total + loss
        self.spread += float(loss.max() - loss.min()) ** 2

    def state(self) -> State:
        return super().state() | {"total": self.total, "spread": self.spread}

    def restore(self, saved: Saved) -> None:
        super().restore(saved)
        self.total, self.spread = saved.array("total", self.n), saved.number("spread")


class _Chances:
    """A lottery over the unit vectors."""

    def __init__(self, chances: Vector) -> None:
        self.weights = self.mean = chances

    @property
    def keys(self) -> Indices:
        return np.arange(len(self.weights))

    def solution(self, k: int) -> Vector:
        unit = np.zeros(len(self.weights))
        unit[k] = 1.0
        return unit


def _is_choice_of_one(problem: Problem) -> bool:
    polytope = problem.polytope
    if polytope is None or polytope.matrix.shape != (1, problem.n):
        return False
    ones = np.concatenate([polytope.matrix.toarray()[0], polytope.row_lower, polytope.row_upper])
    return bool((ones == 1).all() and not polytope.lower.any() and (polytope.upper >= 1).all())
