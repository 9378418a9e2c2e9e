"""Shared types, and the size below which a number is solver noise."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]
Mask = NDArray[np.bool_]
Indices = NDArray[np.int64]
Mode = Literal["cover", "pack", "exact", "nearest"]
Stopped = Literal["converged", "target", "time_limit", "interrupted", "stalled"]

NOISE = 1e-10
