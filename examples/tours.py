"""Round trips through cities: the subtour relaxation, with Christofides' algorithm as the oracle.

    python examples/tours.py [a TSPLIB file]

There is a coordinate for the road between each two cities. A trip may use a road twice, and pass
through a city again. So Christofides' ratio of 3/2 holds for all losses, and not only for metric
ones. The relaxation says that each set of cities is left and entered, which is 2ⁿ constraints.
"""

import sys
from itertools import combinations, takewhile
from pathlib import Path

import cvxpy as cp
import numpy as np
import rustworkx as rx
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, shortest_path
from scipy.spatial.distance import pdist, squareform

import metaround as mr


def read_lengths(path):
    """The length of each road in a TSPLIB file, of points in the plane or of a lower triangle."""
    head, _, body = Path(path).read_text().partition("_SECTION")
    numbers = np.array(list(takewhile(lambda word: not word[0].isalpha(), body.split())), float)
    if "EUC_2D" in head:
        return np.floor(pdist(numbers.reshape(-1, 3)[:, 1:]) + 0.5)
    if "LOWER_DIAG_ROW" not in head:
        sys.exit(f"{path} is neither of the type EUC_2D nor of the format LOWER_DIAG_ROW.")
    table = np.zeros((int(np.sqrt(2 * len(numbers))),) * 2)
    table[np.tril_indices(len(table))] = numbers
    return squareform(table.T, checks=False)


def graph_of(cities, weights):
    """The graph with an edge of this weight for each (city, city, weight)."""
    graph = rx.PyGraph()
    graph.add_nodes_from(range(cities))
    graph.add_edges_from(list(weights))
    return graph


def thin_sets(point):
    """Sets of cities whose roads to the other cities add up to less than 2."""
    table = squareform(point)
    pieces, piece = connected_components(csr_array(table), directed=False)
    if pieces > 1:
        return [piece == k for k in range(pieces)]
    graph = rx.PyGraph.from_adjacency_matrix(table)
    least, side = rx.stoer_wagner_min_cut(graph, float)
    return [np.isin(range(len(table)), side)] if least < 2 - 1e-9 else []


def christofides(loss):
    """A cheapest spanning tree, and shortest paths that pair off its cities of odd degree."""
    table = squareform(loss)
    cities = len(table)
    first, second = np.array(np.triu_indices(cities, 1), np.int32)  # As scipy's graphs need.
    roads = zip(first.tolist(), second.tolist(), loss.tolist(), strict=True)
    used = np.zeros_like(table)
    for a, b, _ in rx.minimum_spanning_edges(graph_of(cities, roads), float):
        used[a, b] += 1
    odd = np.flatnonzero((used + used.T).sum(axis=0) % 2)
    network = csr_array((loss, (first, second)), shape=table.shape)  # It keeps the free roads.
    distances, before = shortest_path(network, "D", False, True, indices=odd)
    # The matching takes whole weights, and maximises.
    between = distances[:, odd] / (distances[:, odd].max() or 1.0)
    pairs = [(i, j, -int(2**60 * between[i, j])) for i, j in combinations(range(len(odd)), 2)]
    for i, j in sorted(map(sorted, rx.max_weight_matching(graph_of(len(odd), pairs), True, int))):
        city = odd[j]
        while city != odd[i]:
            used[before[i, city], city] += 1
            city = before[i, city]
    trip = squareform(used + used.T)
    return np.where(trip > 2, 2 - trip % 2, trip)


def is_trip(c):
    """Whether the roads can be driven in one round trip through all the cities."""
    table = squareform(c)
    if not np.isin(c, (0, 1, 2)).all() or (table.sum(axis=0) % 2).any():
        return False
    return connected_components(csr_array(table), directed=False)[0] == 1


def tours(lengths):
    """The problem for these lengths of roads, from `read_lengths(path)` or `pdist(points)`."""
    cities = len(squareform(lengths))
    first, second = np.triu_indices(cities, 1)
    x = cp.Variable(len(lengths), bounds=[0, 2])

    def left_and_entered(inside):
        return cp.sum(x[inside[first] != inside[second]]) >= 2

    def separate(point):
        return [left_and_entered(inside) for inside in thin_sets(point)]

    each_city = [left_and_entered(np.arange(cities) == city) for city in range(cities)]
    return mr.Problem(
        mr.Oracle(christofides, ratio=1.5, relax_ratio=1.5, name="Christofides"),
        mr.Relaxation(x, each_city, separate=separate),
        names=list(combinations(range(1, cities + 1), 2)),
        is_solution=is_trip,
        cost=lengths,
    )


if __name__ == "__main__":
    rng = np.random.default_rng(3)
    lengths = read_lengths(sys.argv[1]) if sys.argv[1:] else pdist(100 * rng.random((30, 2)))
    problem = tours(lengths)

    x = problem.relaxation.minimize(lengths)
    print(f"No trip is shorter than {lengths @ x:.1f}.")
    print(f"The relaxation uses {np.count_nonzero(x.round(9) % 1)} roads in part.")
    print(mr.metaround(x, problem))

    traffic = lengths / lengths.max() * rng.uniform(0.5, 1.0, (30, len(lengths)))
    print(mr.backtest(problem, traffic, ["auto", "metarounded", "last"]))
