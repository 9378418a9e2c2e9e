"""Knapsacks and set packings from tables."""

import re

from metaround.errors import MetaroundError
from metaround.formats.source import Source
from metaround.problems.packing import Knapsack, SetPacking
from metaround.tables import Table, read_memberships, read_table, say_read
from metaround.tables.columns import Columns, is_harmless
from metaround.tables.names import title_of
from metaround.tables.numbers import is_number
from metaround.tables.people import distinct_names
from metaround.tables.spelling import sums_up, without_filler
from metaround.text import counted

_NAMES = ("item", "name", "project", "id")
_WEIGHTS = ("weight", "size", "cost")
_GAINS = ("value", "profit", "gain", "votes", "score", "benefit", "utility", "reward")


def read_set_packing(file: Source, *, capacity: float = 1) -> SetPacking:
    table = read_memberships(file.table, more_is_better=True)
    return SetPacking(table.sets, table.costs, capacity=capacity)


def read_items(file: Source, capacity: float | None) -> Knapsack:
    """A row an item, with its weight and perhaps its gain."""
    table = without_filler(read_table(file.table, expected=("item", "name", *_WEIGHTS, *_GAINS)))
    columns = Columns(table)
    name, gain = columns.chosen("id"), columns.named("value", *_GAINS)
    weight = columns.required(*_WEIGHTS)
    if capacity is None:
        raise MetaroundError("A table of items needs --capacity (capacity= in Python).")
    name = columns.titled(*_NAMES) if name is None else name
    if name is None and columns.left:
        name = columns.take(columns.left[0])
        if all(map(is_number, table.column(name))) and not is_harmless(table.header[name]):
            table.doubt(
                None,
                f"the column {table.header[name]!r} could hold names or amounts. Say which with "
                "--id or --value, or leave it out with --ignore.",
            )
    if gain is None and not all(is_harmless(table.header[j]) for j in columns.left):
        raise table.error(
            None,
            f"no column holds the gains. Call it {' or '.join(_GAINS[:3])}, or name it with "
            "--value. If each item gains 1, leave out the other columns with --ignore.",
        )
    if not len(table):
        raise table.error(None, "no items follow the header.")
    # Beside a weight and a gain, a cost is neither what fills the knapsack nor what is sought.
    if title_of(table.header[weight]) == "weight" and (cost := columns.titled("cost")) is not None:
        table.file.ignored[table.header[cost]] = None
    columns.settle()
    if name is not None:
        table = _without_sum(table, name, [weight] if gain is None else [weight, gain])
    names = None if name is None else distinct_names(table, name)
    weights = table.numbers(weight)
    gains = None if gain is None else table.numbers(gain)
    say_read(
        table.file,
        f"{counted(len(table), 'item')}, weighed by column {table.header[weight]!r}",
        names=() if name is None else [table.header[name]],
        numbers=() if gain is None else [table.header[gain]],
        more_is_better=None if gain is None else True,
    )
    return Knapsack(weights, capacity, gains, names=names)


def _without_sum(table: Table, name: int, numeric: list[int]) -> Table:
    """Skip a last row that is called a total, and is one."""
    last = table.column(name)[-1]
    if table.file.inputs.trusting and not re.search(r"\b(total|sum)", last.lower()):
        return table
    if not sums_up(last, table.select(numeric).matrix(allow_missing=True)):
        return table
    table.file.skipped.add(table.lines[-1])
    return table.take(range(len(table) - 1))
