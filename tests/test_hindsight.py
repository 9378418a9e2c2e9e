"""What a backtest claims of the best fixed solution and of the oracle's ratio."""

import re
from itertools import product

import cvxpy as cp
import numpy as np
import pytest

import metaround as mr
from benchmarks._streams import random_cover


def moody(problem):
    """A heuristic that answers for a badly distorted loss, so that some rounds beat the rest."""
    greedy = problem.oracle("greedy")
    return lambda loss: greedy(loss * (0.05 + 1e4 * np.abs(loss) % 1))


@pytest.mark.parametrize("form", ["table", "stream", "adversary"])
@pytest.mark.parametrize("sense", ["min", "max"])
def test_no_decision_of_any_run_beats_the_best_in_hindsight(form, sense):
    sets = np.random.default_rng(1).random((12, 30)) < 0.25
    shipped = mr.SetCover(sets) if sense == "min" else mr.SetPacking(sets)
    losses = np.random.default_rng(2).uniform(1, 2, (40, shipped.n))

    def play(keep_decisions):
        heuristic = moody(shipped)
        problem = mr.Problem(lambda v: heuristic(shipped.sign * v), n=shipped.n, sense=sense)
        given = {"table": losses, "stream": iter(losses), "adversary": lambda t, _: losses[t]}
        options = {"rounds": 40, "keep_decisions": keep_decisions}
        return mr.backtest(problem, given[form], ["last", "leader"], **options)

    kept = play(True)
    played = np.vstack([run.decisions.toarray() for run in kept])
    best = (shipped.sign * played @ losses.sum(axis=0)).min()
    for run in (*kept, *play(False)):
        assert shipped.sign * run.best_cost <= best + 1e-9
        assert run.best_cost == pytest.approx(run.best_solution @ losses.sum(axis=0))
        assert shipped.is_solution(run.best_solution) and not run.best_is_exact


def test_an_oracle_is_not_exact_once_a_decision_has_beaten_it():
    problem = mr.Problem(mr.Oracle(lambda _: [1, 0], ratio=1), n=2)
    run = mr.backtest(problem, [[2, 1]] * 3, lambda *_: mr.learner(mr.Experts(2), "last"))
    assert (run.best_cost, run.best_is_exact) == (3, False) and run.best_bound <= 3


@pytest.mark.parametrize("scale", [1e-12, 1, 1e12, "one"])
@pytest.mark.parametrize("oracles", ["all", "greedy"])
def test_the_bounds_hold_the_optimum_at_any_scale(scale, oracles):
    for seed in range(4):
        cover = random_cover(6, 8, 0.4 + seed / 50)
        losses = np.random.default_rng(seed).random((5, 8))
        losses *= np.where(np.arange(8) == seed, 1e12, 1) if scale == "one" else scale
        problem = cover if oracles == "all" else mr.Problem(cover.oracle(), cover.relaxation)
        run = mr.backtest(problem, losses, "leader")
        true = min(
            losses.sum(axis=0) @ c for c in product([0, 1], repeat=8) if cover.is_solution(c)
        )
        assert run.best_bound * (1 - 1e-13) <= true <= run.best_cost * (1 + 1e-13)


@pytest.mark.parametrize("sense", ["min", "max"])
def test_printed_bounds_are_rounded_outwards(sense):
    sets = [[1, 1, 0], [0, 1, 1], [1, 0, 1]]
    shipped = mr.SetCover(sets) if sense == "min" else mr.SetPacking(sets)
    problem = mr.Problem(shipped.oracle("greedy"), shipped.relaxation, sense=sense)
    for each in np.random.default_rng(0).random(10):
        run = mr.backtest(problem, np.full((1, 3), each), "leader")
        bound, found = map(float, re.search(r"between (\S+) and the (\S+)", repr(run)).groups())
        assert problem.sign * bound <= problem.sign * run.best_bound
        assert problem.sign * found >= problem.sign * run.best_cost


def second_cheapest(loss):
    return np.eye(len(loss))[np.argsort(loss)[1]]


@pytest.mark.parametrize("name", ["metarounded", "semi-bandit", "auto", "frl", "kkl", "garber"])
def test_a_ratio_that_the_answers_break_is_no_longer_quoted(name, tmp_path):
    relaxation, losses = mr.Experts(4).relaxation, np.random.default_rng(0).random((60, 4)) ** 4
    ratio = 1 if name == "frl" else 1.01
    false = mr.Problem(mr.Oracle(second_cheapest, ratio, ratio), relaxation)
    true = mr.Problem(mr.Oracle(lambda loss: np.eye(4)[loss.argmin()], ratio, ratio), relaxation)
    assert mr.backtest(true, losses, name).alpha == ratio

    runs = mr.backtest(false, losses, [name])
    (run,) = runs
    assert run.alpha is None and runs.summary()[0]["alpha_regret"] is None
    assert "declared ratio" in run.guarantee and "α =" not in run.guarantee

    learner = mr.learner(false, name)
    for loss in losses:
        learner.update(loss)
    learner.save(tmp_path / "state")
    assert mr.Learner.load(tmp_path / "state", false).guarantee == run.guarantee


def test_losses_stay_finite_where_the_empty_solution_is_best():
    def oracle(loss):
        assert np.isfinite(loss).all()
        return loss < 0

    x = cp.Variable(4, bounds=[0, 1])
    problem = mr.Problem(mr.Oracle(oracle, signed=True), mr.Relaxation(x))
    assert mr.backtest(problem, np.ones((8, 4)), "metarounded").cost == 0


@pytest.mark.parametrize("descent", ["gradient", "entropic"])
def test_a_learners_point_lies_in_the_relaxation_and_asking_for_it_changes_nothing(descent):
    cover, losses = random_cover(40, 100, 0.1), np.random.default_rng(0).uniform(1, 2, (20, 100))
    learner = mr.learner(cover, "metarounded", descent=descent)
    for loss in losses:
        learner.update(loss)
        assert cover.relaxation.contains(learner.point)
    assert learner.cost == pytest.approx(
        mr.backtest(cover, losses, "metarounded", descent=descent).cost
    )


def test_a_learner_takes_the_noise_off_its_oracles_answers_as_any_call_does(triangle):
    def noisy(loss):
        return (np.arange(3) != loss.argmax()) * (1 - 1e-8)

    decision = mr.learner(triangle, "leader", oracle=noisy).predict()
    assert np.array_equal(decision, triangle.oracle(noisy)(np.ones(3)))
