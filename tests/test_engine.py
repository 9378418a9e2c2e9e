"""The engine's loop, its warm form, and the list of its constants."""

from functools import partial

import numpy as np
import pytest

import metaround as mr
from benchmarks import tuning as ablation
from benchmarks._covers import NotCompiled, regular_cover
from metaround.rounding.engine import driver, tuning
from metaround.rounding.engine.driver import run_engine
from metaround.rounding.methods import auto
from metaround.rounding.run import Run
from metaround.rounding.search import Search
from metaround.rounding.warm import WarmRounding
from tests.truth import best_beta, listed_oracle, point_in, random_matrix


@pytest.fixture
def cover_and_point():
    rng = np.random.default_rng(0)
    matrix = random_matrix(rng, 50, 50, 4)
    return mr.SetCover(matrix), point_in(rng, matrix)


def by_engine(x, oracle, eps=0.01):
    search = Search(x, 1.0, mr.Problem(oracle, n=len(x)).oracle().checked(), eps, Run())
    search.solve(run_engine)
    return search


def test_a_compiled_and_a_python_oracle_play_the_same_rounds(cover_and_point, monkeypatch):
    cover, x = cover_and_point
    monkeypatch.setattr(driver, "SWEEPS_IF_PYTHON", tuning.SWEEPS_IF_COMPILED)
    monkeypatch.setattr(driver, "WAIT_IF_PYTHON", tuning.WAIT_IF_COMPILED)
    greedy = cover.oracle("greedy")
    compiled, python = mr.metaround(x, greedy), mr.metaround(x, NotCompiled(greedy))
    assert compiled.oracle_calls == python.oracle_calls > 100
    assert compiled.weights == pytest.approx(python.weights)


@pytest.mark.parametrize("sign", [1.0, -1.0])
def test_every_loss_has_the_modes_sign_and_prices_x_at_1(sign):
    rng = np.random.default_rng(0)
    solutions, x, sent = rng.random((200, 45)) ** 4, rng.uniform(0.1, 0.3, 45), []

    def oracle(loss):
        sent.append(sign * loss)
        return solutions[np.argmin(solutions @ loss)]

    checked = mr.Problem(mr.Oracle(oracle, signed=True), n=45).oracle().checked()
    Search(x, sign, checked, 0.001, Run()).solve(run_engine)
    assert np.array(sent) @ x == pytest.approx(1)
    # The even part is a floor under each loss, and most losses have the larger one.
    floors = (np.array(sent) * (x if sign > 0 else x.mean()) * 45).min(axis=1)
    assert floors.min() >= 0.99 * tuning.LEAST_EVEN_PART
    assert 0.6 < np.mean(floors >= 0.99 * tuning.EVEN_PART) < 0.8


def test_an_exact_oracle_stops_the_engine_once_beta_is_proved():
    rng = np.random.default_rng(0)
    solutions, x = 1.0 * (rng.random((200, 45)) < 0.3), rng.uniform(0.2, 0.3, 45)
    proved = by_engine(x, mr.Oracle(listed_oracle(solutions), ratio=1), eps=0.1)
    waited = by_engine(x, mr.Oracle(listed_oracle(solutions)), eps=0.1)
    assert proved.beta <= best_beta(solutions, x) + 0.05
    assert proved.checked.calls < waited.checked.calls


def test_the_engine_stops_soon_after_beta_has_levelled_off(monkeypatch):
    # Each pair of a triangle's corners covers it, so no lottery is better than 4/3.
    triangles = mr.SetCover(np.kron(np.eye(20), 1 - np.eye(3)))
    levelled = mr.metaround(np.full(60, 0.5), triangles)
    monkeypatch.setattr(driver, "DROP_PART", 0.0)
    stalled = mr.metaround(np.full(60, 0.5), triangles)
    assert 4 / 3 - 1e-9 <= levelled.beta <= 4 / 3 * 1.005
    assert levelled.beta <= levelled.worst_ratio + 0.01
    assert levelled.oracle_calls < stalled.oracle_calls / 2


