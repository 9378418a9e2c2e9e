"""Tables that relate two names a row, such as the edges of a graph."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from metaround.arrays import Vector
from metaround.labels import fold, listed
from metaround.tables.cells import amounts, is_list
from metaround.tables.columns import Columns, is_harmless, is_remark, require_cost, require_gain
from metaround.tables.layout import read_grid
from metaround.tables.names import COST_WORDS, is_unnamed, title_of
from metaround.tables.numbers import is_number, is_whole
from metaround.tables.report import say_read
from metaround.tables.spelling import require_no_totals, require_one_spelling, without_filler
from metaround.tables.table import Table
from metaround.text import FilePath, counted, quoted

SOURCES = ("source", "from", "tail", "origin", "start", "src", "node1", "left", "u")
_TARGETS = ("target", "to", "head", "destination", "end", "dst", "node2", "right", "v")
_WEIGHTS = ("weight", *COST_WORDS, "gain", "score", "time", "w")
_DECISIVE = ("weight", "cost")  # Of several columns of numbers, one so called is the one to use.


@dataclass(frozen=True, eq=False)
class Edges:
    """An edge list in the file's order; `weights` is None if the file gives none."""

    sources: list[str]
    targets: list[str]
    weights: Vector | None
    lines: list[int]


class Pairs(NamedTuple):
    """A table's two columns of names and its column of numbers. `columns` has the rest."""

    columns: Columns
    first: int
    second: int
    value: int | None

    @property
    def value_is_decisive(self) -> bool:
        titles = [title_of(title) for title in self.columns.table.header]
        rivals = [j for j in self.columns.left if titles[j] in _DECISIVE]
        return self.value is not None and titles[self.value] in _DECISIVE and not rivals

    def say(self, what: str, more_is_better: bool | None) -> None:
        table = self.columns.table
        names = [table.header[self.first], table.header[self.second]]
        if self.value is not None and more_is_better is None:  # The problem has no use for them.
            table.file.ignored[table.header[self.value]] = None
        if self.value is None or more_is_better is None:
            say_read(table.file, f"{what}, without numbers", names=names)
        else:
            numbers = [table.header[self.value]]
            say_read(table.file, what, names=names, numbers=numbers, more_is_better=more_is_better)


def read_edges(
    path: FilePath, *, more_is_better: bool | None = None, refuse_costs: bool = False
) -> Edges:
    """Read rows of source, target and, optionally, weight.

    `refuse_costs` is for a problem that seeks gains, and that a user may expect to seek low costs.
    """
    grid = read_grid(path, expected=(*SOURCES[:-1], *_TARGETS[:-1], *COST_WORDS))
    pairs = pair_columns(grid, SOURCES, _TARGETS, _WEIGHTS)
    columns, first, second, weight = pairs
    table = columns.table
    sources, targets = table.names(first), table.names(second)
    for names in (sources, targets):
        require_no_totals(table, names)
        require_no_lists(table, names)
    require_one_spelling(table.select([first, second]), [*sources, *targets])
    if more_is_better is False and weight is not None:
        require_cost(table, table.header[weight])
    if refuse_costs and weight is not None:
        require_gain(table, table.header[weight])
    nodes = {*sources, *targets}
    columns.settle(nodes, spare_numbers=pairs.value_is_decisive)
    weights = None if weight is None else amounts(table, weight)
    pairs.say(f"{counted(len(table), 'edge')} on {counted(len(nodes), 'node')}", more_is_better)
    return Edges(sources, targets, weights, table.lines)


def require_no_lists(table: Table, names: list[str]) -> None:
    """Refuse a cell that lists several names where one is due."""
    for name in dict.fromkeys(names):
        if is_list(name) and not name.startswith("("):  # A point of a grid is called (1, 2).
            table.doubt(
                names.index(name), f"{quoted(name)} looks like a list. Give each pair its own row."
            )


def pair_columns(
    grid: Table, firsts: Sequence[str], seconds: Sequence[str], values: Sequence[str]
) -> Pairs:
    """Find the columns as the user chose them, else by title, else by place."""
    wanted = f"{firsts[0]},{seconds[0]}"
    headed = _has_header(grid, firsts, seconds)
    table = without_filler(grid.with_header() if headed else grid).without_index()
    if len(table.header) < 2 or not len(table):
        raise table.error(None, f"expected rows of two names, under a header such as {wanted}.")
    columns = Columns(table)
    value = columns.chosen("value")
    first, second = columns.named("id", *firsts), columns.titled(*seconds)
    value = columns.titled(*values) if value is None else value
    untitled = (first is None) + (second is None)
    if len(columns.left) < untitled:
        raise table.error(None, f"expected two columns of names, called {wanted}.")
    first = columns.take(columns.left[0]) if first is None else first
    second = columns.take(columns.left[0]) if second is None else second
    value = columns.only_numbers() if value is None else value
    rest = [table.header[j] for j in columns.left]
    # Where place alone decides, one column more could have shifted the others.
    shifted = any(is_harmless(table.header[j]) for j in (first, second)) and bool(rest)
    if untitled and (shifted or not all(map(is_remark, rest))):
        raise table.error(
            None,
            f"it is unclear what the columns {listed(table.header)} hold. Call the ones to read "
            f"{wanted},{values[0]}, or leave out the others with --ignore.",
        )
    return Pairs(columns, first, second, value)


def _has_header(grid: Table, firsts: Sequence[str], seconds: Sequence[str]) -> bool:
    top = grid.row(0)
    if len(top) < 2 or is_unnamed(top[0]) or grid.file.ignored:
        return True
    if any(map(is_number, top)) or not all(top[:2]):
        return False
    titles = [fold(cell) for cell in top if fold(cell) in (*firsts, *seconds)]
    if len(titles) > 1 and min(map(len, titles)) > 1:
        return True
    below = {cell for j in range(2) for cell in grid.column(j)[1:]}
    if not below.isdisjoint(top[:2]) or not all(top):
        return False
    chosen = grid.file.inputs.chosen.get("id") in top
    if any(cell[0].isdigit() for cell in top[2:]):  # As in "10 min", which is no title.
        return False
    if len(top) > 2 or titles or chosen or all(map(is_whole, below)):
        return True
    raise grid.error(
        0,
        f"{listed(top)} could be a header or the first row. "
        f"Make the first line {firsts[0]},{seconds[0]}.",
    )
