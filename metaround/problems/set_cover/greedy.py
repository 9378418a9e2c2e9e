"""The greedy algorithm for set cover and multi-cover, compiled."""

import numpy as np
from numpy.typing import NDArray

from metaround.arrays import Indices, Vector
from metaround.errors import InfeasibleError
from metaround.jit import kernel
from metaround.lazy import cached_property
from metaround.limits import MAX_COORDINATES
from metaround.oracle import Compiled, Routine
from metaround.polytope import Polytope
from metaround.problems.kernels import Int32s

Unsigned = NDArray[np.uint32]
_BLOCK = 64
_SET_BITS = (1 << MAX_COORDINATES.bit_length()) - 1


class Greedy(Routine):
    """Takes the set that covers most per unit of loss, then drops redundant sets, dearest first."""

    def __init__(self, polytope: Polytope, support: Indices | None = None) -> None:
        self._polytope = polytope
        self._support = np.arange(polytope.n) if support is None else support

    @cached_property
    def compiled(self) -> Compiled:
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
def _parts(table: Int32s) -> tuple[Unsigned, Unsigned, Unsigned, Unsigned, Int32s, Int32s]:
    """Each set's items, each item's sets, the items' demands, and which sets are forced."""
    n, m, memberships = table[0], table[1], table[2]
    places = table.view(np.uint32)  # Unsigned, so that numba need not allow for negative indices.
    a = 3 + n + 1
    b = a + memberships
    c = b + m + 1
    d = c + memberships
    return places[3:a], places[a:b], places[b:c], places[c:d], table[d : d + m], table[d + m :]


@kernel
def _tabulate(starts: Int32s, items: Int32s, demands: Vector, support: Indices) -> Int32s:
    """Lay out the sets in `support`, less what the forced ones cover; empty if they fall short."""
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
    rows = memberships = 0
    place = np.empty(m, np.int32)
    for item in range(m):
        if offered[item] < demands[item]:
            return np.empty(0, np.int32)
        if need[item] > 0:
            offered[item] -= np.int32(demands[item]) - need[item]
            place[item] = rows
            rows += 1
            memberships += offered[item]
    table = np.zeros(5 + 2 * (n + rows + memberships), np.int32)
    table[0], table[1], table[2] = n, rows, memberships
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
def _rank(gain: Int32s, worth: Vector, j: int) -> int:
    """Set j's ratio as its bits, with j in the lowest ones.

    Non-negative floats sort as their bits do, so the best set is an integer maximum, on SIMD.
    """
    ratio = np.float64(gain[np.uint64(j)] * worth[np.uint64(j)])
    return int(ratio.view(np.int64) & ~_SET_BITS | j)


@kernel
def _best_in(gain: Int32s, worth: Vector, block: int) -> int:
    best = 0
    for k in range(_BLOCK):
        best = max(best, _rank(gain, worth, block * _BLOCK + k))
    return best


@kernel
def _cover(table: Int32s, loss: Vector, taken: Indices) -> NDArray[np.bool_]:
    set_starts, set_items, item_starts, item_sets, needs, forced = _parts(table)
    n, m, blocks = len(loss), len(needs), (len(loss) + _BLOCK - 1) // _BLOCK
    need, gain = needs.copy(), np.zeros(blocks * _BLOCK, np.int32)
    worth, chosen = np.zeros(blocks * _BLOCK), np.empty(n, np.bool_)
    for j in range(n):
        gain[j] = set_starts[j + 1] - set_starts[j]
        worth[j] = 1 / (abs(loss[j]) + 1e-290)
        chosen[j] = forced[j]
    # Gains only fall, so a block's last best bounds its present one. So for groups of blocks.
    bounds, tops = np.empty(blocks, np.int64), np.zeros((blocks + _BLOCK - 1) // _BLOCK, np.int64)
    for block in range(blocks):
        bounds[block] = _best_in(gain, worth, block)
        tops[block // _BLOCK] = max(tops[block // _BLOCK], bounds[block])
    picks, covered = np.empty(n, np.uint32), np.empty(m + 1, np.uint32)
    count = done = j = 0
    while done < m or count < len(taken):
        if count < len(taken):
            j = taken[count]
        else:
            best = bounds[j // _BLOCK] = _best_in(gain, worth, j // _BLOCK)
            group = j // _BLOCK**2
            for block in range(group * _BLOCK, min((group + 1) * _BLOCK, blocks)):
                best = max(best, bounds[np.uint64(block)])
            tops[group] = best
            for group in range(len(tops)):
                best = max(best, tops[group])
            j = best & _SET_BITS
            if _rank(gain, worth, j) != best:
                continue
        chosen[j], worth[j], picks[count] = True, 0.0, j
        count += 1
        fresh = 0
        for p in range(set_starts[j], set_starts[j + 1]):
            item = covered[np.uint64(fresh)] = set_items[p]
            need[item] -= 1
            fresh += need[item] == 0
        done += fresh
        for q in range(fresh):
            item = covered[q]
            for p in range(item_starts[item], item_starts[item + np.uint32(1)]):
                gain[item_sets[p]] -= 1
    spare = 0
    for q in range(count):
        j = picks[spare] = picks[q]
        spare += _is_spare(set_items, set_starts[j], set_starts[j + 1], need) and not forced[j]
    for k in np.argsort(-loss[picks[:spare]]):
        j = picks[k]
        if _is_spare(set_items, set_starts[j], set_starts[j + 1], need):
            chosen[j] = False
            for p in range(set_starts[j], set_starts[j + 1]):
                need[set_items[p]] += 1
    return chosen


@kernel
def _is_spare(set_items: Unsigned, start: np.uint32, end: np.uint32, need: Int32s) -> bool:
    while start < end and need[set_items[start]] < 0:
        start += np.uint32(1)
    return bool(start == end)


@kernel
def _dense_cover(table: Int32s, loss: Vector, taken: Indices) -> Vector:
    return _cover(table, loss, taken).astype(np.float64)


@kernel
def _greedy(table: Int32s, loss: Vector, index: Int32s, value: Vector) -> int:
    chosen, count = _cover(table, loss, np.empty(0, np.int64)), 0
    for j in range(len(chosen)):
        index[count], value[count] = j, 1.0
        count += chosen[j]
    return count
