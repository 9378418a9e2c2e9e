"""Quadratic programs over a polytope, solved by Clarabel:

minimise sum_i (curvature_i * z_i² / 2 + cost_i * z_i)  subject to  z in the polytope.
"""

from typing import Any

import numpy as np
from scipy.sparse import csc_array, diags_array, eye_array, vstack

from metaround.arrays import Vector
from metaround.polytope import Polytope
from metaround.solvers.clarabel import USUAL, Accuracy, linear_cones, solve_cones


class QuadraticSolver:
    """Restates the rows and bounds once, as Clarabel takes them: equations, then upper limits."""

    def __init__(self, polytope: Polytope) -> None:
        rows = vstack([polytope.matrix, eye_array(len(polytope.lower))], format="csr")
        lower = np.concatenate([polytope.row_lower, polytope.lower])
        upper = np.concatenate([polytope.row_upper, polytope.upper])
        equal, each = lower == upper, eye_array(len(lower), format="csr")
        above, below = np.isfinite(upper) & ~equal, np.isfinite(lower) & ~equal
        pick = vstack([each[equal], each[above], -each[below]], format="csc")
        self._matrix = csc_array(pick @ rows)
        self._sides = np.concatenate([upper[equal], upper[above], -lower[below]])
        self._equations = int(equal.sum())
        self._to_rows = -pick[:, : len(polytope.row_lower)].T

    def solve(self, curvature: Vector, cost: Vector, accuracy: Accuracy = USUAL) -> Any:
        """Clarabel's answer, whatever its status."""
        cones = linear_cones(self._equations, len(self._sides) - self._equations)
        squares = diags_array(curvature, format="csc")
        return solve_cones(squares, cost, self._matrix, self._sides, cones, accuracy)

    def multipliers(self, answer: Any) -> Vector:
        """The dual value of each of the polytope's rows: positive on its lower side."""
        multipliers: Vector = self._to_rows @ np.array(answer.z)
        return multipliers
