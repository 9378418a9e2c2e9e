"""The ready problems, against solutions listed from their definitions."""

import pickle
import subprocess
import sys
from itertools import combinations, product

import cvxpy as cp
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import metaround as mr

seeds = st.integers(0, 10**6)


def listed(n, sound):
    return np.array([c for c in product((0.0, 1.0), repeat=n) if sound(np.array(c))])


def graph_of(rng, nodes=6, edges=8):
    while not nx.is_connected(graph := nx.gnm_random_graph(nodes, edges, int(rng.integers(1e9)))):
        pass
    return graph


def picked(things, c):
    return [thing for thing, taken in zip(things, c, strict=True) if taken]


def vertex_cover(rng):
    graph = graph_of(rng)
    return mr.VertexCover(graph), lambda c: all(c[u] or c[v] for u, v in graph.edges)


def dominating_set(rng):
    graph = graph_of(rng)
    return mr.DominatingSet(graph), lambda c: nx.is_dominating_set(graph, picked(graph, c))


def multi_cover(rng):
    matrix = rng.random((5, 8)) < 0.4
    matrix[:, :2] = True
    return mr.SetCover(matrix, demand=2), lambda c: (matrix @ c >= 2).all()


def matching(rng):
    graph = graph_of(rng)
    return mr.Matching(graph), lambda c: nx.is_matching(graph, picked(graph.edges, c))


def spanning_tree(rng):
    graph = graph_of(rng)

    def sound(c):
        tree = nx.empty_graph(len(graph))
        tree.add_edges_from(picked(graph.edges, c))
        return nx.is_tree(tree)

    return mr.SpanningTree(graph), sound


def knapsack(rng, m=1):
    weights = rng.integers(0, 12, (m, 8)) * rng.choice([1, 0.37])
    capacity = rng.integers(3, 25, m)
    return mr.Knapsack(weights, capacity), lambda c: (weights @ c <= capacity).all()


def multi_knapsack(rng):
    return knapsack(rng, 3)


def set_packing(rng):
    matrix, capacity = rng.random((6, 8)) < 0.35, rng.choice([0, 1, 1, 1, 2, 2], 6)
    return mr.SetPacking(matrix, capacity=capacity), lambda c: (matrix @ c <= capacity).all()


MAKERS = [
    *(vertex_cover, dominating_set, multi_cover, matching),
    *(spanning_tree, knapsack, multi_knapsack, set_packing),
]


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("make", MAKERS)
def test_oracles_keep_their_ratios(make, seed):
    problem, sound = make(np.random.default_rng(seed))
    solutions = listed(problem.n, sound)
    assert np.array_equal(listed(problem.n, problem.is_solution), solutions)
    assert problem.oracle("exact").exact and problem.oracle("exact").signed
    for name in problem.oracles:
        mr.check_oracle(problem, name, solutions=solutions, trials=10, seed=seed)


@pytest.mark.parametrize("make", MAKERS)
def test_rounding_keeps_the_ratio_and_survives_pickling(make):
    rng = np.random.default_rng(5)
    problem, sound = make(rng)
    x = np.mean(
        [problem.relaxation.minimize(problem.sign * rng.random(problem.n)) for _ in range(3)], 0
    )
    for name in problem.oracles:
        lottery = mr.metaround(x, problem.oracle(name))
        assert all(map(sound, lottery.solutions.toarray()))
        if (ratio := problem.oracle(name).relax_ratio) is not None:
            assert problem.sign * (lottery.beta - ratio) <= 0.01
        again = mr.metaround(x, pickle.loads(pickle.dumps(problem)).oracle(name))
        assert np.array_equal(again.weights, lottery.weights)


@given(seeds)
def test_exact_knapsack_agrees_with_a_table_of_capacities(seed):
    rng = np.random.default_rng(seed)
    weights = rng.integers(0, 60, 60)
    gain = rng.choice([0, 1]) * weights + rng.choice([1, 30]) * rng.normal(size=60)
    best = np.zeros(int(rng.integers(1, 1500)))
    for w, g in zip(weights, gain, strict=True):
        best[w:] = np.maximum(best[w:], best[: max(len(best) - w, 0)] + g)
    c = mr.Knapsack(weights, len(best) - 1).oracle("exact")(-gain)
    assert weights @ c < len(best)
    assert gain @ c == pytest.approx(best[-1])


