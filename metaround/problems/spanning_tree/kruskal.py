"""Kruskal's algorithm, compiled."""

import numpy as np

from metaround.arrays import Indices, Vector
from metaround.errors import InfeasibleError
from metaround.jit import kernel
from metaround.lazy import cached_property
from metaround.oracle import Compiled, Routine
from metaround.problems.kernels import Int32s, write_chosen


class Kruskal(Routine):
    """A spanning tree of least loss. It is also the solver of the relaxation."""

    def __init__(self, nodes: int, tails: Indices, heads: Indices) -> None:
        self._nodes, self._tails, self._heads = nodes, tails, heads
        self._table = np.concatenate([[nodes], tails, heads]).astype(np.int32)

    @cached_property
    def compiled(self) -> Compiled:
        if _forest(self._table, np.zeros(len(self._tails))).sum() < self._nodes - 1:
            raise InfeasibleError("The edges do not connect the graph.")
        return Compiled(_tree, self._table)

    def __call__(self, loss: Vector, /) -> Vector:
        return _forest(self.compiled.data, loss)

    minimize = __call__

    def restrict(self, support: Indices) -> "Kruskal":
        return Kruskal(self._nodes, self._tails[support], self._heads[support])


@kernel
def root(parent: Indices, node: int) -> int:
    """The representative of a node's part, in a union-find forest."""
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = parent[node]
    return node


@kernel
def _forest(table: Int32s, loss: Vector) -> Vector:
    n, missing = len(loss), table[0] - 1
    parent, chosen, edges = np.arange(table[0]), np.zeros(n), np.arange(n)
    # The cheapest few edges a node nearly finish the tree, so the rest are sifted before sorting.
    batch = 3 * table[0]
    while missing and len(edges):
        sample = np.sort(loss[edges[:: len(edges) // 64 + 1]])
        cutoff = sample[min(len(sample) * batch // len(edges), len(sample) - 1)]
        cheap = edges[loss[edges] <= cutoff] if len(edges) > batch else edges
        for e in cheap[np.argsort(loss[cheap], kind="mergesort")]:
            u, v = root(parent, table[1 + e]), root(parent, table[1 + n + e])
            if u != v:
                parent[u], chosen[e] = v, 1.0
                missing -= 1
        left = 0
        for e in edges:
            edges[left] = e
            left += root(parent, table[1 + e]) != root(parent, table[1 + n + e])
        edges, batch = edges[:left], 2 * batch
    return chosen


@kernel
def _tree(table: Int32s, loss: Vector, index: Int32s, value: Vector) -> int:
    return write_chosen(_forest(table, loss), index, value)
