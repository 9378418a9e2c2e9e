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
"""The common β is this part short of the worst final one, as the last digits are the slowest."""


class _LoadedError(Exception):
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
    """Race rounding methods on one point, with the same oracle.

    Each method runs to its own end. They stop at different β, so those times say little. Each
    is therefore timed again, to a β that all have reached:

        common β = 1.01 · (the highest final β)    in cover mode
        common β = 0.99 · (the lowest final β)     in pack mode

    Times are single runs by the wall clock, without compiling.

    Parameters
    ----------
    x
        The fractional point, as for `metaround`.
    oracle
        A problem, one of its oracles, or a function from a loss to a cheap solution.
    methods
        The names of the methods to race. By default, all of them.
    mode
        "cover" or "pack". By default, the problem's own.
    eps
        How near β must come to the oracle's worst ratio.
    time_limit
        Seconds for each method's first run, or None for no limit. Its second run gets twice that.
    slack
        Round ``x + slack``, for a point whose positive coordinates hold no solution.
    callback
        Called as each first run goes, with the method's name and its `Progress`.

    Returns
    -------
    Comparison
        An `Entry` for each method, and the course of its β.

    Raises
    ------
    MetaroundError
        If a method is unknown, if the mode is another, or if `metaround` refuses the input.
    KeyboardInterrupt
        On Ctrl-C, since half a race would mislead.

    Examples
    --------
    >>> from metaround import SetCover
    >>> triangle = SetCover([[1, 1, 0], [0, 1, 1], [1, 0, 1]])
    >>> race = compare([0.5, 0.5, 0.5], triangle, methods=["auto", "lp"])
    >>> [(entry.method, round(entry.beta, 4)) for entry in race.entries]
    [('auto', 1.3333), ('lp', 1.3333)]
    """
    methods = [methods] if isinstance(methods, str) else require_list(methods, "The methods")
    for method in methods or [""]:
        require_choice(method, METHODS, "method")
    require_callback(callback)
    mode = mode or oracle_for(x, oracle, mode).problem.mode
    if mode in ("exact", "nearest"):
        raise MetaroundError("The methods race in cover or pack mode. Choose one of those.")
    rounding = partial(metaround, x, oracle, mode=mode, eps=eps, time_limit=time_limit, slack=slack)
    ends, traces = {}, {}
    for method in dict.fromkeys(methods):
        with suppress(_LoadedError):  # Compiling and loading are not part of the race.
            _timed(partial(rounding, callback=_stop_early), method)
        trace: list[tuple[float, int, float]] = []
        ends[method] = _timed(
            partial(rounding, callback=partial(_note, trace, method, callback)), method
        )
        traces[method] = np.array(trace)
    betas = [lottery.beta for lottery, _ in ends.values()]
    common = min(betas) * (1 - _MARGIN) if mode == "pack" else max(betas) * (1 + _MARGIN)
    entries = []
    for method, (end, seconds) in ends.items():
        again = partial(rounding, target=common, time_limit=time_limit and 2 * time_limit)
        there, spent = _timed(again, method)
        if there.beta < common if mode == "pack" else there.beta > common:
            spent = np.nan
        whole = end.beta, end.oracle_calls, seconds, len(end.weights), end.stopped
        entries.append(Entry(method, *whole, there.oracle_calls, spent))
    return Comparison(tuple(entries), common, traces, slack)


def _timed(rounding: Callable[..., Lottery], method: str) -> tuple[Lottery, float]:
    start = perf_counter()
    lottery = rounding(method=method)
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
        raise _LoadedError
