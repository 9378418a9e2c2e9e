"""A lottery as a list of equally likely solutions: tickets, or the days of a rota."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy.sparse import csr_array, hstack

from metaround.arrays import Indices, Vector
from metaround.errors import require_whole
from metaround.limits import MAX_DAYS, MAX_TICKETS, require_at_most
from metaround.lottery import display
from metaround.lottery.bounds import at_most
from metaround.lottery.facts import LotteryFacts
from metaround.text import counted

_AFFORDABLE = 2e9  # Entries that balancing may visit, which takes a few seconds.
_AT_ONCE = 200_000  # Entries of a schedule's days that are in memory together.


@dataclass(frozen=True, eq=False, repr=False)
class Listing:
    """A list of a lottery's solutions, one for each ticket or day.

    `Lottery.tickets` and `Lottery.schedule` return it. Index it or loop over it, as a list. Each
    solution comes in the container in which x came.
    """

    lottery: LotteryFacts
    """The lottery that it was made from."""
    rows: Indices
    """For each entry, its row in the lottery's `solutions`."""
    deviation: float
    """For tickets, the most that a chance differs from the lottery's. For a schedule, the most that
    a running total is ever off. It covers the coordinates and, in a fair lottery, the people."""
    unit: Literal["ticket", "day"]
    """What an entry stands for."""

    def __repr__(self) -> str:
        source = " of an unfinished lottery" if display.unfinished(self.lottery) else ""
        size = counted(len(self), self.unit)
        return f"<{size}{source}, largest deviation {at_most(self.deviation)}>"

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, k: int | slice) -> Any:
        if isinstance(k, slice):
            return [self[i] for i in range(len(self))[k]]
        return self.lottery.form(self.lottery.flat_solution(self.rows[k]))

    def __iter__(self) -> Iterator[Any]:
        return (self[k] for k in range(len(self)))

    @property
    def solutions(self) -> csr_array:
        """A sparse matrix with a row for each entry."""
        return self.lottery.solutions[self.rows]

    def chosen(self, k: int) -> dict[Hashable, float]:
        """What entry `k` chooses, by name."""
        return self.lottery.chosen(self.rows[k])

    def to_frame(self) -> Any:
        """A pandas table of what each entry chooses."""
        return display.frame(self.lottery, self.rows.tolist(), None, self.unit)


def tickets(lottery: LotteryFacts, m: int) -> Listing:
    """Each solution gets the whole part of its due; the rest go where the mean needs them."""
    require_whole(m, "The number of tickets", 1)
    require_at_most(m, MAX_TICKETS, "Tickets")
    amounts = _amounts(lottery)
    due = lottery.weights / lottery.weights.sum() * m
    whole = np.floor(due + 1e-9).astype(np.int64)
    left, owed = int(m - whole.sum()), (due - whole) @ amounts

    def deviation(rows: Indices) -> float:
        given = np.bincount(rows, minlength=len(due)) @ amounts
        return float(np.abs(given - owed).max(initial=0.0)) / m

    options = [np.argsort(whole - due, kind="stable")[:left]]
    if left and 4 * left * amounts.nnz <= _AFFORDABLE:
        options.append(_exchanged(amounts, _herded(amounts, owed / left, left), owed))
    extra = min(options, key=deviation)
    rows = np.repeat(np.arange(len(due)), whole + np.bincount(extra, minlength=len(due)))
    return Listing(lottery, rows, deviation(extra), "ticket")


def schedule(lottery: LotteryFacts, days: int) -> Listing:
    """The better of taking solutions as their weights fall due, and of balancing the totals."""
    require_whole(days, "The number of days", 1)
    require_at_most(days, MAX_DAYS, "Days")
    amounts = _amounts(lottery)
    mean = lottery.weights @ amounts
    options = [_as_they_fall_due(lottery.weights, days)]
    if days * amounts.nnz <= _AFFORDABLE:
        options.append(_herded(amounts, mean, days))
    deviations = [_running_deviation(amounts, rows, mean) for rows in options]
    return Listing(lottery, options[np.argmin(deviations)], min(deviations), "day")


def _amounts(lottery: LotteryFacts) -> csr_array:
    """What each solution gives to each coordinate and person that any of them gives to."""
    amounts = lottery.solutions
    if lottery.fairness is not None and lottery.fairness.shares is not None:
        amounts = hstack([amounts, amounts @ lottery.fairness.shares.T], format="csr")
    return amounts[:, np.flatnonzero(np.bincount(amounts.indices, minlength=1))]


def _as_they_fall_due(weights: Vector, days: int) -> Indices:
    """A solution of weight w has its turns at the times 0.5/w, 1.5/w and so on."""
    # Up to day `days`, no solution is more than half a turn behind, nor the clock further ahead.
    turns = np.ceil(weights * (days + len(weights) / 2 + 1)).astype(np.int64)
    rows = np.repeat(np.arange(len(weights)), turns)
    earlier = np.arange(len(rows)) - np.repeat(np.cumsum(turns) - turns, turns)
    return rows[np.argsort((earlier + 0.5) / weights[rows], kind="stable")[:days]]


def _add(vector: Vector, amounts: csr_array, row: int, sign: float) -> None:
    span = slice(amounts.indptr[row], amounts.indptr[row + 1])
    vector[amounts.indices[span]] += sign * amounts.data[span]


def _herded(amounts: csr_array, mean: Vector, count: int) -> Indices:
    """Each time, take the row that leaves the least sum of squares owed."""
    halves = amounts.power(2).sum(axis=1) / 2
    owed, rows = np.zeros(len(mean)), np.empty(count, np.int64)
    for k in range(count):
        owed += mean
        rows[k] = (amounts @ owed - halves).argmax()
        _add(owed, amounts, rows[k], -1.0)
    return rows


def _exchanged(amounts: csr_array, rows: Indices, total: Vector) -> Indices:
    """Give back each of `rows` in turn, and take the row that best fills the gap to `total`."""
    halves = amounts.power(2).sum(axis=1) / 2
    owed = total - np.bincount(rows, minlength=len(halves)) @ amounts
    for _ in range(3):
        for k in range(len(rows)):
            _add(owed, amounts, rows[k], 1.0)
            rows[k] = (amounts @ owed - halves).argmax()
            _add(owed, amounts, rows[k], -1.0)
    return rows


def _running_deviation(amounts: csr_array, rows: Indices, mean: Vector) -> float:
    """The most that a total is ever ahead or behind, worked out for a stretch of days at a time."""
    days = max(1, _AT_ONCE // int(np.diff(amounts.indptr).max(initial=1)))
    ahead, deviation = np.zeros(len(mean)), 0.0
    for start in range(0, len(rows), days):
        daily = amounts[rows[start : start + days]]
        deviation = max(deviation, _deviation_within(daily, mean, ahead))
        ahead += daily.sum(axis=0) - daily.shape[0] * mean
    return max(deviation, float(np.abs(ahead).max(initial=0.0)))


def _deviation_within(daily: csr_array, mean: Vector, ahead: Vector) -> float:
    """But for the last day, a total is furthest off on a day that changes it, or the day before."""
    by_column = daily.tocsc()
    lengths, given = np.diff(by_column.indptr), np.append(0.0, np.cumsum(by_column.data))
    after = given[1:] + np.repeat(ahead - given[by_column.indptr[:-1]], lengths)
    rate, earlier = np.repeat(mean, lengths), by_column.indices
    gaps = (after - (earlier + 1) * rate, after - by_column.data - earlier * rate)
    return max(float(np.abs(gap).max(initial=0.0)) for gap in gaps)
