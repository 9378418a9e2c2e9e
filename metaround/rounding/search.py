"""What every rounding method shares: the oracle, the pool, the best lottery, and when to stop.

Covering and packing are one problem here. With ``scale = sign / x``, a lottery's *level* is
``max(scale * mean)``, which is ``sign * beta``, and lower is better. A *share* is a distribution
over the coordinates. Its loss is ``share * scale``, and a solution's *value* is its cost there.
"""

from collections.abc import Callable
from time import perf_counter
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from metaround.arrays import Stopped, Vector
from metaround.clock import OutOfTimeError, stop_reason, time_left
from metaround.oracle import CheckedOracle
from metaround.rounding.engine.loop import tolerance_of
from metaround.rounding.pool import Pool, add, expand, mix, padded, rows
from metaround.rounding.run import Progress
from metaround.rounding.support import SupportOracle

_TINY = 1e-3


class Outcome(NamedTuple):
    solutions: csr_array
    weights: Vector
    stopped: Stopped
    worst_ratio: float


class StalledError(Exception):
    """A method cannot go on, for lack of precision."""


class _TargetReachedError(Exception):
    """Ends a method from wherever it reports."""


class Search:
    """One attempt to round the flat point `x`: to cover it if `sign` is 1, to pack it if -1."""

    def __init__(
        self,
        x: Vector,
        sign: float,
        oracle: CheckedOracle,
        eps: float,
        target: float | None = None,
        callback: Callable[[Progress], object] | None = None,
    ) -> None:
        self._started = perf_counter()
        support = np.flatnonzero(x)
        self.n = len(support)
        self.sign = sign
        self.scale = sign / x[support]
        self.eps = eps
        self.goal = -np.inf if target is None else sign * target
        self.checked = oracle
        self.oracle = SupportOracle(oracle, support, sign)
        self.pool = Pool.empty(512, 8 * padded(self.n))
        self._dense = np.zeros(padded(self.n))
        self.level = np.inf  # Of the best lottery.
        self.worst = -np.inf  # The highest value that the oracle has answered with.
        self.callback = callback

    @property
    def size(self) -> int:
        return int(self.pool.size[0])

    @property
    def tolerance(self) -> float:
        """How far the level may end above the worst value."""
        return tolerance_of(self.eps, self.level, self.worst)

    def ask(self, share: Vector) -> tuple[int, float]:
        """Call the oracle; return its answer's place in the pool, and its value."""
        loss = share * self.scale
        solution = self.oracle(loss)
        self.pool = self.pool.with_room(self.n)
        value = float(solution @ loss)
        self.worst = max(self.worst, value)
        self._dense[: self.n] = solution
        return add(self.pool, self._dense), value

    def loads(self, k: int) -> Vector:
        """Solution k, scaled."""
        return expand(self.pool, k, self.n) * self.scale

    def offer(self, weights: Vector) -> None:
        """Keep this lottery over the first solutions of the pool if it is the best, and report."""
        lottery = np.zeros(self.size)
        lottery[: len(weights)] = np.maximum(weights, 0.0)
        lottery /= lottery.sum()
        mix(self.pool, lottery, self._dense)
        level = float((self._dense[: self.n] * self.scale).max(initial=-np.inf))
        if level < self.level:
            self.pool.best[: len(lottery)] = lottery
            self.level = level
        self.report()

    def report(self) -> None:
        """Tell the callback, and end the method if the target or the time limit is reached."""
        if self.callback is not None:
            seconds = perf_counter() - self._started
            self.callback(Progress(self.sign * self.level, self.checked.calls, seconds))
        if self.level <= self.goal:
            raise _TargetReachedError
        if time_left() <= 0:
            raise OutOfTimeError

    def run(self, method: "Method") -> Outcome:
        """Find one solution, let `method` improve on it, and return the best lottery seen."""
        stopped: Stopped = "converged"
        try:
            value = self._open()
            self.report()
            if (
                self.level - value > self.tolerance / 2
            ):  # Otherwise the solution is a multiple of x.
                method(self)
            if self.level > self.worst + self.tolerance + 1e-9 * abs(self.level):
                raise StalledError
        except StalledError:
            stopped = "stalled"
        except _TargetReachedError:
            stopped = "target" if self.goal > -np.inf else stopped
        except (OutOfTimeError, KeyboardInterrupt) as reason:
            if self.level == np.inf:
                raise
            stopped = stop_reason(reason)
        return Outcome(*self._best(), stopped, self.sign * self.worst)

    def _open(self) -> float:
        """Start the lottery with the answer to an even share, and return its value."""
        # Where x is tiny, a smaller share still makes the loss prohibitive.
        share = np.minimum(1 / (_TINY * np.abs(self.scale)), 1.0)
        _, value = self.ask(share / share.sum())
        self.pool.best[0] = 1.0
        self.level = float((self._dense[: self.n] * self.scale).max(initial=-np.inf))
        return value

    def _best(self) -> tuple[csr_array, Vector]:
        """The best lottery, its likeliest solution first."""
        weights = self.pool.best[: self.size]
        kept = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)]
        solutions = self.oracle.lift(*rows(self.pool, kept, self.oracle.support))
        return solutions, weights[kept] / weights.sum()


Method = Callable[[Search], None]
