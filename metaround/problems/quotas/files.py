"""A panel from a table of people and a table of quotas."""

import re
from collections.abc import Hashable

from metaround.errors import MetaroundError
from metaround.problems.quotas import Quotas
from metaround.problems.quotas.people import FEATURE_TITLES, VALUE_TITLES, quota_fault
from metaround.problems.source import Source
from metaround.tables import Table, read_table
from metaround.tables.matching import require_distinct
from metaround.tables.names import Labels, fold, listed
from metaround.tables.spelling import people_in
from metaround.text import FilePath, quoted

_IDS = ("id", "name", "person")
_IDENTIFIER = re.compile(r"(.*[_ ])?id|(full[_ ])?names?|person|people")
_NAME_PART = re.compile(r"name$")  # As in "first name", which shows a header but may repeat.
_Bounds = dict[str, dict[str, tuple[int, int]]]


def read_panel(
    file: Source,
    *,
    quotas: FilePath | None = None,
    size: int | None = None,
    one_per: str | None = None,
) -> Quotas:
    """A row a person and a column a feature. Every value of a feature must have a quota.

    `size` may be left out where some feature's quotas fix it.
    """
    bounds = {} if quotas is None else _read_quotas(quotas)
    table = read_table(file.table, expected=(*_IDS, *bounds), spaces=bool(bounds))
    if not len(table):
        raise table.error(None, "no people follow the header.")
    columns = {feature: _values(table, feature, list(bounds[feature])) for feature in bounds}
    if one_per is not None:
        columns[one_per] = [fold(cell) for cell in table.column(one_per)]
    names = _names(table, [table.index(feature) for feature in columns])
    people = {name: {f: cells[i] for f, cells in columns.items()} for i, name in enumerate(names)}
    if size is None:
        totals = [
            [sum(ends) for ends in zip(*each.values(), strict=True)] for each in bounds.values()
        ]
        if not (fixed := [low for low, high in totals if low == high]):
            raise MetaroundError("Say how many to choose with --size (size= in Python).")
        size = fixed[0]
    return Quotas(people, size, bounds, one_per=one_per)


def _read_quotas(path: FilePath) -> _Bounds:
    table = read_table(path, expected=(*FEATURE_TITLES, *VALUE_TITLES, "min", "max"))
    feature = table.index(*reversed(FEATURE_TITLES))
    value = table.index(*(title for title in VALUE_TITLES if table.find(title) != feature))
    ends = table.select([table.index("min", "minimum"), table.index("max", "maximum")]).matrix()
    if not len(table):
        raise table.error(None, "no quotas follow the header.")
    bounds: _Bounds = {}
    spelling: dict[str, str] = {}
    rows = zip(table.names(feature), table.names(value), ends.tolist(), strict=True)
    for i, (title, name, (low, high)) in enumerate(rows):
        values = bounds.setdefault(spelling.setdefault(fold(title), title), {})
        if fault := quota_fault(low, high, name in values):
            raise table.error(i, f"the quota for {quoted(title)} = {quoted(name)} {fault}.")
        values[name] = (int(low), int(high))
    return bounds


def _values(table: Table, feature: str, known: list[str]) -> list[str]:
    """Each person's value, as the quotas spell it."""
    labels, cells = Labels(known), table.column(feature)
    spelling = {}
    for cell in dict.fromkeys(cells):
        if (i := labels.find(cell)) is None:
            raise table.error(
                cells.index(cell),
                f"{quoted(feature)} is {quoted(cell) if cell else 'empty'}, but the quotas list "
                f"only {listed(known)}. Correct it, or add a quota for it.",
            )
        spelling[cell] = known[i]
    return [spelling[cell] for cell in cells]


def _names(table: Table, features: list[int]) -> list[Hashable]:
    """The column of identifiers; failing that the first, if it could be one; or numbers from 1."""
    titles = {j: fold(title) for j, title in enumerate(table.header) if j not in features}
    ids = [j for j, title in titles.items() if title == "id"]
    if ids := ids or [j for j, title in titles.items() if _IDENTIFIER.fullmatch(title)]:
        j = next((j for j in ids if _is_distinct(table.column(j))), ids[0])
        require_distinct(table.select([j]), names := people_in(table, j))
        return [*names]
    if not features and not any(map(_NAME_PART.search, titles.values())):
        raise table.error(
            None,
            f"{listed(table.header)} could be a header or the first person. "
            "Add a header that calls the people's column name or id.",
        )
    distinct = 0 in titles and _is_distinct(table.column(0))
    return [*table.column(0)] if distinct else [*range(1, len(table) + 1)]


def _is_distinct(cells: list[str]) -> bool:
    return all(cells) and len(set(cells)) == len(cells)
