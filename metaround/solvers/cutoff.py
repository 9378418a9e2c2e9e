"""Asking HiGHS whether any solution is below a cutoff, which is easier than to find the best."""

from typing import Any

import numpy as np

from metaround.arrays import Vector
from metaround.polytope import Polytope
from metaround.proofs import Budget, Proof
from metaround.solvers.highs import LinearSolver, Status, run

_SMALL = 2000
"""The work of a node, below which the solver's heuristics take no more than a second or so."""

_FEWEST_LOOKS = 6
"""By then the solver has its first LP's bound, and its heuristics have had a turn."""

_WORK_TO_START = 2000

_BLUR = 1e-9
"""A solver's bound is good to this part of the largest cost."""

_WIDEST = 1e3
"""That is mere noise in a total which is no more than this factor below the largest cost."""


def work_of_a_node(polytope: Polytope) -> int:
    return int(100 + polytope.matrix.nnz / 2 + sum(polytope.matrix.shape))


def options_for(polytope: Polytope) -> dict[str, Any]:
    """HiGHS's settings for a proof.

    Three of its heuristics solve MIPs of their own, whose work cannot be counted. They are worth
    that only among continuous variables, where the search is weak. The other settings turn off what
    pays only in larger trees than a proof needs.
    """
    has_heuristics = not polytope.integer.all() and work_of_a_node(polytope) < _SMALL
    return {
        "mip_heuristic_run_rins": has_heuristics,
        "mip_heuristic_run_rens": has_heuristics,
        "mip_heuristic_run_root_reduced_cost": has_heuristics,
        "mip_detect_symmetry": False,
        "mip_pscost_minreliable": 0,
        "mip_allow_restart": False,
        "mip_allow_cut_separation_at_nodes": False,
    }


def narrowed(polytope: Polytope, cost: Vector, total: float) -> tuple[Vector, float]:
    """Costs under which no solution is dearer, and by how much a solver's bound on them may err.

    A huge cost would hide a `total` from the solver, so it is lowered. A huge gain cannot be.
    """
    limit = _WIDEST * total
    lowered = np.where(polytope.lower[: len(cost)] >= 0, np.minimum(cost, limit), cost)
    largest = float(np.abs(lowered).max(initial=0.0))
    return lowered, 0.0 if largest <= limit else _BLUR * largest


def settle(mip: LinearSolver, cost: Vector, start: Vector, cutoff: float, budget: Budget) -> Proof:
    """Run until a point is below `cutoff`, or the bound is not, or the budget is spent.

    The point is HiGHS's own, and may only look like a solution.
    """
    work, looks = work_of_a_node(mip.polytope), 0
    budget.left -= _WORK_TO_START + 10 * work
    if budget.left <= 0:
        return Proof(start, -np.inf)
    model, exponent = mip.model, mip.set_cost(cost)
    goal = np.ldexp(cutoff, exponent)

    def look(event: Any) -> None:
        """HiGHS calls this at fixed places of its search, about twice a node."""
        nonlocal looks
        looks += 1
        budget.left -= work
        now = event.data_out
        is_done = now.mip_primal_bound < goal or budget.left <= 0
        event.interrupt(bool(now.mip_dual_bound >= goal or (is_done and looks >= _FEWEST_LOOKS)))

    model.setSolution(len(start), np.arange(len(start), dtype=np.int32), start)
    model.cbMipInterrupt.subscribe(look)
    try:
        status = run(model, integer=True)
    finally:
        if not model.abandoned:
            model.cbMipInterrupt.clear()
    if status not in (Status.kOptimal, Status.kInterrupt, Status.kTimeLimit):
        mip.require_answer(status, cost)
    point = mip.values() if model.getSolution().value_valid else start
    return Proof(point, float(np.ldexp(model.getInfo().mip_dual_bound, -exponent)))
