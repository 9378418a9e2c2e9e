"""Garber's learner for any approximation oracle (2017).

It keeps a point y, and after the loss ℓ takes the step y ← y - η ℓ. The ellipsoid method then
looks for a direction w that separates y from the extended oracle's answers by ε.

- If there is one, y ← y - ε w is closer to α times every solution, and the search starts again.
- If there is none, some lottery over the answers lies within 3ε of y, and that is played.

For solutions no longer than R and losses no longer than G:

    setting     α-regret at most      oracle calls a round
    "calls"     4.5 α R G T^(2/3)     O(n² ln T)
    "regret"    4.5 α R G √T          O(n² √T ln T)
"""

from math import ceil, log, sqrt
from typing import Any, ClassVar, Literal

import numpy as np

from metaround.arrays import Vector
from metaround.jit import vector_kernel
from metaround.limits import MAX_DENSE_COORDINATES, require_at_most
from metaround.mixture import Mixture
from metaround.online.learner import UnsuitableError
from metaround.online.options import OptionTypes
from metaround.online.parts.any_oracle import AnyOracle
from metaround.online.plays import sparse_rows
from metaround.problem import ProblemOracle
from metaround.solvers.scipy_optimize import nonnegative_least_squares

_Setting = Literal["calls", "regret"]


class Garber(AnyOracle):
    name = "garber"
    options: ClassVar[OptionTypes] = {"setting": _Setting, **AnyOracle.options}

    def __init__(
        self, oracle: ProblemOracle, seed: int, *, setting: _Setting = "calls", **others: Any
    ) -> None:
        require_at_most(oracle.problem.n, MAX_DENSE_COORDINATES, "Coordinates for 'garber'")
        if oracle.problem.n < 2:
            raise UnsuitableError("The learner 'garber' needs at least two coordinates.")
        super().__init__(oracle, seed, **others)
        self.promise_growth("T^(2/3)" if setting == "calls" else "√T")
        self._powers = (2 / 3, 1 / 3) if setting == "calls" else (1 / 2, 1 / 2)
        self.point = self.alpha * self.first_solution()

    def learn(self, loss: Vector) -> None:
        reach = self.stretch * self.radius
        eta, eps = (reach / self.horizon**power for power in self._powers)
        point = self.point - eta * self.gradient(loss)
        self.point = point * (reach / max(reach, sqrt(point @ point)))
        answers: dict[bytes, tuple[Vector, Vector]] = {}
        # An oracle that keeps its ratio allows no more moves than this.
        for _ in range(ceil((2 * reach / eps) ** 2) + 1):
            if (weights := self._separate(eps, answers)) is not None:
                break
        else:
            weights = self._nearest(answers)[0]
        solutions = np.array([solution for solution, _ in answers.values()])
        self.keep(Mixture(sparse_rows(solutions), weights))

    def _separate(self, eps: float, answers: dict[bytes, tuple[Vector, Vector]]) -> Vector | None:
        """Return the weights of a lottery over `answers` near the point, or move the point."""
        n, point = self.n, self.point
        thin = eps / (2 * ((self.stretch + 2) * self.radius + sqrt(point @ point)))
        centre, axes, check = np.zeros(n), np.eye(n), n
        for count in range(1, ceil(2 * n * (n + 1) * log(1 / thin)) + 1):
            # Outside the unit ball there is a cut whatever the answer.
            cutoff = np.inf if centre @ centre > 1 else eps - float(point @ centre)
            solution, vertex = self.extended(-centre, cutoff)
            answers[vertex.tobytes()] = (solution, vertex)
            if (point - vertex) @ centre < eps:
                cut = vertex - point
            elif centre @ centre > 1:
                cut = centre.copy()
            else:
                self.point = point - eps * centre
                return None
            if not _halve(centre, axes, cut, thin):
                break
            if count == check:
                check += max(n, count // 2)
                weights, distance = self._nearest(answers)
                if distance <= 3 * eps:
                    return weights
        return self._nearest(answers)[0]

    def _nearest(self, answers: dict[bytes, tuple[Vector, Vector]]) -> tuple[Vector, float]:
        """The convex weights that come nearest to the point, and how near."""
        offsets = np.array([vertex for _, vertex in answers.values()]) - self.point
        # Non-negative least squares with this extra row gives a multiple of those weights.
        system = np.vstack([offsets.T / self.radius, np.ones(len(offsets))])
        weights = nonnegative_least_squares(system, np.append(np.zeros(self.n), 1.0))
        weights /= weights.sum()
        return weights, float(np.linalg.norm(weights @ offsets))


@vector_kernel
def _halve(centre: Vector, axes: Vector, cut: Vector, thin: float) -> bool:
    """Enclose the half of the ellipsoid that lies against `cut`, unless it is `thin` that way.

    The axes are updated, and not their square, which would soon cease to be positive definite.
    """
    n = len(centre)
    across = cut @ axes
    width = np.sqrt(across @ across)
    if width <= thin * np.sqrt(cut @ cut):
        return False
    across /= width
    along = axes @ across
    centre -= along / (n + 1)
    grow, shrink = n / np.sqrt(n * n - 1.0), 1 - np.sqrt((n - 1) / (n + 1))
    for i in range(n):
        for j in range(n):
            axes[i, j] = grow * (axes[i, j] - shrink * along[i] * across[j])
    return True
