"""Asks a user's `separate` for the cuts of a point: the constraints that it breaks."""

from collections.abc import Callable, Iterable, Iterator, Sized
from itertools import islice
from typing import Any

import cvxpy as cp
import numpy as np

from metaround.arrays import Mask, Vector
from metaround.clock import OutOfTimeError, time_left
from metaround.errors import MetaroundError
from metaround.polytope import Polytope
from metaround.relaxation.cut_reader import CutReader
from metaround.relaxation.cuts import RowTest, misses, only_rows, row_keys, row_sizes
from metaround.relaxation.extract import in_short

_BATCH = 500
"""So many constraints are read at a time. The first batch with a broken one is enough."""

MAX_UNBROKEN = 50_000
"""A generator that yields so many constraints, none of them broken, is taken to be endless."""

_NUDGE, _NUDGES = 1e-12, 50
"""How far inside a constraint a point is nudged, as a part of its size, and how often at most."""


class Separator:
    """The function `separate` of a relaxation whose coordinates are the entries of `variable`."""

    def __init__(self, separate: Callable[[Any], Any], variable: Any) -> None:
        self._separate, self._shape, self._reader = separate, variable.shape, CutReader(variable)

    def cuts(self, x: Vector, box: Polytope, broken: RowTest) -> Polytope | None:
        """Rows that `x` breaks by the test `broken`, or None if there are none.

        A function that stops at the first broken constraint may keep returning one that only
        rounding breaks, and so hide the others. It is then asked again, at a point that has been
        nudged to meet that one. It sees points within the bounds of `box`, but for such a nudge,
        which never crosses a bound of 0.
        """
        lower, upper = box.lower[: len(x)], box.upper[: len(x)]
        asked, seen = x.clip(lower, upper), set[bytes]()
        lower, upper = np.where(lower == 0, 0.0, -np.inf), np.where(upper == 0, 0.0, np.inf)
        for nudges in range(_NUDGES):
            if nudges > 1 and time_left() <= 0:
                raise OutOfTimeError
            move, known = np.zeros(len(x)), len(seen)
            for rows in self._answers(asked):
                if len(found := broken(rows, x)):
                    return only_rows(rows, found)
                if len(close := np.flatnonzero(_may_seem_broken(rows, asked))):
                    rows = only_rows(rows, close)
                    seen.update(row_keys(rows))
                    move += _move_inside(rows, asked, lower, upper)
            if len(seen) == known or not move.any():
                break
            asked = (asked + move).clip(lower, upper)
        return None

    def _answers(self, x: Vector) -> Iterator[Polytope]:
        """All that the function returns for `x`, broken or not, in batches."""
        answer = self._separate(x.reshape(self._shape).copy())
        if isinstance(answer, cp.Constraint | bool | np.bool_):
            answer = [answer]
        if isinstance(answer, cp.Expression | str) or not isinstance(answer, Iterable):
            raise MetaroundError(
                f"separate returned {answer!r:.60}. It must return a list of the cvxpy constraints "
                "that the point breaks, which is [] if there are none."
            )
        constraints, count = iter(answer), 0
        while batch := list(islice(constraints, _BATCH)):
            if count and time_left() <= 0:
                raise OutOfTimeError
            if count >= MAX_UNBROKEN and not isinstance(answer, Sized):
                raise MetaroundError(
                    f"separate yielded {count:,} constraints that the point does not break. "
                    "Yield only those that it breaks."
                )
            count += len(batch)
            yield self._reader.read(batch)


def described(cuts: Polytope, x: Vector) -> str:
    """Say which of `cuts` the point `x` breaks most."""
    assert cuts.row_names is not None
    i = int(misses(cuts, x).argmax())
    excess = cuts.excess(cuts.activity(x))[i]
    return f"constraint {in_short(cuts.row_names[i])!r}, from separate, is missed by {excess:.9g}"


def _may_seem_broken(rows: Polytope, x: Vector) -> Mask:
    """Which inequalities could be found broken at `x`, whatever the order of the additions."""
    sums_are_exact = not (x * 1024 % 1).any() and not (rows.matrix.data % 1).any()
    missed = misses(rows, x) > (0.0 if sums_are_exact else -_NUDGE / 100)
    return missed & (rows.row_lower < rows.row_upper)


def _move_inside(rows: Polytope, x: Vector, lower: Vector, upper: Vector) -> Vector:
    """A tiny move from `x`, within the bounds, towards the inside of each of the inequalities."""
    inward = rows.matrix.tocoo()
    slopes = inward.data * np.where(np.isfinite(rows.row_lower), 1.0, -1.0)[inward.row]
    slopes *= np.where(slopes > 0, (x < upper)[inward.col], (x > lower)[inward.col])
    squares = np.bincount(inward.row, slopes**2, len(rows.row_lower))
    wanted = rows.excess(rows.activity(x)) + _NUDGE * row_sizes(rows, x)
    steps = wanted / np.where(squares, squares, 1.0)
    return np.bincount(inward.col, slopes * steps[inward.row], len(x)).astype(np.float64)
