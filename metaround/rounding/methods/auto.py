"""The default method: the engine, the LP or both."""

from metaround.rounding.engine.driver import FINEST_EPS, UNLIMITED, descend
from metaround.rounding.methods.lp import generate_columns
from metaround.rounding.search import Search

_SMALL = 40  # Below this many coordinates an LP is cheap, and gives the exact optimum.
_SMALL_IF_COSTLY = 80  # Below this many, it costs less than a costly oracle's call.
_SMALL_IF_EXACT = 400  # An integer program is many times harder under the engine's smooth losses.
_BURST = 6  # The engine's calls a coordinate where an LP follows and calls are not cheap.


def choose(search: Search) -> None:
    """The engine, the LP master or both in turn, by size and by what the oracle declares."""
    routine, declared = search.oracle.routine, search.checked.declared
    limit = (
        _SMALL if not declared.costly else _SMALL_IF_EXACT if declared.exact else _SMALL_IF_COSTLY
    )
    small = search.n < limit
    if small and declared.costly:
        generate_columns(search)
        if declared.exact:
            return
        # The LP stops at the first dual that a heuristic answers badly. The engine asks on.
    compiled = routine is not None and routine.compiled is not None
    descend(search, _BURST * search.n if small and not compiled else UNLIMITED)
    if small or search.eps < FINEST_EPS or search.beta > search.worst_ratio + search.tolerance:
        generate_columns(search)
