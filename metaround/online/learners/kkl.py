"""Kakade, Kalai and Ligett's learner for any approximation oracle (2009)."""

from math import sqrt

import numpy as np
from scipy.sparse import vstack

from metaround.arrays import Vector
from metaround.online.learners.any_oracle import AnyOracle
from metaround.online.plays import sparse_rows
from metaround.online.registry import Count, Positive
from metaround.problem import ProblemOracle


class KakadeKalaiLigett(AnyOracle):
    """Projects each gradient step by Frank-Wolfe steps through the oracle, with line search.

    The alpha-regret is at most ``(alpha + 2) R G sqrt(T)``, for solutions no longer than R and
    losses no longer than G, at O(T) oracle calls a round. `step` scales the paper's step, and its
    square the tolerance: 0.3 usually costs less, for more calls and at most twice the bound.
    """

    name = "kkl"
    _saved = ("point",)

    def __init__(
        self,
        oracle: ProblemOracle,
        seed: int,
        *,
        step: Positive = 1.0,
        lazy: bool = False,
        alpha: Positive | None = None,
        radius: Positive | None = None,
        scale: Positive | None = None,
        horizon: Count | None = None,
    ) -> None:
        super().__init__(oracle, seed, lazy, alpha, radius, scale, horizon)
        self.guarantee = self._promise("√T")
        self._step = step
        self.point = self._first_solution()  # Never better than the lottery's mean.

    def _learn(self, loss: Vector) -> None:
        pace = self._step * self.radius / sqrt(self.horizon)
        goal = self.point - (self.stretch + 1) * pace * self._gradient(loss)
        tolerance = max((self.stretch + 1) * pace**2, 1e-6 * self.radius**2)
        solutions, moves = [], []
        while True:
            away = self.point - goal
            solution, vertex = self.extended(away)
            edge = self.point - vertex
            if (gap := away @ edge) <= tolerance:
                break
            moves.append(min(1.0, float(gap / (edge @ edge))))
            self.point = self.point - moves[-1] * edge
            solutions.append(solution)
        if moves:
            # What is left of each move's weight after the moves that follow it.
            left = np.append(np.cumprod(1 - np.array(moves)[::-1])[::-1], 1.0)
            stacked = vstack([self._lottery().solutions, sparse_rows(np.array(solutions))], "csr")
            self._keep(stacked, np.concatenate([left[0] * self._shares, left[1:] * moves]))
