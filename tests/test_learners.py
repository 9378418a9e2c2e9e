"""Every learner on every kind of problem: the protocol and the needs."""

import cvxpy as cp
import networkx as nx
import numpy as np
import pandas as pd
import pytest

import metaround as mr
from benchmarks._streams import RULES, independent, punishing, random_cover
from metaround.online.learner import UnsuitableError


def cheapest_two(loss):
    return np.isin(np.arange(len(loss)), np.argsort(loss)[:2]).astype(float)


def model(extra, integer):
    x = cp.Variable(4, integer=integer)
    return mr.Model.from_cvxpy(x, [x >= 0, x <= 3, cp.sum(x) >= 2.5, *extra(x)])


def diamond():
    x = cp.Variable(3)
    return mr.LinearProgram(x, [cp.norm1(x) <= 1])


PROBLEMS = {
    "cover": lambda: random_cover(5, 8, 0.4),
    "experts": lambda: mr.Experts(4),
    "experts' gains": lambda: mr.Experts(4, sense="max"),
    "knapsack": lambda: mr.Knapsack([3, 4, 5, 6, 11], 10),
    "matching": lambda: mr.Matching(nx.cycle_graph(5)),
    "path": lambda: mr.ShortestPath(nx.cycle_graph(4).to_directed(), 0, 2),
    "assignment": lambda: mr.Assignment(3),
    "model": lambda: model(lambda x: [x[0] + 2 * x[1] >= 1], integer=True),
    "conic": lambda: model(lambda x: [cp.norm2(x) <= 3], integer=False),
    "signed": diamond,
    "exact alone": lambda: mr.Problem(mr.Oracle(cheapest_two, 1, signed=True), n=5),
    "ratio alone": lambda: mr.Problem(mr.Oracle(cheapest_two, 1.5), n=5),
    "function alone": lambda: mr.Problem(cheapest_two, n=5),
}
BARE = {"exact alone", "ratio alone", "function alone"}
GAINS = {"experts' gains", "knapsack", "matching"}
REFUSED = {
    "auto": set(),
    "auto:lazy=true": set(),
    "discounted": set(),
    "metarounded": BARE,
    "metarounded:descent=entropic,lazy=true": BARE | {"conic", "signed"},
    "kkl": {"function alone"},
    "garber": {"function alone"},
    "semi-bandit": BARE | GAINS | {"conic", "signed"},
    "bandit": BARE | GAINS | {"signed"},
}


@pytest.mark.parametrize("kind", PROBLEMS)
@pytest.mark.parametrize("name", REFUSED)
def test_a_learner_conforms_or_refuses(name, kind):
    problem = PROBLEMS[kind]()
    if kind in REFUSED[name]:
        with pytest.raises(UnsuitableError, match="needs"):
            mr.learner(problem, name)
    else:
        mr.check_learner(name, problem, rounds=4 if kind in ("model", "conic") else 9)


@pytest.mark.parametrize("oracle", ["lp-rounding", "exact"])
@pytest.mark.parametrize("name", ["auto", "leader", "metarounded", "metarounded:method=lp", "kkl"])
def test_resuming_is_exact_with_warm_solvers_on_ties(name, oracle, tmp_path):
    losses = np.random.default_rng(1).integers(2, size=(12, 14))
    unbroken = mr.backtest(random_cover(8, 14, 0.3), losses, name, oracle=oracle)
    learner = mr.learner(random_cover(8, 14, 0.3), name, oracle=oracle)
    for loss, decision in zip(losses, unbroken.decisions.toarray(), strict=True):
        learner.save(tmp_path / "state")
        learner = mr.Learner.load(tmp_path / "state", random_cover(8, 14, 0.3))
        assert np.array_equal(learner.predict(), decision)
        learner.update(loss)
    assert learner.oracle_calls == unbroken.oracle_calls
    assert learner.cost == pytest.approx(unbroken.cost)


@pytest.mark.parametrize("method", ["softboost", "erlp"])
def test_any_rounding_method_drives_the_learner(method, triangle):
    run = mr.backtest(triangle, independent(3, 3), "metarounded", method=method, eps=0.2)
    assert run.beta <= 1.5 + 0.2
    assert all(map(triangle.is_solution, run.decisions.toarray()))


def test_auto_says_what_it_can_promise():
    members = {kind: mr.learner(PROBLEMS[kind]()).guarantee for kind in PROBLEMS}
    assert "metarounded" in members["cover"] and "fel" in members["exact alone"]
    assert "kkl" in members["ratio alone"] and "no regret bound" in members["function alone"]


@pytest.mark.parametrize(
    ("problem", "anchor"),
    [
        (mr.ShortestPath(nx.grid_2d_graph(4, 4).to_directed(), (0, 0), (3, 3)), "metarounded"),
        (mr.ShortestPath(nx.grid_2d_graph(15, 15).to_directed(), (0, 0), (14, 14)), "fel"),
        (mr.ShortestPath(nx.grid_2d_graph(8, 8), (0, 0), (7, 7)), "fel"),
    ],
)
def test_auto_keeps_its_bound_on_networks_without_projecting_on_large_ones(problem, anchor):
    learner = mr.learner(problem)
    assert (learner.algorithm.anchor.name, learner.alpha) == (anchor, 1)
    auto, *rules = mr.backtest(problem, punishing(problem, 400), ["auto", *RULES])
    assert auto.cost < 0.8 * min(run.cost for run in rules)


