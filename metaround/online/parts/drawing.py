"""Learners that make a lottery λ each round, and the two ways to draw from it.

Plain play draws afresh. Lazy play holds a solution c from the last lottery λ_old. It keeps c with
the chance min(1, λ(c) / λ_old(c)), and otherwise draws from the weight that solutions have gained.
The decision still has the law λ, and no rule with that law changes it less often. An adversary
who sees the decisions can exploit that they linger.
"""

from abc import abstractmethod

import numpy as np

from metaround.arrays import Indices, Vector
from metaround.jit import kernel
from metaround.online.learner import Algorithm
from metaround.online.parts.lotteries import Choices, pick
from metaround.online.state import Saved, State
from metaround.problem import ProblemOracle


class Drawing(Algorithm):
    """An algorithm that writes `lottery` in place of `decide`."""

    def __init__(self, oracle: ProblemOracle, seed: int, lazy: bool) -> None:
        super().__init__(oracle, seed)
        self.lazy = lazy
        self.expected_cost = 0.0
        self.mean: Vector | None = None  # Of this round's lottery, once it is made.
        self._held: Vector | None = None
        self._held_key = 0
        self._keys, self._weights = np.empty(0, np.int64), np.empty(0)  # Of the last lottery.

    @abstractmethod
    def lottery(self) -> Choices:
        """Make this round's lottery."""

    def offer(self) -> Choices:
        """Make this round's lottery, and note its mean for the expected cost."""
        choices = self.lottery()
        self.mean = choices.mean.copy()
        return choices

    def decide(self) -> Vector:
        choices = self.offer()
        if not self.lazy:
            return choices.solution(pick(choices.weights, self.rng.random()))
        keys, weights = choices.keys.copy(), choices.weights.copy()
        k = couple(self._keys, self._weights, self._held_key, keys, weights, *self.rng.random(2))
        self._keys, self._weights = keys, weights
        if k >= 0:
            self._held, self._held_key = choices.solution(k), int(keys[k])
        assert self._held is not None
        return self._held

    def end_round(self, loss: Vector) -> None:
        if self.mean is not None and self.expected_cost is not None:
            self.expected_cost += self.sign * float(self.mean @ loss)
        super().end_round(loss)
        self.mean = None

    def state(self) -> State:
        return super().state() | {
            "expected_cost": self.expected_cost,
            "mean": self.mean,
            "_held": self._held,
            "_held_key": self._held_key,
            "_keys": self._keys,
            "_weights": self._weights,
        }

    def restore(self, saved: Saved) -> None:
        super().restore(saved)
        if self.expected_cost is not None:
            self.expected_cost = saved.number("expected_cost", least=-np.inf)
        self.mean = saved.optional("mean", self.n)
        self._held = saved.optional("_held", self.n)
        self._held_key = saved.whole("_held_key", least=-(2**63))
        self._keys = saved.array("_keys", dtype=np.int64)
        self._weights = saved.array("_weights", len(self._keys))
        saved.require(self._held is not None or not len(self._keys), "_keys")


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
