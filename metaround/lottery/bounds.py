"""Printing a bound so that it stays true: "at least" rounds down, and "at most" rounds up."""

from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from math import isclose

_NOISE = 1e-9  # Of the value. A 0.5 that comes out as 0.49999999999999994 is still 0.5.


def at_least(value: float, digits: int = 4) -> str:
    """`value`, rounded down to so many significant digits.

    >>> at_least(2 / 3), at_least(0.49999999999999994)
    ('0.6666', '0.5')
    """
    return _rounded(value, digits, ROUND_FLOOR)


def at_most(value: float, digits: int = 4) -> str:
    """`value`, rounded up to so many significant digits.

    >>> at_most(1 / 3), at_most(0.1 + 0.2)
    ('0.3334', '0.3')
    """
    return _rounded(value, digits, ROUND_CEILING)


def _rounded(value: float, digits: int, way: str) -> str:
    nearest = f"{value + 0.0:.{digits}g}"
    if isclose(float(nearest), value, rel_tol=_NOISE):
        return nearest
    return f"{float(Context(digits, way).create_decimal_from_float(value)):.{digits}g}"
