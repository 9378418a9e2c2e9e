"""Weighted majority: the expected leader under Gumbel noise, worked out exactly."""

from math import log, log1p, sqrt
from typing import Annotated

import msgspec
import numpy as np

from metaround.arrays import Indices, Vector
from metaround.errors import MetaroundError, UnsuitableError
from metaround.online.learners.drawing import Choices, Drawing
from metaround.online.registry import Positive
from metaround.problem import Problem, ProblemOracle

Cut = Annotated[float, msgspec.Meta(ge=1e-12, le=0.5)]

_TINY = 1e-300  # A smaller spread would make the rate infinite.


class WeightedMajority(Drawing):
    """Follows an expert drawn by weight (Littlestone and Warmuth).

    With `eps`, a loss of `scale` multiplies an expert's weight by ``1 - eps``. Without it, the
    rate falls with the spread of the losses seen. `lazy` changes expert as seldom as it can.
    """

    name = "weighted-majority"
    _alpha = 1.0
    _resets_oracle = False
    _saved = ("total", "spread")

    def __init__(
        self,
        oracle: ProblemOracle,
        seed: int,
        *,
        eps: Cut | None = None,
        scale: Positive | None = None,
        lazy: bool = False,
    ) -> None:
        super().__init__(oracle, seed, lazy)
        if not _is_choice_of_one(self.problem):
            raise UnsuitableError(
                "The learner 'weighted-majority' needs a choice of one coordinate, as in Experts."
            )
        if eps is None and scale is not None:
            raise MetaroundError("Without eps, the learner finds the scale itself. Leave it out.")
        self._rate = None if eps is None else -log1p(-eps) / (scale or 1.0)
        self.guarantee = "The expected regret is at most " + (
            "2.2 sqrt((1 + ln n) S), where S sums the square of each round's range."
            if eps is None
            else "eps OPT + ln(n) scale / eps, for values from 0 to scale."
        )
        self.total, self.spread = np.zeros(self.n), 0.0

    def chances(self) -> Vector:
        """The chance of each expert this round."""
        rate = self._rate or (2 * sqrt(log(self.n) / self.spread) if self.spread > _TINY else 0.0)
        weights: Vector = np.exp(rate * (self.total.min() - self.total))
        return weights / float(weights.sum())

    def _lottery(self) -> Choices:
        return _Chances(self.chances())

    def _learn(self, loss: Vector) -> None:
        self.total += loss
        self.spread += float(loss.max() - loss.min()) ** 2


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
    polytope = problem.relaxation.polytope if problem.has_relaxation else None
    if polytope is None or polytope.matrix.shape != (1, problem.n):
        return False
    ones = np.concatenate([polytope.matrix.toarray()[0], polytope.row_lower, polytope.row_upper])
    return bool((ones == 1).all() and not polytope.lower.any() and (polytope.upper >= 1).all())
