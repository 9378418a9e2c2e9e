"""A cheap set of items whose weights add up to a given total, by meeting in the middle.

Start from the greedy set, which falls a little short. List the cheapest ways to take items out of
it, and the cheapest ways to put others in. Then match the two lists so that the total is met.
Lists of k ways try k² sets, so even fractional weights can be matched closely.
"""

from heapq import heappop, heappush, heapreplace

import numpy as np

from metaround.arrays import Indices, Vector
from metaround.jit import kernel


@kernel
def fill(loss: Vector, weights: Vector, total: float, slack: float, ways: int) -> Vector:
    """A 0/1 vector that weighs from ``total - slack`` to `total`, or an empty one if none is found.

    The weights are positive, and add up to more than `total`. The lists hold so many `ways`.
    """
    # 1. The greedy set, and what it costs to depart from it, at the price of its last item.
    order = np.argsort(loss / weights)
    count, short = 0, total
    while count < len(order) - 1 and weights[order[count]] <= short:
        short -= weights[order[count]]
        count += 1
    costs = np.abs(loss - weights * loss[order[count]] / weights[order[count]])
    inside, outside = order[:count], order[count:]
    inside, outside = inside[np.argsort(costs[inside])], outside[np.argsort(costs[outside])]

    # 2. The two lists.
    out_costs, out_weights, out_last, out_rest = _cheapest_sets(
        costs[inside], weights[inside], ways
    )
    in_costs, in_weights, in_last, in_rest = _cheapest_sets(costs[outside], weights[outside], ways)

    # 3. Their cheapest match.
    by_weight = np.argsort(in_weights)
    in_weights = in_weights[by_weight]
    least, taken_out, put_in = np.inf, -1, -1
    for way in range(len(out_costs)):
        if out_costs[way] >= least:
            break
        room = short + out_weights[way]
        place = int(np.searchsorted(in_weights, room - slack))
        while place < len(in_weights) and in_weights[place] <= room:
            cost = out_costs[way] + in_costs[by_weight[place]]
            if cost < least:
                least, taken_out, put_in = cost, way, by_weight[place]
            place += 1
    if taken_out < 0:
        return np.empty(0)

    chosen = np.zeros(len(loss))
    chosen[inside] = 1.0
    while taken_out:
        chosen[inside[out_last[taken_out]]], taken_out = 0.0, out_rest[taken_out]
    while put_in:
        chosen[outside[in_last[put_in]]], put_in = 1.0, in_rest[put_in]
    return chosen


@kernel
def _cheapest_sets(
    costs: Vector, weights: Vector, most: int
) -> tuple[Vector, Vector, Indices, Indices]:
    """The cheapest sets of items, in order, from the empty one on. The items come by rising cost.

    Returns each set's cost and weight, its last item, and the place of the set without that item.
    """
    set_costs, set_weights = np.zeros(most), np.zeros(most)
    last, rest = np.zeros(most, np.int64), np.zeros(most, np.int64)
    waiting = [(cost, 0, 0) for cost in costs[:1]]
    size = 1
    while waiting and size < most:
        cost, item, before = waiting[0]
        set_costs[size], set_weights[size] = cost, set_weights[before] + weights[item]
        last[size], rest[size] = item, before
        if item + 1 < len(costs):  # The next item may replace this one, or join it.
            heapreplace(waiting, (set_costs[before] + costs[item + 1], item + 1, before))
            heappush(waiting, (cost + costs[item + 1], item + 1, size))
        else:
            heappop(waiting)
        size += 1
    return set_costs[:size], set_weights[:size], last, rest
