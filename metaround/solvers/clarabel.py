"""The one call to Clarabel, within the time that the running call has left."""

from collections.abc import Sequence
from threading import Event
from typing import Any, NamedTuple

import clarabel

from metaround.arrays import Vector
from metaround.clock import OutOfTimeError, time_left, watched

_LONG_ROWS, _LONG_ENTRIES = 500, 20_000
"""From these sizes on, a solve may take a good part of a second."""


class Accuracy(NamedTuple):
    """When Clarabel stops, and how boldly it steps. The defaults are its own."""

    gap: float = 1e-8
    """Between the primal and the dual objective, both absolute and relative."""
    feasibility: float = 1e-8
    stalled: float | None = None
    """What is enough for both once Clarabel makes no more progress."""
    step: float = 0.99
    """The part of the way to a cone's boundary that one step may go."""


USUAL = Accuracy()


def solve_cones(
    curvature: Any,
    cost: Vector,
    matrix: Any,
    sides: Vector,
    cones: Sequence[Any],
    accuracy: Accuracy = USUAL,
) -> Any:
    """Minimise ``z @ curvature @ z / 2 + cost @ z`` with ``sides - matrix @ z`` in the `cones`.

    Return Clarabel's solution, whatever its status, unless time ran out.
    """
    settings, stop = _settings(accuracy), Event()
    long = len(sides) > _LONG_ROWS or matrix.nnz > _LONG_ENTRIES

    def solve() -> Any:
        solver = clarabel.DefaultSolver(curvature, cost, matrix, sides, list(cones), settings)
        if long:
            solver.set_termination_callback(lambda _: stop.is_set())
        return solver.solve()

    solution = watched(solve, stop.set) if long else solve()
    if solution.status == clarabel.SolverStatus.MaxTime:
        raise OutOfTimeError
    return solution


def _settings(accuracy: Accuracy) -> Any:
    settings = clarabel.DefaultSettings()
    settings.verbose, settings.max_threads = False, 1
    settings.time_limit = max(time_left(), 0.0)
    settings.tol_gap_abs = settings.tol_gap_rel = accuracy.gap
    settings.tol_feas = accuracy.feasibility
    settings.max_step_fraction = accuracy.step
    if accuracy.stalled is not None:
        settings.reduced_tol_gap_abs = settings.reduced_tol_gap_rel = accuracy.stalled
        settings.reduced_tol_feas = accuracy.stalled
    return settings


def linear_cones(equations: int, inequalities: int) -> list[Any]:
    """The cones of so many equations, followed by so many inequalities."""
    return [clarabel.ZeroConeT(equations), clarabel.NonnegativeConeT(inequalities)]


def exponential_cones(count: int) -> list[Any]:
    return [clarabel.ExponentialConeT()] * count


def is_solved(solution: Any) -> bool:
    return str(solution.status) in ("Solved", "AlmostSolved")
