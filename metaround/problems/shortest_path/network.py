"""The part of a graph that a path between two nodes can use, as one-way arcs."""

from dataclasses import dataclass
from graphlib import TopologicalSorter

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array, csr_array
from scipy.sparse.csgraph import breadth_first_order, connected_components

from metaround.arrays import Indices, Vector
from metaround.errors import InfeasibleError
from metaround.lazy import cached_property
from metaround.problems.edges import EdgeList


@dataclass(frozen=True, eq=False)
class Network:
    """Arc k leads from ``tails[k]`` to ``heads[k]`` along the coordinate ``edges[k]``.

    Arcs are sorted by tail. Node i is the graph's ``nodes[i]``; the source is the first and the
    target the last. If the network is `acyclic`, every arc leads to a later node.
    """

    nodes: Indices
    tails: Indices
    heads: Indices
    edges: Indices
    acyclic: bool

    @classmethod
    def of(cls, graph: EdgeList, source: int, target: int, through: NDArray[np.bool_]) -> "Network":
        """`through` marks the nodes that a path may pass."""
        arcs = np.array([graph.tails, graph.heads, np.arange(len(graph.tails))])
        if not graph.directed:
            arcs = np.hstack([arcs, arcs[[1, 0, 2]]])
        tails, heads, _ = arcs
        usable = (through[tails] | (tails == source)) & (tails != heads)
        usable &= (heads != source) & (tails != target)
        return _trimmed(np.arange(len(graph.nodes)), arcs[:, usable], source, target)

    def restrict(self, support: Indices) -> "Network":
        """Keep the arcs along the ascending coordinates `support`, and number those from 0."""
        arcs = np.array([self.tails, self.heads, np.searchsorted(support, self.edges)])
        return _trimmed(self.nodes, arcs[:, np.isin(self.edges, support)], 0, len(self.nodes) - 1)

    @cached_property
    def table(self) -> NDArray[np.int32]:
        """The sizes, where each node's arcs start, and the arcs' tails, heads and coordinates.

        The network is followed by its reverse, in which node i has the number ``size + i``.
        """
        size, order = len(self.nodes), np.argsort(self.heads, kind="stable")
        tails = np.append(self.tails, size + self.heads[order])
        heads = np.append(self.heads, size + self.tails[order])
        starts = np.searchsorted(tails, np.arange(2 * size + 1))
        parts = (
            [size, len(tails), self.acyclic],
            starts,
            tails,
            heads,
            self.edges,
            self.edges[order],
        )
        return np.concatenate(parts).astype(np.int32)

    def balance(self) -> tuple[csc_array, Vector, Vector]:
        """The nodes × arcs matrix of net outflow, and its lower and upper sides in a unit flow."""
        arcs = np.arange(len(self.tails))
        places = np.concatenate([self.tails, self.heads]), np.tile(arcs, 2)
        supply = np.zeros(len(self.nodes))
        supply[[0, -1]] = 1, -1
        return csc_array((np.repeat([1.0, -1.0], len(arcs)), places)), supply, supply

    def follow(self, c: Vector) -> list[int] | None:
        """The graph's nodes along `c`; None unless `c` is a simple path and nothing more."""
        if np.abs(c - (c > 0.5)).max() > 1e-6:
            return None
        onward: dict[int, list[int]] = {}
        for arc in np.flatnonzero(c[self.edges] > 0.5):
            onward.setdefault(int(self.tails[arc]), []).append(int(self.heads[arc]))
        path = {0: None}  # An ordered set.
        at = 0
        while len(fresh := [node for node in onward.get(at, ()) if node not in path]) == 1:
            at = fresh[0]
            path[at] = None
        if at != len(self.nodes) - 1 or len(path) - 1 != np.count_nonzero(c > 0.5):
            return None
        return [int(self.nodes[node]) for node in path]


def _trimmed(nodes: Indices, arcs: Indices, source: int, target: int) -> Network:
    """Drop what lies on no walk from `source` to `target`, and put the rest in order."""
    size = len(nodes)
    links = csr_array((np.ones(arcs.shape[1]), (arcs[0], arcs[1])), shape=(size, size))
    order = breadth_first_order(links, source, return_predecessors=False)
    order = order[np.isin(order, breadth_first_order(links.T, target, return_predecessors=False))]
    if not len(order):
        raise InfeasibleError("No path leads from the source to the target.")
    arcs = arcs[:, np.isin(arcs[:2], order).all(axis=0)]
    acyclic = connected_components(links[order][:, order], connection="strong")[0] == len(order)
    if acyclic:
        sorter: TopologicalSorter[int] = TopologicalSorter()
        for tail, head in zip(*arcs[:2].tolist(), strict=True):
            sorter.add(head, tail)
        order = np.array(list(sorter.static_order()))
    else:
        order = np.append(order[order != target], target)
    number = np.empty(size, dtype=np.int64)
    number[order] = np.arange(len(order))
    arcs[:2] = number[arcs[:2]]
    tails, heads, edges = arcs[:, np.argsort(arcs[0], kind="stable")]
    return Network(nodes[order], tails, heads, edges, bool(acyclic))
