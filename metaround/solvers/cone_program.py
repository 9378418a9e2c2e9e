"""The constraints of a conic model, tested by arithmetic and solved by Clarabel."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array, diags_array, eye_array, hstack, vstack

from metaround.arrays import Vector
from metaround.errors import MetaroundError
from metaround.feasibility import CONE_TOLERANCE
from metaround.polytope import Polytope, to_ordinary
from metaround.solvers.clarabel import Accuracy, linear_cones, solve_cones
from metaround.solvers.cones import Cones
from metaround.solvers.highs import UnboundedError


class _ConeRows(NamedTuple):
    """``sides - matrix @ z`` lies in Clarabel's `cones`. `loose` marks the inequalities."""

    matrix: Any
    sides: Vector
    cones: list[Any]
    loose: NDArray[np.bool_]

    @classmethod
    def linear(cls, matrix: Any, sides: Vector, equations: int = 0) -> "_ConeRows":
        loose = np.arange(len(sides)) >= equations
        return cls(matrix, sides, linear_cones(equations, len(sides) - equations), loose)


class ConeProgram:
    """The z with ``sides - matrix @ z`` in the `cones`, which imply the bounds `implied`.

    Every solve takes bounds on z. A column that they fix is put into the sides, as Clarabel's
    "equal to 0" times a large coefficient is not 0.
    """

    def __init__(self, matrix: csc_array, sides: Vector, cones: Cones, implied: Vector) -> None:
        self._matrix, self._sides, self._cones, self._implied = matrix, sides, cones, implied
        self._rows = rows = Polytope.of(matrix)
        least = np.where(rows.rows_with(np.ones(rows.n, bool)), rows.coefficient_range[0], 0.0)
        self._least_sizes = np.maximum(np.abs(sides), least)

    def with_rows(self, polytope: Polytope) -> "ConeProgram":
        """The same program, with the rows of `polytope` among its linear ones."""
        rows, lower, upper = polytope.matrix.tocsr(), polytope.row_lower, polytope.row_upper
        equal, at = lower == upper, self._cones.equations
        above, below = np.isfinite(upper) & ~equal, np.isfinite(lower) & ~equal
        new = [rows[equal], rows[above], -rows[below]]
        matrix = vstack([self._matrix[:at], *new, self._matrix[at:]], format="csc")
        sides = np.insert(self._sides, at, [*upper[equal], *upper[above], *-lower[below]])
        cones = self._cones.with_linear(int(equal.sum()), int(above.sum() + below.sum()))
        return ConeProgram(matrix, sides, cones, self._implied)

    def first_broken(self, z: Vector) -> int | None:
        """The first row of a cone that `z` misses by more than a solution may."""
        return self._cones.first_broken(
            self._sides - self._matrix @ z, CONE_TOLERANCE * self._sizes(self._rows.terms(z))
        )

    def optimum(
        self, cost: Vector, lower: Vector, upper: Vector, equations: Polytope, squares: int = 0
    ) -> Vector | None:
        """The z of least cost that also meets `equations`, or None if there is none.

        Half the squares of the first so many columns, `squares`, add to the cost.
        """
        if (lower > upper).any():
            return None
        free, z = lower < upper, np.where(lower < upper, 0.0, lower)
        if not free.any():
            missed = np.abs(equations.excess(equations.activity(z))).max(initial=0.0)
            return z if self.first_broken(z) is None and missed <= CONE_TOLERANCE else None
        matrix, sides = self._matrix[:, free], self._sides - self._matrix @ z
        factors = to_ordinary(self._sizes(self._rows.terms(z)))
        more = equations.matrix[:, free], equations.row_upper - equations.activity(z)
        blocks = [
            self._own(diags_array(factors) @ matrix, factors * sides, self._cones.equations),
            _ConeRows.linear(*more, equations=len(more[1])),
            self._bounds(lower, upper),
        ]
        curvature = np.where(np.arange(len(z)) < squares, 1.0, 0.0)
        answer = _solve(curvature[free], np.pad(cost, (0, len(z) - len(cost)))[free], blocks)
        if answer is None:
            return None
        z[free] = answer.x
        return z.clip(lower, upper)

    def completion(self, lower: Vector, upper: Vector) -> Vector | None:
        """Some z that passes the test of a solution's cones, if there is one.

        One more column eases every cone, and is minimised. So there is always an interior.
        """
        free, z = lower < upper, np.where(lower < upper, 0.0, lower)
        if free.any():
            sizes, count = self._sizes(self._rows.terms(z)), self._cones.equations
            matrix = (diags_array(1 / sizes) @ self._matrix[:, free]).tocsr()
            sides, bounds = (self._sides - self._matrix @ z) / sizes, self._bounds(lower, upper)
            ease = np.eye(1, matrix.shape[1] + 1, matrix.shape[1])
            blocks = [
                self._own(_widened(matrix, -self._cones.inward), sides, 0),
                _ConeRows.linear(_widened(-matrix[:count], -1.0), -sides[:count]),
                _ConeRows.linear(_widened(bounds.matrix, 0.0), bounds.sides),
                _ConeRows.linear(csc_array(-ease), np.zeros(1)),
            ]
            if (answer := _solve(0 * ease[0], ease[0], blocks)) is None:
                return None
            z[free] = np.clip(answer.x[:-1], lower[free], upper[free])
        return z if self.first_broken(z) is None else None

    def distance(self, x: Vector, lower: Vector, upper: Vector) -> tuple[float, Vector] | None:
        """How far some entry of the first columns `x` must move, and how hard each row pushes."""
        picked, bounds = eye_array(len(x), len(lower)), self._bounds(lower, upper, every=True)
        factors = to_ordinary(self._sizes(np.zeros(len(self._sides))))
        matrix, sides = diags_array(factors) @ self._matrix, factors * self._sides
        blocks = [
            self._own(_widened(matrix, 0.0), sides, self._cones.equations),
            _ConeRows.linear(_widened(bounds.matrix, 0.0), bounds.sides),
            _ConeRows.linear(_widened(vstack([picked, -picked]), -1.0), np.append(x, -x)),
        ]
        move = np.eye(1, len(lower) + 1, len(lower))[0]
        answer = _solve(0 * move, move, blocks)
        return answer and (answer.x[-1], np.abs(answer.z[: len(sides)]))

    def _sizes(self, terms: Vector) -> Vector:
        """The size of each row's cone: its terms and side, or at least a coefficient."""
        sizes = self._cones.largest(np.maximum(terms, self._least_sizes))
        return np.where(sizes > 0, sizes, 1.0)

    def _own(self, matrix: Any, sides: Vector, equations: int) -> _ConeRows:
        """These rows in the model's cones, with only so many of the linear ones as equations."""
        rows, linear = np.arange(len(sides)), self._cones.linear
        cones = [*linear_cones(equations, linear - equations), *self._cones.curved()]
        return _ConeRows(matrix, sides, cones, (equations <= rows) & (rows < linear))

    def _bounds(self, lower: Vector, upper: Vector, *, every: bool = False) -> _ConeRows:
        """The bounds that the cones do not imply, over the free columns or over `every` one."""
        kept = np.flatnonzero((lower < upper) | every)
        below, above = (lower > self._implied[0])[kept], (upper < self._implied[1])[kept]
        columns = eye_array(len(kept), format="csr")
        sides = np.append(-lower[kept][below], upper[kept][above])
        return _ConeRows.linear(vstack([-columns[below], columns[above]]), sides)


