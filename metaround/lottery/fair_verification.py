"""Testing what a fair lottery claims against the problem: shares, unreachable, worst chance."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse import csr_array, eye_array

from metaround.arrays import Indices
from metaround.clock import OutOfTimeError, time_left
from metaround.coordinates import Coordinates
from metaround.errors import MetaroundError
from metaround.lottery.checks import Checks
from metaround.lottery.display import best_worst, worst_off
from metaround.lottery.facts import LotteryFacts
from metaround.problem import Problem
from metaround.rounding.leximin.ceiling import first_level
from metaround.rounding.leximin.oracles import usable_oracles
from metaround.rounding.leximin.reach import never_included
from metaround.rounding.leximin.shares import shares_of
from metaround.solvers.highs import UnboundedError

_ACCURACY = 1e-7
"""Of the largest share. `fair` promises no more, so a smaller shortfall contradicts nothing."""

_DIGITS = 1e-5
"""Of the worst chance. It is called the best only if it is known to be, to the digits printed."""

_SHARES = "That the shares are the agreed ones"
_UNREACHABLE = "That no solution could include those listed as unreachable"
_NEXT_WORST = "That no lottery does better for the next worst off, and so on."


def list_as_unchecked(lottery: LotteryFacts, checks: Checks) -> None:
    """Without the problem, nothing that a fair lottery claims can be tested."""
    if (fair := lottery.fairness) is None:
        return
    if not fair.of_coordinates:
        checks.not_checked.append(f"{_SHARES}.")
    checks.not_checked.append("That no lottery is fairer; that is the word of the lottery's maker.")
    if len(fair.left_out):
        checks.not_checked.append(f"{_UNREACHABLE}.")


class FairClaims:
    """Adds to `checks`, or raises. The problem has the lottery's coordinates at `positions`."""

    def __init__(
        self, lottery: LotteryFacts, problem: Problem, positions: Indices, checks: Checks
    ) -> None:
        assert lottery.fairness is not None
        self._lottery, self._fair = lottery, lottery.fairness
        self._problem, self._checks = problem, checks
        order = np.argsort(positions)
        self._solutions = lottery.solutions[:, order]
        # Pairs that the lottery calls forbidden count as people too: the problem may allow them.
        shares = None if self._fair.of_coordinates else self._fair.shares
        self._shares = (eye_array(problem.n, format="csr") if shares is None else shares)[:, order]
        self._one_sign = bool((self._shares.data >= 0).all())
        self._listed = np.isin(np.arange(self._fair.people.n), self._fair.unreachable)

    def check(self, shares: Any) -> None:
        agreed = self._check_shares(shares)
        if self._listed.any():
            self._attempt(self._check_unreachable, _UNREACHABLE, agreed)
        self._attempt(self._check_worst, f"That no {best_worst(self._lottery)}", agreed)
        if self._fair.rule == "leximin":
            self._checks.not_checked.append(_NEXT_WORST)

    def _attempt(self, check: Callable[[], str | None], claim: str, agreed: bool) -> None:
        """`check` returns what it established, or None if the problem's oracles cannot tell."""
        try:
            established = check()
        except OutOfTimeError:
            self._checks.out_of_time(claim)
            return
        except UnboundedError:
            established = None
        if established is None:
            self._checks.not_checked.append(f"{claim}. No proof was found.")
        else:
            self._checks.append(established + ("." if agreed else ", by the lottery's own shares."))

    def _check_shares(self, given: Any) -> bool:
        """Whether the people and their shares were found to be the problem's, or those given."""
        fair, checks, own = self._fair, self._checks, self._problem.people()
        if given is not None:
            self._require_same(*shares_of(given, self._problem), "the given shares")
            checks.append("The shares are the given ones.")
        elif fair.of_coordinates:
            if own is not None:
                checks.not_checked.append(
                    "That it is fair under the problem's own shares; it is to the coordinates."
                )
        elif own is not None and _same_sort(fair.people, own[0]):
            self._require_same(*own, "the problem")
            checks.append("The shares are the problem's own.")
            if fair.burden != (self._problem.cost is not None and self._problem.sense == "min"):
                taken, are = ("a burden", "gains") if fair.burden else ("gains", "costs")
                checks.not_checked.append(
                    f"That the shares are meant as {taken}. The problem has them as {are}."
                )
        else:
            checks.not_checked.append(f"{_SHARES}. Give them with --shares, or shares=.")
            return False
        return True

    def _require_same(self, people: Coordinates, shares: csr_array, source: str) -> None:
        own = self._fair.people
        remedy = "If it was made with other shares, give those with --shares, or shares=."
        if own.n != people.n:
            raise MetaroundError(
                f"The lottery has shares for {own.n:,} people, but there are {people.n:,} in "
                f"{source}. {remedy}"
            )
        if own.named and people.named:
            try:
                shares = shares[people.positions(own.names, "The lottery", complete=True)]
            except MetaroundError:
                strangers = set(own.labels) - set(people.labels)
                raise MetaroundError(
                    f"The lottery has shares for {min(strangers, default='')!r}, who is not in "
                    f"{source}. {remedy}"
                ) from None
        differs = (abs(shares - self._shares) > 1e-9 * abs(shares)).tocoo()
        if differs.nnz:
            person, j = int(differs.row[0]), int(differs.col[0])
            raise MetaroundError(
                f"The lottery gives {own.labels[person]!r} a share of "
                f"{self._shares[person, j]:.10g} in {self._problem.coordinates.describe(j)}, but "
                f"it is {shares[person, j]:.10g} in {source}. {remedy}"
            )

    def _check_unreachable(self) -> str | None:
        problem, listed = self._problem, self._listed
        if not (self._one_sign and problem.nonnegative):
            never, proven = listed, not np.diff(self._shares.indptr)[listed].any()
        else:
            oracles = [oracle.checked() for oracle in usable_oracles(problem, -1.0)]
            never, proven = never_included(problem, self._shares, listed, oracles)
        if (wronged := listed & ~never).any():
            raise MetaroundError(
                f"The lottery lists {self._fair.people.labels[int(wronged.argmax())]!r} as "
                "unreachable, but a solution of the problem includes them."
            )
        if not proven:
            return None
        if len(self._fair.left_out):
            return "No solution includes those listed as unreachable"
        return "No solution has a pair that the lottery takes as forbidden"

    def _check_worst(self) -> str | None:
        lottery, burden = self._lottery, self._fair.burden
        best = f"No {best_worst(lottery)}" + (" for the rest" if len(self._fair.left_out) else "")
        shares = self._shares[np.flatnonzero(~self._listed)]
        if not shares.nnz:
            return best
        if time_left() <= 0:
            raise OutOfTimeError
        unit = float(np.abs(shares.data).max()) * (-1 if burden else 1)
        worst = lottery.worst_chance / unit
        near = min(_ACCURACY, _DIGITS * abs(worst)) if worst else 1e-12
        reached, ceiling = first_level(
            self._problem,
            shares / unit,
            self._solutions,
            proving=worst + near,
            disproving=worst + _ACCURACY,
        )
        if ceiling <= worst + near:
            return best
        if reached <= worst + _ACCURACY:
            return None
        better = f"one has a {worst_off(lottery)} of {reached * unit:.9g}"
        if self._fair.proven:
            raise MetaroundError(
                f"The lottery claims that no {best_worst(lottery)} than "
                f"{lottery.worst_chance:.9g}, but {better}."
            )
        return f"It does not claim to be the fairest lottery, and is not: {better}"


def _same_sort(people: Coordinates, own: Coordinates) -> bool:
    """Whether a lottery's people are meant to be the problem's `own`."""
    if people.named and own.named:
        return not set(people.labels).isdisjoint(own.labels)
    return people.n == own.n and people.named == own.named
