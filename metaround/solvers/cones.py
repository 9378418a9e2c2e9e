"""Cones as cvxpy lays them out for Clarabel, and the test that a vector lies in them."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from functools import partial
from itertools import pairwise
from math import isqrt
from typing import Any, NamedTuple

import numpy as np
from cvxpy.reductions.solvers.conic_solvers.clarabel_conif import CLARABEL, dims_to_solver_cones

from metaround.arrays import Vector


class ConeFormat(CLARABEL):  # type: ignore[misc]
    """Has cvxpy write Clarabel's matrices, even for a model with integer variables."""

    MIP_CAPABLE = True
    MI_SUPPORTED_CONSTRAINTS = CLARABEL.SUPPORTED_CONSTRAINTS

    def name(self) -> str:
        return "METAROUND"


class _Curved(NamedTuple):
    """A cone that is not linear: a direction into its interior, and its test."""

    inward: Sequence[float]
    holds: Callable[[Vector], Any]


class Cones:
    """A product of cones over consecutive rows: `equations`, other `linear` rows, then the rest."""

    def __init__(self, dims: Any) -> None:
        self._dims = dims
        self.equations, self.linear = int(dims.zero), int(dims.zero + dims.nonneg)
        self._curved = list(_curved_cones(dims))
        lengths = np.array([1] * self.linear + [len(cone.inward) for cone in self._curved], int)
        self._starts, self._lengths = np.cumsum(lengths) - lengths, lengths
        self.inward = np.concatenate([np.ones(self.linear), *(c.inward for c in self._curved)])

    def with_linear(self, equations: int, inequalities: int) -> "Cones":
        """The same cones, with so many more linear rows."""
        dims = copy(self._dims)
        dims.zero, dims.nonneg = dims.zero + equations, dims.nonneg + inequalities
        return Cones(dims)

    def curved(self) -> list[Any]:
        """Clarabel's cones for the rows after the linear ones."""
        linear = (self.equations > 0) + (self.linear > self.equations)
        return list(dims_to_solver_cones(self._dims))[linear:]

    def norms(self) -> Iterator[tuple[int, int]]:
        """The first row and the end of each second-order cone."""
        ends = self.linear + np.cumsum([0, *self._dims.soc])
        return pairwise(ends.tolist())

    def largest(self, values: Vector) -> Vector:
        """For each row, the largest of `values` among the rows of its cone."""
        return np.repeat(np.maximum.reduceat(values, self._starts), self._lengths)

    def first_broken(self, slack: Vector, allowed: Vector) -> int | None:
        """The first row of a cone that `slack` misses by more than is `allowed`, if any."""
        eased = slack + allowed * self.inward
        broken = eased[: self.linear] < 0
        broken[: self.equations] |= (slack > allowed)[: self.equations]
        if broken.any():
            return int(broken.argmax())
        for start, cone in zip(self._starts[self.linear :].tolist(), self._curved, strict=True):
            if not cone.holds(eased[start : start + len(cone.inward)]):
                return int(start)
        return None


def _curved_cones(dims: Any) -> Iterator[_Curved]:
    for length in dims.soc:
        yield _Curved(np.eye(1, length)[0].tolist(), _in_second_order)
    for side in dims.psd:
        yield _Curved(np.eye(side)[np.tril_indices(side)].tolist(), _in_semidefinite)
    for _ in range(dims.exp):
        yield _Curved((-1, 1, 1), _in_exponential)
    for powers in (*((power, 1 - power) for power in dims.p3d), *dims.pnd):
        yield _Curved([1] * len(powers) + [0], partial(_in_power, np.array(powers)))


def _in_second_order(s: Vector) -> Any:
    return np.linalg.norm(s[1:]) <= s[0]


def _in_semidefinite(s: Vector) -> Any:
    """`s` is a triangle, with the entries off the diagonal times the root of 2."""
    side = isqrt(2 * len(s))
    matrix = np.zeros((side, side))
    matrix[np.tril_indices(side)] = s
    return np.linalg.eigvalsh(np.where(np.eye(side), matrix, matrix / np.sqrt(2)))[0] >= 0


def _in_exponential(s: Vector) -> Any:
    x, y, z = s
    return y > 0 and z > 0 and x <= y * (np.log(z) - np.log(y))


def _in_power(powers: Vector, s: Vector) -> Any:
    return s[:-1].min() >= 0 and np.prod(s[:-1] ** powers) >= abs(s[-1])
