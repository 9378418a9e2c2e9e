"""What a lottery holds, and the certificate that follows from that alone."""

from collections.abc import Hashable
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from metaround.arrays import Mode, Stopped, Vector
from metaround.coordinates import Coordinates, Form
from metaround.errors import MetaroundError
from metaround.lazy import cached_property
from metaround.lottery.fairness import Fairness
from metaround.mixture import Mixture

EXACT = 1e-9
"""How near x an exact lottery's mean is, relative to 1 or to a larger entry."""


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
    """Whether the mean is held at most β·x ("cover"), at least β·x ("pack"), or at x ("exact")."""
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

    @property
    def is_exact(self) -> bool:
        """Whether the mean is x, to 1e-9 of the largest entry or of 1."""
        return self.error <= EXACT * max(1.0, float(np.abs(self.point).max()))

    @cached_property
    def beta(self) -> float:
        """The largest of ``mean / x``; in pack mode, the smallest; 1 for an exact lottery."""
        if self.mode == "exact" and self.is_exact:
            return 1.0
        positive = self.point > 0
        ratios = self.flat_mean[positive] / self.point[positive]
        if self.mode == "pack":
            return float(ratios.min()) if ratios.size else 1.0
        if self.flat_mean[~positive].any():
            return np.inf
        return float(ratios.max()) if ratios.size else 1.0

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
