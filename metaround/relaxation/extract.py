"""From a cvxpy model to a polytope, once."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import cvxpy as cp
import numpy as np
from scipy.sparse import csc_array, vstack

from metaround.arrays import Indices, Vector
from metaround.errors import MetaroundError
from metaround.limits import MAX_COORDINATES, require_at_most
from metaround.polytope import Polytope
from metaround.relaxation.restated import restated


class Matrices(NamedTuple):
    """cvxpy's matrices; `order` lists their columns, those of the user's entries first."""

    data: dict[str, Any]
    order: Indices
    row_names: list[str]


def matrices_of(variable: Any, constraints: Sequence[Any], solver: Any) -> Matrices | None:
    """The model in the form that `solver` takes, or None if it does not take this model."""
    if not isinstance(variable, cp.Expression) or not variable.variables():
        raise MetaroundError(f"Expected a cvxpy Variable, not {type(variable).__name__}.")
    require_at_most(variable.size, MAX_COORDINATES, "Coordinates")
    if not variable.is_affine() or variable.is_complex():
        raise MetaroundError(f"{in_short(variable)} is neither a real Variable nor linear in any.")
    for k, constraint in enumerate(constraints, 1):
        if not isinstance(constraint, cp.Constraint):
            raise MetaroundError(f"Constraint {k} is {constraint!r}, not a cvxpy constraint.")
        if not constraint.is_dcp():
            raise MetaroundError(
                f"Constraint {k}, {in_short(constraint)}, is not convex by cvxpy's rules."
            )
    # cvxpy moves entries about and adds its own. A distinct cost on each of ours finds them again.
    # No ordinary factor turns one of these costs into another.
    distinct_costs = np.arange(variable.size) + np.pi
    entries = cp.vec(variable, order="C")
    model = cp.Problem(cp.Minimize(distinct_costs @ entries), list(constraints))
    for parameter in model.parameters():
        if parameter.value is None:
            raise MetaroundError(f"The parameter {parameter.name()} has no value. Give it one.")
    try:
        data, _, inverse = model.get_problem_data(solver, ignore_dpp=True)
    except cp.SolverError:
        return None
    except (ValueError, cp.error.ParameterError) as error:
        raise MetaroundError(f"cvxpy cannot build the model: {error}") from None
    order = np.argsort(np.where(data["c"] == 0, np.inf, data["c"]), kind="stable")
    found = data["c"][order[: np.count_nonzero(data["c"])]]
    if inverse[-1]["offset"] or not np.array_equal(found, distinct_costs):
        # The entries are sums, or are tied as in a symmetric matrix: give each its own column.
        own = cp.Variable(variable.size, name="coordinates")
        return matrices_of(own, [*constraints, own == entries], solver)
    return Matrices(data, order, _row_names(constraints, inverse[-1]))


def coefficients_of(objective: Any, variable: Any) -> Vector:
    """The cost of each entry of `variable` in a linear cvxpy expression, without its constant.

    Entries that are tied, as in a symmetric matrix, share their cost evenly.
    """
    model = None
    if objective.is_affine():
        entries, total = _without_cones(variable, objective)
        model = matrices_of(entries, [total == 0], cp.SCIPY)
    if model is None:
        raise MetaroundError(f"The objective, {in_short(objective)}, is not linear.")
    n, rows = variable.size, csc_array(model.data["A"])[:, model.order].tocsr()
    row: Vector = rows[[0]].toarray()[0]
    if not row[n:].any():
        return row[:n]
    if rows.shape[0] == 1 + n:
        # Each further row ties an entry to cvxpy's own columns: entries = ties @ columns.
        ties = -rows[1:, n:]
        squares = ties.power(2).sum(axis=0)
        cost: Vector = ties @ (row[n:] / np.where(squares > 0, squares, 1.0))
        if np.allclose(ties.T @ cost, row[n:], rtol=1e-12, atol=0):
            return cost
    raise MetaroundError(
        "The objective depends on variables other than the coordinates. Make them "
        "coordinates too, with cp.hstack, or leave the objective out."
    )


def _without_cones(*expressions: Any) -> list[Any]:
    """The expressions, with a symmetric variable in the place of each semidefinite one."""
    plain = {
        id(leaf): cp.Variable(leaf.shape, symmetric=True)
        for expression in expressions
        for leaf in expression.variables()
        if leaf.attributes["PSD"] or leaf.attributes["NSD"]
    }
    return [expression.tree_copy(plain) if plain else expression for expression in expressions]


def polytope_of(variable: Any, constraints: Sequence[Any]) -> Polytope | None:
    """The model's matrices, with the entries of `variable` first; None if it is not linear."""
    if (model := matrices_of(variable, constraints, cp.SCIPY)) is None:
        return None
    data, order, row_names = model
    width = len(order)
    lower = np.full(width, -np.inf if data["lower_bounds"] is None else data["lower_bounds"])
    upper = np.full(width, np.inf if data["upper_bounds"] is None else data["upper_bounds"])
    binary = data["bool_vars_idx"]
    lower[binary], upper[binary] = lower[binary].clip(min=0), upper[binary].clip(max=1)
    integer = np.zeros(width, dtype=np.bool_)
    integer[[*binary, *data["int_vars_idx"]]] = True

    blocks = [csc_array((0, width)) if data[key] is None else data[key] for key in "AG"]
    equal, most = (np.empty(0) if data[key] is None else data[key] for key in "bh")
    polytope = Polytope.of(
        csc_array(vstack(blocks))[:, order],
        np.concatenate([equal, np.full(len(most), -np.inf)]),
        np.concatenate([equal, most]),
        lower=lower[order],
        upper=upper[order],
        integer=integer[order],
        n=variable.size,
        row_names=row_names,
    )
    return restated(tidied(polytope))


