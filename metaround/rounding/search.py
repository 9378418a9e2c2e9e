"""What every rounding method shares: the oracle, the pool, the best lottery, and when to stop.

Metarounding is this pair of linear programs over the solutions c (Fujita, Hatano and Takimoto):

    primal:  minimise β  subject to  Σ λ_c·c ≤ β·x,  Σ λ_c = 1,  λ ≥ 0
    dual:    maximise γ  subject to  ℓ·c ≥ γ for all c,  ℓ·x = 1,  ℓ ≥ 0

There are too many solutions to list. So a method keeps a *pool* of them, chooses a loss ℓ from
the pool, and asks the oracle for the next one. The code calls these symbols:

    β      `beta`
    λ      `weights`
    ℓ      `loss`
    x·ℓ    `distribution`, entry by entry. It sums to 1, and ``loss = distribution * scale``.
    ℓ·c    `cost`. As ℓ·x = 1, it is also the ratio of c to x under that loss.
    α      `worst_ratio`, the highest cost of an answer so far. It is at most the oracle's α.

A search has earned its guarantee once β is within a tolerance of the worst ratio.

A packing maximises β subject to Σ λ_c·c ≥ β·x. That is the same program with -β for β and
-ℓ for ℓ. So ``scale = sign / x``, and for a packing `beta`, `loss`, `cost` and `worst_ratio` are
all negated, here and in every method. Lower is always better. Users see ``sign * beta``.
"""

from collections.abc import Callable

import numpy as np

from metaround.arrays import Vector
from metaround.clock import OutOfTimeError, time_left
from metaround.mixture import Mixture
from metaround.oracle import CheckedOracle
from metaround.proofs import Budget
from metaround.rounding.pool import Pool, add, expand, mix, padded, rows
from metaround.rounding.run import Run
from metaround.rounding.tolerance import tolerance_of
from metaround.support import OnSupport

_TINY = 1e-3
"""The first loss treats smaller entries of x as if they were this large. That is dear enough."""


class StalledError(Exception):
    """A method cannot go on, for lack of precision."""


class _TargetReachedError(Exception):
    """Ends a method from wherever it reports."""


