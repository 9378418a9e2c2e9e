"""Learners that make a lottery each round, and the two ways to draw from it."""

from typing import Any, ClassVar, Protocol

import numpy as np
from scipy.sparse import csr_array

from metaround.arrays import Indices, Vector
from metaround.jit import kernel
from metaround.lazy import cached_property
from metaround.online.learner import Learner
from metaround.online.state import Names
from metaround.problem import ProblemOracle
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
    """A lottery over the rows of a sparse array."""

    def __init__(self, solutions: csr_array, weights: Vector) -> None:
        self.solutions, self.weights = solutions, weights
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
        return _mean(*self._parts, self.weights, self.solutions.shape[1])

    def solution(self, k: int) -> Vector:
        starts, index, value = self._parts
        span, solution = slice(starts[k], starts[k + 1]), np.zeros(self.solutions.shape[1])
        solution[index[span]] = value[span]
        return solution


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


class Drawing(Learner):
    """Draws each decision from `_lottery`, afresh or lazily.

    Lazy play keeps the last solution with probability ``min(1, new weight / old weight)``, and
    otherwise draws from the weight that solutions have gained. The decision still has the new
    lottery's law, and no rule with that law changes it less often. An adversary who sees the
    decisions can exploit that they linger.
    """

    _saved: ClassVar[Names] = ("expected_cost", "mean", "_held", "_held_key", "_keys", "_weights")
    _signed: ClassVar[Names] = ("expected_cost", "_held_key")
    _replaced: ClassVar[Names] = ("_keys", "_weights")

    def __init__(self, oracle: ProblemOracle, seed: int, lazy: bool) -> None:
        super().__init__(oracle, seed)
        self.lazy = lazy
        self.expected_cost = 0.0
        self.mean: Vector | None = None  # Of this round's lottery, once `predict` has made it.
        self._held: Vector | None = None
        self._held_key = 0
        self._keys, self._weights = np.empty(0, np.int64), np.empty(0)

    def _examples(self) -> dict[str, Any]:
        return super()._examples() | dict.fromkeys(("mean", "_held"), np.zeros(self.n))

    def _is_sound(self) -> bool:
        holds = self._held is not None or not len(self._keys)
        return holds and len(self._keys) == len(self._weights)

    def _lottery(self) -> Choices:
        raise NotImplementedError

    def _decide(self) -> Vector:
        choices = self._lottery()
        self.mean = choices.mean.copy()
        if not self.lazy:
            return choices.solution(pick(choices.weights, self.rng.random()))
        keys, weights = choices.keys.copy(), choices.weights.copy()
        k = couple(self._keys, self._weights, self._held_key, keys, weights, *self.rng.random(2))
        self._keys, self._weights = keys, weights
        if k >= 0:
            self._held, self._held_key = choices.solution(k), int(keys[k])
        assert self._held is not None
        return self._held

    def _finish(self, loss: Vector) -> None:
        if self.mean is not None and self.expected_cost is not None:
            self.expected_cost += self.sign * float(self.mean @ loss)
        super()._finish(loss)
        self.mean = None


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
def couple(
    old_keys: Indices, old: Vector, held: int, keys: Indices, new: Vector, stay: float, move: float
) -> int:
    """The place in the `new` lottery to move to, or -1 to keep `held`. Keys may repeat."""
    remaining = new[keys == held].sum()
    if len(old) and stay * old[old_keys == held].sum() < remaining:
        return -1
    joined, change = np.concatenate((keys, old_keys)), np.concatenate((new, -old))
    gained, first = np.zeros(len(joined)), -1
    for k in np.argsort(joined, kind="mergesort"):  # Stable, so a new solution leads its group.
        first = k if first < 0 or joined[k] != joined[first] else first
        gained[first] += change[k]
    gained = np.maximum(gained[: len(keys)], 0.0)
    return pick(gained if gained.sum() > 0 else new, move)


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
