"""Treating alike those whom a problem cannot tell apart."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from metaround.arrays import Indices
from metaround.clock import OutOfTimeError, time_left
from metaround.mixture import Mixture
from metaround.problem import Problem
from metaround.rounding.decompose.direct import decompose_directly
from metaround.rounding.decompose.seating import seat
from metaround.rounding.leximin.twins import twin_coordinates
from metaround.rounding.run import Run

_EVEN = 1e-9


class Twins(NamedTuple):
    """``alike[i]`` is the first coordinate that is the same as i to an interchangeable person."""

    alike: Indices
    in_blocks: bool  # Whether they can be swapped only a block at a time. See `Problem.alike`.


def twins_of(problem: Problem, shares: csr_array | None) -> Twins:
    """Without `shares`, the people are the coordinates."""
    if (alike := problem.alike(shares)) is not None:
        return Twins(alike, in_blocks=True)
    polytope = problem.polytope
    if polytope is None or not problem.tests_solutions:
        return Twins(np.arange(problem.n), in_blocks=False)
    return Twins(twin_coordinates(polytope, shares), in_blocks=False)


def can_pool(problem: Problem, twins: Twins) -> bool:
    """Whether there are twins, and any of them can take another's place in a 0/1 solution."""
    program, n = problem.program, problem.n
    if program is None or twins.in_blocks or (twins.alike == np.arange(n)).all():
        return False
    is_binary = program.integer[:n] & (program.lower[:n] >= 0) & (program.upper[:n] <= 1)
    return bool(is_binary.all())


def evened(problem: Problem, found: Mixture, twins: Twins, run: Run) -> Mixture | None:
    """`found`, with each group of `twins` sharing its total equally, if it can."""
    _, group, sizes = np.unique(twins.alike, return_inverse=True, return_counts=True)
    mean = found.mean
    even = (np.bincount(group, mean) / sizes)[group]
    if np.abs(even - mean).max() <= _EVEN:
        return found
    if twins.in_blocks:
        return decompose_directly(problem.decomposer, even, run)
    if (found.solutions.data != 1).any():
        return None
    counts = found.solutions @ csr_array((np.ones(problem.n), (np.arange(problem.n), group)))
    seated = seat(Mixture(counts, found.weights), group, np.ones(problem.n))
    for k in range(len(seated.weights)):  # A test may know more than the constraints do.
        if time_left() <= 0:
            raise OutOfTimeError
        if problem.fault(seated.solution(k)):
            return None
    return seated
