"""Who can get nothing from any solution. Here no share and no solution is negative."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.sparse import csr_array

from metaround.arrays import Mask, Vector
from metaround.clock import OutOfTimeError, time_left
from metaround.oracle import CheckedOracle
from metaround.problem import Problem
from metaround.solvers.highs import LinearSolver, UnboundedError


def out_of_reach(shares: csr_array, people: Mask, ask: Callable[[Vector], Vector]) -> Mask:
    """Those of `people` to whom `ask`, a minimiser, gives nothing when they alone count.

    Only which coordinates give to whom matters, so no share is too small to be noticed.
    """
    gives, left = shares.astype(np.bool_).astype(np.float64), people.copy()
    while (wanted := left @ gives > 0).any():
        reached = gives @ ask(np.where(wanted, -1.0, 0.0)) > 0
        if not (left & reached).any():
            break
        left &= ~reached
    return left


def never_included(
    problem: Problem, shares: csr_array, people: Mask, oracles: Sequence[CheckedOracle]
) -> tuple[Mask, bool]:
    """Those of `people` whom no solution was found to include, and whether none can.

    The `oracles` take gains, and the most thorough comes last.
    """
    if _relaxation_excludes(problem, people @ shares > 0):
        return people, True
    for oracle in oracles:
        people = out_of_reach(shares, people, _in_time(oracle))
    exact = bool(oracles) and oracles[-1].declared.exact
    return people, exact or _relaxation_excludes(problem, people @ shares > 0)


def _relaxation_excludes(problem: Problem, wanted: Mask) -> bool:
    """Whether the `wanted` coordinates are 0 all over the relaxation."""
    if not wanted.any():
        return True
    if (polytope := problem.polytope) is None:
        return False
    if not polytope.upper[: problem.n][wanted].any():
        return True
    try:
        return not LinearSolver(polytope).minimize(np.where(wanted, -1.0, 0.0))[wanted].any()
    except UnboundedError:
        return False


def _in_time(oracle: CheckedOracle) -> Callable[[Vector], Vector]:
    """An answer that comes after the time limit may not be the best, and so proves nothing."""

    def ask(loss: Vector) -> Vector:
        solution = oracle(loss) if time_left() > 0 else None
        if solution is None or time_left() <= 0:
            raise OutOfTimeError("The time limit passed before it was known who is unreachable.")
        return solution

    return ask
