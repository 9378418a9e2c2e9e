"""Columns of names that no other file can be checked against."""

from metaround.tables.names import fold
from metaround.tables.table import Table
from metaround.text import quoted


def people_in(table: Table, column: int) -> list[str]:
    """The names in `column`. A second spelling or a row of totals would add a person silently."""
    names, first = table.names(column), dict[str, str]()
    for name in dict.fromkeys(names):
        if (other := first.setdefault(fold(name), name)) != name:
            raise table.error(
                names.index(name),
                f"{quoted(name)} may or may not be {quoted(other)}. Spell them alike, or apart.",
            )
    if names and fold(names[-1]).rstrip(":") in ("total", "totals", "sum"):
        raise table.error(len(names) - 1, "this looks like a row of totals. Remove it.")
    return names
