"""Exact lotteries from oracles that take losses of any sign.

    minimise ‖Σ λ_k c_k - x‖  over solutions c_k and weights λ in the simplex.

The oracle is asked at the loss ℓ = mean - x. If even its answer costs more than x does there,
then ℓ separates x from the solutions (Wolfe, 1976).
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from metaround.arrays import Vector
from metaround.mixture import Mixture
from metaround.problem import ProblemOracle
from metaround.rounding.decompose.approach import ARRIVED, Approach
from metaround.rounding.decompose.cheapest_first import CheapestFirst, Demands, find
from metaround.rounding.decompose.direct import NEAR
from metaround.rounding.decompose.separation import Inequality, separate
from metaround.rounding.run import Run
from metaround.support import OnSupport

DEMANDS = Demands(worthwhile=0.03, ruled_out=0.9)
"""If x has a lottery, some solution is as cheap as x. A proof that none is nearly so is easy."""

_PATIENCE, _PATIENCE_IN_PROOFS = 30, 2
"""Steps that tidy a refusal's inequality. The search has done most of that before any proof."""


class ExactSearch:
    """Decomposes a point through `oracles`, of which the most thorough comes last.

    The mean may lie up to `radius` from `given`, the point as it was typed. Solutions without
    negative entries must avoid its zeros. If `may_search`, the search stands in for a MIP solver.
    """

    def __init__(
        self,
        given: Vector,
        radius: float,
        oracles: Sequence[ProblemOracle],
        run: Run,
        *,
        may_search: bool,
    ) -> None:
        self._given, self._radius, self._run = given, radius, run
        self._declared, self._searches = oracles, may_search and oracles[-1].is_solver
        self._oracles = [run.counting(oracle.checked()) for oracle in oracles]
        nonnegative = oracles[0].problem.nonnegative
        self._support = np.flatnonzero(given) if nonnegative else np.arange(len(given))

    def solve(self, x: Vector) -> Mixture | Inequality | None:
        """A lottery for `x`, or failing that for a point near enough; else what stands between."""
        approach = Approach(x[self._support])
        with self._run.may_be_cut_short(lambda: approach.started):
            self._pursue(
                approach,
                2 * self._radius,
                patience=_PATIENCE_IN_PROOFS if self._searches else _PATIENCE,
            )
            if self._is_near(approach):
                return self._mixture(approach)
            if approach.started and approach.gap <= 2 * self._radius:
                # The nearest mean is outside the box, but another may be inside.
                boxed = Approach(self._given[self._support], self._radius)
                self._pursue(boxed, 0.0, patience=0)
                if boxed.error <= ARRIVED:
                    return self._mixture(boxed)
            return separate(self._given, approach.obstacle, self._support, self._oracles[-1])
        return self._mixture(approach)

    def _pursue(self, approach: Approach, hopeless: float, patience: int) -> None:
        def report() -> None:
            excess = approach.offset / np.where(approach.x, approach.x, 1)
            self._run.report(1 + float(excess.max(initial=0.0)))

        listened_to = self._run.callback is not None
        approach.pursue(
            self._step(approach),
            hopeless,
            patience=patience,
            report=report if listened_to else None,
        )

    def _step(self, approach: Approach) -> Callable[[], bool]:
        support, run = self._support, self._run
        if self._searches and len(support):
            return CheapestFirst(
                approach, self._declared, support, run, DEMANDS, may_search=True
            ).step
        finders = [partial(find, OnSupport(each, support)) for each in self._oracles]
        return partial(approach.step, finders)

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
