"""The protocol that every learner follows."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from metaround.arrays import Vector
from metaround.errors import MetaroundError, UnsuitableError
from metaround.lazy import cached_property
from metaround.limits import MAX_LOSS
from metaround.online.checkpoint import Rollback
from metaround.online.frames import split_row
from metaround.online.plays import Plays
from metaround.online.seen import Seen
from metaround.online.state import Names, Stateful, Step
from metaround.online.watch import RatioWatch, WatchedOracle
from metaround.oracle import Routine
from metaround.problem import OracleLike, Problem, ProblemOracle
from metaround.text import FilePath

Option = bool | int | float | str | None


def require_problem(problem: object) -> None:
    if not isinstance(problem, Problem):
        raise MetaroundError(
            f"Expected a Problem, not {type(problem).__name__}. For a function of your own, use "
            "Problem(function, relaxation) or Problem(function, n=...)."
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


class Learner(Stateful):
    """Chooses a solution each round, before it sees what that round costs.

    Call `predict`, act on the decision, then call `update` with the round's losses (for a
    problem that maximises, its gains). `rounds` counts the updates, `cost` sums what the
    decisions came to, and `guarantee` says what is promised for this problem and oracle.

    A subclass takes its options as annotated keywords, lists what changes in `_saved`, and writes
    `_decide` and `_learn`. Those see only losses: gains arrive negated, and `oracle` minimises.
    Only a learner that is made by name can be saved, since a state holds no code.
    """

    name = "custom"
    needs = Needs()
    feedback: Literal["full", "semi-bandit", "bandit"] = "full"
    expected_cost: float | None = None  # `cost` averaged over the draws, in one that knows it.

    _alpha: float | None = None
    _guarantee = "No guarantee is known."
    _guarantee_if_disproved = "No guarantee: the oracle's answers broke its declared ratio."
    # A warm solver breaks ties by its history, which a saved state does not hold.
    _resets_oracle = True
    _saved: ClassVar[Names] = ("rounds", "cost", "rng", "_decision", "_calls", "_watch")
    _signed: ClassVar[Names] = ("cost",)

    def __init__(self, oracle: ProblemOracle, seed: int) -> None:
        self.problem = oracle.problem
        self.needs.require(self.problem, self.name)
        self._watch = RatioWatch()
        ours = isinstance(oracle.function, Routine)
        self.oracle = oracle.checked() if ours else WatchedOracle(oracle, self._watch)
        self.n, self.sign = self.problem.n, self.problem.sign
        self.seed = seed
        self.rng = np.random.default_rng(seed)
        self.rounds = 0
        self.cost = 0.0
        self.seen = Seen()
        self.is_made_by_name = False
        self.options: dict[str, Option] = {}
        self.source: dict[str, Option] = {}  # How the commands reopen the problem.
        self.checksums: dict[str, str] = {}  # Of the files that it has loaded or saved, by path.
        self._decision: Vector | None = None

    def __repr__(self) -> str:
        return f"<Learner {self.name!r} after {self.rounds} rounds of {self.problem!r}>"

    def _decide(self) -> Vector:
        """Choose this round's solution. Nobody changes the array, so it may be returned again."""
        raise NotImplementedError

    def _learn(self, loss: Vector) -> None:
        """Take in a loss, without changing or keeping it. `rounds` already counts this round."""
        raise NotImplementedError

    def _play(self, losses: Vector) -> Plays:
        """Play a round for each row of `losses`.

        An override must leave the decisions, `rounds`, `oracle.calls` and the state as this would.
        """
        distinct: list[Vector] = []
        rows = np.empty(len(losses), np.int64)
        for t, loss in enumerate(losses):
            decision = self._current()
            if not distinct or decision is not distinct[-1]:
                distinct.append(decision)
            rows[t] = len(distinct) - 1
            self._finish(loss)
        return Plays.of(np.array(distinct), rows)

    @property
    def alpha(self) -> float | None:
        """The guarantee bounds the regret against this times the optimum, while it stands."""
        return None if self.is_disproved else self._alpha

    @alpha.setter
    def alpha(self, alpha: float | None) -> None:
        self._alpha = self._watch.ratio = alpha

    @property
    def guarantee(self) -> str:
        """What is promised for this problem and oracle, given the oracle's answers so far."""
        return self._guarantee_if_disproved if self.is_disproved else self._guarantee

    @guarantee.setter
    def guarantee(self, guarantee: str) -> None:
        self._guarantee = guarantee

    @property
    def is_disproved(self) -> bool:
        """Whether the oracle's answers have shown that it does not keep its declared ratio."""
        return bool(self._watch.broken)

    @property
    def dates(self) -> list[str]:
        """The dates that `update` was given, in the order of their arrival."""
        return list(self.seen.dates)

    @property
    def oracle_calls(self) -> int:
        return self.oracle.calls

    @property
    def beta(self) -> float | None:
        """The beta of the worst lottery so far, in a learner that rounds."""
        return None

    @property
    def _calls(self) -> int:
        return self.oracle.calls

    @_calls.setter
    def _calls(self, calls: int) -> None:
        self.oracle.calls = calls

    @property
    def takes_negative(self) -> bool:
        """Whether a loss, or for a problem that maximises a gain, may be below 0."""
        return self.oracle.declared.signed and not self.needs.nonnegative_losses

    def predict(self) -> Vector:
        """This round's solution, as a flat vector. It stays the same until `update`."""
        if self._decision is not None:
            return self._decision.copy()
        before = self._undo_deciding.checkpoint()
        try:
            return self._current().copy()
        except BaseException:
            self._undo_deciding.go_back(before)
            raise

    def update(self, loss: Any, date: Any = None, round: Any = None) -> None:
        """End the round with its losses or gains: an array, or a dict or Series by name.

        A `date` or a `round` number that was given before is refused. An update that raises, for
        whatever reason, changes nothing.
        """
        if not isinstance(loss, np.ndarray):
            loss, date, round = split_row(loss, self.problem.coordinates, date, round)
        stamp, last_rows = self.seen.new_stamp(date, round), self.seen.last_rows
        undo = self._undo_round if self._decision is None else self._undo_learning
        before = undo.checkpoint()
        try:
            values = self._read(loss)
            self.cost += float(self._current() @ values)
            self._finish(self._as_losses(values))
            self.seen.add(stamp)
        except BaseException:
            undo.go_back(before)
            self.seen.forget(stamp, last_rows)
            raise

    def save(self, path: FilePath, *, overwrite: bool | None = None) -> None:
        """Write the state atomically, as JSON. `load` resumes exactly where this stands.

        By default it refuses to lose another's updates: to replace a file that has changed since
        this learner loaded or saved it, some other learner's state that has more rounds, or a
        state that it cannot read. It never replaces a file that is not a learner's state.
        """
        from metaround.online.saving import save_learner

        save_learner(self, path, overwrite=overwrite)

    @staticmethod
    def load(
        path: FilePath, problem: Problem, *, oracle: str | OracleLike | None = None
    ) -> "Learner":
        """Resume a saved learner. Pass `oracle` only if it was not one of the problem's own."""
        from metaround.online.saving import read_state, resume

        return resume(read_state(path), str(path), problem, oracle)

    @cached_property
    def _undo_deciding(self) -> Rollback:
        return Rollback(self, "decide", ours=self.is_made_by_name)

    @cached_property
    def _undo_learning(self) -> Rollback:
        return Rollback(self, "learn", ours=self.is_made_by_name)

    @cached_property
    def _undo_round(self) -> Rollback:
        return Rollback(self, "decide", "learn", ours=self.is_made_by_name)

    def _untouched_by(self, step: Step) -> set[str]:
        return set() if isinstance(self.oracle, WatchedOracle) else {"_watch"}

    def _helpers(self) -> list[object]:
        return [self.oracle]

    def _examples(self) -> dict[str, Any]:
        return {"_decision": np.zeros(self.n)}

    def _current(self) -> Vector:
        if self._decision is None:
            if self._resets_oracle:
                self.oracle.reset()
            self._decision = self._decide()
        return self._decision

    def _finish(self, loss: Vector) -> None:
        if self._resets_oracle:
            self.oracle.reset()
        self.rounds += 1
        self._learn(loss)
        self._decision = None

    def _as_losses(self, values: Vector) -> Vector:
        return values if self.sign > 0 else 0.0 - values

    def _read(self, given: Any) -> Vector:
        """The round's feedback as a checked vector, gains still positive."""
        is_vector = type(given) is np.ndarray and given.dtype == float and given.shape == (self.n,)
        if is_vector and self._is_usable(given):  # The usual case needs no more.
            return np.array(given)
        what = "The loss" if self.sign > 0 else "The gain"
        values = self.problem.coordinates.vector(given, what)
        self.require_usable(values, what)
        return values

    @property
    def _lowest(self) -> float:
        return -MAX_LOSS if self.takes_negative else 0.0

    def _is_usable(self, values: Vector) -> bool:
        # These find a NaN too, and on short vectors are several times quicker than min and max.
        return bool(values[values.argmin()] >= self._lowest and values[values.argmax()] <= MAX_LOSS)

    def require_usable(self, values: Vector, what: str) -> None:
        """Refuse one round's losses or gains, which `what` names, unless the learner takes them."""
        if self._is_usable(values):
            return
        i = int(((values >= self._lowest) & (values <= MAX_LOSS)).argmin())
        if np.isnan(values[i]):
            reason = "the value is missing"
        elif abs(values[i]) > MAX_LOSS:
            reason = f"its size must be at most {MAX_LOSS:g}"
        elif self.oracle.declared.signed:
            reason = f"the learner {self.name!r} takes no negative values"
        else:
            reason = f"the {self.oracle.declared.name} oracle takes no negative values"
        place = self.problem.coordinates.describe(i)
        raise MetaroundError(f"{what} is {values[i]} at {place}; {reason}.")
