"""The solutions found so far, stored sparsely, with their weights beside them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from metaround.arrays import Indices, Vector
from metaround.jit import kernel

Entries = NDArray[np.int32]


class Pool(NamedTuple):
    """Solution k has the entries ``starts[k]:starts[k + 1]`` of `index` and `value`.

    `weights` is the working lottery and `best` the best one seen. All arrays have spare room.
    """

    size: Indices  # One number, in an array so that kernels can change it.
    starts: Indices
    index: Entries
    value: Vector
    keys: Indices  # Hashes of the solutions.
    weights: Vector
    best: Vector

    @classmethod
    def empty(cls, solutions: int, entries: int) -> "Pool":
        return cls(
            np.zeros(1, np.int64),
            np.zeros(solutions + 1, np.int64),
            np.empty(entries, np.int32),
            np.empty(entries),
            np.empty(solutions, np.int64),
            np.zeros(solutions),
            np.zeros(solutions),
        )

    def with_room(self, n: int) -> "Pool":
        """This pool, or a larger copy if one more solution of `n` entries may not fit."""
        size = self.size[0]
        used = self.starts[size]
        if size < len(self.keys) and used + n <= len(self.index):
            return self
        grown = Pool.empty(max(len(self.keys), 2 * size), max(len(self.index), 2 * (used + n)))
        counts = (1, size + 1, used, used, size, size, size)
        for new, old, count in zip(grown, self, counts, strict=True):
            new[:count] = old[:count]
        return grown

    def entries(self, k: int) -> tuple[Entries, Vector]:
        span = slice(self.starts[k], self.starts[k + 1])
        return self.index[span], self.value[span]

    def matrix(self, n: int) -> csr_array:
        """The solutions as rows."""
        starts = self.starts[: self.size[0] + 1]
        parts = (self.value[: starts[-1]], self.index[: starts[-1]], starts.astype(np.int32))
        return csr_array(parts, shape=(len(starts) - 1, n))


@kernel
def register(pool: Pool, count: int) -> int:
    """Take in the `count` entries written after the last solution; return their place."""
    size = pool.size[0]
    start = pool.starts[size]
    index, value = pool.index[start : start + count], pool.value[start : start + count]
    key = count
    for p in range(count):
        mixed = (np.float64(value[p]).view(np.int64) + index[p]) * 0x2545F4914F6CDD1D
        key += (mixed ^ (mixed >> 29)) * mixed
    for k in range(size):
        if pool.keys[k] == key and pool.starts[k + 1] - pool.starts[k] == count:
            same, other = True, pool.starts[k]
            for p in range(count):
                same &= pool.index[other + p] == index[p] and pool.value[other + p] == value[p]
            if same:
                return k
    pool.starts[size + 1] = start + count
    pool.keys[size], pool.weights[size], pool.best[size] = key, 0.0, 0.0
    pool.size[0] += 1
    return int(size)


@kernel
def add(pool: Pool, solution: Vector) -> int:
    """Take in a dense solution, unless it is there; return its place."""
    start = end = pool.starts[pool.size[0]]
    for i in range(len(solution)):
        pool.index[end], pool.value[end] = i, solution[i]
        end += solution[i] != 0
    return register(pool, end - start)


@kernel
def mix(pool: Pool, weights: Vector, mean: Vector) -> None:
    """Write the mean of the lottery `weights` to `mean`."""
    mean[:] = 0.0
    for k in range(pool.size[0]):
        if weights[k] > 0:
            for p in range(pool.starts[k], pool.starts[k + 1]):
                mean[pool.index[p]] += weights[k] * pool.value[p]
