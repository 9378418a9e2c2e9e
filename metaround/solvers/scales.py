"""Optimising under costs of very different sizes.

A solver sees costs only down to about 1e-9 of the largest. Beside one cost of 1e12, those from 1
to 100 all look like 0 to it. Its answer is right about the large costs, though. So write

    cost = unit * digits + remainder,    with whole digits of at most 1024,

keep ``digits @ z`` at the value that the answer has, and minimise the remainder, which is
hundreds of times smaller. Repeat until the small costs show.
"""

from collections.abc import Callable

import numpy as np

from metaround.arrays import Vector
from metaround.errors import InfeasibleError
from metaround.polytope import Polytope

Solve = Callable[[Polytope, Vector, Vector], Vector]
"""From a part of the polytope, a cost and a point of that part, to an optimum there."""

_DIGITS = 1024

_BLURRING = 256.0
"""A cost this many times the answer's total blurs that total."""

_VISIBLE = 1e6
"""A solver tells apart, to three digits, costs that are this many times below the largest."""


def sharpened(
    solve: Solve, polytope: Polytope, cost: Vector, z: Vector, *, thorough: bool
) -> Vector:
    """Improve `z`, a solver's optimum for `cost`, until it is right to 1e-9 or so of its total.

    A `thorough` call goes on to the costs that are too small to show in the total.
    """
    n, sizes, remainder = len(cost), np.abs(cost), cost
    finest = _finest(sizes) if thorough else np.inf
    while np.abs(remainder).max() > min(_BLURRING * sizes @ np.abs(z[:n]), _VISIBLE * finest):
        best_bound = np.where(remainder > 0, polytope.lower[:n], polytope.upper[:n])
        at_best = (z[:n] == best_bound) | (remainder == 0)
        if at_best.all():
            break
        unit = _unit(np.abs(remainder))
        digits = np.rint(remainder / unit)
        large = np.flatnonzero(digits)
        if at_best[large].all():  # As where the answer avoids all the prohibitive costs.
            polytope, remainder = polytope.holding(large, z[large]), np.where(digits, 0, remainder)
        else:
            polytope = polytope.with_equation(digits, float(digits @ z[:n]))
            remainder = remainder - unit * digits
        if not remainder.any():
            break
        try:
            z = solve(polytope, remainder, z)
        except InfeasibleError:  # `z` lies in this part, which is too thin for the solver.
            break
    return z


def _unit(sizes: Vector) -> float:
    """A unit that divides the least of the large costs, and its simple fractions if it can.

    Large costs are often multiples of one penalty. Their ties are then ties of the digits too.
    """
    least = sizes[sizes * _DIGITS >= sizes.max()].min()
    most_parts = _DIGITS * least / sizes.max()
    return float(least / next(k for k in (840, 420, 120, 60, 12, 6, 2, 1) if k <= most_parts))


def _finest(sizes: Vector) -> float:
    """The least size that matters: the smallest cost or, where all are alike, their differences."""
    ascending = np.sort(sizes[sizes > 0])
    if not len(ascending):
        return np.inf
    steps = np.diff(ascending)
    steps = steps[steps > 1e-15 * ascending[1:]]  # Anything less is rounding.
    # The steps between n random costs are about 1 / n of them, and call for no second look.
    return float(min(ascending[0], len(ascending) * np.median(steps) if len(steps) else np.inf))
