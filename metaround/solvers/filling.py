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
    chosen, changes = np.zeros(len(loss)), weights.copy()
    chosen[inside], changes[inside] = 1.0, -weights[inside]

    # 2. The two lists. If one side has too few items to fill its list, it gets half of the other's.
    first, second = (inside, outside) if len(inside) <= len(outside) else (outside, inside)
    second = second[np.argsort(costs[second])]
    if len(first) < np.log2(ways) < len(second):
        costs[first] = 0.0  # Or the list would hardly ever use them.
        first, second = np.concatenate((first, second[1::2])), second[::2].copy()
    first = first[np.argsort(costs[first])]
    costs_1, changes_1, last_1, rest_1 = _cheapest_sets(costs[first], changes[first], ways)
    costs_2, changes_2, last_2, rest_2 = _cheapest_sets(costs[second], changes[second], ways)

    # 3. Their cheapest match.
    by_change = np.argsort(changes_2)
    changes_2 = changes_2[by_change]
    least, way_1, way_2 = np.inf, -1, -1
    for way in range(len(costs_1)):
        if costs_1[way] >= least:
            break
        room = short - changes_1[way]
        place = int(np.searchsorted(changes_2, room - slack))
        while place < len(changes_2) and changes_2[place] <= room:
            cost = costs_1[way] + costs_2[by_change[place]]
            if cost < least:
                least, way_1, way_2 = cost, way, by_change[place]
            place += 1
    if way_1 < 0:
        return np.empty(0)

    for items, way, last, rest in ((first, way_1, last_1, rest_1), (second, way_2, last_2, rest_2)):
        while way:
            chosen[items[last[way]]] = 1.0 - chosen[items[last[way]]]
            way = rest[way]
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
