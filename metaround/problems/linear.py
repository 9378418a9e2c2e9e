"""Oracles for any problem whose solutions are the whole points of a polytope."""

from typing import Self

import numpy as np

from metaround.arrays import Indices, Vector
from metaround.clock import OutOfTimeError
from metaround.oracle import Oracle, Routine
from metaround.relaxation.branching import Found, branch
from metaround.relaxation.highs import WHOLE_TOLERANCE, LinearSolver, Status, run
from metaround.relaxation.polytope import Polytope

_NODES = 64


class _UnsolvedError(Exception):
    """A relaxation was neither solved nor infeasible. The MIP solver will know why."""


class IntegerProgram(Routine):
    """Solves the integer program on persistent HiGHS models.

    The MIP solver takes milliseconds to start, in which a warm LP closes a small tree. So a few
    nodes are tried first, and fewer each time that they do not settle the matter.
    """

    def __init__(self, polytope: Polytope, *, explain: bool = True) -> None:
        self.solver = LinearSolver(polytope, integer=True, explain=explain)
        self._relaxed = LinearSolver(polytope)
        self._nodes = _NODES

    def __call__(self, loss: Vector, /) -> Vector:
        z, proved = self._branch(loss, nodes=self._nodes)
        self._nodes = min(2 * self._nodes, _NODES) if proved else max(self._nodes // 2, 1)
        if z is None or not proved:
            z = self.solver.solve(loss, z)
        return z[: len(loss)]

    def restrict(self, support: Indices) -> Self:
        return type(self)(self.solver.polytope.restrict(support), explain=False)

    def reset(self) -> None:
        self.solver.reset()
        self._relaxed.reset()
        self._nodes = _NODES

    def _branch(self, loss: Vector, *, nodes: int, dives: int = 0) -> Found:
        relaxed, polytope = self._relaxed, self._relaxed.polytope
        root = held = (polytope.lower, polytope.upper)

        def hold(lower: Vector, upper: Vector) -> None:
            nonlocal held
            if lower is not held[0] or upper is not held[1]:
                moved = np.flatnonzero((lower != held[0]) | (upper != held[1])).astype(np.int32)
                held = lower, upper
                relaxed.model.changeColsBounds(len(moved), moved, lower[moved], upper[moved])

        def solve(lower: Vector, upper: Vector) -> Vector | None:
            hold(lower, upper)
            status = run(relaxed.model)
            if status == Status.kOptimal:
                return np.minimum(np.maximum(relaxed.point(), lower), upper)
            if status == Status.kTimeLimit:
                raise OutOfTimeError("The time limit passed before any solution was found.")
            if status != Status.kInfeasible:
                raise _UnsolvedError
            return None

        relaxed.set_cost(loss)
        try:
            found = branch(solve, loss, polytope.integer, root, nodes=nodes, dives=dives)
        except _UnsolvedError:
            return Found(None, False)
        finally:
            hold(*root)
        if found.solution is not None and polytope.broken_row(found.solution, WHOLE_TOLERANCE):
            return Found(None, False)
        return found


class Dive(IntegerProgram):
    """Rounds the LP's entries up one at a time, solving again after each, and backtracks a little.

    If that finds nothing, the answer is the first solution that the MIP solver comes upon.
    """

    def __init__(self, polytope: Polytope, *, explain: bool = True) -> None:
        super().__init__(polytope)
        self.solver = LinearSolver(
            polytope, integer=True, explain=explain, mip_max_improving_sols=1
        )

    def __call__(self, loss: Vector, /) -> Vector:
        z = self._branch(loss, nodes=_NODES // 2, dives=20).solution
        return self.solver.minimize(loss) if z is None else z[: len(loss)]


def exact_oracle(polytope: Polytope, relax_ratio: float | None = None) -> Oracle:
    """`relax_ratio` bounds the integrality gap, where a bound is known."""
    return Oracle(IntegerProgram(polytope), 1.0, relax_ratio, True, costly=True, name="exact")


def diving_oracle(polytope: Polytope) -> Oracle:
    return Oracle(Dive(polytope), signed=True, costly=True, name="diving")
