"""Array types, and the size below which a number is solver noise."""

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]
Indices = NDArray[np.int64]

NOISE = 1e-10
