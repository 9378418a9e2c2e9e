"""The greedy algorithm for set cover and multi-cover, compiled."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from metaround.arrays import Indices, Vector
from metaround.errors import InfeasibleError
from metaround.jit import kernel
from metaround.oracle import Compiled, Routine
from metaround.relaxation.polytope import Polytope

Table = NDArray[np.int32]
_BLOCK_BITS = 7
_BLOCK = 1 << _BLOCK_BITS


class Greedy(Routine):
    """Takes the set that covers most per unit of loss, then drops redundant sets, dearest first."""

    def __init__(self, polytope: Polytope, support: Indices | None = None) -> None:
        self._polytope = polytope
        self._support = np.arange(polytope.n) if support is None else support

    @cached_property
    def compiled(self) -> Compiled:  # type: ignore[override]
        matrix = self._polytope.matrix
        table = _tabulate(matrix.indptr, matrix.indices, self._polytope.row_lower, self._support)
        if not len(table):
            raise InfeasibleError("The sets do not cover every item.")
        return Compiled(_greedy, table)

    def __call__(self, loss: Vector, /) -> Vector:
        return self.complete(loss, np.empty(0, np.int64))

    def complete(self, loss: Vector, taken: Indices) -> Vector:
        """A cover that starts from the sets `taken`."""
        return _dense_cover(self.compiled.data, loss, taken)

    def restrict(self, support: Indices) -> "Greedy":
        return Greedy(self._polytope, self._support[support])


@kernel
def _parts(table: Table) -> tuple[Table, Table, Table, Table, Table, Table]:
    """Each set's items, each item's sets, the items' demands, and which sets are forced."""
    n, m, entries = table[0], table[1], table[2]
    a = 3 + n + 1
    b = a + entries
    c = b + m + 1
    d = c + entries
    return table[3:a], table[a:b], table[b:c], table[c:d], table[d : d + m], table[d + m :]


@kernel
def _tabulate(starts: Table, items: Table, demands: Vector, support: Indices) -> Table:
    """Lay out the sets in `support`, without the forced ones' work; empty if they cannot cover."""
    n, m = len(support), len(demands)
    need, offered = demands.astype(np.int32), np.zeros(m, np.int32)
    for j in support:
        for item in items[starts[j] : starts[j + 1]]:
            offered[item] += 1
    forced = np.zeros(n, np.int32)
    for k, j in enumerate(support):
        for item in items[starts[j] : starts[j + 1]]:
            forced[k] |= offered[item] == demands[item]
        if forced[k]:
            for item in items[starts[j] : starts[j + 1]]:
                need[item] -= 1
    rows, entries, place = 0, 0, np.full(m, -1, np.int32)
    for item in range(m):
        if offered[item] < demands[item]:
            return np.empty(0, np.int32)
        if need[item] > 0:
            offered[item] -= np.int32(demands[item]) - need[item]
            place[item] = rows
            rows += 1
            entries += offered[item]
    table = np.zeros(5 + 2 * (n + rows + entries), np.int32)
    table[0], table[1], table[2] = n, rows, entries
    set_starts, set_items, item_starts, item_sets, item_needs, set_forced = _parts(table)
    for item in range(m):
        if need[item] > 0:
            item_needs[place[item]] = need[item]
            item_starts[place[item] + 1] = item_starts[place[item]] + offered[item]
    filled, end = item_starts.copy(), 0
    for k, j in enumerate(support):
        set_forced[k] = forced[k]
        for item in items[starts[j] : starts[j + 1]]:
            if need[item] > 0 and not forced[k]:
                set_items[end], item_sets[filled[place[item]]] = place[item], k
                filled[place[item]] += 1
                end += 1
        set_starts[k + 1] = end
    return table


@kernel
def _block_best(gain: Table, worth: Vector, block: int) -> int:
    """The best ratio in a block of sets, as its bits, with the set's offset in the lowest ones.

    Non-negative floats sort as their bits do, so this is an integer maximum, which runs on SIMD.
    """
    gains = gain[block * _BLOCK : (block + 1) * _BLOCK]
    worths = worth[block * _BLOCK : (block + 1) * _BLOCK]
    best = 0
    for k in range(_BLOCK):
        best = max(best, (np.float64(gains[k] * worths[k]).view(np.int64) & -_BLOCK) | k)
    return best


@kernel
def _cover(table: Table, loss: Vector, taken: Indices) -> NDArray[np.bool_]:
    set_starts, set_items, item_starts, item_sets, needs, forced = _parts(table)
    n, blocks = len(loss), (len(loss) + _BLOCK - 1) >> _BLOCK_BITS
    need, gain = needs.copy(), np.zeros(blocks * _BLOCK, np.int32)
    worth, chosen = np.zeros(blocks * _BLOCK), np.empty(n, np.bool_)
    for j in range(n):
        gain[j] = set_starts[j + 1] - set_starts[j]
        worth[j] = 1 / (loss[j] + 1e-290)
        chosen[j] = forced[j]
    # Gains only fall, so a block's last best bounds its present one.
    bounds = np.full(blocks, np.iinfo(np.int64).max)
    picks, count, left, given = np.empty(n, np.int32), 0, len(need), 0
    while left or given < len(taken):
        if given < len(taken):
            j = taken[given]
            given += 1
        else:
            block = 0
            for b in range(blocks):
                block = b if bounds[b] > bounds[block] else block
            best = bounds[block] = _block_best(gain, worth, block)
            stale = False
            for b in range(blocks):
                stale |= bounds[b] > best
            if stale:
                continue
            j = block * _BLOCK + (best & (_BLOCK - 1))
        chosen[j], worth[j], picks[count] = True, 0.0, j
        count += 1
        for item in set_items[set_starts[j] : set_starts[j + 1]]:
            need[item] -= 1
            if need[item] == 0:
                left -= 1
                for other in item_sets[item_starts[item] : item_starts[item + 1]]:
                    gain[other] -= 1
    spare = 0
    for j in picks[:count]:
        picks[spare] = j
        spare += _is_spare(set_items[set_starts[j] : set_starts[j + 1]], need)
    for k in np.argsort(-loss[picks[:spare]]):
        items = set_items[set_starts[picks[k]] : set_starts[picks[k] + 1]]
        if _is_spare(items, need) and not forced[picks[k]]:
            chosen[picks[k]] = False
            for item in items:
                need[item] += 1
    return chosen


@kernel
def _is_spare(items: Table, need: Table) -> bool:
    for item in items:  # noqa: SIM110
        if need[item] >= 0:
            return False
    return True


@kernel
def _dense_cover(table: Table, loss: Vector, taken: Indices) -> Vector:
    return _cover(table, loss, taken).astype(np.float64)


@kernel
def _greedy(table: Table, loss: Vector, index: Table, value: Vector) -> int:
    chosen, count = _cover(table, loss, np.empty(0, np.int64)), 0
    for j in range(len(chosen)):
        index[count], value[count] = j, 1.0
        count += chosen[j]
    return count
