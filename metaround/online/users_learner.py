"""A user's own learner, behind the protocol of ours."""

from collections.abc import Callable, Mapping
from typing import Any

from metaround.arrays import Vector
from metaround.errors import MetaroundError, OracleError
from metaround.online.learner import Learner
from metaround.online.registry import checked_seed, create
from metaround.problem import OracleLike, Problem, ProblemOracle

# A learner's name, or a function of a problem and a seed that returns a new learner.
LearnerLike = str | Callable[..., Any]


class Foreign(Learner):
    """Wraps any object with `predict` and `update`, and checks each decision that it makes."""

    def __init__(self, oracle: ProblemOracle, seed: int, inner: Any) -> None:
        super().__init__(oracle, seed)
        if not all(callable(getattr(inner, method, None)) for method in ("predict", "update")):
            raise MetaroundError(f"{inner!r} is not a learner: it needs predict() and update().")
        self._inner = inner

    @property
    def oracle_calls(self) -> int:
        return int(getattr(self._inner, "oracle_calls", 0))

    @property
    def takes_negative(self) -> bool:
        return bool(getattr(self._inner, "takes_negative", True))

    def _decide(self) -> Vector:
        decision = self._inner.predict()
        try:
            return self.oracle.check(decision)
        except OracleError as error:
            what = f"The decision of round {self.rounds + 1}"
            raise MetaroundError(str(error).replace("The oracle's answer", what)) from None

    def _learn(self, loss: Vector) -> None:
        self._inner.update(self._as_losses(loss).copy())


def build(
    given: LearnerLike,
    problem: Problem,
    oracle: str | OracleLike | None,
    seed: int,
    options: Mapping[str, Any],
) -> Learner:
    """A new learner, from a name or from a user's function."""
    if isinstance(given, str):
        return create(given, problem, oracle, seed, options)
    if not callable(given):
        raise MetaroundError(
            f"Expected a learner's name, or a function of a problem and a seed that returns a new "
            f"learner, not {given!r}."
        )
    made = given(problem, checked_seed(seed), **options)
    ours = isinstance(made, Learner) and type(made).__module__.startswith("metaround.")
    return made if ours else Foreign(problem.oracle(oracle), seed, made)


def label_of(given: LearnerLike) -> str:
    return given if isinstance(given, str) else getattr(given, "__name__", type(given).__name__)