def test_a_beta_that_creeps_on_is_not_taken_for_level(cover_and_point, monkeypatch):
    cover, x = cover_and_point
    levelled = mr.metaround(x, cover)
    monkeypatch.setattr(driver, "DROP_PART", 0.0)
    assert levelled.beta <= 1.003 * mr.metaround(x, cover).beta


def test_a_second_run_waits_for_eta_to_grow_again():
    triangles = mr.SetCover(np.kron(np.eye(20), 1 - np.eye(3)))
    search = by_engine(np.full(60, 0.5), triangles.oracle("greedy"))
    calls = search.checked.calls
    run_engine(search, head_start=calls)
    assert search.checked.calls - calls > tuning.WAIT_PER_COORDINATE * 60


@pytest.mark.parametrize(
    ("n", "wrapper", "declared", "expected"),
    [
        (39, NotCompiled, {}, ["engine", "lp"]),
        (40, NotCompiled, {}, ["engine"]),
        (40, NotCompiled, {"costly": True}, ["sparing"]),
        (5, partial, {}, ["sparing"]),
        (400, partial, {}, ["sparing"]),
        (399, partial, {"costly": True, "ratio": 1}, ["lp"]),
        (400, partial, {"costly": True, "ratio": 1}, ["sparing"]),
    ],
)
def test_auto_chooses_by_size_and_declaration(n, wrapper, declared, expected, monkeypatch):
    used = []

    def stand_in(name, search, *_):
        used.append(name)
        search.worst_ratio = search.beta  # As if it had earned the guarantee.

    monkeypatch.setattr(auto, "lp", partial(stand_in, "lp"))
    monkeypatch.setattr(auto, "run_engine", partial(stand_in, "engine"))
    monkeypatch.setattr(auto, "sparing", partial(stand_in, "sparing"))
    mr.metaround(np.full(n, 1 / n), mr.Oracle(wrapper(listed_oracle(np.eye(n))), **declared))
    assert used == expected


@pytest.mark.parametrize("method", ["run_engine", "sparing"])
def test_the_lp_takes_over_where_the_engine_falls_short(cover_and_point, method, monkeypatch):
    cover, x = cover_and_point
    monkeypatch.setattr(auto, method, lambda *_: None)
    lottery = mr.metaround(x, cover if method == "run_engine" else cover.oracle("lp-rounding"))
    assert lottery.stopped == "converged" and lottery.beta <= lottery.worst_ratio + 0.01


def test_a_warm_round_goes_on_until_beta_is_near_the_declared_ratio():
    oracle = mr.Oracle(listed_oracle(np.eye(10)), relax_ratio=1)
    warm = WarmRounding(mr.Problem(oracle, n=10).oracle().checked(), 1.0)
    assert warm.round(np.full(10, 0.1), 0.05).beta <= 1.05


def test_a_warm_rounding_goes_on_from_the_keys_in_users_files(cover_and_point):
    cover, x = cover_and_point
    first, second = (WarmRounding(cover.oracle().checked(), 1.0) for _ in range(2))
    for step in range(5):
        first.round(x * (1 + step / 10), 0.05)
    state = first.state()
    assert set(state) == {"starts", "blocks", "masks", "values", "keys", "idle", "best", "worst"}
    second.restore(state)
    assert np.array_equal(first.round(x, 0.05).mean, second.round(x, 0.05).mean)
    assert first.state()["worst"] == second.state()["worst"]


def test_the_ablation_accounts_for_every_constant():
    constants = {name for name in dir(tuning) if name.isupper()}
    assert constants == {*ablation.OFF, *ablation.NOT_VARIED}


def test_a_huge_pool_does_not_keep_new_solutions_waiting():
    cover, x = regular_cover(20_000)
    assert mr.metaround(x, cover, target=1.15).oracle_calls < 350
