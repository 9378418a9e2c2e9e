"""The set cover's oracle "lp-rounding", against Hochbaum's rule written out."""

import cvxpy as cp
import numpy as np
import pytest

import metaround as mr


def relaxed_optimum(sets, cost):
    x = cp.Variable(len(cost), nonneg=True)
    cp.Problem(cp.Minimize(cost @ x), [sets @ x >= 1]).solve(cp.HIGHS)
    return x.value


def without_redundant_sets(sets, cost, chosen):
    for j in np.argsort(-cost):
        fewer = chosen & (np.arange(len(cost)) != j)
        chosen = fewer if sets[:, fewer].any(axis=1).all() else chosen
    return chosen


def test_the_threshold_keeps_the_ratio_where_greedy_does_not():
    """Four large sets each miss a quarter of the items, and the relaxation takes 1/3 of each.

    Every item also has a set of its own, which greedy finds a little cheaper when its turn comes.
    """
    items = np.arange(400)
    large = (items[:, None] % 4 != np.arange(4)).astype(float)
    most_left = np.array([large[i:].sum(axis=0).max() for i in items])
    sets, cost = np.hstack([large, np.eye(400)]), np.append(np.ones(4), 0.99 / most_left)
    cover, x = mr.SetCover(sets), relaxed_optimum(sets, cost)
    rounding = cover.oracle("lp-rounding")
    assert rounding.relax_ratio == 4 and x[:4] == pytest.approx([1 / 3] * 4)
    assert cost @ cover.oracle("greedy")(cost) > 4 * cost @ x
    assert cost @ rounding(cost) == 2


@pytest.mark.parametrize(("frequency", "seeds"), [(3, range(40)), (4, [33, 173, 364, *range(20)])])
def test_the_answer_is_the_threshold_cover_unless_another_is_cheaper(frequency, seeds):
    """Under the three seeds that are named, taking every set with x > 0 would cost more."""
    savings = []
    for rng in map(np.random.default_rng, seeds):
        sets = np.array([rng.permutation(20) < frequency for _ in range(60)])
        cost = 1 + rng.random(20)
        above = relaxed_optimum(sets, cost) >= 1 / frequency - 1e-7
        answer = mr.SetCover(sets).oracle("lp-rounding")(cost)
        assert (sets @ answer >= 1).all()
        savings.append(cost @ without_redundant_sets(sets, cost, above) - cost @ answer)
    assert min(savings) == pytest.approx(0, abs=1e-9)
    assert max(savings) > 0.5  # Completing the large entries greedily is worth its while.
