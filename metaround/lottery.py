"""The result of rounding: solutions, weights, and the certificate that follows from them."""

from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from metaround.arrays import Mode, Stopped, Vector
from metaround.coordinates import Coordinates, Form


@dataclass(frozen=True, eq=False, repr=False)
class Lottery:
    """A lottery over solutions: row k of `solutions` is drawn with probability ``weights[k]``.

    `point` is the flat point that was rounded, slack included. `worst_ratio` is the worst ratio
    of the oracle's cost to that point's cost among the calls made. `mean` and `beta` are
    computed from the solutions and weights, so they hold however the search ended.
    """

    point: Vector
    solutions: csr_array
    weights: Vector
    _: KW_ONLY
    coordinates: Coordinates
    form: Form
    mode: Mode = "cover"
    oracle_calls: int = 0
    stopped: Stopped = "converged"
    worst_ratio: float | None = None
    slack: float = 0.0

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
    def beta(self) -> float:
        """The largest of ``mean / x``; in pack mode, the smallest."""
        positive = self.point > 0
        load = self.flat_mean[positive] / self.point[positive]
        if self.mode == "pack":
            return float(load.min()) if load.size else 1.0
        if self.flat_mean[~positive].any():
            return np.inf
        return float(load.max()) if load.size else 1.0
