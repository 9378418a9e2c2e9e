"""The rows of a workbook, as the text that a CSV file would hold."""

import io
import re
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from datetime import timedelta
from typing import TYPE_CHECKING, Any
from xml.etree import ElementTree

from metaround.errors import MetaroundError
from metaround.labels import Labels, listed
from metaround.limits import MAX_FILE_BYTES, require_at_most
from metaround.tables.inputs import TableFile
from metaround.tables.names import title_of
from metaround.tables.numbers import is_number
from metaround.tables.table import JOINT
from metaround.text import quoted

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

# The library sets aside 32 bytes for every cell between a sheet's corners, empty or not, and
# ends the process if it cannot. So past this many cells, most rows and columns must be in use.
_ROOMY = 2_000_000
_FILLED_CELL = re.compile(rb"<(?:\w+:)?c\s[^>]*?\br=[\"']([A-Z]{1,3})(\d{1,9})[\"'][^>]*(?<!/)>")
_BARE_FORMULA = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ElementTree.ParseError)

Merit = Callable[[list[str]], int]


def sheet_records(file: TableFile, data: bytes, merit: Merit) -> Iterator[tuple[int, str]]:
    """Number the rows of the sheet that holds the table.

    `merit` counts the cells that the reader expects. It chooses among sheets that the user named.
    """
    import python_calamine as calamine

    try:
        book = _Workbook(file, data)
        sheet = book.table_sheet(merit)
    except (calamine.CalamineError, KeyError, ValueError, *_DAMAGE) as error:
        raise MetaroundError(f"{file} is not a whole xlsx workbook: {error}.") from error
    if sheet is None or sheet.start is None:
        return
    rows: list[list[Any]] = sheet.to_python(preserve_errors=True)
    top, left = sheet.start
    # A name in cells that were merged downwards belongs to each of their rows.
    for (first, column), (last, last_column) in sheet.merged_cell_ranges:
        i, j = first - top, column - left
        inside = 0 <= i < len(rows) and 0 <= j < len(rows[i])
        if inside and column == last_column and isinstance(rows[i][j], str):
            for row in rows[i + 1 : last - top + 1]:
                row[j] = rows[i][j]
    for line, row in enumerate(rows, top + 1):
        cells = (cell.value if isinstance(cell, calamine.CellError) else cell for cell in row)
        yield line, JOINT.join(map(_text, cells))


