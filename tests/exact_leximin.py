"""Leximin amounts in exact arithmetic, for shares that no floating-point LP can be trusted with."""

from fractions import Fraction

import numpy as np


def exact_leximin(gets):
    """The leximin amounts over mixtures of the rows of `gets`, by the simplex method.

    Each person's row is ``level + surplus - amount = 0``; the last row sums the weights. All
    amounts are first made positive, so that the weights may start at 0.
    """
    gets = np.vectorize(Fraction, otypes=[object])(np.asarray(gets, float))
    (k, people), shift = gets.shape, 1 - gets.min()
    last = np.eye(people + 1, dtype=int)[:, [people]]
    weights = np.vstack([-(gets + shift).T, np.ones((1, k), int)])
    table = np.hstack([last, weights, np.eye(people + 1, dtype=int)]) * Fraction(1)
    surplus = 1 + k + np.arange(people)
    basis, frozen = [*surplus, 1 + k + people], {0}  # Column 0 is the right-hand side.
    while free := [column for column in surplus if column not in frozen]:
        table = np.column_stack([table, table[:, free].sum(axis=1)])  # A rise for all the free.
        gain = np.append(np.zeros(table.shape[1] - 1, int), 1) * Fraction(1)
        while entering := [j for j in np.flatnonzero(gain > 0) if j not in frozen]:
            j = entering[0]
            rows = np.flatnonzero(table[:, j] > 0)
            i = min(rows, key=lambda row: (table[row, 0] / table[row, j], basis[row]))
            pivot = table[i] / table[i, j]
            table, gain = table - np.outer(table[:, j], pivot), gain - gain[j] * pivot
            table[i], basis[i] = pivot, j
        frozen |= set(np.flatnonzero(gain < 0))
    mean = sum(table[i, 0] * gets[j - 1] for i, j in enumerate(basis) if 1 <= j <= k)
    return mean.astype(float)
