"""Timing the engine against a baseline, to within 1% of that baseline's best beta."""

import time
import warnings
from functools import partial
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np

import metaround as mr
from benchmarks.report import geometric_mean, median_time
from metaround.arrays import Vector
from metaround.rounding.methods import METHODS
from metaround.rounding.methods.erlp import erlp
from metaround.rounding.methods.lp import lp
from metaround.rounding.methods.softboost import softboost
from metaround.solvers.entropy import EntropyProgram, Optimum

MARGIN = 1.01
REPEATS = 21  # Or as many as fit in two seconds.
HEAT = 5.0  # Seconds for which each form of a baseline runs before the slower is dropped.


def _in_cvxpy(program: EntropyProgram) -> Optimum | None:
    """`least_entropy`, as one would write it from the papers."""
    import cvxpy as cp

    cost, weight, units, equal, at_most = program
    z = cp.Variable(len(cost))
    entropy = cp.sum(cp.entr(cp.multiply(units, z[: len(units)])))
    parts = [equal.rows @ z == equal.sides, at_most.rows @ z <= at_most.sides]
    model = cp.Problem(cp.Minimize(cost @ z - weight * entropy), parts)
    try:
        with warnings.catch_warnings(action="ignore"):  # Both forms accept inaccuracy.
            model.solve(cp.CLARABEL)
    except cp.SolverError:
        return None
    if z.value is None:
        return None
    return Optimum(z.value, model.solution.opt_val, parts[1].dual_value)


# Forms that users have no reason to choose, but that a fair race must try.
EXTRA_FORMS = {
    "lp, plain duals": partial(lp, smoothing=0.0),
    "softboost, paper's form": partial(softboost, paper=True),
    "erlp in cvxpy": partial(erlp, solve=_in_cvxpy),
    "softboost in cvxpy": partial(softboost, solve=_in_cvxpy),
}
FORMS = {
    "lp": ("lp", "lp, plain duals"),
    "softboost": ("softboost", "softboost, paper's form"),
}


class Trace(NamedTuple):
    """A run's best beta after so many oracle calls and CPU seconds."""

    beta: Vector
    calls: Vector
    seconds: Vector
    finished: bool

    def to(self, beta: float) -> tuple[float, int]:
        there = np.flatnonzero(self.beta <= beta)
        return (self.seconds[there[0]], int(self.calls[there[0]])) if len(there) else (np.inf, 0)


class Race(NamedTuple):
    best: float  # The baseline's.
    finished: bool
    seconds: float
    calls: int
    our_seconds: float
    our_calls: int
    reached: bool

    @property
    def ratio(self) -> float:
        """How many times faster the default method is; 0 if it never gets there."""
        return self.seconds / self.our_seconds if self.reached else 0.0


def rounded(x: Vector, oracle: Any, method: str = "auto", **options: Any) -> mr.Lottery:
    with patch.dict(METHODS, EXTRA_FORMS):
        return mr.metaround(x, oracle, method=method, **options)


def trace(x: Vector, oracle: Any, method: str, limit: float) -> Trace:
    """Run `method` to its end, or for `limit` CPU seconds."""
    points, start = [], time.process_time()

    def note(now: Any) -> None:
        points.append((now.beta, now.oracle_calls, time.process_time() - start))
        if points[-1][2] > limit:
            raise KeyboardInterrupt

    lottery = rounded(x, oracle, method, callback=note, time_limit=5 * limit)
    return Trace(*np.array(points).T, lottery.stopped == "converged")


def race(x: Vector, oracle: Any, baseline: str, limit: float) -> Race:
    """Race the default method against the best of the baseline's forms."""
    forms = FORMS.get(baseline, (baseline,))
    first = min(HEAT, limit) if len(forms) > 1 else limit
    traces = {form: trace(x, oracle, form, first) for form in forms}
    unfinished = [form for form in forms if not traces[form].finished]
    if unfinished and first < limit:
        leader = min(unfinished, key=lambda form: traces[form].beta[-1])
        traces[leader] = trace(x, oracle, leader, limit)
    best = min(traces.values(), key=lambda one: one.beta[-1])
    target = MARGIN * best.beta[-1]
    form = min(forms, key=lambda form: traces[form].to(target))
    seconds, calls = traces[form].to(target)
    with patch.dict(METHODS, EXTRA_FORMS):
        run = partial(mr.metaround, x, oracle, target=target)
        if seconds < 1:
            seconds = median_time(partial(run, method=form), repeats=REPEATS)
        ours = run()
        our_seconds = median_time(run, repeats=REPEATS)
    reached = ours.beta <= target + 1e-9
    return Race(
        best.beta[-1], best.finished, seconds, calls, our_seconds, ours.oracle_calls, reached
    )


def warm_up() -> None:
    """Load every method's code, so that no race pays for it."""
    triangle = mr.SetCover([[1, 1, 0], [0, 1, 1], [1, 0, 1]])
    for method in (*METHODS, *EXTRA_FORMS):
        rounded(np.full(3, 0.5), triangle, method)


def summary(what: str, ratios: list[float]) -> list[Any]:
    """A row under `SUMMARY_HEADER`, for the races that `what` describes."""
    mean = geometric_mean(ratios) if min(ratios, default=1) > 0 else 0.0
    return [what, len(ratios), mean, min(ratios, default=np.nan)]


SUMMARY_HEADER = ("cases", "number", "times faster, geometric mean", "least")
