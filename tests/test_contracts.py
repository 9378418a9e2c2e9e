"""What an oracle and a problem's hooks may rely on, and what is not taken on trust from them."""

import numpy as np
import pytest
from scipy.sparse import csr_array

import metaround as mr
from metaround.mixture import Mixture
from metaround.rounding.leximin import pricing


def cheapest_of(solutions, sign=1):
    listed = np.array(solutions, float)
    return lambda loss: listed[np.argmin(sign * listed @ loss)]


def test_a_users_function_may_overwrite_its_loss():
    cheapest = cheapest_of([[1, 1, 0], [0, 1, 1], [1, 0, 1]])

    def scribbling(loss):
        answer = cheapest(loss)
        loss[:] = 7.0
        return answer

    plain, scribbled = (mr.metaround([0.5, 0.6, 0.7], each) for each in (cheapest, scribbling))
    assert scribbled.sha256 == plain.sha256


def test_a_zero_of_x_is_dearer_than_any_amount_of_the_other_coordinates_in_practice():
    lottery = mr.metaround([1.0, 0.0], cheapest_of([[5000, 0], [0, 1]]))
    assert lottery.solutions.toarray().tolist() == [[5000, 0]]


def test_a_packing_keeps_the_part_of_a_solution_that_lies_outside_x():
    solutions = [[1, 0, 1], [0, 1, 1]]  # Without its last coordinate, neither is a solution.
    problem = mr.Problem(cheapest_of(solutions, -1), n=3, sense="max")
    lottery = mr.metaround([0.5, 0.5, 0.0], problem)
    assert sorted(lottery.solutions.toarray().tolist()) == sorted(solutions)


def test_a_decomposer_that_misses_x_is_passed_over():
    problem = mr.Problem(mr.Oracle(cheapest_of(np.eye(2)), 1, signed=True), n=2)
    problem.decomposer = lambda x: Mixture(csr_array(np.eye(2)), np.array([0.5, 0.5]))
    assert mr.metaround([0.5, 0.5], problem, mode="exact").oracle_calls == 0
    assert mr.metaround([0.25, 0.75], problem, mode="exact").mean == pytest.approx([0.25, 0.75])


def test_an_answer_after_the_time_limit_proves_nothing(monkeypatch):
    cheapest = mr.Oracle(cheapest_of(np.eye(2)), 1, signed=True)
    with pytest.raises(mr.NoExactLotteryError) as in_time:
        mr.metaround([0.75, 0.75], cheapest, mode="exact")
    monkeypatch.setattr("metaround.rounding.decompose.refusal.time_left", lambda: 0.0)
    with pytest.raises(mr.NoExactLotteryError, match="time limit passed") as late:
        mr.metaround([0.75, 0.75], cheapest, mode="exact")
    assert in_time.value.proven
    assert not late.value.proven


def test_twins_in_the_relaxation_are_not_swapped_against_the_problems_own_test():
    pairs = [[1, 1, 0, 0], [1, 0, 1, 0], [1, 0, 0, 1]]
    problem = mr.Problem(
        mr.Oracle(cheapest_of(pairs), 1, signed=True),
        mr.Quotas(4, 2).relaxation,
        is_solution=lambda c: c.tolist() in pairs,
    )
    assert mr.fair(problem).chances == pytest.approx([1, 1 / 3, 1 / 3, 1 / 3])


def test_the_calls_of_every_oracle_are_counted():
    calls = []

    def counted(name, function):
        return lambda loss: calls.append(name) or function(loss)

    quick = mr.Oracle(counted("quick", lambda loss: [1, 0, 0]), signed=True)
    exact = mr.Oracle(counted("exact", cheapest_of(np.eye(3))), 1, signed=True)
    lottery = mr.fair(mr.Problem({"quick": quick, "exact": exact}, n=3))
    assert set(calls) == {"quick", "exact"}
    assert lottery.oracle_calls == len(calls)


def test_smoothed_prices_save_calls(monkeypatch):
    def calls():
        total = 0
        for seed in range(3):
            rng = np.random.default_rng(seed)
            cheapest = mr.Oracle(cheapest_of(rng.random((3000, 40)) < 0.2), 1, signed=True)
            total += mr.fair(mr.Problem(cheapest, n=40), "maximin").oracle_calls
        return total

    smoothed = calls()
    monkeypatch.setattr(pricing, "_SMOOTHING", 0.0)
    assert smoothed < 0.95 * calls()
