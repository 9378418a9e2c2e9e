"""The lottery whose mean is nearest to x.

    minimise ‖Σ λ_k c_k - x‖  over solutions c_k and weights λ in the simplex.

This is Wolfe's (1976) method, in the Euclidean norm and over all the coordinates. For a loss ℓ of
length 1, no mean is nearer to x than the cheapest solution's cost less ℓ·x. That is the bound.
"""

from collections.abc import Sequence

import numpy as np

from metaround.arrays import Vector
from metaround.mixture import Mixture
from metaround.problem import Problem, ProblemOracle
from metaround.relaxation.nearby import INSIDE
from metaround.rounding.decompose.approach import Approach
from metaround.rounding.decompose.cheapest_first import CheapestFirst, Demands
from metaround.rounding.decompose.direct import NEAR, decompose_directly
from metaround.rounding.run import Run

PROOF_BUDGET = 2e7
"""The work that a default call gives the solver without real progress: some ten seconds."""

REAL_PROGRESS = 0.5
"""The budget is renewed once the distance is down to this part. It may be on its way to 0."""

WORTHWHILE = 0.1
"""Quick answers count down to this part of `eps`. The nearer the mean, the easier the proof."""

CUTOFF = 0.95
"""The proof is for a gap of this part of `eps`. The rest is for rounding."""

_SOLVER_TOLERANCE = 1e-7


def nearest_through_oracles(
    x: Vector,
    oracles: Sequence[ProblemOracle],
    run: Run,
    eps: float,
    target: float | None,
    *,
    may_search: bool,
    work: float,
) -> Mixture:
    """Go on until the distance is proven to `eps`, or so much `work` brings no real progress."""
    approach = Approach(x, euclidean=True)
    ruled_out = 1 - 1 / (1 + CUTOFF * eps)
    demands = Demands(WORTHWHILE * ruled_out, ruled_out)
    steps = CheapestFirst(
        approach, oracles, np.arange(len(x)), run, demands, may_search=may_search, work=work
    )
    distance_at_renewal = np.inf

    def step() -> bool:
        nonlocal distance_at_renewal
        came_nearer, distance = steps.step(), approach.distance
        if distance < REAL_PROGRESS * distance_at_renewal:
            distance_at_renewal = distance
            steps.renew()
        if target is not None and distance <= target:
            run.stopped = "target"
            return False
        return came_nearer and distance > (1 + eps) * approach.least_distance

    with run.may_be_cut_short(lambda: approach.started):
        if not approach.pursue(step, np.inf, report=lambda: run.report(approach.distance)):
            run.stopped = "stalled"
    found = approach.lottery()
    if oracles[-1].exact:
        run.bound = _without_noise(approach.least_distance, found, x)
    return found


def nearest_directly(x: Vector, problem: Problem, run: Run) -> Mixture | None:
    """Decompose the point of the relaxation that is nearest to `x`, if the problem can."""
    if problem.decomposer is None or not problem.has_relaxation:
        return None
    is_inside = problem.relaxation.violation(x, INSIDE) is None
    point = x if is_inside else problem.relaxation.region.projector()(x)
    if (found := decompose_directly(problem.decomposer, point, run)) is not None:
        run.bound = _without_noise(float(np.linalg.norm(point - x)), found, x)
    return found


def _without_noise(bound: float, found: Mixture, x: Vector) -> float:
    """A bound that a solver's tolerance lifts above 0, or above the distance, goes back there."""
    noise = _SOLVER_TOLERANCE + NEAR * float(np.abs(x).max())
    distance = float(np.linalg.norm(found.mean - x))
    if bound <= noise:
        return 0.0
    return distance if distance < bound <= distance + noise else bound
