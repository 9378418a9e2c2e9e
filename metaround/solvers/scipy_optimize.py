"""The solvers of `scipy.optimize`, which is slow to load and so is imported on first use."""

import numpy as np

from metaround.arrays import Indices, Vector
from metaround.clock import watched

_LONG = 500_000
"""The number of cells from which one assignment may take more than a moment."""


def nonnegative_least_squares(matrix: Vector, sides: Vector) -> Vector:
    """The x >= 0 that minimises ``|matrix @ x - sides|``."""
    from scipy.optimize import nnls

    x: Vector = nnls(matrix, sides, maxiter=30 * sum(matrix.shape))[0]
    return x


def cheapest_assignment(costs: Vector) -> tuple[Indices, Indices]:
    """The rows and columns of a cheapest assignment; none, if infinite costs leave none."""
    from scipy.optimize import linear_sum_assignment

    def solve() -> tuple[Indices, Indices]:
        try:
            rows, columns = linear_sum_assignment(costs)
        except ValueError:
            rows = columns = np.empty(0, np.int64)
        return rows, columns

    # scipy cannot be told to stop, but it shares nothing, so it can be left to finish.
    return watched(solve, stop=lambda: None) if costs.size >= _LONG else solve()
