"""The default method for an oracle whose calls may be slow: a user's function, or a costly one.

The LP needs the fewest calls at an easy point, and the engine at a hard one. Which kind a point is
shows only on the way. So the LP goes first, and asks just what `lp` would. If it is still going
after some rounds, the engine chooses the losses instead, and the LP only weighs the answers.
"""

from metaround.rounding.engine.driver import run_engine
from metaround.rounding.engine.tuning import (
    CALLS_IF_FAR,
    DROP_PART,
    FAR_HIT_RATE,
    FEWEST_LP_ROUNDS,
    FINEST_EPS,
    LARGEST_LP,
    LEVEL_FACTOR,
    LP_LEVEL_WAIT,
    LP_ROUNDS,
    LP_ROWS,
    SHORTEST_STINT,
    STINT_GAIN,
    STINT_GROWTH,
    STINT_HEAD_START,
)
from metaround.rounding.methods.lp import Master, lp
from metaround.rounding.search import Search


def sparing(search: Search) -> None:
    """Lower β about as far as `lp` does, in as few calls as possible."""
    # 1. The LP ends an easy point. A fine `eps` asks for the engine's better answers all the same.
    rounds = min(LP_ROUNDS, max(LP_ROWS // search.n, FEWEST_LP_ROUNDS))
    watch = _Watch(search, rounds)
    lp(search, until=watch.should_stop)
    if watch.rounds_left > 0 and search.eps > FINEST_EPS:
        return

    # 2. The engine asks for a stint, and the LP weighs its pool, in turn until β hardly falls.
    fewest_calls = min(CALLS_IF_FAR, rounds) if rounds >= FAR_HIT_RATE * watch.calls else 0
    calls = 0
    while search.n * search.size < LARGEST_LP:
        before, stint = search.beta, max(SHORTEST_STINT, int(STINT_GROWTH * calls))
        run_engine(search, stint, head_start=STINT_HEAD_START + calls)
        Master(search).solve()
        calls += stint
        if search.beta == 0:  # A packing that still lacks a coordinate shows no gain to judge by.
            break
        if calls >= fewest_calls and before - search.beta <= STINT_GAIN * _eps_of_beta(search):
            return

    # 3. The engine goes on alone. So large an LP would cost more than the calls that it saves.
    run_engine(search, head_start=calls)


class _Watch:
    """Follows the LP's rounds, and stops it when they are used up or β has levelled off."""

    def __init__(self, search: Search, rounds: int) -> None:
        self.rounds_left = rounds
        self._search = search
        self._first_call = search.checked.calls
        self._beta_at_drop, self._calls_at_drop = search.beta, 0

    @property
    def calls(self) -> int:
        return self._search.checked.calls - self._first_call

    def should_stop(self) -> bool:
        search, calls = self._search, self.calls
        self.rounds_left -= 1
        if search.beta < self._beta_at_drop - DROP_PART * _eps_of_beta(search):
            self._beta_at_drop, self._calls_at_drop = search.beta, calls
        is_level = calls > LEVEL_FACTOR * self._calls_at_drop + LP_LEVEL_WAIT
        return self.rounds_left <= 0 or (is_level and search.has_guarantee)


def _eps_of_beta(search: Search) -> float:
    return max(search.eps, FINEST_EPS) * abs(search.beta)
