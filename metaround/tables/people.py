"""Which column names the people of a table, and whether anyone is in it twice."""

import re
from collections.abc import Hashable, Sequence

from metaround.labels import fold, listed
from metaround.tables.columns import Columns
from metaround.tables.names import is_unknown, words_of
from metaround.tables.spelling import people_in, require_no_totals
from metaround.tables.table import Table
from metaround.text import quoted

_NAMING = re.compile(r"(.*[_ ])?id|(full[_ ])?names?|person|people")
_ROLE = (
    "person|participant|respondent|applicant|candidate|student|pupil|member|employee|staff|worker"
    "|user|voter|volunteer|citizen|customer|patient|contact"
)
# Titles, as `words_of` gives them.
_OWN_ID = re.compile(rf"(({_ROLE}) ?)?(id|uuid|ref|reference|username)|({_ROLE})( (no|nr|number))?")
_SHARED_ID = re.compile(
    r"(house\w*|hh|home|family|address|team|group|class|school|site|region|area|ward|district"
    r"|city|country|department|dept|org\w*|company|category|batch|wave|survey|form) id"
)
_EMAIL = re.compile(r"(.* )?e ?mail( address)?")
_PHONE = re.compile("phone|mobile")
_FEATURE = re.compile(r"(.* )?(age|year|date|time|timestamp|city|town|postcode|zip|address|score)")


def people_of(columns: Columns, features: Sequence[int]) -> tuple[list[Hashable], int | None]:
    """The people's names and their column; without such a column, numbers from 1.

    `features` are the columns that the caller has taken.
    """
    table = columns.table
    column = columns.chosen("id")
    if column is None:
        column = _naming_column(columns, headed=bool(features))
        require_nobody_twice(columns, column, features)
    if column is None:
        require_no_totals(table, table.column(0))
        return [*range(1, len(table) + 1)], None
    return [*distinct_names(table, column)], column


def distinct_names(table: Table, column: int) -> list[str]:
    """The names in `column`, of which each may have one row."""
    names = people_in(table, column)
    if (repeat := _first_repeat(names)) is not None:
        raise table.error(
            repeat,
            f"{quoted(names[repeat])} is listed twice, also on line "
            f"{table.lines[names.index(names[repeat])]}. Keep one row, or name another column "
            "with --id.",
        )
    return names


def is_email(title: str) -> bool:
    return _EMAIL.fullmatch(words_of(title)) is not None


def is_own_id(title: str) -> bool:
    """Whether no two people can have the same value under `title`."""
    return _OWN_ID.fullmatch(words_of(title)) is not None


def _naming_column(columns: Columns, *, headed: bool) -> int | None:
    """Take the column of identifiers; failing that the first, if it could be one."""
    table = columns.table
    titles = {j: fold(table.header[j]) for j in columns.left}
    ids = [j for j, title in titles.items() if title == "id"]
    if ids := ids or [j for j, title in titles.items() if _NAMING.fullmatch(title)]:
        return columns.take(next((j for j in ids if _is_distinct(table.column(j))), ids[0]))
    # A title such as "first name" shows that there is a header, though its cells may repeat.
    telling = (t.endswith("name") or is_email(t) or is_own_id(t) for t in titles.values())
    if not headed and not any(telling):
        raise table.error(
            None,
            f"{listed(table.header)} could be a header or the first person. "
            "Add a header that calls the people's column name or id, or give --id.",
        )
    return columns.take(0) if 0 in titles and _is_distinct(table.column(0)) else None


def require_nobody_twice(columns: Columns, naming: int | None, features: Sequence[int]) -> None:
    """Refuse a repeat, in a column that is left, which suggests one person on two rows."""
    table = columns.table
    everyone = range(len(table.header))
    name_parts = [j for j in everyone if fold(table.header[j]).endswith("name")]
    # A real identifier tells apart those who share an e-mail address. A row's number does not.
    title = "" if naming is None else table.header[naming]
    identified = naming is not None and (is_own_id(title) or words_of(title).endswith(" id"))
    if naming is not None and table.column(naming) == [str(i + 1) for i in range(len(table))]:
        identified = False
        _require_entries(table, naming, name_parts)
    for j in columns.left:
        title, words = table.header[j], words_of(table.header[j])
        if is_own_id(title) or (is_email(title) and not identified):
            _require_once(table, [j])
        elif name_parts and (is_email(title) or (_PHONE.search(words) and not identified)):
            _require_once(table, [j, *name_parts])
        elif words.endswith(" id") and not _SHARED_ID.fullmatch(words):
            if not identified and _distinct_share(table, j) > 1 / 2:
                _require_once(table, [j])
        elif j == 0 and naming is None and j not in name_parts and _could_name(table):
            _require_once(table, [j, *features])
    if naming is None and len(name_parts) > 1:
        _require_once(table, [*name_parts, *features])


def _could_name(table: Table) -> bool:
    """Whether the first column would name the people, but for a few repeats."""
    return not _FEATURE.fullmatch(words_of(table.header[0])) and _distinct_share(table, 0) >= 3 / 4


def _require_entries(table: Table, naming: int, name_parts: list[int]) -> None:
    """Refuse a row that a template numbered, and that nobody filled in."""
    for i, row in enumerate(table.rows() if name_parts else ()):
        if all(fold(cell) in ("", "false") for j, cell in enumerate(row) if j != naming):
            table.doubt(i, f"the row {quoted(row[naming])} has no name. Fill it in, or remove it.")


def _require_once(table: Table, columns: list[int]) -> None:
    """Refuse two rows that agree in all of `columns`, unless the first is unknown."""
    rows = table.select(columns).rows()
    keys = [None if is_unknown(row[0]) else tuple(map(fold, row)) for row in rows]
    if (repeat := _first_repeat(keys)) is not None:
        title, cell = quoted(table.header[columns[0]]), table.row(repeat)[columns[0]]
        table.doubt(
            repeat,
            f"{quoted(cell)} in column {title} is also on line "
            f"{table.lines[keys.index(keys[repeat])]}, so one person may be listed twice. Keep "
            f"one row; or, if they are two people, give --ignore {title}.",
        )


def _first_repeat(keys: Sequence[Hashable | None]) -> int | None:
    seen = set()
    for i, key in enumerate(keys):
        if key is not None and key in seen:
            return i
        seen.add(key)
    return None


def _distinct_share(table: Table, column: int) -> float:
    return len(set(table.column(column))) / len(table)


def _is_distinct(cells: list[str]) -> bool:
    return all(cells) and len(set(cells)) == len(cells)
