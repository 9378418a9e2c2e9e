"""Running the engine's loop from Python: for a search, and for one round with any oracle."""

from collections.abc import Callable
from functools import cache
from typing import Any, cast

import numpy as np
from numba import typeof, types

from metaround.arrays import Vector
from metaround.rounding.engine.loop import begin, iterate
from metaround.rounding.engine.tuning import (
    DROP_PART,
    FINEST_EPS,
    PROGRESS_PART,
    SWEEPS_IF_COMPILED,
    SWEEPS_IF_COSTLY,
    SWEEPS_IF_PYTHON,
    SWEEPS_IF_SEARCHING,
    WAIT_IF_COMPILED,
    WAIT_IF_COSTLY,
    WAIT_IF_PYTHON,
    WAIT_PER_COORDINATE,
)
from metaround.rounding.engine.workspace import Workspace, new_workspace
from metaround.rounding.pool import Pool
from metaround.rounding.search import Search
from metaround.rounding.tolerance import tolerance_of

UNLIMITED = 2**62
_NO_DATA = np.empty(0, np.int32)


def run_engine(search: Search, most_calls: int = UNLIMITED, *, head_start: int = 0) -> Vector:
    """Run the engine until its progress stalls, or for about `most_calls` oracle calls.

    η starts as if `head_start` calls had been made, which suits a lottery that is already good.
    Return the average of its recent losses, which is near the optimum of the dual.
    """
    n, compiled = search.width, search.oracle.compiled
    work = _workspace_for(search, is_compiled=compiled is not None)
    status = work.status[0]
    status["head_start"] = head_start
    if head_start:  # A good lottery is harder to improve, and looks level until η has grown again.
        status["sweeps"], status["least_drop"] = SWEEPS_IF_COSTLY, 0.0
    begin(search.pool, work)
    done = False
    while not done and (calls := int(status["calls"])) < most_calls:
        search.pool = search.pool.with_room(n)
        if compiled is None:
            done = one_round(search.pool, work, search.oracle.price, n)
        else:
            # A callback hears from the loop each time that the calls have grown by a quarter.
            last_call = most_calls if search.run.callback is None else calls + calls // 4 + 1
            loop, oracle = _loop_for(compiled.kernel)
            done = loop(search.pool, work, oracle, compiled.data, n, last_call)
            search.checked.calls += int(status["calls"]) - calls
        search.beta, search.worst_ratio = float(status["beta"]), float(status["worst_ratio"])
        search.report()
    return work.average_loss[: search.n]


def one_round(pool: Pool, work: Workspace, oracle: Callable[[Vector], Vector], n: int) -> bool:
    """Ask `oracle` from Python, and play the rest of the round. Return whether the engine is done.

    The pool must have room for the answer.
    """
    work.answer[:n] = oracle(work.loss[:n])
    return iterate(pool, work, None, _NO_DATA, n, 0)


def _workspace_for(search: Search, *, is_compiled: bool) -> Workspace:
    declared = search.checked.declared
    if is_compiled:
        sweeps = SWEEPS_IF_COMPILED if search.oracle.searches is None else SWEEPS_IF_SEARCHING
        wait = WAIT_IF_COMPILED
    elif declared.costly:
        sweeps, wait = SWEEPS_IF_COSTLY, WAIT_IF_COSTLY
    else:
        sweeps, wait = SWEEPS_IF_PYTHON, WAIT_IF_PYTHON
    work = new_workspace(search.width)
    work.softmax.scale[: search.n] = search.scale
    status = work.status[0]
    proven = search.bound + tolerance_of(search.eps, search.bound, search.bound) / 2
    status["target"], status["eps"] = max(search.target, proven), search.eps
    status["least_progress"] = PROGRESS_PART * max(search.eps, FINEST_EPS)
    status["least_drop"] = DROP_PART * max(search.eps, FINEST_EPS)
    status["sweeps"], status["wait"] = sweeps, min(wait, WAIT_PER_COORDINATE * search.n)
    status["exact"], status["worst_ratio"] = declared.exact, search.worst_ratio
    return work


@cache
def _loop_for(oracle: Any) -> tuple[Callable[..., bool], Any]:
    """`iterate` for compiled oracles, and the address of this one.

    Passed by their address, all oracles share one compiled loop, which the cache can keep.
    """
    table, vector, count = types.int32[::1], types.float64[::1], types.int64
    signature = count(table, vector, table, vector)
    pool, work = typeof(Pool.empty(1, 1)), typeof(new_workspace(1))
    loop = cast(Any, iterate).compile(
        (pool, work, types.FunctionType(signature), table, count, count)
    )
    return loop, types.CompileResultWAP(oracle.get_compile_result(signature))
