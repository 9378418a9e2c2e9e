"""Online learning over a relaxation P. These learners keep a fractional point x, to be rounded."""

from abc import ABC, abstractmethod
from math import log, sqrt

import numpy as np

from metaround.arrays import Vector
from metaround.online.learner import UnsuitableError
from metaround.online.state import Saved, State
from metaround.relaxation import Relaxation
from metaround.relaxation.projection import EuclideanProjector
from metaround.relaxation.region import Projector
from metaround.solvers.highs import UnboundedError


class RelaxedLearner(ABC):
    """A point that moves with each loss, and the projector that keeps it in the relaxation."""

    point: Vector
    _project: Projector

    @abstractmethod
    def step(self, loss: Vector) -> None: ...

    def state(self) -> State:
        return {"point": self.point, "_multipliers": self._project.memory()}

    def restore(self, saved: Saved) -> None:
        self.point = saved.array("point", len(self.point))
        self._project.resume(saved.array("_multipliers"))


class GradientDescent(RelaxedLearner):
    """Projected gradient descent.

        x ← the projection on P of x - η ℓ,    η = radius / √S,    S = the sum of |ℓ|² so far.

    With D the diameter of P, its regret is at most (D² / (2 radius) + radius) √S. It starts at the
    point nearest to 0, or for gains to all ones. The size of that point gives the default radius.
    """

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
            eta = self.radius / sqrt(self._squares)
            self.point = self._project(self.point - eta * loss)

    def state(self) -> State:
        return super().state() | {"radius": self.radius, "_squares": self._squares}

    def restore(self, saved: Saved) -> None:
        super().restore(saved)
        self.radius, self._squares = saved.number("radius"), saved.number("_squares")


class EntropicDescent(RelaxedLearner):
    """Entropic mirror descent, in a polytope of points that are not negative.

        x = the point of P nearest, in relative entropy, to (size / n) exp(-η L),

    where L is the total of the losses. `size` bounds the sum of the points that matter, and
    `range` is H = size * max(1, ln(n / size)). With Q the sum of x·ℓ² and G the largest loss,
    η = √(H / (size G² + Q)), and the regret is at most of the order of √(H (size G² + Q)).
    """

    def __init__(
        self, relaxation: Relaxation, tolerance: float, size: float | None, scale: float | None
    ) -> None:
        projector = relaxation.region.entropic_projector(tolerance)
        if projector is None:
            raise UnsuitableError(
                "Entropic descent needs a relaxation of linear constraints on the coordinates "
                "alone. Try the learner 'metarounded' with gradient descent, or 'bandit'."
            )
        n = relaxation.coordinates.n
        self.size = max(1.0, size or _largest_sum(relaxation))
        self.range = self.size * max(1.0, log(n / self.size))
        self.scale = scale or 0.0
        self._prior = log(self.size / n)
        self._total, self._squares = np.zeros(n), 0.0
        self._project = projector
        self.point = self._project(np.full(n, self._prior))

    def step(self, loss: Vector, eta: float | None = None) -> None:
        """Take in `loss`, and move with the learning rate `eta`, by default the adaptive one."""
        self._total = self._total + loss
        if eta is None:
            self.scale = max(self.scale, float(np.abs(loss).max()))
            self._squares += float(self.point @ loss**2)
            spread = self.size * self.scale**2 + self._squares
            eta = sqrt(self.range) / sqrt(spread) if spread > 0 else 0.0
        self.point = self._project(self._prior - eta * self._total)

    def state(self) -> State:
        own = {"_total": self._total, "_squares": self._squares, "scale": self.scale}
        return super().state() | own

    def restore(self, saved: Saved) -> None:
        super().restore(saved)
        self._total = saved.array("_total", len(self._total))
        self._squares, self.scale = saved.number("_squares"), saved.number("scale")


def _largest_sum(relaxation: Relaxation) -> float:
    ones = np.ones(relaxation.coordinates.n)
    try:
        return float(relaxation.minimize(-ones).sum())
    except UnboundedError:
        return max(len(ones), float(relaxation.minimize(ones).sum()))
