"""The columns of a table that say when: a date, a time of day or a round's number."""

import re
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np

from metaround.arrays import Indices
from metaround.labels import Labels, listed
from metaround.tables.cycles import is_newest_first, sort_keys
from metaround.tables.dates import are_dates, iso_text, moments, sortable
from metaround.tables.names import is_unnamed, title_of
from metaround.tables.numbers import is_number, is_whole
from metaround.tables.positions import first_repeat
from metaround.tables.sums import require_no_summary
from metaround.tables.table import Table
from metaround.text import quoted

_DATE_WORDS = ("date", "day", "datetime", "timestamp", "time", "month", "datum", "fecha")
_COUNTING_WORDS = ("round", "step", "t")  # Their numbers never start again.
TIME_WORDS = (*_DATE_WORDS, *_COUNTING_WORDS, "period", "week", "quarter", "year", "hour", "index")
_AROUND_A_COUNT = re.compile(r"^(?:round|step|r|t|#)[ _]?|[.,]0{1,2}$", re.IGNORECASE)
_NUMBER_OF = re.compile(r"[ _-]?(?:#|no\.?|nr\.?|num|number|id)$")


@dataclass(frozen=True, eq=False)
class Rounds:
    """For each row: its round, counted from 0 in time order, and what the row calls it."""

    order: Indices
    texts: list[str]
    moments: list[datetime] | None = None
    numbers: list[int] | None = None

    def take(self, rows: list[int]) -> "Rounds":
        return Rounds(
            self.order[rows],
            [self.texts[i] for i in rows],
            self.moments and [self.moments[i] for i in rows],
            self.numbers and [self.numbers[i] for i in rows],
        )


def is_dated(cell: str) -> bool:
    """Whether `cell` is a date and could not be a number."""
    return not is_number(cell) and are_dates([cell])


def unit_of(title: str) -> str | None:
    """The word of `TIME_WORDS` that a column's title stands for.

    >>> unit_of("Round no."), unit_of("Datum"), unit_of("cost")
    ('round', 'date', None)
    """
    word = _NUMBER_OF.sub("", title_of(title))
    return "date" if word in ("datum", "fecha") else word if word in TIME_WORDS else None


def time_columns(table: Table, labels: Labels | None) -> list[int]:
    """The columns that say when. One that bears a label's name never does."""
    top = table.row(0) if len(table) else [""] * len(table.header)
    found = []
    for j, (title, cell) in enumerate(zip(table.header, top, strict=True)):
        if labels is not None and title in labels:
            continue
        titled = unit_of(title) is not None or (j == 0 and is_unnamed(title))
        if is_dated(cell) or (titled and (labels is not None or not _holds_fractions(table, j))):
            found.append(j)
        if len(found) > 6:
            names = listed([table.header[k] for k in found])
            raise table.error(None, f"the columns {names} all hold dates or rounds. Keep one.")
    return found


def _holds_fractions(table: Table, j: int) -> bool:
    is_date = unit_of(table.header[j]) == "date"  # Its 29.11 is no value.
    return not is_date and any(is_number(cell) and not is_whole(cell) for cell in table.column(j))


def without_time(table: Table, labels: Labels | None) -> Table:
    """The table of the other columns."""
    when = set(time_columns(table, labels))
    return table.select([j for j in range(len(table.header)) if j not in when])


def read_rounds(table: Table, columns: list[int]) -> Rounds | None:
    """Order the rows by their dates, else by their round numbers, else as they first appear."""
    cells = {j: table.column(j) for j in columns}
    for column in cells.values():
        require_no_summary(table, column)
    units = {j: unit_of(table.header[j]) for j in columns}
    if rounds := _by_date(table, _with_whole_dates(cells, units), units):
        numbered = next((j for j in columns if units[j] == "round"), None)
        return rounds if numbered is None else replace(rounds, numbers=_counts(cells[numbered]))
    # An untitled column of whole numbers is only the rows' index.
    named = [j for j in columns if not (is_unnamed(table.header[j]) and is_whole(cells[j][0]))]
    if not named:
        return None
    texts = [" ".join(parts) for parts in zip(*map(table.names, named), strict=True)]
    keys, unit = None, units[named[0]] if len(named) == 1 else None
    if unit is not None and unit not in (*_COUNTING_WORDS, "index"):
        keys = sort_keys(table, named[0], unit)
    elif len(named) == 1 and is_number(texts[0]):
        keys = table.numbers(named[0])
    if keys is None:
        seen: dict[str, int] = {}
        keys = np.array([seen.setdefault(text, len(seen)) for text in texts])
        if is_newest_first({units[j]: cells[j] for j in named}):
            keys = -keys
    numbers = _counts(texts) if unit in _COUNTING_WORDS else None
    return Rounds(np.unique(keys, return_inverse=True)[1], texts, numbers=numbers)


def _with_whole_dates(
    cells: dict[int, list[str]], units: dict[int, str | None]
) -> dict[int, list[str]]:
    """The columns year, month and day as one of dates, if they alone say when."""
    by_unit = {unit: j for j, unit in units.items()}
    if len(units) != 3 or by_unit.keys() != {"year", "month", "day"}:
        return cells
    parts = [cells[by_unit[unit]] for unit in ("year", "month", "day")]
    dates = list(map("-".join, zip(*parts, strict=True)))
    is_whole_date = all(len(year) == 4 for year in parts[0]) and are_dates(dates)
    return {by_unit["day"]: dates} if is_whole_date else cells


def _by_date(
    table: Table, cells: dict[int, list[str]], units: dict[int, str | None]
) -> Rounds | None:
    for j, column in cells.items():
        coded = units[j] in _DATE_WORDS and are_dates(column)
        if coded or any(map(is_dated, column[:20])):
            for clock in cells.values():
                if clock is not column and ":" in clock[0] and not is_dated(clock[0]):
                    column = [f"{day} {time}" for day, time in zip(column, clock, strict=True)]
            found = moments(column, table.error)
            keys = sortable(found)
            rank = {key: i for i, key in enumerate(sorted(set(keys)))}
            texts = {moment: iso_text(moment) for moment in set(found)}
            order = np.array([rank[key] for key in keys])
            return Rounds(order, [texts[moment] for moment in found], found)
    return None


def _counts(cells: list[str]) -> list[int] | None:
    """The cells as whole numbers, which may be written as 7.0, Round 7 or R7."""
    digits = [_AROUND_A_COUNT.sub("", cell) for cell in cells]
    return list(map(int, digits)) if all(map(is_whole, digits)) else None


def oldest_first(table: Table, rounds: Rounds) -> list[int]:
    """The rows of a table that has one for each round, in the order of time."""
    repeat = first_repeat(rounds.order)
    if repeat is not None:
        earlier = table.lines[rounds.order.tolist().index(rounds.order[repeat])]
        remedy = "" if rounds.moments else ", or date them if they are different rounds"
        raise table.error(
            repeat,
            f"{quoted(rounds.texts[repeat])} is also on line {earlier}. Keep one row{remedy}.",
        )
    rows: list[int] = np.argsort(rounds.order).tolist()
    return rows
