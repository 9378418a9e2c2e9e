"""The default method for integer programs. It asks the pool, the search and the MIP in turn.

    minimise β  subject to  Σ λ_c·c ≤ β·x,  Σ λ_c = 1,  λ ≥ 0

Under any loss with ℓ·x = 1, the cheapest solution's cost is a bound on β. So the engine and the LP
first lower β with the search's answers alone. Only where the search finds nothing much below β is
the MIP solver asked, and only whether there is such a solution. If not, β is within `eps` of the
best. If so, the solution joins the pool, and the search goes on from it.
"""

from functools import partial

import numpy as np

from metaround.arrays import Vector
from metaround.problem import ProblemOracle
from metaround.proofs import Budget
from metaround.rounding.engine.driver import UNLIMITED, run_engine
from metaround.rounding.methods.auto import auto
from metaround.rounding.methods.lp import Master
from metaround.rounding.row_bound import row_bound
from metaround.rounding.search import Method, Search

PROOF_BUDGET = 8e5
"""The work, about half a second, after which a default call without real progress gives up."""

WITHOUT_SEARCH = 10
"""Where the search cannot move, the solver must find solutions too, and gets this times as much."""

REAL_PROGRESS = 0.5
"""β has to fall by this part of the tolerance to renew the budget. The search was then not done."""

CUTOFF = 0.95
"""The proof is for a bound this part of the tolerance below β. The rest is for rounding."""

SMOOTHING = 0.5
"""The best loss's part of the mix at which the oracles are asked, as in `lp`."""

ASKS, MOST_ASKS = 2, 16
"""How often the search is asked at a loss; and at most, before a solver that keeps beating it."""

POLISHING_ROUNDS = 20
"""So many LPs may go to gains that the proof does not need. Small points so end at the optimum."""

SMALL, CALLS_IF_SMALL = 40, 4
"""Below this n, an LP is so cheap that it takes over after so many calls for each coordinate."""

POLISHED = 100
"""Below this n, a β that the engine has proven gets an LP all the same, which often ends at 1."""

LARGE = 400
"""From this n on, the engine goes first even where the search cannot move, and diving answers."""

_WORK_OF_A_ROUND, _WORK_OF_AN_ASK = 500, 3  # The second is for each coordinate.
_PIVOTS_PER_ROW = 4  # In the first solve of the LP.


def cheapest_first(oracle: ProblemOracle, *, is_chosen: bool) -> tuple[ProblemOracle, Method]:
    """The oracle and the method for `method="auto"`. Who chose the solver gets a full proof."""
    problem = oracle.problem
    if problem.searches_first and problem.program is not None and not is_chosen:
        return problem.oracle("search"), partial(search_and_prove, work=PROOF_BUDGET)
    if oracle.is_solver:
        return problem.oracle("search"), partial(search_and_prove, work=np.inf)
    return oracle, auto


def search_and_prove(search: Search, work: float) -> None:
    """Go on until β is proven, or until so much `work` has brought no real progress."""
    assert search.oracle.searches is not None
    is_small, can_move, centre = search.width < SMALL, search.oracle.compiled is not None, None
    by_rows = row_bound(search.oracle.searches, search.x, search.sign)
    if not is_small or search.beta <= by_rows:  # A small point goes on to its very optimum.
        search.bound = by_rows

    # 1. The engine.
    if not _is_proven(search) and (can_move or search.n >= LARGE):
        most_calls = CALLS_IF_SMALL * search.width if is_small else UNLIMITED
        centre = search.distribution_of(np.abs(run_engine(search, most_calls)))

    # 2. The LP and the solver. Where the LP alone would use up the work, only the solver.
    if not _is_proven(search):
        affords_lp = _PIVOTS_PER_ROW * search.n * _work_of_a_pivot(search) <= 2 * work
        generation = _Generation(search, centre, work if can_move else WITHOUT_SEARCH * work)
        if affords_lp or centre is None or not search.has_guarantee:
            generation.run()
        generation.prove_once()
    elif search.size > 1 and search.n < POLISHED:
        Master(search).solve()

    search.bound = max(search.bound, by_rows)
    search.worst_ratio = max(search.worst_ratio, search.bound)
    if work == np.inf:  # The search's answers only stood in for the solver's.
        search.worst_ratio = search.bound


