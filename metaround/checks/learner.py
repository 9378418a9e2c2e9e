"""`check_learner`: does a learner keep the protocol?"""

from collections.abc import Callable
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from metaround.arrays import Vector
from metaround.errors import MetaroundError, require_whole
from metaround.online.daily import Learner
from metaround.online.registry import create, is_algorithm, require_problem
from metaround.online.state import Saved, flattened
from metaround.online.users_learner import LearnerLike
from metaround.problem import OracleLike, Problem


class LearnerError(MetaroundError):
    """`check_learner` found that a learner breaks the protocol. The message names the check."""


def check_learner(
    learner: LearnerLike,
    problem: Problem,
    *,
    oracle: str | OracleLike | None = None,
    rounds: int = 12,
    **options: Any,
) -> None:
    """Test that a learner keeps the protocol. This says nothing of its regret.

    It plays zero, tied, tiny, huge and random losses. The decisions must be solutions, stay the
    same until `update`, and follow from the seed and the losses. The learner must not change or
    keep the arrays that pass between you. A named learner must also refuse a bad loss, undo a
    round, and resume exactly from its saved state.

    Parameters
    ----------
    learner
        A name, a subclass of `Algorithm`, or a function of the problem and a seed that returns a
        new object with `predict` and `update`.
    problem
        The problem to try it on.
    oracle
        For a named learner, the name of one of the problem's oracles, or an oracle of your own.
    rounds
        The number of rounds to play in each check.
    **options
        The learner's options.

    Raises
    ------
    LearnerError
        If a check fails. The message names it.

    Examples
    --------
    >>> from metaround import Experts
    >>> check_learner("leader", Experts(3))
    """
    require_problem(problem)
    require_whole(rounds, "rounds", 1)

    def make() -> Any:
        if is_algorithm(learner) or not callable(learner):
            return Learner(*create(learner, problem, oracle, 0, options))
        return learner(problem, 0, **options)

    losses = _trial_losses(problem.n, rounds)
    expected = _decisions(make(), losses, _plainly)
    for t, decision in enumerate(expected, 1):
        vector = problem.coordinates.vector(decision, f"The decision of round {t}", missing=0.0)
        if reason := problem.fault(vector):
            raise LearnerError(f"The decision of round {t} is not a solution: {reason}.")
    checks: dict[str, Step] = {
        "two learners with one seed differ": _plainly,
        "asking twice changes the decisions": _asking_twice,
        "it keeps an array that belongs to the caller": _spoiling_arrays,
        "a refused loss changes the decisions": _after_bad_losses,
    }
    with TemporaryDirectory() as folder:
        if isinstance(learner, str):
            path = Path(folder, "state.json")
            checks["saving and loading changes the decisions"] = _resuming(path, problem, oracle)
        if isinstance(learner, str) or is_algorithm(learner):
            checks["a round that was undone changes the decisions"] = _after_undoing
        for fault, step in checks.items():
            for t, (one, other) in enumerate(
                zip(expected, _decisions(make(), losses, step), strict=True), 1
            ):
                if not _same(one, other):
                    raise LearnerError(f"The learner fails in round {t}: {fault}.")


# Plays a round; returns the learner to go on with, and a copy of its decision.
Step = Callable[[Any, Vector], tuple[Any, Any]]


def _trial_losses(n: int, rounds: int) -> Vector:
    rng = np.random.default_rng(0)
    kinds = [
        *(np.zeros(n), 1e-6 * rng.random(n), np.ones(n), rng.integers(2, size=n), np.ones(n)),
        *(rng.integers(2, size=n), rng.random(n), np.zeros(n), 1e3 * rng.random(n)),
    ]
    return np.vstack([*kinds, 1e3 * rng.random((rounds, n))])[:rounds]


def _decisions(learner: Any, losses: Vector, step: Step) -> list[Any]:
    decisions = []
    for loss in losses:
        learner, decision = step(learner, loss.copy())
        decisions.append(decision)
    return [*decisions, learner.predict()]


def _same(one: Any, other: Any) -> bool:
    return bool(one == other) if isinstance(one, dict) else np.array_equal(one, other)


def _plainly(learner: Any, loss: Vector) -> tuple[Any, Any]:
    decision, before = deepcopy(learner.predict()), loss.copy()
    learner.update(loss)
    if not np.array_equal(loss, before):
        raise LearnerError("The learner changes the loss that it is given. Work on a copy.")
    return learner, decision


def _asking_twice(learner: Any, loss: Vector) -> tuple[Any, Any]:
    learner.predict()
    return _plainly(learner, loss)


def _spoiling_arrays(learner: Any, loss: Vector) -> tuple[Any, Any]:
    given = learner.predict()
    if isinstance(given, np.ndarray) and given.flags.writeable:
        given[...] = given == 0
    played = _plainly(learner, loss)
    loss[:] = 7 * loss[::-1] + np.arange(len(loss))
    return played


def _after_bad_losses(learner: Any, loss: Vector) -> tuple[Any, Any]:
    if not isinstance(learner, Learner):  # A user's own may trust its input.
        return _plainly(learner, loss)
    bad = {"one entry too many": np.append(loss, 1.0)}
    if learner.feedback == "full" or np.any(learner.predict()):
        bad["NaN"] = np.full(len(loss), np.nan)
    for what, wrong in bad.items():
        try:
            learner.update(wrong)
        except MetaroundError:
            continue
        raise LearnerError(f"The learner takes a loss with {what}. It must refuse it.")
    return _plainly(learner, loss)


def _after_undoing(learner: Learner, loss: Vector) -> tuple[Any, Any]:
    """Play another loss first, and go back as a failed update does."""
    before = learner.algorithm.state()
    learner.update(7 * loss[::-1] + np.arange(len(loss)))
    learner.algorithm.restore(Saved(flattened(before)))
    return _plainly(learner, loss)


def _resuming(path: Path, problem: Problem, oracle: str | OracleLike | None) -> Step:
    def resumed(learner: Learner) -> Learner:
        learner.save(path)
        return Learner.load(path, problem, oracle=oracle)

    def step(learner: Learner, loss: Vector) -> tuple[Any, Any]:
        if learner.rounds % 2:
            learner.predict()
        return _plainly(resumed(learner), loss)

    return step
