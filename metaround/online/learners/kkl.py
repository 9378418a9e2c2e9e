"""Kakade, Kalai and Ligett's learner for any approximation oracle (2009).

It keeps a point x, and a lottery whose mean is never worse than x. After the loss ℓ it moves x
towards z = x - η ℓ, by Frank-Wolfe steps with line search:

1. Ask the extended oracle about x - z. It gives a solution c and a point v.
2. Stop if (x - z)·(x - v) is at most a tolerance δ.
3. Move a share λ of the way from x to v, and the same share of the lottery to c.

For solutions no longer than R and losses no longer than G, the α-regret is at most
(α + 2) R G √T, at O(T) oracle calls a round.
"""

from math import sqrt
from typing import Any, ClassVar

import numpy as np
from scipy.sparse import vstack

from metaround.arrays import Vector
from metaround.mixture import Mixture
from metaround.online.options import OptionTypes, Positive
from metaround.online.parts.any_oracle import AnyOracle
from metaround.online.plays import sparse_rows
from metaround.problem import ProblemOracle


class KakadeKalaiLigett(AnyOracle):
    """`step` scales the paper's η, and its square scales δ.

    A step of 0.3 usually costs less, for more oracle calls and at most twice the bound.
    """

    name = "kkl"
    options: ClassVar[OptionTypes] = {"step": Positive, **AnyOracle.options}

    def __init__(
        self, oracle: ProblemOracle, seed: int, *, step: float = 1.0, **others: Any
    ) -> None:
        super().__init__(oracle, seed, **others)
        self.promise_growth("√T")
        self._step = step
        self.point = self.first_solution()  # Never better than the lottery's mean.

    def learn(self, loss: Vector) -> None:
        pace = self._step * self.radius / sqrt(self.horizon)
        goal = self.point - (self.stretch + 1) * pace * self.gradient(loss)
        tolerance = max((self.stretch + 1) * pace**2, 1e-6 * self.radius**2)
        solutions, moves = [], []
        while True:
            away = self.point - goal
            solution, vertex = self.extended(away, float(away @ self.point) - tolerance)
            edge = self.point - vertex
            if (gap := away @ edge) <= tolerance:
                break
            moves.append(min(1.0, float(gap / (edge @ edge))))
            self.point = self.point - moves[-1] * edge
            solutions.append(solution)
        if moves:
            # What is left of each move's weight after the moves that follow it.
            left = np.append(np.cumprod(1 - np.array(moves)[::-1])[::-1], 1.0)
            stacked = vstack([self.mixture.solutions, sparse_rows(np.array(solutions))], "csr")
            weights = np.concatenate([left[0] * self.mixture.weights, left[1:] * moves])
            self.keep(Mixture(stacked, weights))
