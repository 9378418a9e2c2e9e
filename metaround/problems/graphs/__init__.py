"""Problems on an undirected graph."""

from collections.abc import Iterator, Mapping
from typing import Any

from metaround.coordinates import as_floats, is_pandas
from metaround.errors import MetaroundError
from metaround.limits import MAX_CONSTRAINTS, require_list
from metaround.problems.edges import EdgeList, Graph


def undirected(graph: Any, weight: str | None = "weight") -> EdgeList:
    """From a networkx graph, or from rows of two nodes and, optionally, a weight.

    With `weight` None, a graph's edge attributes are not looked at.
    """
    if isinstance(graph, EdgeList):
        return graph
    if isinstance(graph, Graph):
        if graph.is_directed():
            raise MetaroundError("The graph is directed. Pass graph.to_undirected().")
        if weight is not None:
            return EdgeList.of(graph, weight)
        nodes, rows = graph.nodes, list(graph.edges())
    elif is_pandas(graph, "DataFrame"):
        nodes, rows = (), list(graph.itertuples(index=False))
    elif isinstance(graph, Mapping) and all(isinstance(edge, tuple) for edge in graph):
        nodes, rows = (), [(*edge, value) for edge, value in graph.items()]
    elif isinstance(graph, list | tuple | Iterator):
        nodes, rows = (), require_list(graph, "The edges", MAX_CONSTRAINTS)
    else:
        raise MetaroundError(
            f"Expected a networkx graph or a list of edges, not {type(graph).__name__}."
        )
    widths = {len(row) if isinstance(row, list | tuple) else 0 for row in rows}
    if not (widths <= {2} or widths == {3}):
        raise MetaroundError("Every edge must be (u, v), or every edge (u, v, weight).")
    tails, heads, *values = zip(*rows, strict=True) if rows else ((), ())
    weights = as_floats(values[0], "The edges' weights") if values else None
    return EdgeList.between(tails, heads, weights, directed=False, nodes=nodes)
