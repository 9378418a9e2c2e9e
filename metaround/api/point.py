"""Points as people type them: rounded, and so a little outside the relaxation."""

import numpy as np
from scipy.sparse import csc_array, csr_array, diags_array, eye_array, vstack

from metaround.arrays import Mode, Vector
from metaround.errors import MetaroundError
from metaround.problem import Problem
from metaround.problems.model import Model
from metaround.relaxation import TOLERANCE, Polytope

_INSIDE = 2e-11  # A direct decomposition needs its constraints to hold this well.


def rounding_radius(x: Vector) -> float:
    """How far the entries of `x` may be from what was meant: half a unit in the last place.

    0.5 and 0.33 count as 0.500 and 0.330. A point of whole numbers, or of unrounded ones, gets
    only a solver's tolerance.
    """
    if (x == np.rint(x)).all():
        return TOLERANCE
    for decimals in (3, 4, 5):
        # The allowance is what single precision does to a typed number.
        if (np.abs(x - x.round(decimals)) <= 6e-8 * np.abs(x)).all():
            return 0.5 * 10.0**-decimals
    return TOLERANCE


def require_nonnegative(problem: Problem, mode: Mode) -> None:
    """Refuse variables that may be negative, for which a factor such as beta bounds nothing."""
    if problem.nonnegative:
        return
    if isinstance(problem, Model):
        i = problem.first_negative
    else:
        polytope = problem.relaxation.polytope if problem.has_relaxation else None
        i = None if polytope is None else int((polytope.lower < 0).argmax())
    culprit = "one" if i is None else problem.coordinates.describe(i)
    raise MetaroundError(
        f"Mode {mode!r} needs variables that cannot be negative, but {culprit} can be. "
        "Bound it at 0, or use mode 'exact'."
    )


def require_near(x: Vector, problem: Problem, reason: str) -> None:
    """Refuse `x`, which breaks a constraint for `reason`, unless its rounding explains that."""
    if (radius := rounding_radius(x)) == TOLERANCE or nearby(x, radius, problem) is None:
        raise MetaroundError(outside(x, problem, reason))


def outside(x: Vector, problem: Problem, reason: str) -> str:
    """The message for a point that breaks a constraint."""
    polytope, hint = problem.relaxation.polytope, ""
    if polytope is not None:
        above = (polytope.upper[: problem.n] == 1) & (x > 1 + TOLERANCE)
        hint = " A probability cannot exceed 1." if above.any() else ""
    return f"x is outside the relaxation: {reason}.{hint}"


def attainable(x: Vector, radius: float, problem: Problem) -> Vector | None:
    """`x`, moved into the relaxation if it is just outside; None if it is further out."""
    if not problem.has_relaxation:
        return x
    polytope = problem.relaxation.polytope
    plain = polytope is not None and not polytope.has_auxiliaries  # Others need a solver to test.
    if problem.relaxation.violation(x, _INSIDE if plain else TOLERANCE) is None:
        return x
    near = nearby(x, radius, problem)
    return x if near is None and problem.relaxation.violation(x) is None else near


def nearby(x: Vector, radius: float, problem: Problem) -> Vector | None:
    """The nearest point of the relaxation with the zeros of `x` and no entry `radius` off."""
    relaxation = problem.relaxation
    if (polytope := relaxation.polytope) is None:
        # Pulled well below their bound, the zeros take no part in the move.
        pulled = np.where(x, x, -1.0) if problem.nonnegative else x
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
    broken = polytope.broken_bound(near, str, 0.0) or polytope.broken_row(near, _INSIDE)
    return None if broken or np.abs(move).max() > 1 + 1e-9 else near


def _by_quadratic_program(x: Vector, radius: float, polytope: Polytope) -> Vector | None:
    """The unknowns are the moves in units of `radius`, so the solver's tolerance is negligible."""
    from metaround.solvers.clarabel import is_solved, linear_cones, solve_cones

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
    low = np.concatenate([np.where(low < -most, -np.inf, low), lower])
    high = np.concatenate([np.where(high > most, np.inf, high), upper])
    rows = vstack([scaled, eye_array(columns)], format="csr")
    equal = low == high
    above, below = np.isfinite(low) & ~equal, np.isfinite(high) & ~equal
    answer = solve_cones(
        csc_array(diags_array((np.arange(columns) < n).astype(np.float64))),
        np.zeros(columns),
        vstack([rows[equal], rows[below], -rows[above]], format="csc"),
        np.concatenate([high[equal], high[below], -low[above]]),
        linear_cones(equal.sum(), above.sum() + below.sum()),
    )
    if not is_solved(answer):
        return None
    near: Vector = x + radius * np.array(answer.x[:n])
    return near.clip(polytope.lower[:n], polytope.upper[:n])
