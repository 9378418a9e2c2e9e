"""Set-cover files: OR-Library's row-wise (scp), column-wise (rail) and triples; and tables."""

import numpy as np
from scipy.sparse import csc_array

from metaround.arrays import Indices, Vector
from metaround.formats.source import Source
from metaround.limits import MAX_CONSTRAINTS, MAX_COORDINATES
from metaround.problems.set_cover import SetCover
from metaround.text import Tokens


def read_scp(file: Source, *, demand: int = 1) -> SetCover:
    """Items, sets, every cost, then for each item a count and its sets."""
    tokens = file.tokens
    m, n = _sizes(tokens, "items", "sets")
    _, items, sets = _lists(tokens, 2 + n, m, 0, "item", "set", n)
    return _cover(tokens, items, sets, (m, n), 2 + np.arange(n), demand)


def read_rail(file: Source, *, demand: int = 1) -> SetCover:
    """Items, sets, then for each set its cost, a count and its items."""
    tokens = file.tokens
    m, n = _sizes(tokens, "items", "sets")
    heads, sets, items = _lists(tokens, 2, n, 1, "set", "item", m)
    return _cover(tokens, items, sets, (m, n), heads, demand)


def read_triples(file: Source, *, demand: int = 1) -> SetCover:
    """Sets, items, then for each item its three sets. Every set costs 1."""
    tokens = file.tokens
    n, m = _sizes(tokens, "sets", "items")
    _require_end(tokens, 2 + 3 * m, f"item {(len(tokens.numbers) - 2) // 3 + 1} of {m}")
    sets = _members(tokens, np.arange(2, 2 + 3 * m), "set", n)
    return _cover(tokens, np.repeat(np.arange(m), 3), sets, (m, n), None, demand)


def read_set_cover(file: Source, *, demand: int = 1) -> SetCover:
    """Rows of set, item and, optionally, cost; or a matrix of sets and items."""
    from metaround.tables import read_memberships

    table = read_memberships(file.table)
    return SetCover(table.sets, table.costs, demand=demand, items=table.items)


def _sizes(tokens: Tokens, *kinds: str) -> list[int]:
    numbers = tokens.numbers
    if len(numbers) < 2:
        raise tokens.error(0, f"the file must start with its numbers of {' and '.join(kinds)}")
    for i, kind in enumerate(kinds):
        limit = MAX_COORDINATES if kind == "sets" else MAX_CONSTRAINTS
        if not (numbers[i].is_integer() and 1 <= numbers[i] <= limit):
            raise tokens.error(i, f"{numbers[i]:,.12g} {kind}; there may be 1 to {limit:,}")
    return [int(numbers[0]), int(numbers[1])]


def _lists(
    tokens: Tokens, start: int, count: int, lead: int, owner: str, member: str, members: int
) -> tuple[Indices, Indices, Indices]:
    """Walk `count` records: `lead` numbers, a length, and that many members.

    Return where each record starts, and the owner and the member of every entry.
    """
    numbers, heads, at = tokens.numbers, list[int](), start
    while len(heads) < count and at + lead < len(numbers):
        length = numbers.item(at + lead)
        if not (length.is_integer() and 0 <= length <= MAX_COORDINATES):
            raise tokens.error(at + lead, f"{owner} {len(heads) + 1} has {length:g} {member}s")
        heads.append(at)
        at += lead + 1 + int(length)
    whole = len(heads) - (at > len(numbers) and len(heads) > 0)
    _require_end(tokens, at if whole == count else np.inf, f"{owner} {whole + 1} of {count}")
    firsts = np.array(heads)
    listed = np.arange(len(numbers)) >= start
    listed[firsts] = listed[firsts + lead] = False
    owners = np.repeat(np.arange(count), numbers[firsts + lead].astype(np.int64))
    return firsts, owners, _members(tokens, np.flatnonzero(listed), member, members)


def _require_end(tokens: Tokens, end: float, unfinished: str) -> None:
    if end > len(tokens.numbers):
        raise tokens.error(len(tokens.numbers) - 1, f"the file is cut off at {unfinished}")
    if end < len(tokens.numbers):
        raise tokens.error(int(end), "there are more numbers than the first line announces")


def _members(tokens: Tokens, places: Indices, kind: str, count: int) -> Indices:
    values: Vector = tokens.numbers[places]
    if (wrong := (values < 1) | (values > count) | (values != np.rint(values))).any():
        k = wrong.argmax()
        raise tokens.error(int(places[k]), f"there is no {kind} {values[k]:g} among 1 to {count}")
    return values.astype(np.int64) - 1


def _cover(
    tokens: Tokens,
    items: Indices,
    sets: Indices,
    shape: tuple[int, int],
    costs: Indices | None,
    demand: int,
) -> SetCover:
    cost = None if costs is None else tokens.numbers[costs]
    if costs is not None and cost is not None and cost.min() < 0:
        raise tokens.error(int(costs[cost.argmin()]), f"set {cost.argmin() + 1} costs below 0")
    return SetCover(csc_array((np.ones(len(items)), (items, sets)), shape) > 0, cost, demand=demand)
