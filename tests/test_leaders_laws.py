"""The lemmas: where the perturbed total lies, and how often it moves."""

import numpy as np
import pytest
from scipy import special, stats

import metaround as mr
from metaround.online.learners.fll import LazyLeader

LAWS = ["cube", "l1-exponential", "ball", "l2-exponential"]
LOSSES = np.tile([[0.7, 0.0, 0.2], [0.0, 0.5, 0.4], [0.8, 0.1, 0.0]], (4, 1))


def noise(law, eps, count, n=3):
    """The paper's laws, drawn by rejection or through scipy."""
    rng = np.random.default_rng(1)
    cube = rng.uniform(-1, 1, (4 * count, n))
    ball = cube[np.linalg.norm(cube, axis=1) <= 1][:count]
    lengths = stats.gamma(n, scale=2).rvs((count, 1), rng)
    return {
        "cube": cube[:count],
        "l1-exponential": stats.laplace(scale=2).rvs((count, n), rng),
        "ball": ball,
        "l2-exponential": lengths * ball / np.linalg.norm(ball, axis=1, keepdims=True),
    }[law] / eps


class Spy:
    """The experts' oracle, keeping every question."""

    def __init__(self, signed=True, sense="min", n=3):
        self.asked, self.pick = [], np.argmin if sense == "min" else np.argmax
        self.problem = mr.Problem(mr.Oracle(self, 1, signed=signed), n=n, sense=sense)

    def __call__(self, values):
        self.asked.append(values)
        return np.eye(len(values))[self.pick(values)]


def last_noises(spy, seeds, **options):
    """What the lazy leader's last question adds to the total, after all the losses."""
    found = []
    for seed in range(seeds):
        learner = mr.learner(spy.problem, "fll", seed=seed, **options)
        for loss in LOSSES:
            learner.update(loss)
        learner.predict()
        found.append(spy.asked[-1] - LOSSES.sum(axis=0))
    return np.array(found)


def agreement(found, true):
    views = (lambda r: r[:, 0], lambda r: r[:, 2], lambda r: np.linalg.norm(r, axis=1))
    return min(stats.ks_2samp(view(found), view(true)).pvalue for view in views)


@pytest.mark.parametrize("law", LAWS)
def test_lazy_total_keeps_the_law_of_the_noise(law):
    found = last_noises(Spy(), 500, perturbation=law, eps=0.8)
    assert agreement(found, noise(law, 0.8, 20_000)) > 0.001


@pytest.mark.parametrize("law", LAWS)
def test_a_wrong_reflection_fails_that_test(law, monkeypatch):
    learn = LazyLeader.learn

    def reflect_about_the_old_total(self, loss):
        learn(self, loss)
        if self._held is None:
            self._vectors[1] -= loss

    monkeypatch.setattr(LazyLeader, "learn", reflect_about_the_old_total)
    found = last_noises(Spy(), 500, perturbation=law, eps=0.8)
    assert agreement(found, noise(law, 0.8, 20_000)) < 0.001


@pytest.mark.parametrize("sense", ["min", "max"])
@pytest.mark.parametrize("law", LAWS[:3])
def test_an_unsigned_oracle_gets_noise_of_one_sign(law, sense):
    spy = Spy(signed=False, sense=sense)
    found, true = last_noises(spy, 400, perturbation=law, eps=0.4), noise(law, 0.8, 20_000)
    assert np.min(spy.asked) >= 0
    assert agreement(found, abs(true) if law == "l1-exponential" else true + 1 / 0.8) > 0.001


@pytest.mark.parametrize("law", LAWS)
def test_lemma_1_all_three_have_the_same_expected_cost_each_round(law):
    before = LOSSES.cumsum(axis=0) - LOSSES
    picks = (before[:, None] + noise(law, 0.8, 100_000)).argmin(axis=2)
    true = np.take_along_axis(LOSSES, picks, axis=1).mean(axis=1)
    learners = ["frl", "fll", "fel", "fel:samples=3,fractional=true"]
    runs = mr.backtest(
        mr.Experts(3),
        LOSSES,
        learners,
        seed=range(400),
        keep_decisions=False,
        perturbation=law,
        eps=0.8,
    )
    for name in learners:
        costs = np.array([run.costs for run in runs[name]])
        assert (abs(costs.mean(axis=0) - true) < 4 * stats.sem(costs)).all(), name


@pytest.mark.parametrize("law", LAWS)
def test_lemma_2_calls_are_the_variation_distances(law):
    eps, rounds = 0.5, 40_000
    loss = np.array([0.9, 0, 0] if "exponential" in law else [0.5, -0.3, 0.2])
    length = np.linalg.norm(loss)
    distance = {
        "cube": 1 - np.prod(1 - eps * abs(loss) / 2),
        "l1-exponential": 1 - np.exp(-eps * length / 4),
        "ball": special.betainc(0.5, 2, (eps * length / 2) ** 2),
        "l2-exponential": np.mean(abs(noise(law, eps, 200_000)[:, 0]) < length / 2),
    }[law]
    losses = loss * np.random.default_rng(0).choice([-1, 1], (rounds // 200, 1))
    runs = mr.backtest(mr.Experts(3), losses, "fll", seed=range(200), perturbation=law, eps=eps)
    rates = [(run.oracle_calls - 1) / (run.rounds - 1) for run in runs]
    assert abs(np.mean(rates) - distance) < 4 * stats.sem(rates) + 0.002


@pytest.mark.parametrize("schedule", ["anytime", "restarts"])
@pytest.mark.parametrize("law", LAWS)
def test_calls_grow_as_the_root_of_the_rounds(law, schedule):
    losses, lengths = np.random.default_rng(0).random((2**18, 3)), [2**12, 2**15, 2**18]
    options = {"seed": range(3), "perturbation": law, "schedule": schedule}
    calls = [
        sum(run.oracle_calls for run in mr.backtest(mr.Experts(3), losses[:t], "fll", **options))
        for t in lengths
    ]
    assert 0.4 < np.polyfit(np.log(lengths), np.log(calls), 1)[0] < 0.6


def test_weighted_majority_is_the_leader_under_gumbel_noise():
    learner = mr.learner(mr.Experts(3), "weighted-majority", eps=0.3)
    for loss in LOSSES:
        learner.update(loss)
    total = LOSSES.sum(axis=0)
    assert learner.algorithm.chances() == pytest.approx(0.7**total / (0.7**total).sum())
    gumbel = np.random.default_rng(0).gumbel(size=(100_000, 3)) / -np.log(0.7)
    leaders = np.bincount((total - gumbel).argmin(axis=1)) / 100_000
    assert learner.algorithm.chances() == pytest.approx(leaders, abs=0.007)
    drawn = 0
    for _ in range(3000):
        drawn += learner.predict()
        learner.update(np.zeros(3))
    assert stats.chisquare(drawn, 3000 * learner.algorithm.chances()).pvalue > 0.001
