"""`check_oracle`: try an oracle on awkward losses, against brute force."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from typing import Any

import numpy as np

from metaround.arrays import Vector
from metaround.clock import OutOfTimeError, time_budget
from metaround.errors import MetaroundError, OracleError, require_whole
from metaround.problem import OracleLike, Problem, ProblemOracle

_RIVAL_SECONDS = 0.5  # An integer program then gives the best that it has found.
_LISTED = 12  # Coordinates, up to which every 0/1 vector is tried.
_TOLERANCE = 1e-6


def check_oracle(
    problem: Problem,
    oracle: str | OracleLike | None = None,
    *,
    solutions: Any = None,
    trials: int = 20,
    seed: int = 0,
) -> None:
    """Raise OracleError if a trial loss makes an oracle of `problem` break its contract.

    Every answer must be a solution, lie in the relaxation, be the same when asked again, and keep
    the declared `ratio` and `relax_ratio`. Passing proves nothing about other losses.

    Parameters
    ----------
    problem
        The problem whose solutions the oracle should find.
    oracle
        The name of one of its oracles, or your own. By default, its first.
    solutions
        Those against which the ratio is tested, one a row. By default they are listed by brute
        force on up to 12 coordinates of 0 or 1. Past that, the problem's exact oracle stands in,
        for half a second a loss, with the answers to the other trials.
    trials
        How many random losses to try, of several scales and with ties and zeros.
    seed
        Fixes those losses.

    Raises
    ------
    OracleError
        With the kind of loss, and what the oracle did wrong.

    Examples
    --------
    >>> from metaround import Oracle, SetCover
    >>> triangle = SetCover([[1, 1, 0], [0, 1, 1], [1, 0, 1]])
    >>> check_oracle(triangle, "greedy")
    >>> check_oracle(triangle, Oracle(np.ones_like, ratio=1.2))
    Traceback (most recent call last):
    metaround.errors.OracleError: On equal losses, the custom oracle's answer comes to 3 and \
the best solution to 2, which breaks its ratio of 1.2.
    """
    if not isinstance(problem, Problem):
        raise MetaroundError(f"Expected a Problem, not {type(problem).__name__}.")
    require_whole(trials, "trials", 0)
    bound = problem.oracle(oracle)
    losses = dict(_trial_losses(bound, trials, np.random.default_rng(seed)))
    answers = {label: _answer(bound, label, loss) for label, loss in losses.items()}
    if solutions is None:
        rivals = _rivals(bound, list(losses.values()))
    else:
        rivals = [problem.coordinates.vector(c, "A solution", missing=0.0) for c in solutions]
    known = np.array([*rivals, *answers.values()])
    for label, loss in losses.items():
        mixed = (problem.sign * loss < 0).any()
        if bound.ratio is not None and (bound.exact or not mixed):
            best = known[(known @ loss).argmin()]
            _require_ratio(bound, "ratio", label, loss, answers[label], best)
        if bound.relax_ratio is not None and problem.has_relaxation and not mixed:
            point = problem.relaxation.region.solver().minimize(loss)
            _require_ratio(bound, "relax_ratio", label, loss, answers[label], point)


def _trial_losses(
    oracle: ProblemOracle, trials: int, rng: np.random.Generator
) -> Iterator[tuple[str, Vector]]:
    n, sign = oracle.problem.n, oracle.problem.sign
    kind = "losses" if sign > 0 else "gains"
    yield f"equal {kind}", np.full(n, sign)
    yield f"{kind} of 0", np.zeros(n)
    for k in range(1, trials + 1):
        label, values = (
            (f"uniform {kind}", rng.random(n)),
            (f"{kind} with ties and zeros", 1.0 * rng.integers(0, 3, n)),
            (f"tiny {kind}", 1e-9 * rng.random(n)),
            (f"huge {kind}", 1e9 * rng.random(n)),
            (f"{kind} of very different sizes", 10 ** rng.uniform(-3, 3, n)),
        )[k % 5]
        yield f"{label} (trial {k})", sign * values + 0.0
        if oracle.signed and k % 2:
            yield f"{kind} of both signs (trial {k})", rng.normal(size=n)


def _answer(oracle: ProblemOracle, label: str, loss: Vector) -> Vector:
    problem, given = oracle.problem, loss.copy()
    try:
        checked = oracle.checked()
        answer = checked.check(checked(given))  # Our own routines are not trusted here.
        again = oracle.checked()(given)
    except OracleError as error:
        raise OracleError(f"On {label}: {error}") from None
    where = f"On {label}, the {oracle.name} oracle"
    if not np.array_equal(given, loss):
        raise OracleError(f"{where} changed the vector that it was given.")
    if not np.allclose(answer, again):
        raise OracleError(f"{where} gave two different answers. Seed it inside each call.")
    if problem.has_relaxation and (reason := problem.relaxation.violation(answer)):
        raise OracleError(f"{where} left the relaxation: {reason}.")
    return answer


def _rivals(oracle: ProblemOracle, losses: list[Vector]) -> list[Vector]:
    """Solutions among which the best for each loss is, as far as they can be found."""
    problem, rivals = oracle.problem, []
    if oracle.ratio is None:
        return []
    if problem.n <= _LISTED and problem.tests_solutions:
        candidates = map(np.array, product((0.0, 1.0), repeat=problem.n))
        rivals = [c for c in candidates if problem.fault(c) is None]
    for other in map(problem.oracle, problem.oracles):
        if other.exact and other.function is not oracle.function:
            usable = (loss for loss in losses if other.signed or (problem.sign * loss >= 0).all())
            for loss in usable:
                with suppress(OutOfTimeError), time_budget(_RIVAL_SECONDS):
                    rivals.append(other.checked()(loss))
            break
    return rivals


def _require_ratio(
    oracle: ProblemOracle, which: str, label: str, loss: Vector, answer: Vector, rival: Vector
) -> None:
    ratio, sign = oracle.ratio if which == "ratio" else oracle.relax_ratio, oracle.problem.sign
    assert ratio is not None
    margin = (
        _TOLERANCE * (np.abs(loss) @ (np.abs(answer) + np.abs(rival))) + 1e-9 * np.abs(loss).max()
    )
    if answer @ loss > ratio * (rival @ loss) + margin:
        what = "the best solution" if which == "ratio" else "the best point of the relaxation"
        raise OracleError(
            f"On {label}, the {oracle.name} oracle's answer comes to {sign * answer @ loss:.6g} "
            f"and {what} to {sign * rival @ loss:.6g}, which breaks its {which} of {ratio:.6g}."
        )
