"""The lazy leader for counts, which the paper applies to search trees."""

import numpy as np

from metaround.arrays import Vector
from metaround.online.learner import Learner, Needs
from metaround.online.learners.leaders import guarantees
from metaround.online.registry import Count
from metaround.online.state import Stateful
from metaround.online.wording import ratio_text
from metaround.problem import ProblemOracle


class Grid(Stateful):
    """Counts, each rounded up to its own random grid, whose points lie `step` apart.

    Without a step, it starts at 1 and doubles whenever the counts sum to more than n step² / 2.
    """

    _saved = ("step", "seen", "counts", "_marks")

    def __init__(self, n: int, step: int | None, rng: np.random.Generator) -> None:
        self.step, self.seen, self.counts = float(step or 1), 0.0, np.zeros(n)
        self._room = n / 2 if step is None else np.inf
        self._rng = rng
        self._lay()

    @property
    def weights(self) -> Vector:
        """Above a whole count by 1 to `step`, uniformly."""
        return np.ceil(self._marks)

    def add(self, amounts: Vector) -> bool:
        """Add to every count, and return whether the weights have changed."""
        self.counts += amounts
        self.seen += float(amounts.sum())
        return self._catch_up()

    def add_one(self, i: int) -> bool:
        """As `add`, for one more of `i`."""
        self.counts[i] += 1
        self.seen += 1
        return (self.counts[i] >= self._marks[i] or self._crowded()) and self._catch_up()

    def _is_sound(self) -> bool:
        return self.step >= 1

    def _lay(self) -> None:
        # Real offsets keep the chance of a move right for fractional counts too.
        self._marks = self.counts + self.step * (1 - self._rng.random(len(self.counts)))

    def _crowded(self) -> bool:
        return self.seen > self._room * self.step**2

    def _catch_up(self) -> bool:
        if self._crowded():
            while self._crowded():
                self.step *= 2
            self._lay()
            return True
        steps = np.maximum(np.floor((self.counts - self._marks) / self.step) + 1, 0.0)
        self._marks += self.step * steps
        return bool(steps.any())


class LazyCounts(Learner):
    """Plays the best solution for the counts on a `Grid`: the paper's LT(N), with N = `step`."""

    name = "lazy-trees"
    needs = Needs(nonnegative_losses=True)
    _saved = ("grid", "_held")

    def __init__(
        self,
        oracle: ProblemOracle,
        seed: int,
        *,
        step: Count | None = None,
        heuristic: bool = False,
    ) -> None:
        super().__init__(oracle, seed)
        self.alpha = guarantees.ratio_of(oracle, self.name, heuristic)
        self.grid = Grid(self.n, step, self.rng)
        self._held: Vector | None = None
        bound = "sqrt(n T)" if step is None else "(T / step + n step)"
        self.guarantee = (
            guarantees.NONE
            if self.alpha is None
            else "For T single accesses fixed in advance, the mean regret against "
            f"{ratio_text(self.alpha)} times the optimum is of the order of R {bound}; R is the "
            "range of a coordinate."
        )

    def _examples(self) -> dict[str, Vector]:
        return super()._examples() | {"_held": np.zeros(self.n)}

    def _decide(self) -> Vector:
        if self._held is None:
            self._held = self.oracle.draw(self.sign * self.grid.weights, self.rng)
        return self._held

    def _learn(self, loss: Vector) -> None:
        if self.grid.add(self.sign * loss):
            self._held = None
