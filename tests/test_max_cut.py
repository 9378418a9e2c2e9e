from itertools import product

import cvxpy as cp
import networkx as nx
import numpy as np
import pytest

import metaround as mr


def every_cut(graph):
    sides = product([0, 1], repeat=len(graph))
    return np.array([[float(side[u] != side[v]) for u, v in graph.edges()] for side in sides])


@pytest.mark.parametrize("seed", range(6))
def test_low_rank_solver_matches_the_cvxpy_program(seed):
    graph, rng = nx.gnp_random_graph(6 + 2 * seed, 0.5, seed), np.random.default_rng(seed)
    problem = mr.MaxCut(graph)
    gains = rng.normal(size=problem.n) if seed % 2 else rng.exponential(size=problem.n)
    gram = cp.Variable((len(graph), len(graph)), PSD=True)
    value = sum(w * (1 - gram[u, v]) / 2 for w, (u, v) in zip(gains, graph.edges, strict=True))
    best = cp.Problem(cp.Maximize(value), [cp.diag(gram) == 1]).solve(cp.CLARABEL)
    assert problem.relaxation.minimize(-gains) @ gains == pytest.approx(best, rel=1e-4)
    assert best - 1e-6 <= -problem.relaxation.region.solver().lower_bound(-gains) <= 1.005 * best


@pytest.mark.parametrize("seed", range(5))
def test_oracles_and_solutions_match_enumeration(seed):
    rng = np.random.default_rng(seed)
    graph = nx.empty_graph(7, nx.MultiGraph)
    graph.add_edges_from(rng.integers(0, 7, (12, 2)).tolist())
    problem, cuts, gains = mr.MaxCut(graph), every_cut(graph), rng.random(12)
    found = problem.oracle()(-gains)
    assert found.tolist() in cuts.tolist()
    assert found @ gains >= 0.87856 * (problem.relaxation.minimize(-gains) @ gains)
    mixed = gains - 0.4
    assert problem.oracle("exact")(-mixed) @ mixed == pytest.approx((cuts @ mixed).max())
    for c in (*cuts[::9], *abs(found - np.eye(12))):
        assert problem.is_solution(c) == (c.tolist() in cuts.tolist())
    first, _ = problem.sides(found)
    assert found.tolist() == [(u in first) != (v in first) for u, v in graph.edges()]


def test_rounding_is_pointwise():
    problem, rng = mr.MaxCut(nx.complete_graph(5)), np.random.default_rng(0)
    loss, oracle = rng.normal(-1, 0.5, 10), problem.oracle().checked()
    y = problem.relaxation.minimize(loss)
    mean = np.mean([oracle.draw(loss, rng) for _ in range(4000)], axis=0)
    angles = np.arccos(1 - 2 * y) / np.pi
    assert abs(y - 0.5).min() < 0.4
    assert mean == pytest.approx(angles, abs=4 * 0.5 / np.sqrt(4000))
    assert (angles >= 0.87856 * y).all()


def test_the_relaxation_of_a_triangle():
    triangle = mr.MaxCut(nx.complete_graph(3))
    x = triangle.relaxation.minimize(-triangle.cost)
    assert x == pytest.approx(np.full(3, 3 / 4), abs=1e-3)
    assert mr.metaround(x, triangle).beta == pytest.approx(8 / 9, abs=0.01)
    assert not triangle.relaxation.contains([0.8] * 3)
    assert triangle.relaxation.project([1, 1, 1]) == pytest.approx(x, abs=1e-3)


def test_a_large_graph_has_no_projection_but_a_default_learner():
    problem = mr.MaxCut(nx.cycle_graph(60))
    with pytest.raises(mr.MetaroundError, match="fll"):
        mr.learner(problem, "metarounded").predict()
    assert mr.backtest(problem, np.ones((20, 60))).cost > 0.8 * 20 * 60


def test_files(tmp_path):
    (gset := tmp_path / "g.txt").write_text("4 3\n1 2 1\n2 3 -1\n3 1 1\n")
    (table := tmp_path / "g.csv").write_text("from,to,weight\n1,2,1\n2,3,-1\n3,1,1\n")
    for problem in (mr.read(gset), mr.read(table, "max-cut")):
        assert problem.oracle()(-problem.cost).tolist() == [1, 0, 1]


def test_gset_g1(data):
    problem = mr.read(data / "graphs" / "G1.txt")
    cut = problem.oracle()(-problem.cost)
    assert problem.is_solution(cut)
    assert 0.97 * 11624 <= cut @ problem.cost <= 11624
