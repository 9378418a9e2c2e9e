"""The lazy leader for counts: Kalai and Vempala's LT(N), which they apply to search trees.

Each coordinate has a count a_i and a weight v_i, drawn uniformly from 1 to N. It plays oracle(v).
When a_i reaches v_i, v_i grows by N, and only then is the oracle called again. The option `step`
is N. For T single accesses the regret is of the order of T / N + n N.
"""

from typing import ClassVar

import numpy as np

from metaround.arrays import Vector
from metaround.online.learner import Algorithm, Needs
from metaround.online.options import Count, OptionTypes
from metaround.online.perturbed import guarantees
from metaround.online.state import Randomness, Saved, State
from metaround.online.wording import ratio_text
from metaround.problem import ProblemOracle


class Grid:
    """Counts, each rounded up to its own random grid, whose points lie `step` apart.

    Without a step, it starts at 1 and doubles whenever the counts sum to more than n step² / 2.
    """

    def __init__(self, n: int, step: int | None, randomness: Randomness) -> None:
        self.step, self.seen, self.counts = float(step or 1), 0.0, np.zeros(n)
        self._room = n / 2 if step is None else np.inf
        self._randomness = randomness
        self._next_points: Vector  # Of each grid, above its count.
        self._lay()

    @property
    def weights(self) -> Vector:
        """Above a whole count by 1 to `step`, uniformly."""
        weights: Vector = np.ceil(self._next_points)
        return weights

    def add(self, amounts: Vector) -> bool:
        """Add to every count, and return whether the weights have changed."""
        self.counts += amounts
        self.seen += float(amounts.sum())
        return self._catch_up()

    def add_one(self, i: int) -> bool:
        """As `add`, for one more of `i`."""
        self.counts[i] += 1
        self.seen += 1
        return (self.counts[i] >= self._next_points[i] or self._crowded()) and self._catch_up()

    def state(self) -> State:
        return {
            "step": self.step,
            "seen": self.seen,
            "counts": self.counts.copy(),
            "_marks": self._next_points.copy(),
        }

    def restore(self, saved: Saved) -> None:
        n = len(self.counts)
        self.step, self.seen = saved.number("step", least=1), saved.number("seen")
        self.counts, self._next_points = saved.array("counts", n), saved.array("_marks", n)

    def _lay(self) -> None:
        # Real offsets keep the chance of a move right for fractional counts too.
        offsets = 1 - self._randomness.generator().random(len(self.counts))
        self._next_points = self.counts + self.step * offsets

    def _crowded(self) -> bool:
        return self.seen > self._room * self.step**2

    def _catch_up(self) -> bool:
        if self._crowded():
            while self._crowded():
                self.step *= 2
            self._lay()
            return True
        steps = np.maximum(np.floor((self.counts - self._next_points) / self.step) + 1, 0.0)
        self._next_points += self.step * steps
        return bool(steps.any())


class LazyTrees(Algorithm):
    name = "lazy-trees"
    needs = Needs(nonnegative_losses=True)
    options: ClassVar[OptionTypes] = {"step": Count | None, "heuristic": bool}

    def __init__(
        self,
        oracle: ProblemOracle,
        seed: int,
        *,
        step: int | None = None,
        heuristic: bool = False,
    ) -> None:
        super().__init__(oracle, seed)
        alpha = guarantees.ratio_of(oracle, self.name, heuristic)
        self.grid = Grid(self.n, step, self.randomness)
        self._held: Vector | None = None
        bound = "sqrt(n T)" if step is None else "(T / step + n step)"
        text = (
            guarantees.NONE
            if alpha is None
            else "For T single accesses fixed in advance, the mean regret against "
            f"{ratio_text(alpha)} times the optimum is of the order of R {bound}; R is the "
            "range of a coordinate."
        )
        self.promise(text, alpha)

    def decide(self) -> Vector:
        if self._held is None:
            self._held = self.oracle.draw(self.sign * self.grid.weights, self.rng)
        return self._held

    def learn(self, loss: Vector) -> None:
        if self.grid.add(self.sign * loss):
            self._held = None

    def state(self) -> State:
        return super().state() | {"grid": self.grid.state(), "_held": self._held}

    def restore(self, saved: Saved) -> None:
        super().restore(saved)
        self.grid.restore(saved.part("grid"))
        self._held = saved.optional("_held", self.n)
