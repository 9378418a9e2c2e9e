"""What the engine keeps between rounds, beside the pool. The symbols are those of `search`."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from metaround.arrays import Vector
from metaround.jit import kernel
from metaround.rounding.engine.sweep import Softmax
from metaround.rounding.pool import padded
from metaround.rounding.tolerance import tolerance_of

STATUS = np.dtype(
    [
        # Set by the caller.
        ("target", "f8"),  # Stop at this β,
        ("eps", "f8"),  # or, once progress has stalled, within this of the worst ratio.
        ("least_progress", "f8"),  # The part by which β must fall to count as progress.
        ("wait", "i8"),  # Calls that are added to the time allowed for the next progress.
        ("least_drop", "f8"),  # The smaller part that counts as a drop; at 0, β never levels off.
        ("sweeps", "i8"),  # For each call.
        ("head_start", "i8"),  # η starts as if so many calls had been made.
        ("exact", "?"),  # Whether the oracle is, so that no β is below the worst ratio.
        ("is_online", "?"),  # Whether the point has moved since the best lottery was found.
        # Kept by the loop.
        ("calls", "i8"),
        ("beta", "f8"),  # Of the best lottery.
        ("worst_ratio", "f8"),
        ("beta_at_progress", "f8"),
        ("calls_at_progress", "i8"),
        ("beta_at_drop", "f8"),
        ("calls_at_drop", "i8"),
        ("eta", "f8"),
        ("gain", "f8"),  # A running mean of |ℓ·mean - ℓ·c| for the answers c.
        ("advantage", "f8"),  # A slower one of the part by which answers cost less than the mean.
        ("window", "i8"),  # The number of lotteries in `summed_means`.
    ],
    align=True,
)


class Workspace(NamedTuple):
    """The vectors are over the coordinates, padded to whole blocks."""

    status: NDArray[Any]  # One STATUS, in an array so that kernels can change it.
    softmax: Softmax
    absent: Vector  # ABSENT where a coordinate does not count, and otherwise 0.
    summed_means: Vector  # Of the recent working lotteries.
    even_loss: Vector
    average_loss: Vector  # Of the recent rounds.
    loss: Vector  # The ℓ at which the oracle is asked next.
    answer: Vector  # The c that it gave last.


def new_workspace(n: int) -> Workspace:
    """A blank workspace whose vectors start on cache lines, where SIMD is quickest."""
    width = padded(n)
    memory = np.zeros(11 * width + 8)
    start = -memory.ctypes.data % 64 // 8
    vectors = tuple(memory[start : start + 11 * width].reshape(11, width))
    return Workspace(np.zeros(1, STATUS), Softmax(*vectors[:5]), *vectors[5:])


@kernel
def gap(status: Any) -> float:
    """How far β is above the worst ratio, in tolerances. At 1, the guarantee is earned."""
    beta, worst_ratio = status.beta, status.worst_ratio
    return float((beta - worst_ratio) / tolerance_of(status.eps, beta, worst_ratio))
