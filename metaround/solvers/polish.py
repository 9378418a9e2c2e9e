"""From a solver's answer over a polytope to a vector that passes the test of a solution."""

import numpy as np
from scipy.sparse import hstack

from metaround.arrays import NOISE, Vector
from metaround.errors import InfeasibleError
from metaround.feasibility import allowance, broken_rows, rounded, rounded_into_bounds
from metaround.polytope import Polytope
from metaround.solvers.highs import LinearSolver


class LinearPolisher:
    """Rounds the integer columns, whose bounds are whole, and moves the others to fit."""

    def __init__(self, polytope: Polytope) -> None:
        self.polytope, self.integer = polytope, polytope.integer
        self._movable = ~polytope.integer & (polytope.lower < polytope.upper)

    def polished(self, z: Vector) -> Vector | None:
        polytope = self.polytope
        z = rounded_into_bounds(polytope, z)
        # First aim to meet the rows outright, and only then draw on their allowance.
        for part in (1e-5, 1e-5, 0.9):
            if not len(broken := broken_rows(polytope, z)):
                return z
            if not polytope.rows_with(self._movable)[broken].all():
                return None
            z = self._corrected(z, part * allowance(polytope, z))
        return None if len(broken_rows(polytope, z)) else z

    def _corrected(self, z: Vector, allowed: Vector) -> Vector:
        """`z` after the least moves that mend the rows, if any do.

        The unknowns are the moves up and down, in units of the worst miss. The solver's tolerance
        is then a tiny part of that miss.
        """
        polytope, columns = self.polytope, np.flatnonzero(self._movable)
        activity, rows = polytope.activity(z), np.flatnonzero(polytope.rows_with(self._movable))
        matrix = polytope.matrix[:, columns][rows]
        low = (polytope.row_lower - activity - allowed)[rows]
        high = (polytope.row_upper - activity + allowed)[rows]
        unit = (np.maximum(low, -high) / abs(matrix).max(axis=1).toarray().ravel()).max()
        reach = np.append((polytope.upper - z)[columns], (z - polytope.lower)[columns])
        moves = Polytope.of(
            hstack([matrix, -matrix]), low / unit, high / unit, upper=reach / unit, integer=False
        )
        try:
            up, down = np.split(LinearSolver(moves, explain=False).solve(np.ones(moves.n)), 2)
        except InfeasibleError:
            return z
        moved = z.copy()
        moved[columns] += unit * (up - down)
        moved[np.abs(moved) <= NOISE] = 0.0
        return moved.clip(polytope.lower, polytope.upper)

    def culprit(self, z: Vector, lower: Vector, upper: Vector) -> int | None:
        polytope = self.polytope
        z = rounded(polytope, z)
        choices, weights = self.integer & (lower < upper), np.ones(len(z))
        for i in broken_rows(polytope, z)[:1].tolist():
            row = polytope.matrix[[i]].toarray()[0]
            weights += np.abs(row) / np.abs(row).max(initial=NOISE)
            if not row[self._movable].any():  # Then one of its own columns must help.
                wanted = row if row @ z < polytope.row_lower[i] else -row
                choices &= ((wanted > 0) & (z < upper)) | ((wanted < 0) & (z > lower))
        return int((choices * weights).argmax()) if choices.any() else None
