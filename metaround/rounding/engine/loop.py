"""The engine's loop: the method of Mitsuboshi, Hatano and Takimoto, without a solver.

Their program over the pool, which `methods/erlp.py` hands to a solver, has the primal form

    minimise  (1/η)·ln Σ_i exp(η·mean_i / x_i)  over λ in the simplex,  where mean = Σ λ_c·c.

That is a smooth stand-in for β = max_i mean_i / x_i, and its dual point is the loss

    ℓ = softmax(η · mean / x) / x.

So the engine improves λ a little, reads ℓ off it, and asks the oracle there. The λ that it moves
is the *working lottery*. The symbols are those of `search`, and `iterate` is the place to start.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from metaround.arrays import Vector
from metaround.jit import kernel
from metaround.jit.simd import WIDTH, load, spread, total
from metaround.rounding.engine.best import beta_of, keep_best, return_to_best
from metaround.rounding.engine.next_loss import set_eta, set_even_loss, set_loss, shift_bias
from metaround.rounding.engine.sweep import ABSENT, refresh, sweep
from metaround.rounding.engine.tuning import (
    ADVANTAGE_MEMORY,
    COORDINATES_PER_STALL,
    ENTRIES_BETWEEN_REPORTS,
    ENTRIES_PER_ROUND,
    GAIN_MEMORY,
    LEAST_GAIN,
    LEVEL_FACTOR,
    LEVEL_WAIT,
    PATIENCE,
    POLISHING_BUDGET,
    PROGRESS_DOUBLING,
    STALL_FACTOR,
    STALLS_BEFORE_LP,
)
from metaround.rounding.engine.workspace import Workspace, gap
from metaround.rounding.pool import Entries, Pool, add, drop_idle


@kernel
def begin(pool: Pool, work: Workspace) -> None:
    """Start from the pool's best lottery, and set the first loss."""
    status, softmax = work.status[0], work.softmax
    return_to_best(pool, softmax.mean)
    pool.summed[: pool.size[0]] = 0.0
    drop_idle(pool, PATIENCE)
    for i in range(len(softmax.scale)):
        work.absent[i] = softmax.bias[i] = ABSENT if softmax.scale[i] == 0 else 0.0
        work.summed_means[i] = work.average_loss[i] = 0.0
    status.calls = status.calls_at_progress = status.calls_at_drop = status.window = 0
    status.beta = beta_of(softmax.mean, softmax.scale, work.absent)
    status.beta_at_progress = status.beta_at_drop = status.beta
    status.gain = status.advantage = 0.0
    set_even_loss(work.even_loss, softmax.scale)
    set_eta(status, refresh(softmax, 0.0)[1])
    set_loss(status, softmax, work.even_loss, work.average_loss, work.loss)


@kernel
def iterate(
    pool: Pool,
    work: Workspace,
    oracle: Callable[..., int] | None,
    data: Entries,
    n: int,
    last_call: int,
) -> bool:
    """Play rounds until the engine is done, and return True, or until Python is needed.

    A compiled `oracle` is called from here, with its `data`, up to call number `last_call`.
    Any other is given as None: Python then does step 1, and calls this once for each round.
    """
    status, softmax = work.status[0], work.softmax
    # Each step gets only the arrays that it needs, since numba counts references at every call.
    loss, answer, effort = work.loss, work.answer, 0
    if oracle is not None:
        index, value = np.empty(n + 1, np.int32), np.empty(n + 1)
    while True:
        # 1. Ask the oracle at ℓ.
        if oracle is not None:
            count = oracle(data, loss[:n], index, value)
            answer[:] = 0.0
            for p in range(count):
                answer[np.uint32(index[p])] = value[p]
        status.calls += 1

        # 2. Add its answer c to the pool, and note the cost ℓ·c.
        add(pool, answer)
        cost = _note_cost(status, loss, answer, softmax.mean)

        # 3. Improve λ by sweeping the pool.
        mean_cost = 0.0
        for turn in range(status.sweeps):
            mass, mean_cost = refresh(softmax, status.eta)
            if turn == 0:
                status.gain += (abs(mean_cost - cost) - status.gain) / GAIN_MEMORY
            least_gain = LEAST_GAIN * status.gain / status.sweeps
            number = status.calls * status.sweeps + turn
            sweep(pool, softmax, status.eta, mass, mean_cost, least_gain, number)

        # 4. Keep λ, or the average of the recent ones, if its β is the best so far.
        keep_best(status, pool, softmax.mean, work.summed_means, softmax.scale, work.absent)

        # 5. Stop if β is good enough, or has stopped falling.
        _note_progress(status)
        if _is_done(status, len(answer)):
            return True

        # 6. Shift the bias, raise η, and read the next ℓ off λ.
        shift_bias(status, softmax, work.absent)
        set_eta(status, mean_cost)
        set_loss(status, softmax, work.even_loss, work.average_loss, loss)

        # 7. Let Python call its oracle, enlarge the pool, or look at the clock.
        entries = pool.starts[pool.size[0]]
        effort += entries + len(data) + ENTRIES_PER_ROUND
        is_full = pool.size[0] == len(pool.keys) or entries + n > len(pool.values)
        is_due = effort >= ENTRIES_BETWEEN_REPORTS or status.calls >= last_call
        if oracle is None or is_full or is_due:
            return False


@kernel
def _note_cost(status: Any, loss: Vector, answer: Vector, mean: Vector) -> float:
    """Return ℓ·c for the answer, and update the worst ratio and the answers' advantage."""
    costs = mean_costs = spread(0.0)
    for b in range(len(answer) // WIDTH):
        costs = costs + load(loss, b) * load(answer, b)
        mean_costs = mean_costs + load(loss, b) * load(mean, b)
    cost, mean_cost = total(costs), total(mean_costs)
    status.worst_ratio = max(status.worst_ratio, cost)
    advantage = (mean_cost - cost) / max(abs(mean_cost), -cost, 1e-12)
    status.advantage += (advantage - status.advantage) / ADVANTAGE_MEMORY
    return float(cost)


@kernel
def _note_progress(status: Any) -> None:
    least = status.least_progress * (1 + status.calls / PROGRESS_DOUBLING) * abs(status.beta)
    if status.beta < status.beta_at_progress - least:
        status.beta_at_progress, status.calls_at_progress = status.beta, status.calls
    if status.beta < status.beta_at_drop - status.least_drop * abs(status.beta):
        status.beta_at_drop, status.calls_at_drop = status.beta, status.calls


@kernel
def _is_done(status: Any, n: int) -> bool:
    is_optimal = status.exact and gap(status) <= 0.5  # The paper's ε / 2.
    if is_optimal or status.beta <= status.target:
        return True
    stalls = (status.calls - status.wait) / (STALL_FACTOR * status.calls_at_progress + 1)
    if gap(status) <= 1:
        is_level = status.calls > LEVEL_FACTOR * status.calls_at_drop + LEVEL_WAIT
        if is_level and status.least_drop > 0:
            return True
        return bool(stalls > 1 or status.calls * n > POLISHING_BUDGET)
    # A run that cannot earn its guarantee ends too, and the LP takes over.
    return bool(stalls > STALLS_BEFORE_LP + n / COORDINATES_PER_STALL)
