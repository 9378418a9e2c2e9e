"""Treating alike those whom a problem cannot tell apart."""

import numpy as np
from scipy.sparse import csr_array

from metaround.arrays import Indices
from metaround.clock import OutOfTimeError, time_left
from metaround.mixture import Mixture as Plain
from metaround.problem import Problem
from metaround.problems.assignment import Assignment
from metaround.problems.quotas.seating import seat
from metaround.rounding.decompose import Mixture, decompose_directly
from metaround.rounding.leximin.twins import twin_blocks, twin_coordinates

_EVEN = 1e-9


def alike_coordinates(problem: Problem, shares: csr_array | None) -> Indices:
    """For each coordinate, the first that stands for the same thing to an interchangeable person.

    Without `shares`, the people are the coordinates.
    """
    if isinstance(problem, Assignment):
        rows = twin_blocks(csr_array(problem.allowed.astype(np.float64)), shares)
        return np.arange(problem.n).reshape(problem.allowed.shape)[rows].ravel()
    polytope = problem.relaxation.polytope if problem.has_relaxation else None
    if polytope is None or not problem.tests_solutions:
        return np.arange(problem.n)
    return twin_coordinates(polytope, shares)


def evened(problem: Problem, found: Mixture, alike: Indices) -> Mixture | None:
    """`found`, with each group of `alike` coordinates sharing its total equally, if it can."""
    _, group, sizes = np.unique(alike, return_inverse=True, return_counts=True)
    mean = found.weights @ found.solutions
    even = (np.bincount(group, mean) / sizes)[group]
    if np.abs(even - mean).max() <= _EVEN:
        return found
    if isinstance(problem, Assignment):
        return decompose_directly(problem.decomposer, even)
    if (found.solutions.data != 1).any():
        return None
    counts = found.solutions @ csr_array((np.ones(problem.n), (np.arange(problem.n), group)))
    members = np.split(np.argsort(group, kind="stable"), np.cumsum(sizes)[:-1])
    solutions, weights = seat(Plain(counts, found.weights), members, np.ones(problem.n))
    for row in range(len(weights)):  # A test of solutions may know more than the constraints do.
        if time_left() <= 0:
            raise OutOfTimeError
        if problem.fault(solutions[[row]].toarray()[0]):
            return None
    return Mixture(solutions, weights)
