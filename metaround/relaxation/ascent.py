"""Dual ascent for projections onto a polytope, compiled.

With a multiplier for each row, let ``z = y + A.T @ multipliers``. The Euclidean projection of y
is z clipped to the bounds, and the entropic projection of exp(y) is exp(z) clipped, once each row
is met and rests on its lower side where its multiplier is positive, on its upper where negative.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from metaround.arrays import Indices, Vector
from metaround.jit import vector_kernel

Unsigned = NDArray[np.uint32]  # So that numba does not test for negative indices.


class SparseRows(NamedTuple):
    """A polytope by rows. A row is met when it is within its `tolerance`."""

    starts: Unsigned
    columns: Unsigned
    value: Vector
    row_lower: Vector
    row_upper: Vector
    tolerance: Vector
    norms: Vector  # Squared.
    lower: Vector
    upper: Vector


@vector_kernel
def _point(z: float, lower: float, upper: float, entropic: bool) -> tuple[float, float]:
    """A coordinate of the projection, and its derivative in `z`."""
    free = np.exp(min(z, 700.0)) if entropic else z
    x = min(max(free, lower), upper)
    return x, (x if entropic else 1.0) * (x == free)


@vector_kernel
def _move(
    rows: SparseRows, j: int, step: float, z: Vector, x: Vector, slopes: Vector, entropic: bool
) -> tuple[float, float]:
    """Add `step` to row j's multiplier; return the row's activity and its derivative."""
    activity = slope = 0.0
    for p in range(rows.starts[j], rows.starts[j + 1]):
        i, a = rows.columns[p], rows.value[p]
        z[i] += step * a
        x[i], slopes[i] = _point(z[i], rows.lower[i], rows.upper[i], entropic)
        activity += a * x[i]
        slope += a * a * slopes[i]
    return activity, slope


@vector_kernel
def _target(rows: SparseRows, j: int, multiplier: float, activity: float) -> float:
    """The activity that row j should have."""
    if multiplier == 0:
        return float(min(max(activity, rows.row_lower[j]), rows.row_upper[j]))
    return float(rows.row_lower[j] if multiplier > 0 else rows.row_upper[j])


@vector_kernel
def _sweep(
    rows: SparseRows, multipliers: Vector, z: Vector, x: Vector, slopes: Vector, entropic: bool
) -> float:
    """Meet each row in turn, by safeguarded Newton steps. Return the worst miss, in tolerances."""
    worst = 0.0
    for j in range(len(multipliers)):
        activity = slope = 0.0
        for p in range(rows.starts[j], rows.starts[j + 1]):
            i, a = rows.columns[p], rows.value[p]
            activity += a * x[i]
            slope += a * a * slopes[i]
        now = multipliers[j]
        miss = _target(rows, j, now, activity) - activity
        if abs(miss) <= rows.tolerance[j]:
            continue
        worst = max(worst, abs(miss) / rows.tolerance[j])
        enough = max(0.1 * abs(miss), 0.5 * rows.tolerance[j])
        low, high = -np.inf, np.inf
        reach = np.inf
        if entropic:
            reach = 2 * np.sqrt((rows.starts[j + 1] - rows.starts[j]) / rows.norms[j])
        stride = reach if entropic else abs(miss) / rows.norms[j]
        for _ in range(100):
            low, high = (now, high) if miss > 0 else (low, now)
            stride *= 2
            new = now + np.sign(miss) * (min(abs(miss) / slope, reach) if slope > 0 else stride)
            reach *= 2
            if not low < new < high:
                new = (low + high) / 2
            if now * new < 0 and rows.row_lower[j] < rows.row_upper[j]:
                new = 0.0
            if not abs(new) < 1e150:
                return np.inf
            activity, slope = _move(rows, j, new - now, z, x, slopes, entropic)
            now = multipliers[j] = new
            miss = _target(rows, j, now, activity) - activity
            if abs(miss) <= enough:
                break
        else:
            return np.inf
    return worst


@vector_kernel
def _newton_direction(
    rows: SparseRows, tight: Indices, x: Vector, slopes: Vector, multipliers: Vector, damp: float
) -> Vector:
    """Solve for the `tight` rows together, by conjugate gradients on the unclipped coordinates."""
    count, room = len(tight), 1
    for j in tight:
        room += rows.starts[j + 1] - rows.starts[j]
    starts, index, value = np.zeros(count + 1, np.uint32), np.empty(room, np.uint32), np.empty(room)
    residual, diagonal, end = np.empty(count), np.empty(count), 0
    for k, j in enumerate(tight):
        activity = slope = 0.0
        for p in range(rows.starts[j], rows.starts[j + 1]):
            i, a = rows.columns[p], rows.value[p]
            activity += a * x[i]
            slope += a * a * slopes[i]
            index[end], value[end] = i, a
            end += slopes[i] > 0
        starts[k + 1] = end
        residual[k] = (
            _target(rows, j, multipliers[j], activity) - activity if slope > 1e-100 else 0.0
        )
        diagonal[k] = slope if slope > 1e-100 else 1.0
    scaled = residual / diagonal
    size = float(np.sum(residual * scaled))
    # Tight rows are often dependent; the damping keeps the step finite.
    damping, goal = damp * diagonal, 1e-4 * size
    direction, step, spread, image = np.zeros(count), scaled.copy(), np.empty(len(x)), scaled
    for _ in range(min(2 * count, 300)):
        if size <= goal:
            break
        spread[:] = 0.0
        for k in range(count):
            for p in range(starts[k], starts[k + 1]):
                spread[index[p]] += step[k] * value[p]
        spread *= slopes
        curvature = 0.0
        for k in range(count):
            total = damping[k] * step[k]
            for p in range(starts[k], starts[k + 1]):
                total += value[p] * spread[index[p]]
            image[k] = total
            curvature += total * step[k]
        length, before, size = size / curvature, size, 0.0
        for k in range(count):
            direction[k] += length * step[k]
            residual[k] -= length * image[k]
            size += residual[k] * residual[k] / diagonal[k]
        for k in range(count):
            step[k] = residual[k] / diagonal[k] + size / before * step[k]
    return direction


@vector_kernel
def _newton(
    rows: SparseRows,
    multipliers: Vector,
    z: Vector,
    x: Vector,
    slopes: Vector,
    entropic: bool,
    damp: float,
) -> float:
    """Move all the multipliers that are not 0 at once, if that raises the dual objective.

    Return the part of the full step that was taken.
    """
    tight = np.flatnonzero(multipliers)
    direction = _newton_direction(rows, tight, x, slopes, multipliers, damp)
    shift, moves = np.empty(len(z)), np.empty(len(tight))
    for length in (1.0, 0.5, 0.2, 0.05, 0.01):
        shift[:] = 0.0
        gain = 0.0
        for k, j in enumerate(tight):
            moves[k] = length * direction[k]
            if moves[k] / multipliers[j] < -1 and rows.row_lower[j] < rows.row_upper[j]:
                moves[k] = -multipliers[j]
            gain += moves[k] * _target(rows, int(j), multipliers[j], 0.0)
            for p in range(rows.starts[j], rows.starts[j + 1]):
                shift[rows.columns[p]] += moves[k] * rows.value[p]
        for i in range(len(z)):
            new, _ = _point(z[i] + shift[i], rows.lower[i], rows.upper[i], entropic)
            gain -= _area(z[i], x[i], shift[i], new, entropic)
        if gain > 0:
            for k, j in enumerate(tight):
                multipliers[j] += moves[k]
            for i in range(len(z)):
                z[i] += shift[i]
                x[i], slopes[i] = _point(z[i], rows.lower[i], rows.upper[i], entropic)
            return length
    return 0.0


@vector_kernel
def _area(z: float, x: float, shift: float, new: float, entropic: bool) -> float:
    """The integral of a coordinate as z moves by `shift`, in a form that cancels little."""
    if new == x:
        return shift * x
    if entropic:
        return shift * new + (new - x) * (z + 1) - _x_log_x(new) + _x_log_x(x)
    return shift * new + (new - x) * (z - (new + x) / 2)


@vector_kernel
def _x_log_x(x: float) -> float:
    return x * np.log(x) if x > 0 else 0.0


@vector_kernel
def ascend(
    rows: SparseRows, y: Vector, multipliers: Vector, x: Vector, sweeps: int, entropic: bool
) -> bool:
    """Improve `multipliers` and write the projection to `x`. Say whether every row is met."""
    z, slopes = y.copy(), np.empty(len(y))
    for j in range(len(multipliers)):
        if multipliers[j] != 0:
            for p in range(rows.starts[j], rows.starts[j + 1]):
                z[rows.columns[p]] += multipliers[j] * rows.value[p]
    for i in range(len(y)):
        x[i], slopes[i] = _point(z[i], rows.lower[i], rows.upper[i], entropic)
    before, damp = np.inf, 1e-3
    for _ in range(sweeps):
        worst = _sweep(rows, multipliers, z, x, slopes, entropic)
        if worst == 0 or worst == np.inf:
            return worst == 0
        # Sweeps find the tight rows. Once they slow down, Newton steps alternate with them.
        if worst > 3 and (worst > 0.25 * before or before == 0):
            taken = _newton(rows, multipliers, z, x, slopes, entropic, damp)
            damp = max(damp / 10, 1e-10) if taken == 1 else min(damp / max(taken, 0.01), 0.1)
            worst = 0
        before = worst
    return False