@pytest.mark.parametrize("name", ["frl", "fel", "fll", "tracking", "lazy-trees", "kkl", "garber"])
def test_a_learner_takes_an_oracle_that_suits_it_unless_given_one(name, tmp_path):
    x = cp.Variable(3, boolean=True)
    problem = mr.Model.from_cvxpy(x, [2 * cp.sum(x) >= 3], oracle="diving")
    runs = mr.backtest(problem, independent(3, 2), [name, "leader"])
    assert [(run.oracle, run.alpha) for run in runs] == [("exact", 1), ("diving", None)]
    mr.learner(problem, name).save(tmp_path / "state")
    assert mr.Learner.load(tmp_path / "state", problem).alpha == 1
    with pytest.raises(UnsuitableError):
        mr.learner(problem, name, oracle="diving")


class Follower:
    """A learner as a user might write it, with a fault on request."""

    def __init__(self, problem, seed, fault=None):
        self.total, self.fault, self.rng = np.zeros(problem.n), fault, np.random.default_rng(seed)
        self.last = np.zeros(problem.n)

    def predict(self):
        scores = {
            "fickle": self.rng.random(len(self.total)),
            "unseeded": np.random.default_rng().random(len(self.total)),
            "keeps": self.last,
        }.get(self.fault, self.total)
        return np.eye(len(scores))[scores.argmin()] * (2 if self.fault == "infeasible" else 1)

    def update(self, loss):
        self.total, self.last = self.total + loss, loss
        if self.fault == "changes":
            loss /= 2


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("fickle", "asking twice"),
        ("unseeded", "one seed"),
        ("keeps", "belongs to the caller"),
        ("changes", "changes the loss"),
        ("infeasible", "not a solution"),
    ],
)
def test_the_check_finds_faults(fault, words):
    mr.check_learner(Follower, mr.Experts(6))
    with pytest.raises(mr.MetaroundError, match=words):
        mr.check_learner(Follower, mr.Experts(6), fault=fault)


def test_a_users_learner_is_backtested_like_ours():
    losses, experts = independent(6, 50), mr.Experts(6)
    runs = mr.backtest(experts, losses, [Follower, "leader"])
    assert runs["Follower"][0].cost == runs["leader"][0].cost
    with pytest.raises(mr.MetaroundError, match="decision of round 1 is not a solution"):
        mr.backtest(experts, losses, Follower, fault="infeasible")


def test_losses_are_matched_by_name_and_bad_ones_leave_no_trace():
    cover = mr.SetCover({"a": "xy", "b": "yz", "c": "xz"})
    learner = mr.learner(cover, "leader")
    learner.update({"c": 1, "a": 9, "b": 2}, date="5 Jan 2024")
    learner.update(pd.Series({"b": 1, "c": 1, "a": 1}))
    before = learner.state()
    for loss, date, words in [
        ({"a": 1, "b": 1}, None, "no value for 'c'"),
        ({"a": 1, "b": 1, "c": 1, "d": 1}, None, "'d'"),
        ([1, np.nan, 1], None, "nan at 'b'"),
        ([1, 1, -1], "2024-01-06", "'c'; the greedy oracle takes no negative"),
        ([1e200, 1, 1], None, "at most"),
        ([1, 1, 1], pd.Timestamp("2024-01-05"), "already seen the date 2024-01-05"),
    ]:
        with pytest.raises(mr.MetaroundError, match=words):
            learner.update(loss, date=date)
    assert all(np.array_equal(before[key], value) for key, value in learner.state().items())
    assert list(learner.dates) == ["2024-01-05"]
    assert cover.chosen(learner.predict()) == {"b": 1, "c": 1}


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ("nobody", "Choose from auto"),
        ("leader:eps=1", "takes none"),
        ("metarounded:eps=-1", "eps='-1'"),
        ("metarounded:eps=nan", "eps='nan'"),
        ("metarounded:lazy", "name=value"),
        ("metarounded:method=x", "no method 'x'"),
        ("garber:setting=3", "setting"),
        ("kkl:alpha=0.5", "at least 1 for costs"),
    ],
)
def test_wrong_options_are_named(spec, words, triangle):
    with pytest.raises(mr.MetaroundError, match=words):
        mr.learner(triangle, spec)


class Yesterday(mr.Algorithm):
    def __init__(self, oracle, seed):
        super().__init__(oracle, seed)
        self.last = np.zeros(self.n)

    def decide(self):
        return self.oracle(self.last)

    def learn(self, loss):
        self.last = loss.copy()


def test_a_subclass_of_algorithm_is_taken_in_place_of_a_name(tmp_path):
    problem, gains = mr.Experts(3, sense="max"), np.random.default_rng(0).random((6, 3))
    assert mr.backtest(problem, gains, Yesterday).cost == mr.backtest(problem, gains, "last").cost
    learner = mr.learner(problem, Yesterday)
    learner.update([0, 0, 1])
    assert learner.predict().tolist() == [0, 0, 1]
    with pytest.raises(mr.MetaroundError, match="cannot be saved"):
        learner.save(tmp_path / "state.json")


def test_the_check_finds_what_a_subclass_leaves_out_of_its_state():
    with pytest.raises(mr.LearnerError, match="undone"):
        mr.check_learner(Yesterday, mr.Experts(3))
