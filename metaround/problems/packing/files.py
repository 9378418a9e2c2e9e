"""Knapsack files (Pisinger's, OR-Library's and tables), and membership tables as packings."""

import re

import numpy as np

from metaround.errors import MetaroundError
from metaround.limits import MAX_COORDINATES
from metaround.problems.packing import Knapsack, SetPacking
from metaround.problems.source import Source
from metaround.text import Tokens

_WEIGHTS = ("weight", "size", "cost")
_GAINS = ("value", "profit", "gain", "votes", "score")


def read_set_packing(file: Source, *, capacity: float = 1) -> SetPacking:
    from metaround.tables import read_memberships

    table = read_memberships(file.path)
    return SetPacking(table.sets, table.costs, capacity=capacity)


def read_knapsack(file: Source, *, capacity: float | None = None) -> Knapsack:
    """The count and the capacity, then each item's gain and weight; or a table with a header."""
    if not file.is_numeric:
        return _read_table(file, capacity)
    tokens = file.tokens
    n = _count(tokens, 0, "items")
    numbers, end = tokens.numbers, 2 + 2 * n
    _require_length(tokens, end)
    rest = numbers[end:]  # Pisinger's files end with their optimal solution.
    if len(rest) and (len(rest) != n or not np.isin(rest, (0, 1)).all()):
        raise tokens.error(end, "there are more numbers than the first line announces")
    room = numbers[1] if capacity is None else capacity
    return Knapsack(numbers[3:end:2], room, numbers[2:end:2])


def read_multi_knapsack(file: Source, *, instance: int | None = None) -> Knapsack:
    """A count of problems, if there are several. Then for each: items, constraints, its optimum,
    the gains, the weights by constraint, and the capacities.
    """
    tokens = file.tokens
    numbers, starts = tokens.numbers, []
    at = int(bool(file.head) and len(file.head[0].split()) == 1)
    for _ in range(_count(tokens, 0, "problems") if at else 1):
        n, m = _count(tokens, at, "items"), _count(tokens, at + 1, "constraints")
        starts.append((at + 3, n, m))
        at += 3 + n + m * n + m
        _require_length(tokens, at)
    if at < len(numbers):
        raise tokens.error(at, "there are more numbers than the file announces")
    if instance is None and len(starts) == 1:
        instance = 1
    if instance not in range(1, len(starts) + 1):
        raise MetaroundError(
            f"{file.name} holds {len(starts)} knapsack problems. Give --instance (instance= in "
            f"Python), from 1 to {len(starts)}."
        )
    at, n, m = starts[int(instance or 1) - 1]
    gain, weights, capacity = np.split(numbers[at : at + n + m * n + m], [n, n + m * n])
    return Knapsack(weights.reshape(m, n), capacity, gain)


def _read_table(file: Source, capacity: float | None) -> Knapsack:
    from metaround.tables import read_table

    table = read_table(file.path, expected=("item", "name", *_WEIGHTS, *_GAINS))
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


def _count(tokens: Tokens, i: int, kind: str) -> int:
    _require_length(tokens, i + 1)
    value = tokens.numbers[i]
    if not (value.is_integer() and 1 <= value <= MAX_COORDINATES):
        raise tokens.error(i, f"{value:,.12g} {kind}; there may be 1 to {MAX_COORDINATES:,}")
    return int(value)


def _require_length(tokens: Tokens, count: int) -> None:
    if (short := count - len(tokens.numbers)) > 0:
        raise tokens.error(count, f"the file is cut off: at least {short:,} numbers are missing")
