"""Playing learners through losses, a block of rounds at a time, and keeping the accounts."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np
from numba.core.event import install_timer

from metaround.arrays import Indices, Vector
from metaround.backtests.hindsight import needs_the_decisions
from metaround.backtests.losses import LossStream, LossTable
from metaround.errors import MetaroundError
from metaround.jit import kernel
from metaround.limits import MAX_LOSS
from metaround.online.algorithm import Algorithm, Guarantee
from metaround.online.feedback import as_losses, lowest_value, require_usable
from metaround.online.plays import Plays

Adversary = Callable[[int, Vector | None], Any]
Report = Callable[[int], object]

_BLOCK_ENTRIES = 2**16  # A block stays in the cache between the passes over it.
_BLOCK_SECONDS = 0.1  # Blocks grow until they take this long, which keeps progress moving.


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


class _Account:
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


def play_together(
    learners: Sequence[Algorithm],
    losses: LossTable | LossStream,
    keep_decisions: bool,
    report: Report,
) -> list[Record]:
    """Give every learner the same losses, which are read once. `report` gets rounds played."""
    accounts = [_Account(learner, keep_decisions) for learner in learners]
    strictest = min(learners, key=lambda learner: learner.takes_negative)
    totals, largest = np.zeros(strictest.n), _block_rounds(strictest.n)
    done, size, began, unread = 0, min(8, largest), perf_counter(), isinstance(losses, LossTable)
    while len(block := losses.block(done, size)):
        started = perf_counter()
        _add_up(block, totals, strictest, losses, done)
        for account in accounts:
            account.play(block)
        done += len(block)
        report(len(block) * len(accounts))
        if (took := perf_counter() - started) < _BLOCK_SECONDS:
            size = min((16 if took < _BLOCK_SECONDS / 16 else 4) * size, largest)
        if unread and perf_counter() - began > 0.5:  # A long run must not fail at its end.
            _add_up(losses.block(done, 2**62), np.zeros(strictest.n), strictest, losses, done)
            unread = False
    return [account.close(totals) for account in accounts]


def play_against(
    learner: Algorithm, adversary: Adversary, rounds: int, keep_decisions: bool, report: Report
) -> Record:
    """Ask `adversary` for each loss. It sees the last decision, and never the present one."""
    account, totals = _Account(learner, keep_decisions), np.zeros(learner.n)
    size, last = min(64, _block_rounds(learner.n)), None
    for start in range(0, rounds, size):
        block, decisions = np.empty((2, min(size, rounds - start), learner.n))
        for k, loss in enumerate(block):
            what = f"The adversary's loss for round {start + k + 1}"
            loss[:] = learner.problem.coordinates.vector(adversary(start + k, last), what)
            require_usable(learner, loss, what)
            with account.timed():
                decisions[k] = last = learner.decision().copy()
                learner.end_round(as_losses(loss, learner.sign))
            totals += loss
        account.enter(Plays.of(decisions, np.arange(len(block))), LossTable(block).values)
        report(len(block))
    return account.close(totals)


def _block_rounds(n: int) -> int:
    return max(_BLOCK_ENTRIES // n, min(256, 2**21 // n), 1)


def _add_up(
    block: Vector, totals: Vector, learner: Algorithm, losses: LossTable | LossStream, start: int
) -> None:
    t = _sum_until_bad(block, totals, lowest_value(learner), MAX_LOSS)
    if t < len(block):
        what = "the loss" if learner.sign > 0 else "the gain"
        require_usable(learner, block[t], f"{losses.place(start + t)}: {what}")


@kernel
def _sum_until_bad(block: Vector, totals: Vector, lowest: float, highest: float) -> int:
    """Add the rows to `totals`. Return the first with a value out of range, or their number."""
    for t in range(len(block)):
        row, fine = block[t], 0
        for i in range(len(row)):
            totals[i] += row[i]
            fine += (row[i] >= lowest) & (row[i] <= highest)
        if fine < len(row):
            return t
    return len(block)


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
