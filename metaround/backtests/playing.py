"""Playing learners through losses, a block of rounds at a time."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from time import perf_counter
from typing import Any

import numpy as np

from metaround.arrays import Vector
from metaround.backtests.accounts import Account, Record
from metaround.backtests.losses import LossStream, LossTable
from metaround.jit import kernel
from metaround.limits import MAX_LOSS
from metaround.online.feedback import as_losses, lowest_value, require_usable
from metaround.online.learner import Algorithm
from metaround.online.plays import Plays

Adversary = Callable[[int, Vector | None], Any]
Report = Callable[[int], object]

_BLOCK_ENTRIES = 2**16  # A block stays in the cache between the passes over it.
_BLOCK_SECONDS = 0.1  # Blocks grow until they take this long, which keeps progress moving.


class Counter:
    """Sums the rounds that it is told of, for a callback."""

    def __init__(self, callback: Callable[[int], object] | None) -> None:
        self._callback, self._rounds = callback, 0

    def __call__(self, rounds: int) -> None:
        self._rounds += rounds
        if self._callback is not None:
            self._callback(self._rounds)


def play_all(
    source: LossTable | LossStream | Adversary,
    rounds: int | None,
    keep_decisions: bool,
    makers: Sequence[Callable[[], Algorithm]],
    report: Report,
) -> list[Record]:
    """Make the learners, and play each through the losses or against the adversary."""
    learners = [make() for make in makers]
    if isinstance(source, LossTable | LossStream):
        return _play_together(learners, source, keep_decisions, report)
    return [
        _play_against(learner, deepcopy(source), rounds or 0, keep_decisions, report)
        for learner in learners
    ]


def _play_together(
    learners: Sequence[Algorithm],
    losses: LossTable | LossStream,
    keep_decisions: bool,
    report: Report,
) -> list[Record]:
    """Give every learner the same losses, which are read once. `report` gets rounds played."""
    accounts = [Account(learner, keep_decisions) for learner in learners]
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


def _play_against(
    learner: Algorithm, adversary: Adversary, rounds: int, keep_decisions: bool, report: Report
) -> Record:
    """Ask `adversary` for each loss. It sees the last decision, and never the present one."""
    account, totals = Account(learner, keep_decisions), np.zeros(learner.n)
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
