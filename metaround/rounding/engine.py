"""Entropy-regularised column generation without a solver: the default method."""

from collections.abc import Callable
from functools import cache

import numba
import numpy as np

from metaround.arrays import Vector
from metaround.rounding.descent import RECORD, State, absorb, begin, converse
from metaround.rounding.master import generate_columns
from metaround.rounding.pool import Pool, padded
from metaround.rounding.search import Search
from metaround.rounding.sweep import Loads

_SMALL = 40  # Below this many coordinates an LP is cheap, and gives the exact optimum.
_SMALL_IF_COSTLY = 200  # Below this many, it costs less than a costly oracle's call.
_FINEST_EPS = 1e-3  # For more digits than this, an LP is quicker.


def new_state(n: int) -> State:
    """A blank state whose vectors start on cache lines, where SIMD loads are quickest."""
    width = padded(n)
    memory = np.zeros(9 * width + 8)
    start = -memory.ctypes.data % 64 // 8
    vectors = tuple(memory[start : start + 9 * width].reshape(9, width))
    return State(np.zeros(1, RECORD), Loads(*vectors[:5]), *vectors[5:])


def step(pool: Pool, state: State, oracle: Callable[[Vector], Vector], n: int) -> bool:
    """One round with a Python oracle. The pool must have room. Return whether the run is over."""
    state.answer[:n] = oracle(state.question[:n])
    return absorb(pool, state)


@cache
def _compiled_rounds() -> Callable[..., bool]:
    """`converse`, for any oracle of the right signature. Only so typed can numba cache it."""
    table, vector = numba.int32[::1], numba.float64[::1]
    oracle = numba.types.FunctionType(numba.int64(table, vector, table, vector))
    pool, state = numba.typeof(Pool.empty(1, 1)), numba.typeof(new_state(1))
    return converse.compile((pool, state, oracle, table, numba.int64))  # type: ignore[attr-defined,no-any-return]


def descend(search: Search) -> None:
    """Run the engine until its progress stalls."""
    n, routine = search.n, search.oracle.routine
    compiled = None if routine is None else routine.compiled
    state = new_state(n)
    state.loads.scale[:n] = search.scale
    run = state.record[0]
    run["worst"], run["eps"] = search.worst, search.eps
    run["goal"], run["progress"] = search.goal, max(search.eps, _FINEST_EPS) / 4
    # The dearer the oracle, the more it pays to sweep between its calls.
    costly = search.checked.declared.costly
    run["sweeps"], run["wait"] = (1, 200) if compiled else (8, 30) if costly else (3, 100)
    begin(search.pool, state)
    over = False
    while not over:
        search.pool = search.pool.with_room(n)
        if compiled is None:
            over = step(search.pool, state, search.oracle, n)
        else:
            before = int(run["calls"])
            over = _compiled_rounds()(search.pool, state, *compiled, n)
            search.checked.calls += int(run["calls"]) - before
        search.level, search.worst = float(run["level"]), float(run["worst"])
        if search.checked.declared.exact and search.level <= search.worst + search.eps / 2:
            over = True  # An exact oracle's values bound the level from below.
        search.report()


def choose(search: Search) -> None:
    """The engine, the LP master or one after the other, by size and the oracle's declared cost."""
    routine, costly = search.oracle.routine, search.checked.declared.costly
    small = search.n < (_SMALL_IF_COSTLY if costly else _SMALL)
    if not small or (routine is not None and routine.compiled is not None):
        descend(search)
    if small or search.eps < _FINEST_EPS or search.level > search.worst + search.eps:
        generate_columns(search)
