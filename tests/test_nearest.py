"""Nearest lotteries, and exact ones through the search, against a QP over all the solutions."""

import json
from itertools import product

import cvxpy as cp
import numpy as np
import pytest
from click.testing import CliRunner

import metaround as mr
from metaround.api import nearest as nearest_api
from metaround.cli import main
from metaround.clock import OutOfTimeError
from metaround.local_search.routine import LocalSearch
from metaround.problems.linear import IntegerProgram
from metaround.proofs import Proof
from metaround.rounding.decompose import cheapest_first
from metaround.rounding.decompose.approach import Approach
from tests.truth import listed_oracle, random_matrix, solutions_of

OFFER = "Mode 'nearest' gives"


def least_distance(solutions, x):
    weights = cp.Variable(len(solutions), nonneg=True)
    program = cp.Problem(cp.Minimize(cp.norm(solutions.T @ weights - x)), [cp.sum(weights) == 1])
    return program.solve(solver=cp.CLARABEL)


def small_model(seed, lowest=0, highest=1, n=7):
    """Three random rows over whole numbers, with every solution."""
    rng = np.random.default_rng(seed)
    matrix, inside = rng.integers(-4, 9, (3, n)), rng.integers(lowest, highest + 1, n)
    sides = matrix @ inside + rng.integers(0, 6, 3)
    grid = np.array(list(product(range(lowest, highest + 1), repeat=n)), dtype=float)
    c = cp.Variable(n, integer=True)
    model = mr.Model.from_cvxpy(c, [matrix @ c <= sides, c >= lowest, c <= highest])
    return model, grid[(grid @ matrix.T <= sides).all(axis=1)], rng


def independent_sets(nodes=24):
    first, second = np.nonzero(np.triu(np.random.default_rng(3).random((nodes, nodes)) < 0.3, 1))
    take = cp.Variable(nodes, boolean=True)
    return mr.Model.from_cvxpy(take, [take[first] + take[second] <= 1]), np.full(nodes, 0.5)


def require_nearest(lottery, model, truth, eps=0.01):
    assert (lottery.mode, lottery.stopped) == ("nearest", "converged")
    assert lottery.bound <= truth + 1e-6
    assert truth - 1e-6 <= lottery.distance <= (1 + eps) * lottery.bound + 1e-6
    lottery.verify(model)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(("lowest", "highest", "n"), [(0, 1, 8), (0, 6, 3), (-2, 2, 4)])
def test_the_distance_is_that_of_a_qp_over_all_solutions(seed, lowest, highest, n):
    model, solutions, rng = small_model(seed, lowest, highest, n)
    in_relaxation = model.relaxation.minimize(rng.standard_normal(n))
    anywhere = rng.uniform(lowest - 1, highest + 3, n) * (rng.random(n) < 0.8)
    for x in (in_relaxation, anywhere):
        truth = least_distance(solutions, x)
        for oracle, method in ((model, "auto"), (model.oracle("exact"), "auto"), (model, "lp")):
            lottery = mr.metaround(x, oracle, mode="nearest", method=method)
            require_nearest(lottery, model, truth)
            assert np.array_equal(lottery.x, x)


@pytest.mark.parametrize("eps", [0.5, 0.01, 1e-7])
def test_eps_is_the_relative_gap(eps):
    model, solutions, rng = small_model(11, n=12)
    x = rng.uniform(0.3, 1.2, 12)
    function = mr.Oracle(listed_oracle(solutions), ratio=1, signed=True)
    for oracle in (model, function):
        lottery = mr.metaround(x, oracle, mode="nearest", eps=eps)
        require_nearest(lottery, model, least_distance(solutions, x), eps)


def test_a_wider_gap_takes_fewer_calls():
    model, x = independent_sets()
    calls = [
        mr.metaround(x, model, mode="nearest", method="lp", eps=eps).oracle_calls
        for eps in (0.5, 0.001)
    ]
    assert calls[0] < calls[1]


def test_only_an_exact_oracle_gives_a_bound():
    model, solutions, rng = small_model(2)
    x = rng.uniform(0.5, 1.5, model.n)
    for oracle in (listed_oracle(solutions), model.oracle("search"), model.oracle("diving")):
        lottery = mr.metaround(x, oracle, mode="nearest")
        assert lottery.bound is None
        assert lottery.distance == pytest.approx(least_distance(solutions, x), rel=0.02)


