"""Knapsack instances as bare numbers: Pisinger's and OR-Library's."""

import numpy as np

from metaround.errors import MetaroundError
from metaround.limits import MAX_COORDINATES
from metaround.problems.packing import Knapsack
from metaround.problems.packing.files import read_items
from metaround.problems.source import Source
from metaround.text import Tokens


def read_knapsack(file: Source, *, capacity: float | None = None) -> Knapsack:
    """The count and the capacity, then each item's gain and weight; or a table with a header."""
    if not file.is_numeric:
        return read_items(file, capacity)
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


def _count(tokens: Tokens, i: int, kind: str) -> int:
    _require_length(tokens, i + 1)
    value = tokens.numbers[i]
    if not (value.is_integer() and 1 <= value <= MAX_COORDINATES):
        raise tokens.error(i, f"{value:,.12g} {kind}; there may be 1 to {MAX_COORDINATES:,}")
    return int(value)


def _require_length(tokens: Tokens, count: int) -> None:
    if (short := count - len(tokens.numbers)) > 0:
        raise tokens.error(count, f"the file is cut off: at least {short:,} numbers are missing")
