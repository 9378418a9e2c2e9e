"""Every method against independent truth, and the promises of `metaround`."""

import cvxpy as cp
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings

import metaround as mr
from metaround.problems.set_cover.lp_rounding import above_threshold
from metaround.rounding.engine.driver import run_engine
from metaround.rounding.methods import METHODS, auto
from metaround.rounding.run import Run
from metaround.rounding.search import Search
from tests.truth import (
    best_beta,
    instances,
    listed_oracle,
    point_in,
    random_matrix,
    solutions_of,
)

ORACLES = ("greedy", "lp-rounding", "exact")


def sized(n, sign=1, seed=0):
    """A problem with a point that has `n` positive coordinates."""
    rng = np.random.default_rng(seed)
    matrix = random_matrix(rng, n, n, 4)
    return (mr.SetCover if sign > 0 else mr.SetPacking)(matrix), point_in(rng, matrix, sign)


def assert_certified(lottery, problem, sign=1, eps=0.01):
    dense = lottery.solutions.toarray()
    assert np.isin(dense, (0, 1)).all()
    assert (sign * (problem.matrix @ dense.T - 1) >= 0).all()
    assert (lottery.weights > 0).all() and lottery.weights.sum() == pytest.approx(1)
    assert (sign * (lottery.weights @ dense - lottery.beta * lottery.point) <= 1e-9).all()
    if lottery.stopped == "converged":
        assert sign * (lottery.beta - lottery.worst_ratio) <= eps + 1e-9


@pytest.mark.parametrize("method", METHODS)
@settings(max_examples=15)
@given(instances())
def test_with_an_exact_oracle_beta_is_the_optimum(method, instance):
    matrix, x = instance
    cover = mr.SetCover(matrix)
    lottery = mr.metaround(x, cover.oracle("exact"), method=method)
    assert_certified(lottery, cover)
    assert -1e-6 <= lottery.beta - best_beta(solutions_of(matrix), x) <= 0.01 + 1e-6


@pytest.mark.parametrize("method", METHODS)
@settings(max_examples=15)
@given(instances(-1))
def test_packing_reaches_the_optimum(method, instance):
    matrix, x = instance
    packings = solutions_of(matrix, -1)
    lottery = mr.metaround(x, listed_oracle(packings), mode="pack", method=method)
    assert -1e-6 <= best_beta(packings, x, -1) - lottery.beta <= 0.01 + 1e-6


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("seed", range(4))
def test_the_engine_alone_reaches_the_optimum_with_any_entries(seed, sign):
    rng = np.random.default_rng(seed)
    solutions = rng.choice([0, 0, 0.5, 1, 3], (150, 45))
    x = rng.uniform(0.2, 2, 45)
    oracle = mr.Problem(mr.Oracle(listed_oracle(solutions), signed=True), n=45).oracle()
    found = Search(x, float(sign), oracle.checked(), 0.01, Run()).solve(run_engine)
    beta = sign * (sign * found.weights @ found.solutions / x).max()
    assert -1e-9 <= sign * (beta - best_beta(solutions, x, sign)) <= 0.01


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("oracle", ORACLES)
def test_beta_is_within_the_declared_ratio(method, oracle):
    cover, x = sized(16)
    lottery = mr.metaround(x, cover.oracle(oracle), method=method)
    assert_certified(lottery, cover)
    assert lottery.stopped == "converged"
    assert lottery.worst_ratio <= cover.oracle(oracle).relax_ratio + 1e-9


@pytest.mark.parametrize("sign", [1, -1])
def test_the_default_is_as_good_as_the_lp(sign):
    problem, x = sized(70, sign)
    ours, theirs = (mr.metaround(x, problem, method=method) for method in ("auto", "lp"))
    assert_certified(ours, problem, sign)
    assert sign * (ours.beta / theirs.beta - 1) <= 0.01


