"""A panel from a table of people and a table of quotas."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from metaround.errors import MetaroundError
from metaround.formats.source import Source
from metaround.labels import Labels, fold, listed
from metaround.problems.quotas import Quotas
from metaround.problems.quotas.features import quota_fault
from metaround.problems.quotas.from_pandas import FEATURE_TITLES, VALUE_TITLES
from metaround.problems.quotas.households import rules_of
from metaround.tables import Table, read_table, say_read
from metaround.tables.columns import Columns
from metaround.tables.people import people_of
from metaround.tables.spelling import require_no_totals, without_filler
from metaround.text import FilePath, counted, quoted

_IDS = ("id", "name", "person")
_Bounds = dict[str, dict[str, tuple[float, ...]]]


def read_panel(
    file: Source,
    *,
    quotas: FilePath | None = None,
    size: int | None = None,
    one_per: Any = None,
) -> Quotas:
    """A row a person and a column a feature. Every value of a feature must have a quota.

    `size` may be left out where some feature's quotas fix it.
    """
    bounds = {} if quotas is None else _read_quotas(quotas)
    table = read_table(file.table, expected=(*_IDS, *bounds), spaces=bool(bounds))
    table = without_filler(table)
    if not len(table):
        raise table.error(None, "no people follow the header.")
    rules = rules_of(one_per, table.header)
    parts = [str(part) for rule in rules for part in rule]
    places = {feature: table.index(feature) for feature in (*bounds, *parts)}
    columns = Columns(table)
    naming = columns.chosen("id")
    columns.left = [j for j in range(len(table.header)) if j not in places.values() or j == naming]
    names, naming = people_of(columns, list(places.values()))
    columns.pass_over()  # Features that no rule is about.
    features = {part: _addresses(table, part) for part in parts}
    features |= {feature: _values(table, feature, list(bounds[feature])) for feature in bounds}
    people = {name: {f: cells[i] for f, cells in features.items()} for i, name in enumerate(names)}
    what = counted(len(names), "person", "people")
    what += "".join(f", one per {' and '.join(map(repr, rule))}" for rule in rules)
    say_read(table.file, what, names="their order" if naming is None else [table.header[naming]])
    if size is None:
        size = _fixed_size(bounds)
    spelled: list[tuple[Hashable, ...]] = [tuple(map(str, rule)) for rule in rules]
    return Quotas(people, size, bounds, one_per=spelled)


def _fixed_size(bounds: _Bounds) -> int:
    for quotas in bounds.values():
        low, high = (sum(ends[k] for ends in quotas.values()) for k in (0, 1))
        if low == high:
            return int(low)
    raise MetaroundError("Say how many to choose with --size (size= in Python).")


def _read_quotas(path: FilePath) -> _Bounds:
    table = without_filler(
        read_table(path, expected=(*FEATURE_TITLES, *VALUE_TITLES, "min", "max"))
    )
    columns = Columns(table)
    feature = columns.required(*reversed(FEATURE_TITLES))
    value = columns.required(*VALUE_TITLES)
    ends = [columns.required("min", "minimum"), columns.required("max", "maximum")]
    flexes = [columns.titled(f"{end}_flex", f"{end} flex", f"{end}-flex") for end in ("min", "max")]
    if not len(table):
        raise table.error(None, "no quotas follow the header.")
    require_no_totals(table, table.column(feature))
    require_no_totals(table, table.column(value))
    for j in ends:
        if any("%" in cell for cell in (table.header[j], *table.column(j))):
            table.doubt(None, f"{quoted(table.header[j])} has percentages. Give numbers of people.")
    columns.settle(spare_numbers=True)
    absent = np.full(len(table), np.nan)
    flex = [absent if j is None else table.numbers(j, allow_missing=True) for j in flexes]
    limits = np.column_stack([table.select(ends).matrix(), *flex]).tolist()

    bounds: _Bounds = {}
    spelling: dict[str, str] = {}
    title = ""
    for i, (cell, name) in enumerate(zip(table.column(feature), table.column(value), strict=True)):
        if not cell and not (title and name):
            raise table.error(i, f"the name in column {quoted(table.header[feature])} is missing.")
        title = cell or title  # A feature may be named once, above its values.
        values = bounds.setdefault(spelling.setdefault(fold(title), title), {})
        if fault := quota_fault(limits[i][0], limits[i][1], name in values):
            raise table.error(i, f"the quota for {quoted(title)} = {quoted(name)} {fault}.")
        values[name] = tuple(limits[i])
    say_read(
        table.file,
        f"{counted(len(table), 'quota')} on {counted(len(bounds), 'feature')}",
        names=[table.header[feature], table.header[value]],
        numbers=[table.header[j] for j in (*ends, *flexes) if j is not None],
    )
    return bounds


def _addresses(table: Table, feature: str) -> list[str]:
    cells = table.column(feature)
    if table.file.inputs.trusting:  # Then equal cells are one address, whatever they say.
        return [fold(cell).encode().hex() for cell in cells]
    return cells


def _values(table: Table, feature: str, known: list[str]) -> list[str]:
    """Each person's value, as the quotas spell it."""
    labels, cells = Labels(known), table.column(feature)
    spelling = {}
    for cell in dict.fromkeys(cells):
        if (i := labels.find_cells(cell)) is None:
            how = "" if cell else f", as in {feature},,0,1"
            raise table.error(
                cells.index(cell),
                f"{quoted(feature)} is {quoted(cell) if cell else 'empty'}, but the quotas list "
                f"only {listed(known)}. Correct it, or add a quota for it{how}.",
            )
        spelling[cell] = known[i]
    return [spelling[cell] for cell in cells]
