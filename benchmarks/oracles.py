"""The exact oracles and the model reader, each against the usual public routine for its job."""

from collections.abc import Callable, Iterator
from typing import Any

import networkx as nx
import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import minimum_spanning_tree

import metaround as mr
from benchmarks.report import Page, data_folder, duration, median_time
from metaround.solvers.highs import LinearSolver, new_model

# A label, the problem, the peer's name, and the peer: from a loss to the least cost.
Case = tuple[str, mr.Problem, str, Callable[[Any], float]]


def _trees(nodes: int) -> Case:
    graph = nx.gnm_random_graph(nodes, 10 * nodes, seed=1)
    matrix = csr_array(
        (np.arange(1.0, graph.size() + 1), tuple(np.array(graph.edges).T)), (nodes,) * 2
    )
    order = matrix.data.astype(int) - 1

    def peer(loss: Any) -> float:
        matrix.data = loss[order]
        return float(minimum_spanning_tree(matrix).sum())

    return f"spanning tree, {graph.size():,} edges", mr.SpanningTree(graph), "scipy csgraph", peer


def _matchings(nodes: int) -> Case:
    graph = nx.gnm_random_graph(nodes, 5 * nodes, seed=1)

    def peer(loss: Any) -> float:
        nx.set_edge_attributes(
            graph, dict(zip(graph.edges, (-loss).tolist(), strict=True)), "weight"
        )
        return -sum(graph.edges[edge]["weight"] for edge in nx.max_weight_matching(graph))

    return f"matching, {graph.size():,} edges", mr.Matching(graph), "networkx", peer


def _against_highs(label: str, problem: Any) -> Case:
    solver = LinearSolver(problem.relaxation.polytope, integer=True)
    return label, problem, "HiGHS MIP", lambda loss: float(solver.minimize(loss) @ loss)


def _cases(quick: bool) -> Iterator[Case]:
    rng = np.random.default_rng(7)
    for size in (50,) if quick else (50, 500):
        yield _trees(size)
        yield _matchings(size)
        weights = rng.integers(1, 1000, 2 * size)
        yield _against_highs(
            f"knapsack, {2 * size:,} items", mr.Knapsack(weights, weights.sum() // 2)
        )
    yield _against_highs("set cover, 20 × 100", mr.SetCover(rng.random((20, 100)) < 0.15))
    for name in ("p0033",) if quick else ("p0033", "lseu"):
        yield _against_highs(f"model {name}", mr.read(data_folder() / "models" / f"{name}.mps.gz"))


def _row(case: Case, count: int) -> list[str]:
    label, problem, name, peer = case
    losses = problem.sign * (0.1 + np.random.default_rng(0).random((count, problem.n)))
    oracle = problem.oracle("exact").checked()
    if not np.allclose([oracle(loss) @ loss for loss in losses], list(map(peer, losses))):
        raise AssertionError(f"The optima differ on {label}.")
    ours, theirs = (
        median_time(lambda solve=solve: list(map(solve, losses))) / count
        for solve in (oracle, peer)
    )
    return [label, duration(ours), name, duration(theirs), f"{theirs / ours:,.2f}"]


def run(quick: bool) -> None:
    page = Page("oracles", "Exact oracles", quick=quick, libraries=["networkx", "rustworkx"])
    page.text(
        "CPU time for one call, over random losses from 0.1 to 1.1 (gains, for matchings and "
        "knapsacks). Both sides keep their model between calls, and must reach the same optimum. "
        "The last row reads a file: HiGHS does that in C++, but without refusing what it skips."
    )
    rows = [_row(case, 4 if quick else 8) for case in _cases(quick)]
    path = data_folder() / "models" / "air03.mps.gz"
    ours = median_time(lambda: mr.read(path))
    theirs = median_time(lambda: new_model().readModel(str(path)))
    rows.append(
        ["reading air03.mps.gz", duration(ours), "HiGHS", duration(theirs), f"{theirs / ours:,.2f}"]
    )
    page.table(["job", "metaround", "peer", "its time", "times faster"], rows)
    page.save()
