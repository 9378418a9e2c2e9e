"""The fairest point of a relaxation. If it is a mixture of solutions, no lottery is fairer."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, hstack

from metaround.arrays import Indices, Stopped, Vector
from metaround.clock import OutOfTimeError, stop_reason
from metaround.polytope import Polytope
from metaround.rounding.leximin.determined import Span, is_crowded
from metaround.rounding.leximin.levels import FAINTEST_PRICE, PRECISION, Levels
from metaround.rounding.leximin.twins import distinct_rows


class Fairest(NamedTuple):
    """If the search was `stopped` early, `point` is fairest for the lowest levels only."""

    point: Vector
    stopped: Stopped
    precise: bool  # See `Levels`.


def fairest_point(
    amounts: csr_array,
    polytope: Polytope,
    *,
    leximin: bool,
    skip_zero: bool,
    alike: Indices | None = None,
    faintest: float = FAINTEST_PRICE,
) -> Fairest:
    """With `skip_zero`, those who cannot rise above 0 do not count as the worst off.

    Coordinates with the same number in `alike` are interchangeable, and get the same value.
    `faintest` is as for `Levels.settle`.
    """
    n = polytope.n
    alike = np.arange(n) if alike is None else alike
    live = np.flatnonzero((polytope.lower[:n] != 0) | (polytope.upper[:n] != 0))
    _, first, variable = np.unique(alike[live], return_index=True, return_inverse=True)
    spread = csr_array((np.ones(len(live)), (live, variable)), shape=(n, len(first)))
    part, amounts = polytope.restrict(live[first]), (amounts @ spread).sorted_indices()
    if len(first) < len(live):
        merged = [polytope.matrix[:, :n] @ spread, polytope.matrix[:, n:]]
        part = replace(part, matrix=hstack(merged, format="csc"))
    amounts = distinct_rows(amounts)
    if skip_zero:
        amounts = amounts[np.flatnonzero(np.diff(amounts.indptr))]
    amounts.resize((max(amounts.shape[0], 1), len(part.lower)))

    levels = Levels(amounts, part)
    span = Span(amounts) if leximin and is_crowded(amounts) else None
    stopped: Stopped = "converged"
    try:
        while levels.free.any():
            levels.solve()
            if not leximin and not (skip_zero and levels.level <= PRECISION):
                break
            levels.fix_columns()
            levels.settle(levels.prices, faintest)
            if span is not None:
                levels.release(span.extend(~levels.free) & levels.free, amounts @ levels.z)
    except (OutOfTimeError, KeyboardInterrupt) as reason:
        if not len(levels.z):
            raise
        stopped = stop_reason(reason)
    point = spread @ np.clip(levels.z, part.lower, part.upper)[: len(first)]
    is_whole = np.abs(point - np.rint(point)) <= 1e-11
    return Fairest(np.where(is_whole, np.rint(point), point), stopped, levels.precise)
