"""Integer programs over a polytope, whose answers are true solutions."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from metaround.arrays import Vector
from metaround.clock import OutOfTimeError, time_left
from metaround.errors import InfeasibleError, MetaroundError
from metaround.feasibility import NEARLY, with_whole_bounds
from metaround.lazy import cached_property
from metaround.polytope import Polytope
from metaround.proofs import Budget, Proof
from metaround.solvers.branching import Found, branch, cheaper
from metaround.solvers.cutoff import narrowed, options_for, settle, work_of_a_node
from metaround.solvers.highs import ONLY_FRACTIONS, LinearSolver, PerThread, Status, run
from metaround.solvers.polish import LinearPolisher
from metaround.solvers.scales import sharpened

_NODES = 64
"""The most LPs that are tried before the MIP solver."""

_RETRIES = 500
"""The most integer programs that are solved around answers that only look like solutions."""

_TIE = 1e-9
"""A solution must be cheaper by this part to be worth a search."""

_BIG_M = 1e5
"""In a row whose coefficients are further apart, HiGHS's presolve can cut off the optimum."""


class _UnsolvedError(Exception):
    """A relaxation was neither solved nor infeasible. The MIP solver will know why."""


class _Allowance(PerThread):
    nodes: int | None = None


class IntegerSolver:
    """Finds the best solution or, if not `exact`, a good one, on persistent HiGHS models.

    The MIP solver takes milliseconds to start, in which a warm LP closes a small tree. So an exact
    solve tries a few nodes first, and fewer each time that they do not settle the matter.

    An inexact solve rounds the LP's entries up one at a time, and backtracks a little. If that
    finds nothing, its answer is the first solution that the MIP solver comes upon.
    """

    def __init__(self, polytope: Polytope, *, exact: bool = True, explain: bool = True) -> None:
        self._given, self.exact, self._explain = polytope, exact, explain
        self._allowed = _Allowance()

    @cached_property
    def polytope(self) -> Polytope:
        return with_whole_bounds(self._given)

    @cached_property
    def relaxed(self) -> LinearSolver:
        return LinearSolver(self.polytope)

    @cached_property
    def _mip(self) -> LinearSolver:
        options = {} if self.exact else {"mip_max_improving_sols": 1}
        return self._new_mip(explain=self._explain, **options)

    def _new_mip(self, **options: Any) -> LinearSolver:
        smallest, largest = self.polytope.coefficient_range
        presolve = "off" if (largest > _BIG_M * smallest).any() else "choose"
        return LinearSolver(self.polytope, integer=True, presolve=presolve, **options)

    @cached_property
    def _proving_mip(self) -> LinearSolver:
        return self._new_mip(explain=False, **options_for(self.polytope))

    @cached_property
    def _polisher(self) -> LinearPolisher:
        return LinearPolisher(self.polytope)

    def reset(self) -> None:
        self.relaxed.reset()
        self._mip.reset()
        self._proving_mip.reset()
        self._allowed.nodes = None

    def minimize(self, cost: Vector, *, thorough: bool = True) -> Vector:
        """The coordinates of a solution; if time runs out, of the best found.

        Costs may be of any range. See `sharpened` for `thorough`.
        """
        return self._sharpened(cost, None, thorough=thorough)[: self.polytope.n]

    def _sharpened(self, cost: Vector, start: Vector | None, *, thorough: bool) -> Vector:
        def solve_part(part: Polytope, remainder: Vector, start: Vector) -> Vector:
            return IntegerSolver(part, exact=self.exact, explain=False).solve(remainder, start)

        z = self.solve(cost, start)
        return sharpened(solve_part, self.polytope, cost, z, thorough=thorough)

    def solve(self, cost: Vector, start: Vector | None = None) -> Vector:
        """All the columns of a solution, no dearer than the solution `start`."""
        try:
            z, proved = self._branch_on_lps(cost, Budget())
            z = start if z is None else cheaper(cost, z, start)
            if z is None or (self.exact and not proved):
                start = z
                z = self._branch_on_mips(cost, start)
        except OutOfTimeError:
            if start is None:
                raise
            return start
        return z

    def prove(self, cost: Vector, start: Vector, cutoff: float, budget: Budget) -> Proof:
        """Find a solution that costs less than `cutoff` and `start`, or show that there is none.

        If the budget or the time runs out first, the bound is lower than that.
        """
        n = len(cost)
        size = float(np.abs(cost) @ np.abs(start[:n]))
        cheaper_than_start = float(cost @ start[:n]) - _TIE * size
        cutoff = min(cutoff, cheaper_than_start)

        def is_settled(proof: Proof) -> bool:
            return bool(cost @ proof.solution[:n] < cutoff or proof.bound >= cutoff)

        # 1. A few nodes on the warm LP.
        visible, blur = narrowed(self.polytope, cost, max(size, abs(cutoff)))
        z, proved = self._branch_on_lps(visible, budget, below=cheaper_than_start)
        z = start if z is None else z
        proof = Proof(cheaper(cost, z, start), float(visible @ z[:n]) - blur if proved else -np.inf)

        # 2. The MIP solver.
        if not (proved or is_settled(proof)):
            z, bound = settle(self._proving_mip, visible, proof.solution, cutoff, budget)
            proof = Proof(cheaper(cost, proof.solution, self._polisher.polished(z)), bound - blur)
        if is_settled(proof) or budget.left <= 0 or time_left() <= 0:
            return proof

        # 3. The solver ended, but the costs were too far apart, or its answer was no solution.
        budget.left -= _NODES * work_of_a_node(self.polytope)
        z = self._sharpened(cost, proof.solution, thorough=False)
        return Proof(z, float(cost @ z[:n]) if time_left() > 0 else proof.bound)

    def _branch_on_lps(self, cost: Vector, budget: Budget, below: float = np.inf) -> Found:
        relaxed, nodes = self.relaxed, self._allowed.nodes or _NODES
        work = work_of_a_node(self.polytope)
        nodes = int(min(nodes, budget.left / 4 / work))
        effort = {"nodes": nodes} if self.exact else {"nodes": _NODES // 2, "dives": 20}

        def solve(lower: Vector, upper: Vector) -> Vector | None:
            hold(lower, upper)
            budget.left -= work
            status = run(model)
            if status == Status.kOptimal:
                return np.minimum(np.maximum(relaxed.values(), lower), upper)
            if status == Status.kTimeLimit:
                raise OutOfTimeError
            if status != Status.kInfeasible:
                raise _UnsolvedError
            return None

        model, root = relaxed.model, (self.polytope.lower, self.polytope.upper)
        relaxed.set_cost(cost)
        try:
            with _bounds_of(relaxed) as hold:
                found = branch(solve, self._polisher, cost, root, below=below, **effort)
        except _UnsolvedError:
            found = Found(None, False)
        self._allowed.nodes = max(min(2 * nodes, _NODES) if found.proved else nodes // 2, 1)
        return found

    def _branch_on_mips(self, cost: Vector, start: Vector | None) -> Vector:
        """Almost always the first answer is a solution, and there is nothing to branch on."""
        root = (self.polytope.lower, self.polytope.upper)
        strict = self._new_mip(explain=False, mip_feasibility_tolerance=1e-9)

        def solve(lower: Vector, upper: Vector) -> Vector | None:
            if lower is root[0] and upper is root[1]:
                return self._mip.raw_optimum(cost, start).clip(lower, upper)
            with _bounds_of(strict) as hold:
                hold(lower, upper)
                try:
                    return strict.raw_optimum(cost).clip(lower, upper)
                except InfeasibleError:
                    return None

        z, proved = branch(solve, self._polisher, cost, root, nodes=_RETRIES, tolerance=2 * NEARLY)
        z = start if z is None else cheaper(cost, z, start)
        if z is None and proved:
            raise InfeasibleError(f"The model is infeasible: {ONLY_FRACTIONS}.")
        if z is None or (self.exact and not proved and time_left() > 0):
            raise MetaroundError(
                "HiGHS cannot keep to the model: its answers break a constraint once they are "
                "rounded. Make the largest coefficients smaller."
            )
        return z


@contextmanager
def _bounds_of(solver: LinearSolver) -> Iterator[Callable[[Vector, Vector], None]]:
    """A function that sets the bounds of the solver's columns, until the block ends."""
    model = solver.model
    root = held = (solver.polytope.lower, solver.polytope.upper)

    def hold(lower: Vector, upper: Vector) -> None:
        nonlocal held
        if (lower is not held[0] or upper is not held[1]) and not model.abandoned:
            moved = np.flatnonzero((lower != held[0]) | (upper != held[1])).astype(np.int32)
            held = lower, upper
            model.changeColsBounds(len(moved), moved, lower[moved], upper[moved])

    try:
        yield hold
    finally:
        hold(*root)
