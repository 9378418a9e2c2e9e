"""Settling many at once: with more people than coordinates, a few decide what the rest get."""

import numpy as np
from scipy.sparse import csr_array

from metaround.arrays import Mask
from metaround.clock import OutOfTimeError, time_left

_DENSE_CELLS = 20_000_000
_ROWS_AT_ONCE = 100  # Projected out between two looks at the clock.


def is_crowded(amounts: csr_array) -> bool:
    """Whether it pays to keep a `Span` of these amounts."""
    people, n = amounts.shape
    return bool(n < people and n * people <= _DENSE_CELLS)


class Span:
    """Whose amounts are a linear combination of those of the settled people, and so are fixed."""

    def __init__(self, amounts: csr_array) -> None:
        self._rest = amounts.toarray()  # The part of each row that lies outside the span.

    def extend(self, settled: Mask) -> Mask:
        """Take in the `settled` people, and say who is then within the span."""
        rest = self._rest
        new = np.flatnonzero(settled & rest.any(axis=1))
        for start in range(0, len(new), _ROWS_AT_ONCE):
            if time_left() <= 0:
                raise OutOfTimeError
            some = rest[new[start : start + _ROWS_AT_ONCE]]
            _, sizes, directions = np.linalg.svd(some, full_matrices=False)
            basis = directions[sizes > 1e-8]
            rest -= rest @ basis.T @ basis
        within: Mask = np.abs(rest).max(axis=1, initial=0.0) <= 1e-12
        rest[within] = 0.0
        return within
