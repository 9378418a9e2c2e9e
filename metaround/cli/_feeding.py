"""Giving a learner the rows of a loss table, as `start` and `update` do."""

from __future__ import annotations

import hashlib
from typing import TYPE_CHECKING, Any, NamedTuple

from metaround.cli._progress import progress
from metaround.errors import MetaroundError

if TYPE_CHECKING:
    from metaround.online.daily import Learner
    from metaround.tables import Rows, TableFile


class Day(NamedTuple):
    loss: Any
    date: Any
    number: int | None
    line: int


class Days(NamedTuple):
    """The rounds of a file. `digest` tells them from others, if they have no dates or numbers."""

    path: str
    each: list[Day]
    digest: str


def read_days(
    learner: Learner,
    table: TableFile,
    *,
    date: str | None = None,
    number: int | None = None,
    history: bool = False,
) -> Days:
    """Read the rounds. `date` and `number` are for a table of one row."""
    from metaround.tables import iso_date, read_rows

    labels = learner.problem.coordinates.labels
    totals_only = learner.feedback == "bandit" and "total" not in labels and _has_totals(table)
    rows = read_rows(
        table,
        ["total"] if totals_only else labels,
        allow_missing=learner.feedback != "full",
        gains=learner.problem.sign < 0,
    )
    count, rounds = len(rows.values), rows.rounds
    if totals_only and (history or count > 1):
        raise MetaroundError(
            f"{table} has totals for decisions that this learner has not shown. A total is for "
            "today's decision alone; other days need a column for each coordinate."
        )
    if date is not None and (count > 1 or rows.dates not in (None, [iso_date(date)])):
        raise MetaroundError(f"--date needs {table} to hold one row, with no other date.")
    dates: list[Any] = (rounds and rounds.moments) or [date] * count
    numbers: list[Any] = (rounds and rounds.numbers) or [number] * count
    if number is not None and numbers != [number]:
        raise MetaroundError(f"--round needs {table} to hold one row, with no other number.")
    losses = rows.values[:, 0] if totals_only else rows.values
    each = [Day(*day) for day in zip(losses, dates, numbers, rows.lines, strict=True)]
    is_stamped = dates[0] is not None or numbers[0] is not None
    return Days(str(table), each, "" if is_stamped else _digest(rows))


def _has_totals(table: TableFile) -> bool:
    from metaround.tables import read_table

    return read_table(table, expected=["total"]).find("total") is not None


def _digest(rows: Rows) -> str:
    """The same for the same numbers under the same labels, however the file spells them."""
    names = repr(rows.rounds.texts) if rows.rounds else ""
    return hashlib.sha256(names.encode() + (rows.values + 0.0).astype("<f8").tobytes()).hexdigest()


def require_new(learner: Learner, days: Days) -> None:
    if days.digest and days.digest == learner.seen.last_rows:
        raise MetaroundError(
            f"{days.path} holds the same rows as the learner took last, and no date or round "
            "number tells them apart. If they are new, add --again. Nothing was saved."
        )


def feed(learner: Learner, days: Days) -> int:
    """Update `learner` with each round, and return how many there were."""
    with progress("Learning", len(days.each)) as show:
        for t, day in enumerate(days.each, 1):
            try:
                learner.update(day.loss, day.date, day.number)
            except MetaroundError as error:
                place = f"{days.path}, line {day.line}"
                raise MetaroundError(f"{place}: {error} Nothing was saved.") from error
            show(completed=t)
    learner.seen.last_rows = days.digest
    return len(days.each)
