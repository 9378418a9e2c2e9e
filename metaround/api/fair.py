"""`fair`: the lottery that does best by the worst off."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np
from scipy.sparse import csr_array, diags_array, eye_array

from metaround.api.exact import usable_oracles
from metaround.api.shares import require_resolved, shares_of
from metaround.arrays import Indices
from metaround.clock import OutOfTimeError, time_budget, time_left
from metaround.coordinates import Form
from metaround.errors import MetaroundError, require_choice, require_number
from metaround.lottery import Lottery
from metaround.lottery.fairness import Fairness, Rule
from metaround.oracle import CheckedOracle
from metaround.problem import OracleLike, Problem, ProblemOracle
from metaround.problems.assignment import Assignment
from metaround.problems.quotas import Quotas
from metaround.rounding.exact import Mixture, decompose_directly
from metaround.rounding.fair import FairSearch, fairest_point, out_of_reach


@dataclass(frozen=True)
class FairProgress:
    """What a callback is told: the worst chance so far, and the effort that it took."""

    worst_chance: float
    oracle_calls: int
    seconds: float


def fair(
    problem: Problem,
    rule: Rule = "leximin",
    *,
    shares: Any = None,
    burden: bool | None = None,
    oracle: str | OracleLike | None = None,
    time_limit: float | None = None,
    callback: Callable[[FairProgress], object] | None = None,
) -> Lottery:
    """Find the lottery over the solutions of `problem` that gives the fairest chances.

    "maximin" makes the lowest chance as high as it can be. "leximin" then does the same for the
    next lowest, and so on. With `burden`, being chosen is a duty, and the highest chance is made
    low. Those whom no solution includes do not count; the lottery lists them as `unreachable`.

    The people are the coordinates, unless `shares` says how much each coordinate gives to each
    person: a matrix of people × coordinates, or a dict from each person to their coordinates or
    to a dict of amounts. ``shares="people"`` takes those that the problem itself knows of, such
    as an assignment's rows; where their shares are its costs, `burden` is the default.

    With an exact oracle the result is optimal, to about 1e-7 of the largest share. With any other,
    or when `time_limit` or Ctrl-C ends the run, it is the best found, and ``fairness.proven`` is
    false.

    >>> from metaround import Quotas
    >>> pool = {"ann": {"age": "old"}, "bob": {"age": "old"}, "cat": {"age": "young"}}
    >>> fair(Quotas(pool, 2, {"age": {"old": (0, 1), "young": (0, 2)}})).chances
    {'ann': 0.5, 'bob': 0.5, 'cat': 1.0}
    """
    if not isinstance(problem, Problem):
        raise MetaroundError(
            f"Expected a problem, not {type(problem).__name__}. Wrap a function as "
            "Problem(function, n=..., sense='max')."
        )
    require_choice(rule, ("maximin", "leximin"), "rule")
    if burden not in (None, True, False):
        raise MetaroundError(f"burden is {burden!r}; it must be True or False.")
    if time_limit is not None:
        require_number(time_limit, "time_limit", 0)
    coordinates = problem.coordinates
    people, matrix = (coordinates, None) if shares is None else shares_of(shares, problem)
    own_costs = isinstance(shares, str) and problem.cost is not None and problem.sense == "min"
    burden = own_costs if burden is None else bool(burden)
    if own_costs and burden and isinstance(problem, Assignment) and problem.is_best_empty:
        raise MetaroundError(
            "Places are optional and have costs, so placing nobody would be fairest. Give gains "
            "instead of costs or ranks, or place everyone."
        )
    gives = eye_array(problem.n, format="csr") if matrix is None else matrix
    with time_budget(time_limit):
        if isinstance(problem, Quotas) and matrix is None and oracle is None:
            # People with the same features are interchangeable, so only counts need choosing.
            each = diags_array(1 / problem.kinds.rules.most, format="csr")
            run = _Run(problem.kinds, each, burden, None, callback)
            found = problem.seated(run.solve(rule, generous=True), np.ones(problem.n))
        else:
            run = _Run(problem, _distinct_rows(gives), burden, oracle, callback)
            found = run.solve(rule, generous=False)
        solutions, weights, stopped = found.heaviest_first()
        unreachable = run.unreachable(problem, gives, found)
    if matrix is not None and stopped == "converged":
        require_resolved(people, matrix, weights @ solutions)
    names = coordinates.names if coordinates.named else None
    as_dict = names is not None and len(coordinates.shape) == 1
    return Lottery(
        weights @ solutions,
        solutions,
        weights,
        coordinates=coordinates,
        form=Form("dict" if as_dict else "array", coordinates.shape, names),
        mode="exact",
        oracle_calls=run.calls,
        stopped=stopped,
        fairness=Fairness(
            rule, burden, people, matrix, unreachable, run.exact and stopped == "converged"
        ),
    )


class _Run:
    """One search for fair chances. The LPs see amounts of at most 1, where more is better."""

    def __init__(
        self,
        problem: Problem,
        shares: csr_array,
        burden: bool,
        oracle: str | OracleLike | None,
        callback: Callable[[FairProgress], object] | None,
    ) -> None:
        self._started = perf_counter()
        self._problem, self._burden, self._callback = problem, burden, callback
        self._given = None if oracle is None else problem.oracle(oracle)
        self._unit = float(np.abs(shares.data).max(initial=0.0) or 1.0) * (-1 if burden else 1)
        self._amounts = shares / self._unit
        self._one_sign = bool((shares.data >= 0).all())
        self._plain = self._one_sign and problem.nonnegative  # Nobody can get less than nothing.
        self._checked: list[CheckedOracle] = []
        self._searched = True
        self.exact = True

    @property
    def calls(self) -> int:
        return sum(oracle.calls for oracle in self._checked)

    def solve(self, rule: Rule, *, generous: bool) -> Mixture:
        """Try the fairest point of the relaxation first, if the problem can decompose one.

        A `generous` run aims at the leximin point under either rule, as that is cheap to find
        and lies deeper among the solutions.
        """
        problem, ceiling, leximin = self._problem, np.inf, rule == "leximin"
        skip_zero = self._plain and not self._burden
        direct = type(problem).decompose is not Problem.decompose and problem.has_relaxation
        if direct and self._given is None and (polytope := problem.relaxation.polytope):
            try:
                point = fairest_point(
                    self._amounts, polytope, leximin=leximin or generous, skip_zero=skip_zero
                )
                if (found := decompose_directly(problem.decompose, point)) is not None:
                    self._searched = found.stopped == "converged"
                    return found
                ceiling = float((self._amounts @ point).min())
            except OutOfTimeError:
                pass  # The oracle may still give one solution.
        oracles = self._oracles(problem, (1.0 if self._burden else -1.0) * self._one_sign)
        if not oracles:
            raise MetaroundError(self._mismatch())
        self.exact, self._checked = oracles[-1].exact, [each.checked() for each in oracles]
        search = FairSearch(self._amounts, self._checked, self._callback and self._report)
        found = search.run(leximin=leximin, skip_zero=skip_zero, ceiling=ceiling)
        self._searched = search.searched
        return found

    def unreachable(self, problem: Problem, shares: csr_array, found: Mixture) -> Indices:
        """Those who get nothing from the lottery, and could get nothing from any solution."""
        without = np.diff(shares.indptr) == 0
        if not self._plain or not self._searched:
            return np.flatnonzero(without)
        left = shares @ (found.weights @ found.solutions) == 0
        if not self._burden or not left.any():
            return np.flatnonzero(left)
        # Someone may be spared a burden that they could bear, so ask for the opposite.
        for oracle in self._oracles(problem, -1.0)[-1:]:
            with suppress(MetaroundError):  # The opposite may be unbounded, or out of time.
                self._checked.append(oracle.checked())
                never = out_of_reach(shares, left, self._checked[-1])
                if (oracle.exact or not self.exact) and time_left() > 0:
                    without = never
        return np.flatnonzero(without)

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

    def _report(self, level: float) -> None:
        if self._callback is not None:
            seconds = perf_counter() - self._started
            self._callback(FairProgress(level * self._unit + 0.0, self.calls, seconds))


def _distinct_rows(shares: csr_array) -> csr_array:
    """People with the same shares always fare alike, so one can stand for them all."""
    first: dict[bytes, int] = {}
    if (np.diff(shares.indptr) == 1).all() and (np.diff(shares.indices) > 0).all():
        return shares
    for i in range(shares.shape[0]):
        span = slice(*shares.indptr[i : i + 2])
        first.setdefault(shares.indices[span].tobytes() + shares.data[span].tobytes(), i)
    return shares[list(first.values())]
