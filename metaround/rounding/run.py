"""What a call keeps track of, whatever kind of lottery it seeks: effort, progress and its end."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from time import perf_counter
from typing import Any

from metaround.arrays import Stopped
from metaround.clock import OutOfTimeError, stop_reason
from metaround.oracle import CheckedOracle


@dataclass(frozen=True)
class Progress:
    """What the callback of `metaround` is told."""

    beta: float
    """That of the best lottery so far."""
    oracle_calls: int
    """How often the oracle has been asked."""
    seconds: float
    """Since the run began."""


@dataclass(frozen=True)
class FairProgress:
    """What the callback of `fair` is told."""

    worst_chance: float
    """The lowest chance in the lottery so far; for a burden, the highest."""
    oracle_calls: int
    """How often the oracles have been asked."""
    seconds: float
    """Since the run began."""


class Run:
    """One call of `metaround` or `fair`. All of its searches share it.

    `callback` is told ``progress(figure, oracle_calls, seconds)`` at each report.
    """

    def __init__(
        self,
        callback: Callable[[Any], object] | None = None,
        progress: Callable[[float, int, float], object] = Progress,
    ) -> None:
        self.callback, self._progress = callback, progress
        self.stopped: Stopped = "converged"
        self.worst_ratio: float | None = None  # Of the answers to the last cover or packing.
        self.bound: float | None = None  # No lottery does better, if that much is proven.
        self._started = perf_counter()
        self._oracles: list[CheckedOracle] = []

    def counting(self, oracle: CheckedOracle) -> CheckedOracle:
        """Count the calls of `oracle` as this run's, and give it back."""
        self._oracles.append(oracle)
        return oracle

    @property
    def calls(self) -> int:
        return sum(oracle.calls for oracle in self._oracles)

    def report(self, figure: float) -> None:
        if self.callback is not None:
            self.callback(self._progress(figure, self.calls, perf_counter() - self._started))

    @contextmanager
    def may_be_cut_short(self, has_lottery: Callable[[], bool] = lambda: True) -> Iterator[None]:
        """Let Ctrl-C or the time limit end the block, and note which of them did.

        If there is no lottery to return yet, they are raised as usual.
        """
        try:
            yield
        except (OutOfTimeError, KeyboardInterrupt) as reason:
            if not has_lottery():
                raise
            self.stopped = stop_reason(reason)

    @property
    def is_cut_short(self) -> bool:
        return self.stopped in ("time_limit", "interrupted")
