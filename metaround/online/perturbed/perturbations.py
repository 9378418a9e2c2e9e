"""The four laws of noise, at width 1."""

from dataclasses import dataclass
from math import log, sqrt
from typing import Literal

import numpy as np

from metaround.arrays import Vector

Name = Literal["cube", "l1-exponential", "ball", "l2-exponential"]


@dataclass(frozen=True)
class Perturbation:
    """Noise in `n` dimensions: uniform if `bounded`, else with density exp(-norm).

    A `euclidean` law measures losses and solutions in L2; the others do so in L1.
    """

    n: int
    bounded: bool
    euclidean: bool

    @classmethod
    def named(cls, name: Name, n: int) -> "Perturbation":
        return cls(n, name in ("cube", "ball"), name in ("ball", "l2-exponential"))

    def sample(self, rng: np.random.Generator) -> Vector:
        if not self.euclidean:
            return 2 * rng.random(self.n) - 1 if self.bounded else rng.laplace(size=self.n)
        direction = rng.standard_normal(self.n)
        length = rng.random() ** (1 / self.n) if self.bounded else rng.gamma(self.n)
        noise: Vector = direction * (length / np.linalg.norm(direction))
        return noise

    def width(self, eps: float) -> float:
        """The width that the paper's theorems take for `eps`."""
        return (1 if self.bounded else 2) / eps

    @property
    def reach(self) -> float:
        """A bound on the noise's mean size: its L2 norm if `euclidean`, else its largest entry."""
        if self.bounded:
            return 1.0
        return self.n if self.euclidean else 1 + log(self.n)

    @property
    def sensitivity(self) -> float:
        """Twice the most variation distance that a shift of norm 1 can make."""
        if not self.euclidean:
            return 1.0
        return sqrt(self.n) if self.bounded else 1 / sqrt(self.n)
