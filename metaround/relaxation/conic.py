"""A convex set that is not a polytope: cvxpy's cones, taken once, and solved by Clarabel."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import clarabel
import numpy as np
from cvxpy.reductions.solvers.conic_solvers.clarabel_conif import CLARABEL, dims_to_solver_cones
from scipy.sparse import csc_array, diags_array, eye_array, hstack, vstack

from metaround.arrays import Vector
from metaround.clock import OutOfTimeError, time_left
from metaround.errors import InfeasibleError, MetaroundError
from metaround.relaxation.branching import Found, branch
from metaround.relaxation.extract import matrices_of, tidied
from metaround.relaxation.highs import UnboundedError
from metaround.relaxation.polytope import Polytope
from metaround.relaxation.region import NO_COMPLETION

MAX_NODES = 100_000
_SNAP = 1e-7  # An interior-point method stops about this far from the bounds that it means.


class _Cones(CLARABEL):  # type: ignore[misc]
    """Has cvxpy write Clarabel's matrices for a model with integer variables too."""

    MIP_CAPABLE = True
    MI_SUPPORTED_CONSTRAINTS = CLARABEL.SUPPORTED_CONSTRAINTS

    def name(self) -> str:
        return "METAROUND"


class ConicRegion:
    """The z with ``sides - matrix @ z`` in the cones, seen from its first `n` columns.

    `box` has the columns' bounds, and says which are whole in a solution. No solve leaves any
    state behind, so the region is its own solver and its own projector.
    """

    def __init__(self, variable: Any, constraints: Sequence[Any]) -> None:
        if (model := matrices_of(variable, constraints, _Cones())) is None:
            raise MetaroundError("The model has a constraint that Clarabel cannot take.")
        data, order, self._row_names = model
        self.n = int(variable.size)
        self.multipliers = np.empty(0)
        self._matrix = csc_array(data["A"])[:, order]
        self._sides, self._cones = np.array(data["b"]), data["dims"]
        stacked = data["param_prob"].x
        binary, integer = np.zeros((2, len(order)), dtype=np.bool_)
        binary[np.ravel(stacked.boolean_idx).astype(np.int64)] = True
        integer[np.ravel(stacked.integer_idx).astype(np.int64)] = True
        linear = np.arange(self._cones.zero + self._cones.nonneg)
        self._stated = np.where(binary[order], [[0.0], [1.0]], [[-np.inf], [np.inf]])
        rows = Polytope.of(
            self._matrix[linear],
            np.where(linear < self._cones.zero, self._sides[linear], -np.inf),
            self._sides[linear],
            lower=self._stated[0],
            upper=self._stated[1],
            integer=(binary | integer)[order],
            n=self.n,
            row_names=self._row_names[: len(linear)],
        )
        self.box = tidied(rows)

    def solver(self) -> "ConicRegion":
        return self

    def projector(self) -> "ConicRegion":
        return self

    def reset(self) -> None:
        """There is nothing to forget."""

    def minimize(self, cost: Vector) -> Vector:
        return self._inside(_unit(cost))

    def __call__(self, y: Vector, /) -> Vector:
        return self._inside(-y, squares=True)

    def whole_minimum(self, cost: Vector, bounds: Any = None, *, nodes: int = MAX_NODES) -> Found:
        """Branch and bound, with the integer variables whole."""
        cost, (lower, upper) = _unit(cost), self._stated if bounds is None else bounds
        return branch(
            partial(self._point, cost),
            cost,
            self.box.integer,
            (lower, upper),
            nodes=nodes,
            dives=MAX_NODES * (nodes < MAX_NODES),
            tolerance=_SNAP,
        )

    def violation(self, x: Vector, describe: Callable[[int], str], tolerance: float) -> str | None:
        if reason := self.box.broken_bound(x, describe, tolerance):
            return reason
        # One more column, t, with |z - x| <= t at every coordinate.
        picked, t = eye_array(self.n, self._matrix.shape[1]), -np.ones((self.n, 1))
        near = vstack([hstack([picked, t]), hstack([-picked, t])])
        cost = np.append(np.zeros(picked.shape[1]), 1.0)
        answer = _required(self._solve(cost, *self._stated, near=(near, np.append(x, -x))))
        if (distance := answer.x[-1]) <= tolerance * max(1.0, np.abs(x).max()):
            return None
        # The user's constraint that pushes back hardest is the one to name.
        pushes = zip(np.abs(answer.z), self._row_names, strict=False)
        push, name = max(((z, name) for z, name in pushes if name[0].isdigit()), default=(0, ""))
        broken = f"constraint {name!r}" if push > _SNAP else "the constraints"
        return f"to meet {broken}, some coordinate must move by {distance:.3g}"

    def fault(self, c: Vector, describe: Callable[[int], str], tolerance: float) -> str | None:
        reason = self.box.broken_integrality(c, describe, tolerance)
        reason = reason or self.violation(c, describe, tolerance)
        if reason or not self.box.integer[self.n :].any():
            return reason
        bounds = self._stated.copy()
        bounds[:, : self.n] = c - tolerance, c + tolerance
        found = self.whole_minimum(np.zeros(self.n), bounds)
        return NO_COMPLETION if found.solution is None else None

    def _inside(self, cost: Vector, *, squares: bool = False) -> Vector:
        z: Vector = _required(self._point(cost, *self._stated, squares=squares))
        return z[: self.n]

    def _point(
        self, cost: Vector, lower: Vector, upper: Vector, *, squares: bool = False
    ) -> Vector | None:
        cost = np.pad(cost, (0, len(lower) - len(cost)))
        if (answer := self._solve(cost, lower, upper, squares=squares)) is None:
            return None
        lower, upper = np.maximum(lower, self.box.lower), np.minimum(upper, self.box.upper)
        z = np.array(answer.x)
        return np.where(z < lower + _SNAP, lower, np.where(z > upper - _SNAP, upper, z))

    def _solve(
        self, cost: Vector, lower: Vector, upper: Vector, *, squares: bool = False, near: Any = None
    ) -> Any:
        """Clarabel's answer, or None if infeasible. `near` is more rows and their upper sides."""
        width, columns = len(cost), eye_array(len(lower), len(cost), format="csr")
        fixed = lower == upper
        below, above = np.isfinite(lower) & ~fixed, np.isfinite(upper) & ~fixed
        matrix = self._matrix.copy()
        matrix.resize(len(self._sides), width)
        blocks = [
            (matrix, self._sides),
            (columns[fixed], lower[fixed]),
            (-columns[below], -lower[below]),
            (columns[above], upper[above]),
            *([near] if near else []),
        ]
        rows, sides = zip(*blocks, strict=True)
        cones = [
            *dims_to_solver_cones(self._cones),
            clarabel.ZeroConeT(len(sides[1])),
            clarabel.NonnegativeConeT(sum(map(len, sides[2:]))),
        ]
        curvature = diags_array(1.0 * squares * (np.arange(width) < self.n), format="csc")
        stacked = vstack(rows, format="csc")
        loose = np.zeros(stacked.shape[0])
        loose[self._cones.zero : self._cones.zero + self._cones.nonneg] = 1.0
        return _clarabel(curvature, cost, stacked, np.concatenate(sides), loose, cones)


