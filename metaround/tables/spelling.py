"""Accounting for the rows of a table whose names no other file can be checked against."""

import re
from collections.abc import Iterable

import numpy as np

from metaround.arrays import Vector
from metaround.labels import fold
from metaround.tables.names import is_summary, is_total
from metaround.tables.numbers import is_error
from metaround.tables.table import Table
from metaround.text import quoted

_HINT_OF_SUM = re.compile(
    r"\b(total|totaal|sum|somm?[ae]?\b|(ins)?gesamt|razem|alle?\b|overall)|[Σ∑]|^$", re.IGNORECASE
)
_UNTICKED = ("", "false", "falsch", "faux", "falso", "☐", "-")


def require_one_spelling(table: Table, names: Iterable[str]) -> None:
    """Refuse a second spelling of a name, which would add a person, node or set silently.

    A single letter is a symbol, so a and A may differ.
    """
    first: dict[str, str] = {}
    for name in dict.fromkeys(names):
        key = name if len(name) == 1 else fold(name).removesuffix(".")
        if (other := first.setdefault(key, name)) != name:
            whole = re.compile(rf"(?<!\w){re.escape(name)}(?![\w.])")  # A cell may list several.
            rows = (i for i, row in enumerate(table.rows()) if any(map(whole.search, row)))
            table.doubt(
                next(rows, None),
                f"{quoted(name)} may or may not be {quoted(other)}. Spell them alike, or apart.",
            )


def people_in(table: Table, column: int) -> list[str]:
    """The names in `column`, each in one spelling, and none that of a row of totals."""
    names = table.names(column)
    require_one_spelling(table.select([column]), names)
    require_no_totals(table, names)
    return names


def require_no_totals(table: Table, names: list[str]) -> None:
    """Refuse totals and subtotals anywhere, and in the last row any other summary."""
    totals = [name for name in dict.fromkeys(names) if is_total(name)]
    for name in totals or filter(is_summary, names[-1:]):
        table.doubt(names.index(name), f"{quoted(name)} looks like a row of totals. Remove it.")


def sums_up(name: str, numbers: Vector) -> bool:
    """Whether the last row of `numbers`, which is called `name`, is the sum of the others.

    In a small table that happens by chance, so there the name must hint at it.
    """
    given = ~np.isnan(numbers[-1])
    last, others = numbers[-1, given], numbers[:-1, given]
    if not last.any() or not np.allclose(last, np.nansum(others, axis=0), rtol=1e-3):
        return False
    if _HINT_OF_SUM.search(name):
        return len(others) > 1 or "all" not in name.lower()
    return min(others.shape) >= 3 and bool((np.count_nonzero(others > 0, axis=0) > 1).all())


def without_filler(table: Table) -> Table:
    """Skip the rows that hold only what a template put there, and repeats of the header.

    Filler starts with an empty cell, and has nothing but unticked boxes and idle formulas.
    """
    if table.file.inputs.trusting or not len(table):
        return table
    skipped = set()
    headed = table.header_line != table.lines[0]
    for i, first in enumerate(table.column(0)):
        if first and first != table.header[0]:
            continue
        row = table.row(i)
        idle = ("0",) if row.count("") > 1 else ()
        unused = all(fold(cell) in _UNTICKED + idle or is_error(cell) for cell in row)
        if unused or (headed and row == table.header):
            skipped.add(i)
    if not skipped:
        return table
    table.file.skipped.update(table.lines[i] for i in skipped)
    return table.take([i for i in range(len(table)) if i not in skipped])
