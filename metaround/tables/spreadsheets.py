"""The rows of a workbook, as the text that a CSV file would hold."""

import io
import zipfile
from collections.abc import Iterator
from typing import TYPE_CHECKING

from metaround.errors import MetaroundError
from metaround.limits import MAX_FILE_BYTES, require_at_most
from metaround.tables.names import listed
from metaround.tables.numbers import is_number
from metaround.tables.table import JOINT
from metaround.text import FilePath, read_bytes

if TYPE_CHECKING:
    from python_calamine import CalamineSheet


def sheet_records(path: FilePath) -> Iterator[tuple[int, str]]:
    """Number the rows of the workbook's one visible sheet that holds a table."""
    import python_calamine as calamine

    data = read_bytes(path)
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            size = sum(member.file_size for member in archive.infolist())
        require_at_most(size, MAX_FILE_BYTES, f"Unpacked bytes in {path}")
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = [
            book.get_sheet_by_name(about.name, load_merged_cells=False)
            for about in book.sheets_metadata
            if about.visible == calamine.SheetVisibleEnum.Visible
            and about.typ == calamine.SheetTypeEnum.WorkSheet
        ]
    except (calamine.CalamineError, zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise MetaroundError(f"{path} is not a whole xlsx workbook: {error}.") from error
    sheets = [sheet for sheet in sheets if sheet.start is not None]
    if len(sheets) > 1:
        sheets = [sheet for sheet in sheets if not _is_prose(sheet)] or sheets
    if len(sheets) > 1:
        names = listed([sheet.name for sheet in sheets])
        raise MetaroundError(f"{path} has several sheets: {names}. Hide or remove all but one.")
    for sheet in sheets:
        first = sheet.start[0] + 1 if sheet.start else 1
        for line, row in enumerate(sheet.to_python(), first):
            yield line, JOINT.join(map(_text, row))


def _is_prose(sheet: "CalamineSheet") -> bool:
    """Whether a sheet is one column of text, as notes on the data are."""
    return sheet.width == 1 and not any(is_number(_text(row[0])) for row in sheet.to_python())


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return str(cell).replace(JOINT, " ")
