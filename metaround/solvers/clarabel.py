"""The one call to Clarabel, within the time that the running call has left."""

from collections.abc import Sequence
from threading import Event
from typing import Any

import clarabel

from metaround.arrays import Vector
from metaround.clock import OutOfTimeError, time_left, watched

_LONG_ROWS, _LONG_ENTRIES = 500, 20_000
"""From these sizes on, a solve may take a good part of a second."""


def solve_cones(
    curvature: Any, cost: Vector, matrix: Any, sides: Vector, cones: Sequence[Any], **options: Any
) -> Any:
    """Minimise ``z @ curvature @ z / 2 + cost @ z`` with ``sides - matrix @ z`` in the `cones`.

    Return Clarabel's solution, whatever its status, unless time ran out. `options` are its
    settings.
    """
    settings, stop = clarabel.DefaultSettings(), Event()
    fixed = {"verbose": False, "max_threads": 1, "time_limit": max(time_left(), 0.0)}
    for option, value in (fixed | options).items():
        setattr(settings, option, value)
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


def linear_cones(equations: int, inequalities: int) -> list[Any]:
    """The cones of so many equations, followed by so many inequalities."""
    return [clarabel.ZeroConeT(equations), clarabel.NonnegativeConeT(inequalities)]


def exponential_cones(count: int) -> list[Any]:
    return [clarabel.ExponentialConeT()] * count


def is_solved(solution: Any) -> bool:
    return str(solution.status) in ("Solved", "AlmostSolved")
