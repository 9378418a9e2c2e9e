"""The perturbed leaders as learners: blocks, saved state, scales and refusals."""

import pickle

import cvxpy as cp
import networkx as nx
import numpy as np
import pytest

import metaround as mr


def transport():
    x = cp.Variable((4, 4), nonneg=True)
    return mr.LinearProgram(x, [cp.sum(x, axis=0) == 0.7, cp.sum(x, axis=1) <= [1, 0.3, 1, 0.9]])


PROBLEMS = {
    "experts": lambda: mr.Experts(5),
    "gains": lambda: mr.Experts(5, sense="max"),
    "path": lambda: mr.ShortestPath(nx.grid_2d_graph(3, 3), (0, 0), (2, 2)),
    "cut": lambda: mr.MaxCut(nx.petersen_graph()),
    "labels": lambda: mr.MetricLabeling(nx.cycle_graph(3), 3),
    "tree": lambda: mr.SearchTree(6),
    "program": transport,
}
OPTIONS = [
    f"perturbation={law},{schedule}"
    for law in ("cube", "l1-exponential", "ball", "l2-exponential")
    for schedule in ("", "eps=0.3", "schedule=restarts,diameter=0.1", "schedule=tracking,eps=0.9")
]
CASES = [
    *((p, name) for p in PROBLEMS for name in ("frl", "fel", "fll", "tracking", "lazy-trees")),
    *((p, f"fll:{options}") for p in ("experts", "gains") for options in OPTIONS),
    *(("gains", f"{name}:{OPTIONS[6]}") for name in ("frl", "fel")),
    ("path", "fll:perturbation=l1-exponential"),
    ("path", "fll:perturbation=ball"),
    ("path", "tracking:perturbation=l1-exponential,changes=3"),
    ("cut", f"fll:{OPTIONS[6]}"),
    ("experts", "weighted-majority"),
    ("gains", "weighted-majority:lazy=true,eps=0.2"),
]


@pytest.mark.parametrize(("kind", "name"), CASES)
def test_blocks_single_rounds_and_resumed_runs_agree(kind, name, tmp_path):
    problem = PROBLEMS[kind]()
    losses = np.random.default_rng(0).integers(0, 3, (50, problem.n)) / 4
    losses[:2], losses[30] = 0, 5 * losses[30]
    run = mr.backtest(problem, losses, name, seed=3)
    learner = mr.learner(problem, name, seed=3)
    for t, (loss, decision) in enumerate(zip(losses, run.decisions.toarray(), strict=True)):
        if t in (0, 7, 33):
            learner.save(tmp_path / "state")
            learner = mr.Learner.load(tmp_path / "state", pickle.loads(pickle.dumps(problem)))
        assert np.array_equal(learner.predict(), decision), t
        learner.update(loss)
    assert learner.oracle_calls == run.oracle_calls
    assert all(problem.is_solution(c) for c in run.decisions[::10].toarray())


@pytest.mark.parametrize(("kind", "name"), CASES)
def test_learners_conform(kind, name):
    mr.check_learner(name, PROBLEMS[kind](), rounds=8)


@pytest.mark.parametrize("kind", PROBLEMS)
def test_problems_serve_the_other_verbs(kind):
    problem = PROBLEMS[kind]()
    for oracle in problem.oracles:
        mr.check_oracle(problem, oracle)
    losses = np.random.default_rng(0).random((6, problem.n))
    x = np.mean([problem.oracle()(problem.sign * loss) for loss in losses], axis=0)
    assert problem.sign * (mr.metaround(x, problem).beta - 1) <= 0.011
    for name in ("auto", "kkl"):
        run = mr.backtest(problem, losses, name)
        assert all(map(problem.is_solution, run.decisions.toarray()))


def test_a_block_with_more_questions_than_the_buffer_holds():
    losses = np.random.default_rng(0).random((200, 3000))
    learner = mr.learner(mr.Experts(3000), "fll")
    for loss in losses:
        learner.update(loss)
    run = mr.backtest(mr.Experts(3000), losses, "fll")
    assert (run.cost, run.oracle_calls) == (pytest.approx(learner.cost), learner.oracle_calls)


