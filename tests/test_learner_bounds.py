"""The learners' invariants, laws and regret bounds, against exact optima."""

from itertools import product

import numpy as np
import pytest
from scipy.stats import chisquare

import metaround as mr
from benchmarks._streams import RULES, drifting, independent, punishing, random_cover, switching
from metaround.online.learners.auto import adahedge
from metaround.online.parts.drawing import couple
from metaround.online.state import Randomness


@pytest.fixture(scope="module")
def cover():
    return random_cover(20, 100)


def solutions(problem):
    points = np.array(list(product([0.0, 1.0], repeat=problem.n)))
    return points[[problem.is_solution(point) for point in points]]


def trace(problem, losses, **options):
    """The learner, and its points, their rounded targets and the lotteries' means."""
    learner, rows = mr.learner(problem, "metarounded", **options), []
    for t, loss in enumerate(losses, 1):
        learner.predict()
        target = learner.algorithm.rounder.target(learner.point, t)
        rows.append((learner.point, target, learner.algorithm.mean))
        learner.update(loss)
    return learner, *np.array(rows).transpose(1, 0, 2)


def test_the_regret_inequality_holds_and_fails_for_a_learner_that_never_moves(cover):
    losses = punishing(cover, 2000, ("leader",))
    run, leader = mr.backtest(cover, losses, ["metarounded", "leader"])
    assert run.cost < leader.cost / 3

    for table in (losses, np.tile(leader.decisions[[0]].toarray(), (2000, 1))):
        learner, points, targets, means = trace(cover, table)
        totals, radius = table.sum(axis=0), learner.algorithm.descent.radius
        best = cover.relaxation.minimize(totals + 1e-3)  # Of tied optima, a small one.
        farthest = ((points - best) ** 2).sum(axis=1).max()
        regret = (farthest / (2 * radius) + radius) * np.sqrt((table**2).sum())
        bound = learner.beta * (best @ totals + regret + ((targets - points) * table).sum())
        assert (means <= learner.beta * targets + 1e-9).all()
        assert (points * table).sum() - best @ totals <= regret
        assert learner.expected_cost == pytest.approx((means * table).sum())
        assert learner.expected_cost <= bound
        assert learner.beta <= learner.alpha + 0.05
    assert leader.decisions[[0]].toarray()[0] @ totals > bound


def test_entropic_regret(cover):
    losses = punishing(cover, 600)
    learner, points, _, _ = trace(cover, losses, descent="entropic", size=20)
    totals, descent = losses.sum(axis=0), learner.algorithm.descent
    regret = (points * losses).sum() - cover.relaxation.minimize(totals) @ totals
    assert regret <= 2 * np.sqrt(descent.range * (20 + (points * losses**2).sum()))


def test_gains_are_packed():
    rng = np.random.default_rng(0)
    knapsack = mr.Knapsack(rng.uniform(1, 10, 30), 40)
    gains = independent(30, 500)
    learner, _, targets, means = trace(knapsack, gains)
    assert (means >= learner.beta * targets - 1e-9).all()
    assert learner.beta >= learner.alpha - 0.05
    assert learner.expected_cost >= 0.9 * mr.backtest(knapsack, gains, "leader").best_cost


@pytest.mark.parametrize(
    "name", ["auto", "metarounded", "metarounded:descent=entropic", "semi-bandit", "bandit", "kkl"]
)
def test_the_scale_of_the_losses_changes_nothing(name):
    small, losses = random_cover(6, 12, 0.3), independent(12, 80)
    one, other = (mr.backtest(small, scale * losses, name) for scale in (1, 1024))
    assert (one.decisions != other.decisions).nnz == 0


@pytest.mark.parametrize("stream", [independent, drifting, switching, None])
def test_auto_is_close_to_its_best_member(cover, stream):
    losses = stream(100, 2000) if stream else punishing(cover, 2000)
    auto, anchor, *rules = mr.backtest(cover, losses, ["auto", "metarounded", *RULES])
    assert auto.cost <= 1.03 * min(run.cost for run in (anchor, *rules))
    if stream is None:
        assert auto.cost <= min(run.cost for run in rules) / 2
    assert anchor.oracle_calls <= (2 if stream is independent else 15) * 2000


def test_adahedge_keeps_its_invariant():
    charges = np.random.default_rng(0).normal(size=(500, 4)) + np.array([0, 0.1, 0.1, 1])
    totals, weights, gap, paid = np.zeros(4), np.full(4, 0.25), 0.0, 0.0
    for t, row in enumerate(charges, 1):
        paid += weights @ row
        gap = adahedge(totals, gap, weights, row)
        assert paid <= charges[:t].sum(axis=0).min() + 2 * gap + 1e-9
    assert 2 * gap <= np.ptp(charges) * (np.sqrt(500 * np.log(4)) + 4)
    softmax = np.exp(-np.log(4) / gap * (charges.sum(axis=0) - charges.sum(axis=0).min()))
    assert weights == pytest.approx(softmax / softmax.sum())


def test_a_skipped_rounding_is_charged_without_bias():
    small, losses = random_cover(6, 12, 0.3), independent(12, 100)
    learner = mr.learner(small)
    for loss in losses:
        learner.update(loss)
    state, charges = learner.state(), {}
    for seed in range(40):
        learner = mr.learner(small)
        learner.restore(state)
        auto = learner.algorithm
        auto.randomness = Randomness(seed)
        learner.predict()
        mean, chance = auto.anchor.mean, auto.asking_chance
        charges[mean is None] = auto.anchor_charge(auto.anchor, losses[0]), mean
    (asked, mean), (skipped, _) = charges[False], charges[True]
    assert chance < 0.5
    assert chance * asked + (1 - chance) * skipped == pytest.approx(mean @ losses[0])


