"""What a fair lottery claims: that twins fare alike, who is unreachable, and that it is proven."""

from itertools import permutations, product

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import metaround as mr
from metaround.problems.quotas import swaps
from metaround.rounding.decompose import seating
from tests.exact_leximin import exact_leximin

RULES = ("leximin", "maximin")
MATCHINGS = np.array([np.eye(4)[list(order)].ravel() for order in permutations(range(4))])


def listed(solutions, **declared):
    oracle = mr.Oracle(lambda loss: solutions[(solutions @ loss).argmin()], signed=True, **declared)
    return mr.Problem(oracle, n=solutions.shape[1])


@given(st.integers(0, 10**6), st.integers(0, 7), st.booleans(), st.booleans())
def test_shares_of_any_range_scale_and_order(seed, digits, burden, directly):
    rng = np.random.default_rng(seed)
    solutions = MATCHINGS if directly else (rng.random((12, 16)) < 0.2).astype(float)
    own = np.kron(np.eye(4), np.ones(4))
    shares = own * np.where(rng.random(16) < 0.25, 10.0**digits, rng.integers(1, 10, 16))
    gets, sign = solutions @ shares.T, -1 if burden else 1
    truth, scale = sign * exact_leximin(sign * gets), 10 ** rng.uniform(-9, 9)
    order = np.arange(16).reshape(4, 4)[rng.permutation(4)][:, rng.permutation(4)].ravel()
    problem = mr.Assignment(4) if directly else listed(solutions[:, order], ratio=1)
    for rule in RULES:
        lottery = mr.fair(problem, rule, shares=scale * shares[:, order], burden=burden)
        assert lottery.fairness.proven
        assert lottery.unreachable == list(np.flatnonzero(~gets.any(axis=0)) + 1)
        worst = sign * (sign * truth[gets.any(axis=0)]).min()
        assert lottery.worst_chance / scale == pytest.approx(worst, rel=1e-6, abs=1e-6)
        if rule == "leximin":
            assert lottery.chances / scale == pytest.approx(truth, rel=1e-6, abs=1e-6)


def test_levels_that_rest_on_rounding_are_not_called_proven(monkeypatch):
    for rng in map(np.random.default_rng, range(40)):
        gains = rng.integers(1, 9, (6, 6)) * np.where(rng.random((6, 6)) < 0.3, 10**6, 1)
        problem = mr.Assignment(gains, sense="max")
        exact = mr.fair(problem, shares="people")
        with monkeypatch.context() as patch:
            patch.setattr(
                "metaround.rounding.leximin.strategy.MOST_PEOPLE", 0
            )  # As if they were many.
            floating = mr.fair(problem, shares="people")
        if floating.fairness.proven:
            assert floating.chances == pytest.approx(exact.chances, abs=1e-6 * gains.max())


def test_many_people_with_too_wide_a_range_are_not_called_proven():
    costs = np.random.default_rng(0).integers(1, 9, (30, 30)).astype(float)
    assert mr.fair(mr.Assignment(costs), shares="people").fairness.proven
    costs[0, 0] = 1e7
    lottery = mr.fair(mr.Assignment(costs), shares="people")
    assert (lottery.stopped, lottery.fairness.proven) == ("stalled", False)


@pytest.mark.parametrize(
    ("rule", "oracle", "shares"), list(product(RULES, (None, "exact"), (None, "people")))
)
@pytest.mark.parametrize("seed", range(4))
def test_identical_rankings_get_identical_chances(seed, rule, oracle, shares):
    rng = np.random.default_rng(seed)
    ballots = np.array([rng.permutation(4) + 1.0 for _ in range(3)])
    ballots[0, 0] = np.nan
    voters = rng.integers(0, 3, 6)
    problem = mr.Assignment(ballots[voters], capacity=2, optional=seed > 1, sense="max")
    lottery = mr.fair(problem, rule, shares=shares, oracle=oracle)
    for ballot in set(voters):
        assert np.ptp(lottery.mean[voters == ballot], axis=0).max() < 1e-8
    # Given as a function, the oracle is used as it is, with no regard for twins.
    plain = mr.fair(problem, rule, shares=shares, oracle=problem.oracle())
    assert lottery.worst_chance == pytest.approx(plain.worst_chance)
    assert lottery.fairness.proven
    lottery.verify(problem)


