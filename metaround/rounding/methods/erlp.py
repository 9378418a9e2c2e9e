"""The method of Mitsuboshi, Hatano and Takimoto (2023), after ERLPBoost. Each round solves

    maximise    γ - (1/η)·Σ_i x_i·ℓ_i·ln(x_i·ℓ_i / (1/n))
    subject to  ℓ·c ≥ γ for each c in the pool,  ℓ·x = 1,  ℓ ≥ 0

with η = 2·ln(n) / ε, and asks the oracle at that ℓ for the next c. The multipliers of the first
constraints are the lottery λ. It stops when the optimum is within ε / 2 of the worst ratio.
"""

from collections.abc import Callable
from math import log

import numpy as np

from metaround.rounding.methods.lp import Master
from metaround.rounding.search import Search
from metaround.solvers.entropy import Constraints, EntropyProgram, Optimum, least_entropy


def erlp(
    search: Search, *, solve: Callable[[EntropyProgram], Optimum | None] = least_entropy
) -> None:
    master = Master(search)
    while True:
        # 1. Solve the program over the pool.
        eta = 2 * log(max(search.n, 2)) / search.tolerance
        if (found := solve(_program(search, eta))) is not None:
            search.offer(found.multipliers)
            optimum = -found.objective - log(search.n) / eta
            distribution = search.distribution_of(found.z[: search.n])
        else:  # The solver failed. The LP's dual is this program without its entropy.
            optimum, distribution = master.solve()

        # 2. Ask the oracle at its ℓ, unless the optimum is close enough.
        size = search.size
        if optimum > search.worst_ratio + search.tolerance / 2:
            search.ask(distribution)

        # 3. Without a new solution, end with the best lottery over the pool.
        if search.size == size:
            master.solve()
            return


def _program(search: Search, eta: float) -> EntropyProgram:
    """The program above over z = (ℓ, γ), negated and without its constant ln(n) / η."""
    x, solutions = search.x, search.signed_solutions()
    minus_gamma = np.append(np.zeros(search.n), -1.0)
    loss_times_x = np.append(x, 0.0)[None]
    gamma_minus_costs = np.column_stack([-solutions, np.ones(search.size)])
    return EntropyProgram(
        cost=minus_gamma,
        weight=1 / eta,
        units=x,
        equal=Constraints(loss_times_x, np.ones(1)),
        at_most=Constraints(gamma_minus_costs, np.zeros(search.size)),
    )
