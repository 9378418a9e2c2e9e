"""Saying what was read, so that a user sees a misreading before its result."""

import logging
from collections.abc import Sequence

from metaround.tables.inputs import TableFile
from metaround.text import quoted, shortened


def say_read(
    file: TableFile,
    what: str,
    *,
    names: Sequence[str] | str = (),
    numbers: Sequence[str] | str = (),
    more_is_better: bool | None = None,
) -> None:
    """Log one line, which the commands show on standard error.

    `names` and `numbers` are each a list of column titles, or a phrase such as "the header".
    """
    parts = [what]
    if names:
        parts.append(f"names from {_columns(names)}")
    if numbers:
        parts.append(f"numbers from {_columns(numbers)}")
    if more_is_better is not None:
        parts.append("more is better" if more_is_better else "less is better")
    if file.ignored:
        parts.append(f"ignored {_columns(list(file.ignored))}")
    if file.skipped:
        lines = shortened([str(line) for line in sorted(file.skipped)], 5)
        parts.append(f"skipped {'line' if len(file.skipped) == 1 else 'lines'} {lines}")
    sheet = "" if file.sheet is None else f", sheet {quoted(file.sheet)}"
    logging.getLogger("metaround").info("Read %s%s: %s.", file, sheet, "; ".join(parts))
    file.said = True


def side_and_header(corner: str) -> str:
    """Where the names of a matrix are."""
    return f"column {quoted(corner)} and the header" if corner else "the side and the header"


def _columns(titles: Sequence[str] | str) -> str:
    if isinstance(titles, str):
        return titles
    shown = [quoted(title) if title else "(no title)" for title in titles]
    return f"{'column' if len(shown) == 1 else 'columns'} {shortened(shown, 40)}"
