"""`compare`: race the rounding methods on one point."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np

from metaround.api.rounding import metaround, oracle_for
from metaround.arrays import Mode
from metaround.comparison import Comparison, Entry
from metaround.errors import MetaroundError, require_callback, require_choice
from metaround.limits import require_list
from metaround.lottery import Lottery
from metaround.problem import OracleLike, Problem
from metaround.rounding.methods import METHODS
from metaround.rounding.run import Progress

_MARGIN = 0.01


class _WarmError(Exception):
    """Ends a run that only loads a method's code."""


def compare(
    x: Any,
    oracle: Problem | OracleLike,
    *,
    methods: Sequence[str] = tuple(METHODS),
    mode: Mode | None = None,
    eps: float = 0.01,
    time_limit: float | None = 10.0,
    slack: float = 0.0,
    callback: Callable[[str, Progress], object] | None = None,
) -> Comparison:
    """Round `x` by each of `methods` with the same oracle, each for at most `time_limit` seconds.

    The methods stop at different betas, so their run times say little. Each is therefore timed
    again, to within 1% of the worst of their final betas; that time is NaN if twice the limit was
    not enough. `callback` gets the method's name and
    its progress. The other arguments are those of `metaround`.
    """
    methods = [methods] if isinstance(methods, str) else require_list(methods, "The methods")
    for method in methods or [""]:
        require_choice(method, METHODS, "method")
    require_callback(callback)
    mode = mode or oracle_for(x, oracle, mode).problem.mode
    if mode == "exact":
        raise MetaroundError("The methods race in cover or pack mode. Choose one of those.")
    run = partial(metaround, x, oracle, mode=mode, eps=eps, time_limit=time_limit, slack=slack)
    ends, traces = {}, {}
    for method in dict.fromkeys(methods):
        with suppress(_WarmError):  # Compiling and loading are not part of the race.
            _timed(partial(run, callback=_stop_early), method)
        trace: list[tuple[float, int, float]] = []
        ends[method] = _timed(
            partial(run, callback=partial(_note, trace, method, callback)), method
        )
        traces[method] = np.array(trace)
    betas = [lottery.beta for lottery, _ in ends.values()]
    common = min(betas) * (1 - _MARGIN) if mode == "pack" else max(betas) * (1 + _MARGIN)
    entries = []
    for method, (end, seconds) in ends.items():
        again = partial(run, target=common, time_limit=time_limit and 2 * time_limit)
        there, spent = _timed(again, method)
        if there.beta < common if mode == "pack" else there.beta > common:
            spent = np.nan
        whole = end.beta, end.oracle_calls, seconds, len(end.weights), end.stopped
        entries.append(Entry(method, *whole, there.oracle_calls, spent))
    return Comparison(tuple(entries), common, traces, slack)


def _timed(run: Callable[..., Lottery], method: str) -> tuple[Lottery, float]:
    start = perf_counter()
    lottery = run(method=method)
    if lottery.stopped == "interrupted":
        raise KeyboardInterrupt
    return lottery, perf_counter() - start


def _note(
    trace: list[tuple[float, int, float]],
    method: str,
    callback: Callable[[str, Progress], object] | None,
    now: Progress,
) -> None:
    trace.append((now.beta, now.oracle_calls, now.seconds))
    if callback is not None:
        callback(method, now)


def _stop_early(now: Progress) -> None:
    if now.oracle_calls > 2:
        raise _WarmError
