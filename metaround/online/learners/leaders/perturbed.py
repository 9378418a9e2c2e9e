"""Follow the random, the expected and the lazy leader."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from metaround.arrays import Vector
from metaround.errors import UnsuitableError
from metaround.lazy import cached_property
from metaround.online.learner import Learner, Needs
from metaround.online.learners.leaders import guarantees, perturbations, schedules, walk
from metaround.online.learners.leaders.schedules import Verdict
from metaround.online.plays import Plays
from metaround.online.registry import Count, Positive
from metaround.online.state import Step
from metaround.problem import ProblemOracle

Epsilon = Annotated[float, msgspec.Meta(ge=1e-12, le=1)]
Factor = Annotated[float, msgspec.Meta(ge=1e-12, le=1e12)]
Samples = Annotated[int, msgspec.Meta(ge=1, le=1_000_000)]

_SAMPLES = 8
_QUESTION_ENTRIES = 2**15  # So many stay in the cache until the oracle reads them.
_NO_COINS = np.empty(0)


class RandomLeader(Learner):
    """Draws noise once, and each round asks the oracle about the total of the losses plus it.

    `schedule` is "anytime", which needs no parameter; "fixed", which `eps` alone selects;
    "restarts", the paper's; or "tracking", for a best solution that `changes` so many times, or
    as in the paper with an `eps`. Where there is an eps, losses have norms up to `scale`.
    `noise` multiplies the width. `diameter` bounds the distance between solutions, for restarts
    under exponential noise. `heuristic` allows what has no guarantee.

    An oracle that takes losses of one sign only gets noise of that sign: a cube or a ball moved
    to one side, or exponential noise folded over, at half the width.
    """

    name = "frl"
    _lazy = False
    _draws_afresh = False  # Whether each decision has noise of its own.
    _default_schedule: schedules.Name | None = None
    _resets_oracle = False  # It is resumed before each use instead, which keeps it warm.
    _saved = ("schedule", "_meters", "_vectors", "_held", "_coins", "_memory")

    def __init__(
        self,
        oracle: ProblemOracle,
        seed: int,
        *,
        perturbation: perturbations.Name = "cube",
        schedule: schedules.Name | None = None,
        eps: Epsilon | None = None,
        scale: Positive | None = None,
        changes: Count | None = None,
        noise: Factor = 1.0,
        diameter: Positive | None = None,
        heuristic: bool = False,
    ) -> None:
        self.law = law = perturbations.Perturbation.named(perturbation, oracle.problem.n)
        kind = schedules.kind_of(schedule or self._default_schedule, eps, scale, changes)
        alpha = guarantees.ratio_of(oracle, self.name, heuristic)
        by_value = kind in ("restarts", "tracking") and not law.bounded
        self.needs = Needs(
            nonnegative_solutions=by_value, nonnegative_losses=by_value or not oracle.exact
        )
        super().__init__(oracle, seed)
        self.alpha = alpha
        self._side = 0.0 if oracle.signed else self.sign
        self._folded = bool(self._side) and not law.bounded
        if self._folded and (law.euclidean or (by_value and self.sign > 0)):
            self._refuse_folding(perturbation, heuristic)
        self._factor = noise / 2 if self._side else noise
        # Folded noise keeps the bounds that are multiples of the optimum only for gains.
        shown = perturbations.Perturbation(self.n, True, False)
        additive = self._folded and self.sign > 0 and kind == "fixed"
        self.guarantee = guarantees.describe(
            shown if additive else law, kind, self.alpha, self._factor == 1 and not self._side
        )

        diameter = (diameter or guarantees.diameter_of(oracle, self.name)) if by_value else 0.0
        self.schedule: schedules.Schedule
        if kind in ("restarts", "tracking"):
            self.schedule = schedules.Phased(law, eps, scale, diameter)
        elif eps is not None:
            self.schedule = schedules.Fixed(law, eps, scale)
        elif kind == "following":
            self.schedule = schedules.Following(law, changes or 1)
        else:
            self.schedule = schedules.Anytime(law)
        self._kind = self._kind_of_walk()
        self._tosses = self._kind in (walk.L1_EXPONENTIAL, walk.L2_EXPONENTIAL)
        self._gauges, self._vectors = np.zeros((3, 5)), np.zeros((3, self.n))
        # The best gain may grow faster than that of the best solution known; a cost cannot.
        slope = diameter if self.sign < 0 else 0.0
        self._gauges[0, [walk.SIDE, walk.SIGN, walk.SLOPE]] = self._side, self.sign, slope
        self._gauges[2] = np.inf
        self._held: Vector | None = None  # The answer for the present point, once asked.
        self._memory: NDArray[Any] | None = None
        self._coins = np.random.default_rng([seed, 1])  # Apart, so that blocks can draw ahead.
        self._questions = np.empty((_QUESTION_ENTRIES // self.n + 1, self.n))
        self._redraw()
        if by_value:
            self._best_value()

    @property
    def _meters(self) -> Vector:
        """The part of `_gauges` that does not follow from the options and the schedule."""
        meters: Vector = self._gauges[1]
        return meters

    @_meters.setter
    def _meters(self, meters: Vector) -> None:
        self._gauges[1] = meters
        self._set_gauges()

    def _examples(self) -> dict[str, Any]:
        return super()._examples() | {"_held": np.zeros(self.n), "_memory": np.empty(0, np.int8)}

    def _untouched_by(self, step: Step) -> set[str]:
        own = set() if step == "learn" and self._tosses else {"_coins"}
        if step == "decide":
            own |= {"schedule", "_meters", "_vectors"}
            if not self._draws_afresh and self.oracle.declared.pointwise is None:
                own.add("rng")
        return super()._untouched_by(step) | own

    def _refuse_folding(self, perturbation: str, heuristic: bool) -> None:
        if self.law.euclidean or not heuristic:
            raise UnsuitableError(
                f"The {self.oracle.declared.name} oracle takes no negative values, and the "
                f"{perturbation} perturbation has no guarantee on this schedule "
                "without them. Use the perturbation 'cube'."
            )
        self.alpha = None

    def _kind_of_walk(self) -> int:
        if not self._lazy:
            return walk.ALWAYS
        if self.law.bounded:
            return walk.BALL if self.law.euclidean else walk.CUBE
        if self._folded:
            return walk.ONE_SIDED
        return walk.L2_EXPONENTIAL if self.law.euclidean else walk.L1_EXPONENTIAL

    def _noise(self) -> Vector:
        noise = self.law.sample(self.rng) * float(self._gauges[0, walk.WIDTH])
        return self._side * np.abs(noise) if self._folded else noise

    def _set_gauges(self) -> None:
        settings, _, limits = self._gauges
        settings[walk.WIDTH] = width = self._factor * self.schedule.width()
        settings[walk.CENTRE] = 0.0 if self._folded else self._side * width
        self.schedule.set_limits(limits)

    def _redraw(self) -> None:
        self._set_gauges()
        self._vectors[1] = self._noise() + self._vectors[0] if self._lazy else self._noise()

    def _best_value(self) -> float:
        total, _, best = self._vectors
        self.oracle.reset()
        best[:] = self.oracle(total)
        return self.sign * float(best @ total)

    def _ask(self, noise: Vector) -> Vector:
        question = np.empty(self.n)
        walk.ask_about(self._kind, self._gauges[0], self._vectors[0], noise, question)
        return self.oracle.draw(question, self.rng)

    def _choose(self) -> Vector:
        return self._ask(self._vectors[1])

    def _decide(self) -> Vector:
        if self._held is None:
            routine = self.oracle.routine
            if routine is not None:
                routine.resume(self._memory)
            self._held = self._choose()
            self._memory = None if routine is None else routine.memory()
        return self._held

    def _learn(self, loss: Vector) -> None:
        rows = np.empty(1, np.int64)
        *_, moved, due = self._walk_through(loss[None])(rows, 0, 0, 1, False)
        if self._review(moved) if due else moved:
            self._held = None

    def _walk_through(self, losses: Vector) -> Callable[..., tuple[int, int, bool, bool]]:
        """The walk, with the arguments that stay the same for these losses."""
        losses = losses.view()
        losses.flags.writeable = False  # Some are, and the kernel is to be compiled once.
        coins = self._coins.standard_exponential(len(losses)) if self._tosses else _NO_COINS
        state = self._kind, self.law.euclidean, self._gauges, self._vectors
        return partial(walk.walk, *state, losses, coins, self._questions)

    def _review(self, moved: bool) -> bool:
        verdict = self.schedule.review(self._gauges[1], self._best_value)
        if verdict is Verdict.RESTART:
            self._vectors[0] = 0.0
        if verdict is not Verdict.GO_ON:
            self._redraw()
            return True
        if moved and self._kind == walk.ONE_SIDED:  # Exponential noise has no memory.
            total, point, _ = self._vectors
            np.copyto(point, total + self._noise(), where=self._side * (point - total) < 0)
        return moved

    @cached_property
    def _answer_many(self) -> Any:
        routine = self.oracle.routine
        return None if routine is None or self.oracle.declared.pointwise else routine.many

    def _play(self, losses: Vector) -> Plays:
        if self._answer_many is None:
            return super()._play(losses)
        advance, rows, answers = self._walk_through(losses), np.empty(len(losses), np.int64), []
        t, answered, asked, moved = 0, 0, 0, True
        while t < len(losses):
            t, asked, moved, due = advance(rows, answered, t, asked, moved)
            if due:
                moved = self._review(moved)
            if not due or t == len(losses):
                answers.append(self._answer_many(self._questions[: asked - answered]))
                answered = asked
        values, columns, lengths = map(np.concatenate, zip(*answers, strict=True))
        starts = np.zeros(asked + 1, np.int64)
        lengths.cumsum(out=starts[1:])
        self.oracle.calls += asked - (self._held is not None)  # That answer was only repeated.
        self.rounds += len(losses)
        self._decision = self._held = None
        if not moved:
            self._held = np.zeros(self.n)
            self._held[columns[starts[-2] :]] = values[starts[-2] :]
        return Plays(values, columns.astype(np.int64), starts, rows)


class LazyLeader(RandomLeader):
    """Keeps its perturbed total, and so its decision, for as long as the noise's law allows.

    When it must move, it reflects that total. Each round it has the random leader's expected
    cost, and calls the oracle with a chance equal to the variation distance made by the loss.
    """

    name = "fll"
    _lazy = True


class Tracker(LazyLeader):
    """The lazy leader, restarted so that it follows a best solution which changes."""

    name = "tracking"
    _default_schedule = "tracking"


class ExpectedLeader(RandomLeader):
    """Plays the mean of the oracle's answers for `samples` fresh draws of the noise.

    A mean is a solution only in a convex problem, so any other takes one sample, unless
    `fractional` says that a mix of solutions can be played.
    """

    name = "fel"
    _draws_afresh = True
    _answer_many = None

    def __init__(
        self,
        oracle: ProblemOracle,
        seed: int,
        *,
        samples: Samples | None = None,
        fractional: bool = False,
        **inherited: Any,
    ) -> None:
        mixes = fractional or oracle.problem.convex
        self.samples = samples or (_SAMPLES if mixes else 1)
        if self.samples > 1 and not mixes:
            raise UnsuitableError(
                f"The learner 'fel' plays the mean of {samples} solutions, which is not a solution "
                "here. Use samples=1, or fractional=true if a mix can be played."
            )
        super().__init__(oracle, seed, **inherited)

    def _choose(self) -> Vector:
        answers = np.zeros(self.n)
        for _ in range(self.samples):
            answers += self._ask(self._noise())
        return answers / self.samples
