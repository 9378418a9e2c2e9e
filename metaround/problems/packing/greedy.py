"""The greedy algorithm for 0/1 packing under several capacities, compiled."""

import numpy as np

from metaround.arrays import Vector
from metaround.feasibility import room
from metaround.jit import kernel
from metaround.lazy import cached_property
from metaround.oracle import Compiled, Routine
from metaround.polytope import Polytope
from metaround.problems.kernels import Int32s, write_chosen


class GreedyPacking(Routine):
    """Takes what fits, in order of gain and in order of gain per size, and keeps the better.

    An item's size is the sum of the shares that it takes of the capacities.
    """

    def __init__(self, polytope: Polytope) -> None:
        self._polytope = polytope

    @cached_property
    def compiled(self) -> Compiled:
        matrix, capacity = self._polytope.matrix, self._polytope.row_upper
        size = matrix.T @ (1 / np.where(capacity > 0, capacity, 1.0))
        worth = self._polytope.upper / np.maximum(size, 1e-100)
        whole = np.concatenate([matrix.indptr, matrix.indices]).astype(np.int32)
        real = np.concatenate([worth, room(capacity), matrix.data])
        header = np.array([len(capacity), len(real)], dtype=np.int32)
        return Compiled(_greedy, np.concatenate([header, real.view(np.int32), whole]))

    def __call__(self, loss: Vector, /) -> Vector:
        return _pack(self.compiled.data, loss)


@kernel
def _pack(table: Int32s, loss: Vector) -> Vector:
    n, m, end = len(loss), table[0], 2 + 2 * table[1]
    real = table[2:end].view(np.float64)
    worth, capacity, weights = real[:n], real[n : n + m], real[n + m :]
    starts, rows = table[end : end + n + 1], table[end + n + 1 :]
    wanted = np.flatnonzero((loss < 0) & (worth > 0))
    alike = len(wanted) == 0 or worth[wanted].min() == worth[wanted].max()
    best, least = np.zeros(n), 0.0
    for by_gain in range(1 if alike else 2):
        keys = loss[wanted] if by_gain else loss[wanted] * worth[wanted]
        left, chosen, total = capacity.copy(), np.zeros(n), 0.0
        for j in wanted[np.argsort(keys)]:
            for k in range(starts[j], starts[j + 1]):
                if weights[k] > left[rows[k]]:
                    break
            else:
                for k in range(starts[j], starts[j + 1]):
                    left[rows[k]] -= weights[k]
                chosen[j] = 1.0
                total += loss[j]
        if total < least:
            best, least = chosen, total
    return best


@kernel
def _greedy(table: Int32s, loss: Vector, index: Int32s, value: Vector) -> int:
    return write_chosen(_pack(table, loss), index, value)
