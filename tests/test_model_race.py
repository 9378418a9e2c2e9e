"""The race on users' models scores covers and packings rightly, against a peer that is exact."""

import importlib.util
import itertools
from types import SimpleNamespace

import cvxpy as cp
import numpy as np
import pytest

import metaround as mr
from benchmarks._cp_sat import cp_sat
from benchmarks._model_race import ModelRace, Peer, Timed, run_peer
from benchmarks._models import ModelCase

# Importing OR-Tools here would load a second HiGHS.
needs_ortools = pytest.mark.skipif(not importlib.util.find_spec("ortools"), reason="needs OR-Tools")


def scored(sign, beta, bound=None, finished=True):
    """A race in which the peer reached a β of 2 in 10 seconds, and we `beta` in one."""
    peer = Peer(2.0, finished, 10.0, 2 + sign * 0.02, 5.0, "HiGHS")
    ours = Timed(SimpleNamespace(beta=beta, bound=bound, stopped="time_limit"), 1.0)
    return ModelRace(None, 3, sign, peer, ours, ours, ours)


@pytest.mark.parametrize(
    ("sign", "beta", "ratio", "worse"),
    [(1, 2.1, 0, 0.05), (1, 1.9, 5, -0.05), (-1, 2.1, 5, -0.05), (-1, 1.9, 0, 0.05)],
)
def test_a_cover_should_be_low_and_a_packing_high(sign, beta, ratio, worse):
    race = scored(sign, beta)
    assert race.goal_ratio == ratio
    assert race.worse_than(race.optimum) == pytest.approx(worse)
    assert (race.default_ratio, race.exact_ratio) == (10, 0)


@pytest.mark.parametrize("sign", [1, -1])
def test_only_a_near_bound_stands_for_the_optimum(sign):
    near, far = 2 - sign * 0.01, 2 - sign * 0.1
    assert scored(sign, 2 + sign * 0.5, near, finished=False).optimum == near
    assert scored(sign, 2 + sign * 0.5, far, finished=False).optimum is None


@needs_ortools
@pytest.mark.parametrize("sense", ["min", "max"])
def test_cp_sat_agrees_with_brute_force_and_counts_its_own_time(sense, monkeypatch):
    def rules(z):
        return [z[0] - z[3] <= 1, z[1] - z[4] <= 0, z[0] + 2 * z[1] + z[2] >= 3, z[1] + z[2] <= 3]

    z = cp.Variable(5, integer=True, bounds=[0, 2])
    model = mr.Model.from_cvxpy(z, rules(z), sense=sense)
    x = np.array([1.0, 0.5, 1.0, 0.0, 0.5])
    solutions = np.array([c for c in itertools.product(range(3), repeat=5) if all(rules(c))])
    if sense == "min":
        solutions = solutions[solutions[:, 3] == 0]
    with cp_sat(model, x) as routine:
        for loss in model.sign * np.random.default_rng(0).random((10, 5)) * (x > 0):
            answer = routine(loss)
            assert all(rules(answer))
            assert answer @ loss == pytest.approx((solutions @ loss).min(), abs=1e-6)
        monkeypatch.setattr("time.process_time", lambda: 0.0)
        assert routine.clock() > 0


@needs_ortools
def test_the_peer_finds_a_packings_best_beta_and_sets_the_goal_below_it():
    def triangle():
        take = cp.Variable(3, boolean=True)
        model = mr.Model.from_cvxpy(take, [take + take[[1, 2, 0]] <= 1], sense="max")
        return model, np.full(3, 0.5)

    peer = run_peer(ModelCase("independent set", "triangle", triangle))
    assert peer.finished
    assert (peer.beta, peer.goal) == pytest.approx((2 / 3, 0.66))