class Search:
    """One attempt to round the flat point `x`: to cover it if `sign` is 1, to pack it if -1.

    It works on the `n` coordinates where x is positive. The `run` hears of its progress and of
    how it ended. `reported` turns a β into the figure that the run is told.
    """

    def __init__(
        self,
        x: Vector,
        sign: float,
        oracle: CheckedOracle,
        eps: float,
        run: Run,
        target: float | None = None,
        reported: Callable[[float], float] = float,
    ) -> None:
        support = np.flatnonzero(x)
        self.n = len(support)
        self.sign = sign
        self.scale = sign / x[support]
        self.eps = eps
        self.run = run
        self.target = -np.inf if target is None else sign * target
        self.checked = oracle
        self.oracle = OnSupport(oracle, support, avoid=sign > 0)
        self.width = len(self.oracle.support)  # A packing's solutions may have more coordinates.
        self.pool = Pool.empty(512, 8 * padded(self.width))
        self.beta = np.inf  # Of the best lottery.
        self.worst_ratio = -np.inf
        self.bound = -np.inf  # No lottery has a lower β.
        self._reported = reported
        self._dense = np.zeros(padded(self.width))

    @property
    def x(self) -> Vector:
        """The positive entries of the point."""
        return 1 / np.abs(self.scale)

    @property
    def size(self) -> int:
        """The number of solutions in the pool."""
        return int(self.pool.size[0])

    @property
    def tolerance(self) -> float:
        """How far β may end above the worst ratio."""
        return tolerance_of(self.eps, self.beta, self.worst_ratio)

    @property
    def has_guarantee(self) -> bool:
        return bool(self.beta <= self.worst_ratio + self.tolerance + 1e-9 * abs(self.beta))

    def ask(self, distribution: Vector) -> tuple[int, float]:
        """Ask the oracle at ℓ = distribution / x. Return the answer's place in the pool and ℓ·c."""
        loss = self._loss(distribution)
        return self._take(self.oracle.price(loss), loss)

    def prove(self, distribution: Vector, cutoff: float, budget: Budget) -> tuple[int, float]:
        """As `ask`, for any solution that costs less than `cutoff`. It may raise the bound."""
        loss = self._loss(distribution)
        solution, bound = self.oracle.prove(loss, cutoff, budget)
        self.bound = max(self.bound, bound)
        return self._take(solution, loss)

    def _loss(self, distribution: Vector) -> Vector:
        loss = np.zeros(self.width)
        loss[: self.n] = distribution * self.scale
        return loss

    def _take(self, solution: Vector, loss: Vector) -> tuple[int, float]:
        self.pool = self.pool.with_room(self.width)
        cost = float(solution @ loss)
        self.worst_ratio = max(self.worst_ratio, cost)
        self._dense[: self.width] = solution
        return add(self.pool, self._dense), cost

    def distribution_of(self, loss: Vector) -> Vector:
        """x·ℓ for a solver's |ℓ|, made positive and to sum to 1, as `ask` takes it."""
        distribution = np.maximum(self.x * loss, 1e-300)
        distribution /= distribution.sum()
        return distribution

    def ratios(self, k: int) -> Vector:
        """c / x for solution k of the pool. Its product with a distribution is the cost."""
        return expand(self.pool, k, self.width)[: self.n] * self.scale

    def signed_solutions(self) -> Vector:
        """The pool as dense rows, negated for a packing. Their product with |ℓ| is the cost."""
        solutions: Vector = self.sign * self.pool.matrix(self.width).toarray()[:, : self.n]
        return solutions

    def offer(self, weights: Vector) -> None:
        """Keep this lottery over the first solutions of the pool if it is the best, and report."""
        lottery = np.zeros(self.size)
        lottery[: len(weights)] = np.maximum(weights, 0.0)
        lottery /= lottery.sum()
        mix(self.pool, lottery, self._dense)
        if (beta := self._beta_of(self._dense)) < self.beta:
            self.pool.best[: len(lottery)] = lottery
            self.beta = beta
        self.report()

    def report(self) -> None:
        """Tell the run, and end the method if the target or the time limit is reached."""
        if self.checked.declared.exact and time_left() > 0:  # A late answer may not be the best.
            self.bound = self.worst_ratio
        self.run.report(self._reported(self.sign * self.beta))
        if self.beta <= self.target:
            raise _TargetReachedError
        if time_left() <= 0:
            raise OutOfTimeError

    def solve(self, method: "Method") -> Mixture:
        """Find one solution, let `method` improve on it, and return the best lottery seen."""
        try:
            with self.run.may_be_cut_short(lambda: self.beta < np.inf):
                cost = self._start()
                self.report()
                # No method gets past an answer that is a multiple of x, unless by a proof.
                if self.beta - cost > self.tolerance / 2 or self.oracle.proves:
                    method(self)
                if not self.has_guarantee:
                    raise StalledError
        except StalledError:
            self.run.stopped = "stalled"
        except _TargetReachedError:
            if self.target > -np.inf:  # Otherwise x is 0, and any solution will do.
                self.run.stopped = "target"
        self.run.worst_ratio = self.sign * self.worst_ratio if self.n else None
        is_proven = self.n > 0 and self.bound > -np.inf
        self.run.bound = self.sign * self.bound + 0.0 if is_proven else None
        return self._best()

    def _start(self) -> float:
        """Start the lottery with the answer to an even distribution, and return its cost."""
        even = np.minimum(1 / (_TINY * np.abs(self.scale)), 1.0)
        _, cost = self.ask(even / even.sum())
        self.pool.best[0] = 1.0
        self.beta = self._beta_of(self._dense)
        return cost

    def _beta_of(self, mean: Vector) -> float:
        return float((mean[: self.n] * self.scale).max(initial=-np.inf))

    def _best(self) -> Mixture:
        """The best lottery, its likeliest solution first."""
        weights = self.pool.best[: self.size]
        kept = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)]
        solutions = self.oracle.lift(*rows(self.pool, kept, self.oracle.support))
        return Mixture(solutions, weights[kept] / weights.sum())


Method = Callable[[Search], None]
"""A rounding method. It calls `ask` and `offer` in turn, and returns when it can do no better."""