class _Workbook:
    def __init__(self, file: TableFile, data: bytes) -> None:
        import python_calamine as calamine

        self._file = file
        self._archive = zipfile.ZipFile(io.BytesIO(data))
        size = sum(member.file_size for member in self._archive.infolist())
        require_at_most(size, MAX_FILE_BYTES, f"Unpacked bytes in {file}")
        self._book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        kind, shown = calamine.SheetTypeEnum.WorkSheet, calamine.SheetVisibleEnum.Visible
        sheets = [about for about in self._book.sheets_metadata if about.typ == kind]
        self._names = [about.name for about in sheets]
        self._visible = [about.name for about in sheets if about.visible == shown]
        self._loaded: dict[str, CalamineSheet] = {}

    def table_sheet(self, merit: Merit) -> "CalamineSheet | None":
        """The sheet that the user named, or else the only one that could hold the table."""
        file = self._file
        name = file.sheet or self._named(merit) or self._only()
        if name is None:
            return None
        if len(self._names) > 1:
            file.sheet = name
        self._require_computed(name)
        return self._sheet(name)

    def _named(self, merit: Merit) -> str | None:
        """Of the user's sheets that are not another table's, the one most like this table."""
        file = self._file
        sheets = Labels(self._names)
        taken = {other.sheet for other in file.sharers()}
        asked = {
            self._names[i]: given
            for given in file.inputs.sheets
            if (i := sheets.find(given)) is not None and self._names[i] not in taken
        }
        names = list(asked)
        if file.signs and None in taken:  # Leave the others to a table that has no sheet yet.
            names = [name for name in names if self._has(name, file.signs)]
        for other in file.sharers():
            names = [name for name in names if not self._has(name, other.signs)] or names
        if not names:
            return None
        best = max(names, key=lambda name: merit(self._top(name)))
        file.inputs.used["sheet", asked[best]] = file
        return best

    def _only(self) -> str | None:
        file = self._file
        names = [name for name in self._visible if self._sheet(name).start is not None]
        if len(names) > 1:
            names = [name for name in names if self._has(name, file.signs)] or names
            for other in file.sharers():
                free = [n for n in names if n != other.sheet and not self._has(n, other.signs)]
                names = free or names
            names = [name for name in names if not _is_prose(self._sheet(name))] or names
        if len(names) > 1:
            asked = [name for name in file.inputs.sheets if ("sheet", name) not in file.inputs.used]
            miss = f", and none is {quoted(asked[0])}" if asked else ""
            raise MetaroundError(
                f"{file} has several sheets: {listed(names)}{miss}. Choose one with --sheet "
                "(sheet= in Python)."
            )
        return names[0] if names else None

    def _has(self, name: str, titles: Collection[str]) -> bool:
        return bool(titles) and any(title_of(cell) in titles for cell in self._top(name))

    def _top(self, name: str) -> list[str]:
        """The cells of the first rows, among which is the header."""
        return [_text(cell) for row in self._sheet(name).to_python(nrows=10) for cell in row]

    def _sheet(self, name: str) -> "CalamineSheet":
        if name not in self._loaded:
            self._require_compact(name)
            self._loaded[name] = self._book.get_sheet_by_name(name, load_merged_cells=True)
        return self._loaded[name]

    def _require_compact(self, name: str) -> None:
        rows: dict[bytes, bytes] = {}  # Each that is in use, and a cell of it.
        columns: dict[bytes, bytes] = {}
        for cell in _FILLED_CELL.finditer(self._xml(name)):
            rows[cell[2]] = columns[cell[1]] = cell[1] + cell[2]
        if not rows:
            return
        lowest, rightmost = max(rows, key=int), max(columns, key=_column_number)
        if int(lowest) * _column_number(rightmost) > max(_ROOMY, 4 * len(rows) * len(columns)):
            ends = " and ".join(sorted({rows[lowest].decode(), columns[rightmost].decode()}))
            raise MetaroundError(
                f"{self._file}, sheet {quoted(name)}: its cells reach as far as {ends}, past "
                "many empty rows or columns. Delete what lies outside the table."
            )

    def _require_computed(self, name: str) -> None:
        """Refuse a formula that was saved without its result, as it would pass for empty."""
        xml = self._xml(name)
        for formula in _BARE_FORMULA.finditer(xml):
            cell = _FILLED_CELL.match(xml, max(xml.rfind(b"<c ", 0, formula.start()), 0))
            if cell and b't="str"' not in cell[0] and not self._file.inputs.trusting:
                raise MetaroundError(
                    f"{self._file}: the formula in cell {(cell[1] + cell[2]).decode()} has no "
                    "result. Open the workbook in a spreadsheet program, and save it."
                )

    def _xml(self, name: str) -> bytes:
        book = ElementTree.fromstring(self._archive.read("xl/workbook.xml"))
        links = ElementTree.fromstring(self._archive.read("xl/_rels/workbook.xml.rels"))
        targets = {link.get("Id"): link.get("Target", "") for link in links}
        for sheet in book.iterfind(".//{*}sheet"):
            for key, link in sheet.items():
                if sheet.get("name") == name and key.endswith("}id"):
                    member = targets[link].removeprefix("/").removeprefix("xl/")
                    return self._archive.read(f"xl/{member}")
        raise KeyError(name)


def _column_number(letters: bytes) -> int:
    """A is 1, Z is 26, and AA is 27."""
    return sum(26**k * (letter - ord("A") + 1) for k, letter in enumerate(reversed(letters)))


def _is_prose(sheet: "CalamineSheet") -> bool:
    """Whether a sheet is one column of text, as notes on the data are."""
    return sheet.width == 1 and not any(is_number(_text(row[0])) for row in sheet.to_python())


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, timedelta) and cell.days > 0:  # As hours, like the shorter durations.
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(cell).replace(JOINT, " ")
