"""Coming as near to a point as mixtures of an oracle's solutions allow."""

from collections.abc import Callable, Sequence

import numpy as np

from metaround.arrays import Vector
from metaround.clock import OutOfTimeError, time_left
from metaround.mixture import Mixture
from metaround.rounding.decompose.hull import Hull
from metaround.rounding.pool import Pool, add

Finder = Callable[[Vector], Vector | None]
"""Takes a loss of any signs, and returns a cheap solution, or None if it finds none."""

ARRIVED = 1e-10  # Any nearer, and the noise in x itself would be chased.


class Approach:
    """A lottery whose mean comes ever nearer to `x`, or to the box of `radius` round it.

    It never holds more than ``len(x) + 1`` solutions. `obstacle` is the loss under which the
    last finder's answer was furthest above the cost of x, by `gap` for each unit of loss.
    """

    def __init__(self, x: Vector, radius: float = 0.0) -> None:
        self.x, self.radius = x, radius
        self.obstacle, self.gap = np.zeros(len(x)), 0.0
        self._scale = np.maximum(1.0, np.abs(x))
        self._hull = Hull(len(x))
        self._pool = Pool.empty(64, 8 * len(x) + 1)
        self._distance = 0.0  # From x to the obstacle, in the scaled norm.

    @property
    def started(self) -> bool:
        return len(self._hull.tags) > 0

    @property
    def offset(self) -> Vector:
        """The mean, less x or the point of the box that it aims at."""
        offset: Vector = self._hull.nearest * self._scale
        return offset

    @property
    def error(self) -> float:
        return float(np.abs(self._hull.nearest).max(initial=0.0)) if self.started else np.inf

    def lottery(self) -> Mixture:
        """The solutions and their weights."""
        weights = np.bincount(self._hull.tags, self._hull.weights)
        kept = np.flatnonzero(weights > 1e-15)
        return Mixture(self._pool.matrix(len(self.x))[kept], weights[kept] / weights[kept].sum())

    def run(
        self,
        finders: Sequence[Finder],
        hopeless: float,
        *,
        patience: int = 0,
        report: Callable[[], object] | None = None,
    ) -> None:
        """Go on until x is reached, or no finder helps. Each is asked if those before it fail.

        Once `gap` is above `hopeless`, take only `patience` more steps, to tidy the obstacle.
        """
        for _ in range(2000 + 200 * len(self.x)):  # A curved boundary is never quite reached.
            if not self._step(finders):
                return
            if report is not None:
                report()
            if (np.abs(self.offset) <= ARRIVED * np.maximum(1.0, self._scale / 1000)).all():
                return
            if self.gap > hopeless and (patience := patience - 1) < 0:
                return
            if time_left() <= 0:
                raise OutOfTimeError("The time limit passed before the lottery was exact.")

    def _step(self, finders: Sequence[Finder]) -> bool:
        if not self.started:
            loss = np.zeros(len(self.x))
            solutions = (solution for find in finders if (solution := find(loss)) is not None)
            return (first := next(solutions, None)) is not None and self._take(first, loss)
        nearest = self._hull.nearest
        loss = nearest / self._scale
        loss /= np.abs(loss).max()
        now = float(loss @ self.offset)
        for find in finders:
            if (solution := find(loss)) is None:
                continue
            excess = float(loss @ (solution - self.x) - self.radius * np.abs(loss).sum())
            if find is finders[-1]:
                self._note(loss, excess)
            # A stand-in must do nearly as well as x itself, or progress could become slow.
            needed = now * (1 - 1e-10 if find is finders[-1] else 0.1)
            if excess < needed and self._take(solution, loss):
                return True
        return False

    def _take(self, solution: Vector, loss: Vector) -> bool:
        self._pool = self._pool.with_room(len(self.x) + 1)
        column = (solution - self.x - self.radius * np.sign(loss)) / self._scale
        return self._hull.add(column, add(self._pool, solution)) or len(self.x) == 0

    def _note(self, loss: Vector, excess: float) -> None:
        distance = excess / float(np.linalg.norm(loss * self._scale))
        if distance > self._distance:
            self._distance, self.obstacle = distance, loss
            self.gap = excess / float(np.abs(loss).sum())
