"""A number for each coordinate in each round: losses or gains."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from metaround.arrays import Indices, Vector
from metaround.labels import Labels, fold, listed
from metaround.limits import MAX_CELLS, require_at_most
from metaround.tables.columns import set_aside
from metaround.tables.inputs import Inputs
from metaround.tables.layout import read_grid
from metaround.tables.names import NAME_WORDS, VALUE_WORDS, is_unnamed, title_of
from metaround.tables.numbers import is_missing, is_number, is_whole, parse_number
from metaround.tables.positions import (
    first_repeat,
    header_positions,
    long_columns,
    row_positions,
    without_remarks,
)
from metaround.tables.report import say_read
from metaround.tables.rounds import (
    TIME_WORDS,
    Rounds,
    is_dated,
    oldest_first,
    read_rounds,
    time_columns,
    without_time,
)
from metaround.tables.spelling import without_filler
from metaround.tables.sums import require_no_sums, require_no_totals
from metaround.tables.table import Table
from metaround.text import FilePath, counted, quoted


@dataclass(frozen=True, eq=False)
class Rows:
    """The rounds of a table, oldest first.

    Attributes
    ----------
    values
        A row for each round, and a column for each coordinate.
    labels
        The name of each column.
    lines
        For each round, its first line in the file.
    rounds
        What the file calls the rounds; None if it has no dates or other labels for them.
    """

    values: Vector
    labels: list[str]
    lines: list[int]
    rounds: Rounds | None

    @property
    def dates(self) -> list[str] | None:
        """Each round's date in ISO 8601, such as 2024-01-31; None if the file has no dates."""
        return self.rounds.texts if self.rounds and self.rounds.moments else None


def read_rows(
    path: FilePath,
    labels: Sequence[str] | None = None,
    *,
    allow_missing: bool = False,
    gains: bool | None = None,
    encoding: str | None = None,
) -> Rows:
    """Read a table of losses or gains: one number for each coordinate in each round.

    The table is wide, with a column for each coordinate, or long, with rows of date, name and
    value. Rounds that have dates or numbers are put oldest first. What was read is logged to the
    `metaround` logger, at the level INFO.

    Parameters
    ----------
    path
        A CSV or TSV file, which may be gzipped, or an xlsx workbook.
    labels
        The names of the coordinates, in the order that the result's columns should have. By
        default they are the file's own.
    allow_missing
        Give NaN for a value that is empty or absent, instead of refusing it.
    gains
        Whether more is better. This only goes into the log.
    encoding
        The code page of a file that is not Unicode, such as "cp1250". Without it, such a file is
        read as Windows-1252, with a warning.

    Returns
    -------
    Rows
        The numbers as `values`, with a row for each round, and their `labels` and `dates`.

    Raises
    ------
    MetaroundError
        If a name is unknown or repeated, if a value is missing or no number, or if the table
        could be read in two ways. The message names the line and the remedy.
    """
    if encoding is not None:
        path = Inputs({"encoding": encoding}).open(path)
    known = None if labels is None else Labels(labels)
    grid = read_grid(path, expected=[*(labels or ()), *TIME_WORDS, *NAME_WORDS, *VALUE_WORDS])
    has_header = _has_header(grid, known)
    table = grid.with_header() if has_header else _titled(grid, known)
    if 0 in time_columns(table, known):  # Elsewhere a row with empty cells may be a round.
        table = without_filler(table)
    if not len(table):
        raise table.error(None, "no rows follow the header.")
    table = _without_units(table, known)
    when = time_columns(table, known)
    rounds, body = read_rounds(table, when), without_time(table, known)
    if not body.header:
        raise table.error(None, "there is no column of values.")
    names: list[str] | str
    if rounds and _is_long(body, rounds, known):
        own = known or _own_labels(body)
        key, column = long_columns(body, own)
        rows = _long(body, rounds, own, row_positions(body, key, own), column, allow_missing)
        names, numbers = [body.header[j] for j in key], [body.header[column]]
    else:
        values = without_remarks(body, known)
        remarks = np.flatnonzero(~np.isin(body.places, values.places)).tolist()
        require_no_totals(body, remarks, known)
        set_aside(body, remarks)
        rows = _wide(values, rounds, known or Labels(values.header), allow_missing)
        names, numbers = "the header" if has_header else "the order of the columns", []
    what = f"{counted(len(rows.values), 'round')} of {counted(len(rows.labels), 'coordinate')}"
    if rows.rounds is None:
        require_no_sums(body, rows.values)
    else:
        first, last = quoted(rows.rounds.texts[0]), quoted(rows.rounds.texts[-1])
        what += f" ({first})" if first == last else f" ({first} to {last})"
        what += f", in the order of {listed([table.header[j] for j in when])}"
    say_read(table.file, what, names=names, numbers=numbers, more_is_better=gains)
    return rows


