"""Exact mode, and points as people type them."""

import pickle
from itertools import product

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

import metaround as mr

TRIANGLE = [("a", "b"), ("b", "c"), ("a", "c")]


def listed(solutions, **declared):
    oracle = mr.Oracle(lambda loss: solutions[(solutions @ loss).argmin()], signed=True, **declared)
    return mr.Problem(oracle, n=solutions.shape[1], mode="exact")


def distance(solutions, x):
    """The least possible largest error of a lottery that avoids the zeros of x."""
    solutions = solutions[~solutions[:, x == 0].any(axis=1)]
    k, ones = len(solutions), np.ones((len(x), 1))
    rows = np.block([[solutions.T, -ones], [-solutions.T, -ones]])
    best = linprog([0] * k + [1], rows, np.append(x, -x), [[1] * k + [0]], [1])
    return best.fun if best.success else np.inf


@given(st.integers(0, 10**6))
def test_mixtures_are_reached(seed):
    rng = np.random.default_rng(seed)
    n = int(rng.integers(1, 25))
    solutions = rng.integers(0, rng.choice([2, 4, 1000]), (60, n)).astype(float)
    used = int(rng.integers(1, 60))
    x = rng.dirichlet(np.full(used, rng.choice([0.1, 1]))) @ solutions[:used]
    lottery = mr.metaround(x, listed(solutions))
    assert np.abs(lottery.weights @ lottery.solutions - x).max() <= 1e-9
    assert len(lottery.weights) <= n + 1
    assert lottery.beta == 1
    assert {*map(tuple, lottery.solutions.toarray())} <= {*map(tuple, solutions)}


@pytest.mark.parametrize("seed", range(150))
def test_typed_point_is_moved_or_separated(seed):
    rng = np.random.default_rng(seed)
    solutions = rng.integers(0, 2, (int(rng.integers(2, 9)), 6)).astype(float)
    x = rng.dirichlet(np.ones(len(solutions))) @ solutions
    x = np.abs(x + rng.normal(0, rng.choice([0, 3e-4, 0.3]), 6) * (rng.random(6) < 0.5)).round(3)
    x[0] *= seed % 7 > 0
    try:
        lottery = mr.metaround(x, listed(solutions, ratio=1))
    except mr.NoExactLotteryError as error:
        assert distance(solutions, x) > 5e-4 - 1e-9
        assert error.proven
        assert (solutions @ error.coefficients).max() <= error.bound + 1e-9
        assert error.coefficients @ x == pytest.approx(error.value)
        assert error.value > error.bound
    else:
        assert np.abs(lottery.mean - x).max() == pytest.approx(lottery.moved, abs=1e-9)
        assert lottery.moved <= 5e-4 + 1e-9
        assert not lottery.mean[x == 0].any()


def test_triangle_has_no_exact_lottery(cases):
    case = cases["graph-triangle-no-exact-lottery"]
    with pytest.raises(
        mr.NoExactLotteryError, match=r"exists.*at most 1, but x has 1\.5"
    ) as caught:
        mr.metaround(case["input"]["x"], mr.Matching(TRIANGLE), mode="exact")
    error = pickle.loads(pickle.dumps(caught.value))
    least = case["expected"]["least_possible_largest_marginal_error"]
    assert (error.value - error.bound) / np.abs(error.coefficients).sum() == pytest.approx(least)


def test_only_an_exact_oracle_proves():
    with pytest.raises(mr.NoExactLotteryError, match=r"was found.*no proof") as caught:
        mr.metaround([0.5] * 3, listed(np.eye(3)))
    assert not caught.value.proven


def test_signed_oracle_is_chosen_unless_one_is_named(triangle):
    assert mr.metaround([0.7, 0.8, 0.9], triangle, mode="exact").error <= 1e-9
    with pytest.raises(mr.MetaroundError, match="greedy oracle takes only one kind"):
        mr.metaround([0.7, 0.8, 0.9], triangle.oracle("greedy"), mode="exact")


