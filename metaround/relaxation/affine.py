"""The coefficients of linear cvxpy expressions, in a small part of the time of a whole model."""

from collections.abc import Callable, Iterator
from typing import Any

import cvxpy as cp
import numpy as np
from cvxpy.atoms.affine.add_expr import AddExpression
from cvxpy.atoms.affine.binary_operators import MulExpression
from cvxpy.atoms.affine.index import index, special_index
from cvxpy.atoms.affine.sum import Sum
from cvxpy.atoms.affine.unary_operators import NegExpression
from scipy.sparse import coo_array, csr_array, issparse

from metaround.arrays import Indices, Vector

Columns = Callable[[Any], Indices]
"""From a cvxpy variable to the column of each of its entries, in the variable's shape."""

_SELECTIONS = (index, special_index, cp.reshape)


def rows_of(expression: Any, columns: Columns, width: int) -> tuple[csr_array, Vector]:
    """The matrix and constants with which the flat `expression` is ``matrix @ z + constants``."""
    leaves = expression.variables()
    if not leaves:
        return csr_array((expression.size, width)), _value(expression).ravel()
    # Stand-ins take the value 0, as other threads may be using the user's own variables.
    stand_ins = {id(leaf): cp.Variable(leaf.shape, value=np.zeros(leaf.shape)) for leaf in leaves}
    at_zero = expression.tree_copy(stand_ins)
    gradients = at_zero.grad
    # cvxpy numbers entries down the columns.
    rows = np.arange(expression.size).reshape(expression.shape).ravel(order="F")
    matrix = csr_array((expression.size, width))
    for leaf in leaves:
        gradient = gradients[stand_ins[id(leaf)]]
        part = coo_array(np.atleast_2d(gradient) if np.ndim(gradient) < 2 else gradient)
        places = rows[part.col], columns(leaf).ravel(order="F")[part.row]
        matrix += csr_array((part.data, places), shape=matrix.shape)
    return matrix, _value(at_zero).ravel()


def row_of(expression: Any, columns: Columns, width: int) -> tuple[Vector, float]:
    """As `rows_of`, for one entry. The usual sums are read directly, which is far quicker."""
    row, constant = np.zeros(width), 0.0
    waiting = [(expression, np.ones(expression.shape))]  # The row is the sum of weights · part.
    while waiting:
        part, weights = waiting.pop()
        if isinstance(part, cp.Variable):
            np.add.at(row, columns(part), weights)
        elif isinstance(part, _SELECTIONS) and isinstance(leaf := part.args[0], cp.Variable):
            selected = np.asarray(part.numeric([columns(leaf)]), dtype=np.int64)
            np.add.at(row, selected.ravel(), weights.ravel())
        elif part.is_constant():
            constant += float(np.sum(weights * _value(part)))
        elif terms := list(_terms(part, weights)):
            waiting += terms
        else:
            matrix, constants = rows_of(part, columns, width)
            row += weights.ravel() @ matrix
            constant += float(weights.ravel() @ constants)
    return row, constant


def _terms(part: Any, weights: Vector) -> Iterator[tuple[Any, Vector]]:
    """The arguments of `part` with their weights, if it is a plain sum or product."""
    arguments = part.args
    alike = all(argument.shape == arguments[0].shape for argument in arguments)
    if isinstance(part, AddExpression) and alike:
        yield from ((argument, weights) for argument in arguments)
    elif isinstance(part, NegExpression):
        yield arguments[0], -weights
    elif isinstance(part, Sum) and part.size == 1:
        yield arguments[0], np.full(arguments[0].shape, weights.item())
    elif isinstance(part, MulExpression) and alike:
        factor, other = arguments if arguments[0].is_constant() else arguments[::-1]
        if isinstance(part, cp.multiply) or other.ndim <= 1:
            yield other, weights * _value(factor)


def _value(expression: Any) -> Vector:
    value = expression.value
    dense = value.toarray() if issparse(value) else value
    return np.asarray(dense, dtype=np.float64).reshape(expression.shape)