def _without_units(table: Table, labels: Labels | None) -> Table:
    """Call a column "north (min)" by its label "north", if all such have the same unit."""
    if labels is None:
        return table
    strange = [title for title in table.header if title not in labels]
    bare = {title: title_of(title) for title in strange if title_of(title) in labels}
    units = {fold(title).removeprefix(name).strip(): title for title, name in bare.items()}
    if len(units) > 1:
        raise table.error(
            None, f"the columns {listed(list(units.values()))} differ in their unit. Use one."
        )
    return table.renamed([bare.get(title, title) for title in table.header])


def _has_header(grid: Table, labels: Labels | None) -> bool:
    """Whether the first row holds names, though they may be numbers such as 1, 2, 3."""
    top = grid.row(0)
    if any(is_dated(cell) for cell in top if not (labels and cell in labels)):
        return False
    if labels and any(cell in labels and not is_number(cell) for cell in top):
        return True
    if not all(is_number(cell) or is_missing(cell) for cell in top):
        return True
    verdict = _numbers_are_names(grid, top, labels)
    if verdict is None:
        raise grid.error(
            0,
            f"{listed(top)} could be the names of the columns or the first round. "
            "Add a header with the names, and before them a column called round.",
        )
    return verdict


def _numbers_are_names(grid: Table, top: list[str], labels: Labels | None) -> bool | None:
    """Judge a first row of numbers by the rows below it; None if they leave it open."""
    below = [grid.row(i) for i in range(1, min(len(grid), 2 + 2000 // len(top)))]
    indexed = not top[0] and bool(below) and all(row[0] for row in below)
    names = top[indexed:]
    n = len(names)
    if not below or len(set(names)) < n:
        return False
    cells = [cell for row in below for cell in row[indexed:]]
    whole = all(is_whole(cell) or not cell for cell in cells)
    largest = max(map(_size, cells))
    own = labels or Labels([str(j + 1) for j in range(n)])
    if n == len(own) and all(name in own for name in names):
        like_data = (whole and largest >= max(map(_size, names)) and n <= 5) or n == 1
        return True if indexed or not (like_data or sorted(below[0]) == sorted(top)) else None
    if not all(map(is_whole, names)):  # A program may have written 1, 2, 3 as 1.0, 2.0, 3.0.
        return None if n > 2 and [f"{_size(name):g}" for name in names] == [*own.names] else False
    if indexed or (n > 2 and min(map(int, names)) > 10 * largest > 0):
        return True  # Identifiers, such as those of sensors.
    if names == [str(j) for j in range(n)] and not whole:  # pandas numbers columns from 0.
        return True if n > 2 else None
    return False if whole or "0" in names or n == 1 else None


def _size(cell: str) -> float:
    return parse_number(cell, ".") or parse_number(cell, ",") or 0.0


def _titled(grid: Table, labels: Labels | None) -> Table:
    """Give a table that has no header the one that it implies."""
    top = grid.row(0)
    header = ["date"] if is_dated(top[0]) else []
    count = len(top) - len(header)
    if header and count in (2, 3) and not is_number(top[1]) and not is_missing(top[1]):
        header += ["name", "value"] if count == 2 else ["source", "target", "value"]
    elif labels is None or count == len(labels):
        header += labels.names if labels else [str(j + 1) for j in range(count)]
    else:
        raise grid.error(
            0,
            f"there is no header, and the rows have {count:,} numbers where the problem has "
            f"{len(labels):,} coordinates.",
        )
    return grid.renamed(header)


def _is_long(body: Table, rounds: Rounds, labels: Labels | None) -> bool:
    titles = [fold(title) for title in body.header]
    if len(titles) < 2 or (labels and sum(title in labels for title in body.header) >= 2):
        return False
    first = body.row(0)
    if any(title in VALUE_WORDS for title in titles):
        keys = [j for j, title in enumerate(titles) if title in (*NAME_WORDS, "source")]
        if keys and (len(titles) <= 3 or not is_number(first[keys[0]])):
            return True
    words = [j for j, cell in enumerate(first) if not is_number(cell) and not is_missing(cell)]
    if labels is None:
        return len(titles) == 2 and len(words) == 1 and len(set(rounds.texts)) < len(body)
    named = any(title in labels for title in body.header)
    return not named and (bool(words) or any(title in VALUE_WORDS for title in titles))


def _wide(body: Table, rounds: Rounds | None, labels: Labels, allow_missing: bool) -> Rows:
    by_position = body.header == [str(j) for j in range(len(labels))] and "0" not in labels
    body = body.renamed(list(labels.names)) if by_position else body
    if any(map(is_unnamed, body.header)):
        body = body.renamed(["" if is_unnamed(title) else title for title in body.header])
    positions = header_positions(body, labels)
    if len(positions) < len(labels) and not allow_missing:
        absent = sorted(set(range(len(labels))) - set(positions))
        raise body.error(
            None, f"there is no column for {listed([labels.names[i] for i in absent])}."
        )
    if rounds:
        by_time = oldest_first(body, rounds)
        body, rounds = body.take(by_time), rounds.take(by_time)
    if len(positions) == len(labels):
        values = body.select(np.argsort(positions).tolist()).matrix(allow_missing=allow_missing)
    else:
        values = _unknowns(body, len(body), labels)
        values[:, positions] = body.matrix(allow_missing=True)
    return Rows(values, list(labels.names), body.lines, rounds)


def _long(
    body: Table,
    rounds: Rounds,
    labels: Labels,
    positions: Indices,
    value_column: int,
    allow_missing: bool,
) -> Rows:
    """The rounds of a table in which each row has the value of the label at its position."""
    firsts: Indices = np.unique(rounds.order, return_index=True)[1]
    repeat = first_repeat(rounds.order * len(labels) + positions)
    if repeat is not None:
        name = quoted(labels.names[positions[repeat]])
        raise body.error(repeat, f"{name} is listed twice for {quoted(rounds.texts[repeat])}.")
    counts = np.bincount(rounds.order)
    if not allow_missing and counts.min() < len(labels):
        short = int((counts < len(labels)).argmax())
        absent = np.setdiff1d(np.arange(len(labels)), positions[rounds.order == short])
        names, row = listed([labels.names[i] for i in absent]), firsts[short]
        raise body.error(row, f"the value of {names} for {quoted(rounds.texts[row])} is missing.")
    values = _unknowns(body, len(firsts), labels)
    values[rounds.order, positions] = body.numbers(value_column, allow_missing=allow_missing)
    lines = [body.lines[i] for i in firsts]
    return Rows(values, list(labels.names), lines, rounds.take(firsts.tolist()))


def _own_labels(body: Table) -> Labels:
    """The names in a long table, in the order in which they first appear."""
    titled = body.find(*NAME_WORDS)
    if titled is not None:
        names = body.names(titled)
    elif len(body.header) > 2:
        names = [f"{a}-{b}" for a, b in zip(body.names(0), body.names(1), strict=True)]
    else:
        names = body.names(int(is_number(body.row(0)[0])))
    return Labels(list(dict.fromkeys(names)))


def _unknowns(body: Table, count: int, labels: Labels) -> Vector:
    require_at_most(count * len(labels), MAX_CELLS, f"Rounds times coordinates in {body.source}")
    return np.full((count, len(labels)), np.nan)
