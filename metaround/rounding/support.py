"""An oracle seen from the support of x, and the way back to all the coordinates."""

import numpy as np
from scipy.sparse import csr_array

from metaround.arrays import Indices, Vector
from metaround.errors import InfeasibleError, OracleError
from metaround.oracle import CheckedOracle
from metaround.rounding.pool import Entries
from metaround.support import PROHIBITIVE

_REMEDY = "Give slack, such as 0.01, to round x + slack instead."


class SupportOracle:
    """Takes losses and gives solutions over the coordinates `support` alone.

    A cover must avoid the other coordinates: a routine leaves them out, and any other function
    finds them prohibitively dear. To a packing they are worth nothing, but it may use them.
    """

    def __init__(self, oracle: CheckedOracle, support: Indices, sign: float) -> None:
        self.support = support
        self._oracle = oracle
        self._sign = sign
        self._beyond: dict[bytes, tuple[Entries, Vector]] = {}
        self._whole = len(support) == oracle.coordinates.n
        self.routine = oracle.routine if self._whole else None
        if sign > 0 and not self._whole and oracle.routine is not None and len(support):
            self.routine = oracle.routine.restrict(support)

    def __call__(self, loss: Vector) -> Vector:
        if self._whole:
            return self._oracle.price(loss)
        if self.routine is None:
            return self._ask_everywhere(loss)
        self._oracle.calls += 1
        try:
            return self.routine.price(loss)
        except InfeasibleError:
            self._oracle(np.zeros(self._oracle.coordinates.n))  # Raises if there is none at all.
            raise InfeasibleError(
                f"No solution uses only the coordinates where x is positive. {_REMEDY}"
            ) from None

    def _ask_everywhere(self, loss: Vector) -> Vector:
        coordinates = self._oracle.coordinates
        elsewhere = PROHIBITIVE * loss.max(initial=1.0) if self._sign > 0 else 0.0
        full = np.full(coordinates.n, elsewhere)
        full[self.support] = loss
        solution = self._oracle.price(full)
        part = solution[self.support]
        if np.count_nonzero(part) < np.count_nonzero(solution):
            used = np.flatnonzero(solution).astype(np.int32)
            if self._sign > 0:
                stray = coordinates.describe(int(np.setdiff1d(used, self.support)[0]))
                raise OracleError(
                    f"The oracle chose {stray} at a prohibitive loss, but x is 0 there, so beta "
                    f"would be infinite. {_REMEDY}"
                )
            inside = self.support[part != 0].astype(np.int32)
            self._beyond.setdefault(_key(inside, solution[inside]), (used, solution[used]))
        return part

    def lift(self, starts: Entries, index: Entries, value: Vector) -> csr_array:
        """The whole solutions, from the CSR arrays of their parts inside the support."""
        if self._beyond:
            parts = zip(np.split(index, starts[1:-1]), np.split(value, starts[1:-1]), strict=True)
            whole = [self._beyond.get(_key(*part), part) for part in parts]
            starts = np.cumsum([0, *(len(used) for used, _ in whole)], dtype=np.int32)
            index, value = map(np.concatenate, zip(*whole, strict=True))
        shape = (len(starts) - 1, self._oracle.coordinates.n)
        return csr_array((value, index, starts), shape=shape)


def _key(index: Entries, value: Vector) -> bytes:
    return index.tobytes() + value.tobytes()
