"""Solvers, and those who use them, write 1e20 or 1e30 for a bound that is not there."""

from dataclasses import dataclass, field

import numpy as np

from metaround.arrays import Vector
from metaround.relaxation.polytope import Polytope

_INFINITE = 1e20


@dataclass(frozen=True, eq=False)
class Opened(Polytope):
    """A polytope without its huge bounds. A saved learner knows it by the `stated` one."""

    stated: Polytope = field(kw_only=True)


def with_infinities(bounds: Vector) -> Vector:
    return np.where(np.abs(bounds) >= _INFINITE, np.copysign(np.inf, bounds), bounds)


def opened(polytope: Polytope) -> Polytope:
    """`polytope`, with no bound where it has a huge one."""
    stated = (polytope.row_lower, polytope.row_upper, polytope.lower, polytope.upper)
    row_lower, row_upper, lower, upper = meant = [with_infinities(side) for side in stated]
    if all(map(np.array_equal, stated, meant)):
        return polytope
    return Opened(
        polytope.matrix,
        row_lower,
        row_upper,
        lower,
        upper,
        polytope.integer,
        polytope.n,
        polytope.row_names,
        stated=polytope,
    )
