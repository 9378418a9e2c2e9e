"""The fairest lottery by column generation. Each level is the linear program

    maximise t  subject to  Σ λ_k · (what solution c_k gives person i) ≥ t  for each free person i,

with λ in the simplex, and with those who are settled held at their levels. Its dual puts a price
on each person, at which the oracle is asked for the next solution.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from metaround.arrays import Mask, Vector
from metaround.clock import OutOfTimeError, time_left
from metaround.mixture import Mixture
from metaround.oracle import CheckedOracle
from metaround.problem import ProblemOracle
from metaround.rounding.leximin.determined import Span, is_crowded
from metaround.rounding.leximin.levels import PRECISION, Levels
from metaround.rounding.leximin.master import Master
from metaround.rounding.leximin.reach import out_of_reach
from metaround.rounding.leximin.stand_in import StandIn
from metaround.rounding.leximin.twins import distinct_rows
from metaround.rounding.run import Run

_SMOOTHING = 0.7
"""The part of the best prices so far in those at which an oracle is asked first."""

_AHEAD = 0.1
"""A quick search adds this many solutions to an LP for each that a lottery may need."""

_LEFT_OUT = 2
"""It adds so many fewer, as a small LP is as cheap as a search."""

_OVERSHOOT = 2.0
"""Between those, prices move this many times as far as would just spoil the last solution."""


class FairSearch:
    """Column generation through `oracles`, each of which is asked if those before it fail.

    Where a search can stand in for the last, that one is needed only to prove.
    `run` is told the lowest amount so far, times `unit`.
    """

    def __init__(
        self,
        amounts: csr_array,
        oracles: Sequence[ProblemOracle],
        run: Run,
        unit: float = 1.0,
    ) -> None:
        self._amounts, self._run, self._unit = amounts, run, unit
        self._stand_in = StandIn.of(oracles[-1], run, rewards=bool((amounts.data > 0).any()))
        self._oracles = [run.counting(oracle.checked()) for oracle in oracles]
        if self._stand_in is not None:
            self._oracles[-1] = self._stand_in.search
        self._master = Master(amounts.shape[1])
        self.unreached: Mask | None = None  # Those to whom no oracle gives anything, once known.
        self.ceiling = np.inf  # It is proven that the first level is no higher.
        self.precise = True  # See `Levels`.

    def offer(self, solutions: csr_array) -> None:
        """Let the search start from solutions that are known already."""
        known = Mixture(solutions, np.empty(0))
        for k in range(solutions.shape[0]):
            if k and time_left() <= 0:
                return
            self._master.offer(known.solution(k))

    def solve(self, *, leximin: bool, skip_zero: bool, ceiling: float = np.inf) -> Mixture:
        """The fairest lottery, or the best so far if the run is cut short.

        `ceiling` is a known bound on the first level, where everyone is reachable.
        """
        with self._run.may_be_cut_short(lambda: len(self._master) > 0):
            self._ask(self._oracles[0], 0.0 - self._amounts.sum(axis=0))
            if skip_zero and self._drop_unreachable():
                ceiling = np.inf
            if self._amounts.shape[0]:
                self._amounts = distinct_rows(self._amounts)
                self._raise_levels(leximin, np.inf if leximin else ceiling)
        return self._master.lottery()

    def _ask(self, oracle: CheckedOracle, loss: Vector) -> Vector:
        if len(self._master) and time_left() <= 0:
            raise OutOfTimeError
        solution = oracle.price(loss)
        self._master.offer(solution)
        if oracle.declared.exact and time_left() <= 0:  # Its answer may then not be the best.
            raise OutOfTimeError
        return solution

    def _drop_unreachable(self) -> bool:
        left = self._amounts @ self._master.solutions.sum(axis=0) == 0
        for oracle in self._oracles:
            left = out_of_reach(self._amounts, left, partial(self._ask, oracle))
        if self._stand_in is not None:
            left = out_of_reach(self._amounts, left, partial(self._any_gain, self._stand_in))
        self._amounts, self.unreached = self._amounts[np.flatnonzero(~left)], left
        return bool(left.any())

    def _any_gain(self, stand_in: StandIn, loss: Vector) -> Vector:
        solution = stand_in.prove(loss, 0.0).solution
        self._master.offer(solution)
        return solution

    def _raise_levels(self, leximin: bool, ceiling: float) -> None:
        levels = self._master.start(self._amounts)
        span = Span(self._amounts) if leximin and is_crowded(self._amounts) else None
        while levels.free.any():
            prices = self._raise_level(levels, ceiling)
            if not leximin:
                return
            levels.settle(prices)
            if span is not None:
                determined = span.extend(~levels.free) & levels.free
                levels.release(determined, self._amounts @ self._master.lottery().mean)

    def _raise_level(self, levels: Levels, ceiling: float) -> Vector:
        """Raise the free people as far as they go, and return prices that prove it.

        Oracles are first asked at a mix of the LP's prices and the best so far, which swings less.
        """
        centre, least = levels.free / levels.free.sum(), np.inf
        while True:
            self._master.solve(levels)
            self.precise = levels.precise
            self._run.report(float(levels.due.min()) * self._unit + 0.0)
            if levels.level >= ceiling - PRECISION:
                return levels.prices
            mixed = _SMOOTHING * centre + (1 - _SMOOTHING) * levels.prices
            trials = [(self._oracles[0], centre if least == np.inf else mixed)]
            for oracle, prices in [*trials, *((each, levels.prices) for each in self._oracles)]:
                above = self._surplus(oracle, prices, levels)
                bound = float(levels.level + prices @ above)
                if oracle.declared.exact and levels.free.all():
                    self.ceiling = min(self.ceiling, bound)
                if bound < least:
                    centre, least = prices, bound
                    if oracle.declared.exact and bound - levels.level <= 1e-13:
                        return prices
                helps = levels.prices @ above > PRECISION * levels.prices.sum()
                if helps and self._master.has_new:
                    self._ask_ahead(prices, above, levels)
                    break
            else:
                if self._stand_in is None or not self._finds_more(self._stand_in, levels):
                    return levels.prices

    def _surplus(self, oracle: CheckedOracle, prices: Vector, levels: Levels) -> Vector:
        """What the oracle's answer at these prices gives each person above what they are due."""
        gets: Vector = self._amounts @ self._ask(oracle, 0.0 - prices @ self._amounts)
        return gets - levels.due

    def _ask_ahead(self, prices: Vector, above: Vector, levels: Levels) -> None:
        """Ask at the prices that later LPs may give: lower for those who have just been served."""
        if self._stand_in is None or not self._stand_in.is_quick:
            return
        most = int(_AHEAD * min(self._amounts.shape)) - _LEFT_OUT
        stuck = int(np.count_nonzero(levels.prices))  # The LP has use for about so many.
        for _ in range(min(most, stuck)):
            if (gain := prices @ above) <= PRECISION * prices.sum():
                return
            step = _OVERSHOOT * gain / (prices @ above**2)
            prices = prices * np.exp(np.clip(-step * above, -5, 5))
            above = self._surplus(self._stand_in.search, prices, levels)

    def _finds_more(self, stand_in: StandIn, levels: Levels) -> bool:
        """Add a solution that raises the level, or else prove that there is none."""
        loss, known = 0.0 - levels.prices @ self._amounts, self._master.solutions
        best = known[[int((known @ loss).argmin())]].toarray()[0]
        margin = min(PRECISION * levels.prices.sum(), 1e-6 * np.abs(loss) @ np.abs(best))
        cutoff = float(loss @ best - margin)
        solution, bound = stand_in.insist(loss, cutoff)
        if levels.free.all():
            self.ceiling = min(self.ceiling, -bound)
        if loss @ solution < cutoff:
            self._master.offer(solution)
            return self._master.has_new
        return False
