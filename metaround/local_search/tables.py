"""What the search reads and remembers, laid out in the one int32 array that the engine passes on.

`laid_out` writes the array, and `opened` gives a kernel the parts back, as views. Its first number
is the reader's bookmark. From the third on come the start and the end of each part.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from metaround.arrays import Indices, Vector
from metaround.feasibility import least_allowance
from metaround.jit import inlined_kernel, kernel
from metaround.jit.simd import WIDTH
from metaround.local_search.tuning import (
    DENSE,
    LONGEST,
    LONGEST_STRIDE,
    MOST_ENTRIES,
    MOST_STEPS,
    REMEMBERED,
    REMEMBERED_ENTRIES,
    STEPS,
    STEPS_PER_MOVE,
    STRIDE_FACTOR,
)
from metaround.polytope import Polytope

Data = NDArray[np.int32]
Places = NDArray[np.uint32]  # Unsigned, so that numba does not test them for being negative.

BARRED = -1e300  # Added to the gain of a move that may not be made.
RESTING_PLACES = 64
_FAR = 1e100  # Stands for a side that is not there, as 0 times infinity is no number.

# The places in `Memory.counts`.
WALKS, FOUND, ENGINE_CALLS, USUAL_LENGTH, GREATEST_LENGTH = range(5)


class Columns(NamedTuple):
    """Column j has the entries ``starts[j]:starts[j + 1]``, and likewise its `first_move`."""

    lower: Vector
    upper: Vector
    starts: Places
    rows: Places
    values: Vector
    first_move: Places
    of_move: Places  # The column that each move changes.


class Rows(NamedTuple):
    """A row lists the moves that change it: one by one or, if it is dense, by whole blocks."""

    lower: Vector  # The sides, with a part of the allowance that the test of a solution makes.
    upper: Vector
    reach: Vector  # The most that one move changes a row.
    unit: Vector  # One over its largest coefficient.
    starts: Places
    moves: Places
    values: Vector
    block_starts: Places
    blocks: Places
    block_values: Vector


class Memory(NamedTuple):
    """What one call leaves to the next."""

    counts: Indices  # Of the walks, the solutions found, the engine's calls, and steps in a walk.
    fines: Vector  # For each unit by which a row is too low, and then too high; row after row.
    solutions: Vector  # The latest ones, each padded to whole blocks.
    z: Vector  # Where the last walk ended.


class Moves(NamedTuple):
    """The vectors are padded to whole blocks."""

    change: Vector  # What the move adds to its column.
    saving: Vector  # By how much it lowers the cost,
    relief: Vector  # and the sum of the fines.
    barred: Vector  # BARRED or 0.
    gain: Vector


class Scratch(NamedTuple):
    cost: Vector  # Of each column, padded to whole blocks.
    best: Vector
    activity: Vector  # What each row comes to.
    broken: Places  # The rows that are, in any order.
    place: Places  # Where each of those is in `broken`.
    resting: Places  # A ring with a place for each coming step: the column that it wakes, plus 1.


def laid_out(polytope: Polytope) -> Data:
    """The array for a search that knows no solution yet. Integer bounds must be whole."""
    matrix, (m, n) = polytope.matrix, polytope.matrix.shape
    of_move, change = _moves(polytope)
    by_rows = csr_array(matrix if np.array_equal(of_move, np.arange(n)) else matrix[:, of_move])
    first_move = np.searchsorted(of_move, np.arange(n + 1))
    columns = Columns(
        polytope.lower,
        polytope.upper,
        *_places(matrix.indptr, matrix.indices),
        matrix.data,
        *_places(first_move, of_move),
    )
    rows = _rows(polytope, by_rows, change)

    width = _padded(n)
    kept = min(max(REMEMBERED_ENTRIES // width, 2), REMEMBERED)
    z = np.zeros(width)
    z[:n] = np.zeros(n).clip(polytope.lower, polytope.upper)
    counts = np.array([0, 0, 0, *_walk_lengths(by_rows)], np.int64)
    memory = Memory(counts, rows.unit.repeat(2), np.zeros(kept * width), z)

    moves = Moves(*np.zeros((5, _padded(len(change)))))
    moves.change[: len(change)], moves.barred[:] = change, BARRED
    broken, place = np.zeros((2, m), np.uint32)
    resting = np.zeros(RESTING_PLACES, np.uint32)
    scratch = Scratch(np.zeros(width), np.zeros(width), np.zeros(m), broken, place, resting)
    return _joined([*columns, *rows, *memory, *moves, *scratch])


def _moves(polytope: Polytope) -> tuple[Indices, Vector]:
    """Each move's column, and its change. A column that spans at most 1 has one move: a flip."""
    span = polytope.upper - polytope.lower
    (flipping,) = ((span > 0) & (span <= 1)).nonzero()
    of_move, change = [flipping], [span[flipping]]
    if (wide := span > 1).any():
        # No stride need be longer than it takes to meet one of the column's rows alone.
        sides = np.abs([polytope.row_lower, polytope.row_upper])
        sides = np.where(np.isfinite(sides), sides, 0.0).max(axis=0)
        entries, useful = polytope.sizes.tocoo(), np.ones(len(span))
        np.maximum.at(useful, entries.col, sides[entries.row] / np.maximum(entries.data, 1e-12))
        longest, stride = np.where(np.isfinite(span), span, useful) / 2, 1
        while stride <= LONGEST_STRIDE and wide.any():
            of_move += [np.flatnonzero(wide)] * 2
            change += [np.full(wide.sum(), way * stride, np.float64) for way in (1, -1)]
            stride *= STRIDE_FACTOR
            wide &= stride <= longest
    order = np.concatenate(of_move).argsort(kind="stable")
    return np.concatenate(of_move)[order], np.concatenate(change)[order]


