"""A tighter relaxation for free: a sum of whole multiples of a unit cannot stop between two."""

from dataclasses import replace

import numpy as np

from metaround.arrays import Vector
from metaround.feasibility import ROW_TOLERANCE
from metaround.polytope import Polytope

_SCALES = (1, 10, 100, 1000)  # Coefficients are typed with up to three decimals.
_COUNTABLE = 2**50


def with_whole_sides(program: Polytope) -> Polytope:
    """The same solutions, with the sides of each row moved in to multiples of its unit."""
    units = _units(program)
    upper = _multiple_below(program.row_upper, units)
    return replace(
        program, row_lower=0.0 - _multiple_below(-program.row_lower, units), row_upper=upper
    )


def _units(program: Polytope) -> Vector:
    """For each row of whole variables, the greatest common divisor of its coefficients; else 0."""
    entries, units = program.matrix.tocoo(), np.zeros(len(program.row_lower))
    for scale in _SCALES:
        scaled = np.abs(entries.data) * scale
        is_whole = (np.abs(scaled - np.rint(scaled)) <= 1e-15 * scaled) & (scaled < _COUNTABLE)
        is_whole &= program.integer[entries.col]
        divisors = np.zeros(len(units), np.int64)
        np.gcd.at(divisors, entries.row[is_whole], np.rint(scaled[is_whole]).astype(np.int64))
        divisors[entries.row[~is_whole]] = 0
        units = np.where(units > 0, units, divisors / scale)
    return units


def _multiple_below(sides: Vector, units: Vector) -> Vector:
    """A side that is within the tolerance of a multiple is left as it is."""
    rows, moved = np.flatnonzero((units > 0) & np.isfinite(sides)), sides.copy()
    counts = sides[rows] / units[rows]
    whole = np.floor(counts + 2 * ROW_TOLERANCE * np.maximum(np.abs(counts), 1e3))
    moved[rows] = np.minimum(sides[rows], whole * units[rows])
    return moved
