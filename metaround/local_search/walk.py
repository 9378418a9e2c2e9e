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
from numba.cpython.unsafe.numbers import trailing_zeros

from metaround.arrays import Vector
from metaround.jit import inlined_kernel, kernel
from metaround.jit.simd import WIDTH, equal, larger, largest, load, spread, store, total
from metaround.local_search.tables import (
    BARRED,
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
    OVERTIME,
    RANDOM_EVERY,
    REST_SPREAD,
    SHORTEST_REST,
)

Fines = tuple[float, float]  # For each unit by which a row is too low, and too high.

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
        chance = _next(np.uint64(memory.counts[WALKS]) * np.uint64(0x9E3779B97F4A7C15))
        if known and memory.counts[WALKS] % RANDOM_EVERY == 0:
            _recall(memory.solutions, _below(chance, known), z)
        elif known or improved:
            _recall(best, 0, z)
        reached = _walk(columns, rows, memory, moves, scratch, length, least, chance)
        improved, least = improved or reached < least, reached

    # Sums that were updated step by step may have drifted, so the answer is checked afresh.
    if improved and _sum_rows(columns, rows, best, scratch) == 0:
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
    broken = _set_out(columns, rows, memory, moves, scratch)
    paid = _product(scratch.cost, z, 0)
    appeal = 1.0  # Raising this factor on the cost is a quick way to make all the fines fade.
    longest_rest = 1 + len(columns.lower) // 8
    for step in range(OVERTIME * length):
        if step >= length and broken == 0:
            break

        # 1. Make the best move, and let its variable rest.
        chance = _next(chance)
        move = _best_move(moves, appeal, chance)
        if move >= 0:
            j = columns.of_move[move]
            paid -= moves.saving[move]
            broken = _make(move, columns, rows, memory, moves, scratch, broken)
            chance = _next(chance)
            waking = step + min(SHORTEST_REST, longest_rest)
            waking += _below(chance, min(REST_SPREAD, longest_rest))
            while resting[waking % RESTING_PLACES]:
                waking += 1
            resting[waking % RESTING_PLACES] = j + 1
        woken = resting[step % RESTING_PLACES]
        if woken:
            resting[step % RESTING_PLACES] = 0
            _allow_moves(woken - 1, columns, z, moves)

        # 2. At a solution, keep it if it is the cheapest, and let the fines fade.
        if broken == 0:
            if paid < least - _CHEAPER:
                least = paid
                _recall(z, 0, scratch.best)
            appeal *= FINE_FADING

        # 3. Elsewhere, raise the fines of broken rows.
        first = _below(_next(chance), broken) if broken > FINED_AT_ONCE else 0
        for k in range(first, first + min(broken, FINED_AT_ONCE)):
            i = scratch.broken[k if k < broken else k - broken]
            activity, before = scratch.activity[i], (fines[2 * i], fines[2 * i + 1])
            side = 2 * i + (activity > rows.upper[i])
            fines[side] += FINE_GROWTH * fines[side] + LEAST_GROWTH * appeal * rows.unit[i]
            _reassess(i, rows, moves, activity, before, activity, (fines[2 * i], fines[2 * i + 1]))

    highest = HIGHEST_FINE if memory.counts[WALKS] % AMNESTY_EVERY else FINE_AFTER_AMNESTY
    for side in range(len(fines)):
        unit = rows.unit[side // 2]
        fines[side] = min(max(fines[side] / appeal, 1e-9 * unit), highest * unit)
    return least


@inlined_kernel
def _set_out(columns: Columns, rows: Rows, memory: Memory, moves: Moves, scratch: Scratch) -> int:
    """Work out what each move would do at `memory.z`, and return the number of broken rows."""
    z, fines = memory.z, memory.fines
    broken = _sum_rows(columns, rows, z, scratch)
    for j in range(len(columns.lower)):
        first, end = columns.first_move[j], columns.first_move[j + 1]
        if end - first == 1:
            moves.change[first] = columns.lower[j] + columns.upper[j] - 2 * z[j]
        for move in range(first, end):
            moves.saving[move], moves.relief[move] = -scratch.cost[j] * moves.change[move], 0.0
        _allow_moves(j, columns, z, moves)
    for i in range(len(rows.lower)):
        activity = scratch.activity[i]
        _reassess(i, rows, moves, activity, (0.0, 0.0), activity, (fines[2 * i], fines[2 * i + 1]))
    for place in range(RESTING_PLACES):
        scratch.resting[place] = 0
    return broken


@inlined_kernel
def _best_move(moves: Moves, appeal: float, chance: np.uint64) -> int:
    """The move of most gain, or -1 if all are barred. Ties are broken by `chance`."""
    blocks, top = len(moves.gain) // WIDTH, spread(BARRED / 2)
    for b in range(blocks):
        gain = load(moves.saving, b) * appeal + load(moves.relief, b) + load(moves.barred, b)
        store(moves.gain, b, gain)
        top = larger(top, gain)
    top, start = spread(largest(top)), _below(chance, blocks * WIDTH)
    for turn in range(start // WIDTH, start // WIDTH + blocks):
        b = turn if turn < blocks else turn - blocks
        ties = np.int64(equal(load(moves.gain, b), top))
        if ties:
            later = ties >> start % WIDTH << start % WIDTH
            if later:
                ties = later
            return int(b * WIDTH + trailing_zeros(ties))
    return -1


@inlined_kernel
def _make(
    move: int,
    columns: Columns,
    rows: Rows,
    memory: Memory,
    moves: Moves,
    scratch: Scratch,
    broken: int,
) -> int:
    """Make the move, and bar those of its variable. Return the new number of broken rows."""
    j, change, relief = columns.of_move[move], moves.change[move], moves.relief[move]
    memory.z[j] += change
    for entry in range(columns.starts[j], columns.starts[j + 1]):
        i = columns.rows[entry]
        before = scratch.activity[i]
        after = scratch.activity[i] = before + columns.values[entry] * change
        fines = memory.fines[2 * i], memory.fines[2 * i + 1]
        _reassess(i, rows, moves, before, fines, after, fines)
        was_met, is_met = _is_met(i, rows, before), _is_met(i, rows, after)
        if was_met and not is_met:
            scratch.broken[broken], scratch.place[i] = i, broken
            broken += 1
        elif is_met and not was_met:
            broken -= 1
            last = scratch.broken[scratch.place[i]] = scratch.broken[broken]
            scratch.place[last] = scratch.place[i]
    first, end = columns.first_move[j], columns.first_move[j + 1]
    if end - first == 1:  # A flip turns into its own undoing.
        moves.change[move], moves.relief[move] = -change, -relief
        moves.saving[move] = -moves.saving[move]
    for other in range(first, end):
        moves.barred[other] = BARRED
    return broken


@inlined_kernel
def _reassess(
    i: int, rows: Rows, moves: Moves, old: float, old_fines: Fines, new: float, new_fines: Fines
) -> None:
    """Update the relief of the moves in row i, whose activity or fines have changed."""
    lower, upper, reach = rows.lower[i], rows.upper[i], rows.reach[i]
    if min(old, new) - reach >= lower and max(old, new) + reach <= upper:
        return  # No move could break it, before or now.
    (old_low, old_high), (new_low, new_high) = old_fines, new_fines
    # How far the row is below and above its sides. At most one of each pair is positive.
    old_below, old_above, new_below, new_above = lower - old, old - upper, lower - new, new - upper
    rise = max(new_below * new_low, new_above * new_high, 0.0)
    rise -= max(old_below * old_low, old_above * old_high, 0.0)
    for entry in range(rows.starts[i], rows.starts[i + 1]):
        move = rows.moves[entry]
        shift = rows.values[entry] * moves.change[move]
        was = max((old_below - shift) * old_low, (old_above + shift) * old_high, 0.0)
        now = max((new_below - shift) * new_low, (new_above + shift) * new_high, 0.0)
        moves.relief[move] += was - now + rise
    none = spread(0.0)
    for entry in range(rows.block_starts[i], rows.block_starts[i + 1]):
        b = rows.blocks[entry]
        shifts = load(rows.block_values, entry) * load(moves.change, b)
        were = larger((shifts - old_below) * -old_low, (shifts + old_above) * old_high)
        nows = larger((shifts - new_below) * -new_low, (shifts + new_above) * new_high)
        changes = larger(were, none) - larger(nows, none) + rise
        store(moves.relief, b, load(moves.relief, b) + changes)


@inlined_kernel
def _allow_moves(j: int, columns: Columns, z: Vector, moves: Moves) -> None:
    """Lift the bar from those moves of column j that keep to its bounds."""
    for move in range(columns.first_move[j], columns.first_move[j + 1]):
        fits = columns.lower[j] <= z[j] + moves.change[move] <= columns.upper[j]
        moves.barred[move] = 0.0 if fits else BARRED


@inlined_kernel
def _sum_rows(columns: Columns, rows: Rows, z: Vector, scratch: Scratch) -> int:
    """Work out each row's activity at `z`, list the broken rows, and return their number."""
    activity, broken = scratch.activity, 0
    for i in range(len(activity)):
        activity[i] = 0.0
    for j in range(len(columns.lower)):
        if z[j]:
            for entry in range(columns.starts[j], columns.starts[j + 1]):
                activity[columns.rows[entry]] += columns.values[entry] * z[j]
    for i in range(len(activity)):
        if not _is_met(i, rows, activity[i]):
            scratch.broken[broken], scratch.place[i] = i, broken
            broken += 1
    return broken


@inlined_kernel
def _is_met(i: int, rows: Rows, activity: float) -> bool:
    return bool(rows.lower[i] <= activity <= rows.upper[i])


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


@inlined_kernel
def _next(chance: np.uint64) -> np.uint64:
    """Knuth's linear congruential generator, whose high bits are good enough for ties."""
    return chance * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)


@inlined_kernel
def _below(chance: np.uint64, count: int) -> int:
    return int(np.int64(chance >> np.uint64(33)) * count >> 31)
