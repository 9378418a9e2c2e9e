"""The protocol that every learner follows. Dates, files and checks of input are in `daily`."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple

import numpy as np

from metaround.arrays import Vector
from metaround.errors import MetaroundError
from metaround.online.options import OptionTypes
from metaround.online.plays import Plays
from metaround.online.state import Randomness, Saved, State
from metaround.online.watch import RatioWatch
from metaround.problem import Problem, ProblemOracle

Feedback = Literal["full", "semi-bandit", "bandit"]


class UnsuitableError(MetaroundError):
    """The problem or its oracle lacks something that a learner needs."""


class Guarantee(NamedTuple):
    """What a learner promises, given the oracle's answers so far."""

    text: str = "No guarantee is known."
    alpha: float | None = None  # The regret is bounded against α times the optimum.
    beta: float | None = None  # The β of the worst lottery so far, in a learner that rounds.
    is_disproved: bool = False  # The oracle has broken the ratio that it declares.


_DISPROVED = Guarantee(
    "No guarantee: the oracle's answers broke its declared ratio.", is_disproved=True
)


@dataclass(frozen=True)
class Needs:
    """What a learner needs. Whatever it says, losses must also suit the oracle."""

    relaxation: bool = False
    costs: bool = False  # No gains.
    nonnegative_solutions: bool = False
    nonnegative_losses: bool = False

    def require(self, problem: Problem, who: str) -> None:
        if self.relaxation and not problem.has_relaxation:
            lack = "a relaxation, and the problem has none"
        elif self.costs and problem.sense == "max":
            lack = "costs to minimise, and the problem has gains"
        elif self.nonnegative_solutions and not problem.nonnegative:
            lack = "solutions without negative entries, and the problem allows them"
        else:
            return
        raise UnsuitableError(f"The learner {who!r} needs {lack}. Try the learner 'auto'.")


class Algorithm(ABC):
    """An online algorithm: each round it decides on a solution c, then learns the loss ℓ.

    A subclass writes `decide` and `learn`, and extends `state` and `restore` with what it
    remembers. It may override `guarantee`, and `play` for speed. It sees only losses: gains
    arrive negated, and `oracle` minimises.

    Pass your subclass to `learner`, `backtest` or `check_learner` in place of a name. To be saved
    in a file, it needs a row in the package's registry.

    `Learner`, the backtest and "auto" all drive it through `decision` and `end_round`, or `play`.
    """

    name = "custom"
    options: ClassVar[OptionTypes] = {}
    """The keywords that the constructor takes, with the types that users' values must have."""
    needs = Needs()
    feedback: Feedback = "full"
    """What it may see of a loss: all of it, the entries that it chose, or their total."""
    resets_oracle = True
    """Whether the oracle starts afresh at each step. A solver that remembers earlier calls may
    break ties in another way, so a learner that was saved and loaded could decide otherwise."""

    def __init__(self, oracle: ProblemOracle, seed: int) -> None:
        self.problem = oracle.problem
        self.needs.require(self.problem, self.name)
        self.n, self.sign, self.seed = self.problem.n, self.problem.sign, seed
        self._watch = RatioWatch()
        self.oracle = oracle.checked(observe=self._watch.note)
        self.randomness = Randomness(seed)
        self.rounds = 0
        self.cost = 0.0  # `Learner.update` adds to it.
        self.expected_cost: float | None = None  # The cost averaged over the draws, if known.
        self._promised = Guarantee()
        self._decision: Vector | None = None

    # What a subclass writes.

    @abstractmethod
    def decide(self) -> Vector:
        """Choose this round's solution. Nobody changes the array, so it may be returned again."""

    @abstractmethod
    def learn(self, loss: Vector) -> None:
        """Take in a loss, without changing or keeping it. `rounds` already counts this round."""

    def state(self) -> State:
        """All that has changed since construction, under keys that never change.

        It is taken before every step, to undo one that fails. So later rounds must not alter
        it: replace an array rather than change it in place, or else copy it here.
        """
        return {
            "rounds": self.rounds,
            "cost": self.cost,
            "rng": self.randomness.state(),
            "_decision": self._decision,
            "_calls": self.oracle.calls,
            "_watch.broken": self._watch.is_broken or None,
        }

    def restore(self, saved: Saved) -> None:
        """Go back, or forward, to the `state` of an algorithm that was constructed like this."""
        self.rounds = saved.whole("rounds")
        self.cost = saved.number("cost", least=-np.inf)
        self.randomness.restore(saved, "rng")
        self._decision = saved.optional("_decision", self.n)
        self.oracle.calls = saved.whole("_calls")
        self._watch.is_broken = saved.flag("_watch.broken")

    # What a subclass may override.

    @classmethod
    def prefers_search(cls, default: ProblemOracle) -> bool:
        """Whether it takes a model's oracle "search" for the `default`, where that does well."""
        return False

    def guarantee(self) -> Guarantee:
        """By default what was given to `promise`, for as long as the oracle keeps its ratio."""
        return _DISPROVED if self._watch.is_broken else self._promised

    def play(self, losses: Vector) -> Plays:
        """Play a round for each row. An override must leave the same decisions and state."""
        distinct: list[Vector] = []
        rows = np.empty(len(losses), np.int64)
        for t, loss in enumerate(losses):
            decision = self.decision()
            if not distinct or decision is not distinct[-1]:
                distinct.append(decision)
            rows[t] = len(distinct) - 1
            self.end_round(loss)
        return Plays.of(np.array(distinct), rows)

    def fractional_point(self) -> Vector | None:
        """The point that this round's lottery is made from, if there is one."""
        return None

    @property
    def oracle_calls(self) -> int:
        """How often it has asked the oracle."""
        return self.oracle.calls

    @property
    def takes_negative(self) -> bool:
        """Whether a loss, or for a problem that maximises a gain, may be below 0."""
        return self.oracle.declared.signed and not self.needs.nonnegative_losses

    # What a subclass calls.

    @property
    def rng(self) -> np.random.Generator:
        """The source of all its draws. Use it as ``self.rng`` each time, and do not store it."""
        return self.randomness.generator()

    def promise(self, text: str, alpha: float | None = None) -> None:
        """State the guarantee. A user's oracle is then watched for answers that break `alpha`."""
        self._promised, self._watch.alpha = Guarantee(text, alpha), alpha

    # What drives it.

    def decision(self) -> Vector:
        """This round's solution. It is decided on first use, and stays until `end_round`."""
        if self._decision is None:
            if self.resets_oracle:
                self.oracle.reset()
            self._decision = self.decide()
        return self._decision

    @property
    def has_decided(self) -> bool:
        """Whether this round's `decision` has been made."""
        return self._decision is not None

    def end_round(self, loss: Vector) -> None:
        """Count the round, let `learn` take in its loss, and forget its decision."""
        if self.resets_oracle:
            self.oracle.reset()
        self.rounds += 1
        self.learn(loss)
        self._decision = None
