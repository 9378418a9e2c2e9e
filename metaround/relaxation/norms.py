"""Norms and sums of squares, in the unit of what they measure.

cvxpy gives each a column t of its own, whatever the size of the vector w inside:

    norm(w) <= t           as    (t, w) in a second-order cone,
    sum_squares(w) <= t    as    (1 + t, 1 - t, 2 w) in one.

Beside a tiny w, those ones would set the tolerance, and beside a huge w they stall the solver.
With u the size of w, the same sets are ``(u s, w)`` for ``t = u s``, and
``(u + u s, u - u s, 2 w)`` for ``t = u² s``.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array, csr_array, diags_array

from metaround.arrays import Vector
from metaround.polytope import to_ordinary
from metaround.solvers.cones import Cones


def with_norms_in_scale(
    matrix: csc_array, sides: Vector, cones: Cones, kept: NDArray[np.bool_]
) -> tuple[csc_array, Vector]:
    """The matrix and sides of the same set, with new units for columns that are not `kept`."""
    rows = csr_array(matrix)
    rows.eliminate_zeros()
    starts, limits = rows.indptr, _limits(abs(rows[: cones.linear]), sides[: cones.linear], kept)
    column_units, side_units = np.ones(len(kept)), np.ones(len(sides))
    for head, end in cones.norms():
        if starts[head + 1] - starts[head] != 1 or kept[t := rows.indices[starts[head]]]:
            continue
        is_square = end > head + 2 and _opens_a_square(rows, sides, head)
        inside = slice(starts[head + 2 if is_square else head + 1], starts[end])
        sizes = np.abs(rows.data[inside]) * column_units[rows.indices[inside]]
        if is_square:
            column_units[t] = _unit((sizes / sides[head]) ** 2, limits[t])
            side_units[head : head + 2] = np.sqrt(column_units[t])
        elif sides[head] == 0:
            column_units[t] = _unit(sizes / abs(rows.data[starts[head]]), limits[t])
    if (column_units == 1).all() and (side_units == 1).all():
        return matrix, sides
    scaled = diags_array(1 / side_units) @ matrix @ diags_array(column_units)
    return csc_array(scaled), sides * side_units


def _opens_a_square(rows: csr_array, sides: Vector, head: int) -> bool:
    """Whether the row `head`, which has one entry, and the next are a + t and ±(a - t)."""
    first, second, end = rows.indptr[head : head + 3]
    return bool(
        end - second == 1
        and rows.indices[first] == rows.indices[second]
        and sides[head] == abs(sides[head + 1]) > 0
        and rows.data[first] == -np.sign(sides[head + 1]) * rows.data[second]
    )


def _limits(sizes: csr_array, sides: Vector, kept: NDArray[np.bool_]) -> Vector:
    """The largest number that a linear row weighs each column against; 1 if there is none."""
    entries, against, limits = sizes.tocoo(), np.abs(sides), np.zeros(len(kept))
    np.maximum.at(against, entries.row, entries.data * kept[entries.col])
    np.maximum.at(limits, entries.col, against[entries.row] / entries.data)
    return np.where(limits > 0, limits, 1.0)


def _unit(sizes: Vector, limit: float) -> float:
    """1 or, if `sizes` and `limit` are all tiny or all huge, a power of four near the mildest.

    Coefficients alone do not tell: tiny ones may multiply huge variables.
    """
    mildest = np.clip(np.ones(1), sizes.min(initial=limit), sizes.max(initial=limit))
    return 1.0 if to_ordinary(mildest)[0] == 1 else float(4 ** np.rint(np.log2(mildest[0]) / 2))
