"""Which coordinate each column of a wide table, or each row of a long one, belongs to."""

from itertools import islice, pairwise

import numpy as np

from metaround.arrays import Indices
from metaround.labels import Labels, fold, listed
from metaround.tables.columns import Columns, is_harmless, set_aside
from metaround.tables.names import NAME_WORDS, VALUE_WORDS, is_summary, is_total
from metaround.tables.numbers import is_error, is_missing, is_number
from metaround.tables.table import JOINT, Table
from metaround.text import quoted


def without_remarks(table: Table, labels: Labels | None) -> Table:
    """Drop the columns that are no label's and hold no number, if others remain."""
    remarks = {j for j, title in enumerate(table.header) if labels is None or title not in labels}
    worded = set()
    for row in table.rows():
        remarks = {j for j in remarks if not is_number(row[j])}
        worded |= {j for j in remarks if not is_missing(row[j]) and not is_error(row[j])}
        if not remarks:
            break
    if len(remarks) == len(table.header):
        return table
    if labels is None:  # An empty column is then a coordinate without values.
        remarks &= worded
        set_aside(table, remarks)
    table.file.ignored.update(dict.fromkeys(table.header[j] for j in sorted(remarks)))
    return table.select([j for j in range(len(table.header)) if j not in remarks])


def matrix_body(table: Table, side: int) -> Table:
    """The numbers of a matrix, without the names down its `side` and without remarks."""
    body = without_remarks(table.select([j for j in range(len(table.header)) if j != side]), None)
    for title in [*filter(is_total, body.header), *filter(is_summary, body.header[-1:])]:
        table.doubt(None, f"{quoted(title)} looks like totals. Leave it out with --ignore.")
    return body


def header_positions(table: Table, labels: Labels) -> list[int]:
    """The label of each column; an unknown or repeated one is refused."""
    positions: dict[int, None] = {}
    for title, place in zip(table.header, table.places, strict=True):
        i = labels.find(title)
        if not title:
            raise table.error(None, f"column {place + 1} has values but no name.")
        if i is None:
            raise table.error(None, f"the column {labels.unknown(title)} Or give --ignore.")
        if i in positions:
            raise table.error(None, f"two columns are called {quoted(title)}. Remove one.")
        positions[i] = None
    return list(positions)


def long_columns(table: Table, labels: Labels) -> tuple[tuple[int, ...], int]:
    """The one or two columns of names, and that of the values. The others must be harmless."""
    columns = Columns(table)
    value, named = columns.chosen("value"), columns.chosen("id")
    if named is None and not columns.left:
        raise table.error(None, "there is no column of names.")
    key = (named,) if named is not None else _key(table, labels, columns.left)
    columns.left = [j for j in columns.left if j not in key]
    if [table.header[j] for j in columns.left] == ["x", "mean"]:  # As `round --csv` writes.
        value = columns.take(columns.left[0])
        columns.pass_over()
    if value is None:
        rest = columns.left
        if len(rest) > 1:
            rows = list(islice(table.rows(), 200))
            titled = {j for j in rest if fold(table.header[j]) in VALUE_WORDS}
            numeric = {j for j in rest if any(is_number(row[j]) for row in rows)}
            rest = [j for j in titled | numeric if not is_harmless(table.header[j])] or [*numeric]
        if len(rest) != 1:
            raise table.error(
                None,
                f"it is unclear which of the columns {listed(table.header)} holds the values. "
                "Name it with --value, or leave out the others with --ignore.",
            )
        value = columns.take(rest[0])
    columns.settle()
    return key, value


def _key(table: Table, labels: Labels, columns: list[int]) -> tuple[int, ...]:
    """The column, or the two side by side, whose cells are most like the labels."""
    sample = table.take(range(min(len(table), 200)))
    cells = {j: sample.column(j) for j in columns[:50]}

    def merit(key: tuple[int, ...]) -> tuple[bool, bool, int]:
        title = fold(table.header[key[0]])
        rows = zip(*(cells[j] for j in key), strict=True)
        found = {labels.find_parts(*names) for names in rows} - {None}
        return bool(found) and title not in VALUE_WORDS, title in NAME_WORDS, len(found)

    keys: list[tuple[int, ...]] = [(j,) for j in cells]
    if len(table.header) > 2:
        keys += pairwise(cells)
    if table.header == ["1", "2"] and all(map(is_number, sample.column(1))):
        keys = keys[:1]  # With no header to say otherwise, names come first.
    key = max(keys, key=merit)
    turned = len(key) == 2 and fold(table.header[key[0]]) in ("target", "to", "head")
    return key[::-1] if turned else key


def row_positions(table: Table, key: tuple[int, ...], labels: Labels) -> Indices:
    """The label that each row names in the columns `key`."""
    names = list(map(JOINT.join, zip(*(table.names(j) for j in key), strict=True)))
    found = dict.fromkeys(names, 0)
    for name in found:
        position = labels.find_cells(*name.split(JOINT))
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
