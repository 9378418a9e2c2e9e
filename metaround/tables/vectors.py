"""One number for each coordinate: a point, costs or shares."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from metaround.arrays import Vector
from metaround.errors import MetaroundError
from metaround.labels import Labels, fold, listed
from metaround.tables.columns import require_cost
from metaround.tables.layout import read_grid
from metaround.tables.names import NAME_WORDS, VALUE_WORDS, is_unnamed
from metaround.tables.numbers import is_missing, is_number
from metaround.tables.positions import (
    first_repeat,
    header_positions,
    long_columns,
    matrix_body,
    require_distinct,
    row_positions,
    without_remarks,
)
from metaround.tables.report import say_read, side_and_header
from metaround.tables.rounds import without_time
from metaround.tables.spelling import without_filler
from metaround.tables.table import JOINT, Table
from metaround.text import FilePath, counted, quoted

_DECIMAL_COMMA = re.compile(rf"\s*-?\d+({JOINT}\d+([eE][-+]?\d+| ?%)?)?\s*")


class _Found(NamedTuple):
    """A vector, with NaN for labels that the file does not name, and where its parts were."""

    values: Vector
    names: Sequence[str] | str
    numbers: Sequence[str] = ()


def read_vector(
    path: FilePath,
    labels: Sequence[str],
    *,
    missing: float | None,
    more_is_better: bool | None = None,
    spare_rows: bool = False,
    remedy: str = "Give one for each name.",
) -> Vector:
    """Read a number for each of `labels`, in their order.

    The file is long (name, value; for labels "a-b" also a, b, value), wide (names above one
    row), a matrix with a's down and b's across, or bare numbers in order. A label that it does
    not name gets `missing`; None refuses that, with `remedy`. With `spare_rows`, a long table
    may list other names too. `more_is_better` is for costs and gains.
    """
    known = Labels(labels)
    grid = read_grid(path, expected=labels)
    values, names, numbers = _any_form(_rejoined(grid, known), known, spare_rows)
    absent = np.isnan(values)
    if absent.any():
        if missing is None:
            names = [labels[i] for i in np.flatnonzero(absent).tolist()]
            raise MetaroundError(f"{grid.source} has no value for {listed(names)}. {remedy}")
        values[absent] = missing
    if more_is_better is False and numbers:
        require_cost(grid, numbers[0])
    what = counted(int((~absent).sum()), "number")
    if absent.any():
        what += f" ({counted(int(absent.sum()), 'name')} without one: {missing:g})"
    say_read(grid.file, what, names=names, numbers=numbers, more_is_better=more_is_better)
    return values


def _any_form(grid: Table, labels: Labels, spare_rows: bool) -> _Found:
    top, width = grid.row(0), len(grid.header)
    if width == 1:
        return _bare_column(grid, labels)
    if len(grid) == 1 and all(map(is_number, top)) and (width == len(labels) or width > 3):
        return _bare(grid, labels)
    if _is_matrix(grid, labels):
        return _matrix(grid.with_header(), labels)
    if _is_wide(grid, labels):
        return _wide(grid, labels)
    names_last = grid.select(turned := [width - 1, *range(width - 1)])
    if _is_matrix(names_last, labels) and not any(map(is_number, names_last.column(0))):
        return _matrix(grid.with_header().select(turned), labels)
    if len(grid) * width == len(labels) and all(map(is_number, top)):
        rows, columns = range(1, len(grid) + 1), range(1, width + 1)
        if list(labels.names) == [f"{i}-{j}" for i in rows for j in columns]:
            return _bare(grid, labels)
    return _long(grid, labels, spare_rows)


def _rejoined(grid: Table, labels: Labels) -> Table:
    """Undo the split of a lone column of decimal commas, such as 0,5 above 0,25."""
    titles = len(grid) - len(labels)
    if grid.separator != "," or len(grid.header) != 2 or titles not in (0, 1) or len(labels) < 2:
        return grid
    if (titles and JOINT in grid.records[0]) or not all(
        map(_DECIMAL_COMMA.fullmatch, grid.records[titles:])
    ):
        return grid
    for names in (grid.column(0)[titles:], grid.row(0) if len(grid) == 2 else [""]):
        if len(set(names)) == len(names) and all(name in labels for name in names):
            return grid
    records = [record.replace(JOINT, ",") for record in grid.records]
    return Table.headless(grid.file, "\t", records, grid.lines)


def _bare_column(grid: Table, labels: Labels) -> _Found:
    cells = grid.column(0)
    first = next((i for i, cell in enumerate(cells) if is_number(cell) or is_missing(cell)), 0)
    return _bare(grid.with_header(first - 1) if first else grid, labels)


def _bare(table: Table, labels: Labels) -> _Found:
    values = table.matrix().ravel()
    if len(values) != len(labels):
        raise MetaroundError(
            f"{table.source} has {len(values):,} numbers and no names, but the problem has "
            f"{len(labels):,} coordinates. Give one number for each, or rows of name and value."
        )
    return _Found(values, "the problem, in its order")


def _is_wide(grid: Table, labels: Labels) -> bool:
    top = grid.row(0)
    named = {cell for cell in top if cell in labels}
    if len(top) > 3:
        return 2 * len(named) >= len(top) - 1 and (len(grid) == 2 or not any(map(is_number, top)))
    if len(grid) != 2 or len(named) < len(top) - (not is_number(top[0]) and len(top) == 3):
        words = [cell for cell in top if not is_number(cell)]
        return len(words) == len(top) and len(named) >= 2 and labels.find_parts(*top[:2]) is None
    below = grid.row(1)
    if len(top) == 2 and is_number(top[1]) and below[0] in labels and below[0] != top[0]:
        raise grid.error(
            0, "this could be a header of names, or a name and its value. Add a line: name,value."
        )
    return True


def _wide(grid: Table, labels: Labels) -> _Found:
    table = without_remarks(without_time(grid.with_header(), labels), labels)
    if len(table) != 1:
        raise table.error(
            None, f"one row of numbers must follow these names, but {len(table):,} do."
        )
    vector = np.full(len(labels), np.nan)
    vector[header_positions(table, labels)] = table.matrix()[0]
    return _Found(vector, "the header")


def _is_matrix(grid: Table, labels: Labels) -> bool:
    top = grid.row(0)
    if len(grid) < 2 or len(top) < 3 or is_number(top[0]):
        return False
    if len(top) == 3 and labels.find_parts(top[0], top[1]) is not None and is_number(top[2]):
        return False
    sides = grid.column(0)[1:200]
    paired = [any(labels.find_parts(a, b) is not None for a in sides) for b in top[1:200]]
    return paired[0] or (any(paired) and labels.find_parts(*grid.row(1)[:2]) is None)


def _matrix(table: Table, labels: Labels) -> _Found:
    """Empty cells say nothing, and nor do zeros where there is no such pair."""
    sides, body = table.names(0), matrix_body(table, 0)
    require_distinct(body, sides)
    cells = body.matrix(allow_missing=True)
    given: dict[int, float] = {}
    for row, side in enumerate(sides):
        for top, value in zip(body.header, cells[row].tolist(), strict=True):
            i = labels.find_parts(side, top) if value == value else None
            if value != value or (value == 0 and (i is None or i in given)):
                continue
            if i is None:
                raise table.error(row, labels.unknown(f"{side}-{top}"))
            if given.get(i, 0) not in (0, value):
                raise table.error(row, f"{quoted(labels.names[i])} has two different values.")
            given[i] = value
    vector = np.full(len(labels), np.nan)
    vector[list(given)] = list(given.values())
    return _Found(vector, side_and_header(table.header[0]))


def _long(grid: Table, labels: Labels, spare_rows: bool) -> _Found:
    table = without_filler(_long_table(grid, labels))
    if not len(table):
        raise table.error(None, "no rows of name and value follow.")
    if len(table.header) > 2 or table.row(0)[0] == "0":
        table = table.without_index()
    if len(table.header) == 1:
        return _bare(table, labels)
    key, value_column = long_columns(table, labels)
    if spare_rows and len(key) == 1:
        table = _without_strangers(table, key[0], labels)
    positions = row_positions(table, key, labels)
    repeat = first_repeat(positions)
    if repeat is not None:
        raise table.error(repeat, f"{quoted(labels.names[positions[repeat]])} is listed twice.")
    vector = np.full(len(labels), np.nan)
    vector[positions] = table.numbers(value_column)
    return _Found(vector, [table.header[j] for j in key], [table.header[value_column]])


def _without_strangers(table: Table, column: int, labels: Labels) -> Table:
    """Skip the rows of other names, if each label has its own row, so that none is misspelt."""
    found = [labels.find(name) for name in table.names(column)]
    if len(set(found) - {None}) < len(labels):
        return table
    table.file.skipped.update(table.lines[i] for i, own in enumerate(found) if own is None)
    return table.take([i for i, own in enumerate(found) if own is not None])


def _long_table(grid: Table, labels: Labels) -> Table:
    """The header is the last row without a number, above the first row that is surely data."""
    header = None
    for i in range(min(len(grid), 40)):
        row = grid.row(i)
        titled = all(is_unnamed(cell) or fold(cell) in NAME_WORDS + VALUE_WORDS for cell in row)
        if titled or (is_unnamed(row[0]) and row[1:] == ["0"]):  # pandas calls a Series "0".
            return grid.with_header(i)
        pair = labels.find_parts(row[0], row[1]) is not None
        numeric = any(map(is_number, row))
        if (
            pair
            or row[0] in labels
            or (numeric and any(cell in labels for cell in row[1:]) and not is_number(row[-1]))
        ):
            break
        if not numeric and all(row[1:]):
            header = i
        elif header is not None:
            break
    return grid if header is None else grid.with_header(header)