def _rows(polytope: Polytope, by_rows: csr_array, change: Vector) -> Rows:
    m, lengths = by_rows.shape[0], np.diff(by_rows.indptr)
    row, move, value = np.arange(m).repeat(lengths), by_rows.indices, by_rows.data
    reach = np.zeros(m)
    np.maximum.at(reach, row, np.abs(value * change[move]))

    block = move // WIDTH
    opens_block = np.ones(len(move), np.bool_)
    opens_block[1:] = (block[1:] != block[:-1]) | (row[1:] != row[:-1])
    blocks_touched = np.bincount(row[opens_block], minlength=m)
    is_dense = lengths >= DENSE * blocks_touched
    dense = is_dense[row]
    opens_block &= dense
    block_values = np.zeros((np.count_nonzero(opens_block), WIDTH))
    block_values[opens_block.cumsum()[dense] - 1, move[dense] % WIDTH] = value[dense]

    spare = least_allowance(polytope) / 2
    return Rows(
        np.maximum(polytope.row_lower - spare, -_FAR),
        np.minimum(polytope.row_upper + spare, _FAR),
        reach,
        1 / polytope.coefficient_range[1],
        *_places(_starts(lengths * ~is_dense), move[~dense]),
        value[~dense],
        *_places(_starts(blocks_touched * is_dense), block[opens_block]),
        block_values.ravel(),
    )


def _walk_lengths(by_rows: csr_array) -> tuple[int, int]:
    """The steps of a usual walk, and of the longest."""
    moves, lengths = max(by_rows.shape[1], 1), np.diff(by_rows.indptr).astype(np.float64)
    entries_per_step = moves / 8 + lengths @ lengths / moves
    most = min(max(MOST_ENTRIES / entries_per_step, STEPS), MOST_STEPS)
    usual = STEPS + STEPS_PER_MOVE * moves
    return int(min(usual, most)), int(min(LONGEST * usual, most))


def _padded(n: int) -> int:
    return (n // WIDTH + 1) * WIDTH


def _starts(lengths: Indices) -> Indices:
    return np.concatenate(([0], lengths.cumsum()))


def _places(first: NDArray[np.integer], second: NDArray[np.integer]) -> tuple[Places, Places]:
    return first.astype(np.uint32), second.astype(np.uint32)


def _joined(parts: list[NDArray[np.generic]]) -> Data:
    """Each part starts at an even place, as numbers of 8 bytes must."""
    words, spans, end = [], [0, 0], 2 + 2 * len(parts)
    for part in parts:
        length = part.nbytes // 4
        words += [part.tobytes(), bytes(4 * (length % 2))]
        spans += [end, end + length]
        end += length + length % 2
    return np.frombuffer(b"".join([np.array(spans, np.int32).tobytes(), *words]), np.int32).copy()


@kernel
def opened(data: Data) -> tuple[Columns, Rows, Memory, Moves, Scratch]:
    """The parts, in the order of these classes and their fields."""
    data[0] = 0
    columns = Columns(
        lower=_floats(data),
        upper=_floats(data),
        starts=_unsigned(data),
        rows=_unsigned(data),
        values=_floats(data),
        first_move=_unsigned(data),
        of_move=_unsigned(data),
    )
    rows = Rows(
        lower=_floats(data),
        upper=_floats(data),
        reach=_floats(data),
        unit=_floats(data),
        starts=_unsigned(data),
        moves=_unsigned(data),
        values=_floats(data),
        block_starts=_unsigned(data),
        blocks=_unsigned(data),
        block_values=_floats(data),
    )
    memory = Memory(_next_part(data).view(np.int64), _floats(data), _floats(data), _floats(data))
    moves = Moves(_floats(data), _floats(data), _floats(data), _floats(data), _floats(data))
    scratch = Scratch(
        cost=_floats(data),
        best=_floats(data),
        activity=_floats(data),
        broken=_unsigned(data),
        place=_unsigned(data),
        resting=_unsigned(data),
    )
    return columns, rows, memory, moves, scratch


@inlined_kernel
def _next_part(data: Data) -> Data:
    data[0] += 2
    return data[data[data[0]] : data[data[0] + 1]]


@inlined_kernel
def _floats(data: Data) -> Vector:
    return _next_part(data).view(np.float64)


@inlined_kernel
def _unsigned(data: Data) -> Places:
    return _next_part(data).view(np.uint32)
