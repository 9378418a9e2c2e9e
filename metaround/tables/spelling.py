"""Columns of names that no other file can be checked against."""

import re
from collections.abc import Iterable

from metaround.tables.names import fold, is_summary
from metaround.tables.table import Table
from metaround.text import quoted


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
            raise table.error(
                next(rows, None),
                f"{quoted(name)} may or may not be {quoted(other)}. Spell them alike, or apart.",
            )


def people_in(table: Table, column: int) -> list[str]:
    """The names in `column`, each in one spelling, and with no row of totals below them."""
    names = table.names(column)
    require_one_spelling(table.select([column]), names)
    if names and is_summary(names[-1]):
        raise table.error(len(names) - 1, "this looks like a row of totals. Remove it.")
    return names