def test_a_point_with_an_exact_lottery_is_reached():
    model, solutions, rng = small_model(4, n=10)
    x = solutions[rng.choice(len(solutions), 6)].mean(axis=0)
    lottery = mr.metaround(x, model, mode="nearest")
    assert (lottery.is_exact, lottery.bound, lottery.stopped) == (True, 0.0, "converged")


def test_a_problem_with_a_decomposer_needs_no_oracle():
    x = np.random.default_rng(0).random((4, 4))
    solutions = np.array([np.eye(4)[list(p)].ravel() for p in product(range(4), repeat=4)])
    solutions = solutions[(solutions.reshape(-1, 4, 4).sum(axis=1) == 1).all(axis=1)]
    for method, has_calls in (("auto", False), ("lp", True)):
        lottery = mr.metaround(x, mr.Assignment(4), mode="nearest", method=method)
        require_nearest(lottery, mr.Assignment(4), least_distance(solutions, x.ravel()))
        assert bool(lottery.oracle_calls) == has_calls


def test_continuous_coordinates():
    """A machine makes nothing, or from 2 to 5 units."""
    on, made = cp.Variable(1, boolean=True), cp.Variable(1)
    model = mr.Model.from_cvxpy(cp.hstack([on, made]), [made >= 2 * on, made <= 5 * on])
    corners = np.array([[0, 0], [1, 2], [1, 5]])
    for x in ([0.1, 3.0], [2.0, 3.3], [0.9, -1.0], [0.5, 2.0]):
        lottery = mr.metaround(x, model, mode="nearest")
        require_nearest(lottery, model, least_distance(corners, x))


def test_a_huge_coordinate_does_not_hide_the_others():
    c = cp.Variable(4, integer=True)
    model = mr.Model.from_cvxpy(c, [c >= 0, c[3] <= 2e6, 2 * cp.sum(c[:3]) <= 3])
    lottery = mr.metaround([0.5, 0.5, 0.5, 1e6 + 0.5], model, mode="nearest")
    require_nearest(lottery, model, 0.5 / 3**0.5)


@pytest.mark.parametrize("limit", [None, 1e9])
@pytest.mark.parametrize("x", [[7.5, 0.2], [300.5, 120.25], [40.0, 90.0], [-3.0, 2.5]])
def test_directions_without_end(x, limit):
    c = cp.Variable(2, integer=True)
    rules = [c >= 0, 3 * c[1] <= 2 * c[0] + 0.5, *([] if limit is None else [c <= limit])]
    model = mr.Model.from_cvxpy(c, rules)
    truth = least_distance(np.array([[0, 0], [3000, 0], [3000, 2000]]), x)
    for oracle, method in ((model, "auto"), (model.oracle("exact"), "auto"), (model, "lp")):
        require_nearest(mr.metaround(x, oracle, mode="nearest", method=method), model, truth)
    for name in ("search", "diving"):
        lottery = mr.metaround(x, model.oracle(name), mode="nearest")
        assert lottery.distance == pytest.approx(truth, rel=0.02, abs=1e-6)


def test_the_box_grows_to_reach_a_far_solution():
    """Below the line through (0, 0) and (1000, 1), only far solutions leave the axis."""
    c = cp.Variable(2, integer=True)
    model = mr.Model.from_cvxpy(c, [c >= 0, 1000 * c[1] <= c[0]])
    lottery = mr.metaround([2.0, 0.001], model, mode="nearest")
    assert lottery.is_exact


def test_directions_without_end_in_a_cone():
    c = cp.Variable(2, integer=True)
    model = mr.Model.from_cvxpy(c, [cp.square(c[0]) <= c[1]])
    points = np.array([[k, k * k] for k in range(-9, 10)])
    for x in ([2.5, 20.0], [2.5, 5.0]):
        require_nearest(mr.metaround(x, model, mode="nearest"), model, least_distance(points, x))


def test_an_exact_lottery_among_unbounded_integers():
    c = cp.Variable(2, integer=True)
    model = mr.Model.from_cvxpy(c, [c >= 0, c[0] + 2 * c[1] >= 3])
    assert mr.metaround([4.5, 7.25], model, mode="exact").is_exact


