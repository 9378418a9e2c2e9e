"""Choosing and making a move, and keeping up to date what every other move would do.

A move changes only the rows of its variable. So only the moves that share a row with it need to be
looked at again, and not even those while the row is far from its sides.
"""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from metaround.arrays import Vector
from metaround.jit import inlined_kernel
from metaround.jit.simd import WIDTH, equal, larger, largest, load, spread, store
from metaround.local_search.chance import below
from metaround.local_search.tables import (
    BARRED,
    RESTING_PLACES,
    Columns,
    Memory,
    Moves,
    Rows,
    Scratch,
)

Fines = tuple[float, float]  # For each unit by which a row is too low, and too high.


@inlined_kernel
def assess_moves(
    columns: Columns, rows: Rows, memory: Memory, moves: Moves, scratch: Scratch
) -> int:
    """Work out what each move would do at `memory.z`, and return the number of broken rows."""
    z, fines = memory.z, memory.fines
    broken = sum_rows(columns, rows, z, scratch)
    for j in range(len(columns.lower)):
        first, end = columns.first_move[j], columns.first_move[j + 1]
        if end - first == 1:
            moves.change[first] = columns.lower[j] + columns.upper[j] - 2 * z[j]
        for move in range(first, end):
            moves.saving[move], moves.relief[move] = -scratch.cost[j] * moves.change[move], 0.0
        allow_moves(j, columns, z, moves)
    for i in range(len(rows.lower)):
        activity = scratch.activity[i]
        reassess(i, rows, moves, activity, (0.0, 0.0), activity, (fines[2 * i], fines[2 * i + 1]))
    for place in range(RESTING_PLACES):
        scratch.resting[place] = 0
    return broken


@inlined_kernel
def best_move(moves: Moves, appeal: float, chance: np.uint64) -> int:
    """The move of most gain, or -1 if all are barred. Ties are broken by `chance`."""
    blocks, top = len(moves.gain) // WIDTH, spread(BARRED / 2)
    for b in range(blocks):
        gain = load(moves.saving, b) * appeal + load(moves.relief, b) + load(moves.barred, b)
        store(moves.gain, b, gain)
        top = larger(top, gain)
    top, start = spread(largest(top)), below(chance, blocks * WIDTH)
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
def make_move(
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
        reassess(i, rows, moves, before, fines, after, fines)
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
def reassess(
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
def allow_moves(j: int, columns: Columns, z: Vector, moves: Moves) -> None:
    """Lift the bar from those moves of column j that keep to its bounds."""
    for move in range(columns.first_move[j], columns.first_move[j + 1]):
        fits = columns.lower[j] <= z[j] + moves.change[move] <= columns.upper[j]
        moves.barred[move] = 0.0 if fits else BARRED


@inlined_kernel
def sum_rows(columns: Columns, rows: Rows, z: Vector, scratch: Scratch) -> int:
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
