"""Tables of sets and their members: a row a member, a row a set, or a matrix of ticks."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from metaround.labels import fold
from metaround.tables.cells import amounts, mark_of
from metaround.tables.columns import Columns, is_identifier, is_remark, require_cost
from metaround.tables.edge_lists import pair_columns
from metaround.tables.layout import read_grid
from metaround.tables.lists import lists_in
from metaround.tables.names import COST_WORDS, is_summary, is_unnamed, title_of
from metaround.tables.numbers import is_number, parse_number
from metaround.tables.positions import require_distinct
from metaround.tables.report import say_read, side_and_header
from metaround.tables.spelling import people_in, require_one_spelling, without_filler
from metaround.tables.table import Table
from metaround.text import FilePath, counted, quoted

_SETS = ("set", "sets", "subset", "group")
_ITEM_LISTS = ("items", "elements", "members", "covers")
_ITEMS = ("item", "element", "member", *_ITEM_LISTS)
_TICKS = {"x": True, "": False, "-": False}  # Besides yes and no.


@dataclass(frozen=True, eq=False)
class Memberships:
    """Each set's items and cost. `items` includes those that a matrix puts in no set."""

    sets: dict[str, list[str]]
    items: list[str]
    costs: dict[str, float] | None


def read_memberships(path: FilePath, *, more_is_better: bool = False) -> Memberships:
    """Read rows of set, item and, optionally, cost; or a 0/1 matrix of sets and items."""
    grid = read_grid(path, expected=(*_SETS, *_ITEMS, *COST_WORDS))
    if (matrix := _as_matrix(grid)) is not None:
        return _matrix(matrix, more_is_better)
    pairs = pair_columns(grid, _SETS, _ITEMS, COST_WORDS)
    columns, first, second, cost = pairs
    table = columns.table
    names = people_in(table, first)
    titled, one_row_each = fold(table.header[second]) in _ITEM_LISTS, len(set(names)) == len(names)
    members: dict[str, dict[str, None]] = {name: {} for name in names}
    items: dict[str, None] = {}
    lists = lists_in(table, second, titled=titled, one_row_each=one_row_each)
    for name, listed in zip(names, lists, strict=True):
        for item in listed:
            members[name][item] = items[item] = None
    require_one_spelling(table.select([second]), items)
    if not more_is_better and cost is not None:
        require_cost(table, table.header[cost])
    columns.settle(items)
    costs = None if cost is None else _set_costs(table, names, cost)
    pairs.say(f"{counted(len(members), 'set')} of {counted(len(items), 'item')}", more_is_better)
    return Memberships({name: list(found) for name, found in members.items()}, list(items), costs)


def _set_costs(table: Table, names: list[str], column: int) -> dict[str, float]:
    """A set's cost may stand on each of its rows, or on any one."""
    costs: dict[str, float] = {}
    for row, cost in enumerate(amounts(table, column, allow_missing=True).tolist()):
        if cost == cost and costs.setdefault(names[row], cost) != cost:
            raise table.error(
                row, f"{quoted(names[row])} costs {cost:g} here, but {costs[names[row]]:g} above."
            )
    for row, name in enumerate(names):
        if name not in costs:
            raise table.error(row, f"the cost of {quoted(name)} is missing.")
    return {name: costs[name] for name in names}


def _as_matrix(grid: Table) -> Table | None:
    """If the grid is a matrix of ticks: that, with its names first and without any remarks."""
    titles, chosen = grid.row(0), grid.file.inputs.chosen
    top = [title_of(cell) for cell in titles]
    titled = [j for j, title in enumerate(top) if title in _ITEMS + _SETS]
    side = titled[0] if titled else 0
    if "id" in chosen and title_of(chosen["id"]) in top:
        side = top.index(title_of(chosen["id"]))
    if len(grid) < 2 or len(top) < 3 or len(titled) > 1 or is_number(top[side]):
        return None

    def is_aside(j: int) -> bool:
        if is_remark(top[j]) or is_identifier(top[j]):
            return any(_tick(cell) is None for cell in grid.column(j)[1:])
        return j == 0 and is_unnamed(titles[0])  # The index that pandas writes.

    across = [j for j in range(len(top)) if j != side and not is_aside(j)]
    costs = (*COST_WORDS, title_of(chosen.get("value", "cost")))
    ticked = [j for j in across if top[j] not in costs]
    rows = [grid.row(i) for i in range(1, min(len(grid), 4))]
    rows = [row for row in rows if title_of(row[side]) not in COST_WORDS]
    if len(ticked) < 2 or not any(all(_tick(row[j]) is not None for j in ticked) for row in rows):
        return None
    aside = sorted(set(range(len(top))) - {side, *across})
    grid.file.ignored.update(dict.fromkeys(titles[j] for j in aside))
    return without_filler(grid.with_header().select([side, *across]))


def _matrix(table: Table, more_is_better: bool) -> Memberships:
    corner, sides = fold(table.header[0]), people_in(table, 0)
    columns = Columns(table)
    columns.chosen("id")
    cost_column = columns.named("value", *COST_WORDS)
    cost_row = next((i for i, side in enumerate(sides) if title_of(side) in COST_WORDS), None)
    sets_down = corner in _SETS or (corner not in _ITEMS and cost_column is not None)
    if not sets_down and corner not in _ITEMS and cost_row is None:
        raise table.error(
            None,
            "it is unclear whether a row is a set or an item. Call the first column set or item.",
        )
    cost_column, cost_row = (cost_column, None) if sets_down else (None, cost_row)
    across = table.select([j for j in range(1, len(table.header)) if j != cost_column])
    rows = [i for i in range(len(table)) if i != cost_row]
    down, body = [sides[i] for i in rows], across.take(rows)
    require_distinct(body, down)
    if body.header and is_summary(body.header[-1]):
        table.doubt(None, f"{quoted(body.header[-1])} looks like totals. Drop it with --ignore.")
    ticks = np.array([_ticks(body, i) for i in range(len(body))], dtype=bool)
    names, items = (down, body.header) if sets_down else (body.header, down)
    sets = {
        name: [items[i] for i in np.flatnonzero(row)]
        for name, row in zip(names, ticks if sets_down else ticks.T, strict=True)
    }
    costs, numbers = None, ""
    if cost_column is not None:
        costs, numbers = amounts(table, cost_column), f"column {quoted(table.header[cost_column])}"
    elif cost_row is not None:
        costs, numbers = across.take([cost_row]).matrix()[0], f"row {quoted(sides[cost_row])}"
    say_read(
        table.file,
        f"{counted(len(names), 'set')} of {counted(len(items), 'item')}",
        names=side_and_header(table.header[0]),
        numbers=numbers,
        more_is_better=more_is_better if numbers else None,
    )
    priced = None if costs is None else dict(zip(names, costs.tolist(), strict=True))
    return Memberships(sets, items, priced)


def _ticks(body: Table, i: int) -> list[bool]:
    ticks = []
    for title, cell in zip(body.header, body.row(i), strict=True):
        if (tick := _tick(cell)) is None:
            raise body.error(
                i,
                f"{quoted(cell)} in column {quoted(title)} is not 0 or 1. If the column holds the "
                "costs, name it with --value; if something else, leave it out with --ignore.",
            )
        ticks.append(tick)
    return ticks


@lru_cache(maxsize=64)
def _tick(cell: str) -> bool | None:
    if (number := parse_number(cell, ".")) in (0, 1):
        return number == 1
    return _TICKS.get(cell.lower(), mark_of(cell))
