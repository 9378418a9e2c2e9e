"""Oracles for a model whose relaxation is not a polytope."""

from metaround.arrays import Vector
from metaround.clock import time_left
from metaround.errors import InfeasibleError, MetaroundError
from metaround.oracle import Oracle, Routine
from metaround.relaxation import Polytope
from metaround.relaxation.conic import MAX_NODES, ConicRegion
from metaround.relaxation.region import Region


class ConicProgram(Routine):
    """Branch and bound on Clarabel: to the end, or for a few nodes past the first solution."""

    def __init__(self, region: ConicRegion, *, exact: bool) -> None:
        self._region = region
        self._exact = exact

    def __call__(self, loss: Vector, /) -> Vector:
        z, proved = self._region.whole_minimum(loss, nodes=MAX_NODES if self._exact else 8)
        if z is None and proved:
            self._region.minimize(loss)  # Raises if fractions do not help either.
            raise InfeasibleError(
                "The model is infeasible: fractional values meet its constraints, but no whole "
                "numbers do."
            )
        if z is None or (self._exact and not proved and time_left() > 0):
            raise MetaroundError(
                f"Branch and bound did not settle this conic model in {MAX_NODES:,} nodes. Use "
                "the diving oracle, or a heuristic of your own."
            )
        return z[: len(loss)]


def conic_oracles(region: Region) -> tuple[Polytope, dict[str, Oracle]]:
    """The bounds of the region's columns, and its oracles."""
    if not isinstance(region, ConicRegion):
        raise MetaroundError("A Model needs a relaxation that was written in cvxpy.")
    return region.box, {
        "exact": Oracle(ConicProgram(region, exact=True), 1.0, signed=True, costly=True),
        "diving": Oracle(ConicProgram(region, exact=False), signed=True, costly=True),
    }
