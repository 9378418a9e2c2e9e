"""Vertex cover and dominating set, as set covers whose sets are the nodes."""

from typing import Any

import numpy as np
from scipy.sparse import coo_array

from metaround.coordinates import label_of
from metaround.errors import MetaroundError
from metaround.problems.edges import Graph
from metaround.problems.graphs import undirected
from metaround.problems.set_cover import SetCover


class VertexCover(SetCover):
    """Choose nodes so that every edge has a chosen end. Each node is a coordinate.

        minimise cost · c  subject to  c_u + c_v >= 1 for each edge uv,  c in {0, 1}ⁿ

    A node with a loop is always chosen. The oracles are those of `SetCover`, so "lp-rounding" has
    the ratio 2.

    Parameters
    ----------
    graph
        An undirected networkx graph, or a list of edges.
    cost
        A cost for each node, or the name of a node attribute. The default is the attribute "weight"
        where there is one, and otherwise 1.

    Raises
    ------
    MetaroundError
        If the graph is directed or has no edges, or a node's cost is missing or negative.

    Examples
    --------
    >>> star = VertexCover([("hub", "a"), ("hub", "b")])
    >>> star.chosen(star.oracle()(star.cost))
    {'hub': 1.0}
    """

    def __init__(self, graph: Any, cost: Any = None) -> None:
        edges = undirected(graph, None)
        m, ends = len(edges.tails), np.concatenate([edges.tails, edges.heads])
        matrix = coo_array(
            (np.ones(2 * m), (np.tile(np.arange(m), 2), ends)), (m, len(edges.nodes))
        )
        items = edges.names()
        super().__init__(matrix.tocsc() > 0, _costs(graph, cost), names=edges.nodes, items=items)


class DominatingSet(SetCover):
    """Choose nodes so that every node has chosen ones at or next to it. Each is a coordinate.

        minimise cost · c  subject to  c_v + (sum of c over v's neighbours) >= demand,
                                       c in {0, 1}ⁿ

    The oracles are those of `SetCover`.

    Parameters
    ----------
    graph
        An undirected networkx graph, or a list of edges.
    cost
        A cost for each node, or the name of a node attribute. The default is the attribute "weight"
        where there is one, and otherwise 1.
    demand
        How many chosen nodes each node needs: one whole number, or one for each node.

    Raises
    ------
    InfeasibleError
        If a node has too few neighbours for its demand.
    MetaroundError
        If the graph is directed or has no edges, or a node's cost is missing or negative.
    """

    def __init__(self, graph: Any, cost: Any = None, *, demand: Any = 1) -> None:
        edges = undirected(graph, None)
        nodes, own = edges.nodes, np.arange(len(edges.nodes))
        rows = np.concatenate([edges.tails, edges.heads, own])
        columns = np.concatenate([edges.heads, edges.tails, own])
        matrix = coo_array((np.ones(len(rows)), (rows, columns))).tocsc() > 0
        super().__init__(matrix, _costs(graph, cost), demand=demand, names=nodes, items=nodes)


def _costs(graph: Any, cost: Any) -> Any:
    if not (cost is None or isinstance(cost, str)):
        return cost
    attribute = cost or "weight"
    values = dict(graph.nodes(data=attribute)) if isinstance(graph, Graph) else {}
    bare = [node for node, value in values.items() if value is None]
    if cost is None and len(bare) == len(values):
        return None
    if bare or not values:
        which = f"The node {label_of(bare[0])!r}" if bare else "A list of edges"
        raise MetaroundError(f"{which} has no attribute {attribute!r}.")
    return values
