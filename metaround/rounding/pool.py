"""The solutions found so far, stored sparsely, with their weights beside them.

A solution is a run of *entries*. An entry gives one value to the coordinates that its bit mask
picks from one block of 32. A 0/1 solution so takes at most one entry a block, any other one for
each distinct value in a block, and an entry costs a kernel a few SIMD instructions.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray
from scipy.sparse import csr_array

from metaround.arrays import Indices, Vector
from metaround.clock import interruptible
from metaround.jit import kernel
from metaround.jit.simd import WIDTH, equal, load, spread, store, total, where

Bits = NDArray[np.uint32]
Entries = NDArray[np.int32]
Rows = tuple[Entries, Entries, Vector]  # The row starts, columns and values of a CSR matrix.


def padded(n: int) -> int:
    """The length of a vector of `n` coordinates in whole blocks."""
    return -(-n // WIDTH) * WIDTH


class Pool(NamedTuple):
    """Solution k has the entries ``starts[k]:starts[k + 1]``. All arrays have spare room."""

    size: Indices  # One number, in an array so that kernels can change it.
    starts: Indices
    blocks: Bits
    masks: Bits
    values: Vector
    keys: Indices  # Hashes of the solutions.
    idle: Indices  # For how many sweeps each has been of no use.
    weights: Vector  # λ of the engine's working lottery.
    summed: Vector  # The sum of the recent working lotteries.
    best: Vector  # The best lottery seen.

    @classmethod
    def empty(cls, solutions: int, entries: int) -> "Pool":
        blocks, masks = np.empty((2, entries), np.uint32)
        keys, idle = np.empty((2, solutions), np.int64)
        size, starts = np.zeros(1, np.int64), np.zeros(solutions + 1, np.int64)
        weights = np.empty((3, solutions))
        return cls(size, starts, blocks, masks, np.empty(entries), keys, idle, *weights)

    def trimmed(self) -> "Pool":
        """Views of the arrays without their spare room."""
        size = self.size[0]
        counts = (1, size + 1, *[self.starts[size]] * 3, *[size] * 5)
        arrays: tuple[Any, ...] = self
        return Pool(*(array[:count] for array, count in zip(arrays, counts, strict=True)))

    def matrix(self, n: int) -> csr_array:
        """The solutions as rows."""
        starts, index, value = rows(self, np.arange(self.size[0]), np.arange(n))
        return csr_array((value, index, starts), shape=(len(starts) - 1, n))

    def cheapest(self, loss: Vector) -> Vector:
        """The solution that costs least under `loss`. There must be one."""
        in_blocks = np.zeros(padded(len(loss)))
        in_blocks[: len(loss)] = loss
        return expand(self, _cheapest(self, in_blocks), len(loss))

    def with_room(self, n: int) -> "Pool":
        """This pool, or a larger copy if one more solution of `n` coordinates may not fit."""
        if self.size[0] < len(self.keys) and self.starts[self.size[0]] + n <= len(self.values):
            return self
        used = self.trimmed()
        grown = Pool.empty(2 * len(used.keys) + 16, 2 * (len(used.values) + n))
        pairs: Iterable[tuple[Any, Any]] = zip(used, grown, strict=True)
        for old, new in pairs:
            new[: len(old)] = old
        return grown


@kernel
def _encode(
    solution: Vector, blocks: Bits, masks: Bits, values: Vector, end: int
) -> tuple[int, int]:
    """Write the entries of a dense solution from `end` on. Return their end and their hash."""
    if len(solution) % WIDTH:
        solution = np.concatenate((solution, np.zeros(-len(solution) % WIDTH)))
    key = 0
    for block in range(len(solution) // WIDTH):
        floats = load(solution, block)
        left = np.uint32(~equal(floats, spread(0.0)))
        while left:
            value = solution[block * WIDTH + trailing_zeros(np.int64(left))]
            mask = equal(floats, spread(value))
            blocks[end], masks[end], values[end] = block, mask, value
            for word in (np.float64(value).view(np.int64), block << 32 | np.int64(mask)):
                key = int((key ^ word ^ key >> 29) * 0x2545F4914F6CDD1D + 1)
            left = np.uint32(left & ~mask & (left - 1))
            end += 1
    return end, key


@kernel
def key_of(index: Entries, value: Vector) -> int:
    """The hash that a pool gives the solution with these non-zero coordinates."""
    solution = np.zeros(index.max() + 1 if len(index) else 0)
    for p in range(len(index)):
        solution[index[p]] = value[p]
    scratch = np.empty(len(index), np.uint32)
    return _encode(solution, scratch, scratch, np.empty(len(index)), 0)[1]


@kernel
def add(pool: Pool, solution: Vector) -> int:
    """Take in a dense solution unless it is there, and return its place. There must be room."""
    size, starts, blocks, masks, values = pool.size[0], *pool[1:5]
    start = starts[size]
    end, key = _encode(solution, blocks, masks, values, start)
    for k in range(size):
        if pool.keys[k] == key and starts[k + 1] - starts[k] == end - start:
            same = True
            for new in range(start, end):
                old = new - start + starts[k]
                same &= blocks[old] == blocks[new] and masks[old] == masks[new]
                same &= values[old] == values[new]
            if same:
                pool.idle[k] = 0
                return k
    starts[size + 1], pool.keys[size], pool.idle[size] = end, key, 0
    pool.weights[size] = pool.summed[size] = pool.best[size] = 0.0
    pool.size[0] += 1
    return int(size)


@kernel
def mix(pool: Pool, weights: Vector, mean: Vector) -> None:
    """Write to the padded `mean` the mean of a lottery over the first solutions."""
    mean[:] = 0.0
    for k in range(min(pool.size[0], len(weights))):
        if weights[k] > 0:
            for entry in range(pool.starts[k], pool.starts[k + 1]):
                before = load(mean, pool.blocks[entry])
                after = before + weights[k] * pool.values[entry]
                store(mean, pool.blocks[entry], where(pool.masks[entry], after, before))


@kernel
def drop_idle(pool: Pool, sweeps: int) -> None:
    """Drop the solutions that have idled for `sweeps` and are in none of the lotteries."""
    kept = end = start = 0
    for k in range(pool.size[0]):
        stop = pool.starts[k + 1]
        if pool.idle[k] < sweeps or pool.summed[k] > 0 or pool.best[k] > 0:
            for entry in range(start, stop):
                pool.blocks[end], pool.masks[end] = pool.blocks[entry], pool.masks[entry]
                pool.values[end] = pool.values[entry]
                end += 1
            pool.keys[kept], pool.idle[kept] = pool.keys[k], pool.idle[k]
            pool.weights[kept], pool.summed[kept] = pool.weights[k], pool.summed[k]
            pool.best[kept] = pool.best[k]
            kept += 1
            pool.starts[kept] = end
        start = stop
    pool.size[0] = kept


@interruptible
@kernel
def rows(pool: Pool, places: Indices, columns: Indices) -> Rows:
    """The solutions at `places`, with coordinate i in column ``columns[i]``, in order."""
    count = 0
    for k in places:
        for entry in range(pool.starts[k], pool.starts[k + 1]):
            left = np.int64(pool.masks[entry])
            while left:
                left &= left - 1
                count += 1
    starts = np.zeros(len(places) + 1, np.int32)
    index, value, end = np.empty(count, np.int32), np.empty(count), 0
    for row, k in enumerate(places):
        for entry in range(pool.starts[k], pool.starts[k + 1]):
            left, first = np.int64(pool.masks[entry]), np.int64(pool.blocks[entry]) * WIDTH
            while left:
                index[end], value[end] = columns[first + trailing_zeros(left)], pool.values[entry]
                left &= left - 1
                at, end = end, end + 1
                while at > starts[row] and index[at - 1] > index[at]:  # Mostly within a block.
                    index[at - 1], index[at] = index[at], index[at - 1]
                    value[at - 1], value[at] = value[at], value[at - 1]
                    at -= 1
        starts[row + 1] = end
    return starts, index, value


@kernel
def expand(pool: Pool, k: int, n: int) -> Vector:
    """Solution k as a dense vector of `n` coordinates."""
    solution = np.zeros(n + WIDTH)
    for entry in range(pool.starts[k], pool.starts[k + 1]):
        before = load(solution, pool.blocks[entry])
        after = where(pool.masks[entry], spread(pool.values[entry]), before)
        store(solution, pool.blocks[entry], after)
    return solution[:n]


@kernel
def _cheapest(pool: Pool, loss: Vector) -> int:
    """The place of the solution that costs least under the padded `loss`."""
    totals = np.empty(pool.size[0])
    for k in range(len(totals)):
        costs = spread(0.0)
        for entry in range(pool.starts[k], pool.starts[k + 1]):
            more = costs + load(loss, pool.blocks[entry]) * pool.values[entry]
            costs = where(pool.masks[entry], more, costs)
        totals[k] = total(costs)
    return int(totals.argmin())
