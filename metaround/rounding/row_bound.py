"""A bound on β from one constraint, which needs no solver.

Every solution of a cover has a·c ≥ b for a row with a ≥ 0. So has every mean, and with mean ≤ β·x
that gives β ≥ b / a·x. At an optimum of the relaxation some row is tight, and the bound is 1.
"""

import numpy as np

from metaround.arrays import Vector
from metaround.polytope import Polytope


def row_bound(program: Polytope, x: Vector, sign: float) -> float:
    """The best such bound, signed as in `search`. `x` is positive, and has the first columns.

    The terms of a row that do not count are moved to its side, at their most helpful bound.
    """
    n, matrix = len(x), program.matrix
    rows, columns = matrix.indices, np.arange(matrix.shape[1]).repeat(np.diff(matrix.indptr))
    point = np.zeros(matrix.shape[1])
    point[:n] = x
    best = float((sign * (program.lower if sign > 0 else program.upper)[:n] / x).max())
    for way, sides in ((1.0, program.row_lower), (-1.0, program.row_upper)):
        values = way * matrix.data  # Now the row reads values·z ≥ way·sides.
        counts = (sign * values > 0) & (columns < n)
        helpful = np.where(values > 0, program.upper[columns], program.lower[columns])
        helpful[counts | (values == 0)] = 0.0
        rest = np.bincount(rows, values * helpful, len(sides))
        at_x = np.bincount(rows, np.abs(values) * point[columns] * counts, len(sides))
        used = at_x > 0
        best = max(best, float(((way * sides - rest)[used] / at_x[used]).max(initial=-np.inf)))
    return best
