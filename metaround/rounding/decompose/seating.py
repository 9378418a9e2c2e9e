"""From a lottery over counts to one over people, with at most one more panel for each person.

The lottery is a line of ticks, and each panel a stretch of it. For one kind of people, sort the
stretches by count: then each seat is filled from the start of the line up to some tick. A person
takes all of one seat and the end of the next longer, and what is left of the two is one seat
again. Whole ticks keep every count exact.
"""

from bisect import bisect_right
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from metaround.arrays import Indices, Vector
from metaround.clock import OutOfTimeError, stop_reason, time_left
from metaround.limits import MAX_LOTTERY_ENTRIES, require_at_most
from metaround.mixture import Mixture
from metaround.rounding.decompose.direct import CutShortError

_TICKS = 2**52
_SLIVER = 2**9  # A shorter stretch comes from rounding alone.
_SEATS_AT_ONCE = 2_000_000  # Filled between two looks at the clock.


class _Turns(NamedTuple):
    """Each of one kind's people sits before `until`, and from `again` up to `end`.

    Ticks are counted along the kind's own order, in which panel k begins at ``begins[k]``.
    """

    begins: Indices
    until: Indices
    again: Indices
    end: Indices
    cuts: Indices  # Where someone's turn begins, along the lottery's order.


def seat(counts: Mixture, kind_of: Indices, wanted: Vector) -> Mixture:
    """Panels of people with these counts, in which chances are as near `wanted` as they allow.

    Person i is of the kind ``kind_of[i]``. Chances are in exact proportion to `wanted` within a
    kind if it is the same for all of that kind, or if the kind's counts differ by at most 1.
    If time runs out, `CutShortError` has the heaviest panels.
    """
    members = np.split(np.argsort(kind_of, kind="stable"), np.cumsum(np.bincount(kind_of))[:-1])
    lengths = np.rint(counts.weights * _TICKS).astype(np.int64)
    starts = np.cumsum(lengths) - lengths
    by_kind = counts.solutions.T.toarray().astype(np.int64)
    turns = [
        _turns(taken, lengths, starts, wanted[people])
        for taken, people in zip(by_kind, members, strict=True)
    ]
    cuts = np.unique(np.concatenate([starts, [lengths.sum()], *(each.cuts for each in turns)]))
    kept = np.diff(cuts) > _SLIVER
    firsts, sizes = cuts[:-1][kept], np.diff(cuts)[kept]
    size = max(int(by_kind[:, 0].sum()), 1)
    require_at_most(len(firsts) * size, MAX_LOTTERY_ENTRIES, "Seats in all panels")
    heaviest = np.argsort(-sizes, kind="stable")
    firsts, sizes = firsts[heaviest], sizes[heaviest]
    parent = np.searchsorted(starts, firsts, side="right") - 1
    into = firsts - starts[parent]

    parts: list[csr_array] = []
    at_once = max(1, _SEATS_AT_ONCE // size)
    try:
        for first in range(0, len(firsts), at_once):
            if parts and time_left() <= 0:
                raise OutOfTimeError
            some = slice(first, first + at_once)
            parts.append(_panels(turns, members, parent[some], into[some], len(wanted)))
    except (OutOfTimeError, KeyboardInterrupt) as reason:
        if not parts:
            raise
        sizes = sizes[: sum(part.shape[0] for part in parts)]
        so_far = Mixture(vstack(parts, format="csr"), sizes / sizes.sum())
        raise CutShortError(so_far, stop_reason(reason)) from None
    return Mixture(vstack(parts, format="csr"), sizes / sizes.sum())


def _panels(
    turns: list[_Turns], members: list[Indices], parent: Indices, into: Indices, n: int
) -> csr_array:
    """Who sits at each of the ticks that lie `into` the stretch of a `parent` panel of counts."""
    panels, sitters = [], []
    for each, people in zip(turns, members, strict=True):
        ticks = each.begins[parent] + into
        order = np.argsort(ticks)
        ends = np.concatenate([each.until, each.end])
        opens = np.concatenate([np.zeros_like(each.until), each.again])
        low, high = np.searchsorted(ticks[order], [opens, ends])
        spans = high - low
        panels.append(order[np.arange(spans.sum()) + np.repeat(high - np.cumsum(spans), spans)])
        sitters.append(np.repeat(np.tile(people, 2), spans))
    where = (np.concatenate(panels).astype(np.int32), np.concatenate(sitters).astype(np.int32))
    return csr_array((np.ones(len(where[0])), where), shape=(len(parent), n))


def _turns(taken: Indices, lengths: Indices, starts: Indices, wanted: Vector) -> _Turns:
    order = np.argsort(-taken, kind="stable")
    ends = np.cumsum(lengths[order])
    begins = np.empty_like(ends)
    begins[order] = ends - lengths[order]
    # Seat s is filled in the panels that take at least s. The shortest comes first.
    having = np.searchsorted(-taken[order], -np.arange(taken.max(), 0, -1), side="right")
    seats: list[int] = ends[having - 1].tolist()
    left, owed = sum(seats), np.cumsum(wanted[::-1])[::-1]
    turns = np.zeros((len(wanted), 3), np.int64)
    shares = np.divide(wanted, owed, out=np.zeros(len(wanted)), where=owed > 0)
    waiting = int(np.count_nonzero(wanted))
    for i, share in enumerate(shares.tolist()):
        if not seats:
            break
        waiting -= share > 0
        # Every seat must be filled, and nobody can fill two at once.
        must = len(seats) > (waiting if share > 0 else len(wanted) - i - 1)
        due = min(max(round(left * share), seats[0] if must else 0), seats[-1])
        longer = min(bisect_right(seats, due), len(seats) - 1)
        whole = seats[longer - 1] if longer else 0
        turns[i] = whole, seats[longer] - due + whole, seats[longer]
        seats[max(longer - 1, 0) : longer + 1] = filter(None, [seats[longer] - due + whole])
        left -= due
    inner = turns[turns[:, 1] < ends[-1], 1]
    panel = order[np.searchsorted(ends, inner, side="right")]
    return _Turns(
        begins, turns[:, 0], turns[:, 1], turns[:, 2], starts[panel] + inner - begins[panel]
    )