def test_an_infeasible_model_is_refused():
    c = cp.Variable(2, boolean=True)
    with pytest.raises(mr.InfeasibleError):
        mr.metaround([0.25, 0.25], mr.Model.from_cvxpy(c, [cp.sum(c) == 0.5]), mode="nearest")


@pytest.mark.parametrize("work", [1, 2e4, 6e4])
def test_the_budget_limits_only_a_default_call(monkeypatch, work):
    model, x = independent_sets()
    monkeypatch.setattr(nearest_api, "PROOF_BUDGET", work)
    proven = mr.metaround(x, model.oracle("exact"), mode="nearest")
    assert proven.distance <= 1.01 * proven.bound
    first, second = (mr.metaround(x, model, mode="nearest") for _ in range(2))
    assert first.sha256 == second.sha256
    assert first.bound <= proven.distance
    assert work > 1 or first.distance > 1.01 * first.bound


@pytest.mark.parametrize(
    ("error", "stopped"), [(KeyboardInterrupt, "interrupted"), (OutOfTimeError, "time_limit")]
)
def test_a_run_that_is_cut_short_gives_the_best_so_far(error, stopped):
    model, x = independent_sets()
    seen = []

    def stop(progress):
        seen.append(progress.beta)
        if len(seen) == 5:
            raise error

    lottery = mr.metaround(x, model, mode="nearest", callback=stop)
    assert lottery.stopped == stopped
    assert seen == sorted(seen, reverse=True)
    assert lottery.distance == pytest.approx(seen[-1])


def test_an_answer_after_the_time_limit_proves_nothing(monkeypatch):
    _, solutions, _ = small_model(3)
    x, calls = solutions.mean(axis=0), []

    def late(loss):
        calls.append(loss)
        return solutions[np.argmin(solutions @ loss * (1 if len(calls) < 3 else -1))]

    monkeypatch.setattr(cheapest_first, "time_left", lambda: 1 if len(calls) < 3 else -1)
    lottery = mr.metaround(x, mr.Oracle(late, ratio=1, signed=True), mode="nearest")
    assert (lottery.stopped, lottery.bound) == ("time_limit", 0.0)


def rely_on_proofs(monkeypatch, solutions, proofs):
    """The search finds nothing, and the budget pays for so many proofs, which stop at a find."""

    def prove(_, loss, cutoff, budget):
        budget.left -= 1e6
        costs = solutions @ loss
        below = np.flatnonzero(costs < cutoff)
        if len(below) > 3:
            return Proof(solutions[below[np.argsort(costs[below])[3]]], -np.inf)
        return Proof(solutions[costs.argmin()], costs.min() if len(below) == 0 else -np.inf)

    monkeypatch.setattr(LocalSearch, "price", lambda _, loss: solutions[0])
    monkeypatch.setattr(LocalSearch, "prove", prove)
    monkeypatch.setattr(nearest_api, "PROOF_BUDGET", proofs * 1e6)


def test_the_end_of_the_budget_goes_to_the_bound(monkeypatch):
    model, solutions, _ = small_model(11, n=12)
    x = np.full(12, 1.1)
    rely_on_proofs(monkeypatch, solutions, 6)
    assert 0 < mr.metaround(x, model, mode="nearest").bound <= least_distance(solutions, x) + 1e-6


def test_the_budget_is_renewed_on_the_way_to_x(monkeypatch):
    model, solutions, _ = small_model(11, n=12)
    rely_on_proofs(monkeypatch, solutions, 10)
    assert mr.metaround(solutions.mean(axis=0), model, mode="nearest").is_exact


def test_the_pool_knows_its_cheapest_solution():
    rng = np.random.default_rng(0)
    solutions, approach = rng.integers(-2, 3, (90, 70)).astype(float), Approach(np.zeros(70))
    for solution in solutions:
        approach.take(solution, np.zeros(70))
    for loss in rng.standard_normal((5, 70)):
        assert np.array_equal(approach.cheapest_known(loss), listed_oracle(solutions)(loss))


