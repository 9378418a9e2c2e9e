"""Putting rounds in order by labels that start again, as weeks 51, 52, 1 and days 30.11, 1.12."""

import re
from itertools import pairwise

import numpy as np

from metaround.arrays import Vector
from metaround.tables.dates import days_of_a_year
from metaround.tables.numbers import is_number, is_whole
from metaround.tables.table import Table
from metaround.text import quoted

_YEAR_AND_PART = re.compile(r"(?P<year>\d{4})[.,](?P<part>\d\d?)")
_PART_AND_YEAR = re.compile(r"(?P<part>\d\d?)[.,](?P<year>\d{4})")
_DAYS = 366
# The least number of labels after which each kind starts again.
_LENGTHS = {"week": 52, "month": 12, "quarter": 4, "year": 100, "time": 24, "hour": 24, "day": 7}
_SHORTEST = 4
_LARGEST_FIRST = ("year", "quarter", "period", "month", "week", "day", "hour")

Reading = tuple[Vector, float]  # The labels as numbers, and the length of their cycle.


def sort_keys(table: Table, column: int, unit: str) -> Vector | None:
    """A number for each row that grows with time; None unless the labels are numbers or days.

    `unit` is what the column counts. A step of more than half a cycle may cross its end, and is
    taken to where that leaves the rows oldest first or newest first.
    """
    cells = table.column(column)
    labels = list(dict.fromkeys(cells))
    firsts = {cell: i for i, cell in reversed(list(enumerate(cells)))}
    readings = _readings(table.take([firsts[label] for label in labels]), column, unit)
    if not readings:
        return None
    orders = [_unwrapped(*reading) for reading in readings]
    found = [keys for keys in orders if keys is not None]
    rising = [keys for keys in found if (np.diff(keys) > 0).all()]
    if not rising and len({np.argsort(keys).tobytes() for keys in found}) != 1:
        values, length = readings[0]
        at = labels[1 + int((np.abs(np.diff(values)) > length / 2).argmax())]
        title = quoted(table.header[column])
        raise table.error(
            firsts[at],
            f"the column {title} may start again at {quoted(at)}, so the order of the rounds is "
            f"unclear. Write dates as 2024-01-31, or keep the file's order with --ignore {title}.",
        )
    key_of = dict(zip(labels, (rising or found)[0].tolist(), strict=True))
    return np.array([key_of[cell] for cell in cells])


def is_newest_first(columns: dict[str | None, list[str]]) -> bool:
    """Whether a year and its parts, in columns by their units, go back in time from row to row."""
    parts = [columns[unit] for unit in _LARGEST_FIRST if unit in columns]
    if "year" not in columns or len(parts) < len(columns):
        return False
    labels = list(dict.fromkeys(zip(*parts, strict=True)))
    if not all(is_whole(cell) for label in labels for cell in label):
        return False
    return all(a > b for a, b in pairwise(tuple(map(int, label)) for label in labels))


def _readings(table: Table, column: int, unit: str) -> list[Reading]:
    labels = table.column(column)
    if unit in ("date", "day") and (orders := days_of_a_year(labels)):
        return [(np.array([float(day.toordinal()) for day in days]), _DAYS) for days in orders]
    for pattern in (_YEAR_AND_PART, _PART_AND_YEAR) if unit not in ("year", "time") else ():
        if all(found := list(map(pattern.fullmatch, labels))):
            values = [100.0 * int(one["year"]) + int(one["part"]) for one in found if one]
            return [(np.array(values), np.inf)]
    if not is_number(labels[0]):
        return []
    numbers = table.numbers(column)
    return [(numbers, max(_LENGTHS.get(unit, _SHORTEST), float(numbers.max())))]


def _unwrapped(values: Vector, length: float) -> Vector | None:
    steps = np.diff(values)
    crosses = np.abs(steps) > length / 2
    if (steps > 0).all() or not crosses.any():
        return values
    # One more than the length, so that the ends of a cycle that counts from 0 stay apart.
    steps = steps - (length + 1) * np.sign(steps) * crosses
    if (steps > 0).all() or (steps < 0).all():
        return np.append(0.0, steps.cumsum())
    return values if (np.diff(values) < 0).all() else None
