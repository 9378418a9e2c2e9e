"""Learners that see only part of each loss: the chosen coordinates, or their total."""

from dataclasses import replace
from math import sqrt
from typing import Any

import numpy as np
from scipy.linalg import null_space, qr
from scipy.sparse import csc_array, vstack

from metaround.arrays import Vector
from metaround.coordinates import as_floats, keys_of
from metaround.errors import MetaroundError, UnsuitableError
from metaround.limits import MAX_DENSE_COORDINATES, MAX_LOSS, require_at_most
from metaround.online.learner import Needs
from metaround.online.learners.descent import EntropicDescent, GradientDescent
from metaround.online.learners.drawing import Choices, Drawing, pick
from metaround.online.learners.metarounded import Rounder, Rounding
from metaround.online.registry import Count, Positive
from metaround.oracle import CheckedOracle
from metaround.problem import ProblemOracle
from metaround.relaxation import Relaxation

_NEEDS = Needs(relaxation=True, costs=True, nonnegative_solutions=True, nonnegative_losses=True)


class SemiBandit(Rounding, Drawing):
    """Sees the losses only where its decision is not 0; the rest may be left out, or NaN.

    It divides each loss seen by the lottery's mean there, and runs entropic descent on that. For
    0/1 solutions and losses up to 1, the expected cost is at most beta times the optimum and the
    slack's cost, plus ``(beta + 1) sqrt(H n T)``, with H the `range` of the descent.
    """

    name, feedback, needs = "semi-bandit", "semi-bandit", _NEEDS
    _saved = ("descent", "rounder")

    def __init__(
        self,
        oracle: ProblemOracle,
        seed: int,
        *,
        size: Positive | None = None,
        scale: Positive | None = None,
        horizon: Count = 1,
    ) -> None:
        super().__init__(oracle, seed, lazy=False)
        self.expected_cost = None  # That would take the losses that it does not see.
        self.horizon = horizon
        self.rounder = Rounder(self.problem, self.oracle, "auto", None)
        self.descent = EntropicDescent(self.problem.relaxation, self.rounder.tolerance, size, scale)
        self.rounder.try_on(self.descent.point)

    def _read(self, given: Any) -> Vector:
        coordinates = self.problem.coordinates
        keys, values = keys_of(given), as_floats(given, "The loss")
        if keys is not None and values.size == len(keys):
            named, values = values.ravel(), np.full(self.n, np.nan)
            values[coordinates.positions_of(given, "The loss", complete=False)] = named
        if values.shape in (coordinates.shape, (self.n,)):
            values = np.where(self._current() != 0, values.ravel(), 0.0)
            self.require_usable(values, "The loss")
        return super()._read(values)

    def _lottery(self) -> Choices:
        return self.rounder.round(self.descent.point, self.rounds + 1)

    def _learn(self, loss: Vector) -> None:
        assert self.mean is not None
        decision, descent = self._current(), self.descent
        seen, estimate = np.flatnonzero(decision), np.zeros(self.n)
        estimate[seen] = decision[seen] * loss[seen] / self.mean[seen]
        descent.scale = max(descent.scale, float(loss[seen].max(initial=0.0)))
        rate = sqrt(descent.range / (self.n * max(self.rounds + 1, self.horizon)))
        descent.step(estimate, rate / (descent.scale or 1.0))


class Bandit(Rounding):
    """Sees only what its decision cost in all; `update` takes that number.

    With probability ``(d / t)^(1/3)`` it explores, by playing one of d solutions that span the
    oracle's answers, and that round's cost estimates the whole loss. Otherwise it metarounds the
    point of gradient descent. Against solutions in that span, the regret grows as ``T^(2/3)``.
    """

    name, feedback, needs = "bandit", "bandit", _NEEDS
    _saved = ("descent", "rounder", "_explored")
    _signed = ("_explored",)

    def __init__(
        self, oracle: ProblemOracle, seed: int, *, horizon: Count = 1, scale: Positive | None = None
    ) -> None:
        super().__init__(oracle, seed)
        require_at_most(self.n, MAX_DENSE_COORDINATES, "Coordinates for 'bandit'")
        self.horizon = horizon  # The steps adapt to the scale, which so has no effect.
        self.basis = _spanner(self.oracle, self.rng)
        self._dual_basis = np.linalg.pinv(self.basis).T
        self.rounder = Rounder(self.problem, self.oracle, "auto", None)
        self.descent = GradientDescent(
            _within_span(self.problem.relaxation, self.basis), 1.0, self.rounder.tolerance
        )
        self.rounder.try_on(self.descent.point)
        self._explored = -1

    @property  # type: ignore[misc]
    def guarantee(self) -> str:
        promise = self.rounder.promise("T^(2/3)")
        if len(self.basis) < self.n:
            return f"{promise} That is among the solutions that its first oracle answers span."
        return promise

    def _is_sound(self) -> bool:
        return self._explored < len(self.basis)

    def _exploration(self, t: int) -> float:
        return float(min(1.0, (len(self.basis) / max(t, self.horizon)) ** (1 / 3)))

    def _read(self, given: Any) -> Vector:
        total = as_floats(given, "The cost")
        if total.ndim:
            return super()._read(given)
        if not 0 <= total <= MAX_LOSS:
            raise MetaroundError(f"The cost is {total}; it must be finite, from 0 to {MAX_LOSS:g}.")
        decision, loss = self._current(), np.zeros(self.n)
        if decision.any():  # Any loss with this total will do.
            loss[decision.argmax()] = total / decision.max()
        return super()._read(loss)

    def _decide(self) -> Vector:
        t, self._explored = self.rounds + 1, -1
        if self.rng.random() < self._exploration(t):
            self._explored = int(self.rng.integers(len(self.basis)))
            return np.array(self.basis[self._explored])
        choices = self.rounder.round(self.descent.point, t)
        return choices.solution(pick(choices.weights, self.rng.random()))

    def _learn(self, loss: Vector) -> None:
        if self._explored >= 0:
            weight = len(self.basis) / self._exploration(self.rounds)
            self.descent.step(weight * (self._current() @ loss) * self._dual_basis[self._explored])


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
