"""A user's polytope as solvers need it: without huge bounds, and with auxiliaries in scale."""

from dataclasses import dataclass, field

import numpy as np
from scipy.sparse import csc_array, diags_array

from metaround.arrays import Vector
from metaround.polytope import Polytope
from metaround.relaxation.auxiliaries import auxiliary_units
from metaround.solvers.highs import INFINITE


@dataclass(frozen=True, eq=False)
class Restated(Polytope):
    """The same points in other numbers. A saved learner knows it by the `stated` one."""

    stated: Polytope = field(kw_only=True)


def with_infinities(bounds: Vector) -> Vector:
    return np.where(np.abs(bounds) >= INFINITE, np.copysign(np.inf, bounds), bounds)


def restated(stated: Polytope) -> Polytope:
    sides = (stated.row_lower, stated.row_upper, stated.lower, stated.upper)
    row_lower, row_upper, lower, upper = meant = [with_infinities(side) for side in sides]
    units = auxiliary_units(
        Polytope(stated.matrix, row_lower, row_upper, lower, upper, stated.integer, stated.n)
    )
    if all(map(np.array_equal, sides, meant)) and (units == 1).all():
        return stated
    return Restated(
        csc_array(stated.matrix @ diags_array(units)),
        row_lower,
        row_upper,
        lower / units,
        upper / units,
        stated.integer,
        stated.n,
        stated.row_names,
        stated=stated,
    )
