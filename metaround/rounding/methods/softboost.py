"""The method of Fujita, Hatano and Takimoto (2013), after SoftBoost. Each round solves

    minimise    Σ_i x_i·ℓ_i·ln(x_i·ℓ_i)
    subject to  ℓ·c ≥ α + ε for each c in the pool,  ℓ·x = 1,  ℓ ≥ 0

where α is the worst ratio so far, and asks the oracle at that ℓ for the next c. So ℓ is the most
even loss that makes the whole pool dear. There is none once the pool holds a lottery with
β ≤ α + ε, and the method then stops.

It departs from the paper in two ways, which both save calls. The entropy is that of x·ℓ, not of ℓ
under a cap. And it also asks at the dual of the LP when progress is slow.
"""

from collections.abc import Callable
from math import log

import numpy as np

from metaround.rounding.methods.lp import Master
from metaround.rounding.search import Search
from metaround.solvers.entropy import Constraints, EntropyProgram, Optimum, least_entropy

_FAR = 100
"""With β so many ε above α, raising α by ε a round is too slow. That happens where x is tiny."""

_MOST_DOUBLINGS = 40
"""If the paper's program is still infeasible after so many, the solver has failed."""


def softboost(
    search: Search,
    *,
    paper: bool = False,
    solve: Callable[[EntropyProgram], Optimum | None] = least_entropy,
) -> None:
    """With `paper`, for covers only, solve the paper's own program instead."""
    master, cap = Master(search), 1.0
    while True:
        # 1. Stop if the pool holds a lottery with β ≤ α + ε.
        beta, dual = master.solve()
        if beta <= search.worst_ratio + search.tolerance:
            return

        # 2. Solve the program over the pool, and ask the oracle at its ℓ.
        if paper:
            for _ in range(_MOST_DOUBLINGS):
                if (found := solve(_capped_program(search, cap))) is not None:
                    break
                cap *= 2
        else:
            found = solve(_program(search))
        size, alpha = search.size, search.worst_ratio
        if found is not None:
            search.ask(search.distribution_of(found.z))

        # 3. If that was no progress to speak of, ask at the LP's dual, which is feasible too.
        is_slow = search.worst_ratio == alpha or beta - search.worst_ratio > _FAR * search.tolerance
        if search.size == size and is_slow:
            search.ask(dual)
            if (search.size, search.worst_ratio) == (size, alpha):
                return


def _program(search: Search) -> EntropyProgram:
    """The program above, over z = ℓ."""
    x = search.x
    equal = Constraints(x[None], np.ones(1))
    return EntropyProgram(np.zeros(search.n), 1.0, x, equal, at_most=_pool_is_dear(search))


def _capped_program(search: Search, cap: float) -> EntropyProgram:
    """The paper's program, whose `cap` is doubled until it is feasible:

    minimise    Σ_i ℓ_i·ln(ℓ_i / (1/n)) - ℓ_i
    subject to  ℓ·x ≤ 1,  ℓ·c ≥ α + ε for each c in the pool,  Σ_i ℓ_i ≤ cap
    """
    n, dear = search.n, _pool_is_dear(search)
    rows = np.vstack([search.x, dear.rows, np.ones(n)])
    sides = np.concatenate([[1.0], dear.sides, [cap]])
    none = Constraints(np.empty((0, n)), np.empty(0))
    return EntropyProgram(np.full(n, log(n) - 1), 1.0, np.ones(n), none, Constraints(rows, sides))


def _pool_is_dear(search: Search) -> Constraints:
    """-ℓ·c ≤ -(α + ε) for each c in the pool."""
    least_cost = search.worst_ratio + search.tolerance
    return Constraints(-search.signed_solutions(), np.full(search.size, -least_cost))
