"""Tabu search for a cheap whole point z of a polytope. It walks through points that break rows, on

    cost·z  +  Σ over the rows of  fine · (how far the row is outside its sides).

Each step makes the move that lowers this most, or raises it least, and the variable then rests for
a few steps. A broken row's fine grows, and all fines fade while no row is broken. So the walk keeps
crossing the border of the polytope, where the cheap solutions are. Each side of a row has a fine of
its own, so that on an equation the two can act as a Lagrange multiplier.

A walk starts from a solution that was found earlier, and with the fines that the last walk left.
Losses change little from call to call, so it has little to mend.
"""

import numpy as np

from metaround.arrays import Vector
from metaround.jit import inlined_kernel, kernel
from metaround.jit.simd import WIDTH, load, spread, store, total
from metaround.local_search.chance import below, next_chance
from metaround.local_search.moves import (
    allow_moves,
    assess_moves,
    best_move,
    make_move,
    reassess,
    sum_rows,
)
from metaround.local_search.tables import (
    ENGINE_CALLS,
    FOUND,
    GREATEST_LENGTH,
    RESTING_PLACES,
    USUAL_LENGTH,
    WALKS,
    Columns,
    Data,
    Memory,
    Moves,
    Rows,
    Scratch,
    opened,
)
from metaround.local_search.tuning import (
    AMNESTY_EVERY,
    CALLS_PER_LENGTH,
    FINE_AFTER_AMNESTY,
    FINE_FADING,
    FINE_GROWTH,
    FINED_AT_ONCE,
    FIRST_PART,
    HIGHEST_FINE,
    LEAST_GROWTH,
    LONGEST_REST,
    OVERTIME,
    RANDOM_EVERY,
)

_CHEAPER = 1e-9  # In typical costs. A solution must be cheaper by more than rounding explains.


@kernel
def as_oracle(data: Data, loss: Vector, index: Data, value: Vector) -> int:
    """One walk, in the form that `Compiled` asks for. The search must know a solution."""
    opened(data)[2].counts[ENGINE_CALLS] += 1
    best, count = search(data, loss, 1, 0.0), 0
    for j in range(len(loss)):
        if best[j]:
            index[count], value[count] = j, best[j]
            count += 1
    return count