def _clarabel(
    curvature: Any, cost: Vector, matrix: Any, sides: Vector, loose: Vector, cones: Any
) -> Any:
    """Solve tightly. A set with no interior can stall that: then ease the rows marked `loose`."""
    settings = clarabel.DefaultSettings()
    settings.verbose = False
    settings.reduced_tol_gap_abs = settings.reduced_tol_gap_rel = settings.reduced_tol_feas = 1e-6
    for accuracy, step, ease in ((1e-10, 0.99, 0.0), (1e-8, 0.9, 5e-8), (1e-7, 0.6, 5e-7)):
        settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = accuracy
        settings.max_step_fraction, settings.time_limit = step, max(time_left(), 0.0)
        answer = clarabel.DefaultSolver(
            curvature, cost, matrix, sides + ease * loose, cones, settings
        ).solve()
        status = str(answer.status).removeprefix("Almost")
        if status in ("Solved", "PrimalInfeasible"):
            return answer if status == "Solved" else None
        if status == "MaxTime":
            raise OutOfTimeError("The time limit passed before any solution was found.")
        if status == "DualInfeasible":
            raise UnboundedError("The model is unbounded under this cost. Bound its variables.")
    raise MetaroundError(f"Clarabel failed: {status}. Rescale the model.")


def _unit(cost: Vector) -> Vector:
    return cost / (np.abs(cost).max() or 1.0)


def _required(answer: Any) -> Any:
    if answer is None:
        raise InfeasibleError("The model is infeasible: nothing meets all its constraints.")
    return answer
