"""Auxiliary variables in the unit of what they stand for.

cvxpy writes ``abs(w)`` as a column t with ``-t <= w <= t``, whatever the size of w. Where w is
tiny, all of t lies within a solver's tolerance. Nobody sees such a column, so it may be rescaled.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import block_array, csr_array

from metaround.arrays import Vector
from metaround.polytope import Polytope

_WORKABLE = (2.0**-10, 2.0**17)
"""The sizes at which solvers tell a variable's values apart."""


def auxiliary_units(polytope: Polytope, fixed: NDArray[np.bool_] | bool = False) -> Vector:
    """A power of two for each column: 1, unless all that it is compared with is tiny, or huge.

    Continuous auxiliary columns that share rows get one unit. Those `fixed` keep theirs at 1.
    """
    free = ~polytope.integer & (np.arange(len(polytope.integer)) >= polytope.n)
    if not free.any():
        return np.ones(len(free))
    from scipy.sparse.csgraph import connected_components

    entries = csr_array(polytope.sizes).tocoo()
    entries.eliminate_zeros()
    own = free[entries.col]
    rows, columns, sizes = entries.row[own], entries.col[own], entries.data[own]
    links = csr_array((sizes, (rows, columns)), shape=entries.shape)
    group = connected_components(block_array([[None, links.T], [links, None]]))[1][: len(free)]

    # What a column is compared with: its bounds, and the rest of each row that it is in.
    rest = _size(polytope.row_lower, polytope.row_upper)
    np.maximum.at(rest, entries.row[~own], entries.data[~own])
    compared = np.append(rest[rows] / sizes, _size(polytope.lower, polytope.upper) * free)
    groups = np.append(group[columns], group)[compared > 0]
    least, most = np.full(group.max() + 1, np.inf), np.zeros(group.max() + 1)
    np.minimum.at(least, groups, compared[compared > 0])
    np.maximum.at(most, groups, compared[compared > 0])

    units = np.where(most < _WORKABLE[0], most, np.where(least > _WORKABLE[1], least, 1.0))
    units[most == 0] = units[group[np.broadcast_to(fixed, len(free))]] = 1.0
    powers: Vector = np.exp2(np.rint(np.log2(units)))[group]
    return powers


def _size(lower: Vector, upper: Vector) -> Vector:
    sides = np.abs([lower, upper])
    size: Vector = np.where(np.isfinite(sides), sides, 0.0).max(axis=0)
    return size
