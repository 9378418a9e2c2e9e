"""Marks that allow or forbid the pairs of an assignment."""

import re

import numpy as np

from metaround.arrays import Mask
from metaround.tables import Table
from metaround.tables.cells import mark_of
from metaround.tables.names import words_of
from metaround.text import quoted

_ALLOWING = re.compile(r"(is )?(available|availability|allowed|eligible|qualified|possible|can)")
_FORBIDDING = re.compile(r"(is |has )?(unavailable|forbidden|blocked|excluded|conflicts?|coi)")


def allows(title: str) -> bool | None:
    """Whether a yes under `title` allows a pair or forbids it; None if the title does not say."""
    if _ALLOWING.fullmatch(words_of(title)):
        return True
    return False if _FORBIDDING.fullmatch(words_of(title)) else None


def permitted(marks: Table, title: str) -> Mask:
    """For each cell of `marks`, whether its pair is allowed.

    Where only yes or only no is written, an empty cell is the other. So x is yes only beside
    empty cells: beside a tick it could be a cross.
    """
    rows = list(marks.rows())
    meaning = {cell: mark_of(cell) for cell in {cell for row in rows for cell in row} - {""}}
    if {cell.lower() for cell in meaning} == {"x"}:
        meaning = dict.fromkeys(meaning, True)
    written = set(meaning.values())
    if not {True, False} <= written:
        meaning[""] = False in written
    for i, row in enumerate(rows):
        for column, cell in zip(map(quoted, marks.header), row, strict=True):
            if meaning.get(cell) is None:
                raise marks.error(
                    i,
                    f"{quoted(cell) if cell else 'the empty cell'} in column {column} is neither "
                    f"yes nor no. Write one of those, or give --ignore {column}.",
                )
    result = np.array([[meaning[cell] == allows(title) for cell in row] for row in rows])
    if not result.any():
        raise marks.error(None, f"the marks under {quoted(title)} rule out every pair.")
    return result
