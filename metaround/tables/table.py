"""A table of text cells that remembers the line of each row."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from metaround.arrays import Vector
from metaround.errors import MetaroundError
from metaround.labels import fold, listed
from metaround.limits import MAX_CELLS, MAX_LOSS, require_at_most
from metaround.tables.inputs import TableFile
from metaround.tables.names import columns_called, is_unnamed
from metaround.tables.numbers import is_error, is_missing, parse_number
from metaround.tables.writing import unguard
from metaround.text import line_error, quoted

# A row is kept as one string with this between its cells: a string for every cell would take
# ten times the memory, and numpy converts such rows without making any.
JOINT = "\x1f"

_CELLS_AT_ONCE = 50_000
_PERCENT = re.compile(r"%(?![0-9])")


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """A header and rows of text. Rows count from 0; `lines` has each one's line in the file."""

    file: TableFile
    separator: str
    header: list[str]
    header_line: int
    lines: list[int]
    records: list[str]
    places: list[int]  # For each column, its place in a record; empty columns have none.

    @classmethod
    def headless(
        cls, file: TableFile, separator: str, records: list[str], lines: list[int]
    ) -> "Table":
        """A table in which every record is a row, and columns are called by their numbers."""
        width = max(record.count(JOINT) for record in records) + 1
        require_at_most(width * len(records), MAX_CELLS, f"Cells in {file}")
        places = _filled_places(records, range(width))
        header = [str(place + 1) for place in places]
        return cls(file, separator, header, lines[0], lines, records, places)

    @property
    def source(self) -> str:
        return self.file.path

    def with_header(self, row: int = 0) -> "Table":
        """The table below `row`, which gives its header."""
        titles = dict(zip(self.places, self.row(row), strict=True))
        width = self.records[row].count(JOINT) + 1
        records, lines = self.records[row + 1 :], self.lines[row + 1 :]
        untitled = _filled_places(records, [place for place in titles if not titles[place]])
        if untitled and untitled[-1] >= width:
            i = next(
                i for i, record in enumerate(records) if _filled_places([record], untitled[-1:])
            )
            raise self.error(
                row + 1 + i,
                f"the row has {untitled[-1] + 1} cells, but the header on line {self.lines[row]} "
                f"has {width}. Put quotes around a cell that holds {self.separator!r}.",
            )
        places = sorted({*untitled, *(place for place in titles if titles[place])})
        header = [titles[place] for place in places]
        return Table(self.file, self.separator, header, self.lines[row], lines, records, places)

    def without_index(self) -> "Table":
        """Drop a first column that has no title and only counts the rows, as pandas and R write."""
        if len(self.header) > 1 and is_unnamed(self.header[0]):
            cells = self.column(0)
            if any(cells == [str(i + first) for i in range(len(self))] for first in (0, 1)):
                return self.select(range(1, len(self.header)))
        return self

    def renamed(self, header: list[str]) -> "Table":
        """The same table under another header."""
        return replace(self, header=header)

    def select(self, columns: Sequence[int]) -> "Table":
        """The table of these columns alone."""
        header, places = [self.header[j] for j in columns], [self.places[j] for j in columns]
        return replace(self, header=header, places=places)

    def joined(self, columns: Sequence[int]) -> "Table":
        """The table of one column, whose cells are those of `columns` with spaces between."""
        parts = self.select(columns)
        records = [" ".join(row) for row in parts.rows()]
        return replace(self, header=[" ".join(parts.header)], records=records, places=[0])

    def take(self, rows: Sequence[int]) -> "Table":
        """The table of these rows alone."""
        lines, records = [self.lines[i] for i in rows], [self.records[i] for i in rows]
        return replace(self, lines=lines, records=records)

    def __len__(self) -> int:
        return len(self.records)

    def row(self, i: int) -> list[str]:
        cells = self.records[i].split(JOINT)
        return [unguard(cells[j].strip()) if j < len(cells) else "" for j in self.places]

    def rows(self) -> Iterator[list[str]]:
        return map(self.row, range(len(self)))

    def find(self, *names: str) -> int | None:
        """The column that has the first of `names` that any has, whatever its case or unit."""
        for name in names:
            found = columns_called(self.header, name)
            if len(found) == 1:
                return found[0]
            if found and fold(self.header[found[0]]) == fold(name):  # Units would tell them apart.
                raise self.error(None, f"two columns are called {quoted(name)}. Rename one.")
        return None

    def index(self, *names: str) -> int:
        """Like `find`, for a column that must be there."""
        j = self.find(*names)
        if j is None:
            wanted = " or ".join(map(quoted, names))
            raise self.error(None, f"no column is called {wanted}. They are {listed(self.header)}.")
        return j

    def column(self, column: str | int) -> list[str]:
        """The cells of the column of that name or position."""
        place = self.places[self._position(column)]
        split = (record.split(JOINT, place + 1) for record in self.records)
        cells = [row[place].strip() if place < len(row) else "" for row in split]
        return [unguard(cell) if "'" in cell else cell for cell in cells]

    def names(self, column: str | int) -> list[str]:
        """Like `column`, for cells that must not be empty."""
        cells = self.column(column)
        if "" in cells:
            title = self.header[self._position(column)]
            raise self.error(cells.index(""), f"the name in column {quoted(title)} is missing.")
        if error := next((cell for cell in cells if cell[0] == "#" and is_error(cell)), None):
            self.doubt(cells.index(error), f"{quoted(error)} is an error, not a name. Mend it.")
        return cells

    def numbers(self, column: str | int, *, allow_missing: bool = False) -> Vector:
        """A column as finite numbers; with `allow_missing`, an empty cell gives NaN."""
        return self.select([self._position(column)]).matrix(allow_missing=allow_missing)[:, 0]

    def matrix(self, *, allow_missing: bool = False) -> Vector:
        """Every column as numbers, all with the same decimal mark."""
        mark, settled_on = self._decimal_mark()
        values = np.empty((len(self), len(self.places)))
        step = 1 + _CELLS_AT_ONCE // (len(self.places) + 1)
        for start in range(0, len(self), step):
            block = values[start : start + step]
            if not _convert_plain(self.records[start : start + step], self.places, mark, block):
                for i in range(start, start + len(block)):
                    values[i] = self._convert_row(i, mark, settled_on, allow_missing)
            if (huge := np.abs(block) > MAX_LOSS).any():
                i, j = np.argwhere(huge)[0]
                message = f"{block[i, j]:g} is too large; the limit is {MAX_LOSS:g}."
                raise self.error(start + int(i), message)
        return values

    def error(self, row: int | None, message: str) -> MetaroundError:
        """An error that names the file and the line of `row`; None stands for the header."""
        return line_error(
            self.source, self.header_line if row is None else self.lines[row], message
        )

    def doubt(self, row: int | None, message: str) -> None:
        """Refuse what could be read past, though perhaps wrongly. See `Inputs.trusting`."""
        if not self.file.inputs.trusting:
            raise self.error(row, message)

    def _position(self, column: str | int) -> int:
        return self.index(column) if isinstance(column, str) else column

    def _decimal_mark(self) -> tuple[str, int]:
        """The mark, and the line of the first number that can be read with it alone."""
        doubtful = None
        marks = ".," if self.separator == ";" or any("," in r for r in self.records) else ""
        for i, record in enumerate(self.records if marks else ()):
            if "." not in record and "," not in record:
                continue
            for cell in self.row(i):
                point, comma = parse_number(cell, "."), parse_number(cell, ",")
                if (point is None) != (comma is None):
                    return "," if point is None else ".", self.lines[i]
                # Semicolons come from the countries where 1.234 is a thousand and more.
                if point != comma and not doubtful and ("," in cell or self.separator == ";"):
                    doubtful = i, cell, sorted({point or 0.0, comma or 0.0}, key=abs)
        if doubtful:
            i, cell, (small, large) = doubtful
            raise self.error(
                i,
                f"{quoted(cell)} could be {small:g} or {large:g}, and no other number settles it. "
                "Remove the thousands separators, or write one number with a fourth decimal.",
            )
        return ".", self.header_line

    def _convert_row(self, i: int, mark: str, settled_on: int, allow_missing: bool) -> list[float]:
        values = []
        for title, cell in zip(self.header, self.row(i), strict=True):
            value = parse_number(cell, mark) if cell else None
            if value is None and not (allow_missing and is_missing(cell)):
                where = f"in column {quoted(title)}"
                if is_missing(cell):
                    shown = f" ({quoted(cell)})" if cell else ""
                    raise self.error(i, f"the value {where} is missing{shown}.")
                if is_error(cell):
                    if allow_missing and self.file.inputs.trusting:
                        values.append(math.nan)
                        continue
                    raise self.error(i, f"{quoted(cell)} {where} is an error. Mend that cell.")
                if parse_number(cell, "," if mark == "." else ".") is None:
                    raise self.error(i, f"{quoted(cell)} {where} is not a finite number.")
                raise self.error(
                    i,
                    f"{quoted(cell)} {where} does not use the decimal mark {mark!r} of line "
                    f"{settled_on}. Use one mark throughout.",
                )
            values.append(math.nan if value is None else value)
        return values


def _convert_plain(records: list[str], places: list[int], mark: str, out: Vector) -> bool:
    """Fill `out` at numpy's speed, if every cell is a plain finite number or percentage."""
    if mark == ",":
        records = [record.replace(".", "?").replace(",", ".") for record in records]
    records = [_PERCENT.sub("e-2", record) if "%" in record else record for record in records]
    with suppress(ValueError):
        values = np.loadtxt(records, delimiter=JOINT, usecols=places, comments=None, ndmin=2)
        if values.shape == out.shape and np.isfinite(values).all():
            out[:] = values
            return True
    return False


def _filled_places(records: list[str], places: Sequence[int]) -> list[int]:
    """Those of the sorted `places` at which some record has text."""
    empty = list(places)
    for record in records:
        if not empty:
            break
        if record.rstrip().count(JOINT) >= empty[0]:  # To `rstrip`, a joint is white space.
            cells = record.split(JOINT, empty[-1] + 1)
            empty = [j for j in empty if j >= len(cells) or not cells[j].strip()]
    return sorted(set(places) - set(empty))
