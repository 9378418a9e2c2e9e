"""What a lottery holds, and the certificate that follows from that alone."""

from collections.abc import Hashable
from dataclasses import KW_ONLY, dataclass
from math import isfinite
from typing import Any

import numpy as np
from numpy.linalg import norm
from scipy.sparse import csr_array

from metaround.arrays import Mask, Mode, Stopped, Vector
from metaround.coordinates import Coordinates, Form
from metaround.errors import MetaroundError
from metaround.lazy import cached_property
from metaround.lottery.fairness import Fairness
from metaround.mixture import Mixture

EXACT = 1e-9
"""How near x an exact lottery's mean is, relative to 1 or to a larger entry."""

PROOF_NOISE = 1e-6
"""How far a solver's tolerance can carry a bound past the lottery that attains it."""


@dataclass(frozen=True, eq=False, repr=False)
class LotteryFacts:
    """The part of `Lottery` that drawing, checking, showing and saving all read."""

    point: Vector
    """The flat point that was rounded, slack included."""
    solutions: csr_array
    """A sparse matrix with a row for each solution."""
    weights: Vector
    """The chance of each solution."""
    _: KW_ONLY
    coordinates: Coordinates
    form: Form
    mode: Mode = "cover"
    """Where the mean is held: at most β·x ("cover"), at least β·x ("pack"), at x ("exact"), or as
    near to x as it can be ("nearest")."""
    bound: float | None = None
    """The best `beta` that any lottery could have, as far as is proven; None if nothing is.

    No cover has a lower β, and no packing a higher one. In nearest mode it bounds `distance`
    instead: no lottery's mean is nearer to x. Exact and fair lotteries have no bound.
    """
    tight: bool = False
    """Whether the mean was made equal to β·x. A cover's mean stops at the upper bounds."""
    oracle_calls: int = 0
    """How often the oracle was asked."""
    stopped: Stopped = "converged"
    """Why the search ended: "converged", "target", "time_limit", "interrupted" or "stalled"."""
    worst_ratio: float | None = None
    """The worst ratio of the oracle's cost to that of `point`, among the calls made."""
    slack: float = 0.0
    """What was added to each entry of the given x."""
    moved: float = 0.0
    """The most that an entry of the given x was changed, to make it attainable."""
    fairness: Fairness | None = None
    """To whom a lottery from `fair` is fair, and whether that is proven."""
    loaded: bool = False
    """Whether it came from a file. What is not computed from the solutions is then a claim."""

    def __post_init__(self) -> None:
        for array in (self.point, self.weights, self.solutions.data):
            array.setflags(write=False)
        if self.bound is not None:
            object.__setattr__(self, "bound", self._tenable(self.bound))

    def _tenable(self, bound: float) -> float | None:
        """`bound` without a solver's noise, or None if this very lottery disproves it."""
        if self.mode == "exact" or not isfinite(bound):
            return None
        reached = self.objective
        beaten_by = reached - bound if self.mode == "pack" else bound - reached
        if beaten_by > PROOF_NOISE * max(reached, EXACT):
            return None
        return reached if beaten_by > 0 else max(float(bound), 0.0)

    @property
    def objective(self) -> float:
        """What `bound` bounds: `distance` in nearest mode, and otherwise `beta`."""
        return self.distance if self.mode == "nearest" else self.beta

    @property
    def x(self) -> Any:
        """The point that was rounded, in the container in which it came."""
        return self.form(self.point)

    @cached_property
    def flat_mean(self) -> Vector:
        mean: Vector = self.weights @ self.solutions
        mean.setflags(write=False)
        return mean

    @property
    def mean(self) -> Any:
        """The expected solution, in the container in which x came."""
        return self.form(self.flat_mean)

    @cached_property
    def error(self) -> float:
        """The largest difference between the mean and x."""
        return float(np.abs(self.flat_mean - self.point).max())

    @cached_property
    def distance(self) -> float:
        """The Euclidean distance from the mean to x."""
        return float(norm(self.flat_mean - self.point))

    @property
    def is_exact(self) -> bool:
        """Whether the mean is x, to 1e-9 of the largest entry or of 1."""
        return self.error <= EXACT * max(1.0, float(np.abs(self.point).max()))

    @cached_property
    def beta(self) -> float:
        """The largest of ``mean / x``; in pack mode, the smallest; 1 for an exact lottery.

        Nearest mode does not seek a good β. It is that of a cover there, so mean ≤ β·x holds. It
        is infinite if the mean is not 0 wherever x is, or if x has a negative entry.
        """
        if self.mode in ("exact", "nearest") and self.is_exact:
            return 1.0
        if self.mode == "nearest" and (self.point < 0).any():
            return np.inf
        positive = self.point > 0
        ratios = self.flat_mean[positive] / self.point[positive]
        if self.mode == "pack":
            return float(ratios.min()) if ratios.size else 1.0
        if self.flat_mean[~positive].any():
            return np.inf
        return float(ratios.max()) if ratios.size else 1.0

    @cached_property
    def off_beta(self) -> Mask:
        """Where the mean is not β·x, to 1e-9 of that entry or of 1. β must be finite."""
        multiple = self.beta * self.point
        return np.abs(self.flat_mean - multiple) > EXACT * np.maximum(multiple, 1.0)

    @property
    def is_tight(self) -> bool:
        """Whether the mean is β·x, except where all of a cover's solutions have the same entry."""
        if self.mode not in ("cover", "pack") or not isfinite(self.beta):
            return False
        if self.mode == "pack" or not self.off_beta.any():
            return not self.off_beta.any()
        highest = self.solutions.max(axis=0).toarray().ravel()
        below_highest = highest - self.flat_mean > EXACT * np.maximum(highest, 1.0)
        return not (self.off_beta & below_highest).any()

    @property
    def _fairness(self) -> Fairness:
        if self.fairness is None:
            raise MetaroundError("Only a lottery from `fair` has people. Use this one's mean.")
        return self.fairness

    @cached_property
    def flat_chances(self) -> Vector:
        shares = self._fairness.shares
        return self.flat_mean if shares is None else shares @ self.flat_mean

    @property
    def chances(self) -> Any:
        """What each person of a fair lottery can expect: by name, if they have names."""
        people = self._fairness.people
        if people.named:
            return dict(zip(people.names, self.flat_chances.tolist(), strict=True))
        return self.flat_chances.reshape(people.shape)

    @property
    def unreachable(self) -> list[Hashable]:
        """The people of a fair lottery who get nothing from any solution."""
        return [self._fairness.people.names[i] for i in self._fairness.left_out.tolist()]

    @property
    def worst_chance(self) -> float:
        """The lowest chance, the unreachable aside; for a burden, the highest."""
        chances = np.delete(self.flat_chances, self._fairness.unreachable)
        if not chances.size:
            return 0.0
        return float(chances.max() if self._fairness.burden else chances.min())

    def flat_solution(self, row: int) -> Vector:
        return Mixture(self.solutions, self.weights).solution(range(len(self.weights))[row])

    def chosen(self, row: int) -> dict[Hashable, float]:
        """The entries of solution `row` that are not 0, by name."""
        row, names = range(len(self.weights))[row], self.coordinates.names
        span = slice(*self.solutions.indptr[row : row + 2])
        index, value = self.solutions.indices[span].tolist(), self.solutions.data[span].tolist()
        return {names[i]: amount for i, amount in zip(index, value, strict=True)}
