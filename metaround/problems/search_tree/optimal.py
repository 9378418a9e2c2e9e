"""The optimal binary search tree, and trees as vectors of depths."""

import numpy as np

from metaround.arrays import Indices, Vector
from metaround.jit import kernel
from metaround.oracle import Routine


class OptimalTree(Routine):
    """Knuth's dynamic program, in quadratic time and memory."""

    def __call__(self, loss: Vector, /) -> Vector:
        # A trace of weight on every key keeps those that are never sought from forming a chain.
        return _optimal_depths(loss / (loss.max() or 1.0) + 1e-12)


@kernel
def _optimal_depths(weights: Vector) -> Vector:
    n = len(weights)
    # The range of keys i..j-1 has the cell row[i] + j, for i <= j <= n.
    row = np.zeros(n + 1, np.int64)
    for i in range(n):
        row[i + 1] = row[i] + n - i
    cost, root = np.empty(row[n] + n + 1), np.empty(row[n] + n + 1, np.int16)
    cost[row[n] + n] = 0.0
    for i in range(n - 1, -1, -1):
        here, below, total, best = row[i], row[i + 1], weights[i], i
        cost[here + i], cost[here + i + 1], root[here + i + 1] = 0.0, total, i
        for j in range(i + 2, n + 1):
            total += weights[j - 1]
            least = np.inf
            # The best root lies between those of the two ranges that are one key shorter.
            for r in range(best, root[below + j] + 1):
                split = cost[np.uint64(here + r)] + cost[np.uint64(row[r + 1] + j)]
                best = r if split < least else best
                least = min(split, least)
            cost[here + j], root[here + j] = least + total, best
    depths, ranges = np.empty(n), [(0, n, 1)]
    while ranges:
        i, j, depth = ranges.pop()
        if i < j:
            r = int(root[row[i] + j])
            depths[r] = depth
            ranges.append((i, r, depth + 1))
            ranges.append((r + 1, j, depth + 1))
    return depths


@kernel
def parents_of(depths: Vector) -> Indices:
    """Each key's parent, -1 for the root: the deeper of its nearest shallower neighbours."""
    parents, spine, height = np.empty(len(depths), np.int64), np.empty(len(depths), np.int64), 0
    for key in range(len(depths)):
        below = -1
        while height and depths[spine[height - 1]] > depths[key]:
            height -= 1
            below = spine[height]
        if below >= 0:
            parents[below] = key
        parents[key] = spine[height - 1] if height else -1
        spine[height] = key
        height += 1
    return parents


def is_tree(depths: Vector) -> bool:
    """Whether some binary search tree has its keys at these depths, the root at 1."""
    return bool(np.array_equal(depths, np.append(depths, 0.0)[parents_of(depths)] + 1))