def _row_names(constraints: Sequence[Any], inverse: Any) -> list[str]:
    """Trace each row to the user's constraint, whose id cvxpy keeps through its reductions."""
    names = {given.id: f"{k}: {in_short(given)}" for k, given in enumerate(constraints, 1)}
    rows = []
    for block in (*inverse["eq_constr"], *inverse["other_constr"]):
        name = names.get(block.id, "implied by the model's functions")
        rows += [name] if block.size == 1 else [f"{name}, row {i + 1}" for i in range(block.size)]
    return rows


def in_short(part: Any) -> str:
    """A constraint or an expression in a few words: its label, or else its text."""
    text = getattr(part, "label", None) or " ".join(str(part).split())
    return text if len(text) <= 60 else f"{text[:28]} … {text[-28:]}"


def tidied(polytope: Polytope) -> Polytope:
    """Turn rows on one column into bounds, and rows with no positive entry the right way up."""
    rows = polytope.matrix.tocsr()
    rows.eliminate_zeros()
    turned = (rows > 0).sum(axis=1) == 0
    rows.data *= np.repeat(np.where(turned, -1.0, 1.0), np.diff(rows.indptr))
    least = np.where(turned, -polytope.row_upper, polytope.row_lower) + 0.0
    most = np.where(turned, -polytope.row_lower, polytope.row_upper) + 0.0
    single = np.diff(rows.indptr) == 1
    columns, factors = (part[rows.indptr[:-1][single]] for part in (rows.indices, rows.data))
    lower, upper = polytope.lower.copy(), polytope.upper.copy()
    np.maximum.at(lower, columns, least[single] / factors)
    np.minimum.at(upper, columns, most[single] / factors)
    # Bounds that clash stay rows, so that a message can name them.
    clash = lower > upper
    lower[clash], upper[clash] = polytope.lower[clash], polytope.upper[clash]
    single[single] = ~clash[columns]
    kept = np.flatnonzero(~single)
    return Polytope.of(
        rows[kept],
        least[kept],
        most[kept],
        lower=lower,
        upper=upper,
        integer=polytope.integer,
        n=polytope.n,
        row_names=polytope.row_names and [polytope.row_names[i] for i in kept.tolist()],
    )
