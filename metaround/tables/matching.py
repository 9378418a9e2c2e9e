"""Which coordinate each column of a wide table, or each row of a long one, belongs to."""

import re

import numpy as np

from metaround.arrays import Indices
from metaround.tables.names import NAME_WORDS, VALUE_WORDS, Labels, fold, is_summary, listed
from metaround.tables.numbers import is_missing, is_number
from metaround.tables.table import JOINT, Table
from metaround.text import quoted


def without_remarks(table: Table, labels: Labels | None) -> Table:
    """Drop the columns that are no label's and hold no number, if others remain."""
    remarks = {j for j, title in enumerate(table.header) if labels is None or title not in labels}
    worded = set()
    for row in table.rows():
        remarks = {j for j in remarks if not is_number(row[j])}
        worded |= {j for j in remarks if not is_missing(row[j])}
        if not remarks:
            break
    if len(remarks) == len(table.header):
        return table
    if labels is None:  # An empty column is then a coordinate without values.
        remarks &= worded
    return table.select([j for j in range(len(table.header)) if j not in remarks])


def matrix_body(table: Table, side: int) -> Table:
    """The numbers of a matrix, without the names down its `side` and without remarks."""
    body = without_remarks(table.select([j for j in range(len(table.header)) if j != side]), None)
    if is_summary(body.header[-1]):
        raise table.error(None, f"{quoted(body.header[-1])} looks like totals. Remove that column.")
    return body


def header_positions(table: Table, labels: Labels) -> list[int]:
    """The label of each column; an unknown or repeated one is refused."""
    positions: dict[int, None] = {}
    for title, place in zip(table.header, table.places, strict=True):
        i = labels.find(title)
        if not title:
            raise table.error(None, f"column {place + 1} has values but no name.")
        if i is None:
            raise table.error(None, f"the column {labels.unknown(title)}")
        if i in positions:
            raise table.error(None, f"two columns are called {quoted(title)}. Remove one.")
        positions[i] = None
    return list(positions)


def long_form(table: Table, labels: Labels) -> tuple[Indices, int]:
    """For a table with one value a row: each row's label, and the column of the values."""
    columns = range(len(table.header))
    sample = table.take(range(min(len(table), 200)))
    cells = [sample.column(j) for j in columns[:50]]

    def merit(key: tuple[int, ...]) -> tuple[bool, bool, int]:
        title = fold(table.header[key[0]])
        finder = labels.find if len(key) == 1 else labels.find_pair
        found = {finder(*names) for names in zip(*(cells[j] for j in key), strict=True)} - {None}
        return bool(found) and title not in VALUE_WORDS, title in NAME_WORDS, len(found)

    keys: list[tuple[int, ...]] = [(j,) for j in range(len(cells))]
    if len(columns) > 2:
        keys += [(j, j + 1) for j in range(len(cells) - 1)]
    if len(columns) == 2 and table.header == ["1", "2"] and all(map(is_number, cells[1])):
        keys = keys[:1]  # With no header to say otherwise, names come first.
    key = max(keys, key=merit)
    if len(key) == 2 and fold(table.header[key[0]]) in ("target", "to", "head"):
        key = key[::-1]
    rest = [j for j in columns if j not in key]
    if [table.header[j] for j in rest] == ["x", "mean"]:  # As `round --csv` writes a point.
        rest = rest[:1]
    elif len(rest) > 1:
        rows = list(sample.rows())
        titled = {j for j in rest if fold(table.header[j]) in VALUE_WORDS}
        rest = [j for j in rest if j in titled or any(is_number(row[j]) for row in rows)]
    if len(rest) != 1:
        raise table.error(
            None,
            f"it is unclear which of the columns {listed(table.header)} holds the values. "
            "Keep one column of names and one of numbers.",
        )
    return _row_positions(table, key, labels), rest[0]


def _row_positions(table: Table, key: tuple[int, ...], labels: Labels) -> Indices:
    finder = labels.find if len(key) == 1 else labels.find_pair
    names = list(map(JOINT.join, zip(*(table.names(j) for j in key), strict=True)))
    found = dict.fromkeys(names, 0)
    for name in found:
        position = finder(*name.split(JOINT))
        if position is None:  # A column of whole numbers with a gap in it is saved as 1.0, 2.0.
            position = finder(*(re.sub(r"^(\d+)\.0+$", r"\1", part) for part in name.split(JOINT)))
        if position is None:
            raise table.error(names.index(name), labels.unknown(name.replace(JOINT, "-")))
        found[name] = position
    return np.fromiter(map(found.__getitem__, names), np.int64, len(names))


def first_repeat(keys: Indices) -> int | None:
    """The first index whose key came before."""
    repeated = np.ones(len(keys), dtype=bool)
    repeated[np.unique(keys, return_index=True)[1]] = False
    return int(repeated.argmax()) if repeated.any() else None


def require_distinct(matrix: Table, sides: list[str]) -> None:
    """Refuse a matrix that has a name twice across its header, or twice down its `sides`."""
    for names in (matrix.header, sides):
        seen: set[str] = set()
        for i, name in enumerate(names):
            if name in seen or not name:
                fault = f"{quoted(name)} is listed twice." if name else "a column has no name."
                raise matrix.error(i if names is sides else None, fault)
            seen.add(name)
