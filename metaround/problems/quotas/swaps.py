"""A quick search for a cheap panel, by refilling one seat at a time."""

from typing import NamedTuple

import numpy as np

from metaround.arrays import Indices, Vector
from metaround.clock import OutOfTimeError, time_left
from metaround.jit import kernel

_STEP = 0.05  # Of fines, against losses of spread 1.
_FADING = 0.99
_STEPS_AT_ONCE = 200_000_000  # Between two looks at the clock: a fifth of a second at most.


class _Panel(NamedTuple):
    taken: Indices  # Of each kind.
    seats: Indices  # The kind in each seat that is not fixed, or -1.
    fine: Vector  # For going below each quota, and above.


def search(
    loss: Vector,
    groups: Indices,
    quotas: Indices,
    least: Indices,
    most: Indices,
    size: int,
    sweeps: int,
) -> Indices | None:
    """Take from `least` to `most` people of each kind, `size` in all, so that the quotas hold.

    Kind t counts towards the quotas ``groups[t]``, and `quotas` has a minimum and a maximum a
    row. After each sweep, the fine for going below or above a quota grows if that happened.
    """
    if least.sum() > size or most.sum() < size:
        return None
    panel = _Panel(least.copy(), np.full(size - least.sum(), -1), np.full((len(quotas), 2), _STEP))
    at_once = max(1, _STEPS_AT_ONCE // max(len(panel.seats) * groups.size, 1))
    for start in range(0, sweeps, at_once):
        if start and time_left() <= 0:
            raise OutOfTimeError("The time limit passed before any panel was found.")
        if _sweep(panel, loss, groups, quotas, least, most, start, min(start + at_once, sweeps)):
            return panel.taken
    return None


@kernel
def _sweep(
    panel: _Panel,
    loss: Vector,
    groups: Indices,
    quotas: Indices,
    least: Indices,
    most: Indices,
    start: int,
    stop: int,
) -> bool:
    """Make the sweeps from `start` up to `stop`, or until the quotas hold; say if they do."""
    taken, seats, fine = panel
    filled = np.zeros(len(quotas), np.int64)
    for t in range(len(taken)):
        for q in groups[t]:
            filled[q] += taken[t]
    open_kinds = np.flatnonzero(most > least)
    spread = loss[open_kinds].std() if len(open_kinds) else 0.0
    scaled = loss / spread if spread > 0 else np.zeros(len(loss))
    open_kinds = open_kinds[np.argsort(scaled[open_kinds], kind="mergesort")]
    scaled, ranked = scaled[open_kinds], groups[open_kinds].astype(np.uint32)
    spans = [(groups[:, f].min(), groups[:, f].max() + 1) for f in range(groups.shape[1])]
    price = np.empty(len(quotas))
    for sweep in range(start, stop):
        for q in range(len(quotas)):
            price[q] = _price(q, filled, quotas, fine)
        for seat in range(len(seats)):
            if seats[seat] >= 0:
                _seat(seats[seat], -1, groups, quotas, fine, taken, filled, price)
            lowest, best_case = np.inf, 0.0
            for first, end in spans:
                best_case += price[first:end].min()
            for rank in range(len(open_kinds)):
                cost = scaled[rank]
                if cost + best_case >= lowest:
                    break
                for f in range(ranked.shape[1]):
                    cost += price[ranked[rank, f]]
                if cost < lowest and taken[open_kinds[rank]] < most[open_kinds[rank]]:
                    lowest, seats[seat] = cost, open_kinds[rank]
            _seat(seats[seat], 1, groups, quotas, fine, taken, filled, price)
        met, step = True, _STEP * min(1.1**sweep, 100.0)
        for q in range(len(quotas)):
            for side, missed in enumerate((filled[q] < quotas[q, 0], filled[q] > quotas[q, 1])):
                fine[q, side] = _FADING * fine[q, side] + missed * step
                met &= not missed
        if met:
            return True
    return False


@kernel
def _price(q: int, filled: Indices, quotas: Indices, fine: Vector) -> float:
    """What one more person adds to a quota's fine."""
    if filled[q] < quotas[q, 0]:
        return float(-fine[q, 0])
    return float(fine[q, 1]) if filled[q] >= quotas[q, 1] else 0.0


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
        price[q] = _price(q, filled, quotas, fine)
