"""A user's own learner: the contract that it keeps, and its adapter to `Algorithm`."""

from collections.abc import Callable, Mapping
from typing import Any, Protocol, runtime_checkable

from metaround.arrays import Vector
from metaround.errors import MetaroundError, OracleError
from metaround.online.daily import Learner
from metaround.online.feedback import as_losses
from metaround.online.learner import Algorithm
from metaround.online.options import checked_seed
from metaround.online.registry import create, is_algorithm
from metaround.problem import OracleLike, Problem, ProblemOracle

LearnerLike = str | Callable[..., Any]
"""A learner's name, a subclass of `Algorithm`, or a function of a problem and a seed that returns
a new `UsersLearner`."""


class UsersLearner(Protocol):
    """Any object with these two methods can be backtested and checked."""

    def predict(self) -> Any:
        """This round's solution."""

    def update(self, loss: Vector, /) -> object:
        """End the round with its losses, or its gains where the problem maximises."""


@runtime_checkable
class CountsCalls(Protocol):
    """A user's learner may report its oracle calls. Otherwise they count as 0."""

    oracle_calls: int


@runtime_checkable
class DeclaresSigns(Protocol):
    """A user's learner may say that it takes no negative losses. Otherwise it gets them."""

    takes_negative: bool


@runtime_checkable
class _Named(Protocol):
    __name__: str


class Adapter(Algorithm):
    """Drives a user's learner, and checks each decision that it makes."""

    def __init__(self, oracle: ProblemOracle, seed: int, learner: UsersLearner) -> None:
        super().__init__(oracle, seed)
        try:  # Unlike isinstance, this accepts a wrapper that forwards its attributes.
            self._predict, self._update = learner.predict, learner.update
        except AttributeError:
            lack = "it needs predict() and update()"
            raise MetaroundError(f"{learner!r} is not a learner: {lack}.") from None
        self._learner = learner

    @property
    def oracle_calls(self) -> int:
        return int(self._learner.oracle_calls) if isinstance(self._learner, CountsCalls) else 0

    @property
    def takes_negative(self) -> bool:
        return not isinstance(self._learner, DeclaresSigns) or bool(self._learner.takes_negative)

    def decide(self) -> Vector:
        decision = self._predict()
        try:
            return self.oracle.check(decision)
        except OracleError as error:
            what = f"The decision of round {self.rounds + 1}"
            raise MetaroundError(str(error).replace("The oracle's answer", what)) from None

    def learn(self, loss: Vector) -> None:
        self._update(as_losses(loss, self.sign).copy())


def build(
    given: LearnerLike,
    problem: Problem,
    oracle: str | OracleLike | None,
    seed: int,
    options: Mapping[str, Any],
) -> Algorithm:
    """A new algorithm, from a name, a class or a user's function."""
    if isinstance(given, str) or is_algorithm(given):
        return create(given, problem, oracle, seed, options)[0]
    if not callable(given):
        raise MetaroundError(
            f"Expected a learner's name, or a function of a problem and a seed that returns a new "
            f"learner, not {given!r}."
        )
    made = given(problem, checked_seed(seed), **options)
    if isinstance(made, Learner) and made.options is not None:  # It was made by name: it is ours.
        return made.algorithm
    return Adapter(problem.oracle(oracle), seed, made)


def label_of(given: LearnerLike) -> str:
    if isinstance(given, str):
        return given
    return given.__name__ if isinstance(given, _Named) else type(given).__name__