def test_people_who_share_in_each_others_places_are_no_twins():
    shares = {"ann": [(1, 1)], "bob": [(2, 1)], "parent": {(1, 1): 0.5, (3, 2): 0.01}}
    problem = mr.Assignment(3)
    plain = mr.fair(problem, shares=shares, oracle=problem.oracle())
    assert mr.fair(problem, shares=shares).chances == pytest.approx(plain.chances)


def test_maximin_treats_twins_alike_in_any_problem():
    bag = mr.Knapsack([9, 8, 1, 1, 1, 1, 1], 10)
    lottery = mr.fair(bag, "maximin")
    assert np.ptp(lottery.mean[2:]) < 1e-9
    assert lottery.worst_chance == pytest.approx(mr.fair(bag).worst_chance)
    lottery.verify(bag)
    c = cp.Variable(3, integer=True)
    counts = mr.Model.from_cvxpy(c, [c >= 0, c[0] <= 1, c[1] + c[2] <= 7])
    assert np.ptp(mr.fair(counts, "maximin").mean[1:]) < 1e-7


def test_whom_a_heuristic_misses_is_not_unreachable():
    bag = mr.Knapsack({"a": 1, "b": 1, "c": 9}, 2)
    lottery = mr.fair(bag, oracle=lambda gain: [1, 0, 0])
    assert (lottery.unreachable, lottery.worst_chance) == (["c"], 0)
    assert "1 not reached" in repr(mr.fair(listed(np.eye(2, 3))))


@pytest.mark.parametrize("rule", RULES)
def test_running_out_of_time_calls_nobody_unreachable(rule):
    for problem in (mr.Assignment(4), mr.Quotas(9, 2), mr.Experts(3)):
        lottery = mr.fair(problem, rule, time_limit=0)
        assert lottery.unreachable == []
        assert not lottery.fairness.proven or np.ptp(lottery.mean) < 1e-9


def test_forbidden_pairs_are_not_left_out(tmp_path):
    problem = mr.Assignment({"ann": ["mon", "tue"], "bob": ["mon"]})
    mr.fair(problem).save(tmp_path / "l.json")
    for lottery in (mr.fair(problem), mr.Lottery.load(tmp_path / "l.json")):
        assert lottery.unreachable == [("ann", "mon")]
        assert (lottery.chances["bob", "tue"], lottery.worst_chance) == (0, 1)
        assert "bob-tue" not in lottery._repr_html_()


def test_working_in_small_steps_changes_no_panel(monkeypatch):
    features = np.random.default_rng(0).integers(0, 2, (40, 4))
    people = {i: dict(enumerate(row)) for i, row in enumerate(features.tolist())}
    problem = mr.Quotas(people, 8, {feature: {1: (4, 4)} for feature in range(4)})
    whole = mr.fair(problem)
    monkeypatch.setattr(seating, "_SEATS_AT_ONCE", 20)
    monkeypatch.setattr(swaps, "_STEPS_AT_ONCE", 1)
    assert mr.fair(problem).sha256 == whole.sha256
    monkeypatch.setattr(seating, "time_left", lambda: 0)
    cut = mr.fair(problem)
    assert (len(cut.weights), cut.stopped, cut.unreachable) == (2, "time_limit", [])
    cut.verify(problem)


@pytest.mark.parametrize(
    "sides",
    [
        (range(10**9),),
        (range(10**6), range(10**6)),
        (np.broadcast_to(1.0, (10**6, 10**6)),),
        ({"ann": range(10**9)},),
    ],
)
def test_too_large_an_assignment_is_refused_before_it_is_built(sides):
    with pytest.raises(mr.MetaroundError, match="above the limit"):
        mr.Assignment(*sides)
