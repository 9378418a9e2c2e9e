"""From the cvxpy constraints that a user's `separate` returns to rows over the coordinates."""

import os
from collections.abc import Sequence
from typing import Any

import cvxpy as cp
import numpy as np
from cvxpy.constraints import Equality, Inequality, NonNeg, NonPos, Zero
from scipy.sparse import csr_array, diags_array, vstack

from metaround.arrays import Indices, Vector
from metaround.errors import MetaroundError
from metaround.polytope import Polytope
from metaround.relaxation.affine import row_of, rows_of
from metaround.relaxation.extract import in_short

_ROUNDING = 1e-11


class CutReader:
    """Reads linear constraints on the variables from which the expression `variable` is made.

    The entries of those variables are z, and the coordinates are ``matrix @ z + constants``.
    """

    def __init__(self, variable: Any) -> None:
        self._leaves = variable.variables()
        self._ids, self._process = [leaf.id for leaf in self._leaves], os.getpid()
        self._places, self._width = list[Indices](), 0
        for leaf in self._leaves:
            places = self._width + np.arange(leaf.size).reshape(leaf.shape)
            if leaf.ndim == 2 and leaf.is_symmetric():
                places = np.minimum(places, places.T)
            self._places.append(places)
            self._width += leaf.size
        self._matrix, self._constants = rows_of(variable, self._columns, self._width)
        squares = self._matrix.power(2).sum(axis=0)
        # This undoes the matrix where each coordinate is a multiple of one entry, as is usual.
        self._back = csr_array(diags_array(1 / np.where(squares, squares, 1.0)) @ self._matrix.T)
        self._is_plain = isinstance(variable, cp.Variable) and bool((squares == 1).all())

    def read(self, constraints: Sequence[Any]) -> Polytope:
        """The points that meet `constraints`. The name of each row is its constraint."""
        blocks, constants, sides, owners = [], [], [], []
        for constraint in constraints:
            side = _sides(constraint)
            block, constant = self._rows(constraint)
            blocks.append(block)
            constants.append(constant)
            sides += [side] * len(constant)
            owners += [constraint] * len(constant)
        rows, shift = vstack(blocks, format="csr"), np.concatenate(constants)
        if not self._is_plain:
            rows = self._over_coordinates(rows, owners)
            shift -= rows @ self._constants
        lower, upper = np.reshape(sides, (-1, 2)).T - shift
        return Polytope.of(
            rows, lower, upper, lower=-np.inf, upper=np.inf, integer=False, row_names=owners
        )

    def _rows(self, constraint: Any) -> tuple[csr_array, Vector]:
        expression = constraint.expr
        if expression.size == 1:
            row, constant = row_of(expression, self._columns, self._width)
            (used,) = row.nonzero()
            block = csr_array((row[used], used, [0, len(used)]), shape=(1, self._width))
            constants = np.array([constant])
        else:
            block, constants = rows_of(expression, self._columns, self._width)
        if not (np.isfinite(block.data).all() and np.isfinite(constants).all()):
            raise _refusal(constraint, "has a number that is not finite")
        return block, constants

    def _over_coordinates(self, rows: csr_array, owners: list[Any]) -> csr_array:
        """The rows that say of the coordinates what `rows` say of z."""
        from scipy.sparse.linalg import lsqr

        found = rows @ self._back
        allowed = _ROUNDING * abs(rows).sum(axis=1)
        (missed,) = np.nonzero(abs(found @ self._matrix - rows).sum(axis=1) > allowed)
        if len(missed):
            found = found.tolil()
        for i in missed.tolist():
            row = rows[[i]].toarray()[0]
            solved = lsqr(self._matrix.T, row, atol=0, btol=0, conlim=0, iter_lim=10_000)[0]
            solved[np.abs(solved) < 1e-14 * np.abs(solved).max()] = 0.0
            if np.abs(solved @ self._matrix - row).sum() > allowed[i]:
                raise _refusal(owners[i], "holds entries that are not coordinates")
            found[[i]] = solved
        return csr_array(found)

    def _columns(self, leaf: Any) -> Indices:
        matches = [k for k, own in enumerate(self._leaves) if own is leaf]
        if not matches and os.getpid() == self._process:  # This may be a copy of the reader.
            matches = [k for k, number in enumerate(self._ids) if number == leaf.id]
        elif not matches:  # A worker imports the user's module, which makes its variables anew.
            matches = [k for k, own in enumerate(self._leaves) if _look(own) == _look(leaf)]
        if len(matches) > 1:
            raise MetaroundError(
                "A worker cannot tell the variables in separate's constraints apart. "
                "Give each its own name, as in cp.Variable(3, name='a')."
            )
        if not matches:
            raise MetaroundError(
                f"separate returned a constraint on the variable {leaf.name()}, which is not among "
                "the coordinates. Use only the variable that the Relaxation was given."
            )
        return self._places[matches[0]]


def _look(leaf: Any) -> tuple[Any, str | None]:
    """A variable's shape, and its name if the user chose one."""
    return leaf.shape, None if leaf.name() == f"var{leaf.id}" else leaf.name()


def _sides(constraint: Any) -> tuple[float, float]:
    """The least and the most that the constraint's expression may be."""
    if not isinstance(constraint, cp.Constraint):
        is_truth = isinstance(constraint, bool | np.bool_)
        hint = " Write it with the cvxpy variable, not with the point." if is_truth else ""
        raise MetaroundError(f"separate returned {constraint!r:.60}, not a cvxpy constraint.{hint}")
    linear = isinstance(constraint, Inequality | NonPos | NonNeg | Equality | Zero)
    if not linear or not constraint.expr.is_affine() or constraint.expr.is_complex():
        raise _refusal(constraint, "is not linear. Return a plane that cuts the point off instead")
    if any(parameter.value is None for parameter in constraint.parameters()):
        raise _refusal(constraint, "has a parameter without a value")
    if isinstance(constraint, Equality | Zero):
        return 0.0, 0.0
    return (0.0, np.inf) if isinstance(constraint, NonNeg) else (-np.inf, 0.0)


def _refusal(constraint: Any, fault: str) -> MetaroundError:
    return MetaroundError(f"separate returned {in_short(constraint)}, which {fault}.")
