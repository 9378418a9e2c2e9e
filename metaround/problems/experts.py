"""Prediction with expert advice: choose one of n."""

from collections.abc import Hashable, Iterable
from numbers import Integral
from typing import Any, Literal

import numpy as np
from scipy.sparse import csr_array

from metaround.arrays import Vector
from metaround.coordinates import Coordinates
from metaround.errors import MetaroundError
from metaround.limits import require_list
from metaround.mixture import Mixture
from metaround.oracle import Oracle, Routine
from metaround.problem import Problem
from metaround.relaxation import Polytope, Relaxation


class BestExpert(Routine):
    """Picks the least loss; of equal ones, the first."""

    def __call__(self, loss: Vector, /) -> Vector:
        solution = np.zeros(len(loss))
        solution[loss.argmin()] = 1.0
        return solution

    def many(self, losses: Vector) -> tuple[Vector, Any, Any]:
        ones = np.ones(len(losses), np.int32)
        return ones.astype(np.float64), losses.argmin(axis=1).astype(np.int32), ones


class Experts(Problem):
    """Choose one of n experts. Each is a coordinate, so a solution is a unit vector.

    The relaxation is their hull, so every point of it has an exact lottery:

        x >= 0,  sum of x = 1

    The one oracle, "exact", takes the least loss.

    Parameters
    ----------
    experts
        Their number, or their names.
    sense
        With "max", the numbers that you give are gains.

    Raises
    ------
    MetaroundError
        If there is no expert, or two have the same name.

    Examples
    --------
    >>> experts = Experts(["bus", "train", "bike"])
    >>> experts.chosen(experts.oracle()([30, 20, 25]))
    {'train': 1.0}
    """

    def __init__(
        self, experts: int | Iterable[Hashable], *, sense: Literal["min", "max"] = "min"
    ) -> None:
        if isinstance(experts, Integral):
            coordinates = Coordinates(int(experts))
        elif isinstance(experts, Iterable) and not isinstance(experts, str):
            names = require_list(experts, "The experts")
            coordinates = Coordinates(len(names), names)
        else:
            raise MetaroundError(f"Give the number of experts or their names, not {experts!r}.")
        simplex = Polytope.of(
            np.ones((1, coordinates.n)), 1, 1, row_names=["one expert"], row_kind="the choice of"
        )
        super().__init__(
            Oracle(BestExpert(), 1.0, 1.0, True, name="exact"),
            Relaxation.from_polytope(simplex),
            names=coordinates,
            sense=sense,
            mode="exact",
        )
        self.decomposer = self.decompose

    def decompose(self, x: Vector) -> Mixture:
        """Give each expert its entry of the flat point `x` as its weight."""
        used = np.flatnonzero(x > 0).astype(np.int32)
        parts = (np.ones(len(used)), used, np.arange(len(used) + 1, dtype=np.int32))
        weights = x[used]
        return Mixture(csr_array(parts, shape=(len(used), self.n)), weights / weights.sum())
