"""The point nearest to the origin in the hull of a changing set of columns (Wolfe, 1976).

With a 1 put before each column, the weights are those of a non-negative least-squares fit to
the first unit vector, rescaled. The QR factors of that fit are updated, never recomputed.
"""

import numpy as np

from metaround.arrays import Indices, Vector
from metaround.jit import vector_kernel

_INDEPENDENT = 1e-11  # The least part of a new column that must lie outside the others' span.


class Hull:
    """Affinely independent columns, all of positive weight. `tags` says which they are."""

    def __init__(self, dimension: int) -> None:
        self._size = 0
        self._q = np.empty((0, dimension + 1))  # A row for each basis vector.
        self._r = np.empty((0, 0))  # A row for each column.
        self._fit = np.empty(0)
        self._tags = np.empty(0, np.int64)
        self.nearest = np.full(dimension, np.inf)

    @property
    def tags(self) -> Indices:
        return self._tags[: self._size]

    @property
    def weights(self) -> Vector:
        fit = self._fit[: self._size]
        weights: Vector = fit / fit.sum()
        return weights

    def add(self, column: Vector, tag: int) -> bool:
        """Take in `column` and drop those that it displaces; say whether that came nearer."""
        k, lifted = self._size, np.append(1.0, column)
        rest, along = self._split(lifted)
        length = np.linalg.norm(rest)
        if k == len(lifted) or length <= _INDEPENDENT * np.linalg.norm(lifted):
            return False
        if k and rest[0] <= 0:  # Its weight in the fit would not be positive.
            return False
        self._make_room()
        self._q[k], self._r[k, :k], self._r[k, k] = rest / length, along, length
        self._fit[k], self._tags[k] = 0.0, tag
        self._size = _refit(self._q, self._r, self._fit, self._tags, k + 1)

        basis, before = self._q[: self._size], self.nearest @ self.nearest
        miss = -(basis[:, 0].copy() @ basis)
        miss[0] += 1.0
        if miss @ miss < 1e-8:  # Cancellation has left a part along the basis.
            miss -= (basis @ miss) @ basis
        self.nearest = -miss[1:] / self._fit[: self._size].sum()
        return bool(self.nearest @ self.nearest < before)

    def _split(self, vector: Vector) -> tuple[Vector, Vector]:
        """The part outside the basis, and the amounts along it. A second pass keeps them true."""
        basis = self._q[: self._size]
        along = basis @ vector
        rest = vector - along @ basis
        again = basis @ rest
        return rest - again @ basis, along + again

    def _make_room(self) -> None:
        if self._size == len(self._q):
            more = min(max(16, self._size // 2), self._q.shape[1] - self._size)
            self._q = np.pad(self._q, ((0, more), (0, 0)))
            self._r = np.pad(self._r, (0, more))
            self._fit, self._tags = np.pad(self._fit, (0, more)), np.pad(self._tags, (0, more))


@vector_kernel
def _refit(q: Vector, r: Vector, fit: Vector, tags: Indices, size: int) -> int:
    """Move `fit` towards the unconstrained fit, dropping each column that reaches 0 on the way."""
    while True:
        goal = q[:size, 0].copy()
        for j in range(size - 1, -1, -1):
            goal[j] /= r[j, j]
            amount, column = goal[j], r[j]
            for i in range(j):
                goal[i] -= amount * column[i]
        step, blocking = 2.0, -1
        for j in range(size):
            if goal[j] <= 0:
                reach = fit[j] / (fit[j] - goal[j]) if fit[j] > 0 else 0.0
                if reach < step:
                    step, blocking = reach, j
        for j in range(size):
            fit[j] = goal[j] if blocking < 0 else fit[j] + step * (goal[j] - fit[j])
        if blocking < 0:
            return size
        _drop(q, r, blocking, size)
        size -= 1
        for j in range(blocking, size):
            fit[j], tags[j] = fit[j + 1], tags[j + 1]


@vector_kernel
def _drop(q: Vector, r: Vector, gone: int, size: int) -> None:
    """Remove a column, and make the factor triangular again by Givens rotations."""
    cosines, sines = np.empty(size), np.empty(size)
    for j in range(gone, size - 1):
        old, new = r[j + 1], r[j]
        for i in range(gone):
            new[i] = old[i]
        carried = old[gone]
        for i in range(gone, j):
            new[i] = cosines[i] * carried + sines[i] * old[i + 1]
            carried = cosines[i] * old[i + 1] - sines[i] * carried
        new[j] = np.hypot(carried, old[j + 1])
        cosine, sine = carried / new[j], old[j + 1] / new[j]
        cosines[j], sines[j] = cosine, sine
        upper, lower = q[j], q[j + 1]
        for i in range(len(upper)):
            first, second = upper[i], lower[i]
            upper[i], lower[i] = cosine * first + sine * second, cosine * second - sine * first
