"""The compiled rounds of a perturbed leader.

Where the perturbed total goes never depends on the oracle's answers. So a block of rounds is
walked first, and the oracle is then asked about all the places at once.
"""

import numpy as np

from metaround.arrays import Indices, Vector
from metaround.jit import kernel, vector_kernel

# How the perturbed total follows the total.
ALWAYS, CUBE, BALL, L1_EXPONENTIAL, L2_EXPONENTIAL, ONE_SIDED = range(6)

# What a schedule watches: the sum of each loss's norm times its dual norm, the largest norm,
# the rounds, and a bound on the value of the best solution.
VARIATION, NORM, ROUNDS, VALUE = range(4)

# The settings of a walk.
WIDTH, CENTRE, SIDE, SIGN, SLOPE = range(5)


@kernel
def ask_about(kind: int, settings: Vector, total: Vector, point: Vector, query: Vector) -> None:
    """Write what the oracle is asked. `point` is the noise under ALWAYS, else the sum."""
    centre, side, follows = settings[CENTRE], settings[SIDE], 1.0 * (kind == ALWAYS)
    for i in range(len(point)):
        value = point[i] + follows * total[i] + centre
        query[i] = 0.0 if side * value < 0 else value  # By rounding errors alone.


@vector_kernel
def _add(loss: Vector, total: Vector, point: Vector, width: float) -> tuple[float, float, bool]:
    """Add up the loss. Return its L1 and largest entry, and whether `point` left the cube."""
    size, peak, gap = 0.0, np.int64(0), 0
    for i in range(len(loss)):
        total[i] += loss[i]
        size += abs(loss[i])
        # Magnitudes are ordered like their bits, and a maximum of integers can use SIMD.
        peak = max(peak, np.float64(abs(loss[i])).view(np.int64))
        gap |= abs(point[i] - total[i]) > width
    return size, np.int64(peak).view(np.float64), gap != 0


@vector_kernel
def _dot(a: Vector, b: Vector) -> float:
    product = 0.0
    for i in range(len(a)):
        product += a[i] * b[i]
    return product


@vector_kernel
def _leaves(
    kind: int, settings: Vector, loss: Vector, total: Vector, point: Vector, coin: float
) -> bool:
    """Whether `point` must move. `coin` is exponential, which makes the chance a density ratio."""
    before = after = 0.0
    if kind == ONE_SIDED:
        for i in range(len(loss)):
            after += settings[SIDE] * (point[i] - total[i]) < 0
        return after > 0
    if kind == L1_EXPONENTIAL:
        for i in range(len(loss)):
            after += abs(point[i] - total[i]) - abs(point[i] - total[i] + loss[i])
    else:
        for i in range(len(loss)):
            new = point[i] - total[i]
            old = new + loss[i]
            before, after = before + old * old, after + new * new
    if kind == BALL:
        return bool(np.sqrt(after) > settings[WIDTH])
    if kind == L2_EXPONENTIAL:
        after = np.sqrt(after) - np.sqrt(before)
    return bool(after > settings[WIDTH] * coin)


@kernel
def _reflect(loss: Vector, total: Vector, point: Vector, kept: float) -> None:
    """Reflect, about the middle of the last two totals, what is farther than `kept` from this one.

    A cube's coordinates are independent, so those still inside may stay. The law is the same as
    if all were reflected, and the decision changes far less often.
    """
    for i in range(len(point)):
        mirrored = (total[i] - loss[i] - point[i]) + total[i]
        point[i] = mirrored if abs(point[i] - total[i]) > kept else point[i]


@kernel
def walk(
    kind: int,
    euclidean: bool,
    gauges: Vector,
    vectors: Vector,
    losses: Vector,
    coins: Vector,
    queries: Vector,
    rows: Indices,
    answered: int,
    start: int,
    asked: int,
    moved: bool,
) -> tuple[int, int, bool, bool]:
    """Play the rounds from `start`, until `queries` is full or a review is due.

    `gauges` has the rows settings, meters and the meters' limits; `vectors` the total, the point
    and the best solution known. A round after a move makes a query, and `rows` gets the number
    of each round's. `queries` holds those `asked` but not `answered`. Return the next round,
    `asked`, `moved`, and whether the last round needs a review or fresh noise.
    """
    settings, meters, limits = gauges[0], gauges[1], gauges[2]
    total, point, best = vectors[0], vectors[1], vectors[2]
    for t in range(start, len(losses)):
        loss = losses[t]
        if moved:
            if asked - answered == len(queries):
                return t, asked, moved, False
            ask_about(kind, settings, total, point, queries[asked - answered])
            asked += 1
        rows[t] = asked - 1
        norm, dual, moved = _add(loss, total, point, settings[WIDTH])
        if euclidean:
            norm = dual = np.sqrt(_dot(loss, loss))
        meters[VARIATION] += norm * dual
        meters[NORM] = max(meters[NORM], norm)
        meters[ROUNDS] += 1
        if limits[VALUE] < np.inf:
            meters[VALUE] += settings[SIGN] * _dot(best, loss) + settings[SLOPE] * dual
        if kind != CUBE:
            coin = coins[t] if len(coins) else 0.0
            moved = kind == ALWAYS or _leaves(kind, settings, loss, total, point, coin)
        if moved and kind != ALWAYS and kind != ONE_SIDED:
            _reflect(loss, total, point, settings[WIDTH] if kind == CUBE else -1.0)
        due = moved and kind == ONE_SIDED
        for k in range(VALUE + 1):
            due |= meters[k] > limits[k]
        if due:
            return t + 1, asked, moved, True
    return len(losses), asked, moved, False
