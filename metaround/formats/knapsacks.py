"""Knapsack instances as bare numbers: Pisinger's and OR-Library's."""

import logging
import re
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from metaround.arrays import Vector
from metaround.errors import MetaroundError
from metaround.formats.packings import read_items
from metaround.formats.source import Source
from metaround.limits import MAX_COORDINATES
from metaround.problems.packing import Knapsack
from metaround.text import Tokens, quoted

_TITLE = re.compile(r"^[ \t]*problem[ \t]+\S+[ \t]*$", re.IGNORECASE | re.MULTILINE)
_RULE = re.compile(r"^[ \t]*\++[ \t]*$", re.MULTILINE)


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
    """OR-Library's mknap1, mknapcb or mknap2."""
    tokens = Tokens(_without_remarks(file), file.name)
    widths = [len(line.split()) for line in islice(filter(str.strip, tokens.text.split("\n")), 3)]
    at = int(widths[:1] == [1])  # A count of problems may come first.
    _require_length(tokens, at + 3)
    count = _count(tokens, 0, "problems") if at else 1
    is_mknap2 = _is_mknap2(tokens, at, widths[at:])
    uncounted = is_mknap2 and not at
    starts: list[int] = []
    while len(starts) < count or (uncounted and at < len(tokens.numbers)):
        starts.append(at)
        at = _end(tokens, at, is_mknap2)
        _require_length(tokens, at)
    if at < len(tokens.numbers):
        raise tokens.error(at, "there are more numbers than the file announces")
    if instance is None and len(starts) == 1:
        instance = 1
    if instance not in range(1, len(starts) + 1):
        raise MetaroundError(
            f"{file.name} holds {len(starts)} knapsack problems. Give --instance (instance= in "
            f"Python), from 1 to {len(starts)}."
        )
    start = starts[int(instance or 1) - 1]
    numbers = tokens.numbers[start : _end(tokens, start, is_mknap2)]
    bag = _knapsack(_mknap2(numbers) if is_mknap2 else _mknap1(numbers))
    if is_mknap2:
        bag.earlier_reading = partial(_knapsack, _mknap1(numbers))
    return bag


class _Instance(NamedTuple):
    gain: Vector
    weights: Vector
    capacity: Vector
    optimum: float

    def is_plausible(self) -> bool:
        """Whether the stated optimum lies between the best single item and all that fit alone."""
        gains = self.gain[(self.weights <= self.capacity[:, None]).all(axis=0)]
        return bool(gains.max(initial=0) <= self.optimum <= gains.sum())


def _mknap1(numbers: Vector) -> _Instance:
    """Items, constraints, the optimum or 0; gains; weights by constraint; capacities."""
    n, m = int(numbers[0]), int(numbers[1])
    gain, weights, capacity = np.split(numbers[3:], [n, n + m * n])
    return _Instance(gain, weights.reshape(m, n), capacity, numbers[2])


def _mknap2(numbers: Vector) -> _Instance:
    """Constraints, items; gains; capacities; weights by constraint; the optimum."""
    m, n = int(numbers[0]), int(numbers[1])
    gain, capacity, weights = np.split(numbers[2:-1], [n, n + m])
    return _Instance(gain, weights.reshape(m, n), capacity, numbers[-1])


def _knapsack(instance: _Instance) -> Knapsack:
    return Knapsack(instance.weights, instance.capacity, instance.gain)


def _end(tokens: Tokens, start: int, is_mknap2: bool) -> int:
    kinds = ("constraints", "items") if is_mknap2 else ("items", "constraints")
    first, second = (_count(tokens, start + k, kind) for k, kind in enumerate(kinds))
    return start + 3 + first + second + first * second


def _is_mknap2(tokens: Tokens, start: int, widths: list[int]) -> bool:
    """The layouts are equally long, so the first lines' `widths` must tell, or else the optimum."""
    if widths[0] == 3:
        return False
    if widths[0] == 2 and widths[1:2] != [1]:
        return True
    _require_length(tokens, end := _end(tokens, start, False))
    numbers = tokens.numbers[start:end]
    if numbers[2] == 0 or not _mknap2(numbers).is_plausible():
        return False
    if _mknap1(numbers).is_plausible():
        raise tokens.error(
            start,
            "this could be the layout of mknap1 or of mknap2. Give the counts a line of their own: "
            "items, constraints and optimum for mknap1; constraints and items for mknap2.",
        )
    return True


def _without_remarks(file: Source) -> str:
    """The text with mknap2's preface, titles and remarks blanked out."""
    text = re.sub(r"//.*", "", file.text)
    if (title := _TITLE.search(text)) is None:
        return text
    preface = text[: title.start()]
    if preface.strip(" \t\n+"):
        logging.getLogger("metaround").info(
            f"{file.name}: all above {quoted(title[0].strip())} is taken as a preface."
        )
    return "\n" * preface.count("\n") + _RULE.sub("", _TITLE.sub("", text[title.start() :]))


def _count(tokens: Tokens, i: int, kind: str) -> int:
    _require_length(tokens, i + 1)
    value = tokens.numbers[i]
    if not (value.is_integer() and 1 <= value <= MAX_COORDINATES):
        raise tokens.error(i, f"{value:,.12g} {kind}; there may be 1 to {MAX_COORDINATES:,}")
    return int(value)


def _require_length(tokens: Tokens, count: int) -> None:
    if (short := count - len(tokens.numbers)) > 0:
        raise tokens.error(count, f"the file is cut off: at least {short:,} numbers are missing")
