"""Leximin by column generation in exact arithmetic, for shares of very different sizes.

In floating point, a person held at a level may fall below it by the LP's tolerance. Where shares
differ by a factor of 1e5, what that frees can change a later level entirely. So this simplex
method works on fractions, with a row for each person and one for the weights:

    the rises of the person's level + their surplus = their amount,    the weights add up to 1.
"""

from collections.abc import Callable
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from metaround.arrays import Vector
from metaround.clock import OutOfTimeError, time_left
from metaround.mixture import Mixture

MOST_PEOPLE = 24
"""The time grows as the sixth power of the people. This many take a few seconds."""

FAINT = 1e-3
"""Against a largest share of 1, one this small can be lost in the errors that levels pass on."""

_exact: Callable[[Any], Any] = np.frompyfunc(Fraction, 1, 1)


class _Simplex:
    """The revised simplex method. Row i of `inverse` and `values` is that of ``basis[i]``."""

    def __init__(self, sides: Any) -> None:
        self.inverse, self.values = _exact(np.eye(len(sides))), sides
        self.columns: list[Any] = list(self.inverse.copy())
        self.basis = list(range(len(sides)))

    def add(self, column: Any) -> int:
        self.columns.append(column)
        return len(self.columns) - 1

    def maximize(self, goal: int) -> Any:
        """Make variable `goal` as large as the columns allow, and return the rows' prices."""
        while time_left() > 0:
            if goal not in self.basis:
                self._enter(goal)
            prices = self.inverse[self.basis.index(goal)]
            # The first column that helps, by Bland's rule, so that no basis comes twice.
            helpful = (j for j, column in enumerate(self.columns) if _dot(prices, column) < 0)
            if (entering := next(helpful, None)) is None:
                return prices
            self._enter(entering)
        raise OutOfTimeError

    def _enter(self, j: int) -> None:
        column = _dot(self.inverse, self.columns[j])
        limiting = np.flatnonzero(column > 0)
        i = min(limiting, key=lambda row: (self.values[row] / column[row], self.basis[row]))
        self.inverse[i], self.values[i] = self.inverse[i] / column[i], self.values[i] / column[i]
        for row in np.flatnonzero(column):
            if row != i:
                self.inverse[row] -= column[row] * self.inverse[i]
                self.values[row] -= column[row] * self.values[i]
        self.basis[i] = j


def _dot(rows: Any, column: Any) -> Any:
    """``rows @ column``, without the work for the zeros of `column`."""
    used = np.flatnonzero(column)
    return rows[..., used] @ column[used]


def _as_meant(ratio: float) -> Fraction:
    """The simple fraction that `ratio` is but for rounding, so that 0.1 + 0.2 ties with 0.3."""
    for most in (10**2, 10**4, 10**6):
        simple = Fraction(ratio).limit_denominator(most)
        if abs(float(simple) - ratio) <= 1e-15 * abs(ratio):
            return simple
    return Fraction(ratio)


def _exact_amounts(amounts: csr_array) -> Callable[[Vector], Any]:
    """A function from a whole solution to what each person gets, in units of the least amount."""
    least = np.minimum.reduceat(np.abs(amounts.data), amounts.indptr[:-1])
    as_meant = np.frompyfunc(cache(_as_meant), 1, 1)
    units = as_meant(least / least.min())

    def gets(solution: Vector) -> Any:
        used = np.flatnonzero(solution)
        ratios = as_meant(amounts[:, used].toarray() / least[:, np.newaxis])
        return units * (ratios @ _exact(solution[used]))

    return gets


def exactly_fairest(
    amounts: csr_array,
    known: csr_array,
    ask: Callable[[Vector], Vector],
    *,
    leximin: bool,
    skip_zero: bool,
) -> Mixture:
    """Solutions and weights, starting from the `known` solutions. `ask` is an exact minimiser.

    Everyone has some amount. The weight that the basis leaves over belongs to the first solution.
    """
    people, gets = amounts.shape[0], _exact_amounts(amounts)
    first, *others = known.toarray()
    base = gets(first)
    level = base.min()
    simplex = _Simplex(_exact(np.append(base - level, 1)))
    solutions = {people: first}
    for solution in others:
        solutions[simplex.add(np.append(base - gets(solution), 1))] = solution

    free = np.ones(people, np.bool_)
    while free.any():
        rise = simplex.add(_exact(np.append(free, 0.0)))
        while True:
            prices = simplex.maximize(rise)
            solution = ask(0.0 - (prices[:-1] / prices[:-1].max()).astype(np.float64) @ amounts)
            if time_left() <= 0:  # The answer may then not be the best.
                raise OutOfTimeError
            column = np.append(base - gets(solution), 1)
            if _dot(prices, column) >= 0:
                break
            solutions[simplex.add(column)] = solution
        # From now on the rise counts from where it is, so that it cannot be undone.
        row = simplex.basis.index(rise)
        level, simplex.values[row] = level + simplex.values[row], Fraction(0)
        free &= prices[:-1] == 0
        if not leximin and not (skip_zero and level == 0):
            break
    weights = dict(zip(simplex.basis, simplex.values, strict=True))
    drawn = [j for j in solutions if weights.get(j, 0) > 0]
    chances = np.array([float(weights[j]) for j in drawn])
    return Mixture(csr_array([solutions[j] for j in drawn]), chances)
