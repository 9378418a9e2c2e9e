"""Entropy-regularised column generation without a solver: the default method."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, cast

import numpy as np
from numba import typeof, types

from metaround.arrays import Vector
from metaround.rounding.engine.loop import RECORD, State, absorb, begin, converse
from metaround.rounding.engine.sweep import Loads
from metaround.rounding.pool import Pool, padded
from metaround.rounding.search import Search

UNLIMITED = 2**62
FINEST_EPS = 1e-3  # For more digits than this, an LP is quicker.


def new_state(n: int) -> State:
    """A blank state whose vectors start on cache lines, where SIMD loads are quickest."""
    width = padded(n)
    memory = np.zeros(11 * width + 8)
    start = -memory.ctypes.data % 64 // 8
    vectors = tuple(memory[start : start + 11 * width].reshape(11, width))
    return State(np.zeros(1, RECORD), Loads(*vectors[:5]), *vectors[5:])


def step(pool: Pool, state: State, oracle: Callable[[Vector], Vector], n: int) -> bool:
    """One round with a Python oracle. The pool must have room. Return whether the run is over."""
    state.answer[:n] = oracle(state.question[:n])
    return absorb(pool, state)


@cache
def _rounds_with(oracle: Any) -> Callable[..., bool]:
    """`converse` for this kernel. Passed by its address, it leaves `converse` fit for the cache."""
    table, vector, count = types.int32[::1], types.float64[::1], types.int64
    signature = count(table, vector, table, vector)
    pool, state = typeof(Pool.empty(1, 1)), typeof(new_state(1))
    rounds = cast(Any, converse).compile(
        (types.FunctionType(signature), pool, state, table, count, count)
    )
    return partial(rounds, types.CompileResultWAP(oracle.get_compile_result(signature)))


def descend(search: Search, most_calls: int = UNLIMITED) -> None:
    """Run the engine until its progress stalls, or for about `most_calls` oracle calls."""
    n, routine = search.n, search.oracle.routine
    compiled = None if routine is None else routine.compiled
    state = new_state(n)
    state.loads.scale[:n] = search.scale
    run = state.record[0]
    run["worst"], run["eps"], run["exact"] = (
        search.worst_ratio,
        search.eps,
        search.checked.declared.exact,
    )
    run["goal"], run["progress"] = search.target, max(search.eps, FINEST_EPS) / 4
    # The dearer the oracle, the more it pays to sweep between its calls.
    costly = search.checked.declared.costly
    sweeps, wait = (1, 800) if compiled else (8, 100) if costly else (3, 400)
    run["sweeps"], run["wait"] = sweeps, min(wait, 8 * n)
    begin(search.pool, state)
    over = False
    while not over and run["calls"] < most_calls:
        search.pool = search.pool.with_room(n)
        if compiled is None:
            over = step(search.pool, state, search.oracle, n)
        else:
            before = int(run["calls"])
            last = most_calls if search.run.callback is None else before + before // 4 + 1
            over = _rounds_with(compiled.kernel)(search.pool, state, compiled.data, n, last)
            search.checked.calls += int(run["calls"]) - before
        search.beta, search.worst_ratio = float(run["level"]), float(run["worst"])
        search.report()