def test_target_is_a_distance():
    model, x = independent_sets()
    best = mr.metaround(x, model, mode="nearest")
    early = mr.metaround(x, model, mode="nearest", target=1.1 * best.distance)
    assert early.stopped == "target"
    assert best.distance < early.distance <= 1.1 * best.distance


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"slack": 0.1}, "needs no slack"),
        ({"method": "erlp"}, "'erlp' has no nearest mode"),
        ({"tight": True}, "no scale to be tight at"),
    ],
)
def test_options_without_a_meaning_are_refused(triangle, options, words):
    with pytest.raises(mr.MetaroundError, match=words):
        mr.metaround([0.5] * 3, triangle, mode="nearest", **options)


def test_an_oracle_of_one_sign_is_refused(triangle):
    with pytest.raises(mr.MetaroundError, match=r"'nearest' sends the oracle both.*greedy"):
        mr.metaround([0.5] * 3, triangle.oracle("greedy"), mode="nearest")


def test_refusals_offer_the_mode_where_it_works(triangle):
    c = cp.Variable(3, boolean=True)
    model = mr.Model.from_cvxpy(c, [2 * c[0] + 2 * c[1] + c[2] == 3])
    for x, mode in (([0.75, 0.75, 0], "cover"), ([0.75, 0.75, 0], "exact"), ([1, 1, 1], "exact")):
        with pytest.raises(mr.MetaroundError, match=OFFER):
            mr.metaround(x, model, mode=mode)
    with pytest.raises(mr.OracleError, match="slack") as refusal:
        mr.metaround([1, 0], mr.Problem(lambda loss: np.ones(2), n=2))
    assert OFFER not in str(refusal.value)


def test_the_command_gives_distance_bound_and_cost(tmp_path):
    file = tmp_path / "half.lp"
    file.write_text("min\n obj: a + 3 b\nst\n c: 2 a + 2 b >= 1\nbinary\n a b\nend\n")
    words = ["round", str(file), "--mode", "nearest"]
    report = json.loads(CliRunner().invoke(main, [*words, "--json"]).stdout)
    assert [report["distance"], report["bound"]] == pytest.approx([8**-0.5] * 2)
    assert report["mean_cost"] == pytest.approx(0.75 + 3 * 0.25)
    assert "expected cost is 1.5" in CliRunner().invoke(main, words).stdout


@pytest.mark.parametrize("name", ["p0033", "stein27"])
def test_public_models_are_proven(data, name):
    model = mr.read(data / "models" / f"{name}.mps.gz")
    lottery = mr.metaround(model.relaxation.minimize(model.cost), model, mode="nearest")
    assert 1 < lottery.bound <= lottery.distance <= 1.01 * lottery.bound
    lottery.verify(model)


@pytest.mark.parametrize("seed", range(12))
def test_the_search_finds_an_exact_lottery_or_a_true_refusal(seed):
    rng = np.random.default_rng(seed)
    matrix = random_matrix(rng, 9, 9, 3)
    solutions, take = solutions_of(matrix), cp.Variable(9, boolean=True)
    model = mr.Model.from_cvxpy(take, [matrix @ take >= 1])
    x = np.mean([model.relaxation.minimize(rng.uniform(1, 2, 9)) for _ in range(2)], axis=0)
    if least_distance(solutions, x) < 1e-6:
        assert mr.metaround(x, model, mode="exact").error <= 1e-9
        return
    with pytest.raises(mr.NoExactLotteryError) as refusal:
        mr.metaround(x, model, mode="exact")
    error = refusal.value
    assert error.proven
    assert (solutions @ error.coefficients).max() == pytest.approx(error.bound)
    assert error.value > error.bound


@pytest.mark.parametrize("mode", ["exact", "nearest"])
def test_who_is_asked(monkeypatch, mode):
    model, solutions, _ = small_model(1, n=10)
    x, asked = solutions.mean(axis=0), set()

    def noting(name, function):
        return lambda *arguments: asked.add(name) or function(*arguments)

    monkeypatch.setattr(LocalSearch, "price", noting("search", LocalSearch.price))
    monkeypatch.setattr(IntegerProgram, "price", noting("solver", IntegerProgram.price))
    own = model.oracle(mr.Oracle(noting("own", listed_oracle(solutions)), signed=True))
    for oracle, method, expected in (
        (model, "auto", "search"),
        (model.oracle("exact"), "auto", "search"),
        (model, "lp", "solver"),
        (own, "auto", "own"),
    ):
        asked.clear()
        assert mr.metaround(x, oracle, mode=mode, method=method).is_exact
        assert asked == {expected}