def _widened(matrix: Any, column: Vector | float) -> Any:
    return hstack([matrix, csc_array(np.full(matrix.shape[0], column)[:, np.newaxis])])


def _solve(curvature: Vector, cost: Vector, blocks: list[_ConeRows]) -> Any:
    """Clarabel's answer, or None if there is none.

    It is solved tightly. A set with no interior can stall that: then the inequalities are eased.
    """
    matrix = vstack([block.matrix for block in blocks], format="csc")
    sides = np.concatenate([block.sides for block in blocks])
    loose = np.concatenate([block.loose for block in blocks])
    cones = [cone for block in blocks for cone in block.cones]
    squares = diags_array(curvature, format="csc")
    for tolerance, step, ease in ((1e-10, 0.99, 0.0), (1e-8, 0.9, 5e-8), (1e-7, 0.6, 5e-7)):
        accuracy = Accuracy(gap=tolerance, feasibility=tolerance, stalled=CONE_TOLERANCE, step=step)
        answer = solve_cones(squares, cost, matrix, sides + ease * loose, cones, accuracy)
        status = str(answer.status).removeprefix("Almost")
        if status in ("Solved", "PrimalInfeasible"):
            return answer if status == "Solved" else None
        if status == "DualInfeasible":
            raise UnboundedError("The model is unbounded under this cost. Bound its variables.")
    raise MetaroundError(f"Clarabel failed: {status}. Rescale the model.")
