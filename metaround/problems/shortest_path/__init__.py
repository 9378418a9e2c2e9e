"""Paths between two nodes of a graph."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import csc_array, csr_array, eye_array, hstack, vstack

from metaround.arrays import Vector
from metaround.errors import InfeasibleError, MetaroundError
from metaround.limits import require_list
from metaround.mixture import Mixture
from metaround.oracle import Oracle
from metaround.problem import Problem
from metaround.problems.edges import EdgeList
from metaround.problems.shortest_path.cheapest_path import PathSearch, peel
from metaround.problems.shortest_path.network import Network
from metaround.relaxation import TOLERANCE, Polytope, Relaxation
from metaround.solvers.highs import LinearSolver


class ShortestPath(Problem):
    """Choose a simple path from `s` to `t`. Each edge is a coordinate.

    The relaxation is the flows of one unit:

        0 <= x <= 1,  outflow - inflow = 1 at s, -1 at t, and 0 at every other node

    The one oracle is "exact". It takes negative losses only if no cycle lies between `s` and `t`.

    Parameters
    ----------
    graph
        A networkx graph, directed or not.
    s
        The node where the path starts.
    t
        The node where it ends.
    weight
        The edge attribute that holds the costs. If no edge has "weight", each costs 1.
    zones
        Nodes at which a path may start or end, but which it may not pass through.

    Raises
    ------
    InfeasibleError
        If no path leads from `s` to `t`.
    MetaroundError
        If `s` and `t` are not two different nodes, or a cost is negative where there is a cycle.

    Examples
    --------
    >>> import networkx as nx
    >>> roads = nx.DiGraph()
    >>> roads.add_weighted_edges_from([("a", "b", 1), ("b", "c", 1), ("a", "c", 3)])
    >>> trip = ShortestPath(roads, "a", "c")
    >>> trip.route(trip.oracle()(trip.cost))
    ['a', 'b', 'c']
    """

    knows_solutions = True

    def __init__(
        self,
        graph: Any,
        s: Hashable,
        t: Hashable,
        *,
        weight: str = "weight",
        zones: Iterable[Hashable] = (),
    ) -> None:
        self.edges = edges = EdgeList.of(graph, weight)
        source, target = edges.place(s, "source"), edges.place(t, "target")
        if source == target:
            raise MetaroundError(f"The source and the target are both {s!r}.")
        closed = set(require_list(zones, "The zones"))
        through = np.array([node not in closed for node in edges.nodes])
        try:
            self._network = network = Network.of(edges, source, target, through)
        except InfeasibleError:
            hint = " Edges lead one way only." if edges.directed else ""
            raise InfeasibleError(f"No path leads from {s!r} to {t!r}.{hint}") from None
        coordinates = edges.coordinates()
        exact = Oracle(PathSearch(network), 1.0, 1.0, signed=network.acyclic)
        super().__init__(
            {"exact": exact, "search": exact},  # The polytope's whole points may hold cycles.
            Relaxation.from_polytope(self._polytope()),
            names=coordinates,
            cost=coordinates.vector(edges.weights, "The weight", signed=network.acyclic),
        )
        self.decomposer = self.decompose

    def route(self, c: Any) -> list[Hashable]:
        """List the nodes of a path.

        Parameters
        ----------
        c
            A solution.

        Returns
        -------
        list
            The nodes in order, from `s` to `t`.

        Raises
        ------
        MetaroundError
            If `c` is not one simple path.
        """
        path = self._network.follow(self.coordinates.vector(c, "The path", missing=0.0))
        if path is None:
            raise MetaroundError("The edges do not form one path from the source to the target.")
        return [self.edges.nodes[i] for i in path]

    def fault(self, c: Vector) -> str | None:
        if self._network.follow(c) is None:
            return "it is not one simple path from the source to the target"
        return None

    def decompose(self, x: Vector) -> Mixture | None:
        """Split a flow into paths, at most one for each of its edges.

        Parameters
        ----------
        x
            A flat point of the relaxation.

        Returns
        -------
        Mixture or None
            Paths and their weights, or None if `x` is not a flow of one unit. Flow round a cycle is
            dropped, so the mean is `x` if there is none, and otherwise below `x`.
        """
        network = self._network
        flow = x[network.edges]
        if not self.edges.directed:  # The direction of each edge's flow has to be found first.
            arcs = Polytope.of(*network.balance(), upper=np.maximum(flow, 0.0))
            try:
                flow = LinearSolver(arcs).minimize(np.ones(len(flow)))
            except InfeasibleError:
                return None
        starts, index, weights = peel(network.table, flow)
        if abs(weights.sum() - 1) > 100 * TOLERANCE:
            return None
        paths = csr_array((np.ones(len(index)), index, starts), shape=(len(weights), self.n))
        return Mixture(paths, weights / weights.sum())

    def _polytope(self) -> Polytope:
        network, n = self._network, len(self.edges.tails)
        balance, supply, _ = network.balance()
        arcs = len(network.edges)
        of_edge = csc_array((np.ones(arcs), (network.edges, np.arange(arcs))), shape=(n, arcs))
        usable = np.bincount(network.edges, minlength=n) > 0
        names = [self.edges.nodes[i] for i in network.nodes]
        if self.edges.directed:
            polytope = Polytope.of(balance @ of_edge.T, supply, supply, upper=usable)
            return replace(polytope, row_names=names, row_kind="the net flow out of node")
        # An edge that leads both ways is the sum of two auxiliary arcs.
        matrix = vstack(
            [hstack([csc_array((len(supply), n)), balance]), hstack([eye_array(n), -of_edge])]
        )
        sides = np.concatenate([supply, np.zeros(n)])
        return Polytope.of(
            matrix,
            sides,
            sides,
            upper=np.concatenate([usable, np.ones(arcs)]),
            n=n,
            row_names=[*names, *self.edges.names()],
            row_kind="the balance of flow at",
        )
