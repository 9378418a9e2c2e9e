"""What the compiled oracles share."""

import numpy as np
from numpy.typing import NDArray

from metaround.arrays import Vector
from metaround.jit import kernel

Int32s = NDArray[np.int32]


@kernel
def write_chosen(chosen: Vector, index: Int32s, value: Vector) -> int:
    """Write a 0/1 solution in the form that `Compiled` asks for."""
    count = 0
    for j in range(len(chosen)):
        if chosen[j]:
            index[count], value[count] = j, 1.0
            count += 1
    return count
