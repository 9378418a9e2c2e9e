"""One run of `fair`: which way it takes, and what it has proven at the end."""

from collections.abc import Callable
from dataclasses import dataclass
from time import perf_counter

import numpy as np
from scipy.sparse import csr_array, diags_array, eye_array

from metaround.arrays import Indices
from metaround.clock import OutOfTimeError, stop_reason, time_budget, time_left
from metaround.errors import MetaroundError
from metaround.lottery.fairness import Rule
from metaround.mixture import Mixture as Plain
from metaround.oracle import CheckedOracle
from metaround.problem import OracleLike, Problem, ProblemOracle
from metaround.problems.interchange import alike_coordinates, evened
from metaround.problems.quotas import Quotas
from metaround.rounding.decompose import CutShortError, Mixture, decompose_directly
from metaround.rounding.leximin.oracles import usable_oracles
from metaround.rounding.leximin.rational import FAINT, MOST_PEOPLE, exactly_fairest
from metaround.rounding.leximin.reach import Mask, never_included
from metaround.rounding.leximin.relaxed import fairest_point
from metaround.rounding.leximin.search import FairSearch
from metaround.rounding.leximin.twins import distinct_rows
from metaround.solvers.highs import UnboundedError

_FOR_THE_POINT = 0.85
"""The part of the time for finding the fairest point. The rest turns it into a lottery."""

_AFTER_CTRL_C = 0.4
"""Seconds for turning the point so far into a lottery."""


@dataclass(frozen=True)
class FairProgress:
    """What a callback is told: the worst chance so far, and the effort that it took."""

    worst_chance: float
    oracle_calls: int
    seconds: float


