"""Oracles held to the support of x, and the inequality that shows x to be out of reach."""

from typing import NamedTuple

import numpy as np

from metaround.arrays import Indices, Vector
from metaround.errors import InfeasibleError
from metaround.oracle import PROHIBITIVE, CheckedOracle


class Inequality(NamedTuple):
    """The oracle's solutions c have ``coefficients @ c <= bound``."""

    coefficients: Vector
    bound: float


class Face:
    """An oracle over the coordinates `support`. It answers None if it cannot keep to them.

    Losses on the support are at most 1 in size.
    """

    def __init__(self, oracle: CheckedOracle, support: Indices) -> None:
        self._oracle, self._support = oracle, support
        self._routine = None
        if oracle.routine is not None and 0 < len(support) < oracle.coordinates.n:
            self._routine = oracle.routine.restrict(support)

    def __call__(self, loss: Vector) -> Vector | None:
        if self._routine is None:
            solution = self._oracle.price(self._widened(loss, PROHIBITIVE))
            part = solution[self._support]
            return part if np.count_nonzero(part) == np.count_nonzero(solution) else None
        self._oracle.calls += 1
        try:
            return self._routine.price(loss)
        except InfeasibleError:
            return None

    def _widened(self, loss: Vector, elsewhere: float) -> Vector:
        full = np.full(self._oracle.coordinates.n, elsewhere)
        full[self._support] = loss
        return full

    def separate(self, x: Vector, obstacle: Vector) -> Inequality | None:
        """An inequality over all coordinates that `x` breaks, in small whole numbers if any do.

        `obstacle` is a loss on the support under which x is cheaper than any solution there.
        """
        penalties = [0.0] if len(self._support) == len(x) else [0.0, 1.0, 4.0, 64.0, PROHIBITIVE]
        obstacle = np.where(np.abs(obstacle) > 1e-12, obstacle, 0.0)
        for penalty in penalties:
            loss = self._widened(obstacle, penalty)
            if found := self._broken(x, loss):
                # Only an exact oracle can vouch for a loss that the search never settled on.
                steps = (1, 2, 3, 4, 6, 12) if self._oracle.declared.exact else ()
                tidy = (self._broken(x, np.rint(step * loss)) for step in steps)
                return next(filter(None, tidy), found)
        return None

    def _broken(self, x: Vector, loss: Vector) -> Inequality | None:
        least = float(loss @ self._oracle(loss))
        if least - loss @ x > 1e-9 * max(1.0, float(np.abs(loss) @ np.abs(x))):
            return Inequality(0.0 - loss, 0.0 - least)
        return None
