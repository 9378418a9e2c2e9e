"""What every rounding method shares: the oracle, the pool, the best lottery, and when to stop.

Covering and packing are one problem here. With ``scale = sign / x``, a lottery's *level* is
``max(scale * mean)``, which is ``sign * beta``, and lower is better. A *share* is a distribution
over the coordinates. Its loss is ``share * scale``, and a solution's *value* is its cost there.
"""

from collections.abc import Callable
from dataclasses import dataclass
from time import perf_counter
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from metaround.arrays import Stopped, Vector
from metaround.clock import OutOfTimeError, time_left
from metaround.oracle import CheckedOracle
from metaround.rounding.pool import Pool, add, mix
from metaround.rounding.support import SupportOracle


@dataclass(frozen=True)
class Progress:
    """What a callback is told: the best beta so far, and the effort that it took."""

    beta: float
    oracle_calls: int
    seconds: float


class Outcome(NamedTuple):
    solutions: csr_array
    weights: Vector
    stopped: Stopped
    worst_ratio: float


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
        self.pool = Pool.empty(256, 32 * self.n + 1)
        self.level = np.inf  # Of the best lottery.
        self.worst = -np.inf  # The highest value that the oracle has answered with.
        self.callback = callback

    @property
    def size(self) -> int:
        return int(self.pool.size[0])

    def ask(self, share: Vector) -> tuple[int, float]:
        """Call the oracle; return its answer's place in the pool, and its value."""
        loss = share * self.scale
        solution = self.oracle(loss)
        self.pool = self.pool.with_room(self.n + 1)
        value = float(solution @ loss)
        self.worst = max(self.worst, value)
        return add(self.pool, solution), value

    def loads(self, k: int) -> Vector:
        """Solution k, scaled."""
        index, value = self.pool.entries(k)
        loads = np.zeros(self.n)
        loads[index] = value * self.scale[index]
        return loads

    def offer(self, weights: Vector) -> None:
        """Keep this lottery over the first solutions of the pool if it is the best, and report."""
        lottery, mean = np.zeros(self.size), np.empty(self.n)
        lottery[: len(weights)] = np.maximum(weights, 0.0)
        lottery /= lottery.sum()
        mix(self.pool, lottery, mean)
        level = float((mean * self.scale).max(initial=-np.inf))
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
            _, value = self.ask(np.full(self.n, 1 / max(self.n, 1)))
            self.offer(np.ones(1))
            if self.level - value > 1e-12:  # Otherwise the solution is a multiple of x.
                method(self)
        except _TargetReachedError:
            stopped = "target" if self.goal > -np.inf else stopped
        except (OutOfTimeError, KeyboardInterrupt) as reason:
            if self.level == np.inf:
                raise
            stopped = "time_limit" if isinstance(reason, OutOfTimeError) else "interrupted"
        return Outcome(*self._best(), stopped, self.sign * self.worst)

    def _best(self) -> tuple[csr_array, Vector]:
        pool = self.pool
        kept = np.flatnonzero(pool.best[: self.size])
        kept = kept[np.argsort(-pool.best[kept], kind="stable")]
        lengths = pool.starts[kept + 1] - pool.starts[kept]
        starts = np.concatenate([[0], np.cumsum(lengths)])
        places = np.arange(starts[-1]) + np.repeat(pool.starts[kept] - starts[:-1], lengths)
        weights = pool.best[kept] / pool.best[kept].sum()
        return self.oracle.lift(starts, pool.index[places], pool.value[places]), weights


Method = Callable[[Search], None]