class FairRun:
    """A search for fair chances. Without `shares`, the people are the coordinates."""

    def __init__(
        self,
        problem: Problem,
        shares: csr_array | None,
        burden: bool,
        oracle: str | OracleLike | None,
        callback: Callable[[FairProgress], object] | None,
    ) -> None:
        self._started = perf_counter()
        self._problem, self._shares, self._burden = problem, shares, burden
        self._callback = callback
        self._given = None if oracle is None else problem.oracle(oracle)
        # A function of the user's may keep to some of the solutions, and so tell twins apart.
        self._any_solution = oracle is None or isinstance(oracle, str)
        self._gives = eye_array(problem.n, format="csr") if shares is None else shares
        self._one_sign = bool((self._gives.data >= 0).all())
        self._plain = self._one_sign and problem.nonnegative  # Nobody can get less than nothing.
        self._skip_zero = self._plain and not burden  # The unreachable are not the worst off.
        self._sign = (1.0 if burden else -1.0) * self._one_sign  # Of the oracle's losses.
        self._checked: list[CheckedOracle] = []
        self._unreached: Mask | None = None  # By the oracles, where they were asked.
        self._precise = True  # Whether the LPs kept each level clear of rounding.
        self.exact = True

    @property
    def calls(self) -> int:
        return sum(oracle.calls for oracle in self._checked)

    def solve(self, rule: Rule) -> tuple[Mixture, Indices]:
        """The lottery, and those who are unreachable."""
        problem, leximin = self._problem, rule == "leximin"
        if isinstance(problem, Quotas) and self._shares is None and self._given is None:
            found = self._panels(problem, leximin)
        else:
            found = self._fairest_and_even(leximin)
        return self._with_unreachable(found)

    def _panels(self, problem: Quotas, leximin: bool) -> Mixture:
        """People with the same features are interchangeable, so only counts need choosing."""
        each = diags_array(1 / problem.kinds.rules.most, format="csr")
        # The leximin point is cheap to find here, and lies deeper among the solutions.
        counts = self._fairest(problem.kinds, each, leximin=leximin, deep=True)
        self._unreached = None  # It was of kinds, not of people.
        try:
            with time_budget(0.0 if counts.stopped == "interrupted" else None):
                return Mixture(
                    *problem.seated(Plain(*counts[:2]), np.ones(problem.n)), counts.stopped
                )
        except CutShortError as error:
            finished = counts.stopped == "converged"
            return Mixture(*error.mixture, error.stopped if finished else counts.stopped)

    def _fairest_and_even(self, leximin: bool) -> Mixture:
        problem = self._problem
        alike = alike_coordinates(problem, self._shares) if self._any_solution else None
        found = self._fairest(problem, self._gives, leximin=leximin, alike=alike)
        try:
            if found.stopped == "converged" and self.exact and self._shares is not None:
                found = self._refined(found, leximin)
            if found.stopped in ("time_limit", "interrupted") or alike is None:
                return found
            even = evened(problem, found, alike)
            if even is None and not leximin:  # Leximin chances are unique, so twins fare alike.
                even = self._fairest_and_even(leximin=True)
        except (OutOfTimeError, KeyboardInterrupt) as reason:
            return found._replace(stopped=stop_reason(reason))
        if even is None or even.stopped == "converged":
            return (even or found)._replace(stopped=found.stopped)
        return found._replace(stopped=even.stopped)

    def _refined(self, found: Mixture, leximin: bool) -> Mixture:
        """Where the shares span too many digits for the LPs, go on exactly, or claim nothing."""
        sizes = np.abs(self._gives.data)
        faint = FAINT * sizes.max(initial=0.0)
        if not (sizes <= faint * (1 + 1e-9)).any():
            return found
        amounts = distinct_rows(self._gives[np.flatnonzero(np.diff(self._gives.indptr))])
        amounts = -amounts if self._burden else amounts
        oracles = [oracle for oracle in self._oracles(self._problem, self._sign) if oracle.exact]
        if amounts.shape[0] > MOST_PEOPLE or not oracles or (found.solutions.data % 1).any():
            gets = amounts @ (found.weights @ found.solutions)
            worst = gets[gets != 0].min(initial=np.inf)
            doubtful = abs(worst) < faint / 10 or not self._precise
            return found._replace(stopped="stalled") if doubtful else found
        self._checked.append(ask := oracles[-1].checked())
        known = found.solutions[: amounts.shape[0] + 1]
        return Mixture(
            *exactly_fairest(amounts, known, ask, leximin=leximin, skip_zero=self._skip_zero)
        )

    def _fairest(
        self,
        problem: Problem,
        shares: csr_array,
        *,
        leximin: bool,
        deep: bool = False,
        alike: Indices | None = None,
    ) -> Mixture:
        """Try the fairest point of the relaxation first, if the problem can decompose one."""
        unit = float(np.abs(shares.data).max(initial=0.0) or 1.0) * (-1 if self._burden else 1)
        amounts, ceiling = shares / unit, np.inf
        skip_zero = self._skip_zero
        direct = problem.decomposer is not None and problem.has_relaxation
        if direct and self._given is None and (polytope := problem.relaxation.polytope):
            try:
                with time_budget(_FOR_THE_POINT * time_left()):
                    point, stopped, self._precise = fairest_point(
                        amounts, polytope, leximin=leximin or deep, skip_zero=skip_zero, alike=alike
                    )
                with time_budget(_AFTER_CTRL_C if stopped == "interrupted" else None):
                    found = decompose_directly(problem.decomposer, point)
            except OutOfTimeError:
                found, stopped = None, "time_limit"  # The oracle may still give some solutions.
            if found is not None:
                return found if stopped == "converged" else found._replace(stopped=stopped)
            if stopped == "interrupted":
                raise KeyboardInterrupt
            if stopped == "converged":
                ceiling = float((amounts @ point).min())

        oracles = self._oracles(problem, self._sign)
        if not oracles:
            raise MetaroundError(self._mismatch())
        self.exact, checked = oracles[-1].exact, [each.checked() for each in oracles]
        self._checked += checked
        search = FairSearch(amounts, checked, lambda level: self._report(level * unit))
        found = Mixture(*search.run(leximin=leximin, skip_zero=skip_zero, ceiling=ceiling))
        self._unreached, self._precise = search.unreached, search.precise
        return found

    def _with_unreachable(self, found: Mixture) -> tuple[Mixture, Indices]:
        """To get nothing from the lottery is not enough: no solution may give them anything."""
        never = np.diff(self._gives.indptr) == 0
        if not self._plain:
            return found, np.flatnonzero(never)
        left = self._gives @ (found.weights @ found.solutions) == 0
        if self._unreached is not None and self.exact:
            never = self._unreached
        elif (left & ~never).any() and found.stopped != "interrupted":
            try:
                never = self._never_included(left, never)
            except (OutOfTimeError, KeyboardInterrupt) as reason:
                found = found._replace(stopped=stop_reason(reason))
            except UnboundedError:
                pass  # Someone who is spared a burden could bear any amount of it.
        missed = self.exact and not self._burden and (left & ~never).any()
        if missed and found.stopped == "converged":  # Their chance was too small for the LP.
            found = found._replace(stopped="stalled")
        return found, np.flatnonzero(never)

    def _never_included(self, left: Mask, otherwise: Mask) -> Mask:
        """A heuristic's word counts only where the problem has no better."""
        oracles = self._oracles(self._problem, -1.0)
        if not any(oracle.exact for oracle in oracles):
            oracles += usable_oracles(self._problem, -1.0)
        checked = [oracle.checked() for oracle in oracles]
        self._checked += checked
        never, proven = never_included(self._problem, self._gives, left, checked)
        return never if proven or (oracles and not self.exact) else otherwise

    def _oracles(self, problem: Problem, sign: float) -> list[ProblemOracle]:
        if self._given is None:
            return usable_oracles(problem, sign)
        return [self._given] if self._given.signed or sign == problem.sign else []

    def _mismatch(self) -> str:
        if not self._one_sign:
            return "Shares of both signs need an oracle with signed=True."
        wants, takes = ("losses", "gains") if self._burden else ("gains", "losses")
        return (
            f"Sharing {'a burden' if self._burden else 'chances'} sends the oracle {wants}, but "
            f"it takes only {takes}. Use burden={not self._burden}, or an oracle with signed=True."
        )

    def _report(self, worst: float) -> None:
        if self._callback is not None:
            self._callback(FairProgress(worst + 0.0, self.calls, perf_counter() - self._started))
