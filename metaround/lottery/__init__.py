"""The result of rounding: solutions, weights, and the certificate that follows from them."""

import logging
from dataclasses import dataclass
from typing import Any

from metaround.lazy import cached_property
from metaround.lottery import display, draws, file, listing, verification
from metaround.lottery.checks import Checks
from metaround.lottery.facts import LotteryFacts
from metaround.problem import Problem
from metaround.text import FilePath


@dataclass(frozen=True, eq=False, repr=False)
class Lottery(LotteryFacts):
    """A lottery over solutions: row k of `solutions` is drawn with probability ``weights[k]``.

    Its certificate is

        mean = Σ weights[k] · solutions[k],      mean ≤ beta · x   (in pack mode, ≥).

    `mean`, `beta`, `error`, `distance` and `chances` are computed from the solutions and weights,
    so they hold however the search ended. `bound` is what the search proved of all lotteries.
    `metaround` and `fair` make lotteries, and `load` reads one.
    """

    def __repr__(self) -> str:
        return display.one_line(self)

    def _repr_html_(self) -> str:
        return display.html(self)

    @cached_property
    def _interval_ends(self) -> list[int]:
        return draws.interval_ends(self.weights)

    @cached_property
    def _unsaid(self) -> list[str]:
        caveat = display.unfinished(self)
        return [caveat] if caveat else []

    def _warn_if_unfinished(self) -> None:
        """Once is enough, however many draws are made."""
        if self._unsaid:
            logging.getLogger("metaround").warning(self._unsaid.pop())

    def draw_row(self, seed: draws.Seed, number: int = 0) -> int:
        """The row of `solutions` that `draw` returns."""
        self._warn_if_unfinished()
        return draws.drawn_row(self._interval_ends, seed, number)

    def draw(self, seed: draws.Seed, number: int = 0) -> Any:
        """One solution, in the container in which x came.

        The result is the same on every machine and in every version.

        Parameters
        ----------
        seed
            Text or a whole number. 7 is the same seed as "7".
        number
            Each number gives an independent draw from that seed.

        Raises
        ------
        MetaroundError
            If `seed` or `number` is of another kind.
        """
        return self.form(self.flat_solution(self.draw_row(seed, number)))

    def tickets(self, m: int) -> listing.Listing:
        """`m` equally likely tickets, each a solution, whose mean is near this lottery's.

        The result's `deviation` is the most that any chance differs.
        """
        self._warn_if_unfinished()
        return listing.tickets(self, m)

    def schedule(self, days: int) -> listing.Listing:
        """One solution a day, so that running totals stay near the days so far times the mean.

        The result's `deviation` is the most that any total is ever ahead or behind.
        """
        self._warn_if_unfinished()
        return listing.schedule(self, days)

    def verify(
        self, problem: Problem | None = None, *, shares: Any = None, time_limit: float | None = 60.0
    ) -> Checks:
        """Recheck the weights, the certificate and, given `problem`, every solution.

        Parameters
        ----------
        problem
            For a fair lottery it also tests who is unreachable, the shares, and that no lottery
            does better by the worst off.
        shares
            As `fair` took them. By default, the problem's own.
        time_limit
            Seconds for the checks that need a solver.

        Returns
        -------
        Checks
            The checks that passed, as sentences. Its `not_checked` lists the rest, such as what
            the time was not enough for.

        Raises
        ------
        MetaroundError
            If a check contradicts the lottery.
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
        """Read a file that `save` wrote. Every field is checked, and beta is recomputed.

        Files of every earlier format version open too, and give the draws that they gave.

        Raises
        ------
        MetaroundError
            If the file is damaged, is of a later format version, or contradicts itself.
        """
        lottery, digest = file.load(cls, path)
        object.__setattr__(lottery, "sha256", digest)  # Of the bytes, as they are laid out.
        return lottery

    def to_frame(self) -> Any:
        """A pandas table with a row for each solution: its weight and what it chooses."""
        return display.frame(self, range(len(self.weights)), self.weights, "solution")

    def plot(self, ax: Any = None, *, kind: str | None = None) -> Any:
        """Draw on matplotlib axes, and return them.

        `kind` is "mean" (against x), "weights", or for a fair lottery "chances", its default.
        """
        return display.plot(self, ax, kind)
