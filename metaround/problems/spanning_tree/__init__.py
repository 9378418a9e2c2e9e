"""Spanning trees."""

from typing import Any

from metaround.coordinates import label_of
from metaround.errors import InfeasibleError
from metaround.oracle import Oracle
from metaround.problem import Problem
from metaround.problems.graphs import undirected
from metaround.problems.spanning_tree.kruskal import Kruskal
from metaround.problems.spanning_tree.tree_region import TreeRegion, components
from metaround.relaxation import Relaxation


class SpanningTree(Problem):
    """Choose edges that connect all the nodes without a cycle. Each edge is a coordinate.

    The relaxation is the hull of the trees, so every point of it has an exact lottery:

        x >= 0,  sum of x = nodes - 1,  sum of x among any k nodes <= k - 1

    The one oracle, "exact", is Kruskal's algorithm. It takes losses of any sign.

    Parameters
    ----------
    graph
        An undirected networkx graph, or a list of ``(u, v)`` or ``(u, v, weight)``.
    weight
        The edge attribute that holds the costs. If no edge has "weight", each costs 1.

    Attributes
    ----------
    nodes
        The names of the nodes.

    Raises
    ------
    InfeasibleError
        If the graph is not connected.
    MetaroundError
        If the graph is directed or has no edges, or only some of its edges have a weight.

    Examples
    --------
    >>> ring = SpanningTree([("a", "b", 1), ("b", "c", 5), ("c", "a", 2)])
    >>> ring.oracle()(ring.cost), ring.relaxation.project([1, 1, 0.5])
    (array([1., 0., 1.]), array([0.83333333, 0.83333333, 0.33333333]))
    """

    knows_solutions = True

    def __init__(self, graph: Any, weight: str = "weight") -> None:
        edges = undirected(graph, weight)
        self.nodes, ends = edges.nodes, (edges.tails, edges.heads)
        part = components(len(self.nodes), *ends)
        if (apart := part != part[0]).any():
            first, other = label_of(self.nodes[0]), label_of(self.nodes[apart.argmax()])
            raise InfeasibleError(
                f"There is no spanning tree: no path joins {first!r} to {other!r}."
            )
        super().__init__(
            {"exact": Oracle(Kruskal(len(self.nodes), *ends), 1.0, 1.0, True)},
            Relaxation(TreeRegion(self.nodes, *ends)),
            names=edges.coordinates(),
            cost=edges.weights,
        )