@kernel
def search(data: Data, loss: Vector, walks: int, least_part: float) -> Vector:
    """The cheapest solution that is remembered, or that so many walks find. It is a view of `data`.

    Walks start from the cheapest solution, or now and then from a random one. While none is known,
    they go on from where the last one ended, and the result means nothing. A walk is at least
    `least_part` of the usual length.
    """
    columns, rows, memory, moves, scratch = opened(data)
    cost, best, z = scratch.cost, scratch.best, memory.z
    for j in range(len(loss)):
        cost[j] = loss[j]
    known = min(memory.counts[FOUND], len(memory.solutions) // len(z))
    if known:
        _recall(memory.solutions, _cheapest(memory.solutions, known, cost), best)
    _scale_to_typical(cost, best, len(loss))
    least = _product(cost, best, 0) if known else np.inf

    part = max(least_part, FIRST_PART + memory.counts[ENGINE_CALLS] / CALLS_PER_LENGTH)
    length = min(int(part * memory.counts[USUAL_LENGTH]), memory.counts[GREATEST_LENGTH])
    improved = False
    for _ in range(walks):
        memory.counts[WALKS] += 1
        chance = next_chance(np.uint64(memory.counts[WALKS]) * np.uint64(0x9E3779B97F4A7C15))
        if known and memory.counts[WALKS] % RANDOM_EVERY == 0:
            _recall(memory.solutions, below(chance, known), z)
        elif known or improved:
            _recall(best, 0, z)
        reached = _walk(columns, rows, memory, moves, scratch, length, least, chance)
        improved, least = improved or reached < least, reached

    # Sums that were updated step by step may have drifted, so the answer is checked afresh.
    if improved and sum_rows(columns, rows, best, scratch) == 0:
        _keep(memory, best)
    elif improved and known:
        _recall(memory.solutions, _cheapest(memory.solutions, known, cost), best)
    return best


@inlined_kernel
def _walk(
    columns: Columns,
    rows: Rows,
    memory: Memory,
    moves: Moves,
    scratch: Scratch,
    length: int,
    least: float,
    chance: np.uint64,
) -> float:
    """Walk on from `memory.z`. Keep a solution that is below `least`, and return the new least."""
    z, fines, resting = memory.z, memory.fines, scratch.resting
    broken = assess_moves(columns, rows, memory, moves, scratch)
    paid = _product(scratch.cost, z, 0)
    appeal = 1.0  # Raising this factor on the cost is a quick way to make all the fines fade.
    longest_rest = min(LONGEST_REST, 1 + len(columns.lower) // 8)
    for step in range(OVERTIME * length):
        if step >= length and broken == 0:
            break

        # 1. Make the best move, and let its variable rest.
        chance = next_chance(chance)
        move = best_move(moves, appeal, chance)
        if move >= 0:
            j = columns.of_move[move]
            paid -= moves.saving[move]
            broken = make_move(move, columns, rows, memory, moves, scratch, broken)
            chance = next_chance(chance)
            waking = step + 1 + below(chance, longest_rest)
            while resting[waking % RESTING_PLACES]:
                waking += 1
            resting[waking % RESTING_PLACES] = j + 1
        woken = resting[step % RESTING_PLACES]
        if woken:
            resting[step % RESTING_PLACES] = 0
            allow_moves(woken - 1, columns, z, moves)

        # 2. At a solution, keep it if it is the cheapest, and let the fines fade.
        if broken == 0:
            if paid < least - _CHEAPER:
                least = paid
                _recall(z, 0, scratch.best)
            appeal *= FINE_FADING

        # 3. Elsewhere, raise the fines of broken rows.
        first = below(next_chance(chance), broken) if broken > FINED_AT_ONCE else 0
        for k in range(first, first + min(broken, FINED_AT_ONCE)):
            i = scratch.broken[k if k < broken else k - broken]
            activity, before = scratch.activity[i], (fines[2 * i], fines[2 * i + 1])
            side = 2 * i + (activity > rows.upper[i])
            fines[side] += FINE_GROWTH * fines[side] + LEAST_GROWTH * appeal * rows.unit[i]
            reassess(i, rows, moves, activity, before, activity, (fines[2 * i], fines[2 * i + 1]))

    highest = HIGHEST_FINE if memory.counts[WALKS] % AMNESTY_EVERY else FINE_AFTER_AMNESTY
    for side in range(len(fines)):
        unit = rows.unit[side // 2]
        fines[side] = min(max(fines[side] / appeal, 1e-9 * unit), highest * unit)
    return least


@inlined_kernel
def _scale_to_typical(cost: Vector, solution: Vector, n: int) -> None:
    """Make 1 the mean size of the costs at stake: those that `solution` pays, and the gains.

    Failing any, it is that of all costs. The fines then suit a loss of any scale.
    """
    paid = used = whole = 0.0
    for j in range(n):
        amount = max(abs(solution[j]), 1.0 if cost[j] < 0 else 0.0)
        paid += abs(cost[j]) * amount
        used += amount
        whole += abs(cost[j])
    typical = max(paid / used if paid else whole / n, 1e-12 * whole)
    for j in range(n if typical else 0):
        cost[j] /= typical


@kernel
def remember(data: Data, solution: Vector) -> None:
    """Let later walks start from this solution, which has all the columns."""
    _keep(opened(data)[2], solution)


@kernel
def solutions_found(data: Data) -> int:
    return int(opened(data)[2].counts[FOUND])


@inlined_kernel
def _keep(memory: Memory, solution: Vector) -> None:
    """Put `solution` in place of the oldest."""
    width = len(memory.z)
    start = memory.counts[FOUND] * width % len(memory.solutions)
    for j in range(len(solution)):
        memory.solutions[start + j] = solution[j]
    memory.counts[FOUND] += 1


@inlined_kernel
def _cheapest(solutions: Vector, count: int, cost: Vector) -> int:
    cheapest, least = 0, np.inf
    for k in range(count):
        paid = _product(cost, solutions, k)
        if paid < least:
            cheapest, least = k, paid
    return cheapest


@inlined_kernel
def _product(cost: Vector, solutions: Vector, k: int) -> float:
    blocks, costs = len(cost) // WIDTH, spread(0.0)
    for b in range(blocks):
        costs = costs + load(cost, b) * load(solutions, k * blocks + b)
    return float(total(costs))


@inlined_kernel
def _recall(solutions: Vector, k: int, into: Vector) -> None:
    blocks = len(into) // WIDTH
    for b in range(blocks):
        store(into, b, load(solutions, k * blocks + b))
