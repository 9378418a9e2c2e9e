"""Cells that list several names, as people type them and as programs write them."""

import re
from collections import Counter

from metaround.tables.cells import is_list
from metaround.tables.numbers import is_error
from metaround.tables.table import Table
from metaround.text import quoted

_BRACKETS = re.compile(r"(?:frozenset|set|c)?(?:\(?\[(.*)\]\)?|\(?\{(.*)\}\)?|\((.*)\))", re.DOTALL)
_QUOTED = re.compile(r"'([^']*)'" r'|"([^"]*)"')
_GAP = re.compile("[;,|\n]")
_JOINING_WORD = re.compile(r"\s(and|&|\+|/)\s")


def lists_in(table: Table, column: int, *, titled: bool, one_row_each: bool) -> list[list[str]]:
    """The names in each cell of `column`.

    `titled` says that the title promises lists; `one_row_each`, that no set has a second row.
    """
    cells = table.column(column)
    trusting = table.file.inputs.trusting
    bracketed = not trusting and all(_BRACKETS.fullmatch(cell) for cell in cells if cell)
    if bracketed and (
        titled or (one_row_each and any(cell.startswith(("[", "{")) for cell in cells))
    ):
        separated = any(map(_GAP.search, cells))
        return [_inside_brackets(cell, separated) for cell in cells]
    if not titled and (trusting or not one_row_each or not any(map(is_list, cells))):
        _require_single(table, cells, table.header[column], one_row_each)
        return [[name] for name in table.names(column)]
    gap = _GAP if not trusting else re.compile("[;,|]")
    separated, slashed = any(map(gap.search, cells)), _share_a_part(cells, "/")
    for i, cell in enumerate(cells):
        joined = _JOINING_WORD.search(cell) or (slashed and "/" in cell)
        mixed = "," in cell and re.search("[;|]", cell)
        stray = is_error(cell) or _BRACKETS.fullmatch(cell)
        if mixed or stray or (not separated and one_row_each and joined):
            table.doubt(i, f"it is unclear what {quoted(cell)} lists. Write each list as a;b;c.")
    if separated:
        return [_parts(gap.split(cell)) for cell in cells]
    return [cell.split() if one_row_each else _parts([cell]) for cell in cells]


def _require_single(table: Table, cells: list[str], title: str, one_row_each: bool) -> None:
    """Refuse cells that may be lists, under a title that does not say so."""
    overlap = one_row_each and title.lower() != "item" and _share_a_part(cells, r"[\s,/+&]+")
    for cell in dict.fromkeys(cells):
        several = is_list(cell) and not cell.startswith("(")
        if several or (one_row_each and "," in cell) or (overlap and re.search(r"[\s/+&]", cell)):
            table.doubt(
                cells.index(cell),
                f"{quoted(cell)} in column {quoted(title)} could be one name or a list. "
                "Call a column of lists items, or give each member its own row.",
            )


def _share_a_part(cells: list[str], gap: str) -> bool:
    """Whether two different cells have a piece in common, as lists would."""
    pieces = Counter(piece for cell in set(cells) for piece in set(re.split(gap, cell)) if piece)
    return max(pieces.values(), default=0) > 1


def _inside_brackets(cell: str, separated: bool) -> list[str]:
    """Spaces part the names only where no cell has anything else between them."""
    found = _BRACKETS.fullmatch(cell)
    inside = "" if found is None else found[1] or found[2] or found[3] or ""
    if not _QUOTED.sub("", inside).strip(", \n"):
        return _parts([single or double for single, double in _QUOTED.findall(inside)])
    parts = _GAP.split(inside) if separated else inside.split()
    return _parts([part.strip().strip("'\"") for part in parts])


def _parts(pieces: list[str]) -> list[str]:
    return [piece.strip() for piece in pieces if piece.strip()]
