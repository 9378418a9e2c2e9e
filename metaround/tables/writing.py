"""CSV that a spreadsheet shows and does not run."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

# Apostrophes are part of the pattern so that `unguard` undoes `guard` for every name.
_FORMULA = re.compile(r"'*\s*[=+\-@]")


def guard(name: str) -> str:
    """Put an apostrophe before text that a spreadsheet would take for a formula."""
    return "'" + name if _FORMULA.match(name) else name


def unguard(cell: str) -> str:
    """The name that `guard` wrote."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def csv_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A table as CSV. Pass numbers as numbers: a string is text, even if it reads "-1".

    >>> print(csv_text(["name", "x"], [("=1+1", -0.5)]), end="")
    name,x
    '=1+1,-0.5
    """
    text = io.StringIO()
    plain = csv.writer(text, lineterminator="\n")
    quoting = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    for row in (header, *rows):
        # Left bare, these would start a new cell in a spreadsheet that splits on them.
        risky = any(isinstance(cell, str) and re.search(r"[;|\t\r]", cell) for cell in row)
        (quoting if risky else plain).writerow(
            guard(cell) if isinstance(cell, str) else cell for cell in row
        )
    return text.getvalue()
