"""Exact lotteries from a problem's own `decomposer`, without an oracle."""

import numpy as np

from metaround.arrays import Stopped, Vector
from metaround.clock import OutOfTimeError
from metaround.mixture import Decomposer, Mixture
from metaround.rounding.run import Run

NEAR = 5e-10
"""How near x a mean must come: half of what an exact lottery promises, to allow for rounding."""


class CutShortError(OutOfTimeError):
    """A decomposer had found only `mixture` when it was `stopped` by the time limit or Ctrl-C."""

    def __init__(self, mixture: Mixture, stopped: Stopped) -> None:
        super().__init__("The decomposition was cut short.")
        self.mixture, self.stopped = mixture, stopped


def decompose_directly(decomposer: Decomposer | None, x: Vector, run: Run) -> Mixture | None:
    """What `decomposer` makes of `x`, if its mean really is `x` or if `run` was cut short."""
    try:
        found = None if decomposer is None else decomposer(x)
    except CutShortError as error:
        run.stopped = error.stopped
        return error.mixture
    if found is None or np.abs(found.mean - x).max() > NEAR * max(1.0, np.abs(x).max()):
        return None
    return found
