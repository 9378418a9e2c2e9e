"""Which way `fair` takes to the fairest lottery, and what it has proven at the end.

1. If the problem has `kinds` of interchangeable people, choose only how many of each to take.
2. If it has a `decomposer`, find the fairest point of the relaxation, and decompose that.
3. If it is an integer program, aim at that point with a search.
4. Failing that, generate solutions with the oracles.
5. Give twins the same chances, and find out who is unreachable.
"""

from contextlib import suppress

import numpy as np
from scipy.sparse import csr_array, diags_array, eye_array

from metaround.arrays import Indices, Mask
from metaround.clock import OutOfTimeError, time_budget, time_left
from metaround.errors import MetaroundError
from metaround.mixture import Mixture
from metaround.problem import Kinds, OracleLike, Problem, ProblemOracle
from metaround.rounding.decompose.direct import CutShortError, decompose_directly
from metaround.rounding.decompose.seating import seat
from metaround.rounding.leximin.aiming import aim_for
from metaround.rounding.leximin.fairest_point import fairest_point
from metaround.rounding.leximin.interchange import can_pool, evened, twins_of
from metaround.rounding.leximin.oracles import usable_oracles
from metaround.rounding.leximin.pricing import FairSearch
from metaround.rounding.leximin.rational import FAINT, MOST_PEOPLE, exactly_fairest
from metaround.rounding.leximin.reach import never_included
from metaround.rounding.leximin.stand_in import solves_the_program
from metaround.rounding.leximin.twins import distinct_rows
from metaround.rounding.run import Run
from metaround.solvers.highs import UnboundedError

_FOR_THE_POINT = 0.85
"""The part of the time for finding the fairest point. The rest turns it into a lottery."""

_AFTER_CTRL_C = 0.4
"""Seconds for turning the point so far into a lottery."""


