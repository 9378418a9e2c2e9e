"""Graph files: DIMACS, PACE, counts followed by edges, and tables of edges."""

import re
from contextlib import suppress
from dataclasses import replace
from math import isfinite

import numpy as np
from scipy.sparse import csc_array

from metaround.arrays import Vector
from metaround.formats.source import Source
from metaround.limits import MAX_COORDINATES
from metaround.problems.edges import EdgeList
from metaround.problems.graphs.covers import DominatingSet, VertexCover
from metaround.problems.graphs.matching import Matching
from metaround.problems.set_cover import SetCover
from metaround.problems.spanning_tree import SpanningTree
from metaround.text import line_error, quoted

_COMMENT = re.compile(r"[cC]\b|[%#]")


def read_vertex_cover(file: Source) -> VertexCover:
    return VertexCover(*read_graph(file))


def read_dominating_set(file: Source, *, demand: int = 1) -> DominatingSet:
    return DominatingSet(*read_graph(file), demand=demand)


def read_matching(file: Source) -> Matching:
    if file.is_dimacs and file.has(r"a\s"):
        _Listing(file).require_both_ways()
    return Matching(read_graph(file, more_is_better=True, refuse_costs=True)[0])


def read_spanning_tree(file: Source) -> SpanningTree:
    return SpanningTree(read_graph(file, more_is_better=False)[0])


def read_hitting_set(file: Source, *, demand: int = 1) -> SetCover:
    """PACE's format: each line lists the nodes of a set, and one of them must be chosen."""
    listing = _Listing(file)
    items = np.repeat(np.arange(len(listing.rows)), [len(words) for _, words in listing.rows])
    nodes = [listing.node(word, line) for line, words in listing.rows for word in words]
    matrix = csc_array((np.ones(len(items)), (items, nodes)), (len(listing.rows), listing.nodes))
    return SetCover(matrix > 0, listing.costs, demand=demand)


def read_graph(
    file: Source,
    *,
    repeats: bool = False,
    more_is_better: bool | None = None,
    refuse_costs: bool = False,
) -> tuple[EdgeList, Vector | None]:
    """The edges, and the nodes' costs if the file has any.

    An edge that is listed again counts once; with `repeats`, only if it is turned round.
    `more_is_better` is about the edges' weights, and None where they play no part.
    `refuse_costs` refuses a table that calls them costs.
    """
    costs = None
    if file.is_dimacs or _has_counts(file):
        listing = _Listing(file)
        edges, costs = listing.edges(), listing.costs
    else:
        from metaround.tables import read_edges

        table = read_edges(file.table, more_is_better=more_is_better, refuse_costs=refuse_costs)
        nodes = [node for pair in zip(table.sources, table.targets, strict=True) for node in pair]
        edges = EdgeList.between(
            table.sources, table.targets, table.weights, directed=False, nodes=nodes
        )
    # Many files list an edge in both directions. One with another weight is another edge.
    rows = np.column_stack([*np.sort([edges.tails, edges.heads], axis=0), edges.weights])
    _, firsts, kinds = np.unique(rows, axis=0, return_index=True, return_inverse=True)
    kept = edges.tails == edges.tails[firsts[kinds.ravel()]] if repeats else np.sort(firsts)
    tails, heads, weights = edges.tails[kept], edges.heads[kept], edges.weights[kept]
    return replace(edges, tails=tails, heads=heads, weights=weights), costs


def _has_counts(file: Source) -> bool:
    """Whether the first line is the numbers of nodes and edges, and not itself an edge."""
    if len(file.head) < 2 or not re.fullmatch(r"\d+\s+\d+", file.head[0]) or not file.is_numeric:
        return False
    if len(file.head[1].split()) == 3:
        return True
    numbers = file.tokens.numbers
    if len(numbers) > 2 + 2 * numbers[1] or numbers[2:].max() > numbers[0]:
        return False
    if numbers[1] <= numbers[0]:
        raise file.tokens.error(
            0,
            "this could be two counts or an edge. Put 'p edge' before it, or a line 'from to' "
            "above it.",
        )
    return True


class _Listing:
    """The numbers of nodes and of rows, then the rows. Nodes are numbered from 1.

    "p" starts the first line, "e" or "a" may start a row, "n" gives a node's cost, "c" a comment.
    """

    def __init__(self, file: Source) -> None:
        self._name = file.name
        self.nodes = 0
        self.rows: list[tuple[int, list[str]]] = []
        self.costs: Vector | None = None
        self.has_arcs = False
        priced: dict[int, float] = {}
        count, last = 0, 1
        for line, text in enumerate(file.text.split("\n"), 1):
            if not (words := text.split()) or _COMMENT.match(words[0]):
                continue
            kind, last = words[0].lower(), line
            if not self.nodes:
                sizes = words[2:] if kind == "p" else words
                if len(sizes) != 2:
                    raise line_error(file.name, line, "expected p, a word, and two counts.")
                self.nodes, count = (
                    self._whole(word, line, MAX_COORDINATES, "count") for word in sizes
                )
            elif kind == "p":
                raise line_error(file.name, line, "a second p line. Keep one graph in a file.")
            elif kind == "n" and len(words) == 3:
                node, cost = self.node(words[1], line), self._number(words[2], line)
                if priced.setdefault(node, cost) != cost:
                    raise line_error(file.name, line, f"node {node + 1} has another cost above.")
            else:
                self.has_arcs |= kind == "a"
                self.rows.append((line, words[kind in ("e", "a") :]))
        if priced:
            self.costs = np.ones(self.nodes)
            self.costs[list(priced)] = list(priced.values())
        if len(self.rows) < max(count, 1):
            raise line_error(
                file.name, last, f"the file is cut off after {len(self.rows):,} of {count:,} edges."
            )
        # Some DIMACS files count an edge once and list it both ways.
        if len(self.rows) > count and len({frozenset(words) for _, words in self.rows}) != count:
            raise line_error(
                file.name, self.rows[count][0], f"only {count:,} edges were announced."
            )

    def edges(self) -> EdgeList:
        width = 3 if len(self.rows[0][1]) == 3 else 2
        for line, words in self.rows:
            if len(words) != width:
                wanted = "two nodes and a weight" if width == 3 else "two nodes"
                raise line_error(self._name, line, f"expected {wanted}.")
        tails, heads = (
            np.array([self.node(words[end], line) for line, words in self.rows]) for end in (0, 1)
        )
        weights = [self._number(words[2], line) if width == 3 else 1.0 for line, words in self.rows]
        return EdgeList(list(range(1, self.nodes + 1)), tails, heads, np.array(weights), False)

    def require_both_ways(self) -> None:
        """Refuse an arc that has none back, as its ends are then no pair."""
        arcs = {tuple(words[:2]): line for line, words in self.rows if self.has_arcs}
        for ends, line in arcs.items():
            if ends[::-1] not in arcs:
                raise line_error(
                    self._name, line, "this arc leads one way only. List pairs, on e lines."
                )

    def node(self, word: str, line: int) -> int:
        return self._whole(word, line, self.nodes, "node") - 1

    def _whole(self, word: str, line: int, most: int, what: str) -> int:
        if word.isdecimal() and len(word) < 20 and 1 <= (value := int(word)) <= most:
            return value
        raise line_error(self._name, line, f"the {what} {quoted(word)} is not from 1 to {most:,}.")

    def _number(self, word: str, line: int) -> float:
        with suppress(ValueError):
            if isfinite(value := float(word)):
                return value
        raise line_error(self._name, line, f"{quoted(word)} is not a finite number.")
