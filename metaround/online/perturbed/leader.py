"""The learner behind "frl", "fel", "fll" and "tracking". It plays

    c_t = oracle(L_{t-1} + r),

where L_t is the total of the losses and r is noise. A `Perturbation` gives the law of r, and a
`Schedule` its width and the restarts. `walk` carries the rounds out.
"""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, ClassVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from metaround.arrays import Vector
from metaround.lazy import cached_property
from metaround.online.learner import Algorithm, Needs, UnsuitableError
from metaround.online.options import Count, OptionTypes, Positive
from metaround.online.perturbed import guarantees, perturbations, schedules, walk
from metaround.online.perturbed.schedules import Verdict
from metaround.online.plays import Plays
from metaround.online.state import Randomness, Saved, State
from metaround.problem import ProblemOracle

_Epsilon = Annotated[float, msgspec.Meta(ge=1e-12, le=1)]
_Factor = Annotated[float, msgspec.Meta(ge=1e-12, le=1e12)]

_QUERY_ENTRIES = 2**15  # So many stay in the cache until the oracle reads them.
_NO_COINS = np.empty(0)


class PerturbedLeader(Algorithm):
    """Asks the oracle about the total of the losses plus noise.

    `schedule` is "anytime", which needs no parameter; "fixed", which `eps` alone selects;
    "restarts", the paper's; or "tracking", for a best solution that `changes` so many times, or
    as in the paper with an `eps`. Where there is an eps, losses have norms up to `scale`.
    `noise` multiplies the width. `diameter` bounds the distance between solutions, for restarts
    under exponential noise. `heuristic` allows what has no guarantee.

    An oracle that takes losses of one sign only gets noise of that sign: a cube or a ball moved
    to one side, or exponential noise folded over, at half the width.
    """

    options: ClassVar[OptionTypes] = {
        "perturbation": perturbations.Name,
        "schedule": schedules.Name | None,
        "eps": _Epsilon | None,
        "scale": Positive | None,
        "changes": Count | None,
        "noise": _Factor,
        "diameter": Positive | None,
        "heuristic": bool,
    }
    resets_oracle = False  # It is resumed before each use instead, which keeps it warm.
    is_lazy = False  # Whether it keeps the perturbed total while the noise's law allows.
    draws_afresh = False  # Whether each decision has noise of its own.
    default_schedule: schedules.Name | None = None

    def __init__(
        self,
        oracle: ProblemOracle,
        seed: int,
        *,
        perturbation: perturbations.Name = "cube",
        schedule: schedules.Name | None = None,
        eps: float | None = None,
        scale: float | None = None,
        changes: int | None = None,
        noise: float = 1.0,
        diameter: float | None = None,
        heuristic: bool = False,
    ) -> None:
        self.law = law = perturbations.Perturbation.named(perturbation, oracle.problem.n)
        kind = schedules.kind_of(schedule or self.default_schedule, eps, scale, changes)
        alpha = guarantees.ratio_of(oracle, self.name, heuristic)
        by_value = kind in ("restarts", "tracking") and not law.bounded
        self.needs = Needs(
            nonnegative_solutions=by_value, nonnegative_losses=by_value or not oracle.exact
        )
        super().__init__(oracle, seed)
        self._side = 0.0 if oracle.signed else self.sign
        self._folded = bool(self._side) and not law.bounded
        if self._folded and (law.euclidean or (by_value and self.sign > 0)):
            self._refuse_folding(perturbation, heuristic)
            alpha = None
        self._factor = noise / 2 if self._side else noise
        # Folded noise keeps the bounds that are multiples of the optimum only for gains.
        shown = perturbations.Perturbation(self.n, True, False)
        additive = self._folded and self.sign > 0 and kind == "fixed"
        as_proved = self._factor == 1 and not self._side
        self.promise(guarantees.describe(shown if additive else law, kind, alpha, as_proved), alpha)

        diameter = (diameter or guarantees.diameter_of(oracle, self.name)) if by_value else 0.0
        self.schedule = schedules.schedule_of(kind, law, eps, scale, changes, diameter)
        self._kind = self._kind_of_walk()
        self._tosses = self._kind in (walk.L1_EXPONENTIAL, walk.L2_EXPONENTIAL)
        self._gauges, self._vectors = np.zeros((3, 5)), np.zeros((3, self.n))  # As in `walk`.
        # The best gain may grow faster than that of the best solution known; a cost cannot.
        slope = diameter if self.sign < 0 else 0.0
        self._gauges[0, [walk.SIDE, walk.SIGN, walk.SLOPE]] = self._side, self.sign, slope
        self._gauges[2] = np.inf
        self._held: Vector | None = None  # The answer for the present point, once asked.
        self._basis: NDArray[Any] | None = None  # What a warm solver knows.
        self._coins = Randomness([seed, 1])  # Apart, so that blocks can draw ahead.
        self._queries = np.empty((_QUERY_ENTRIES // self.n + 1, self.n))
        self._redraw()
        if by_value:
            self._best_value()

    def state(self) -> State:
        return super().state() | {
            "schedule": self.schedule.state(),
            "_meters": self._gauges[1].copy(),  # The other rows follow from the schedule.
            "_vectors": self._vectors.copy(),
            "_held": self._held,
            "_coins": self._coins.state(),
            "_memory": self._basis,
        }

    def restore(self, saved: Saved) -> None:
        super().restore(saved)
        self.schedule.restore(saved.part("schedule"))
        self._gauges[1] = saved.array("_meters", self._gauges.shape[1])
        self._set_gauges()
        self._vectors = saved.array("_vectors", 3, self.n)
        self._held = saved.optional("_held", self.n)
        self._coins.restore(saved, "_coins")
        self._basis = saved.optional("_memory", dtype=np.int8)

    def _refuse_folding(self, perturbation: str, heuristic: bool) -> None:
        if self.law.euclidean or not heuristic:
            raise UnsuitableError(
                f"The {self.oracle.declared.name} oracle takes no negative values, and the "
                f"{perturbation} perturbation has no guarantee on this schedule "
                "without them. Use the perturbation 'cube'."
            )

    def _kind_of_walk(self) -> int:
        if not self.is_lazy:
            return walk.ALWAYS
        if self.law.bounded:
            return walk.BALL if self.law.euclidean else walk.CUBE
        if self._folded:
            return walk.ONE_SIDED
        return walk.L2_EXPONENTIAL if self.law.euclidean else walk.L1_EXPONENTIAL

    def draw_noise(self) -> Vector:
        noise = self.law.sample(self.rng) * float(self._gauges[0, walk.WIDTH])
        return self._side * np.abs(noise) if self._folded else noise

    def _set_gauges(self) -> None:
        settings, _, limits = self._gauges
        settings[walk.WIDTH] = width = self._factor * self.schedule.width()
        settings[walk.CENTRE] = 0.0 if self._folded else self._side * width
        self.schedule.set_limits(limits)

    def _redraw(self) -> None:
        self._set_gauges()
        self._vectors[1] = (
            self.draw_noise() + self._vectors[0] if self.is_lazy else self.draw_noise()
        )

    def _best_value(self) -> float:
        total, _, best = self._vectors
        self.oracle.reset()
        best[:] = self.oracle(total)
        return self.sign * float(best @ total)

    def ask(self, noise: Vector) -> Vector:
        query = np.empty(self.n)
        walk.ask_about(self._kind, self._gauges[0], self._vectors[0], noise, query)
        return self.oracle.draw(query, self.rng)

    def choose(self) -> Vector:
        return self.ask(self._vectors[1])

    def decide(self) -> Vector:
        if self._held is None:
            routine = self.oracle.routine
            if routine is not None:
                routine.resume(self._basis)
            self._held = self.choose()
            self._basis = None if routine is None else routine.memory()
        return self._held

    def learn(self, loss: Vector) -> None:
        rows = np.empty(1, np.int64)
        *_, moved, due = self._walk_through(loss[None])(rows, 0, 0, 1, False)
        if self._review(moved) if due else moved:
            self._held = None

    def _walk_through(self, losses: Vector) -> Callable[..., tuple[int, int, bool, bool]]:
        """The walk, with the arguments that stay the same for these losses."""
        losses = losses.view()
        losses.flags.writeable = False  # Some are, and the kernel is to be compiled once.
        coins = _NO_COINS
        if self._tosses:
            coins = self._coins.generator().standard_exponential(len(losses))
        state = self._kind, self.law.euclidean, self._gauges, self._vectors
        return partial(walk.walk, *state, losses, coins, self._queries)

    def _review(self, moved: bool) -> bool:
        verdict = self.schedule.review(self._gauges[1], self._best_value)
        if verdict is Verdict.RESTART:
            self._vectors[0] = 0.0
        if verdict is not Verdict.GO_ON:
            self._redraw()
            return True
        if moved and self._kind == walk.ONE_SIDED:  # Exponential noise has no memory.
            total, point, _ = self._vectors
            np.copyto(point, total + self.draw_noise(), where=self._side * (point - total) < 0)
        return moved

    @cached_property
    def _answer_many(self) -> Any:
        routine = self.oracle.routine
        is_random = self.draws_afresh or self.oracle.declared.pointwise is not None
        return None if routine is None or is_random else routine.many

    def play(self, losses: Vector) -> Plays:
        if self._answer_many is None:
            return super().play(losses)
        advance, rows, answers = self._walk_through(losses), np.empty(len(losses), np.int64), []
        t, answered, asked, moved = 0, 0, 0, True
        while t < len(losses):
            t, asked, moved, due = advance(rows, answered, t, asked, moved)
            if due:
                moved = self._review(moved)
            if not due or t == len(losses):
                answers.append(self._answer_many(self._queries[: asked - answered]))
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
