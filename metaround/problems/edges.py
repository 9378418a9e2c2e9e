"""A graph as arrays, for problems whose coordinates are its edges."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np

from metaround.arrays import Indices, Vector
from metaround.coordinates import Coordinates, as_floats, label_of
from metaround.errors import MetaroundError


@runtime_checkable
class Graph(Protocol):
    """What is used of a networkx graph. Testing for this spares the import of networkx."""

    @property
    def nodes(self) -> Any: ...

    @property
    def edges(self) -> Any: ...

    def is_directed(self) -> bool: ...


@dataclass(frozen=True, eq=False)
class EdgeList:
    """Edge k joins ``nodes[tails[k]]`` to ``nodes[heads[k]]``."""

    nodes: list[Hashable]
    tails: Indices
    heads: Indices
    weights: Vector
    directed: bool

    @classmethod
    def of(cls, graph: Any, weight: str = "weight") -> "EdgeList":
        """From a networkx graph. Either every edge has the attribute `weight`, or all weigh 1."""
        if isinstance(graph, EdgeList):
            return graph
        if not isinstance(graph, Graph):
            raise MetaroundError(f"Expected a networkx graph, not {type(graph).__name__}.")
        edges = list(graph.edges(data=weight))
        bare = [(u, v) for u, v, value in edges if value is None]
        if bare and (len(bare) < len(edges) or weight != "weight"):
            raise MetaroundError(f"The edge {label_of(bare[0])!r} has no attribute {weight!r}.")
        values = [1.0 if bare else value for _, _, value in edges]
        return cls.between(
            [edge[0] for edge in edges],
            [edge[1] for edge in edges],
            as_floats(values, f"The attribute {weight!r}"),
            directed=graph.is_directed(),
            nodes=graph.nodes,
        )

    @classmethod
    def between(
        cls, tails: Any, heads: Any, weights: Vector | None, *, directed: bool, nodes: Any = ()
    ) -> "EdgeList":
        """From the names of the edges' ends."""
        if not len(tails):
            raise MetaroundError("The graph has no edges.")
        place = {node: i for i, node in enumerate(dict.fromkeys([*nodes, *tails, *heads]))}
        first, second = (np.array([place[node] for node in end]) for end in (tails, heads))
        weights = np.ones(len(first)) if weights is None else weights
        return cls(list(place), first, second, weights, directed)

    def names(self) -> list[Hashable]:
        """Each edge's two ends; parallel edges after the first also get their count, from 2."""
        seen: dict[tuple[int, int], int] = {}
        names: list[Hashable] = []
        for u, v in zip(self.tails.tolist(), self.heads.tolist(), strict=True):
            ends = (u, v) if self.directed or u < v else (v, u)
            count = seen[ends] = seen.get(ends, 0) + 1
            pair = self.nodes[u], self.nodes[v]
            names.append(pair if count == 1 else (*pair, count))
        return names

    def coordinates(self) -> Coordinates:
        return Coordinates(len(self.tails), self.names(), unordered=not self.directed)

    def place(self, node: Hashable, what: str) -> int:
        """The number of `node`, which may be spelled as text."""
        if node in self.nodes:
            return self.nodes.index(node)
        labels = [label_of(known) for known in self.nodes]
        if label_of(node) not in labels:
            raise MetaroundError(f"The {what} {node!r} is not a node of the graph.")
        return labels.index(label_of(node))