def test_knapsack_with_too_many_states_goes_to_the_solver(monkeypatch):
    monkeypatch.setattr(
        "metaround.solvers.knapsack._solve", lambda gains, *_: (np.ones(len(gains), bool), False)
    )
    assert mr.Knapsack([3, 4, 5], 8).oracle()([-3, -4, -5]).tolist() == [1, 0, 1]


def test_capacity_is_kept_to_the_unit_and_forgives_rounding():
    assert not mr.Knapsack([5_000_000, 5_000_001], 10_000_000).is_solution([1, 1])
    big = mr.Knapsack([[5e7, 5e7 + 1], [1, 1]], [1e8, 2])
    assert all(big.oracle(name)([-1, -2]).tolist() == [0, 1] for name in big.oracles)
    small = mr.Knapsack([0.1, 0.2], 0.3)
    assert all(small.oracle(name)([-1, -1]).all() for name in small.oracles)


def test_knapsack_keeps_names():
    weights = pd.DataFrame({"a": [1, 2], "b": [2, 1], "c": [1, 1]}, index=["kg", "litres"])
    bag = mr.Knapsack(weights, {"litres": 2, "kg": 3}, {"c": 1, "b": 2, "a": 2.5})
    assert bag.chosen(bag.oracle("exact")(-bag.cost)) == {"b": 1, "c": 1}
    assert "capacity 'litres' comes to 3" in bag.fault(np.array([1.0, 1, 0]))


@given(seeds)
def test_blossom_agrees_with_networkx(seed):
    rng = np.random.default_rng(seed)
    graph = graph_of(rng, 14, 30)
    gain = rng.normal(0.5, size=30)
    nx.set_edge_attributes(graph, dict(zip(graph.edges, gain, strict=True)), "weight")
    best = sum(graph.edges[edge]["weight"] for edge in nx.max_weight_matching(graph))
    assert mr.Matching(graph).oracle()(-gain) @ gain == pytest.approx(best)


def test_blossom_breaks_ties_alike_in_every_process():
    script = (
        "import metaround as mr, numpy as np; rng = np.random.default_rng(0);"
        "p = mr.Matching(rng.integers(0, 40, (200, 2)).tolist());"
        "print([p.oracle()(-rng.integers(1, 4, 200)).nonzero()[0].tolist() for _ in range(40)])"
    )
    assert len({subprocess.check_output([sys.executable, "-c", script]) for _ in range(2)}) == 1


def test_loops_and_parallel_edges():
    edges = [("a", "a", 9), ("a", "b", 1), ("b", "a", 2)]
    pairs, tree = mr.Matching(edges), mr.SpanningTree(edges)
    assert all(pairs.oracle(name)(-pairs.cost).tolist() == [0, 0, 1] for name in pairs.oracles)
    assert tree.oracle()([-5, 1, 2]).tolist() == [0, 1, 0]
    assert tree.relaxation.project([1, 1, 1]) == pytest.approx([0, 0.5, 0.5])
    assert not tree.relaxation.contains([0.2, 0.4, 0.4])


@given(seeds)
def test_kruskal_agrees_with_networkx(seed):
    rng = np.random.default_rng(seed)
    graph = graph_of(rng, 25, int(rng.integers(40, 280)))
    loss = rng.normal(size=graph.size()).round(int(rng.integers(0, 4)))
    nx.set_edge_attributes(graph, dict(zip(graph.edges, loss, strict=True)), "weight")
    best = nx.minimum_spanning_tree(graph).size("weight")
    assert mr.SpanningTree(graph).oracle()(loss) @ loss == pytest.approx(best)


@given(seeds)
def test_tree_projection_meets_the_optimality_conditions(seed):
    rng = np.random.default_rng(seed)
    graph = graph_of(rng, 7, int(rng.integers(7, 18)))
    trees, y = mr.SpanningTree(graph), rng.normal(size=graph.size()) * rng.choice([0.2, 1, 100])
    x = trees.relaxation.project(y)
    groups = [set(nodes) for k in range(2, 8) for nodes in combinations(graph, k)]
    inside = np.array([[set(edge) <= nodes for edge in graph.edges] for nodes in groups])
    most = np.array([len(nodes) - 1 for nodes in groups])
    assert x.min() >= 0 and x.sum() == pytest.approx(6) and (inside @ x <= most + 1e-9).all()
    assert (x - y) @ (trees.oracle()(x - y) - x) >= -1e-7
    other = rng.random(len(y)) ** 0.5
    other *= 6 / other.sum()
    assert trees.relaxation.contains(x)
    assert trees.relaxation.contains(other) == (inside @ other <= most + 1e-6).all()


