"""Shortest paths from tables of edges."""

from metaround.formats.source import Source
from metaround.problems.edges import EdgeList
from metaround.problems.shortest_path import ShortestPath
from metaround.tables import read_edges


def read_shortest_path(
    file: Source, *, source: str, target: str, undirected: bool = False
) -> ShortestPath:
    """A table of from, to and cost. Each row leads one way, unless `undirected`."""
    table = read_edges(file.table, more_is_better=False)
    edges = EdgeList.between(table.sources, table.targets, table.weights, directed=not undirected)
    return ShortestPath(edges, source, target)