def test_an_interior_point_of_a_large_cover_needs_no_lp(monkeypatch):
    rng = np.random.default_rng(0)
    matrix = random_matrix(rng, 2000, 400, 16).T
    cover = mr.SetCover(matrix)
    monkeypatch.setattr(auto, "lp", lambda _: pytest.fail("The engine gave up."))
    lottery = mr.metaround(point_in(rng, matrix), cover)
    assert lottery.beta <= lottery.worst_ratio + 0.01


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("n", [30, 120])
def test_tiny_entries_cost_little(sign, n):
    problem, _ = sized(2 * n, sign)
    rng = np.random.default_rng(1)
    x = problem.relaxation.minimize(sign * rng.uniform(1, 2, 2 * n))
    with_tiny = np.where(x > 0, x, 10 ** rng.uniform(-8, -3, 2 * n))
    if sign < 0:
        x, with_tiny = 0.99 * x, 0.99 * with_tiny
    clean, lottery = mr.metaround(x, problem), mr.metaround(with_tiny, problem)
    assert_certified(lottery, problem, sign)
    assert lottery.stopped == "converged"
    assert lottery.beta == pytest.approx(clean.beta, rel=0.03)


@pytest.mark.parametrize("method", METHODS)
def test_a_packing_holds_its_tiny_entries(method):
    packing = mr.SetPacking([[1, 1, 1, 0], [0, 0, 1, 1]])
    x, seen = np.array([0.5, 0.4, 1e-8, 1e-5]), []
    lottery = mr.metaround(x, packing.oracle("exact"), method=method, callback=seen.append)
    assert best_beta(solutions_of(packing.matrix.toarray(), -1), x, -1) - lottery.beta + 1e-6 >= 0
    assert lottery.beta >= 1.1
    assert seen[-1].beta <= lottery.beta + 1e-9
    assert mr.metaround(x, packing, method=method, target=1.05).beta >= 1.05


def test_a_packings_target_allows_for_what_its_tiny_entries_cost():
    x, oracle = [0.5, 0.5, 1e-3], listed_oracle(np.eye(3))
    # Without the last entry beta would be 1. With it, no lottery has more than 1 / 1.001.
    assert mr.metaround(x, oracle, mode="pack", target=0.9995).stopped == "converged"
    assert mr.metaround(x, oracle, mode="pack", target=0.998).stopped == "target"


def test_a_packing_that_cannot_hold_its_tiny_entries_has_beta_0():
    lottery = mr.metaround([1, 1e-4], lambda gain: [1, 0], mode="pack")
    assert lottery.beta == 0


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("oracle", ORACLES)
def test_known_cases(cases, method, oracle):
    covers = [case for case in cases.values() if case["job"] == "cover"]
    for case in (case for case in covers if "beta" in case["expected"]):
        given, expected = case["input"], case["expected"]
        cover = mr.SetCover(given["A"], given.get("costs"))
        lottery = mr.metaround(given["x"], cover.oracle(oracle), method=method)
        tolerance = expected["tolerance"] if method in ("auto", "lp") else 0.01
        assert lottery.beta == pytest.approx(expected["beta"], abs=tolerance), case["id"]
        rows = expected.get("lottery", [])
        mean = expected.get(
            "marginals", sum(r["probability"] * np.array(r["solution"]) for r in rows)
        )
        assert lottery.mean == pytest.approx(mean, abs=2 * tolerance), case["id"]
        if "cheapest_cover" in expected:
            assert cover.oracle("exact")(cover.cost).tolist() == expected["cheapest_cover"]


def test_threshold_rounding_keeps_ties():
    assert above_threshold(np.array([0.5, 0.5 - 1e-12, 0.49]), 2).tolist() == [0, 1]