@pytest.mark.parametrize("law", ["cube", "l1-exponential", "ball", "l2-exponential"])
def test_the_default_schedule_ignores_the_unit(law):
    losses = np.random.default_rng(0).normal(size=(500, 4))
    small, large = (
        mr.backtest(mr.Experts(4), unit * losses, "fll", perturbation=law) for unit in (1, 1024)
    )
    assert small.switches > 3
    assert np.array_equal(small.decisions.toarray(), large.decisions.toarray())


def test_a_fixed_eps_finds_a_larger_scale_unless_given_one():
    losses = 1000 * np.tile([[0.0, 1.0], [1.0, 0.0]], (1000, 1))
    found, given, wrong = (
        mr.backtest(mr.Experts(2), losses, "fll", eps=0.05, scale=scale).oracle_calls
        for scale in (None, 1024, 1)
    )
    assert max(found, given) < wrong / 10


@pytest.mark.parametrize("name", ["frl", "fel", "fll", "tracking", "lazy-trees"])
def test_an_oracle_without_a_guarantee_runs_only_as_a_heuristic(triangle, name):
    with pytest.raises(mr.MetaroundError, match=r"greedy.*nor pointwise.*'exact'.*heuristic=true"):
        mr.learner(triangle, name, oracle="greedy")
    with pytest.raises(mr.MetaroundError, match=r"Oracle\(function, ratio=1\)"):
        mr.learner(mr.Problem(np.ones_like, n=2), name)
    run = mr.backtest(triangle, np.random.default_rng(0).random((9, 3)), name, heuristic=True)
    assert (run.alpha, run.oracle) == (None, "greedy")
    assert run.guarantee.startswith("No guarantee")
    assert mr.learner(triangle, name).alpha == 1


def test_your_own_pointwise_oracle_gets_gains_and_the_seeded_generator():
    def coin(gains, rng):
        assert gains.min() >= 0
        return np.eye(2)[gains.argmax()] * (rng.random() < 0.5)

    oracle = mr.Oracle(lambda gains: np.eye(2)[gains.argmax()], relax_ratio=0.5, pointwise=coin)
    problem, gains = mr.Problem(oracle, n=2, sense="max"), np.tile([0.0, 1.0], (400, 1))
    first, again = (mr.backtest(problem, gains, "frl") for _ in range(2))
    assert first.alpha == 0.5
    assert 150 < first.cost == again.cost < 250


@pytest.mark.parametrize(
    ("kind", "name", "reason"),
    [
        ("path", "fll:perturbation=l2-exponential", "no negative values.*'cube'"),
        ("path", "tracking:perturbation=l1-exponential,eps=0.5", "no negative values.*'cube'"),
        ("experts", "fel:samples=2", "not a solution.*fractional"),
        ("experts", "fll:schedule=fixed", "needs eps"),
        ("experts", "fll:schedule=restarts,eps=0.1", "sets eps itself"),
        ("experts", "fll:scale=2", "finds the scale"),
        ("experts", "fll:changes=2,eps=0.1", "changes is for"),
        ("experts", "fel:colour=2", "takes samples.*perturbation"),
        ("experts", "fll:eps=2", "eps"),
        ("experts", "fll:noise=nan", "noise"),
        ("experts", "fll:perturbation=gauss", "perturbation"),
        ("path", "weighted-majority", "Experts"),
    ],
)
def test_refusals_give_the_reason(kind, name, reason):
    with pytest.raises(mr.MetaroundError, match=reason):
        mr.learner(PROBLEMS[kind](), name)


def test_a_pointwise_guarantee_takes_no_negative_gains():
    learner = mr.learner(mr.MaxCut(nx.path_graph(3)), "fll")
    with pytest.raises(mr.MetaroundError, match="no negative values"):
        learner.update([1, -1])


def test_the_lazy_leader_keeps_its_route_through_most_oracle_calls():
    problem = mr.ShortestPath(nx.grid_2d_graph(12, 12), (0, 0), (3, 3))
    run = mr.backtest(problem, np.random.default_rng(0).random((2000, problem.n)), "fll")
    assert run.switches < run.oracle_calls / 3
