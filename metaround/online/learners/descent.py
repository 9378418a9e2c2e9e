"""Online learners over a relaxation. Their `point` is fractional, and is rounded elsewhere."""

from math import log, sqrt
from typing import ClassVar

import numpy as np

from metaround.arrays import Vector
from metaround.errors import UnsuitableError
from metaround.online.state import Names, Stateful
from metaround.relaxation import Relaxation
from metaround.relaxation.projection import EntropicProjector, EuclideanProjector
from metaround.relaxation.region import Projector
from metaround.solvers.highs import UnboundedError


class Descent(Stateful):
    """A point that moves with each loss, and the projector that keeps it in the relaxation."""

    point: Vector
    _project: Projector
    _saved: ClassVar[Names] = ("point", "_multipliers")
    _replaced = ("point",)

    @property
    def _multipliers(self) -> Vector:
        return self._project.multipliers

    @_multipliers.setter
    def _multipliers(self, multipliers: Vector) -> None:
        self._project.multipliers = multipliers

    def step(self, loss: Vector) -> None:
        raise NotImplementedError


class GradientDescent(Descent):
    """Projected gradient descent, with steps of ``radius / sqrt(S)``, S the sum of |loss|² so far.

    With D the diameter, its regret is at most ``(D² / (2 radius) + radius) sqrt(S)``. It starts at
    the point nearest to 0, or for gains to all ones, whose size gives the default radius.
    """

    _saved = ("radius", "_squares")

    def __init__(
        self, relaxation: Relaxation, sign: float, tolerance: float, radius: float | None = None
    ) -> None:
        polytope = relaxation.polytope
        self._project = (
            relaxation.region.projector()
            if polytope is None
            else EuclideanProjector(polytope, tolerance)
        )
        self.point = self._project(np.full(relaxation.coordinates.n, float(sign < 0)))
        size = max(1.0, np.abs(self.point).sum(), self.point @ self.point)
        self.radius = radius or sqrt(size / 2)
        self._squares = 0.0

    def step(self, loss: Vector) -> None:
        squares = float(loss @ loss)
        if squares > 0:
            self._squares += squares
            self.point = self._project(self.point - self.radius / sqrt(self._squares) * loss)


class EntropicDescent(Descent):
    """Follows the leader, regularised by entropy, in a polytope of points that are not negative.

    `size` bounds the sum of the points that matter, and `range` is ``size * max(1, ln(n / size))``.
    With Q the sum of ``point @ loss**2`` and G the largest loss, its regret is at most of the order
    of ``sqrt(range * (size * G² + Q))``.
    """

    _saved = ("_total", "_squares", "scale")

    def __init__(
        self, relaxation: Relaxation, tolerance: float, size: float | None, scale: float | None
    ) -> None:
        polytope = relaxation.polytope
        if polytope is None or polytope.has_auxiliaries:
            raise UnsuitableError(
                "Entropic descent needs a relaxation of linear constraints on the coordinates "
                "alone. Try the learner 'metarounded' with gradient descent, or 'bandit'."
            )
        n = polytope.n
        self.size = max(1.0, size or _largest_sum(relaxation))
        self.range = self.size * max(1.0, log(n / self.size))
        self.scale = scale or 0.0
        self._prior = log(self.size / n)
        self._total, self._squares = np.zeros(n), 0.0
        self._project = EntropicProjector(polytope, tolerance)
        self.point = self._project(np.full(n, self._prior))

    def step(self, loss: Vector, rate: float | None = None) -> None:
        """Take in `loss`, and move with the learning `rate`, by default the adaptive one."""
        self._total += loss
        if rate is None:
            self.scale = max(self.scale, float(np.abs(loss).max()))
            self._squares += float(self.point @ loss**2)
            spread = self.size * self.scale**2 + self._squares
            rate = sqrt(self.range) / sqrt(spread) if spread > 0 else 0.0
        self.point = self._project(self._prior - rate * self._total)


def _largest_sum(relaxation: Relaxation) -> float:
    ones = np.ones(relaxation.coordinates.n)
    try:
        return float(relaxation.minimize(-ones).sum())
    except UnboundedError:
        return max(len(ones), float(relaxation.minimize(ones).sum()))
