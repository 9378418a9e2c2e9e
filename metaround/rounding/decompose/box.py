"""The solutions near x, for models whose variables have no bounds, or huge ones.

The loss mean - x can reward a direction in which the solutions have no end. The cheapest solution
in a box round x then brings the mean nearer all the same. The box grows when none in it does.
"""

from dataclasses import replace

import numpy as np

from metaround.arrays import Indices, Vector
from metaround.lazy import cached_property
from metaround.local_search.program import Program
from metaround.local_search.routine import LocalSearch
from metaround.oracle import Oracle, Routine
from metaround.problem import Problem
from metaround.relaxation.conic_region import ConicRegion
from metaround.relaxation.cuts import no_cuts
from metaround.relaxation.region import ListedRegion
from metaround.rounding.run import Run
from metaround.support import OnSupport

GROWTH = 16
"""The first box reaches so many times as far as a solution, and each later one as the last."""

_WIDEST = 1e9  # Beside entries of this size, a mean cannot be placed.

_TILT = 1e-9  # Far above the rounding of a loss, and far below any gap that matters.


class Box:
    """The solutions that are 0 outside `support`, and within `reach` of `x` on it."""

    def __init__(
        self, problem: Problem, x: Vector, support: Indices, reach: float, run: Run
    ) -> None:
        self._problem, self._x, self._support = problem, x, support
        self._reach, self._run = reach, run
        region = problem.relaxation.region
        assert isinstance(region, ListedRegion)
        self._region = region
        self._lower, self._upper = region.box.lower[support], region.box.upper[support]
        self.is_conic = isinstance(region, ConicRegion)

    @classmethod
    def if_needed(
        cls, problem: Problem, x: Vector, support: Indices, distance: float, run: Run
    ) -> "Box | None":
        """A box with room for a solution at `distance`, unless the problem's bounds are as near."""
        region = problem.relaxation.region if problem.has_relaxation else None
        if not (isinstance(region, ListedRegion) and problem.tests_solutions):
            return None
        box = cls(problem, x, support, GROWTH * max(distance, 1.0), run)
        return None if box.holds(box._lower) and box.holds(box._upper) else box

    def holds(self, solution: Vector) -> bool:
        return bool(np.abs(solution - self._x).max(initial=0.0) <= self._reach)

    def tilted(self, loss: Vector) -> Vector:
        """`loss`, a little higher in each direction that has no bound.

        At the nearest mean, the loss can be level along such a direction. Rounding then decides
        whether there is a cheapest solution.
        """
        tilted: Vector = loss + _TILT * (1.0 * np.isinf(self._upper) - np.isinf(self._lower))
        return tilted

    def widened(self) -> "Box | None":
        if self._reach > _WIDEST:
            return None
        return Box(self._problem, self._x, self._support, GROWTH * self._reach, self._run)

    @cached_property
    def oracle(self) -> OnSupport:
        """Searches the box, and can prove. In a conic model it solves instead."""
        problem, centre = self._problem, np.zeros(self._problem.n)
        centre[self._support] = self._x
        lower, upper = np.floor(centre - self._reach), np.ceil(centre + self._reach)
        walls = replace(no_cuts(problem.n), lower=lower, upper=upper)
        part = self._region.within(walls)
        routine: Routine
        if isinstance(part, ConicRegion):
            routine = _InCones(part)
        else:
            assert part.polytope is not None
            routine = LocalSearch(Program(part.polytope, explain=False))
        checked = problem.oracle(Oracle(routine, signed=True)).checked()
        return OnSupport(self._run.counting(checked), self._support)


class _InCones(Routine):
    def __init__(self, region: ConicRegion) -> None:
        self._region = region

    def __call__(self, loss: Vector, /) -> Vector:
        return self._region.best_solution(loss, np.empty(0, np.int64), exact=True, thorough=False)
