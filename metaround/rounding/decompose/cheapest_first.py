"""Steps towards x that ask the pool first, then the quick oracles, and a solver last.

Under the loss ℓ = mean - x, the mean costs ‖ℓ‖² more than x. A solution's *progress* is the part
of that difference which it saves:

    progress(c) = ℓ·(mean - c) / ℓ·(mean - x).

Any progress brings the mean nearer (Wolfe, 1976). If no solution makes more progress than p, then
no lottery's mean is nearer to x than (1 - p)·‖ℓ‖. So a solver need not find the cheapest solution.
It is asked only whether one makes a given progress.
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np

from metaround.arrays import Indices, Vector
from metaround.clock import OutOfTimeError, time_left
from metaround.errors import InfeasibleError
from metaround.problem import ProblemOracle
from metaround.proofs import ENDLESS, Budget, Proof
from metaround.rounding.decompose.approach import Approach
from metaround.rounding.decompose.box import Box
from metaround.rounding.run import Run
from metaround.solvers.highs import UnboundedError
from metaround.support import OnSupport, StrayError

POOL_PART = 0.5
"""A known solution must make this part of the progress of the last new one. Steps are not free."""

FEWEST_ASKS, MOST_ASKS = 3, 100
"""The search is asked so often before the solver is. The dearer the last proof, the more often."""

RESERVE = 0.5
"""This part of a budget for proofs is kept for the bound, as proofs that find more give none."""

_LEAST_PROGRESS = 1e-9
_WORK_OF_A_STEP, _WORK_OF_AN_ASK = 100, 10  # The second is for each coordinate.


class Demands(NamedTuple):
    """The least progress that is worth a step, and the progress that a proof must rule out."""

    worthwhile: float
    ruled_out: float


class CheapestFirst:
    """Takes the steps of `approach`, whose x has the coordinates `support`.

    The most thorough of the `oracles` comes last. If that is the MIP solver and `may_search`, the
    search stands in for it. The search and the proofs may each spend `work` between two renewals.
    """

    def __init__(
        self,
        approach: Approach,
        oracles: Sequence[ProblemOracle],
        support: Indices,
        run: Run,
        demands: Demands,
        *,
        may_search: bool,
        work: float = np.inf,
    ) -> None:
        *quick, thorough = oracles
        self._problem, self._is_exact = thorough.problem, thorough.exact
        self._proves = may_search and thorough.is_solver
        if self._proves:
            thorough = self._problem.oracle("search")
        checked = [run.counting(oracle.checked()) for oracle in (*quick, thorough)]
        *self._quick, self._thorough = (OnSupport(each, support) for each in checked)
        self._is_ours = checked[-1].routine is not None
        self._approach, self._support, self._run = approach, support, run
        self._demands, self._work = demands, min(work, ENDLESS)
        self._box: Box | None = None
        self._last_progress, self._asks = np.inf, FEWEST_ASKS
        self.renew()

    def renew(self) -> None:
        """Start the budgets afresh."""
        self._searching, self._proving = Budget(self._work), Budget(self._work)

    def step(self) -> bool:
        """Bring the mean nearer or raise the bound, and say whether the mean came nearer."""
        approach = self._approach
        if not approach.started:
            return self._start()
        loss, worthwhile = approach.loss(), self._demands.worthwhile
        self._searching.left -= _WORK_OF_A_STEP + approach.size * len(loss) / 200

        # 1. The pool.
        known = approach.cheapest_known(loss)
        needed = max(POOL_PART * self._last_progress, worthwhile)
        if self._progress(known, loss) > needed and approach.take(known, loss):
            return True

        # 2. The quick oracles and the search.
        for oracle in self._stand_ins():
            self._searching.left -= _WORK_OF_AN_ASK * len(loss)
            if self._take(self._found_by(oracle, loss), loss, worthwhile):
                return True
        if self._take(known, loss, worthwhile):
            return True

        # 3. The thorough oracle.
        if (came_nearer := self._settle(loss)) or time_left() > 0:
            return came_nearer
        raise OutOfTimeError

    def _start(self) -> bool:
        """Take in any solution, and make a box that holds it."""
        approach, oracles = self._approach, [*self._quick, self._thorough]
        if (box := self._box_round(approach.x)) is not None and box.is_conic:
            oracles.insert(-1, box.oracle)
        if approach.step([partial(self._found_by, oracle) for oracle in oracles]):
            self._box = self._box_round(approach.offset)
        return approach.started

    def _box_round(self, offset: Vector) -> Box | None:
        if not self._is_ours:
            return None
        distance = float(np.abs(offset).max(initial=0.0))
        return Box.if_needed(self._problem, self._approach.x, self._support, distance, self._run)

    def _stand_ins(self) -> list[OnSupport]:
        if self._searching.left <= 0:
            return []
        if self._box is not None and self._box.is_conic:  # Clarabel fails on far solutions.
            return [*self._quick, self._box.oracle]
        if not self._thorough.proves:
            return self._quick
        search = self._thorough if self._box is None else self._box.oracle
        return [*self._quick, *[search] * (1 if search.compiled is None else self._asks)]

    def _found_by(self, oracle: OnSupport, loss: Vector) -> Vector | None:
        try:
            return find(oracle, loss)
        except UnboundedError:
            return None
        except InfeasibleError:
            if oracle in (*self._quick, self._thorough):
                raise
            return None  # Only the box is empty.

    def _settle(self, loss: Vector) -> bool:
        """Note a bound under `loss`, and take in the solution that is found on the way."""
        if self._proving.left <= 0:
            return False
        needed = _LEAST_PROGRESS if self._is_exact else self._demands.worthwhile
        if self._box is None:
            return self._take(self._noted(loss).solution, loss, needed)
        for asked in (loss, self._box.tilted(loss)):
            with suppress(UnboundedError):
                solution, bound = self._noted(asked)
                if self._box.holds(solution):
                    return self._take(solution, loss, needed)
                if bound >= self._cutoff(asked, self._demands.ruled_out):
                    return False
                break
        return self._step_in_box(loss)

    def _noted(self, loss: Vector) -> Proof:
        proof = self._proof(loss)
        self._approach.note(loss, proof.bound - self._approach.cost_of_x(loss))
        return proof

    def _proof(self, loss: Vector) -> Proof:
        if self._proves:
            return self._prove(loss)
        if self._thorough.proves:  # The search was chosen alone, and has just been asked.
            return Proof(self._approach.cheapest_known(loss), -np.inf)
        solution = self._thorough.price(loss)
        is_cheapest = self._is_exact and time_left() > 0
        return Proof(solution, float(loss @ solution) if is_cheapest else -np.inf)

    def _prove(self, loss: Vector) -> Proof:
        budget, ruled_out = self._proving, self._demands.ruled_out
        cutoff, before = self._cutoff(loss, ruled_out), budget.left
        solution, bound = self._thorough.prove(loss, cutoff, budget)
        asks = (before - budget.left) / (_WORK_OF_AN_ASK * len(loss))
        self._asks = int(np.clip(asks, FEWEST_ASKS, MOST_ASKS))
        budget.left -= self._asks * _WORK_OF_AN_ASK * len(loss)

        # The budget will not last until the mean stands still. So settle for a bound at this loss.
        while 0 < budget.left < RESERVE * self._work and bound < cutoff and time_left() > 0:
            self._approach.note(loss, bound - self._approach.cost_of_x(loss))
            cutoff = self._cutoff(loss, max(self._progress(solution, loss), 0.0) + ruled_out)
            solution, bound = self._thorough.prove(loss, cutoff, budget)
        return Proof(solution, bound)

    def _step_in_box(self, loss: Vector) -> bool:
        """The cheapest solution is far away, or there is none. Take one from the box instead."""
        box = self._box
        while box is not None and self._proving.left > 0 and time_left() > 0:
            self._box = box
            if box.oracle.proves:
                cutoff = self._cutoff(loss, _LEAST_PROGRESS)
                solution = box.oracle.prove(loss, cutoff, self._proving).solution
            else:
                solution = box.oracle.price(loss)
            if self._take(solution, loss, _LEAST_PROGRESS):
                return True
            box = box.widened()
        return False

    def _take(self, solution: Vector | None, loss: Vector, needed: float) -> bool:
        if solution is None or (progress := self._progress(solution, loss)) <= needed:
            return False
        self._last_progress = progress
        return self._approach.take(solution, loss)

    def _progress(self, solution: Vector, loss: Vector) -> float:
        return 1 - self._approach.excess(solution, loss) / float(loss @ self._approach.offset)

    def _cutoff(self, loss: Vector, progress: float) -> float:
        """The cost of a solution that makes this `progress`."""
        approach = self._approach
        return approach.cost_of_x(loss) + (1 - progress) * float(loss @ approach.offset)


def find(oracle: OnSupport, loss: Vector) -> Vector | None:
    """A cheap solution, or None if the oracle cannot keep to the support."""
    try:
        return oracle.price(loss)
    except StrayError:
        return None
    except InfeasibleError:
        if oracle.leaves_out:
            return None
        raise
