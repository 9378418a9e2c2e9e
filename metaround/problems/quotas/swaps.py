"""A quick search for a cheap panel, by refilling one seat at a time."""

import numpy as np

from metaround.arrays import Indices, Vector
from metaround.jit import kernel

_SWEEPS = 200
_FIRST_FINE = 0.05  # For each seat by which a quota is missed, against losses of spread 1.
_STIFFENING = 1.25


@kernel
def search(
    loss: Vector, groups: Indices, quotas: Indices, least: Indices, most: Indices, size: int
) -> tuple[bool, Indices]:
    """Take from `least` to `most` people of each kind, `size` in all; say if the quotas hold.

    Kind t counts towards the quotas ``groups[t]``, and `quotas` has a minimum and a maximum a
    row. Missing a quota is fined, more heavily after each sweep that ends with it missed.
    """
    taken, filled = least.copy(), np.zeros(len(quotas), np.int64)
    for t in range(len(taken)):
        for q in groups[t]:
            filled[q] += taken[t]
    open_kinds = np.flatnonzero(most > least)
    seats = np.full(max(size - least.sum(), 0), -1)
    if least.sum() > size or most.sum() < size:
        return False, taken
    spread = loss[open_kinds].std() if len(open_kinds) else 0.0
    scaled = loss / spread if spread > 0 else np.zeros(len(loss))
    fine, price = np.full(len(quotas), _FIRST_FINE), np.empty(len(quotas))
    for _ in range(_SWEEPS):
        for q in range(len(quotas)):
            price[q] = _price(filled[q], quotas[q, 0], quotas[q, 1], fine[q])
        for seat in range(len(seats)):
            if seats[seat] >= 0:
                _seat(seats[seat], -1, groups, quotas, fine, taken, filled, price)
            lowest = np.inf
            for t in open_kinds:
                cost = scaled[t]
                for f in range(groups.shape[1]):
                    cost += price[groups[t, f]]
                if cost < lowest and taken[t] < most[t]:
                    lowest, seats[seat] = cost, t
            _seat(seats[seat], 1, groups, quotas, fine, taken, filled, price)
        met = True
        for q in range(len(quotas)):
            if not quotas[q, 0] <= filled[q] <= quotas[q, 1]:
                fine[q] *= _STIFFENING
                met = False
            fine[q] *= 1.05
        if met:
            return True, taken
    return False, taken


@kernel
def _price(filled: int, low: int, high: int, fine: float) -> float:
    """What one more person adds to a quota's fine."""
    return -fine if filled < low else fine if filled >= high else 0.0


@kernel
def _seat(
    kind: int,
    change: int,
    groups: Indices,
    quotas: Indices,
    fine: Vector,
    taken: Indices,
    filled: Indices,
    price: Vector,
) -> None:
    taken[kind] += change
    for f in range(groups.shape[1]):
        q = groups[kind, f]
        filled[q] += change
        price[q] = _price(filled[q], quotas[q, 0], quotas[q, 1], fine[q])
