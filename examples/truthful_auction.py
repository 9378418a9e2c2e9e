"""Lavi and Swamy's combinatorial auction, in which no bidder can expect to gain by lying.

1. Find the fractional allocation x of most value, and its VCG payments.
2. Draw a real allocation from a lottery whose mean is exactly SCALE * x.
3. Each winner pays the same part of the value won as VCG takes of their value in x.

A bidder's expected value and payment are then SCALE times those of the fractional VCG auction.
Lying does not pay there, so it does not pay here. The expected welfare is at least SCALE times
the best possible.
"""

from itertools import combinations

import numpy as np

import metaround as mr

# The rules, which are fixed before any bid is seen. Each bidder wins one bundle at most.
BIDDERS = ["Ann", "Bob", "Cat"]
GOODS = ["north", "east", "south", "west"]
BUNDLES = [bundle for size in (1, 2) for bundle in combinations(GOODS, size)]
AWARDS = mr.SetPacking(
    {(bidder, " and ".join(bundle)): [bidder, *bundle] for bidder in BIDDERS for bundle in BUNDLES}
)
# An award takes up a bidder and at most two goods. So whatever the gains, greedy gets a third of
# the relaxation's optimum, and every x has a lottery at that scale. The best scale for the x at
# hand, tight=True, would depend on the bids, and a bidder could gain by moving it.
GREEDY = AWARDS.oracle("greedy")
SCALE = GREEDY.relax_ratio


def best_allocation(bids):
    """The fractional allocation of most value. Like `bids`, it is bidders × bundles."""
    return AWARDS.relaxation.minimize(-bids.ravel()).reshape(bids.shape)


def auction(bids, tight=SCALE):
    """The lottery, and what each bidder pays for each bundle if the draw awards it."""
    x = best_allocation(bids)
    values = (bids * x).sum(axis=1)
    prices = np.zeros_like(bids)
    for bidder in np.flatnonzero(values > 0):
        others = bids.copy()
        others[bidder] = 0
        # The VCG payment is what the others lose because this bidder takes part.
        payment = (others * best_allocation(others)).sum() - (others * x).sum()
        prices[bidder] = np.clip(payment / values[bidder], 0, 1) * bids[bidder]  # Clips noise only.
    return mr.metaround(x.ravel(), GREEDY, tight=tight), prices


if __name__ == "__main__":
    bids = np.array(
        [  # The four goods alone, and then their six pairs.
            [4.0, 3, 1, 0, 12, 5, 4, 4, 3, 1],
            [0.0, 4, 3, 1, 4, 3, 1, 11, 5, 4],
            [3.0, 1, 4, 1, 4, 10, 4, 5, 2, 5],
        ]
    )
    lottery, prices = auction(bids)
    print(lottery)
    won = lottery.draw("any text that nobody could foresee").reshape(bids.shape)
    for bidder, name in enumerate(BIDDERS):
        outcome = "nothing"
        for bundle in np.flatnonzero(won[bidder]):
            goods, bid = " and ".join(BUNDLES[bundle]), bids[bidder, bundle]
            outcome = f"{goods}, bid at {bid:g}, for {prices[bidder, bundle]:.2f}"
        print(name, "wins", outcome)
