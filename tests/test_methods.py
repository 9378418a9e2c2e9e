"""Each baseline asks the oracle at the optimum of its own program, stated here in cvxpy."""

from functools import partial
from math import log

import cvxpy as cp
import numpy as np
import pytest

import metaround as mr
from metaround.rounding.methods import METHODS
from metaround.rounding.methods.erlp import erlp
from metaround.rounding.methods.softboost import softboost
from tests.truth import best_beta, listed_oracle

N, EPS = 8, 0.1


def calls_of(method, sign=1, *, eps=EPS, seed=0, **declared):
    """Round over 40 vectors. Return x, the losses without their sign, the answers, the lottery."""
    rng = np.random.default_rng(seed)
    solutions, x = rng.uniform(0, 1, (40, N)) ** 2, rng.uniform(0.08, 0.14, N)
    losses, answers = [], []

    def oracle(loss):
        losses.append(sign * loss)
        answers.append(listed_oracle(solutions)(loss))
        return answers[-1]

    mode = "cover" if sign > 0 else "pack"
    lottery = mr.metaround(x, mr.Oracle(oracle, **declared), mode=mode, method=method, eps=eps)
    assert lottery.beta > 1  # So that eps is absolute.
    return x, np.array(losses), np.array(answers), lottery


def worst_ratio(losses, answers, sign=1):
    return (sign * losses * answers).sum(axis=1).max()


def optimum(objective, constraints):
    program = cp.Problem(objective, constraints)
    program.solve(cp.CLARABEL)
    assert program.status == "optimal"
    return program.value


def slides_program(x, pool, sign):
    loss, gamma, eta = cp.Variable(N, nonneg=True), cp.Variable(), 2 * log(N) / EPS
    divergence = cp.sum(cp.rel_entr(cp.multiply(x, loss), np.full(N, 1 / N)))
    constraints = [sign * pool @ loss >= gamma, x @ loss == 1]
    return optimum(cp.Maximize(gamma - divergence / eta), constraints), loss.value


def lp_dual(x, pool):
    loss, gamma = cp.Variable(N, nonneg=True), cp.Variable()
    optimum(cp.Maximize(gamma), [pool @ loss >= gamma, x @ loss == 1])
    return loss.value


@pytest.mark.parametrize("sign", [1, -1])
def test_erlp_asks_at_the_optimum_of_the_slides_program_until_it_is_close(sign):
    x, losses, answers, _ = calls_of("erlp", sign)
    assert len(losses) > 4
    assert x * losses[0] == pytest.approx(1 / N)
    for k in range(1, len(losses)):
        value, loss = slides_program(x, answers[:k], sign)
        assert x * losses[k] == pytest.approx(x * loss, abs=1e-3)
        assert value > worst_ratio(losses[:k], answers[:k], sign) + EPS / 2
    value, _ = slides_program(x, answers, sign)
    assert value <= worst_ratio(losses, answers, sign) + EPS / 2


@pytest.mark.parametrize("sign", [1, -1])
def test_softboost_asks_at_the_most_even_loss_that_makes_the_pool_dear(sign):
    x, losses, answers, _ = calls_of("softboost", sign)
    assert len(losses) > 4
    for k in range(1, len(losses)):
        loss, alpha = cp.Variable(N, nonneg=True), worst_ratio(losses[:k], answers[:k], sign)
        constraints = [sign * answers[:k] @ loss >= alpha + EPS, x @ loss == 1]
        optimum(cp.Maximize(cp.sum(cp.entr(cp.multiply(x, loss)))), constraints)
        assert x * losses[k] == pytest.approx(x * loss.value, abs=1e-3)


def test_the_papers_softboost_asks_at_its_optimum_under_the_least_cap(monkeypatch):
    monkeypatch.setitem(METHODS, "paper", partial(softboost, paper=True))
    x, losses, answers, _ = calls_of("paper")
    loss, cap = cp.Variable(N, nonneg=True), cp.Parameter(value=1.0)
    dear = answers[0] @ loss >= losses[0] @ answers[0] + EPS
    divergence = cp.sum(cp.kl_div(loss, np.full(N, 1 / N)))
    program = cp.Problem(cp.Minimize(divergence), [dear, x @ loss <= 1, cp.sum(loss) <= cap])
    while program.solve(cp.CLARABEL) == np.inf:
        cap.value *= 2
    assert x * losses[1] == pytest.approx(x * loss.value / (x @ loss.value), abs=1e-3)


def test_softboost_asks_at_the_lps_dual_when_progress_is_slow():
    losses = []

    def only_solution(loss):
        losses.append(loss)
        return [1.0, 1.0]

    # The ratios are 1 and 100, and the entropy program alone would climb there by 0.01 a call.
    lottery = mr.metaround([1, 0.01], only_solution, method="softboost")
    assert (lottery.stopped, lottery.oracle_calls) == ("converged", 3)
    assert losses[-1] == pytest.approx([0, 100])


@pytest.mark.parametrize("method", [erlp, softboost])
def test_where_the_solver_fails_the_lps_dual_is_asked(method, monkeypatch):
    monkeypatch.setitem(METHODS, "failing", partial(method, solve=lambda _: None))
    x, losses, answers, lottery = calls_of("failing")
    assert x * losses[2] == pytest.approx(x * lp_dual(x, answers[:2]), abs=1e-5)
    assert lottery.stopped == "converged"


@pytest.mark.parametrize(("costly", "smoothing"), [(False, 0.8), (True, 0.5)])
def test_lp_asks_at_a_mix_of_its_dual_and_the_best_loss(costly, smoothing):
    x, losses, answers, lottery = calls_of("lp", eps=0.01, costly=costly)
    costs, misses, moved = (losses * answers).sum(axis=1), 0, False
    pool = answers[:1]
    for k in range(1, len(losses)):
        dual, best = lp_dual(x, pool), costs[:k].argmax()
        part = max(1 - (misses + 1) * (1 - smoothing), 0)
        mixed = part * losses[best] + (1 - part) * dual
        assert x * losses[k] == pytest.approx(x * mixed, abs=1e-5)
        if answers[k] @ dual < best_beta(pool, x) - 1e-4:
            pool, misses = answers[: k + 1], 0
        else:
            misses += 1
        moved |= best > 0
    assert moved and part == pytest.approx(0)
    assert lottery.beta == pytest.approx(best_beta(answers, x))
