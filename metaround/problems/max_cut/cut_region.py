"""The semidefinite relaxation of maximum cut, as a convex set over the edges."""

from collections.abc import Callable
from typing import Any

import numpy as np

from metaround.arrays import Indices, Vector
from metaround.feasibility import CONE_TOLERANCE
from metaround.lazy import cached_property
from metaround.online.learner import UnsuitableError
from metaround.problems.max_cut.semidefinite import LowRankSolver
from metaround.relaxation import Relaxation
from metaround.relaxation.region import Projector, Region

# A general solver's time grows as the sixth power of the nodes, and learners project every round.
_TESTED_NODES, _PROJECTED_NODES = 40, 20


class CutRegion(Region):
    """The points (1 - X_uv) / 2 over the edges uv, for positive semidefinite X with diagonal 1.

    It minimises in low rank at any size. It projects and tests through cvxpy, on small graphs.
    """

    def __init__(self, solver: LowRankSolver) -> None:
        self._solver = solver
        self.n, self._size = len(solver.edges.tails), len(solver.edges.nodes)

    def __reduce__(self) -> tuple[Any, ...]:
        return CutRegion, (self._solver,)

    def to_cvxpy(self) -> tuple[Any, list[Any]]:
        import cvxpy as cp

        edges = self._solver.edges
        y, gram = cp.Variable(len(edges.tails)), cp.Variable((len(edges.nodes),) * 2, PSD=True)
        return y, [cp.diag(gram) == 1, y == (1 - gram[edges.tails, edges.heads]) / 2]

    @cached_property
    def _conic(self) -> Region:
        return Relaxation(*self.to_cvxpy()).region

    def solver(self) -> LowRankSolver:
        return self._solver

    def optimum(self, cost: Vector, closed: Indices) -> Vector:
        return self._solver.uncut(closed).minimize(cost)

    def projector(self) -> Projector:
        if self._size > _PROJECTED_NODES:
            raise UnsuitableError(
                f"Projecting on the relaxation of a cut takes too long above {_PROJECTED_NODES} "
                "nodes. Use a learner that needs only the oracle, such as 'fll'."
            )
        return self._conic.projector()

    def violation(self, x: Vector, describe: Callable[[int], str], tolerance: float) -> str | None:
        """On a large graph, only the bounds are tested."""
        i = int(np.abs(x - 0.5).argmax())
        if abs(x[i] - 0.5) > 0.5 + tolerance:
            return f"{describe(i)} comes to {x[i]:.9g}, but must be between 0 and 1"
        small = self._size <= _TESTED_NODES
        return self._conic.violation(x, describe, tolerance) if small else None

    def fault(self, c: Vector, describe: Callable[[int], str]) -> str | None:
        """No coordinate is declared whole."""
        return self.violation(c, describe, CONE_TOLERANCE)

    def polished(self, c: Vector) -> Vector:
        return np.rint(c) + 0.0