def test_negative_entries():
    corners = np.array(list(product([-2.0, 3.0], repeat=3)))
    c = cp.Variable(3, integer=True)
    lottery = mr.metaround([0, -1.5, 2], mr.Model.from_cvxpy(c, [c >= -2, c <= 3]), mode="exact")
    assert lottery.mean == pytest.approx([0, -1.5, 2], abs=1e-9)
    assert np.abs(lottery.solutions.toarray()).max() <= corners.max()


def test_stopping_early_says_so():
    x, seen = np.linspace(0.1, 0.9, 30), []

    def ctrl_c(progress):
        seen.append(progress.oracle_calls)
        if len(seen) == 3:
            raise KeyboardInterrupt

    for stopped, options in (
        ("interrupted", {"callback": ctrl_c}),
        ("time_limit", {"time_limit": 0}),
    ):
        lottery = mr.metaround(x, lambda loss: loss < 0, mode="exact", **options)
        assert (lottery.stopped, lottery.is_exact) == (stopped, False)
        assert lottery.weights.sum() == pytest.approx(1)
        assert "mean within" in repr(lottery)
    assert seen == [1, 2, 3]


def test_thirds_move_alike():
    lottery = mr.metaround([0.333, 0.333, 0, 0.333], mr.Quotas(4, 1))
    assert lottery.mean == pytest.approx([1 / 3, 1 / 3, 0, 1 / 3], abs=1e-9)
    assert lottery.moved == pytest.approx(1 / 3000)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [([0.333, 0.333, 0.333, 0], [1 / 3, 1 / 3, 1 / 3, 0]), ([0.927, 0.072], [0.9275, 0.0725])],
)
def test_typed_point_where_the_relaxation_has_no_matrix(typed, meant):
    lottery = mr.metaround(typed, mr.SpanningTree([("a", "b")] * len(typed)), mode="exact")
    assert lottery.mean == pytest.approx(meant, abs=1e-9)


def test_typed_point_at_the_edge_of_its_rounding():
    x = np.array([[0.062, 0.937, 0], [0.938, 0, 0.062], [0, 0.062, 0.938]])  # Sixteenths.
    lottery = mr.metaround(x, mr.Assignment(3))
    assert sorted(lottery.weights) == pytest.approx([1 / 16, 15 / 16], abs=1e-9)


def test_cover_and_pack_take_typed_points_as_they_are():
    cover = mr.metaround([0.333] * 3, mr.SetCover([[1, 1, 1]]))
    pack = mr.metaround([0.167] * 6, mr.Knapsack([1] * 6, 1))
    assert (list(cover.x), list(pack.x)) == ([0.333] * 3, [0.167] * 6)
    assert (cover.beta, pack.beta) == pytest.approx((1, 1), abs=0.02)


def test_typed_point_with_auxiliary_variables():
    c, other = cp.Variable(3, boolean=True), cp.Variable(3, boolean=True)
    model = mr.Model.from_cvxpy(c, [c == other, cp.sum(other) == 1])
    assert mr.metaround([0.333] * 3, model, mode="exact").mean == pytest.approx([1 / 3] * 3)
    with pytest.raises(mr.NoExactLotteryError) as caught:
        mr.metaround([0.3] * 3, model, mode="exact")
    assert caught.value.coefficients.max() <= caught.value.bound + 1e-6 < caught.value.value


@pytest.mark.parametrize("mode", ["cover", "exact"])
@pytest.mark.parametrize("x", [[0.33] * 3, [0.3331] * 3, [0.999, 0, 0], [0, 0, 0]])
def test_point_really_outside_is_refused(x, mode):
    with pytest.raises(mr.MetaroundError, match="outside the relaxation: item 1"):
        mr.metaround(x, mr.SetCover([[1, 1, 1]]), mode=mode)
