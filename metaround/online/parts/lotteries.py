"""One round's lottery, in the forms that learners make it.

Most of these are views and not a `Mixture`: building a sparse array takes longer than a round.
"""

from typing import Protocol

import numpy as np

from metaround.arrays import Indices, Vector
from metaround.jit import kernel
from metaround.lazy import cached_property
from metaround.mixture import Mixture
from metaround.rounding.pool import Entries, key_of


class Choices(Protocol):
    """One round's lottery. Equal solutions have equal `keys`, in any round."""

    @property
    def weights(self) -> Vector: ...

    @property
    def keys(self) -> Indices: ...

    @property
    def mean(self) -> Vector: ...

    def solution(self, k: int) -> Vector: ...


class Listed:
    """A `Mixture`, with the keys of its solutions and a mean that is quick to compute."""

    def __init__(self, mixture: Mixture) -> None:
        self.mixture = mixture
        solutions, self.weights = mixture
        self._parts = (
            solutions.indptr.astype(np.int32, copy=False),
            solutions.indices.astype(np.int32, copy=False),
            solutions.data.astype(np.float64, copy=False),
        )

    @cached_property
    def keys(self) -> Indices:
        return _keys_of(*self._parts)

    @cached_property
    def mean(self) -> Vector:
        return _mean(*self._parts, self.weights, self.mixture.solutions.shape[1])

    def solution(self, k: int) -> Vector:
        return self.mixture.solution(k)


class Certain:
    """The lottery that always gives one solution."""

    weights = np.ones(1)

    def __init__(self, solution: Vector) -> None:
        self.mean = solution

    @cached_property
    def keys(self) -> Indices:
        used = np.flatnonzero(self.mean).astype(np.int32)
        return _keys_of(np.array([0, len(used)], np.int32), used, self.mean[used])

    def solution(self, k: int) -> Vector:
        return self.mean


class Blend:
    """Lotteries, mixed in the given shares."""

    def __init__(self, parts: list[Choices], shares: Vector) -> None:
        self._parts = parts
        weighed = zip(shares.tolist(), parts, strict=True)
        self.weights = np.concatenate([share * part.weights for share, part in weighed])
        self.mean: Vector = shares @ np.array([part.mean for part in parts])

    @property
    def keys(self) -> Indices:
        return np.concatenate([part.keys for part in self._parts])

    def solution(self, k: int) -> Vector:
        for part in self._parts:
            if k < len(part.weights):
                break
            k -= len(part.weights)
        return part.solution(k)


@kernel
def pick(weights: Vector, uniform: float) -> int:
    """The place of a draw from `weights`, made from a `uniform` number. It has positive weight."""
    left, chosen = uniform * weights.sum(), 0
    for k in range(len(weights)):
        if weights[k] > 0:
            left, chosen = left - weights[k], k
            if left < 0:
                break
    return chosen


@kernel
def _keys_of(starts: Entries, index: Entries, value: Vector) -> Indices:
    keys = np.empty(len(starts) - 1, np.int64)
    for k in range(len(keys)):
        keys[k] = key_of(index[starts[k] : starts[k + 1]], value[starts[k] : starts[k + 1]])
    return keys


@kernel
def _mean(starts: Entries, index: Entries, value: Vector, weights: Vector, n: int) -> Vector:
    mean = np.zeros(n)
    for k in range(len(weights)):
        for p in range(starts[k], starts[k + 1]):
            mean[index[p]] += weights[k] * value[p]
    return mean
