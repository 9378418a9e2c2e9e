"""Knapsacks and set packings from tables."""

import re

import numpy as np

from metaround.errors import MetaroundError
from metaround.problems.packing import Knapsack, SetPacking
from metaround.problems.source import Source

_WEIGHTS = ("weight", "size", "cost")
_GAINS = ("value", "profit", "gain", "votes", "score")


def read_set_packing(file: Source, *, capacity: float = 1) -> SetPacking:
    from metaround.tables import read_memberships

    table = read_memberships(file.table)
    return SetPacking(table.sets, table.costs, capacity=capacity)


def read_items(file: Source, capacity: float | None) -> Knapsack:
    from metaround.tables import read_table

    table = read_table(file.table, expected=("item", "name", *_WEIGHTS, *_GAINS))
    weight, gain = table.index(*_WEIGHTS), table.find(*_GAINS)
    if capacity is None:
        raise MetaroundError("A table of items needs --capacity (capacity= in Python).")
    others = [j for j in range(len(table.header)) if j not in (weight, gain)]
    name = table.find("item", "name", "project", "id")
    name = others.pop(0) if name is None and others else name
    if gain is None and [j for j in others if j != name]:
        raise table.error(None, f"no column holds the gains. Call it {' or '.join(_GAINS[:3])}.")
    if not len(table):
        raise table.error(None, "no items follow the header.")
    numbers = table.select([weight] if gain is None else [weight, gain]).matrix()
    is_sum = len(table) > 1 and np.allclose(numbers[-1], numbers[:-1].sum(axis=0), rtol=1e-3)
    if is_sum and name is not None and re.search(r"\b(total|sum)", table.column(name)[-1].lower()):
        table, numbers = table.take(range(len(table) - 1)), numbers[:-1]
    return Knapsack(
        numbers[:, 0],
        capacity,
        None if gain is None else numbers[:, 1],
        names=None if name is None else table.names(name),
    )