def test_lazy_play_has_the_new_law_and_moves_as_little_as_it_can():
    rng, draws = np.random.default_rng(0), 20_000
    old_keys, old = np.array([7, 3, 9, 3]), np.array([0.5, 0.1, 0.2, 0.2])
    keys, new = np.array([3, 5, 7, 5, 3]), np.array([0.3, 0.1, 0.3, 0.2, 0.1])
    held = rng.choice(old_keys, draws, p=old)
    places = np.array([couple(old_keys, old, key, keys, new, *rng.random(2)) for key in held])
    played = np.where(places < 0, held, keys[places])
    counts = [(played == key).sum() for key in (3, 5, 7)]
    assert chisquare(counts, draws * np.array([0.4, 0.3, 0.3])).pvalue > 0.001
    assert (played != held).mean() == pytest.approx(0.4, abs=4 * np.sqrt(0.24 / draws))


def test_lazy_play_saves_switches_at_the_same_expected_cost(cover):
    fresh, lazy = mr.backtest(cover, independent(100, 2000), ["metarounded", "metarounded:lazy=1"])
    assert lazy.expected_cost == fresh.expected_cost
    assert 5 * lazy.switches <= fresh.switches


@pytest.mark.parametrize("problem", [random_cover(4, 7, 0.4), mr.Knapsack([3, 4, 5, 6, 2], 10)])
def test_the_any_oracle_learners_keep_their_invariants(problem):
    learners = [mr.learner(problem, name, horizon=60) for name in ("kkl", "garber")]
    kkl, garber = (learner.algorithm for learner in learners)
    scaled, rng = kkl.alpha * solutions(problem), np.random.default_rng(0)
    assert kkl.radius**2 >= (solutions(problem) ** 2).sum(axis=1).max() - 1e-9
    for loss in independent(problem.n, 60):
        direction = rng.normal(size=problem.n)
        solution, vertex = kkl.extended(direction)
        assert (problem.sign * (vertex - solution) >= 0).all()
        assert vertex @ direction <= (scaled @ direction).min() + 1e-9

        before, reach = (kkl.point, garber.point), kkl.stretch * kkl.radius
        for learner in learners:
            learner.update(loss)
            learner.predict()
        gradient = problem.sign * loss / kkl.gradient_bound
        goal = before[0] - (kkl.stretch + 1) * kkl.radius / np.sqrt(60) * gradient
        slack = 2 * (kkl.stretch + 1) * kkl.radius**2 / 60
        assert (problem.sign * (kkl.point - kkl.mean) >= -1e-6).all()
        assert (((kkl.point - scaled) ** 2).sum(1) <= ((goal - scaled) ** 2).sum(1) + slack).all()

        goal = before[1] - reach / 60 ** (2 / 3) * gradient
        excess = np.maximum(problem.sign * (garber.mean - garber.point), 0)
        assert np.linalg.norm(excess) <= 3 * reach / 60 ** (1 / 3)
        assert (((garber.point - scaled) ** 2).sum(1) <= ((goal - scaled) ** 2).sum(1) + 1e-9).all()


@pytest.mark.parametrize(
    "name", ["metarounded", "kkl", "garber:setting=regret", "semi-bandit", "bandit"]
)
def test_regret_is_sublinear_where_alpha_is_one(name):
    means = np.array([0.9, 0.9, 0.1, 0.9])  # Standing still would cost 0.6 a round or more.
    losses = 1.0 * (np.random.default_rng(0).random((3000, 4)) < means)
    assert mr.backtest(mr.Experts(4), losses, name).regret() < 0.2 * 3000


@pytest.mark.parametrize("name", ["semi-bandit", "bandit"])
def test_bandits_use_only_what_they_may_see(name):
    small, losses = random_cover(6, 12, 0.3), independent(12, 150)
    learner = mr.learner(small, name)
    decisions = mr.backtest(small, losses, name).decisions.toarray()
    for t, (loss, decision) in enumerate(zip(losses, decisions, strict=True)):
        assert np.array_equal(learner.predict(), decision)
        hidden = np.where(decision > 0, loss, np.nan)
        named = {i + 1: loss[i] for i in np.flatnonzero(decision)}
        learner.update(decision @ loss if name == "bandit" else named if t % 2 else hidden)
    assert learner.expected_cost is None
    with pytest.raises(mr.MetaroundError, match=r"missing|finite"):
        learner.update(np.nan if name == "bandit" else {})


def test_the_bandits_estimates_are_unbiased():
    small, loss = random_cover(4, 7, 0.4), independent(7, 1)[0]
    estimates = []
    semi = mr.learner(small, "semi-bandit").algorithm
    semi.descent.step = lambda estimate, rate: estimates.append(estimate)
    choices = semi.offer()
    for k in np.flatnonzero(choices.weights):
        semi._decision = choices.solution(k)
        semi.learn(loss)
    expected = choices.weights[choices.weights > 0] @ np.array(estimates)
    assert expected == pytest.approx(loss * (choices.mean > 0))

    full = mr.learner(small, "bandit", horizon=10**6).algorithm
    full.descent.step, full.rounds = estimates.append, 1
    estimates.clear()
    for full.explored, full._decision in enumerate(full.basis):  # noqa: B020
        full.learn(loss)
    expected = full.gamma(1) * np.mean(estimates, axis=0)
    assert expected == pytest.approx(np.linalg.pinv(full.basis) @ full.basis @ loss)
