"""Bounds and ratios as text that still holds after rounding."""

from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal


def rounded_towards(value: float, side: float, digits: int = 6) -> str:
    """`value`, rounded up if `side` is positive and otherwise down.

    >>> rounded_towards(2 / 3, -1), rounded_towards(1234.5611, 1), rounded_towards(0.1 + 0.2, 1)
    ('0.666666', '1,234.57', '0.3')
    """
    context = Context(digits, ROUND_CEILING if side > 0 else ROUND_FLOOR)
    without_noise = Decimal(f"{value:.15g}")
    return f"{float(context.plus(without_noise)):,.{digits}g}"


def ratio_text(alpha: float, digits: int = 6) -> str:
    """An oracle's ratio, rounded away from 1, so that it promises no more than it should."""
    return rounded_towards(alpha, alpha - 1, digits)
