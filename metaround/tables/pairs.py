"""Tables that relate two names a row: the edges of a graph, and the members of sets."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from metaround.arrays import Vector
from metaround.tables.layout import read_grid
from metaround.tables.matching import require_distinct
from metaround.tables.names import COST_WORDS, fold, is_unnamed, listed, title_of
from metaround.tables.numbers import is_missing, is_number, is_whole, parse_number
from metaround.tables.spelling import people_in, require_one_spelling
from metaround.tables.table import Table
from metaround.text import FilePath, quoted

_SOURCES = ("source", "from", "tail", "origin", "start", "src", "node1", "left", "u")
_TARGETS = ("target", "to", "head", "destination", "end", "dst", "node2", "right", "v")
_WEIGHTS = ("weight", *COST_WORDS, "gain", "score", "time", "w")
_NO_VALUES = ("", "id", "year", "date")  # Titles of numbers that are never weights.
_SETS = ("set", "sets", "subset", "group")
_ITEM_LISTS = ("items", "elements", "members", "covers")
_ITEMS = ("item", "element", "member", *_ITEM_LISTS)
_REMARKS = ("remark", "remarks", "note", "notes", "comment", "comments", "description")
_TICKS = {
    **dict.fromkeys(("1", "1.0", "1,0", "x", "y", "yes", "true", "✓"), True),
    **dict.fromkeys(("0", "0.0", "0,0", "", "n", "no", "false", "-"), False),
}


@dataclass(frozen=True, eq=False)
class Edges:
    """An edge list in the file's order; `weights` is None if the file gives none."""

    sources: list[str]
    targets: list[str]
    weights: Vector | None
    lines: list[int]


@dataclass(frozen=True, eq=False)
class Memberships:
    """Each set's items and cost. `items` includes those that a matrix puts in no set."""

    sets: dict[str, list[str]]
    items: list[str]
    costs: dict[str, float] | None


def read_edges(path: FilePath) -> Edges:
    """Read rows of source, target and, optionally, weight."""
    grid = read_grid(path, expected=(*_SOURCES[:-1], *_TARGETS[:-1], *COST_WORDS))
    table, first, second, weight = _pair_columns(grid, _SOURCES, _TARGETS, _WEIGHTS)
    weights = None if weight is None else table.numbers(weight)
    sources, targets = table.names(first), table.names(second)
    require_one_spelling(table.select([first, second]), [*sources, *targets])
    return Edges(sources, targets, weights, table.lines)


def read_memberships(path: FilePath) -> Memberships:
    """Read rows of set, item and, optionally, cost; or a 0/1 matrix of sets and items."""
    grid = read_grid(path, expected=(*_SETS, *_ITEMS, *COST_WORDS))
    if (matrix := _as_matrix(grid)) is not None:
        return _matrix(matrix)
    table, first, second, cost = _pair_columns(grid, _SETS, _ITEMS, COST_WORDS)
    names, gap = people_in(table, first), None
    if fold(table.header[second]) in _ITEM_LISTS:
        cells = table.column(second)
        if any(re.search("[;,|]", cell) for cell in cells):
            gap = "[;,|]"
        elif len(set(names)) == len(names):
            gap = r"\s+"
    else:
        cells = table.names(second)
    members: dict[str, dict[str, None]] = {name: {} for name in names}
    items: dict[str, None] = {}
    for name, cell in zip(names, cells, strict=True):
        for item in filter(None, map(str.strip, re.split(gap, cell)) if gap else [cell]):
            members[name][item] = items[item] = None
    require_one_spelling(table.select([second]), items)
    costs = None if cost is None else _set_costs(table, names, cost)
    return Memberships({name: list(found) for name, found in members.items()}, list(items), costs)


