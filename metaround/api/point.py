"""Points as people type them: rounded, a little outside the relaxation, or with zeros."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from metaround.arrays import Mode, Vector
from metaround.errors import InfeasibleError, MetaroundError, OracleError
from metaround.oracle import CheckedOracle
from metaround.problem import Problem
from metaround.relaxation import TOLERANCE
from metaround.relaxation.nearby import INSIDE, nearby
from metaround.rounding.decompose.refusal import offer_of_nearest
from metaround.support import StrayError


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
    i = problem.first_negative
    culprit = "one" if i is None else problem.coordinates.describe(i)
    raise MetaroundError(
        f"Mode {mode!r} needs variables that cannot be negative, but {culprit} can be. "
        "Bound it at 0, or use mode 'exact'."
    )


def require_near(x: Vector, problem: Problem, reason: str) -> None:
    """Refuse `x`, which breaks a constraint for `reason`, unless its rounding explains that."""
    radius = rounding_radius(x)
    if (
        radius == TOLERANCE
        or nearby(x, radius, problem.relaxation, nonnegative=problem.nonnegative) is None
    ):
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
    if problem.relaxation.violation(x, INSIDE if plain else TOLERANCE) is None:
        return x
    near = nearby(x, radius, problem.relaxation, nonnegative=problem.nonnegative)
    return x if near is None and problem.relaxation.violation(x) is None else near


@contextmanager
def explaining_zeros(x: Vector, problem: Problem, oracle: CheckedOracle) -> Iterator[None]:
    """Say what to do if a cover of `x` fails because solutions need a coordinate where it is 0."""
    remedy = "Give slack, such as 0.01, to round x + slack instead."
    remedy += offer_of_nearest(problem)
    try:
        yield
    except StrayError as error:
        raise OracleError(
            f"The oracle chose {oracle.coordinates.describe(int(error.strays[0]))} at a "
            f"prohibitive loss, but x is 0 there, so beta would be infinite. {remedy}"
        ) from None
    except InfeasibleError:
        if x.all():
            raise
        oracle(np.zeros(len(x)))  # Raises if there is no solution at all.
        raise InfeasibleError(
            f"No solution uses only the coordinates where x is positive. {remedy}"
        ) from None