def test_every_public_file_rounds(data):
    paths = sorted((data / "setcover").iterdir())
    assert paths
    for path in paths:
        cover = mr.read(path)
        lottery = mr.metaround(cover.relaxation.minimize(cover.cost), cover)
        assert lottery.stopped == "converged", path.name
        assert (cover.matrix @ lottery.solutions.T).toarray().min() >= 1, path.name
        assert lottery.beta <= lottery.worst_ratio + 0.01, path.name


@pytest.mark.parametrize("method", METHODS)
def test_an_integral_point_stops_at_once(triangle, method):
    lottery = mr.metaround([1, 0, 1], triangle, method=method)
    assert (lottery.beta, lottery.oracle_calls, lottery.stopped) == (1, 1, "converged")


@pytest.mark.parametrize("oracle", ["greedy", "lp-rounding"])
def test_the_same_input_gives_the_same_lottery(oracle):
    cover, x = sized(45)
    first = mr.metaround(x, cover.oracle(oracle))
    mr.metaround(np.minimum(2 * x, 1), cover.oracle(oracle))
    again = mr.metaround(x, cover.oracle(oracle), callback=lambda _: None)
    assert np.array_equal(first.weights, again.weights)
    assert (first.solutions != again.solutions).nnz == 0


@pytest.mark.parametrize("method", METHODS)
def test_every_early_stop_gives_a_valid_lottery(method):
    cover, x = sized(60)
    seen = []

    def interrupt(now):
        seen.append(now.beta)
        if now.oracle_calls >= 10:
            raise KeyboardInterrupt

    stops = {
        "interrupted": {"callback": interrupt},
        "time_limit": {"time_limit": 0},
        "target": {"target": 2.0},
    }
    for reason, options in stops.items():
        lottery = mr.metaround(x, cover, method=method, **options)
        assert lottery.stopped == reason
        assert_certified(lottery, cover)
        if reason == "interrupted":
            assert seen == sorted(seen, reverse=True) and lottery.beta == pytest.approx(seen[-1])
    assert lottery.beta <= 2.0


def test_a_finer_eps_is_kept():
    cover, x = sized(45)
    assert_certified(mr.metaround(x, cover, eps=1e-5), cover, eps=1e-5)


def test_names_come_back():
    cover = mr.SetCover({"a": "xy", "b": "yz", "c": "xz", "unused": "x"})
    lottery = mr.metaround({"c": 0.5, "b": 0.5, "a": 0.5}, cover)
    assert lottery.mean == pytest.approx({"a": 2 / 3, "b": 2 / 3, "c": 2 / 3, "unused": 0})
    series = mr.metaround(pd.Series({"c": 1.0, "b": 1.0}), cover).mean
    assert series[["a", "b", "c"]].tolist() == [0, 1, 1]


@pytest.mark.parametrize(
    ("x", "message"),
    [
        ([0.5, np.nan, 0.5], "nan at"),
        ([0.5, -1, 1], "-1"),
        ([0.5, 0.5], "3"),
        ([0.5, 0.1, 0.5], "item"),
        ("half", "x"),
    ],
)
def test_a_bad_point_is_refused_by_name(triangle, x, message):
    with pytest.raises(mr.MetaroundError, match=message):
        mr.metaround(x, triangle)


@pytest.mark.parametrize(
    "options",
    [{"eps": 0}, {"method": "simplex"}, {"mode": "pack"}, {"time_limit": -1}, {"slack": np.nan}],
    ids=str,
)
def test_bad_options_are_refused(triangle, options):
    with pytest.raises(mr.MetaroundError, match=f"(?i){next(iter(options))}"):
        mr.metaround([0.5] * 3, triangle, **options)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ([1, 1], "3"),
        ([1, -1, 1], "-1"),
        ([1, 0, 0], "not a solution"),
        ([0.5, 0.5, 0.5], "not a solution"),
        ([1, np.inf, 1], "inf"),
        (None, "None"),
    ],
)
def test_a_bad_answer_is_refused(triangle, answer, message):
    with pytest.raises(mr.OracleError, match=message):
        mr.metaround([0.5] * 3, triangle.oracle(lambda loss: answer))


