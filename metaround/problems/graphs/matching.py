"""Matchings in any graph."""

from math import frexp
from typing import Any

import numpy as np
from scipy.sparse import csc_array

from metaround.arrays import Indices, Vector
from metaround.oracle import Oracle, Routine
from metaround.problem import Problem
from metaround.problems.graphs import undirected
from metaround.problems.linear import IntegerProgram
from metaround.problems.packing.greedy import GreedyPacking
from metaround.relaxation import Polytope, Relaxation

_BITS = 120
"""The size of the largest weight. rustworkx counts in 128 bits, and adds up a few weights."""

_WIDEST = 2.0**90
"""Of gains further apart, the least would keep under nine digits. HiGHS takes over there."""


class Matching(Problem):
    """Choose edges of which no two share a node. Each edge is a coordinate.

        maximise gain · c  subject to  matrix @ c <= 1,  c in {0, 1}ⁿ

    A loop is never chosen. The default oracle, "exact" (Edmonds's blossoms), has the ratio 2/3
    against the relaxation. The oracle "greedy" has 1/2.

    Parameters
    ----------
    graph
        An undirected networkx graph, or a list of ``(u, v)`` or ``(u, v, weight)``.
    weight
        The edge attribute that holds the gains. If no edge has "weight", each gains 1.

    Attributes
    ----------
    nodes
        The names of the nodes.
    matrix
        The sparse matrix of nodes × edges. As the `shares` of `fair`, it makes a lottery fair to
        the nodes.

    Raises
    ------
    MetaroundError
        If the graph is directed or has no edges, or only some of its edges have a weight.

    Examples
    --------
    >>> path = Matching([("a", "b", 2), ("b", "c", 3), ("c", "d", 2)])
    >>> list(path.chosen(path.oracle()(-path.cost)))
    [('a', 'b'), ('c', 'd')]
    """

    def __init__(self, graph: Any, weight: str = "weight") -> None:
        edges = undirected(graph, weight)
        n, ends = len(edges.tails), np.concatenate([edges.tails, edges.heads])
        self.nodes = edges.nodes
        entries = np.ones(2 * n), (ends, np.tile(np.arange(n), 2))
        self.matrix = csc_array(entries, (len(self.nodes), n))
        polytope = Polytope.of(
            self.matrix,
            row_upper=1.0,
            upper=edges.tails != edges.heads,
            row_names=self.nodes,
            row_kind="node",
        )
        blossom = Blossom(polytope, edges.tails, edges.heads)
        super().__init__(
            {
                "exact": Oracle(blossom, 1.0, 2 / 3, True, costly=True),
                "greedy": Oracle(GreedyPacking(polytope), 0.5, 0.5, True),
            },
            Relaxation.from_polytope(polytope),
            names=edges.coordinates(),
            sense="max",
            cost=edges.weights,
        )


class Blossom(Routine):
    """A matching of most gain, by rustworkx."""

    def __init__(self, polytope: Polytope, tails: Indices, heads: Indices) -> None:
        self._nodes = len(polytope.row_upper)
        self._ends = np.sort([tails, heads], axis=0)
        self._polytope = polytope

    def __call__(self, loss: Vector, /) -> Vector:
        gains = -loss[loss < 0]
        if len(gains) and gains.min() < gains.max() / _WIDEST:
            return IntegerProgram(self._polytope)(loss)
        return self.price(loss)

    def price(self, loss: Vector, /) -> Vector:
        import rustworkx

        ends, chosen = self._ends, np.zeros(len(loss))
        wanted = np.flatnonzero((loss < 0) & (ends[0] != ends[1]))
        if not len(wanted):
            return chosen
        wanted = wanted[np.argsort(loss[wanted], kind="stable")]
        # Of parallel edges only the best counts. The algorithm needs whole weights.
        pairs, first = np.unique(ends[0, wanted] * self._nodes + ends[1, wanted], return_index=True)
        gains = np.ldexp(-loss[wanted[first]], _BITS - frexp(loss[wanted[0]])[1])
        wanted = wanted[first]
        graph: Any = rustworkx.PyGraph()
        graph.extend_from_weighted_edge_list(
            zip(*ends[:, wanted].tolist(), gains.tolist(), strict=True)
        )
        matched = rustworkx.max_weight_matching(graph, weight_fn=int)
        found = [min(pair) * self._nodes + max(pair) for pair in matched]
        chosen[wanted[np.searchsorted(pairs, found)]] = 1.0
        return chosen
