"""How high any lottery can raise the worst off: bounds from both sides, to test a claim."""

import numpy as np
from scipy.sparse import csr_array

from metaround.arrays import Stopped
from metaround.clock import OutOfTimeError
from metaround.errors import MetaroundError
from metaround.problem import Problem
from metaround.rounding.leximin.aiming import aim_for
from metaround.rounding.leximin.fairest_point import fairest_point
from metaround.rounding.leximin.levels import PRECISION
from metaround.rounding.leximin.oracles import usable_oracles
from metaround.rounding.leximin.pricing import FairSearch
from metaround.rounding.leximin.rational import FAINT
from metaround.rounding.leximin.twins import twin_coordinates
from metaround.rounding.leximin.whole_sides import with_whole_sides
from metaround.rounding.run import FairProgress, Run


class _DisprovedError(Exception):
    """Ends a search that has found a fairer lottery."""


def first_level(
    problem: Problem, amounts: csr_array, known: csr_array, *, proving: float, disproving: float
) -> tuple[float, float]:
    """A level that some lottery gives everyone, and one above which none does.

    The search starts from the `known` solutions. It ends once the second is at most `proving`,
    or the first is above `disproving`. No amount is larger than 1.
    """
    ceiling = _relaxed_level(problem, amounts)
    sign = -1.0 if (amounts.data >= 0).all() else 1.0 if (amounts.data <= 0).all() else 0.0
    if ceiling <= proving or not (oracles := usable_oracles(problem, sign)):
        return -np.inf, ceiling
    reached = -np.inf

    def note(progress: FairProgress) -> None:
        nonlocal reached
        reached = progress.worst_chance
        if reached > disproving:
            raise _DisprovedError

    run = Run(note, FairProgress)
    search = FairSearch(amounts, oracles, run)
    search.offer(known)
    try:
        if (aim := aim_for(amounts, oracles, run, leximin=False, skip_zero=False)) is not None:
            if aim.pursue(1.0):
                return reached, ceiling
            _require_finished(run.stopped)
            search.offer(aim.lottery().solutions)
        search.solve(leximin=False, skip_zero=False)
    except _DisprovedError:
        return reached, ceiling
    _require_finished(run.stopped)
    return reached, min(ceiling, search.ceiling)


def _relaxed_level(problem: Problem, amounts: csr_array) -> float:
    """No lottery does better than the best point of the relaxation."""
    if (polytope := problem.polytope) is None:
        return np.inf
    if polytope is problem.program:
        polytope = with_whole_sides(polytope)
    alike = twin_coordinates(polytope, amounts)
    try:
        point, stopped, _ = fairest_point(
            amounts, polytope, leximin=False, skip_zero=False, alike=alike
        )
    except OutOfTimeError:
        raise
    except MetaroundError:  # A relaxation may be unbounded where the solutions are not.
        return np.inf
    _require_finished(stopped)
    # Among amounts of one size the LP's answer is exact; faint ones can hide in its tolerance.
    hidden = PRECISION if np.abs(amounts.data).min() <= FAINT else 0.0
    return float((amounts @ point).min()) + hidden


def _require_finished(stopped: Stopped) -> None:
    if stopped == "interrupted":
        raise KeyboardInterrupt
    if stopped != "converged":
        raise OutOfTimeError
