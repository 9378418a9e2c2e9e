"""The default method. It solves the program

    minimise β  subject to  Σ λ_c·c ≤ β·x,  Σ λ_c = 1,  λ ≥ 0

by the engine (`engine/loop.py`), which needs no solver, by the LP (`lp.py`), or by both in turn.
"""

from metaround.rounding.engine.driver import UNLIMITED, run_engine
from metaround.rounding.engine.tuning import (
    CALLS_BEFORE_LP,
    FINEST_EPS,
    SMALL,
    SMALL_IF_COSTLY,
    SMALL_IF_EXACT,
)
from metaround.rounding.methods.lp import lp
from metaround.rounding.search import Search


def auto(search: Search) -> None:
    """Choose by the number of coordinates, and by what the oracle declares."""
    declared = search.checked.declared
    if declared.costly:
        is_small = search.n < (SMALL_IF_EXACT if declared.exact else SMALL_IF_COSTLY)
    else:
        is_small = search.n < SMALL

    # 1. On a small point, the LP needs the fewest calls of a costly oracle.
    if is_small and declared.costly:
        lp(search)
        if declared.exact:
            return

    # 2. The engine. It asks on where the LP stops, at a dual that a heuristic answers badly.
    is_compiled = search.oracle.compiled is not None
    run_engine(search, CALLS_BEFORE_LP * search.n if is_small and not is_compiled else UNLIMITED)

    # 3. The LP finishes where it is cheap, or where the engine fell short.
    if is_small or search.eps < FINEST_EPS or search.beta > search.worst_ratio + search.tolerance:
        lp(search)
