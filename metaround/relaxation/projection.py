"""Euclidean and entropic projections onto a polytope, each warm from the last."""

import numpy as np
from scipy.sparse import csc_array, diags_array, eye_array, vstack

from metaround.arrays import Vector
from metaround.errors import MetaroundError
from metaround.lazy import cached_property
from metaround.polytope import Polytope
from metaround.relaxation.ascent import Rows, ascend
from metaround.solvers.highs import LinearSolver

_SWEEPS = 400  # About the cost of a call to Clarabel.


class EuclideanProjector:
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
    def _cone_form(self) -> tuple[csc_array, Vector, int, csc_array]:
        """Rows and bounds as ``matrix @ z <= side``, equations first, and the map of the duals."""
        polytope = self.polytope
        rows = vstack([polytope.matrix, eye_array(len(polytope.lower))], format="csr")
        lower = np.concatenate([polytope.row_lower, polytope.lower])
        upper = np.concatenate([polytope.row_upper, polytope.upper])
        equal, each = lower == upper, eye_array(len(lower), format="csr")
        above, below = np.isfinite(upper) & ~equal, np.isfinite(lower) & ~equal
        pick = vstack([each[equal], each[above], -each[below]], format="csc")
        side = np.concatenate([upper[equal], upper[above], -lower[below]])
        back = -pick[:, : len(polytope.row_lower)].T
        return csc_array(pick @ rows), side, int(equal.sum()), back

    def _interior_point(self, y: Vector) -> tuple[Vector, Vector]:
        from metaround.solvers.clarabel import is_solved, linear_cones, solve_cones

        matrix, side, equations, back = self._cone_form
        extra, size = np.zeros(matrix.shape[1] - len(y)), max(1.0, float(np.abs(y).max()))
        squares = diags_array(np.concatenate([np.ones(len(y)), extra]) / size, format="csc")
        linear = np.concatenate([-y / size, extra])
        cones = linear_cones(equations, len(side) - equations)
        accuracy = {"tol_gap_abs": 1e-12, "tol_gap_rel": 1e-12, "tol_feas": 1e-10}
        answer = solve_cones(squares, linear, matrix, side, cones, **accuracy)
        if not is_solved(answer):
            _require_points(self.polytope)
            raise MetaroundError(f"The projection failed: Clarabel reports {answer.status}.")
        return np.array(answer.x), size * (back @ np.array(answer.z))


class EntropicProjector:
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


def _rows_of(polytope: Polytope, tolerance: float) -> Rows:
    matrix = polytope.matrix.tocsr()
    matrix.eliminate_zeros()
    squares = matrix.power(2).sum(axis=1)
    sides = np.abs([polytope.row_lower, polytope.row_upper])
    side = np.where(np.isfinite(sides), sides, 0.0).max(axis=0)
    typical = np.sqrt(squares / np.maximum(np.diff(matrix.indptr), 1))
    return Rows(
        *(matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32), matrix.data),
        *(polytope.row_lower, polytope.row_upper),
        tolerance * np.maximum(side, np.clip(typical, 1e-12, 1.0)),
        *(squares, polytope.lower, polytope.upper),
    )


def _require_points(polytope: Polytope) -> None:
    """Raise InfeasibleError if the polytope is empty."""
    LinearSolver(polytope).minimize(np.zeros(polytope.n))
