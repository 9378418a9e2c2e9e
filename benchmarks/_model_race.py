"""One race on a user's model: the default call against column generation with a MIP solver."""

import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

import metaround as mr
from benchmarks._cp_sat import CpSat, cp_sat
from benchmarks._models import ModelCase, cover, independent_set, rota
from benchmarks._race import FORMS, MARGIN, Trace, rounded
from metaround.clock import OutOfTimeError

LIMIT = 20.0  # CPU seconds for the peer's best form.
HEAT = 2.5  # CPU seconds for each form, before the slower are dropped.
OVERRUN = 1.5  # A solve that is under way is cut off at this multiple of a limit, in wall time.
REPEATS = 5  # Or as many as fit in a second.


class Form(NamedTuple):
    """A form of the peer: a method, with CP-SAT or else the model's own exact oracle."""

    method: str
    routine: CpSat | None

    @property
    def name(self) -> str:
        return self.method.replace("lp", "HiGHS" if self.routine is None else "CP-SAT", 1)

    def trace(self, case: ModelCase, limit: float) -> Trace:
        """Run on a new model, for `limit` CPU seconds at most. A packing's β is negated."""
        model, x = case.build()
        oracle, clock = model.oracle("exact"), time.process_time
        if self.routine is not None:
            oracle = model.oracle(mr.Oracle(self.routine, ratio=1, signed=True, costly=True))
            clock = self.routine.clock
        points, start = [(np.inf, 0, 0.0)], clock()

        def note(now: mr.Progress) -> None:
            points.append((model.sign * now.beta, now.oracle_calls, clock() - start))
            if points[-1][2] > limit:
                raise KeyboardInterrupt

        try:
            lottery = rounded(x, oracle, self.method, callback=note, time_limit=OVERRUN * limit)
            finished = lottery.stopped == "converged"
        except OutOfTimeError:
            finished = False
        points.append((*points[-1][:2], clock() - start))
        return Trace(*np.array(points).T, finished)


class Peer(NamedTuple):
    """The best that any form did, by each measure."""

    beta: float
    finished: bool
    seconds: float  # Of a whole run, or until it was stopped.
    goal: float
    seconds_to_goal: float
    quickest: str  # The form that was first at the goal.


class Timed(NamedTuple):
    lottery: mr.Lottery | None  # None if it found no solution in time.
    seconds: float


class ModelRace(NamedTuple):
    case: ModelCase
    coordinates: int  # Where x is positive.
    sign: float  # 1 for a cover, and -1 for a packing.
    peer: Peer
    to_goal: Timed
    default: Timed
    exact: Timed | None  # Only where the peer finished.

    @property
    def goal_ratio(self) -> float:
        """How many times sooner the default method is at the goal; 0 if it never gets there."""
        lottery = self.to_goal.lottery
        reached = lottery is not None and self.sign * (lottery.beta - self.peer.goal) <= 1e-9
        return self.peer.seconds_to_goal / self.to_goal.seconds if reached else 0.0

    @property
    def default_ratio(self) -> float:
        """The peer's whole run over the default call; 0 if that gave no lottery."""
        return 0.0 if self.default.lottery is None else self.peer.seconds / self.default.seconds

    @property
    def exact_ratio(self) -> float | None:
        """The peer's whole run over ours with the exact oracle; 0 if ours did not finish."""
        if self.exact is None:
            return None
        finished = self.exact.lottery is not None and self.exact.lottery.stopped == "converged"
        return self.peer.seconds / self.exact.seconds if finished else 0.0

    @property
    def bound(self) -> float | None:
        """What the default call proved that no lottery can beat."""
        return None if self.default.lottery is None else self.default.lottery.bound

    @property
    def optimum(self) -> float | None:
        """The best β if the peer finished. Failing that, a bound within 1% of a lottery's β."""
        if self.peer.finished:
            return self.peer.beta
        if self.bound is None:
            return None
        best = min(self.sign * self.peer.beta, self.sign * self.default.lottery.beta)
        return self.bound if best - self.sign * self.bound <= (MARGIN - 1) * self.bound else None

    def worse_than(self, beta: float | None) -> float | None:
        """By what part of `beta` the default call is worse. It is negative if that is better."""
        if beta is None:
            return None
        if self.default.lottery is None or beta == 0:
            return np.inf if self.default.lottery is None else -np.inf
        return self.sign * (self.default.lottery.beta / beta - 1)


def race_model(case: ModelCase, limit: float = LIMIT) -> ModelRace:
    """Race one case. Call `warm_up` first."""
    model, x = case.build()
    peer = run_peer(case, limit)
    timed = partial(_timed, case, time_limit=OVERRUN * limit)
    to_goal, default = timed(target=peer.goal), timed()
    exact = timed("exact") if peer.finished else None
    return ModelRace(case, np.count_nonzero(x), model.sign, peer, to_goal, default, exact)


def warm_up() -> None:
    """Load the code that both sides need, so that no race pays for it."""
    for model, x in (cover(20), independent_set(15), rota(6, 5)):
        for oracle in (model, model.oracle("exact")):
            for method in ("auto", *FORMS["lp"]):
                rounded(x, oracle, method)


def run_peer(case: ModelCase, limit: float = LIMIT) -> Peer:
    """Give each form a heat. If none finishes, the one with the best β runs for `limit`."""
    model, x = case.build()
    with cp_sat(model, x) as routine:
        routines = [None] if routine is None else [None, routine]
        runs, heat = [], min(HEAT, limit)
        for form in (Form(method, routine) for routine in routines for method in FORMS["lp"]):
            runs.append((form, trace := form.trace(case, heat)))
            if trace.finished:  # A form that needs longer has lost by every measure.
                heat = min(heat, 2 * trace.seconds[-1])
        if heat < limit and not any(trace.finished for _, trace in runs):
            leader, _ = min(runs, key=lambda run: run[1].beta[-1])
            runs.append((leader, leader.trace(case, limit)))

        def quickest(measure: Callable[[Trace], float]) -> tuple[Form, float]:
            form, trace = min(runs, key=lambda run: measure(run[1]))
            return form, _median(measure(trace), lambda: measure(form.trace(case, HEAT)))

        best = min(trace.beta[-1] for _, trace in runs)
        if best == np.inf:
            raise OutOfTimeError(f"The peer found no solution of {case.family}, {case.name}.")
        goal = best + (MARGIN - 1) * abs(best)
        first, seconds_to_goal = quickest(lambda trace: trace.to(goal)[0])
        if finished := any(trace.finished for _, trace in runs):
            _, seconds = quickest(lambda trace: trace.seconds[-1] if trace.finished else np.inf)
        else:
            seconds = max(trace.seconds[-1] for _, trace in runs)
    return Peer(abs(best), finished, seconds, abs(goal), seconds_to_goal, first.name)


def _timed(case: ModelCase, oracle: str | None = None, **options: Any) -> Timed:
    """Time `metaround`, each time on a new model, so that nothing is left from an earlier run."""

    def once() -> Timed:
        model, x = case.build()
        start = time.process_time()
        try:
            lottery = mr.metaround(x, model if oracle is None else model.oracle(oracle), **options)
        except OutOfTimeError:
            lottery = None
        return Timed(lottery, time.process_time() - start)

    first = once()
    return Timed(first.lottery, _median(first.seconds, lambda: once().seconds))


def _median(seconds: float, again: Callable[[], float]) -> float:
    """The median of a first timing and its repeats. Building their models counts as time spent."""
    times, start = [seconds], time.perf_counter()
    while len(times) < REPEATS and seconds + time.perf_counter() - start < 1:
        times.append(again())
    return statistics.median(times)
