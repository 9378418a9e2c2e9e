"""The default method. It solves the program

    minimise β  subject to  Σ λ_c·c ≤ β·x,  Σ λ_c = 1,  λ ≥ 0

by the engine (`engine/loop.py`), which needs no solver, by the LP (`lp.py`), or by both in turn.
For an oracle whose calls may be slow, `sparing.py` has the order that needs the fewest.
"""

from metaround.rounding.engine.driver import UNLIMITED, run_engine
from metaround.rounding.engine.tuning import CALLS_BEFORE_LP, FINEST_EPS, SMALL, SMALL_IF_EXACT
from metaround.rounding.methods.lp import lp
from metaround.rounding.methods.sparing import sparing
from metaround.rounding.search import Search


def auto(search: Search) -> None:
    """Choose by the number of coordinates, and by what the oracle declares."""
    declared, is_small = search.checked.declared, search.n < SMALL
    if declared.costly and declared.exact and search.n < SMALL_IF_EXACT:
        lp(search)
    elif declared.costly or search.checked.routine is None:  # A user's function may well be slow.
        sparing(search)
        if not search.has_guarantee:
            lp(search, until=lambda: search.has_guarantee)
    else:
        is_capped = is_small and search.oracle.compiled is None
        run_engine(search, CALLS_BEFORE_LP * search.n if is_capped else UNLIMITED)
        # The LP finishes where it is cheap, or where the engine fell short.
        if is_small or search.eps < FINEST_EPS or not search.has_guarantee:
            lp(search)
