"""Exact lotteries: mixtures of solutions whose mean is the point itself."""

from collections.abc import Callable, Sequence
from time import perf_counter
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from metaround.arrays import Stopped, Vector
from metaround.clock import OutOfTimeError, stop_reason
from metaround.mixture import Decomposer
from metaround.mixture import Mixture as Plain
from metaround.oracle import CheckedOracle
from metaround.rounding.decompose.approach import ARRIVED, Approach
from metaround.rounding.decompose.face import Face, Inequality
from metaround.rounding.run import Progress

NEAR = 5e-10  # Half of what an exact lottery promises, which leaves room for rounding.


class Mixture(NamedTuple):
    solutions: csr_array
    weights: Vector
    stopped: Stopped = "converged"

    def heaviest_first(self) -> "Mixture":
        if (np.diff(self.weights) <= 0).all():
            return self
        order = np.argsort(-self.weights, kind="stable")
        return Mixture(self.solutions[order], self.weights[order], self.stopped)


class CutShortError(OutOfTimeError):
    """The time limit or Ctrl-C ended a problem's own decomposition. It had found `mixture`."""

    def __init__(self, mixture: Plain, stopped: Stopped) -> None:
        super().__init__("The decomposition was cut short.")
        self.mixture, self.stopped = mixture, stopped


def decompose_directly(decompose: Decomposer | None, x: Vector) -> Mixture | None:
    """A problem's own decomposition of `x`, if it has one whose mean really is `x`."""
    try:
        found = decompose and decompose(x)
    except CutShortError as error:
        return Mixture(*error.mixture, error.stopped)
    if found is None:
        return None
    solutions, weights = found
    exact = np.abs(weights @ solutions - x).max() <= NEAR * max(1.0, np.abs(x).max())
    return Mixture(solutions, weights) if exact else None


class ExactSearch:
    """Decomposes a point through `oracles`, the most thorough last, which take any losses.

    Where solutions are `nonnegative`, they must avoid the zeros of `given`. The mean may lie
    up to `radius` from `given`, the point as it was typed.
    """

    def __init__(
        self,
        given: Vector,
        radius: float,
        oracles: Sequence[CheckedOracle],
        callback: Callable[[Progress], object] | None = None,
        *,
        nonnegative: bool = True,
    ) -> None:
        self._started = perf_counter()
        self._given, self._radius, self._oracles, self._callback = given, radius, oracles, callback
        self._support = np.flatnonzero(given) if nonnegative else np.arange(len(given))
        self._faces = [Face(oracle, self._support) for oracle in oracles]

    def run(self, x: Vector) -> Mixture | Inequality | None:
        """A lottery for `x`, or failing that for a point near enough; else what stands between."""
        approach = Approach(x[self._support])
        try:
            self._pursue(approach, 2 * self._radius, patience=30)
            if self._is_near(approach):
                return self._mixture(approach)
            if approach.started and approach.gap <= 2 * self._radius:
                # The nearest mean is outside the box, but another may be inside.
                boxed = Approach(self._given[self._support], self._radius)
                self._pursue(boxed, 0.0, patience=0)
                if boxed.error <= ARRIVED:
                    return self._mixture(boxed)
            return self._faces[-1].separate(self._given, approach.obstacle)
        except (OutOfTimeError, KeyboardInterrupt) as reason:
            if not approach.started:
                raise
            return self._mixture(approach)._replace(stopped=stop_reason(reason))

    def _pursue(self, approach: Approach, hopeless: float, patience: int) -> None:
        def report() -> None:
            if self._callback is not None:
                beta = 1 + (approach.offset / np.where(approach.x, approach.x, 1)).max(initial=0.0)
                calls = sum(oracle.calls for oracle in self._oracles)
                self._callback(Progress(float(beta), calls, perf_counter() - self._started))

        approach.run(self._faces, hopeless, patience=patience, report=report)

    def _is_near(self, approach: Approach) -> bool:
        if not approach.started or approach.error <= NEAR:
            return approach.started
        moves = approach.x + approach.offset - self._given[self._support]
        return bool(np.abs(moves).max() <= self._radius + 1e-12)

    def _mixture(self, approach: Approach) -> Mixture:
        part, weights = approach.lottery()
        index = self._support[part.indices].astype(np.int32)
        shape = (len(weights), len(self._given))
        return Mixture(csr_array((part.data, index, part.indptr), shape=shape), weights)
