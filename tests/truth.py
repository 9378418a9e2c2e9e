"""Small covers, and their best lotteries by listing every solution."""

from itertools import product

import numpy as np
from hypothesis import strategies as st
from scipy.optimize import linprog


def solutions_of(matrix, sign=1):
    """Every cover of the rows or, for `sign` -1, every packing."""
    vectors = np.array(list(product((0.0, 1.0), repeat=matrix.shape[1])))
    return vectors[(sign * (vectors @ matrix.T - 1) >= 0).all(axis=1)]


def best_beta(solutions, x, sign=1):
    """The least beta with mean <= beta * x or, for `sign` -1, the largest with >=."""
    k = len(solutions)
    result = linprog(
        np.append(np.zeros(k), sign),
        A_ub=sign * np.column_stack([solutions.T, -x]),
        b_ub=np.zeros(len(x)),
        A_eq=[np.append(np.ones(k), 0)],
        b_eq=[1],
    )
    return result.x[-1]


def listed_oracle(solutions):
    return lambda loss: solutions[np.argmin(solutions @ loss)]


def random_matrix(rng, items, sets, per_item):
    return np.array([rng.permutation(sets) < per_item for _ in range(items)]).astype(float)


def point_in(rng, matrix, sign=1):
    """A point that meets every row, one of them exactly."""
    x = rng.uniform(0.3, 1, matrix.shape[1])
    return np.minimum(x / (sign * (sign * matrix @ x).min()), 1.0)


@st.composite
def instances(draw, sign=1):
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    matrix = random_matrix(rng, draw(st.integers(1, 12)), draw(st.integers(3, 9)), 2)
    return matrix, point_in(rng, matrix, sign)
