"""Learn from the total cost of each decision alone.

The rows b_1 ... b_d of a matrix W are solutions that span the oracle's answers. In round t, with
the chance γ = (d / t)^(1/3), it explores: it plays a random b_j, and takes a gradient step on

    estimate = (d / γ) (b_j·ℓ) times column j of the pseudo-inverse of W.

On average that is the part of ℓ within the span. In the other rounds it plays a draw from the
metarounded point. Against solutions in the span, the regret grows as T^(2/3).
"""

from dataclasses import replace
from typing import ClassVar

import numpy as np
from scipy.linalg import null_space, qr
from scipy.sparse import csc_array, vstack

from metaround.arrays import Vector
from metaround.limits import MAX_DENSE_COORDINATES, require_at_most
from metaround.online.learner import Algorithm, Guarantee, Needs, UnsuitableError
from metaround.online.options import Count, OptionTypes, Positive
from metaround.online.parts.lotteries import pick
from metaround.online.parts.relaxed import GradientDescent
from metaround.online.parts.rounder import Rounder
from metaround.online.state import Saved, State
from metaround.oracle import CheckedOracle
from metaround.problem import ProblemOracle
from metaround.relaxation import Relaxation


class Bandit(Algorithm):
    name = "bandit"
    options: ClassVar[OptionTypes] = {"horizon": Count, "scale": Positive | None}
    feedback = "bandit"
    needs = Needs(relaxation=True, costs=True, nonnegative_solutions=True, nonnegative_losses=True)

    def __init__(
        self, oracle: ProblemOracle, seed: int, *, horizon: int = 1, scale: float | None = None
    ) -> None:
        super().__init__(oracle, seed)
        require_at_most(self.n, MAX_DENSE_COORDINATES, "Coordinates for 'bandit'")
        self.horizon = horizon  # The steps adapt to the scale, which so has no effect.
        self.basis = _spanner(self.oracle, self.rng)
        self._dual_basis = np.linalg.pinv(self.basis).T
        self.rounder = Rounder(oracle, self.oracle, "auto", None)
        self.descent = GradientDescent(
            _within_span(self.problem.relaxation, self.basis), 1.0, self.rounder.tolerance
        )
        self.rounder.try_on(self.descent.point)
        self.explored = -1  # The row of the basis that is played this round, if any.

    @classmethod
    def prefers_search(cls, default: ProblemOracle) -> bool:
        return True

    def guarantee(self) -> Guarantee:
        guarantee = self.rounder.guarantee("T^(2/3)")
        if len(self.basis) == self.n:
            return guarantee
        limit = "That is among the solutions that its first oracle answers span."
        return guarantee._replace(text=f"{guarantee.text} {limit}")

    def gamma(self, t: int) -> float:
        """The chance of exploring in round `t`."""
        return float(min(1.0, (len(self.basis) / max(t, self.horizon)) ** (1 / 3)))

    def decide(self) -> Vector:
        t, self.explored = self.rounds + 1, -1
        if self.rng.random() < self.gamma(t):
            self.explored = int(self.rng.integers(len(self.basis)))
            return np.array(self.basis[self.explored])
        choices = self.rounder.round(self.descent.point, t)
        return choices.solution(pick(choices.weights, self.rng.random()))

    def learn(self, loss: Vector) -> None:
        if self.explored >= 0:
            weight = len(self.basis) / self.gamma(self.rounds)
            self.descent.step(weight * (self.decision() @ loss) * self._dual_basis[self.explored])

    def state(self) -> State:
        return super().state() | {
            "descent": self.descent.state(),
            "rounder": self.rounder.state(),
            "_explored": self.explored,
        }

    def restore(self, saved: Saved) -> None:
        super().restore(saved)
        self.descent.restore(saved.part("descent"))
        self.rounder.restore(saved.part("rounder"))
        self.explored = saved.whole("_explored", least=-1)
        saved.require(self.explored < len(self.basis), "_explored")


def _spanner(oracle: CheckedOracle, rng: np.random.Generator) -> Vector:
    """Solutions, as rows, that give each answer to random losses with coefficients up to 2."""
    n = oracle.coordinates.n
    losses = rng.exponential(size=(4 * n, n)) ** 2
    # In half of them one coordinate is free, or even rewarded, which brings out rare solutions.
    losses[np.arange(2 * n), np.arange(2 * n) % n] = -n if oracle.declared.signed else 0.0
    answers = np.unique([oracle(loss) for loss in losses], axis=0)
    triangle, order = qr(answers.T, mode="r", pivoting=True)
    heights = np.abs(np.diagonal(triangle))
    chosen = order[: np.count_nonzero(heights > 1e-6 * heights[0])]
    if not len(chosen):
        raise UnsuitableError("The oracle only ever answers 0, so there is nothing to learn.")
    coefficients = answers @ np.linalg.pinv(answers[chosen])
    while np.abs(coefficients).max() > 2:  # Each swap at least doubles the volume.
        k, j = np.unravel_index(np.abs(coefficients).argmax(), coefficients.shape)
        chosen[j], row = k, coefficients[k] - (np.arange(len(chosen)) == j)
        coefficients -= np.outer(coefficients[:, j] / coefficients[k, j], row)
    return np.array(answers[chosen])


def _within_span(relaxation: Relaxation, basis: Vector) -> Relaxation:
    normals = null_space(basis, rcond=1e-9).T
    if not len(normals):
        return relaxation
    if (polytope := relaxation.polytope) is None:
        raise UnsuitableError(
            "The learner 'bandit' needs a polytope, or solutions that span all the coordinates."
        )
    normals[np.abs(normals) < 1e-12] = 0.0
    rows = csc_array(np.pad(normals, ((0, 0), (0, len(polytope.lower) - polytope.n))))
    return Relaxation.from_polytope(
        replace(
            polytope,
            matrix=vstack([polytope.matrix, rows], format="csc"),
            row_lower=np.pad(polytope.row_lower, (0, len(normals))),
            row_upper=np.pad(polytope.row_upper, (0, len(normals))),
            row_names=None,
        )
    )