def test_an_answer_outside_the_support_is_refused_until_there_is_slack():
    with pytest.raises(mr.OracleError, match="slack"):
        mr.metaround([1, 0], lambda loss: [1, 1])
    assert mr.metaround([1, 0], lambda loss: [1, 1], slack=0.5).beta == 2


def test_an_oracle_that_answers_at_random_still_ends():
    rng = np.random.default_rng(0)
    lottery = mr.metaround(np.full(50, 0.5), lambda loss: rng.random(50))
    assert lottery.stopped == "converged"


def test_an_uncovered_item_is_named():
    with pytest.raises(mr.InfeasibleError, match="No set covers item 'z'"):
        mr.SetCover({"a": "xy"}, items="xyz")


def test_a_relaxation_in_cvxpy_agrees_with_cvxpy():
    rng = np.random.default_rng(0)
    matrix, cost, y = random_matrix(rng, 8, 12, 3), rng.random(12), rng.normal(size=12)
    x = cp.Variable(12)
    constraints = [matrix @ x >= 1, x >= 0, x <= 1, cp.norm1(x - 0.2) <= 3]
    relaxation = mr.Relaxation(x, constraints)
    least = cp.Problem(cp.Minimize(cost @ x), constraints).solve()
    assert relaxation.minimize(cost) @ cost == pytest.approx(least, abs=1e-6)
    cp.Problem(cp.Minimize(cp.sum_squares(x - y)), constraints).solve(cp.CLARABEL)
    assert relaxation.project(y) == pytest.approx(x.value, abs=1e-3)
    assert relaxation.contains(relaxation.project(y))
    assert not relaxation.contains(np.ones(12))


def test_a_large_relaxation_gives_an_optimal_vertex():
    pairs = mr.VertexCover(nx.disjoint_union_all([nx.cycle_graph(3), nx.path_graph(2)] * 400))
    x = pairs.relaxation.minimize(pairs.cost)
    assert x.sum() == pytest.approx(400 * 2.5) and set(x.round(9)) == {0, 0.5, 1}


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("solutions", "x"),
    [
        ([[1000, 1, 0], [1000, 0, 1]], [1000, 0.5, 0.5]),
        ([[100, 0], [0, 1]], [90, 0.1]),
        ([[100, 0], [0, 1]], [1, 1e-3]),
        (np.eye(3), [0.6, 0.39, 0.01]),
    ],
)
def test_packings_of_very_different_sizes(method, solutions, x):
    solutions, x = np.array(solutions, float), np.array(x)
    lottery = mr.metaround(x, listed_oracle(solutions), mode="pack", method=method)
    assert lottery.stopped == "converged" and lottery.oracle_calls < 200
    assert lottery.beta >= max(best_beta(solutions, x, -1), lottery.worst_ratio) - 0.01 - 1e-6


def test_a_method_that_falls_short_is_not_called_converged(triangle):
    search = Search(np.full(3, 0.5), 1.0, triangle.oracle().checked(), 0.01, Run())
    search.solve(lambda _: None)
    assert search.run.stopped == "stalled"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda v, p: mr.Relaxation(v, cp.sum(v) == 1), "must be a list"),
        (lambda v, p: mr.Relaxation(v, [v <= cp.Parameter(name="cap")]), "cap has no value"),
        (lambda v, p: mr.SetCover([[1, 1]], names=3), "must be a list"),
        (lambda v, p: mr.metaround([0.5] * 3, p, callback=3), "callback"),
        (lambda v, p: mr.compare([0.5] * 3, p, methods=None), "must be a list"),
        (lambda v, p: p.relaxation.contains([0.5] * 3, "a"), "tolerance"),
    ],
)
def test_slips_in_arguments_are_named(triangle, call, message):
    with pytest.raises(mr.MetaroundError, match=message):
        call(cp.Variable(2), triangle)
