"""Euclidean and entropic projections onto a polytope, each warm from the last."""

import numpy as np

from metaround.arrays import Vector
from metaround.errors import MetaroundError
from metaround.lazy import cached_property
from metaround.polytope import Polytope
from metaround.relaxation.ascent import SparseRows, ascend
from metaround.relaxation.region import Projector
from metaround.solvers.clarabel import Accuracy, is_solved
from metaround.solvers.highs import LinearSolver
from metaround.solvers.quadratic import QuadraticSolver

_SWEEPS = 400  # About the cost of a call to Clarabel.


class _AscentProjector(Projector):
    """Starts each projection from the last one's `multipliers`, of which each row has one."""

    multipliers: Vector

    def memory(self) -> Vector:
        return self.multipliers.copy()

    def resume(self, memory: Vector) -> None:
        if len(memory) == len(self.multipliers):
            self.multipliers = memory.copy()
        elif len(self.multipliers):
            raise ValueError(f"_multipliers has {len(memory)} entries, not {len(self.multipliers)}")


class EuclideanProjector(_AscentProjector):
    """The point of a polytope that is nearest to y.

    Dual ascent answers when it meets every row to within `tolerance`. Otherwise Clarabel does, as
    it always does for a polytope with auxiliary columns, which have no part in the distance.
    """

    def __init__(self, polytope: Polytope, tolerance: float = 1e-10) -> None:
        self.polytope = polytope
        self.multipliers = np.zeros(len(polytope.row_lower))
        self._rows = _rows_of(polytope, tolerance)
        if (polytope.lower > polytope.upper).any() or (
            polytope.row_lower > polytope.row_upper
        ).any():
            _require_points(polytope)

    def __call__(self, y: Vector, /) -> Vector:
        polytope, x = self.polytope, np.empty(len(y))
        if not polytope.has_auxiliaries and ascend(
            self._rows, y, self.multipliers, x, _SWEEPS, False
        ):
            return x
        self.multipliers[:] = 0.0
        z, duals = self._interior_point(y)
        if not polytope.has_auxiliaries:
            # An interior point only approaches the faces; a few sweeps from there reach them.
            self.multipliers[:] = duals
            if ascend(self._rows, y, self.multipliers, x, _SWEEPS // 10, False):
                return x
            self.multipliers[:] = duals
        z = np.clip(z, polytope.lower, polytope.upper)
        if not np.isfinite(z).all() or polytope.broken_row(z, 1e-6):
            _require_points(polytope)
            raise MetaroundError("The projection failed. Bring the model's numbers nearer to 1.")
        return z[: polytope.n]

    @cached_property
    def _quadratic(self) -> QuadraticSolver:
        return QuadraticSolver(self.polytope)

    def _interior_point(self, y: Vector) -> tuple[Vector, Vector]:
        """All the columns of the projection, and the rows' multipliers, from Clarabel."""
        auxiliaries = (0, len(self.polytope.lower) - len(y))
        size = max(1.0, float(np.abs(y).max()))
        answer = self._quadratic.solve(
            np.pad(np.ones(len(y)) / size, auxiliaries),
            np.pad(-y / size, auxiliaries),
            Accuracy(gap=1e-12, feasibility=1e-10),
        )
        if not is_solved(answer):
            _require_points(self.polytope)
            raise MetaroundError(f"The projection failed: Clarabel reports {answer.status}.")
        return np.array(answer.x), size * self._quadratic.multipliers(answer)


class EntropicProjector(_AscentProjector):
    """The x of a polytope with least ``sum(x * log(x / y) - x)``, given the logarithm of y.

    The polytope has no auxiliary columns, and its negative part is left out.
    """

    def __init__(self, polytope: Polytope, tolerance: float) -> None:
        self.multipliers = np.zeros(len(polytope.row_lower))
        self._rows = _rows_of(polytope, tolerance)
        self._nearest = EuclideanProjector(polytope, tolerance)

    def __call__(self, log_y: Vector, /) -> Vector:
        x = np.empty(len(log_y))
        if ascend(self._rows, log_y, self.multipliers, x, _SWEEPS, True):
            return x
        # Ascent crawls where the rows force a coordinate to 0, so end with a straight step.
        if not (np.abs(self.multipliers) < 1e12).all():
            self.multipliers[:] = 0.0
        self._nearest.multipliers[:] = 0.0
        return self._nearest(np.minimum(x, 1e12))


def _rows_of(polytope: Polytope, tolerance: float) -> SparseRows:
    matrix = polytope.matrix.tocsr()
    matrix.eliminate_zeros()
    squares = matrix.power(2).sum(axis=1)
    sides = np.abs([polytope.row_lower, polytope.row_upper])
    side = np.where(np.isfinite(sides), sides, 0.0).max(axis=0)
    typical = np.sqrt(squares / np.maximum(np.diff(matrix.indptr), 1))
    return SparseRows(
        *(matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32), matrix.data),
        *(polytope.row_lower, polytope.row_upper),
        tolerance * np.maximum(side, np.clip(typical, 1e-12, 1.0)),
        *(squares, polytope.lower, polytope.upper),
    )


def _require_points(polytope: Polytope) -> None:
    """Raise InfeasibleError if the polytope is empty."""
    LinearSolver(polytope).minimize(np.zeros(polytope.n))
