"""Coming as near to a point as mixtures of an oracle's solutions allow."""

from collections.abc import Callable, Sequence
from functools import partial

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
    cheapest solution was furthest above the cost of x, by `gap` for each unit of loss.

    Each coordinate is measured against its own entry of x, where that is above 1, unless the
    distance is to be `euclidean`.
    """

    def __init__(self, x: Vector, radius: float = 0.0, *, euclidean: bool = False) -> None:
        self.x, self.radius = x, radius
        self.obstacle, self.gap = np.zeros(len(x)), 0.0
        self._scale = np.maximum(1.0, np.abs(x))
        if euclidean:
            self._scale[:] = self._scale.max(initial=1.0)
        self._hull = Hull(len(x))
        self._pool = Pool.empty(64, 8 * len(x) + 1)
        self._distance = 0.0  # From x to the obstacle, in the scaled norm.

    @property
    def started(self) -> bool:
        return self.size > 0

    @property
    def size(self) -> int:
        """How many solutions the lottery holds."""
        return len(self._hull.tags)

    @property
    def offset(self) -> Vector:
        """The mean, less x or the point of the box that it aims at."""
        offset: Vector = self._hull.nearest * self._scale
        return offset

    @property
    def error(self) -> float:
        return float(np.abs(self._hull.nearest).max(initial=0.0)) if self.started else np.inf

    @property
    def distance(self) -> float:
        """The Euclidean length of `offset`."""
        return float(np.linalg.norm(self.offset))

    @property
    def least_distance(self) -> float:
        """The Euclidean distance from x to the plane that `obstacle` puts before the solutions."""
        sizes = np.abs(self.obstacle)
        return float(self.gap * sizes.sum() / np.linalg.norm(sizes)) if self.gap else 0.0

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
        """As `pursue`, with steps that ask each finder if those before it fail."""
        self.pursue(partial(self.step, finders), hopeless, patience=patience, report=report)

    def pursue(
        self,
        step: Callable[[], bool],
        hopeless: float,
        *,
        patience: int = 0,
        report: Callable[[], object] | None = None,
    ) -> bool:
        """Go on until x is reached or `step` says False. Say whether the steps were enough.

        Once `gap` is above `hopeless`, take only `patience` more steps, to tidy the obstacle.
        """
        for _ in range(2000 + 200 * len(self.x)):  # A curved boundary is never quite reached.
            if not step():
                return True
            if report is not None:
                report()
            if (np.abs(self.offset) <= ARRIVED * np.maximum(1.0, self._scale / 1000)).all():
                return True
            if self.gap > hopeless and (patience := patience - 1) < 0:
                return True
            if time_left() <= 0:
                raise OutOfTimeError("The time limit passed before the lottery was exact.")
        return False

    def step(self, finders: Sequence[Finder]) -> bool:
        """Take in the first answer that helps, if any does. The last finder's is the cheapest."""
        if not self.started:
            loss = np.zeros(len(self.x))
            solutions = (solution for find in finders if (solution := find(loss)) is not None)
            return (first := next(solutions, None)) is not None and self.take(first, loss)
        loss = self.loss()
        now = float(loss @ self.offset)
        for find in finders:
            if (solution := find(loss)) is None:
                continue
            excess = self.excess(solution, loss)
            if find is finders[-1]:
                self.note(loss, excess)
            # A stand-in must do nearly as well as x itself, or progress could become slow.
            needed = now * (1 - 1e-10 if find is finders[-1] else 0.1)
            if excess < needed and self.take(solution, loss):
                return True
        return False

    def loss(self) -> Vector:
        """The loss under which a solution that is cheaper than the mean brings the mean nearer."""
        loss: Vector = self._hull.nearest / self._scale
        loss /= np.abs(loss).max()
        return loss

    def cost_of_x(self, loss: Vector) -> float:
        """That of x, or of the dearest point of the box."""
        return float(loss @ self.x + self.radius * np.abs(loss).sum())

    def excess(self, solution: Vector, loss: Vector) -> float:
        """How much more `solution` costs than `cost_of_x`."""
        return float(loss @ (solution - self.x) - self.radius * np.abs(loss).sum())

    def cheapest_known(self, loss: Vector) -> Vector:
        """The cheapest of all the solutions that were ever taken in."""
        return self._pool.cheapest(loss)

    def take(self, solution: Vector, loss: Vector) -> bool:
        """Take in an answer to `loss`, and say whether the mean came nearer."""
        self._pool = self._pool.with_room(len(self.x) + 1)
        column = (solution - self.x - self.radius * np.sign(loss)) / self._scale
        return self._hull.add(column, add(self._pool, solution)) or len(self.x) == 0

    def note(self, loss: Vector, excess: float) -> None:
        """Under `loss`, no solution has a lower `excess`."""
        distance = excess / float(np.linalg.norm(loss * self._scale))
        if distance > self._distance:
            self._distance, self.obstacle = distance, loss
            self.gap = excess / float(np.abs(loss).sum())
