"""Cuts: constraints that were found one by one. They are the rows of a polytope without bounds."""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.sparse import csc_array, csr_array, vstack

from metaround.arrays import Indices, Vector
from metaround.polytope import Polytope

RowTest = Callable[[Polytope, Vector], Indices]
"""Says which rows a point breaks."""


def no_cuts(n: int) -> Polytope:
    """All of space."""
    return Polytope.of(csc_array((0, n)), lower=-np.inf, upper=np.inf, integer=False)


def intersection(polytope: Polytope, cuts: Polytope) -> Polytope:
    """The part of `polytope` whose coordinates keep to the rows and the bounds of `cuts`."""
    rows, n = cuts.matrix.copy(), cuts.n
    rows.resize(len(cuts.row_lower), len(polytope.lower))
    lower, upper = polytope.lower.copy(), polytope.upper.copy()
    lower[:n], upper[:n] = np.maximum(lower[:n], cuts.lower), np.minimum(upper[:n], cuts.upper)
    names = polytope.row_names
    return replace(
        polytope,
        matrix=vstack([polytope.matrix, rows], format="csc"),
        row_lower=np.append(polytope.row_lower, cuts.row_lower),
        row_upper=np.append(polytope.row_upper, cuts.row_upper),
        lower=lower,
        upper=upper,
        row_names=None if names is None else [*names, *["from separate"] * rows.shape[0]],
    )


def only_rows(polytope: Polytope, rows: Indices) -> Polytope:
    """The polytope's bounds, with only these of its rows."""
    if np.array_equal(rows, np.arange(len(polytope.row_lower))):
        return polytope
    return replace(
        polytope,
        matrix=csc_array(polytope.matrix[rows]),
        row_lower=polytope.row_lower[rows],
        row_upper=polytope.row_upper[rows],
        row_names=polytope.row_names and [polytope.row_names[i] for i in rows.tolist()],
    )


def row_sizes(cuts: Polytope, x: Vector) -> Vector:
    """What each row's miss is measured against: its terms at `x`, or at least a coefficient."""
    return np.maximum(cuts.terms(x), cuts.coefficient_range[0])


def misses(cuts: Polytope, x: Vector) -> Vector:
    """By what part of its size `x` misses each row; at most 0 where it is met."""
    return cuts.excess(cuts.activity(x)) / row_sizes(cuts, x)


def missing_by(tolerance: float) -> RowTest:
    """The test that a row is missed by more than `tolerance` of its size."""
    return lambda cuts, x: np.flatnonzero(misses(cuts, x) > tolerance)


def row_keys(cuts: Polytope) -> list[bytes]:
    """Bytes for each row, which are equal only for equal rows."""
    rows, sides = cuts.matrix.tocsr(), np.column_stack([cuts.row_lower, cuts.row_upper])
    return [
        np.concatenate([sides[i], rows.indices[start:end], rows.data[start:end]]).tobytes()
        for i, (start, end) in enumerate(pairwise(rows.indptr.tolist()))
    ]


def packed(cuts: Polytope) -> Vector:
    """The rows as finite numbers: their count, five arrays over the rows, and the entries."""
    rows, sides = cuts.matrix.tocsr(), np.array([cuts.row_lower, cuts.row_upper])
    finite = np.isfinite(sides)
    by_row = [*finite, *np.where(finite, sides, 0.0), np.diff(rows.indptr)]
    return np.concatenate([[rows.shape[0]], *by_row, rows.indices, rows.data])


def unpacked(numbers: Vector, n: int) -> tuple[Polytope, Vector]:
    """The cuts that were `packed` at the start of `numbers`, and the rest. Raises `ValueError`."""
    count, numbers = _counts(numbers[:1], len(numbers)).item(), numbers[1:]
    has_lower, has_upper, lower, upper, lengths = numbers[: 5 * count].reshape(5, count)
    starts, numbers = np.cumsum([0, *_counts(lengths, n)]), numbers[5 * count :]
    columns, values = numbers[: 2 * starts[-1]].reshape(2, starts[-1])
    rows = csr_array((values, _counts(columns, n - 1), starts), shape=(count, n))
    sides = np.where(has_lower, lower, -np.inf), np.where(has_upper, upper, np.inf)
    if (sides[0] > sides[1]).any():
        raise ValueError("the sides of a saved constraint cross")
    cuts = Polytope.of(rows, *sides, lower=-np.inf, upper=np.inf, integer=False)
    return cuts, numbers[2 * starts[-1] :]


def _counts(numbers: Vector, most: int) -> Indices:
    if ((numbers < 0) | (numbers > most) | (numbers % 1 != 0)).any():
        raise ValueError("a saved constraint is out of range")
    return numbers.astype(np.int64)
