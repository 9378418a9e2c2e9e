"""The theorems, on sequences where following the leader breaks their bounds."""

from math import log, sqrt

import cvxpy as cp
import networkx as nx
import numpy as np
import pytest

import metaround as mr

T = 20_000
ZIGZAG = np.vstack([[0.5, 0], np.tile([[0, 1], [1, 0]], (T // 2, 1))[:-1]])
SENSES = pytest.mark.parametrize("sense", ["min", "max"])


def regret(problem, losses, learner, seeds=8, alpha=1.0, **options):
    runs = mr.backtest(problem, losses, learner, seed=range(seeds), keep_decisions=False, **options)
    return np.mean([run.regret(alpha) for run in runs])


def test_the_zigzag_sinks_the_leader_alone():
    experts, gains = mr.Experts(2, sense="max"), ZIGZAG[:2000]
    assert mr.backtest(experts, gains, "leader").cost <= 0.5
    for learner in ("frl", "fel", "fll", "weighted-majority", "lazy-trees"):
        assert regret(experts, gains, learner) < 100, learner


def test_the_triangle_sinks_the_leader_alone():
    cuts = np.array([[0, 0, 0], [1, 1, 0], [1, 0, 1], [0, 1, 1]], dtype=float)
    requests = np.tile(np.eye(3), (400, 1))

    def spiteful(gains):
        """Of the best cuts, one that misses the edge which comes next."""
        best = cuts[np.isclose(cuts @ gains, (cuts @ gains).max())]
        return best[best[:, round(gains.sum()) % 3].argmin()]

    triangle = mr.Problem(mr.Oracle(spiteful, 1, signed=True), n=3, sense="max")
    leader = mr.backtest(triangle, requests, "leader")
    assert leader.best_cost == 800
    assert leader.cost <= 1
    for learner in ("frl", "fel", "fll"):
        assert regret(triangle, requests, learner, seeds=2) < 80, learner


def bounds(law, eps):
    """For two experts and the zigzag: the fixed, the restarted and the anytime bound."""
    d, n, best = sqrt(2) if law in ("ball", "l2-exponential") else 2, 2, T / 2
    if law == "cube":
        return d * (eps * T / 2 + 1 / eps), 6 * d * sqrt(T), 3 * d * sqrt(T)
    anytime = 3 * d * (sqrt(1 + log(n)) if law == "l1-exponential" else n**0.25) * sqrt(T)
    if law == "ball":
        return d * (eps * T * sqrt(n) + 1 / eps), 7 * n**0.25 * d * sqrt(T), anytime
    k = 4 * d * (1 + log(n) if law == "l1-exponential" else n)
    return eps * best + k / eps, 7 * sqrt(k * best) + 3 * k + 3, anytime


@SENSES
@pytest.mark.parametrize("law", ["cube", "l1-exponential", "ball", "l2-exponential"])
def test_theorems_1_2_4_and_5(law, sense):
    experts = mr.Experts(2, sense=sense)
    schedules = ({"eps": 0.02}, {"schedule": "restarts"}, {})
    lopsided = np.tile([1.0, 0.0], (T, 1))  # It punishes too much noise, as the zigzag too little.
    for options, bound in zip(schedules, bounds(law, 0.02), strict=True):
        assert bound < T / 4, "The bound must say something."
        for losses in (ZIGZAG, lopsided):
            assert regret(experts, losses, "fll", perturbation=law, **options) <= bound


def test_theorem_1_holds_for_the_random_leader_on_average_only():
    runs = mr.backtest(mr.Experts(2), ZIGZAG[:1000], "frl", seed=range(500), eps=0.05)
    regrets = [run.regret() for run in runs]
    assert np.mean(regrets) <= 2 * (0.05 * 1000 / 2 + 1 / 0.05) < max(regrets)


def test_theorem_1_holds_for_each_run_of_the_expected_leader():
    options = {"samples": 5, "fractional": True, "schedule": "restarts"}
    runs = mr.backtest(mr.Experts(2), ZIGZAG[:2000], "fel", seed=range(3), **options)
    assert max(run.regret() for run in runs) <= 7 * 2 * sqrt(2000) < 1000


def test_theorem_2_costs_little_where_the_best_costs_nothing():
    losses = np.tile([0.0, 0.5, 0.5], (T, 1))
    options = {"perturbation": "l1-exponential", "schedule": "restarts"}
    assert regret(mr.Experts(3), losses, "fll", **options) <= 3 * 8 * (1 + log(3)) + 3


def test_theorem_3_for_cuts():
    problem = mr.MaxCut(nx.cycle_graph(5))
    requests, eps = np.tile(np.eye(5), (2000, 1)), 0.1
    runs = mr.backtest(
        problem, requests, "fll", seed=range(3), perturbation="l1-exponential", eps=eps
    )
    promised = 0.87856 * ((1 - eps) * 8000 - 4 * 5 * (1 + log(5)) / eps)
    assert next(iter(runs)).best_cost == 8000
    assert np.mean([run.cost for run in runs]) >= promised > 5000  # A coin for each node: 5000.


def test_theorem_3_for_labelings():
    problem = mr.MetricLabeling(nx.path_graph(2), 2)
    losses = np.tile([[0.05, 0.45, 0.05, 0.3, 0.15], [0.0, 0.2, 0.1, 0.3, 0.4]], (3000, 1))
    runs = mr.backtest(problem, losses, "fll", seed=range(3))
    variation = (losses.sum(axis=1) * losses.max(axis=1)).sum()
    promised = 2 * (next(iter(runs)).best_cost + 3 * 5 * sqrt(variation))
    assert np.mean([run.cost for run in runs]) <= promised < 6000 * 0.5  # Random labels: 0.5.


def test_corollary_1_for_linear_programs():
    x = cp.Variable(2)
    diamond = mr.LinearProgram(x, [cp.norm1(x) <= 1])
    losses = (ZIGZAG @ [[1.0, 0], [-1.0, 0]])[:600]
    run = mr.backtest(diamond, losses, "fel", perturbation="ball", samples=2)
    assert abs(run.decisions.toarray()).sum(axis=1).max() <= 1 + 1e-9
    bound = 3 * 2 * 2**0.25 * sqrt(600)
    assert run.regret() <= bound < mr.backtest(diamond, losses, "leader").regret()


@pytest.mark.parametrize("law", ["cube", "l1-exponential", "ball"])
def test_routing_without_negative_weights(law):
    roads = nx.DiGraph([("s", "a"), ("s", "b"), ("a", "b"), ("b", "a"), ("a", "t"), ("b", "t")])
    trip, losses = mr.ShortestPath(roads, "s", "t"), np.zeros((T, 6))
    losses[:, :2] = ZIGZAG
    losses[:, [trip.names.index(pair) for pair in (("a", "b"), ("b", "a"))]] = 1
    assert not trip.oracle().signed
    bound = 4 * 6 * sqrt(3 * T)
    assert regret(trip, losses, "fll", seeds=4, perturbation=law) <= bound < T / 2


def best_with_changes(losses, changes):
    best = np.zeros((changes + 1, losses.shape[1]))
    for loss in losses:
        best[1:] = np.minimum(best[1:], best[:-1].min(axis=1, keepdims=True))
        best += loss
    return best.min()


@pytest.mark.parametrize("law", ["cube", "l1-exponential"])
def test_tracking_keeps_up_with_a_best_expert_that_changes(law):
    rng, eps, k = np.random.default_rng(0), 0.25 if law != "cube" else 0.03, 3
    chances = np.repeat(np.tile([[0.05, 0.9], [0.9, 0.05]], (2, 1)), 12_000, axis=0)
    losses = (rng.random(chances.shape) < chances) / 2
    best = best_with_changes(losses, k)
    if law == "cube":
        bound = best + 2 * (2 * eps * len(losses) + (k + 1) * (1 + eps**-2)) / 2
    else:
        bound = (1 + 2 * eps) * (best + (k + 1) * (8 * (1 + log(2)) / eps**2 + 1))
    runs = mr.backtest(mr.Experts(2), losses, "tracking", seed=range(4), perturbation=law, eps=eps)
    assert np.mean([run.cost for run in runs]) <= bound < next(iter(runs)).best_cost


@SENSES
def test_tracking_without_parameters_has_regret_below_linear(sense):
    experts, rng, regrets = mr.Experts(4, sense=sense), np.random.default_rng(0), []
    for rounds in (4000, 256_000):
        best = np.repeat(np.eye(4), rounds // 4, axis=0)
        losses = (rng.random(best.shape) - experts.sign * best) / 1000
        runs = mr.backtest(experts, losses, "tracking", seed=range(4), changes=3)
        mean = np.mean([run.cost for run in runs])
        regrets.append(experts.sign * (mean - (losses * best).sum()))
        assert next(iter(runs)).regret() < 0
    assert 0 < regrets[1] < 64**0.75 * regrets[0]


@SENSES
def test_weighted_majority_keeps_its_bounds(sense):
    experts, losses = mr.Experts(2, sense=sense), ZIGZAG[:3000]
    for options, bound in (({}, 2.2 * sqrt(3000 * 1.7)), ({"eps": 0.05}, 75 + log(2) / 0.05)):
        run = mr.backtest(experts, losses, "weighted-majority", **options)
        assert 0 < experts.sign * (run.expected_cost - run.best_cost) <= bound