def _pair_columns(
    grid: Table, firsts: Sequence[str], seconds: Sequence[str], values: Sequence[str]
) -> tuple[Table, int, int, int | None]:
    """The table, its two columns of names and its column of numbers: by title, else by place."""
    wanted = f"{firsts[0]},{seconds[0]}"
    table = grid.with_header().without_index() if _has_header(grid, firsts, seconds) else grid
    if len(table.header) < 2 or not len(table):
        raise table.error(None, f"expected rows of two names, under a header such as {wanted}.")
    first, second = table.find(*firsts), table.find(*seconds)
    value = table.find(*values)
    rest = [j for j in range(len(table.header)) if j not in (first, second, value)]
    if len(rest) < (first is None) + (second is None):
        raise table.error(None, f"expected two columns of names, called {wanted}.")
    by_title = first is not None and second is not None
    first = rest.pop(0) if first is None else first
    second = rest.pop(0) if second is None else second
    if value is None:
        sample = list(islice(table.rows(), 200))
        numeric = [j for j in rest if any(is_number(row[j]) for row in sample)]
        candidates = [j for j in numeric if fold(table.header[j]) not in _NO_VALUES]
    elif title_of(table.header[value]) in ("weight", "cost"):
        candidates = [value]
    else:  # Of a length and a time, say, neither is plainly the one to use.
        candidates = [value, *(j for j in rest if title_of(table.header[j]) in values)]
    if len(candidates) > 1 or (not by_title and not set(rest) <= set(candidates)):
        raise table.error(
            None,
            f"it is unclear what the columns {listed(table.header)} hold. "
            f"Call the ones to read {wanted},{values[0]}.",
        )
    return table, first, second, candidates[0] if candidates else None


def _has_header(grid: Table, firsts: Sequence[str], seconds: Sequence[str]) -> bool:
    top = grid.row(0)
    if len(top) < 2 or is_unnamed(top[0]):
        return True
    if any(map(is_number, top)) or not all(top[:2]):
        return False
    titles = [fold(cell) for cell in top if fold(cell) in (*firsts, *seconds)]
    if len(titles) > 1 and min(map(len, titles)) > 1:
        return True
    below = {cell for j in range(2) for cell in grid.column(j)[1:]}
    if not below.isdisjoint(top[:2]) or not all(top):
        return False
    if len(top) > 2 or titles or all(map(is_whole, below)):
        return True
    raise grid.error(
        0,
        f"{listed(top)} could be a header or the first row. "
        f"Make the first line {firsts[0]},{seconds[0]}.",
    )


def _set_costs(table: Table, names: list[str], column: int) -> dict[str, float]:
    """A set's cost may stand on each of its rows, or on any one."""
    costs: dict[str, float] = {}
    for row, cost in enumerate(table.numbers(column, allow_missing=True).tolist()):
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
    top = [title_of(cell) for cell in grid.row(0)]
    titled = [j for j, title in enumerate(top) if title in _ITEMS + _SETS]
    side = titled[0] if titled else 0
    if len(grid) < 2 or len(top) < 3 or len(titled) > 1 or is_number(top[side]):
        return None

    def is_aside(j: int) -> bool:
        if top[j] in _REMARKS:
            return any(cell.lower() not in _TICKS for cell in grid.column(j)[1:])
        return j == 0 and is_unnamed(grid.row(0)[0])  # The index that pandas writes.

    across = [j for j in range(len(top)) if j != side and not is_aside(j)]
    ticked = [j for j in across if top[j] not in COST_WORDS]
    rows = [grid.row(i) for i in range(1, min(len(grid), 4))]
    rows = [row for row in rows if title_of(row[side]) not in COST_WORDS]
    if len(ticked) > 1 and any(all(row[j].lower() in _TICKS for j in ticked) for row in rows):
        return grid.with_header().select([side, *across])
    return None


def _matrix(table: Table) -> Memberships:
    corner, sides = fold(table.header[0]), people_in(table, 0)
    cost_column = table.find(*COST_WORDS)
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
    ticks = np.array([_ticks(body, i) for i in range(len(body))], dtype=bool)
    names, items = (down, body.header) if sets_down else (body.header, down)
    sets = {
        name: [items[i] for i in np.flatnonzero(row)]
        for name, row in zip(names, ticks if sets_down else ticks.T, strict=True)
    }
    costs = None
    if cost_column is not None:
        costs = table.numbers(cost_column)
    elif cost_row is not None:
        costs = across.take([cost_row]).matrix()[0]
    priced = None if costs is None else dict(zip(names, costs.tolist(), strict=True))
    return Memberships(sets, items, priced)


def _ticks(body: Table, i: int) -> list[bool]:
    ticks = []
    for title, cell in zip(body.header, body.row(i), strict=True):
        tick = _TICKS.get(cell.lower())
        if tick is None and (is_missing(cell) or parse_number(cell, ".") not in (0, 1)):
            raise body.error(i, f"{quoted(cell)} in column {quoted(title)} is not 0 or 1.")
        ticks.append(parse_number(cell, ".") == 1 if tick is None else tick)
    return ticks