class _Generation:
    """Column generation on the LP over the pool.

    The *centre* is the loss under which the cheapest known solution costs most. It is the best hope
    for a proof, and steadies the LP's dual as in `lp`. Losses are given as distributions.
    """

    def __init__(self, search: Search, centre: Vector | None, work: float) -> None:
        self._search, self._work, self._budget = search, work, Budget(work)
        self._centre, self._centre_cost = centre, -np.inf
        self._can_move = search.oracle.compiled is not None
        self._last_asks, self._has_asked_solver = ASKS, False

    def prove_once(self) -> None:
        """Give the solver a turn, if it has had none with a fair part of the budget."""
        if self._centre is not None and not (self._has_asked_solver or _is_proven(self._search)):
            self._budget.left = self._work
            self._prove(self._centre)

    def run(self) -> None:
        search, master = self._search, Master(self._search)
        beta_at_renewal, polishing = search.beta, POLISHING_ROUNDS
        while True:
            # 1. Solve the LP over the pool, and stop if β is proven or the budget is spent.
            beta, dual = master.solve()
            self._budget.left -= _WORK_OF_A_ROUND + master.pivots * _work_of_a_pivot(search)
            if search.beta < beta_at_renewal - REAL_PROGRESS * search.tolerance:
                self._budget.left, beta_at_renewal = self._work, search.beta
            if _is_proven(search) or (self._budget.left <= 0 and search.has_guarantee):
                return

            # 2. Ask the search near the centre and, if that cannot lower β, at the dual.
            size, cutoff, centre = search.size, _cutoff(search), self._centre
            if centre is not None:
                self._ask(SMOOTHING * centre + (1 - SMOOTHING) * dual, ASKS)
            if not self._can_lower(size, beta, dual):
                self._ask(dual, ASKS)

            # 3. If it has nothing below the cutoff, let it try harder, and then ask the solver.
            if not self._can_lower(size, beta, dual):
                self._challenge(dual)
                # A packing's tolerance shrinks as its worst ratio nears 0, which calls for more.
                is_stuck = search.size == size and _cutoff(search) == cutoff
                if is_stuck or _is_proven(search):
                    return
            elif self._centre_cost >= _cutoff(search) and (polishing := polishing - 1) < 0:
                assert self._centre is not None
                self._challenge(self._centre)

    def _can_lower(self, size: int, beta: float, dual: Vector) -> bool:
        """Whether the pool, from its place `size` on, has a solution that the LP would use."""
        search = self._search
        costs = (search.ratios(k) @ dual for k in range(size, search.size))
        return any(cost < beta - search.tolerance / 100 for cost in costs)

    def _challenge(self, distribution: Vector) -> None:
        """Seek a solution below the cutoff. The search gets longer each time that it missed one."""
        if self._can_move and self._ask(distribution, self._last_asks) < _cutoff(self._search):
            return
        self._prove(distribution)
        self._last_asks = min(4 * self._last_asks, MOST_ASKS)

    def _ask(self, distribution: Vector, times: int) -> float:
        """Return the cost of the best answer."""
        times = times if self._can_move else 1  # A dive would only repeat itself.
        self._budget.left -= times * _WORK_OF_AN_ASK * self._search.width
        answers = [self._search.ask(distribution) for _ in range(times)]
        return self._note(distribution, *answers[-1])  # No answer is dearer than the one before.

    def _prove(self, distribution: Vector) -> float:
        search = self._search
        self._has_asked_solver |= self._budget.left >= self._work / 4
        return self._note(distribution, *search.prove(distribution, _cutoff(search), self._budget))

    def _note(self, distribution: Vector, k: int, cost: float) -> float:
        """Solution k, of this `cost`, is the cheapest known under `distribution`."""
        if self._centre is not None:
            at_centre = float(self._search.ratios(k) @ self._centre)
            self._centre_cost = min(self._centre_cost, at_centre)
        if cost > self._centre_cost:
            self._centre, self._centre_cost = distribution, cost
        return cost


def _is_proven(search: Search) -> bool:
    return search.bound >= _cutoff(search)


def _cutoff(search: Search) -> float:
    return search.beta - CUTOFF * search.tolerance


def _work_of_a_pivot(search: Search) -> float:
    return 10 + search.n * min(search.n, search.size) / 300
