"""Oracles for a model whose relaxation is not a polytope."""

import numpy as np

from metaround.arrays import Indices, Vector
from metaround.errors import MetaroundError
from metaround.oracle import Oracle, Routine
from metaround.relaxation import Polytope
from metaround.relaxation.conic_region import ConicRegion
from metaround.relaxation.region import Region


class ConicProgram(Routine):
    """Branch and bound on Clarabel, over the coordinates `support`, or over all."""

    def __init__(self, region: ConicRegion, exact: bool, support: Indices | None = None) -> None:
        self._region, self._exact = region, exact
        self._support = np.arange(region.n) if support is None else support

    def __call__(self, loss: Vector, /) -> Vector:
        return self._best(loss, thorough=True)

    def price(self, loss: Vector, /) -> Vector:
        return self._best(loss, thorough=False)

    def restrict(self, support: Indices) -> "ConicProgram":
        return ConicProgram(self._region, self._exact, self._support[support])

    def _best(self, loss: Vector, *, thorough: bool) -> Vector:
        region, cost = self._region, np.zeros(self._region.n)
        cost[self._support] = loss
        closed = np.setdiff1d(np.arange(region.n), self._support)
        solution = region.best_solution(cost, closed, exact=self._exact, thorough=thorough)
        return solution[self._support]


def conic_oracles(region: Region) -> tuple[Polytope, dict[str, Oracle]]:
    """The bounds of the region's columns, and its oracles."""
    if not isinstance(region, ConicRegion):
        raise MetaroundError("A Model needs a relaxation that was written in cvxpy.")
    exact = Oracle(ConicProgram(region, exact=True), 1.0, signed=True, costly=True)
    diving = Oracle(ConicProgram(region, exact=False), signed=True, costly=True)
    return region.box, {"exact": exact, "diving": diving, "search": diving}
