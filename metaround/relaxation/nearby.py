"""The point of a relaxation that a rounded point x stands for. It solves

minimise |y - x|²  subject to  y in the relaxation,  |y_i - x_i| <= radius,
                               y_i = 0 wherever x_i = 0.
"""

import numpy as np
from scipy.sparse import csr_array, diags_array

from metaround.arrays import Vector
from metaround.errors import InfeasibleError
from metaround.polytope import Polytope
from metaround.relaxation import Relaxation
from metaround.relaxation.region import Region
from metaround.solvers.clarabel import is_solved
from metaround.solvers.quadratic import QuadraticSolver

INSIDE = 2e-11
"""How well a point must meet its constraints to be decomposed without an oracle."""


def nearby(x: Vector, radius: float, relaxation: Relaxation, *, nonnegative: bool) -> Vector | None:
    """The nearest point of `relaxation` that has the zeros of `x`, and is within `radius` of it.

    Return None if there is none. `nonnegative` says that no point has a negative entry.
    """
    if relaxation.separate is not None:
        return _by_cuts(x, radius, relaxation.region)
    if (polytope := relaxation.polytope) is None:
        # Pulled well below their bound, the zeros take no part in the move.
        pulled = np.where(x, x, -1.0) if nonnegative else x
        near = np.where(x, relaxation.region.projector()(pulled), 0.0)
        within = np.abs(near - x).max() <= radius * (1 + 1e-9)
        return near if within and relaxation.contains(near) else None
    support = np.flatnonzero(x)
    zero_barred = (polytope.lower[: len(x)] > 0) | (polytope.upper[: len(x)] < 0)
    if not support.size or (zero_barred & (x == 0)).any():
        return None
    part = (polytope if len(support) == len(x) else polytope.restrict(support)).balanced()
    for find in (_by_least_squares, _by_quadratic_program):
        if (found := find(x[support], radius, part)) is not None:
            near = np.zeros(len(x))
            near[support] = found
            return near
    return None


def _by_cuts(x: Vector, radius: float, region: Region) -> Vector | None:
    from metaround.relaxation.separated_region import SeparatedRegion  # It loads cvxpy.

    assert isinstance(region, SeparatedRegion)
    reach = np.where(x, radius, 0.0)
    try:
        return region.between(x - reach, x + reach).projector()(x)
    except InfeasibleError:
        return None


def _by_least_squares(x: Vector, radius: float, polytope: Polytope) -> Vector | None:
    """The usual case, at a fraction of the cost: meeting the broken rows breaks nothing else."""
    from scipy.sparse.linalg import lsqr

    if polytope.has_auxiliaries:
        return None
    activity = polytope.matrix @ x
    short = np.clip(activity, polytope.row_lower, polytope.row_upper) - activity
    rows = np.flatnonzero((short != 0) | (polytope.row_lower == polytope.row_upper))
    free = (polytope.lower < x) & (x < polytope.upper)
    if not rows.size:
        return None
    matrix = polytope.matrix[rows] @ diags_array(free.astype(np.float64))
    move = lsqr(matrix, short[rows] / radius, atol=1e-14, btol=1e-14, iter_lim=300)[0]
    near: Vector = x + radius * move
    broken = polytope.broken_bound(near, str, 0.0) or polytope.broken_row(near, INSIDE)
    return None if broken or np.abs(move).max() > 1 + 1e-9 else near


def _by_quadratic_program(x: Vector, radius: float, polytope: Polytope) -> Vector | None:
    """The unknowns are the moves in units of `radius`, so the solver's tolerance is negligible."""
    n, columns = len(x), len(polytope.lower)
    origin = np.pad(x, (0, columns - n))
    unit = np.pad(np.full(n, radius), (0, columns - n), constant_values=1.0)
    reach = np.pad(np.full(n, 1 + 1e-7), (0, columns - n), constant_values=np.inf)
    lower = np.maximum((polytope.lower - origin) / unit, -reach)
    upper = np.minimum((polytope.upper - origin) / unit, reach)
    if (lower > upper).any():
        return None
    # Rows of coordinates alone are measured in units of the radius too.
    matrix = csr_array(polytope.matrix)
    mixed = np.diff(matrix[:, n:].indptr) > 0
    row_unit, activity = np.where(mixed, 1.0, radius), matrix @ origin
    scaled = diags_array(1 / row_unit) @ matrix @ diags_array(unit)
    low, high = ((side - activity) / row_unit for side in (polytope.row_lower, polytope.row_upper))
    most = np.where(mixed, np.inf, 2 * abs(scaled).sum(axis=1) + 1)
    if (low > most).any() or (high < -most).any():
        return None
    # A side that no move can reach is left out.
    low, high = np.where(low < -most, -np.inf, low), np.where(high > most, np.inf, high)
    moves = Polytope.of(scaled, low, high, lower=lower, upper=upper)
    answer = QuadraticSolver(moves).solve(np.pad(np.ones(n), (0, columns - n)), np.zeros(columns))
    if not is_solved(answer):
        return None
    near: Vector = x + radius * np.array(answer.x[:n])
    return near.clip(polytope.lower[:n], polytope.upper[:n])
