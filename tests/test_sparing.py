"""The default method saves the calls of a user's function."""

import numpy as np
import pytest

import metaround as mr
from benchmarks._plain import greedy_cover, greedy_packing, round_trips
from metaround.rounding.methods import sparing
from metaround.rounding.run import Run
from metaround.rounding.search import Search
from tests.truth import best_beta, listed_oracle


def both(x, oracle, mode):
    return [mr.metaround(x, oracle, mode=mode, method=method) for method in ("auto", "lp")]


@pytest.mark.parametrize("build", [greedy_cover, greedy_packing])
def test_an_easy_point_takes_the_calls_of_the_lp_and_no_more(build):
    ours, lp = both(*build(20, seed=1))
    assert 20 < ours.oracle_calls <= lp.oracle_calls
    assert ours.beta == pytest.approx(lp.beta, rel=1e-9)


def test_a_hard_point_takes_far_fewer_calls_than_the_lp():
    ours, lp = both(*greedy_cover(60, seed=2))
    assert ours.oracle_calls < lp.oracle_calls / 2
    assert ours.beta < lp.beta and ours.stopped == "converged"


def test_the_lp_is_stopped_once_beta_has_levelled_off():
    ours, lp = both(*round_trips(60, seed=2))
    assert ours.oracle_calls < 0.7 * lp.oracle_calls
    assert ours.beta <= 1.01 * lp.beta


def test_a_fine_eps_asks_on_where_a_heuristic_stops_the_lp():
    x, oracle, _ = greedy_cover(20, seed=1)
    assert mr.metaround(x, oracle, eps=0.001).beta < 0.98 * mr.metaround(x, oracle).beta


@pytest.mark.parametrize("large", [0, 10**9])
def test_the_engine_goes_on_to_the_optimum_when_the_lps_rounds_are_used_up(large, monkeypatch):
    monkeypatch.setattr(sparing, "LP_ROUNDS", 3)
    monkeypatch.setattr(sparing, "LARGEST_LP", large)
    rng = np.random.default_rng(0)
    solutions, x = 1.0 * (rng.random((200, 45)) < 0.3), rng.uniform(0.2, 0.3, 45)
    lottery = mr.metaround(x, listed_oracle(solutions))
    assert lottery.stopped == "converged"
    assert lottery.beta <= best_beta(solutions, x) + 0.01


def test_a_packing_that_still_lacks_coordinates_is_not_left_to_the_lp():
    def ten_best(loss):
        return np.isin(np.arange(len(loss)), np.argsort(loss)[:10]) * 1.0

    # It takes 120 solutions to hold each coordinate once, and the LP finds one more a call.
    lottery = mr.metaround(np.full(1200, 1 / 120), ten_best, mode="pack")
    assert lottery.beta >= 0.99 and lottery.oracle_calls < 800


def test_a_level_beta_does_not_stop_the_lp_without_the_guarantee():
    # This packing has a β of 0 until the last of the 60 solutions is found.
    oracle = mr.Problem(mr.Oracle(listed_oracle(np.eye(60)), signed=True), n=60).oracle()
    search = Search(np.full(60, 1 / 60), -1.0, oracle.checked(), 0.01, Run())
    search.solve(sparing.sparing)
    assert -search.beta == pytest.approx(1)


def test_a_poor_first_stint_does_not_end_a_run_that_was_far_from_done(monkeypatch):
    monkeypatch.setattr(sparing, "STINT_GAIN", np.inf)  # Every stint is poor.
    monkeypatch.setattr(sparing, "HARD_GAP", np.inf)
    x, oracle, _ = greedy_cover(90, seed=2)
    assert mr.metaround(x, oracle).oracle_calls >= sparing.LP_ROUNDS + sparing.CALLS_IF_FAR
