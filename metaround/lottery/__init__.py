"""The result of rounding: solutions, weights, and the certificate that follows from them."""

import logging
from collections.abc import Hashable
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from metaround.arrays import Mode, Stopped, Vector
from metaround.coordinates import Coordinates, Form
from metaround.errors import MetaroundError
from metaround.lazy import cached_property
from metaround.lottery import display, draws, file, spread, verification
from metaround.lottery.checks import Checks
from metaround.lottery.fairness import Fairness
from metaround.problem import Problem
from metaround.text import FilePath

EXACT = 1e-9  # How near x an exact lottery's mean is, relative to max(1, the largest entry).


@dataclass(frozen=True, eq=False, repr=False)
class Lottery:
    """A lottery over solutions: row k of `solutions` is drawn with probability ``weights[k]``.

    `point` is the flat point that was rounded, slack included, and `moved` is the most that an
    entry of the given x was changed to make it attainable. `worst_ratio` is the worst ratio
    of the oracle's cost to that point's cost among the calls made. `mean`, `beta`, `error` and
    `chances` are computed from the solutions and weights, so they hold however the search ended.
    If the lottery was `loaded` from a file, all else is only what that file claims.
    """

    point: Vector
    solutions: csr_array
    weights: Vector
    _: KW_ONLY
    coordinates: Coordinates
    form: Form
    mode: Mode = "cover"
    oracle_calls: int = 0
    stopped: Stopped = "converged"
    worst_ratio: float | None = None
    slack: float = 0.0
    moved: float = 0.0
    fairness: Fairness | None = None
    loaded: bool = False

    def __post_init__(self) -> None:
        for array in (self.point, self.weights, self.solutions.data):
            array.setflags(write=False)

    def __repr__(self) -> str:
        return display.one_line(self)

    def _repr_html_(self) -> str:
        return display.html(self)

    @property
    def x(self) -> Any:
        """The point that was rounded, in the container in which it came."""
        return self.form(self.point)

    @cached_property
    def flat_mean(self) -> Vector:
        mean: Vector = self.weights @ self.solutions
        mean.setflags(write=False)
        return mean

    @property
    def mean(self) -> Any:
        """The expected solution, in the container in which x came."""
        return self.form(self.flat_mean)

    @cached_property
    def error(self) -> float:
        """The largest difference between the mean and x."""
        return float(np.abs(self.flat_mean - self.point).max())

    @property
    def is_exact(self) -> bool:
        """Whether the mean is x, to 1e-9 of the largest entry or of 1."""
        return self.error <= EXACT * max(1.0, float(np.abs(self.point).max()))

    @cached_property
    def beta(self) -> float:
        """The largest of ``mean / x``; in pack mode, the smallest; 1 for an exact lottery."""
        if self.mode == "exact" and self.is_exact:
            return 1.0
        positive = self.point > 0
        load = self.flat_mean[positive] / self.point[positive]
        if self.mode == "pack":
            return float(load.min()) if load.size else 1.0
        if self.flat_mean[~positive].any():
            return np.inf
        return float(load.max()) if load.size else 1.0

    @property
    def _fairness(self) -> Fairness:
        if self.fairness is None:
            raise MetaroundError("Only a lottery from `fair` has people. Use this one's mean.")
        return self.fairness

    @cached_property
    def flat_chances(self) -> Vector:
        shares = self._fairness.shares
        return self.flat_mean if shares is None else shares @ self.flat_mean

    @property
    def chances(self) -> Any:
        """What each person of a fair lottery can expect: by name, if they have names."""
        people = self._fairness.people
        if people.named:
            return dict(zip(people.names, self.flat_chances.tolist(), strict=True))
        return self.flat_chances.reshape(people.shape)

    @property
    def unreachable(self) -> list[Hashable]:
        """The people of a fair lottery who get nothing from any solution."""
        return [self._fairness.people.names[i] for i in self._fairness.left_out.tolist()]

    @property
    def worst_chance(self) -> float:
        """The lowest chance, the unreachable aside; for a burden, the highest."""
        chances = np.delete(self.flat_chances, self._fairness.unreachable)
        if not chances.size:
            return 0.0
        return float(chances.max() if self._fairness.burden else chances.min())

    def flat_solution(self, row: int) -> Vector:
        row = range(len(self.weights))[row]
        span = slice(*self.solutions.indptr[row : row + 2])
        solution = np.zeros(self.coordinates.n)
        solution[self.solutions.indices[span]] = self.solutions.data[span]
        return solution

    def chosen(self, row: int) -> dict[Hashable, float]:
        """The entries of solution `row` that are not 0, by name."""
        row, names = range(len(self.weights))[row], self.coordinates.names
        span = slice(*self.solutions.indptr[row : row + 2])
        index, value = self.solutions.indices[span].tolist(), self.solutions.data[span].tolist()
        return {names[i]: amount for i, amount in zip(index, value, strict=True)}

    @cached_property
    def _interval_ends(self) -> list[int]:
        return draws.interval_ends(self.weights)

    def _warn_if_unfinished(self) -> None:
        """Once is enough, however many draws are made."""
        if "_warned" not in vars(self):
            vars(self)["_warned"] = True
            if caveat := display.unfinished(self):
                logging.getLogger("metaround").warning(caveat)

    def draw_row(self, seed: draws.Seed, number: int = 0) -> int:
        """The row of `solutions` that `draw` returns."""
        self._warn_if_unfinished()
        return draws.drawn_row(self._interval_ends, seed, number)

    def draw(self, seed: draws.Seed, number: int = 0) -> Any:
        """One solution, in the container in which x came.

        `seed` is text or a whole number, and 7 is the same seed as "7". Each `number` gives an
        independent draw from that seed. The result is the same on every machine and version.
        """
        return self.form(self.flat_solution(self.draw_row(seed, number)))

    def tickets(self, m: int) -> spread.Listing:
        """`m` equally likely tickets, each a solution, whose mean is near this lottery's.

        The result's `deviation` is the most that any chance differs.
        """
        self._warn_if_unfinished()
        return spread.tickets(self, m)

    def schedule(self, days: int) -> spread.Listing:
        """One solution a day, so that running totals stay near the days so far times the mean.

        The result's `deviation` is the most that any total is ever ahead or behind.
        """
        self._warn_if_unfinished()
        return spread.schedule(self, days)

    def verify(
        self, problem: Problem | None = None, *, shares: Any = None, time_limit: float | None = 60.0
    ) -> Checks:
        """Recheck the weights, the certificate and, given `problem`, every solution.

        For a fair lottery, `problem` also tests who is unreachable, that no lottery does better
        by the worst off, and the shares: the problem's own, or `shares` as `fair` takes them.

        A contradiction raises. The result lists the checks that passed, as sentences; its
        `not_checked` lists the rest, such as what `time_limit` seconds were not enough for.
        """
        return verification.verify(self, problem, shares, time_limit)

    @cached_property
    def sha256(self) -> str:
        """The SHA-256 of the file that this lottery was loaded from, or that `save` writes."""
        return file.digest_of(self)

    def save(self, path: FilePath) -> str:
        """Write the lottery as JSON, atomically, and return the file's SHA-256."""
        return file.save(self, path)

    @classmethod
    def load(cls, path: FilePath) -> "Lottery":
        """Read a file that `save` wrote. Every field is checked, and beta is recomputed."""
        return file.load(cls, path)

    def to_frame(self) -> Any:
        """A pandas table with a row for each solution: its weight and what it chooses."""
        return display.frame(self, range(len(self.weights)), self.weights, "solution")

    def plot(self, ax: Any = None, *, kind: str | None = None) -> Any:
        """Draw on matplotlib axes, and return them.

        `kind` is "mean" (against x), "weights", or for a fair lottery "chances", its default.
        """
        return display.plot(self, ax, kind)
