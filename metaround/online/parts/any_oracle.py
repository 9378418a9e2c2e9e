"""What the learners for any approximation oracle share: the extended oracle, and their scales."""

from math import sqrt
from typing import ClassVar

import numpy as np
from scipy.sparse import csr_array

from metaround.arrays import Vector
from metaround.errors import MetaroundError
from metaround.mixture import Mixture
from metaround.online.learner import Needs, UnsuitableError
from metaround.online.options import Count, OptionTypes, Positive
from metaround.online.parts.drawing import Drawing
from metaround.online.parts.lotteries import Listed
from metaround.online.parts.searching import Searcher, Use
from metaround.online.state import Saved, State
from metaround.online.wording import ratio_text
from metaround.problem import Problem, ProblemOracle

_NEGLIGIBLE = 1e-9  # A solution with less weight leaves the lottery.


class AnyOracle(Drawing):
    """Gradient descent that projects through the oracle, and so needs no relaxation.

    `alpha` is the oracle's ratio. `radius` bounds the length of a solution; by default it comes
    from the relaxation, or failing that from the longest answer so far. `scale` bounds a loss and
    `horizon` the rounds. They need not be given, and grow when they are passed.
    """

    options: ClassVar[OptionTypes] = {
        "lazy": bool,
        "alpha": Positive | None,
        "radius": Positive | None,
        "scale": Positive | None,
        "horizon": Count | None,
    }
    point: Vector
    mixture: Mixture
    """The lottery that is played for the point."""

    def __init__(
        self,
        oracle: ProblemOracle,
        seed: int,
        *,
        lazy: bool = False,
        alpha: float | None = None,
        radius: float | None = None,
        scale: float | None = None,
        horizon: int | None = None,
    ) -> None:
        self._direct = oracle.exact and oracle.signed
        self.needs = Needs(
            nonnegative_solutions=not self._direct, nonnegative_losses=not self._direct
        )
        super().__init__(oracle, seed, lazy)
        self._searcher = Searcher(oracle, self.oracle, Use.DECISIONS)
        ratio = alpha or oracle.ratio or oracle.relax_ratio
        if ratio is None:
            raise UnsuitableError(
                f"The learner {self.name!r} needs the oracle's ratio. Declare it, or give alpha=."
            )
        if alpha is not None and self.sign * (alpha - 1) < 0:
            side = "least 1 for costs" if self.sign > 0 else "most 1 for gains"
            raise MetaroundError(f"alpha is {alpha:g}, but an oracle's ratio is at {side}.")
        self.alpha = ratio
        self.stretch = max(ratio, 1.0)  # The α of the papers' step sizes, which is 1 for gains.
        known = radius or _longest(self.problem)
        self.radius = known or 1.0
        self._radius_grows = known is None
        self.gradient_bound = (scale or 0.0) * sqrt(self.n)
        self._horizon = horizon or 1

    def promise_growth(self, growth: str) -> None:
        among = " no longer than the oracle's answers" if self._radius_grows else ""
        self.promise(
            f"The expected α-regret against every fixed solution{among}, for "
            f"α = {ratio_text(self.alpha, 4)}, grows at most as {growth}.",
            self.alpha,
        )

    @property
    def horizon(self) -> int:
        """The given horizon, doubled until it holds the rounds so far."""
        return self._horizon << ((max(self.rounds, 1) - 1) // self._horizon).bit_length()

    def extended(self, direction: Vector, cutoff: float = -np.inf) -> tuple[Vector, Vector]:
        """A solution, and a point that is never better than it yet has the ratio in `direction`.

        The oracle answers for the entries of the sign that it takes. A step as long as any
        solution answers for the others. With a `cutoff`, any point that costs less will do, and
        the ratio is needed only to show that there is none. The search then spares the MIP solver.
        """
        if self._direct and cutoff > -np.inf:
            solution = self._searcher.below(direction + 0.0, cutoff)
            return self._measured(solution), solution
        own = direction if self._direct else self.sign * np.maximum(self.sign * direction, 0.0)
        solution, other = self._measured(self.oracle(own + 0.0)), direction - own
        length = sqrt(other @ other)
        if length == 0:
            return solution, solution
        return solution, solution - self.stretch * self.radius / length * other

    def _measured(self, solution: Vector) -> Vector:
        if self._radius_grows:
            self.radius = max(self.radius, sqrt(solution @ solution))
        return solution

    def first_solution(self) -> Vector:
        solution = self.extended(np.full(self.n, self.sign))[0]
        self.keep(Mixture(csr_array(solution[None]), np.ones(1)))
        return solution

    def gradient(self, loss: Vector) -> Vector:
        """The loss over the bound on its length."""
        self.gradient_bound = max(self.gradient_bound, sqrt(loss @ loss))
        return loss / (self.gradient_bound or 1.0)

    def end_round(self, loss: Vector) -> None:
        self._searcher.reset()
        super().end_round(loss)

    def lottery(self) -> Listed:
        return Listed(self.mixture)

    def keep(self, mixture: Mixture) -> None:
        """Make this the lottery, with equal solutions merged."""
        _, first, group = np.unique(Listed(mixture).keys, return_index=True, return_inverse=True)
        merged = np.bincount(group, mixture.weights)
        used = merged > _NEGLIGIBLE
        self.mixture = Mixture(mixture.solutions[first[used]], merged[used] / merged[used].sum())

    def state(self) -> State:
        solutions, weights = self.mixture
        return super().state() | {
            "point": self.point,
            "radius": self.radius,
            "gradient_bound": self.gradient_bound,
            "_shares": weights,
            "_starts": solutions.indptr.astype(np.int32, copy=False),
            "_index": solutions.indices.astype(np.int32, copy=False),
            "_value": solutions.data,
        }

    def restore(self, saved: Saved) -> None:
        super().restore(saved)
        self.point = saved.array("point", self.n)
        self.radius, self.gradient_bound = saved.number("radius"), saved.number("gradient_bound")
        saved.require(self.radius > 0, "radius")
        weights = saved.array("_shares")
        saved.require(abs(weights.sum() - 1) < 1e-6, "_shares")
        index, starts = (saved.array(key, dtype=np.int32) for key in ("_index", "_starts"))
        solutions = csr_array((saved.array("_value"), index, starts), shape=(len(weights), self.n))
        solutions.check_format()
        self.mixture = Mixture(solutions, weights)


def _longest(problem: Problem) -> float | None:
    """A bound on the length of a solution, from a polytope whose coordinates are bounded."""
    if (polytope := problem.polytope) is None:
        return None
    lower, upper = polytope.lower[: problem.n], polytope.upper[: problem.n]
    if not (np.isfinite(lower).all() and np.isfinite(upper).all()):
        return None
    # Between its bounds, a square lies under its chord.
    farthest = problem.relaxation.minimize(-(lower + upper))
    return sqrt(max((lower + upper) @ farthest - lower @ upper, 0.0)) or None