def test_tree_relaxation_in_cvxpy_is_the_hull():
    rng = np.random.default_rng(0)
    trees, loss = mr.SpanningTree(graph_of(rng, 7, 14)), rng.normal(size=14)
    x, constraints = trees.relaxation.to_cvxpy()
    least = cp.Problem(cp.Minimize(loss @ x), constraints).solve(cp.HIGHS)
    assert least == pytest.approx(trees.oracle()(loss) @ loss)


def test_node_costs_come_from_the_graph():
    graph = nx.path_graph("abc")
    nx.set_node_attributes(graph, {"a": 1, "b": 5, "c": 1}, "weight")
    cover = mr.VertexCover(graph)
    assert cover.chosen(cover.oracle("exact")(cover.cost)) == {"a": 1, "c": 1}


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: mr.SpanningTree([(1, 2), (3, 4)]), "no path joins '1' to '3'"),
        (lambda: mr.Matching(nx.DiGraph([(1, 2)])), "directed"),
        (lambda: mr.Matching([]), "no edges"),
        (lambda: mr.Matching([(1, 2), (2, 3, 1)]), "Every edge"),
        (lambda: mr.Matching(np.eye(3)), "list of edges"),
        (lambda: mr.VertexCover(nx.path_graph(2), "price"), "no attribute 'price'"),
        (lambda: mr.Knapsack({"a": -1}, 3), "-1.0 at 'a'"),
        (lambda: mr.Knapsack([1, 2], np.nan), "capacity is nan"),
        (
            lambda: mr.metaround([1, 1, 1, 0], mr.SpanningTree([(1, 2), (2, 3), (1, 3), (3, 4)])),
            "among the nodes 1, 2, 3 come to 3",
        ),
    ],
)
def test_bad_input_is_named(build, message):
    with pytest.raises(mr.MetaroundError, match=message):
        build()


@pytest.mark.parametrize(
    ("name", "build"),
    [
        ("packing-triangle-matching", lambda given: mr.Matching(given["edges"])),
        (
            "packing-item-fills-capacity",
            lambda given: mr.Knapsack(given["weights"], given["capacity"]),
        ),
        ("graph-self-loop-cover", lambda given: mr.VertexCover(nx.Graph(given["edges"]))),
    ],
)
def test_known_cases(cases, name, build):
    given, expected = cases[name]["input"], cases[name]["expected"]
    lottery = mr.metaround(given["x"], build(given))
    assert lottery.beta == pytest.approx(expected["beta"], abs=1e-6)
    parts = expected.get("lottery", ())
    mean = sum(part["probability"] * np.array(part["solution"]) for part in parts)
    assert lottery.mean == pytest.approx(expected.get("marginals", mean), abs=1e-6)


def dearest_two(loss):
    return 1.0 * (np.arange(3) != loss.argmin())


def by_turns(loss, turns=[0]):  # noqa: B006
    turns[0] += 1
    return 1.0 * (np.arange(3) != turns[0] % 3)


@pytest.mark.parametrize(
    ("oracle", "message"),
    [
        (np.zeros_like, "not a solution"),
        (lambda loss: [1, 1], "shape"),
        (by_turns, "two different answers"),
        (mr.Oracle(dearest_two, ratio=1), "breaks its ratio of 1"),
        (mr.Oracle(lambda loss: dearest_two(-loss), 1, 1.2), "breaks its relax_ratio of 1.2"),
        (mr.Oracle(lambda loss: dearest_two(-loss), 1, signed=True), "both signs"),
    ],
)
def test_the_check_can_fail(triangle, oracle, message):
    with pytest.raises(mr.OracleError, match=message):
        mr.check_oracle(triangle, oracle)


def test_the_check_turns_the_ratio_for_gains():
    bag = mr.Knapsack([1, 1, 1], 2)

    def best_one(gain):
        return np.eye(3)[gain.argmax()]

    mr.check_oracle(bag, mr.Oracle(best_one, 0.5, 0.5))
    with pytest.raises(mr.OracleError, match=r"ratio of 0\.6"):
        mr.check_oracle(bag, mr.Oracle(best_one, 0.6))
