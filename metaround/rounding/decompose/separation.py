"""Inequalities that the solutions meet and x breaks, which show x to be out of reach."""

from typing import NamedTuple

import numpy as np

from metaround.arrays import Indices, Vector
from metaround.oracle import CheckedOracle
from metaround.polytope import Polytope
from metaround.relaxation import Relaxation
from metaround.support import PROHIBITIVE


class Inequality(NamedTuple):
    """Solutions c have ``coefficients @ c <= bound``."""

    coefficients: Vector
    bound: float


def separate(
    x: Vector, obstacle: Vector, support: Indices, oracle: CheckedOracle
) -> Inequality | None:
    """An inequality over all coordinates that `x` breaks, in small whole numbers if any do.

    `obstacle` is a loss on `support` under which x is cheaper than any solution there.
    """
    penalties = [0.0] if len(support) == len(x) else [0.0, 1.0, 4.0, 64.0, PROHIBITIVE]
    for penalty in penalties:
        loss = np.full(len(x), penalty)
        loss[support] = np.where(np.abs(obstacle) > 1e-12, obstacle, 0.0)
        if found := _if_cheaper(x, loss, oracle):
            # Only an exact oracle can vouch for a loss that the search never settled on.
            steps = (1, 2, 3, 4, 6, 12) if oracle.declared.exact else ()
            tidy = (_if_cheaper(x, np.rint(step * loss), oracle) for step in steps)
            return next(filter(None, tidy), found)
    return None


def _if_cheaper(x: Vector, loss: Vector, oracle: CheckedOracle) -> Inequality | None:
    """That no solution costs less than the oracle's answer, if `x` does."""
    least = float(loss @ oracle(loss))
    if least - loss @ x > 1e-9 * max(1.0, float(np.abs(loss) @ np.abs(x))):
        return Inequality(0.0 - loss, 0.0 - least)
    return None


def separate_from_relaxation(x: Vector, relaxation: Relaxation) -> Inequality:
    """For `x` outside: a constraint, or the plane that touches the relaxation nearest to x."""
    polytope = relaxation.polytope
    if polytope is not None and not polytope.has_auxiliaries:
        return _most_broken(x, polytope)
    nearest = relaxation.region.projector()(x)
    normal = (x - nearest) / np.abs(x - nearest).max()
    return Inequality(normal, float(normal @ nearest))


def _most_broken(x: Vector, polytope: Polytope) -> Inequality:
    """The bound or row that `x` breaks most."""
    values, lower, upper = x, polytope.lower, polytope.upper
    if by_row := polytope.broken_bound(x, str, 1e-6) is None:
        values, lower, upper = polytope.matrix @ x, polytope.row_lower, polytope.row_upper
    i = int((np.maximum(lower - values, values - upper) / np.maximum(1, np.abs(values))).argmax())
    row = polytope.matrix[[i]].toarray()[0] if by_row else np.eye(1, len(x), i)[0]
    return Inequality(row, upper[i]) if values[i] > upper[i] else Inequality(0.0 - row, -lower[i])
