"""The columns of a table that say when: a date, a time of day or a round's number."""

from dataclasses import dataclass

import numpy as np

from metaround.arrays import Indices
from metaround.tables.dates import iso_dates, readings
from metaround.tables.names import Labels, fold, is_summary, is_unnamed, listed
from metaround.tables.numbers import is_number, is_whole
from metaround.tables.table import Table
from metaround.text import quoted

_DATE_WORDS = ("date", "day", "datetime", "timestamp", "time", "month", "datum", "fecha")
TIME_WORDS = (*_DATE_WORDS, "round", "period", "step", "t", "week", "quarter", "year", "index")


@dataclass(frozen=True, eq=False)
class Rounds:
    """Each row's round, counted from 0 in time order, and each row's text for it."""

    order: Indices
    texts: list[str]
    are_dates: bool


def is_dated(cell: str) -> bool:
    """Whether `cell` is a date and could not be a number."""
    return not is_number(cell) and bool(readings(cell))


def time_columns(table: Table, labels: Labels | None) -> list[int]:
    """The columns that say when. One that bears a label's name never does."""
    top = table.row(0) if len(table) else [""] * len(table.header)
    found = []
    for j, (title, cell) in enumerate(zip(table.header, top, strict=True)):
        if labels is not None and title in labels:
            continue
        titled = fold(title) in TIME_WORDS or (j == 0 and is_unnamed(title))
        if is_dated(cell) or (titled and (labels is not None or not _holds_fractions(table, j))):
            found.append(j)
        if len(found) > 6:
            names = listed([table.header[k] for k in found])
            raise table.error(None, f"the columns {names} all hold dates or rounds. Keep one.")
    return found


def _holds_fractions(table: Table, j: int) -> bool:
    return any(is_number(cell) and not is_whole(cell) for cell in table.column(j))


def without_time(table: Table, labels: Labels | None) -> Table:
    """The table of the other columns."""
    when = set(time_columns(table, labels))
    return table.select([j for j in range(len(table.header)) if j not in when])


def read_rounds(table: Table, columns: list[int]) -> Rounds | None:
    """Order the rows by their dates, else by their round numbers, else as they first appear."""
    cells = {j: table.column(j) for j in columns}
    for j, column in cells.items():
        if is_summary(column[-1]):
            raise table.error(-1, f"the row {quoted(column[-1])} is not a round. Remove it.")
        coded = fold(table.header[j]) in _DATE_WORDS and all(map(readings, set(column)))
        if coded or any(map(is_dated, column[:20])):
            for clock in cells.values():
                if clock is not column and ":" in clock[0] and not is_dated(clock[0]):
                    column = [f"{day} {time}" for day, time in zip(column, clock, strict=True)]
            dates = iso_dates(column, table.error)
            rank = {date: i for i, date in enumerate(sorted(set(dates)))}
            return Rounds(np.array([rank[date] for date in dates]), dates, are_dates=True)
    for j, column in cells.items():
        if is_unnamed(table.header[j]) and is_whole(column[0]):
            cells = {k: other for k, other in cells.items() if k != j}  # Only a row's index.
    if not cells:
        return None
    texts = [" ".join(parts) for parts in zip(*map(table.names, cells), strict=True)]
    if len(cells) == 1 and is_number(texts[0]):
        keys = table.numbers(*cells)
    else:
        seen: dict[str, int] = {}
        keys = np.array([seen.setdefault(text, len(seen)) for text in texts])
    return Rounds(np.unique(keys, return_inverse=True)[1], texts, are_dates=False)
