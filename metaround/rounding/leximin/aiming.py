"""Aiming straight at the fairest point of the relaxation. No lottery is fairer than that point.

    minimise ‖amounts @ (Σ λ_k c_k - point)‖  over solutions c_k and weights λ in the simplex.

Wolfe's method does this without a linear program, and for all levels at once. If the distance
falls to 0, the lottery is the fairest. If not, its solutions give column generation a start.
"""

from collections.abc import Callable, Sequence
from itertools import count

import numpy as np
from scipy.sparse import csr_array, eye_array

from metaround.arrays import Indices, Vector
from metaround.clock import OutOfTimeError, time_budget, time_left
from metaround.errors import MetaroundError
from metaround.mixture import Mixture
from metaround.oracle import CheckedOracle, Routine
from metaround.polytope import Polytope
from metaround.problem import ProblemOracle
from metaround.proofs import Budget
from metaround.rounding.decompose.hull import Hull
from metaround.rounding.leximin.fairest_point import fairest_point
from metaround.rounding.leximin.full_knapsacks import FullKnapsacks
from metaround.rounding.leximin.stand_in import StandIn, solves_the_program
from metaround.rounding.leximin.twins import distinct_rows
from metaround.rounding.leximin.whole_sides import with_whole_sides
from metaround.rounding.pool import Pool, add, mix, padded
from metaround.rounding.run import Run
from metaround.solvers.cutoff import work_of_a_node

Finder = Callable[[Vector, float], Vector | None]
"""Takes a loss and a cutoff, and seeks a solution that costs less."""

FEWEST = 30
"""With fewer people or coordinates, column generation is soon done, and to aim does not pay."""

_ARRIVED = 1e-10

_ENOUGH = 0.9
"""The part of the way from the mean's cost to the point's that a solution must go. With less,
progress could become slow."""

_PROGRESS = 4
"""The distance must fall by this factor in as many steps as there are dimensions. If it does not,
the point is most likely just out of reach."""

_NODES = 200
"""What a solver may spend on a solution that the search has missed."""

_WIDEST = 1e7
"""In a row whose coefficients are further apart, a rounding error in the large ones' chances can
hide a real gain for a small one."""

_FAINTEST = 0.1 / _WIDEST
"""A light item's price is as small beside the others as its weight is, and must still count."""


def aim_for(
    amounts: csr_array,
    oracles: Sequence[ProblemOracle],
    run: Run,
    *,
    leximin: bool,
    skip_zero: bool,
    alike: Indices | None = None,
) -> "Aim | None":
    """The way to the fairest point, where a search can stand in for all of the `oracles`."""
    program = oracles[-1].problem.program
    is_ours = isinstance(oracles[0].function, Routine) and solves_the_program(oracles[-1])
    if program is None or not is_ours or min(amounts.shape) < FEWEST or not amounts.nnz:
        return None
    if not leximin and amounts.shape[0] > amounts.shape[1]:  # Few of so many people ever matter.
        return None
    smallest, largest = program.coefficient_range
    if (largest > _WIDEST * smallest).any():
        return None
    if (stand_in := StandIn.of(oracles[-1], run, rewards=True)) is None:
        return None
    program = with_whole_sides(program)
    try:
        with time_budget(time_left() / 2):
            point, stopped, precise = fairest_point(
                amounts,
                program,
                leximin=leximin,
                skip_zero=skip_zero,
                alike=alike,
                faintest=_FAINTEST,
            )
    except MetaroundError:  # It is slow, or has no point. The oracles will say which.
        return None
    if stopped == "interrupted":
        raise KeyboardInterrupt
    if stopped != "converged" or not precise:
        return None
    counted = amounts[np.flatnonzero(amounts @ point)] if skip_zero else amounts
    return Aim(amounts, counted, point, program, stand_in.search, run)


class Aim:
    """Seeks a lottery that gives the people what `point` does, through a `search` that proves.

    `run` is told the least of the `reported` amounts.
    """

    def __init__(
        self,
        amounts: csr_array,
        reported: csr_array,
        point: Vector,
        program: Polytope,
        search: CheckedOracle,
        run: Run,
    ) -> None:
        self._reported, self._point, self._program = reported, point, program
        self._search, self._run = search, run
        n, amounts = len(point), distinct_rows(amounts)
        self._view = amounts if amounts.shape[0] <= n else eye_array(n, format="csr")
        self._hull, self._pool = Hull(self._view.shape[0]), Pool.empty(0, 0)

    def pursue(self, unit: float) -> bool:
        """Go on until the point is reached, or nothing helps; say which. Reports are in `unit`s."""
        search, work = self._search, _NODES * work_of_a_node(self._program)
        searches: list[Finder] = [
            lambda loss, _: search.price(loss),
            lambda loss, cutoff: search.prove(loss, cutoff, Budget(work)).solution,
        ]
        full = FullKnapsacks.at(self._point, self._program, self._view)

        def fill(loss: Vector, cutoff: float) -> Vector | None:
            assert full is not None
            search.calls += 1
            return full.find(loss, cutoff)

        with self._run.may_be_cut_short(lambda: self._started):
            if full is not None and self._approach([fill], _ARRIVED + full.shortfall, unit):
                return True
            return self._approach(searches, _ARRIVED, unit)
        return False

    def lottery(self) -> Mixture:
        """The lottery so far."""
        solutions, weights = self._pool.matrix(len(self._point)), self._hull.weights
        kept = weights > 1e-15
        return Mixture(solutions[self._hull.tags[kept]], weights[kept] / weights[kept].sum())

    @property
    def _started(self) -> bool:
        return len(self._hull.tags) > 0

    def _approach(self, finders: Sequence[Finder], near: float, unit: float) -> bool:
        view, back, hull = self._view, self._view.T.tocsr(), self._hull
        goal = view @ self._point
        loss, cutoff, due = 0.0 - self._point, np.inf, np.inf
        for step in count(1):
            if self._started:
                if (error := np.abs(hull.nearest).max()) <= near:
                    return True
                loss = back @ (hull.nearest / error)
                cutoff = loss @ self._point + (1 - _ENOUGH) * (hull.nearest @ hull.nearest) / error
            if (solution := self._find(finders, loss, cutoff)) is None:
                break
            self._pool = self._pool.with_room(len(solution))
            if not hull.add(view @ solution - goal, add(self._pool, solution)):
                break
            self._report(unit)
            if step % max(len(goal), FEWEST) == 0:
                if (distance := float(np.linalg.norm(hull.nearest))) > due:
                    break
                due = distance / _PROGRESS
        return False

    def _find(self, finders: Sequence[Finder], loss: Vector, cutoff: float) -> Vector | None:
        for find in finders:
            if self._started and time_left() <= 0:
                raise OutOfTimeError
            if (solution := find(loss, cutoff)) is not None and loss @ solution < cutoff:
                return solution
        return None

    def _report(self, unit: float) -> None:
        if self._run.callback is not None and self._reported.shape[0]:
            n = len(self._point)
            mean = np.empty(padded(n))
            weights = np.bincount(self._hull.tags, self._hull.weights).astype(np.float64)
            mix(self._pool, weights, mean)
            self._run.report(float((self._reported @ mean[:n]).min()) * unit + 0.0)
