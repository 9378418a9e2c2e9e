"""The example auction: no lie pays in expectation, and no winner pays more than the value won."""

import runpy
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import linprog

EXAMPLE = runpy.run_path(str(Path(__file__).parent.parent / "examples/truthful_auction.py"))
auction, BUNDLES = EXAMPLE["auction"], EXAMPLE["BUNDLES"]
SHAPE = (len(EXAMPLE["BIDDERS"]), len(BUNDLES))
HOLDS = np.array([[good in bundle for good in EXAMPLE["GOODS"]] for bundle in BUNDLES])


def valuations(rng):
    """Each bidder favours a side of one triangle, so the best allocation is often fractional."""
    values = rng.uniform(0, 1, SHAPE) * [len(bundle) ** 2 for bundle in BUNDLES]
    for bidder, side in enumerate(combinations(EXAMPLE["GOODS"][:3], 2)):
        values[bidder, BUNDLES.index(side)] += 5
    return values


def fractional_welfare(values):
    rows = np.vstack([np.kron(np.eye(SHAPE[0]), np.ones(SHAPE[1])), np.tile(HOLDS.T, SHAPE[0])])
    return -linprog(-values.ravel(), rows, np.ones(len(rows))).fun


def lies(rng, truth):
    yield from (factor * truth for factor in (0, 0.6, 0.9, 1.2, 5))
    for _ in range(5):
        yield truth * rng.uniform(0.7, 1.3, len(truth))
        yield truth * (rng.random(len(truth)) < 0.5)
        yield rng.permutation(truth)


def expected_utility(mechanism, bids, bidder, truth):
    """Summed over the lottery's own outcomes, so that nothing is assumed of its mean."""
    lottery, prices = mechanism(bids)
    won = lottery.solutions.toarray().reshape(-1, *SHAPE)[:, bidder]
    return lottery.weights @ (won @ (truth - prices[bidder]))


def gains_of_lying(mechanism):
    for seed in range(18):
        rng, bidder = np.random.default_rng(seed), seed % SHAPE[0]
        values = valuations(rng)
        honest = expected_utility(mechanism, values, bidder, values[bidder])
        for lie in lies(rng, values[bidder]):
            bids = values.copy()
            bids[bidder] = lie
            yield expected_utility(mechanism, bids, bidder, values[bidder]) - honest


def test_no_lie_pays():
    gains = list(gains_of_lying(auction))
    assert max(gains) <= 1e-8 and min(gains) < -0.1


@pytest.mark.parametrize("tight", [True, False])
def test_a_lie_pays_if_the_scale_is_not_fixed_before_the_bids(tight):
    assert any(gain > 0.01 for gain in gains_of_lying(lambda bids: auction(bids, tight)))


def test_a_bidder_expects_a_third_of_what_they_add_to_the_fractional_welfare():
    for seed in range(9):
        values, bidder = valuations(np.random.default_rng(seed)), seed % SHAPE[0]
        others = values * (np.arange(SHAPE[0]) != bidder)[:, None]
        added = fractional_welfare(values) - fractional_welfare(others)
        assert expected_utility(auction, values, bidder, values[bidder]) == pytest.approx(added / 3)


def test_every_outcome_is_an_allocation_and_nobody_pays_more_than_they_win():
    fractional = revenue = 0
    for seed in range(30):
        values = valuations(np.random.default_rng(seed))
        lottery, prices = auction(values)
        assert lottery.mean == pytest.approx(lottery.x / 3, abs=1e-12)
        fractional += (lottery.x.round(6) % 1).any()
        for won in lottery.solutions.toarray().reshape(-1, *SHAPE):
            assert (won.sum(axis=1) <= 1).all() and ((won @ HOLDS).sum(axis=0) <= 1).all()
            paid = (prices * won).sum(axis=1)
            assert (paid >= 0).all() and (paid <= (values * won).sum(axis=1)).all()
            revenue += paid.sum()
    assert fractional >= 5 and revenue > 0
