"""Solutions with weights: the form in which every part hands a lottery to another."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from metaround.arrays import Vector


class Mixture(NamedTuple):
    """Row k of `solutions` has the chance ``weights[k]``. The weights sum to 1."""

    solutions: csr_array
    weights: Vector

    @property
    def mean(self) -> Vector:
        mean: Vector = self.weights @ self.solutions
        return mean

    def solution(self, k: int) -> Vector:
        """Row k, as a dense vector."""
        start, end = self.solutions.indptr[k : k + 2]
        dense = np.zeros(self.solutions.shape[1])
        dense[self.solutions.indices[start:end]] = self.solutions.data[start:end]
        return dense

    def heaviest_first(self) -> "Mixture":
        if (np.diff(self.weights) <= 0).all():
            return self
        order = np.argsort(-self.weights, kind="stable")
        return Mixture(self.solutions[order], self.weights[order])


Decomposer = Callable[[Vector], Mixture | None]
"""Takes a flat point of the relaxation, right up to a solver's tolerance, and gives a mixture of
solutions with that mean, or None if it finds none."""
