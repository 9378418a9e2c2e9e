"""Points with oracles as users write them: plain Python functions that declare nothing."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import cvxpy as cp
import networkx as nx
import numpy as np
from networkx.algorithms.approximation import steiner_tree
from scipy.spatial.distance import pdist

import metaround as mr
from benchmarks import _covers
from benchmarks.report import data_folder
from examples.tours import christofides, read_lengths, tours
from metaround.arrays import NOISE, Mode, Vector


class Plain(NamedTuple):
    x: Vector
    oracle: Callable[[Vector], Vector]
    mode: Mode = "cover"


def _mean_optimum(optimum: Callable[[Vector], Vector], cost: Vector, optima: int) -> Vector:
    """The mean of the optima under `cost` and under some costs within 30% of it."""
    factors = np.random.default_rng(len(cost)).uniform(0.7, 1.3, (optima - 1, len(cost)))
    x = np.mean([optimum(one) for one in (cost, *(factors * cost))], axis=0)
    return np.where(x > NOISE, x, 0.0)


def greedy_cover(source: str | int, seed: int = 0, optima: int = 1) -> Plain:
    """A public file, or a random cover of so many items. Greedy sees only the sets that x uses."""
    is_file = isinstance(source, str)
    cover = _covers.public_file(source) if is_file else _covers.random_cover(source, seed)
    x = _mean_optimum(cover.relaxation.minimize, cover.cost, optima)
    return Plain(x[x > 0], _covers.PlainGreedy(mr.SetCover(cover.matrix[:, np.flatnonzero(x)])))


def round_trips(source: str | int, seed: int = 0, optima: int = 1) -> Plain:
    """A TSPLIB file, or so many random cities, with the subtour relaxation and Christofides."""
    if isinstance(source, str):
        lengths = read_lengths(data_folder() / "graphs" / f"{source}.tsp")
    else:
        lengths = pdist(np.random.default_rng([source, seed]).random((source, 2)))
    return Plain(_mean_optimum(tours(lengths).relaxation.minimize, lengths, optima), christofides)


def steiner_trees(nodes: int, seed: int = 0, optima: int = 1) -> Plain:
    """A quarter of the nodes of a random 4-regular graph are joined, by networkx's heuristic."""
    graph, sites = nx.random_regular_graph(4, nodes, seed), list(range(nodes // 4))
    links = list(graph.edges)
    supply = np.eye(nodes)[:, sites[1:]] - np.eye(nodes)[:, sites[:1]]
    bought, flow = cp.Variable((len(links), 1)), cp.Variable((len(links), len(sites) - 1))
    balance = nx.incidence_matrix(graph, range(nodes), oriented=True) @ flow == supply
    relaxation = mr.Relaxation(bought[:, 0], [balance, flow <= bought, -flow <= bought])

    def cheap_tree(loss: Vector) -> Vector:
        nx.set_edge_attributes(graph, dict(zip(links, loss.tolist(), strict=True)), "weight")
        tree = steiner_tree(graph, sites, method="mehlhorn")
        return np.array([tree.has_edge(*link) for link in links], float)

    cost = np.random.default_rng([nodes, seed]).uniform(1, 1.5, len(links))
    return Plain(_mean_optimum(relaxation.minimize, cost, optima), cheap_tree)


def greedy_packing(items: int, seed: int = 0, optima: int = 1) -> Plain:
    """The sets of a random cover are bids. Greedy takes the highest that still fit."""
    cover = _covers.random_cover(items, seed)
    x = _mean_optimum(mr.SetPacking(cover.matrix).relaxation.minimize, -cover.cost, optima)
    bundles = cover.matrix[:, np.flatnonzero(x)].toarray().T > 0

    def highest_first(loss: Vector) -> Vector:
        taken, chosen = np.zeros(items, bool), np.zeros(len(loss))
        for bid in np.argsort(loss):
            if not (taken & bundles[bid]).any():
                taken |= bundles[bid]
                chosen[bid] = 1
        return chosen

    return Plain(x[x > 0], highest_first, "pack")


# No constant was fitted on these. The default method was tuned on other seeds, and on the covers
# that `_covers.TUNED_ON` names.
CASES: dict[str, dict[str, Callable[[], Plain]]] = {
    "greedy cover": {
        **{f"{m} items": partial(greedy_cover, m) for m in (6, 15, 30, 45, 90)},
        **{name: partial(greedy_cover, name) for name in ("scp46", "scp61", "scpe2", "scpcyc06")},
        "rail507": partial(greedy_cover, "rail507"),
    },
    "Christofides": {
        **{name: partial(round_trips, name) for name in ("gr17", "berlin52", "eil51", "kroA100")},
        "12 cities, 3 optima": partial(round_trips, 12, optima=3),
        "40 cities, 3 optima": partial(round_trips, 40, optima=3),
    },
    "Steiner tree": {
        **{f"{nodes} nodes": partial(steiner_trees, nodes) for nodes in (16, 40, 80)},
        "40 nodes, 3 optima": partial(steiner_trees, 40, optima=3),
    },
    "greedy packing": {
        **{f"{m} items": partial(greedy_packing, m) for m in (10, 25, 50, 100)},
        "25 items, 3 optima": partial(greedy_packing, 25, optima=3),
    },
}