class FairStrategy:
    """Finds fair chances. Without `shares`, the people are the coordinates.

    Afterwards, `exact` says whether the last oracle that it relied on was exact.
    """

    def __init__(
        self,
        problem: Problem,
        shares: csr_array | None,
        burden: bool,
        oracle: str | OracleLike | None,
        run: Run,
    ) -> None:
        self._problem, self._shares, self._burden, self._run = problem, shares, burden, run
        self._given = None if oracle is None else problem.oracle(oracle)
        # A function of the user's may keep to some of the solutions, and so tell twins apart.
        self._any_solution = (
            self._given is None or isinstance(oracle, str) or solves_the_program(self._given)
        )
        self._gives = eye_array(problem.n, format="csr") if shares is None else shares
        self._one_sign = bool((self._gives.data >= 0).all())
        self._plain = self._one_sign and problem.nonnegative  # Nobody can get less than nothing.
        self._skip_zero = self._plain and not burden  # The unreachable are not the worst off.
        self._sign = (1.0 if burden else -1.0) * self._one_sign  # Of the oracle's losses.
        self._unreached: Mask | None = None  # By the oracles, where they were asked.
        self._precise = True  # Whether the LPs kept each level clear of rounding.
        self.exact = True

    def solve(self, *, leximin: bool) -> tuple[Mixture, Indices]:
        """The lottery, and those who are unreachable."""
        kinds = self._problem.kinds
        if kinds is not None and self._shares is None and self._given is None:
            found = self._by_kind(kinds, leximin)
        else:
            found = self._fairest_and_even(leximin)
        return found, np.flatnonzero(self._unreachable(found))

    def _by_kind(self, kinds: Kinds, leximin: bool) -> Mixture:
        """Choose how many of each kind to take, and then share those seats equally."""
        each = diags_array(1 / np.bincount(kinds.of), format="csr")
        # The leximin point is cheap to find here, and lies deeper among the solutions.
        return self._seated(self._fairest(kinds.counts, each, leximin=leximin, deep=True), kinds.of)

    def _by_twins(self, alike: Indices, leximin: bool) -> Mixture:
        """Be fair to each group of twins as a whole, and then share its seats equally."""
        _, group, sizes = np.unique(alike, return_inverse=True, return_counts=True)
        members = csr_array((np.ones(len(group)), (group, np.arange(len(group)))))
        each = diags_array(1 / sizes, format="csr") @ members
        found = self._fairest(self._problem, each, leximin=leximin, alike=alike)
        return self._seated(Mixture(found.solutions @ members.T, found.weights), group)

    def _seated(self, counts: Mixture, kind_of: Indices) -> Mixture:
        run = self._run
        self._unreached = None  # It was of kinds, not of people.
        try:
            with time_budget(0.0 if run.stopped == "interrupted" else None):
                return seat(counts, kind_of, np.ones(len(kind_of)))
        except CutShortError as error:
            if not run.is_cut_short:
                run.stopped = error.stopped
            return error.mixture

    def _fairest_and_even(self, leximin: bool) -> Mixture:
        problem, run = self._problem, self._run
        twins = twins_of(problem, self._shares) if self._any_solution else None
        alike = None if twins is None else twins.alike
        if twins is not None and self._shares is None and can_pool(problem, twins):
            return self._by_twins(twins.alike, leximin)
        found = self._fairest(problem, self._gives, leximin=leximin, alike=alike)
        with run.may_be_cut_short():
            if not run.is_cut_short and self.exact and self._shares is not None:
                found = self._refined(found, leximin)
            if run.is_cut_short or twins is None:
                return found
            so_far, run.stopped = run.stopped, "converged"
            even = evened(problem, found, twins, run)
            if even is None and not leximin:  # Leximin chances are unique, so twins fare alike.
                even = self._fairest_and_even(leximin=True)
            if run.stopped == "converged":
                run.stopped = so_far
                return even or found
        return found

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
            gets = amounts @ found.mean
            worst = gets[gets != 0].min(initial=np.inf)
            if abs(worst) < faint / 10 or not self._precise:
                self._run.stopped = "stalled"
            return found
        ask = self._run.counting(oracles[-1].checked())
        known = found.solutions[: amounts.shape[0] + 1]
        return exactly_fairest(amounts, known, ask, leximin=leximin, skip_zero=self._skip_zero)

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
        if problem.decomposer and self._given is None and (polytope := problem.polytope):
            try:
                with time_budget(_FOR_THE_POINT * time_left()):
                    point, stopped, self._precise = fairest_point(
                        amounts, polytope, leximin=leximin or deep, skip_zero=skip_zero, alike=alike
                    )
                with time_budget(_AFTER_CTRL_C if stopped == "interrupted" else None):
                    found = decompose_directly(problem.decomposer, point, self._run)
            except OutOfTimeError:
                found, stopped = None, "time_limit"  # The oracle may still give some solutions.
            if found is not None:
                if stopped != "converged":
                    self._run.stopped = stopped
                return found
            if stopped == "interrupted":
                raise KeyboardInterrupt
            if stopped == "converged":
                ceiling = float((amounts @ point).min())

        oracles = self._oracles(problem, self._sign)
        if not oracles:
            raise MetaroundError(self._mismatch())
        self.exact = oracles[-1].exact
        aim = None
        if problem.decomposer is None:
            aim = aim_for(
                amounts, oracles, self._run, leximin=leximin, skip_zero=skip_zero, alike=alike
            )
        if aim is not None and (aim.pursue(unit) or self._run.is_cut_short):
            return aim.lottery()
        search = FairSearch(amounts, oracles, self._run, unit)
        if aim is not None:
            search.offer(aim.lottery().solutions)
        found = search.solve(leximin=leximin, skip_zero=skip_zero, ceiling=ceiling)
        self._unreached, self._precise = search.unreached, search.precise
        return found

    def _unreachable(self, found: Mixture) -> Mask:
        """To get nothing from the lottery is not enough: no solution may give them anything."""
        run = self._run
        never: Mask = np.diff(self._gives.indptr) == 0
        if not self._plain:
            return never
        left = self._gives @ found.mean == 0
        if self._unreached is not None and self.exact:
            never = self._unreached
        elif (left & ~never).any() and run.stopped != "interrupted":
            # Someone who is spared a burden could bear any amount of it.
            with run.may_be_cut_short(), suppress(UnboundedError):
                never = self._never_included(left, never)
        missed = self.exact and not self._burden and (left & ~never).any()
        if missed and run.stopped == "converged":  # Their chance was too small for the LP.
            run.stopped = "stalled"
        return never

    def _never_included(self, left: Mask, otherwise: Mask) -> Mask:
        """A heuristic's word counts only where the problem has no better."""
        oracles = self._oracles(self._problem, -1.0)
        if not any(oracle.exact for oracle in oracles):
            oracles += usable_oracles(self._problem, -1.0)
        checked = [self._run.counting(oracle.checked()) for oracle in oracles]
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
