"""The one test of whether a vector is a solution. Oracles, `is_solution` and `verify` all use it.

First the integer variables are rounded; one that is more than 1e-6 from a whole number fails.
Then a constraint must hold

- exactly, if its terms are products of whole numbers;
- to 1e-9 of its terms, if it is any other linear constraint;
- to 1e-6 of its terms, in a model with cones (see `cones`).

So a constraint's scale plays no part, and nor do the variables that it does not hold.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from metaround.arrays import NOISE, Indices, Vector
from metaround.polytope import Polytope, out_of_range

NEARLY = 1e-6
"""How far from a solution a solver's answer may be, and still be taken to mean it."""

ROW_TOLERANCE = 1e-9
CONE_TOLERANCE = 1e-6

_ROUNDING = 1e-13
"""What a few floating-point operations do to a number: 3.3 / 1.1 is 2.9999999999999996."""

_NO_UNIT = 1e-3
"""The allowance of a whole sum. It forgives rounding in the limit, but never one unit."""

_COUNTABLE = 2.0**50
"""Above this, floats are whole whatever they stand for."""


def room(limit: Vector) -> Vector:
    """`limit`, and as much more as rounding explains. Every sum up to this passes the test."""
    size = np.abs(limit)
    spare = np.where(size < _COUNTABLE, np.minimum(_ROUNDING * size, _NO_UNIT), _ROUNDING * size)
    return limit + spare


def with_whole_bounds(polytope: Polytope) -> Polytope:
    """The same solutions, with the bounds of the integer columns moved in to whole numbers."""
    lower = np.where(polytope.integer, 0.0 - whole_part(-polytope.lower), polytope.lower)
    upper = np.where(polytope.integer, whole_part(polytope.upper), polytope.upper)
    if np.array_equal(lower, polytope.lower) and np.array_equal(upper, polytope.upper):
        return polytope
    return replace(polytope, lower=lower, upper=upper)


def whole_part(limit: Vector) -> Vector:
    """The greatest whole number that keeps to `limit`."""
    return np.floor(np.where(np.abs(limit) < _ROUNDING, 0.0, room(limit)))


def rounded(polytope: Polytope, z: Vector) -> Vector:
    """The first columns `z`, without their noise and with the integer ones whole."""
    z = np.where(polytope.integer[: len(z)], np.rint(z), z)
    z[np.abs(z) <= NOISE] = 0.0
    return z


def rounded_into_bounds(polytope: Polytope, z: Vector) -> Vector:
    """As `rounded`, with each entry then moved within its bounds."""
    return rounded(polytope, z).clip(polytope.lower[: len(z)], polytope.upper[: len(z)])


def coordinate_fault(
    polytope: Polytope, c: Vector, describe: Callable[[int], str], tolerance: float = ROW_TOLERANCE
) -> str | None:
    """Say which coordinate of `c` is not whole or not in bounds. Those must be whole already."""
    n, meant = polytope.n, rounded(polytope, c)
    if (split := np.abs(c - meant) > NEARLY).any():
        i = int(split.argmax())
        return f"{describe(i)} is {c[i]:.9g}, but must be a whole number"
    excess = np.maximum(polytope.lower[:n] - meant, meant - polytope.upper[:n])
    if excess.max() <= 0:
        return None
    size = np.maximum(np.abs(meant), 1.0)
    excess -= np.where(meant == np.rint(meant), _whole(tolerance, size), tolerance * size)
    if excess[i := int(excess.argmax())] <= 0:
        return None
    return out_of_range(describe(i), meant[i], polytope.lower[i], polytope.upper[i])


def allowance(polytope: Polytope, z: Vector) -> Vector:
    """By how much each row may miss its sides at the full, rounded vector `z`."""
    terms = np.maximum(polytope.terms(z), polytope.coefficient_range[0])
    allowed = ROW_TOLERANCE * terms
    if allowed.max(initial=0.0) <= _NO_UNIT:
        return allowed
    entries = polytope.matrix.tocoo()
    values = z[entries.col]
    split = (entries.data % 1 != 0) | (values % 1 != 0)
    is_whole = np.ones(len(terms), np.bool_)
    is_whole[entries.row[split & (entries.data != 0) & (values != 0)]] = False
    return np.where(is_whole, _whole(ROW_TOLERANCE, terms), allowed)


def least_allowance(polytope: Polytope) -> Vector:
    """By how much each row may miss its sides at any vector."""
    return np.minimum(ROW_TOLERANCE * polytope.coefficient_range[0], _NO_UNIT)


def _whole(tolerance: float, terms: Vector) -> Vector:
    """The allowance of sums whose terms are whole."""
    return np.where(terms < _COUNTABLE, np.minimum(tolerance * terms, _NO_UNIT), tolerance * terms)


def broken_rows(polytope: Polytope, z: Vector) -> Indices:
    """The rows that the full, rounded vector `z` breaks, the worst first."""
    excess = polytope.excess(polytope.activity(z))
    if excess.max(initial=0.0) <= 0:
        return np.empty(0, np.int64)
    times = excess / allowance(polytope, z)
    broken = np.flatnonzero(times > 1)
    return broken[np.argsort(-times[broken], kind="stable")]


def row_fault(polytope: Polytope, z: Vector) -> str | None:
    """Say which row the full, rounded vector `z` breaks most, if any."""
    for i in broken_rows(polytope, z)[:1].tolist():
        return polytope.describe_excess(i, polytope.activity(z)[i])
    return None
