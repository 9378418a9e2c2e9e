"""Programs with an entropy term and linear constraints.

They go to Clarabel directly, since cvxpy would take longer to restate a small program than the
solver takes to solve it.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array

from metaround.arrays import Vector
from metaround.solvers.clarabel import exponential_cones, is_solved, linear_cones, solve_cones


class Constraints(NamedTuple):
    """``rows @ z`` on the left, and `sides` on the right."""

    rows: Vector
    sides: Vector


class EntropyProgram(NamedTuple):
    """Minimise ``cost @ z + weight * Σ d_i ln d_i``, where ``d = units * z[:len(units)]``."""

    cost: Vector
    weight: float
    units: Vector
    equal: Constraints
    at_most: Constraints


class Optimum(NamedTuple):
    z: Vector
    objective: float
    multipliers: Vector  # Of the constraints `at_most`.


def least_entropy(program: EntropyProgram) -> Optimum | None:
    """The optimum, or None if the program is infeasible or the solver fails.

    Clarabel's variables are z and then t, with t_i ≥ d_i ln d_i. That bound says that the triple
    (-t_i, d_i, 1) lies in the exponential cone. So ``sides - matrix @ (z, t)`` has, in order, the
    slack of each equation, the slack of each inequality, and a triple for each i.
    """
    cost, weight, units, equal, at_most = program
    linear = np.vstack([equal.rows, at_most.rows])
    n, variables = len(units), len(cost) + len(units)
    z_columns, t_columns = np.arange(n), len(cost) + np.arange(n)
    triples = len(linear) + 3 * np.arange(n)  # The row in which each starts.
    linear_rows, linear_columns = np.nonzero(linear)
    parts = [  # The rows, columns and entries of the matrix.
        (linear_rows, linear_columns, linear[linear_rows, linear_columns]),
        (triples, t_columns, np.ones(n)),  # -t_i
        (triples + 1, z_columns, -units),  # d_i
    ]
    rows, columns, entries = map(np.concatenate, zip(*parts, strict=True))
    sides = np.concatenate([equal.sides, at_most.sides, np.tile([0.0, 0.0, 1.0], n)])
    solution = solve_cones(
        csc_array((variables, variables)),
        np.append(cost, np.full(n, weight)),
        csc_array((entries, (rows, columns)), shape=(len(sides), variables)),
        sides,
        [*linear_cones(len(equal.sides), len(at_most.sides)), *exponential_cones(n)],
    )
    if not is_solved(solution):
        return None
    multipliers = np.array(solution.z[len(equal.sides) : len(linear)])
    return Optimum(np.array(solution.x[: len(cost)]), solution.obj_val, multipliers)
