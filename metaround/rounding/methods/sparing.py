"""The default method for an oracle whose calls may be slow: a user's function, or a costly one.

The LP needs the fewest calls at an easy point, and the engine at a hard one. Which kind a point is
shows only on the way. So the LP goes first, and asks just what `lp` would. A point that soon looks
hard goes to the engine. At any other, if the LP is still going after many rounds, the engine
chooses the losses, and the LP only weighs the answers.
"""

import numpy as np

from metaround.rounding.engine.driver import UNLIMITED, run_engine
from metaround.rounding.engine.tuning import (
    CALLS_IF_FAR,
    DISTINCT_PART,
    DROP_PART,
    FAR_HIT_RATE,
    FEWEST_LP_ROUNDS,
    FINEST_EPS,
    HARD_COVER,
    HARD_GAP,
    HARD_PACKING,
    LARGEST_LP,
    LEVEL_FACTOR,
    LP_CALLS_DIVISOR,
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
    """Lower β at least about as far as `lp` does, in no more calls. A fine `eps` asks for more."""
    rounds = min(LP_ROUNDS, max(LP_ROWS // search.n, FEWEST_LP_ROUNDS))
    watch = _Watch(search, rounds)
    lp(search, until=watch.should_stop)
    if watch.looks_hard:
        _by_engine(search)
    elif watch.rounds_left <= 0 or search.eps <= FINEST_EPS:
        _by_stints(search, min(CALLS_IF_FAR, rounds) if rounds >= FAR_HIT_RATE * watch.calls else 0)


def _by_engine(search: Search) -> None:
    """The engine gives a better β than the LP would, in fewer calls than that would take."""
    most_calls = search.n**2 // LP_CALLS_DIVISOR if search.eps > FINEST_EPS else UNLIMITED
    run_engine(search, most_calls)
    if search.n * search.size < LARGEST_LP:
        Master(search).solve()


def _by_stints(search: Search, fewest_calls: int) -> None:
    """The engine asks for a stint, and the LP weighs its pool, in turn until β hardly falls."""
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

    # The engine goes on alone. So large an LP would cost more than the calls that it saves.
    run_engine(search, head_start=STINT_HEAD_START + calls)


class _Watch:
    """Follows the LP's rounds, and stops it at a hard point, at the last, or when β is level."""

    def __init__(self, search: Search, rounds: int) -> None:
        self.rounds_left, self.looks_hard = rounds, False
        self._rounds_left_at_verdict = rounds - FEWEST_LP_ROUNDS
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
        if self.rounds_left == self._rounds_left_at_verdict:
            self.looks_hard = _looks_hard(search)
        return self.looks_hard or self.rounds_left <= 0 or (is_level and search.has_guarantee)


def _looks_hard(search: Search) -> bool:
    """Whether x is large and without a pattern, and β is still far from the worst ratio.

    It is a greedy oracle that makes such a point hard. A costly one answers the LP's duals well.
    """
    size, distinct = max(abs(search.beta), abs(search.worst_ratio)), np.unique(search.x.round(6))
    return (
        not search.checked.declared.costly
        and search.n >= (HARD_COVER if search.sign > 0 else HARD_PACKING)
        and len(distinct) >= DISTINCT_PART * search.n
        and search.beta - search.worst_ratio > HARD_GAP * size
    )


def _eps_of_beta(search: Search) -> float:
    return max(search.eps, FINEST_EPS) * abs(search.beta)
