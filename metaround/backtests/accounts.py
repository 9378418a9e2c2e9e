"""The accounts of a backtest: each learner's costs, decisions and time."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from time import perf_counter

import numpy as np
from numba.core.event import install_timer

from metaround.arrays import Indices, Vector
from metaround.backtests.hindsight import Hindsight, Played, needs_the_decisions
from metaround.errors import MetaroundError
from metaround.jit import kernel
from metaround.online.feedback import as_losses
from metaround.online.learner import Algorithm, Guarantee
from metaround.online.plays import Plays
from metaround.problem import ProblemOracle


@dataclass(frozen=True, eq=False)
class Record:
    """What one learner did. It holds no problem, so it is cheap to send back from a worker."""

    seed: int
    oracle: str
    costs: Vector
    totals: Vector  # Of the losses, for each coordinate.
    plays: list[Plays] | None  # Block by block.
    distinct: list[Plays]  # In place of `plays`, where the search in hindsight needs them.
    switches: int
    oracle_calls: int
    seconds: float
    guarantee: Guarantee
    expected_cost: float | None


class Account:
    """One learner's costs, switches and time, and if asked its decisions."""

    def __init__(self, learner: Algorithm, keep_decisions: bool) -> None:
        self.learner = learner
        self.seconds = 0.0
        self._costs: list[Vector] = []
        self._kept: list[Plays] | None = [] if keep_decisions else None
        self._distinct: list[Plays] = []
        self._known: set[int] | None = None
        if not keep_decisions and needs_the_decisions(learner.problem, learner.takes_negative):
            self._known = set()
        self._switches = 0
        self._last = np.full(learner.n, np.nan)

    def play(self, block: Vector) -> None:
        with self.timed():
            plays = self.learner.play(as_losses(block, self.learner.sign))
        self.enter(plays, block)

    @contextmanager
    def timed(self) -> Iterator[None]:
        """Count the time, except for loading kernels, which the first learner does for all."""
        loading: list[float] = []
        with install_timer("numba:compiler_lock", loading.append):
            started = perf_counter()
            yield
            took = perf_counter() - started
        self.seconds += max(took - sum(loading), 0.0)

    def enter(self, plays: Plays, block: Vector) -> None:
        costs = np.empty(len(block))
        self._switches += _settle(*plays, block, costs, self._last)
        self._costs.append(costs)
        if self._kept is not None:
            self._kept.append(plays)
        elif self._known is not None and len((new := plays.without(self._known)).rows):
            self._distinct.append(new)

    def close(self, totals: Vector) -> Record:
        if not self._costs:
            raise MetaroundError("There are no rounds in the losses.")
        learner = self.learner
        return Record(
            seed=learner.seed,
            oracle=learner.oracle.declared.name,
            costs=np.concatenate(self._costs),
            totals=totals,
            plays=self._kept,
            distinct=self._distinct,
            switches=self._switches - 1,
            oracle_calls=learner.oracle_calls,
            seconds=self.seconds,
            guarantee=learner.guarantee(),
            expected_cost=learner.expected_cost,
        )


def hindsights_of(
    records: Sequence[Record], oracle: ProblemOracle, seconds: float
) -> list[Hindsight]:
    """Each run's search for the best fixed solution. Runs over the same losses share one."""
    blocks = [block for record in records for block in record.plays or record.distinct]
    played = Played(oracle.problem, blocks)
    trusted = not any(one.guarantee.is_disproved and one.oracle == oracle.name for one in records)
    searches = {
        record.totals.tobytes(): Hindsight(oracle, record.totals, seconds, played, trusted)
        for record in records
    }
    return [searches[record.totals.tobytes()] for record in records]


@kernel
def _settle(
    value: Vector,
    index: Indices,
    starts: Indices,
    rows: Indices,
    block: Vector,
    costs: Vector,
    last: Vector,
) -> int:
    """Write each round's cost, and count the changes from `last`, which follows the decisions."""
    switches, held = 0, np.count_nonzero(last)
    held_first = held_end = -1  # Where in `index` the last decision is, once it is of this block.
    for t in range(len(rows)):
        first, end = starts[rows[t]], starts[rows[t] + 1]
        cost = 0.0
        for p in range(first, end):
            cost += value[p] * block[t, index[p]]
        costs[t] = cost
        if t == 0 or rows[t] != rows[t - 1]:
            same = held == end - first
            for p in range(first, end):
                same &= last[index[p]] == value[p]
            if not same:
                switches += 1
                for p in range(held_first, held_end):
                    last[index[p]] = 0.0
                for i in range(len(last) if t == 0 else 0):
                    last[i] = 0.0
                for p in range(first, end):
                    last[index[p]] = value[p]
            held, held_first, held_end = end - first, first, end
    return switches
