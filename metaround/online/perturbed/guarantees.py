"""Which oracles and options leave a perturbed leader a guarantee, and what that is."""

import numpy as np

from metaround.online.learner import UnsuitableError
from metaround.online.perturbed.perturbations import Perturbation
from metaround.online.perturbed.schedules import Kind
from metaround.online.wording import ratio_text
from metaround.problem import ProblemOracle

NONE = "No guarantee: it runs as a heuristic."


def ratio_of(oracle: ProblemOracle, who: str, heuristic: bool) -> float | None:
    """The ratio that a perturbed leader inherits from `oracle`; None for a mere `heuristic`."""
    if oracle.exact:
        return 1.0
    if oracle.pointwise is not None and oracle.relax_ratio is not None:
        return oracle.relax_ratio
    if heuristic:
        return None
    problem = oracle.problem
    remedies = [f"Use the oracle {n!r}" for n in problem.oracles if problem.oracle(n).exact][:1]
    if oracle.ratio is None:
        remedies = ["If it is exact, declare it as Oracle(function, ratio=1)"]
    raise UnsuitableError(
        f"The learner {who!r} has no guarantee with the {oracle.name} oracle, which is neither "
        "exact nor pointwise: its errors could fall on just the coordinates that cost next. "
        + ". ".join([*remedies, f"To run it anyway, ask for '{who}:heuristic=true'."])
    )


def diameter_of(oracle: ProblemOracle, who: str) -> float:
    """A bound on the L1 distance between solutions that have no negative entries."""
    problem, spread = oracle.problem, -np.ones(oracle.problem.n)
    if oracle.exact and not oracle.costly and (oracle.signed or problem.sense == "max"):
        largest = oracle.checked()(spread)
    elif problem.has_relaxation:
        largest = problem.relaxation.region.solver().minimize(spread)
    else:
        raise UnsuitableError(
            f"The learner {who!r} needs diameter=, the largest distance between two solutions, "
            "to restart under exponential noise. Give it, or use the perturbation 'cube'."
        )
    return 2 * float(largest.sum()) or 1.0


def describe(law: Perturbation, schedule: Kind, alpha: float | None, as_proved: bool) -> str:
    """The guarantee in words. Unless the noise is `as_proved`, the constants differ."""
    if alpha is None:
        return NONE
    bound = _BOUNDS[schedule][2 * law.euclidean + (not law.bounded)]
    regret = "regret" if alpha == 1 else f"regret against {ratio_text(alpha)} times the optimum"
    rival = (
        " against the best sequence with k changes" if schedule in ("tracking", "following") else ""
    )
    size = "at most" if as_proved and alpha <= 1 and schedule != "following" else "of the order of"
    unit = "" if schedule == "anytime" else ", in units of the losses' scale"
    return (
        f"For losses fixed in advance, the expected {regret}{rival} is {size} {bound}{unit}; "
        f"D is the {'L2' if law.euclidean else 'L1'} diameter."
    )


# For the cube, the L1-exponential, the ball and the L2-exponential.
_BOUNDS = {
    "anytime": (
        "3 D sqrt(sum of |loss|_1 |loss|_max)",
        "3 D sqrt((1 + ln n) sum of |loss|_1 |loss|_max)",
        *["3 D n^(1/4) sqrt(sum of |loss|_2^2)"] * 2,
    ),
    "following": (
        "D k^(1/3) T^(2/3), with changes=k",
        "D sqrt(1 + ln n) k^(1/3) T^(2/3), with changes=k",
        *["D n^(1/4) k^(1/3) T^(2/3), with changes=k"] * 2,
    ),
    "fixed": (
        "D (eps T / 2 + 1 / eps)",
        "eps OPT + 4 D (1 + ln n) / eps, if no solution's value is negative",
        "D (eps T sqrt(n) + 1 / eps)",
        "eps OPT + 4 D n / eps, if no solution's value is negative",
    ),
    "restarts": (
        "6 D sqrt(T)",
        "7 sqrt(K OPT) + 3 K + 3 B, for K = 4 D (1 + ln n) and rounds worth up to B",
        "7 D n^(1/4) sqrt(T)",
        "7 sqrt(K OPT) + 3 K + 3 B, for K = 4 D n and rounds worth up to B",
    ),
    "tracking": (
        "D (2 eps T + (k + 1) (1 + 1 / eps^2))",
        "2 eps OPT + 3 (k + 1) (4 D (1 + ln n) / eps^2 + B), for rounds worth up to B",
        "D (2 eps T sqrt(n) + (k + 1) (1 + 1 / eps^2))",
        "2 eps OPT + 3 (k + 1) (4 D n / eps^2 + B), for rounds worth up to B",
    ),
}
