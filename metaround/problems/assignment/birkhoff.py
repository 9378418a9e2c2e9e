"""A fractional assignment as a mixture of whole ones (Birkhoff, 1946).

Columns are cut into places for one, and stand-in rows fill the places left over, which makes
the matrix doubly stochastic. Each term is then a matching whose smallest entry is nearly as
large as can be. That needs few terms (Dufossé and Uçar, 2016), and each is found by mending
the last.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from metaround.arrays import Indices, Vector
from metaround.clock import OutOfTimeError, stop_reason, time_left
from metaround.jit import kernel
from metaround.mixture import Mixture
from metaround.rounding.decompose.direct import CutShortError

Small = NDArray[np.int32]

_NEGLIGIBLE = 1e-14
_LEFT_OVER = 3e-10  # Weight that may go unassigned; no entry of the mean is further off.
_LOWERING = 0.9  # Of the threshold. Nearer 1 gives a few terms less, for more passes.


class _Graph(NamedTuple):
    """Row i has the edges ``starts[i]:starts[i + 1]``, those before ``ends[i]`` being in use."""

    starts: Small
    ends: Small
    column: Small
    left: Vector  # What the terms so far leave of each entry.
    cell: Small  # The coordinate that an edge stands for, or -1.
    edge_of: Small  # Each row's edge in the matching, or -1.
    row_of: Small  # Each column's row in the matching, or -1.
    levels: Vector  # The threshold for use, and the weight still to assign.


def decompose(x: Vector, capacity: Indices, optional: bool) -> Mixture | None:
    """Assignments and weights whose mean is the matrix `x`.

    In each, a column takes its sum in `x`, rounded down or up.
    """
    graph, size = _balanced(x, capacity, optional), len(x)
    if graph is None:
        return None
    terms: list[tuple[Small, Vector]] = []
    batch = max(1, min(len(graph.left) + 1, 2**19 // len(graph.ends)))
    try:
        while not terms or len(terms[-1][1]) == batch:
            if terms and time_left() <= 0:
                raise OutOfTimeError
            cells, weights = np.empty((batch, size), np.int32), np.empty(batch)
            count = _peel(graph, cells, weights)
            terms.append((cells[:count], weights[:count]))
    except (OutOfTimeError, KeyboardInterrupt) as reason:
        if not terms:
            raise
        raise CutShortError(_joined(terms, x.size), stop_reason(reason)) from None
    square = len(graph.ends) == size and capacity.max() == 1 and not optional
    return _joined(terms, x.size, merge=not square) if len(terms[0][1]) else None


def _joined(terms: list[tuple[Small, Vector]], n: int, merge: bool = False) -> Mixture:
    """With `merge`, add up the terms that differ only in places and stand-ins."""
    cells, weights = map(np.concatenate, zip(*terms, strict=True))
    if merge:
        seen: dict[bytes, int] = {}
        first = [seen.setdefault(row.tobytes(), k) for k, row in enumerate(cells)]
        kept = np.fromiter(seen.values(), np.int64)
        cells, weights = cells[kept], np.bincount(first, weights)[kept]
    order = np.argsort(-weights, kind="stable")
    cells = cells[order]
    real = cells >= 0
    index, starts = cells[real], np.append(0, np.cumsum(real.sum(axis=1))).astype(np.int32)
    solutions = csr_array((np.ones(len(index)), index, starts), shape=(len(cells), n))
    return Mixture(solutions, weights[order] / weights.sum())


def _balanced(x: Vector, capacity: Indices, optional: bool) -> _Graph | None:
    m, n = x.shape
    cell = np.flatnonzero(x > _NEGLIGIBLE)
    (row, column), value = np.divmod(cell, n), x.ravel()[cell]
    if optional:  # One more column takes the rows that go unplaced.
        unplaced = np.maximum(1 - np.bincount(row, value, m), 0.0)
        row, column = np.append(row, np.arange(m)), np.append(column, np.full(m, n))
        value, capacity = np.append(value, unplaced), np.append(capacity, m)
    sums = np.bincount(column, value, len(capacity))
    places = np.minimum(np.ceil(sums - 1e-12).astype(np.int64), capacity)
    size = int(places.sum())
    if size < m:
        return None
    if size > m:
        spare = np.maximum(places - sums, 0.0)
        where, stand_in, amount = _cut(np.zeros(len(spare), np.int64), spare, np.array([size - m]))
        row, column = np.append(row, m + stand_in), np.append(column, where)
        value = np.append(value, amount)
    edge, place, value = _cut(column, value, places)
    cell = np.pad(cell, (0, len(row) - len(cell)), constant_values=-1)
    order = np.argsort(row[edge], kind="stable")
    starts = np.append(0, np.cumsum(np.bincount(row[edge], minlength=size))).astype(np.int32)
    return _Graph(
        starts,
        starts[:-1].copy(),
        place[order].astype(np.int32),
        value[order],
        cell[edge[order]].astype(np.int32),
        np.full(size, -1, np.int32),
        np.full(size, -1, np.int32),
        np.array([np.inf, 1.0]),
    )


def _cut(group: Indices, amount: Vector, units: Indices) -> tuple[Indices, Indices, Vector]:
    """Pour each amount into its group's units, which hold 1 each, the last any excess too.

    Return each piece's amount's index, its unit and its size.
    """
    most = len(amount) + units.sum()
    source, unit, size = np.empty(most, np.int64), np.empty(most, np.int64), np.empty(most)
    count = _pour(group, amount, units, source, unit, size)
    return source[:count], unit[:count], size[:count]


@kernel
def _pour(
    group: Indices, amount: Vector, units: Indices, source: Indices, unit: Indices, size: Vector
) -> int:
    """Fill in the pieces and count them. A kernel that returned arrays would garble Ctrl-C."""
    end = np.cumsum(units)
    current, room, count = end - units, np.ones(len(units)), 0
    for i in range(len(amount)):
        g, rest = group[i], amount[i]
        while rest > _NEGLIGIBLE and units[g] > 0:
            last = current[g] == end[g] - 1
            piece = rest if last else min(rest, room[g])
            source[count], unit[count], size[count] = i, current[g], piece
            count += 1
            rest -= piece
            room[g] -= piece
            if room[g] <= _NEGLIGIBLE and not last:
                current[g] += 1
                room[g] = 1.0
    return count


@kernel
def _peel(graph: _Graph, cells: Small, weights: Vector) -> int:
    """Take off terms until `weights` is full or none is left; return how many."""
    _, ends, column, left, cell, edge_of, row_of, levels = graph
    size = len(ends)
    scratch = np.zeros((4, size), np.int32)
    search = 0
    for k in range(len(weights)):
        if levels[1] <= _LEFT_OVER:
            return k
        for i in range(size):
            while edge_of[i] < 0:
                search += 1
                if not _augment(graph, i, search, scratch) and not _lower(graph):
                    return k
        weight = np.inf
        for i in range(size):
            weight = min(weight, left[edge_of[i]])
        for i in range(size):
            e = edge_of[i]
            if i < cells.shape[1]:
                cells[k, i] = cell[e]
            left[e] -= weight
            if left[e] < levels[0]:
                edge_of[i] = row_of[column[e]] = -1
                ends[i] -= 1
                _swap(column, left, cell, e, ends[i])
        weights[k] = weight
        levels[1] -= weight
    return len(weights)


@kernel
def _swap(column: Small, left: Vector, cell: Small, e: int, f: int) -> None:
    column[e], column[f] = column[f], column[e]
    left[e], left[f] = left[f], left[e]
    cell[e], cell[f] = cell[f], cell[e]


@kernel
def _augment(graph: _Graph, root: int, search: int, scratch: Small) -> bool:
    """Match row `root` along a shortest alternating path, if the edges in use hold one."""
    starts, ends, column, _, _, edge_of, row_of, _ = graph
    scratch[0, 0], head, tail = root, 0, 1  # Rows: the queue; by row, mark, parent, its edge.
    while head < tail:
        i = scratch[0, head]
        head += 1
        for e in range(starts[i], ends[i]):
            holder = row_of[column[e]]
            if holder < 0:
                while True:
                    edge_of[i], row_of[column[e]] = e, i
                    if i == root:
                        return True
                    i, e = scratch[2, i], scratch[3, i]
            if scratch[1, holder] != search:
                scratch[1, holder], scratch[2, holder], scratch[3, holder] = search, i, e
                scratch[0, tail] = holder
                tail += 1
    return False


@kernel
def _lower(graph: _Graph) -> bool:
    """Lower the threshold so that more edges come into use, unless those left are negligible."""
    starts, ends, column, left, cell, _, _, levels = graph
    largest = 0.0
    for i in range(len(ends)):
        for e in range(ends[i], starts[i + 1]):
            largest = max(largest, left[e])
    if largest <= _NEGLIGIBLE:
        return False
    # The margin keeps entries together that differ only by rounding.
    levels[0] = threshold = min(levels[0] * _LOWERING, largest * (1 - 1e-6))
    for i in range(len(ends)):
        for e in range(ends[i], starts[i + 1]):
            if left[e] >= threshold:
                _swap(column, left, cell, e, ends[i])
                ends[i] += 1
    return True
