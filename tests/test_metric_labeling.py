from itertools import product

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import metaround as mr


def solution(graph, given, labels):
    return [*np.eye(labels)[list(given)].ravel(), *(given[u] != given[v] for u, v in graph.edges)]


@pytest.fixture
def frustrated():
    """A triangle whose node p shuns label p. The relaxation halves each node between two."""
    return mr.MetricLabeling(nx.complete_graph(3), 3, 9 * np.eye(3))


@pytest.mark.parametrize("seed", range(5))
def test_oracles_match_enumeration(seed):
    graph, rng = nx.gnm_random_graph(5, 7, seed), np.random.default_rng(seed)
    problem = mr.MetricLabeling(graph, 3)
    every = np.array([solution(graph, given, 3) for given in product(range(3), repeat=5)])
    loss, mixed = rng.random(problem.n), rng.normal(size=problem.n)
    assert problem.oracle("exact")(mixed) @ mixed == pytest.approx((every @ mixed).min())
    found, relaxed = problem.oracle()(loss), problem.relaxation.minimize(loss) @ loss
    assert found.tolist() in every.tolist()
    assert relaxed - 1e-9 <= (every @ loss).min() <= found @ loss + 1e-9 <= 2 * relaxed
    assert all(map(problem.is_solution, every))
    assert not any(map(problem.is_solution, abs(found - np.eye(problem.n))))


def test_rounding_is_pointwise(frustrated):
    y, rng = frustrated.relaxation.minimize(frustrated.cost), np.random.default_rng(0)
    oracle = frustrated.oracle().checked()
    mean = np.mean([oracle.draw(frustrated.cost, rng) for _ in range(2000)], axis=0)
    assert set(y.round(9)) == {0, 0.5}
    assert mean[:9] == pytest.approx(y[:9], abs=0.045)
    assert mean[9:] == pytest.approx([2 / 3] * 3, abs=0.045)


def test_metarounding_reaches_the_integrality_gap(frustrated):
    x = frustrated.relaxation.minimize(frustrated.cost)
    assert mr.metaround(x, frustrated).beta == pytest.approx(4 / 3, abs=0.01)


def test_a_frame_of_costs_is_matched_by_name():
    frame = pd.DataFrame({"off": [9, 0], "on": [0, 9]}, index=["b", "a"])
    problem = mr.MetricLabeling(nx.path_graph("ab"), ["on", "off"], frame)
    assert problem.labeling(problem.oracle()(problem.cost)) == {"a": "off", "b": "on"}
    with pytest.raises(mr.MetaroundError, match="shape"):
        mr.MetricLabeling(nx.path_graph("ab"), 3, np.zeros((3, 2)))
