"""Maximum cut."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import coo_array, csc_array, eye_array, hstack, vstack
from scipy.sparse.csgraph import connected_components

from metaround.arrays import Indices, Vector
from metaround.errors import MetaroundError
from metaround.limits import MAX_CUT_NODES, require_at_most
from metaround.oracle import Oracle
from metaround.problem import Problem
from metaround.problems.edges import EdgeList
from metaround.problems.graphs import undirected
from metaround.problems.linear import exact_oracle
from metaround.problems.max_cut.cut_region import CutRegion
from metaround.problems.max_cut.semidefinite import RATIO, GoemansWilliamson, LowRankSolver
from metaround.relaxation import TOLERANCE, Polytope, Relaxation


class MaxCut(Problem):
    """Split the nodes into two sides. Each edge is a coordinate, and is 1 if it joins the sides.

    The relaxation is the semidefinite one:

        x_uv = (1 - X_uv) / 2,  X positive semidefinite,  X_vv = 1

    The default oracle, "goemans-williamson", is pointwise. It has the ratio 0.87856 for gains that
    are not negative. The oracle "exact" suits a few dozen nodes.

    Parameters
    ----------
    graph
        An undirected networkx graph, or a list of ``(u, v)`` or ``(u, v, weight)``. Only its edges
        can have gains, so pass a complete graph to allow every pair.
    weight
        The edge attribute that holds the gains. If no edge has "weight", each gains 1.

    Raises
    ------
    MetaroundError
        If the graph is directed or has no edges, or only some of its edges have a weight.

    References
    ----------
    Goemans and Williamson (1995).

    Examples
    --------
    >>> import networkx as nx
    >>> square = MaxCut(nx.cycle_graph("abcd"))
    >>> square.sides(square.oracle()(-square.cost))
    (['a', 'c'], ['b', 'd'])
    """

    knows_solutions = True

    def __init__(self, graph: Any, *, weight: str = "weight") -> None:
        self.edges = edges = undirected(graph, weight)
        require_at_most(len(edges.nodes), MAX_CUT_NODES, "Nodes to cut")
        solver, self._program = LowRankSolver(edges), _integer_program(edges)
        rounding = GoemansWilliamson(solver)
        randomised = Oracle(rounding, RATIO, RATIO, signed=True, costly=True)
        super().__init__(
            {
                "goemans-williamson": replace(randomised, pointwise=rounding.draw),
                "exact": exact_oracle(self._program, RATIO),
            },
            Relaxation(CutRegion(solver)),
            names=edges.coordinates(),
            sense="max",
            cost=edges.weights,
        )

    @property
    def program(self) -> Polytope:
        return self._program

    def sides(self, c: Any) -> tuple[list[Hashable], list[Hashable]]:
        """List the nodes on each side of a cut.

        Parameters
        ----------
        c
            A solution.

        Returns
        -------
        first
            The side that holds the graph's first node.
        second
            The other side.

        Raises
        ------
        MetaroundError
            If no split of the nodes cuts just these edges.
        """
        side = self._side(self.coordinates.vector(c, "The cut", missing=0.0))
        if side is None:
            raise MetaroundError("No split of the nodes cuts just these edges.")
        first, second = (np.flatnonzero(side == side[0]), np.flatnonzero(side != side[0]))
        return [self.edges.nodes[i] for i in first], [self.edges.nodes[i] for i in second]

    def fault(self, c: Vector) -> str | None:
        return "no split of the nodes cuts just these edges" if self._side(c) is None else None

    def _side(self, c: Vector) -> Indices | None:
        """Give each node a twin for the other side: `c` is a cut if no node reaches its twin."""
        if np.abs(c - (c > 0.5)).max() > TOLERANCE:
            return None
        size, tails, heads = len(self.edges.nodes), self.edges.tails, self.edges.heads
        across = size * (c > 0.5)
        ends = np.append(tails, tails + size), np.append(heads + across, heads + size - across)
        links = coo_array((np.ones(2 * self.n), ends), shape=(2 * size, 2 * size))
        own, twin = connected_components(links, directed=False)[1].reshape(2, size)
        return None if (own == twin).any() else (own < twin).astype(np.int64)


def _integer_program(edges: EdgeList) -> Polytope:
    """An edge is cut when the sides of its ends, which are auxiliary, differ."""
    n, size = len(edges.tails), len(edges.nodes)
    u, v = (
        csc_array((np.ones(n), (np.arange(n), end)), shape=(n, size))
        for end in (edges.tails, edges.heads)
    )
    cut = eye_array(n)
    rows = [[cut, -u - v], [cut, u + v], [-cut, u - v], [-cut, v - u]]
    upper = np.ones(n + size)
    upper[n] = 0  # Swapping the sides changes nothing.
    most = np.repeat([0, 2, 0, 0], n)
    return Polytope.of(vstack([hstack(row) for row in rows]), row_upper=most, upper=upper, n=n)
