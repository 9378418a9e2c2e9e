"""PuLP problems, of versions 3.3 and 4."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from itertools import product
from math import inf
from typing import Any, Protocol, runtime_checkable

import pulp

from metaround.errors import MetaroundError
from metaround.problems.model.draft import PULP_PLACEHOLDER, Draft


@runtime_checkable
class _Version4(Protocol):
    """A problem of PuLP 4, which no longer shows its SOS constraints as attributes."""

    def has_sos(self) -> bool: ...


def arguments_of(lp: Any, variables: Any) -> dict[str, Any]:
    """The arguments of the `Model` of `lp`, whose coordinates are `variables`, or else all."""
    if not isinstance(lp, pulp.LpProblem):
        raise MetaroundError(f"Expected a pulp.LpProblem, not {type(lp).__name__}.")
    if lp.has_sos() if isinstance(lp, _Version4) else lp.sos1 or lp.sos2:
        raise MetaroundError("The PuLP problem has SOS constraints. Write them with binaries.")
    draft = Draft("The PuLP problem")
    draft.sense = "max" if lp.sense == pulp.LpMaximize else "min"
    picked = [] if variables is None else list(_leaves(variables, ()))
    _add_columns(draft, [variable for _, variable in picked])
    if len(draft.columns) < len(picked) or (variables is not None and not picked):
        raise MetaroundError("variables= must hold at least one variable, and none twice.")
    _add_columns(draft, [*(variable for _, variable in picked), *lp.variables()])
    for j, value in _terms(draft, lp.objective):
        draft.cost[j] = value
    given = lp.constraints
    for constraint in given() if callable(given) else given.values():
        side, sense = -constraint.constant, constraint.sense
        lower = -inf if sense == pulp.LpConstraintLE else side
        i = draft.row(constraint.name, lower, inf if sense == pulp.LpConstraintGE else side)
        for j, value in _terms(draft, constraint):
            draft.add(i, j, value)
    if variables is None:
        return draft.arguments()
    if isinstance(variables, Mapping):
        names = [keys if len(keys) > 1 else keys[0] for keys, _ in picked]
        return draft.arguments([len(picked)]) | {"names": names}
    return draft.arguments(_shape(picked))


def _leaves(nest: Any, keys: tuple[Hashable, ...]) -> Iterator[tuple[tuple[Any, ...], Any]]:
    """Each variable in nested dicts or lists, after the keys that lead to it."""
    if isinstance(nest, pulp.LpVariable):
        yield keys, nest
    elif isinstance(nest, str | pulp.LpAffineExpression) or not isinstance(nest, Iterable):
        raise MetaroundError(f"variables= holds {nest!r}, which is not a PuLP variable.")
    else:
        for key, inner in nest.items() if isinstance(nest, Mapping) else enumerate(nest):
            yield from _leaves(inner, (*keys, key))


def _shape(picked: list[tuple[tuple[Any, ...], Any]]) -> list[int]:
    """The shape of nested lists; ragged ones are flat."""
    keys = [keys for keys, _ in picked]
    sides = [len(set(axis)) for axis in zip(*keys, strict=False)]
    return sides if sides and keys == list(product(*map(range, sides))) else [len(keys)]


def _add_columns(draft: Draft, variables: list[Any]) -> None:
    owners: dict[str, int] = {}
    for variable in variables:
        if variable.name == PULP_PLACEHOLDER:
            continue
        if owners.setdefault(variable.name, hash(variable)) != hash(variable):
            raise MetaroundError(
                f"Two variables share the name {variable.name!r}; PuLP writes _ for a space or a "
                "hyphen. Rename one."
            )
        j = draft.column(variable.name)
        draft.lower[j] = -inf if variable.lowBound is None else variable.lowBound
        draft.upper[j] = inf if variable.upBound is None else variable.upBound
        draft.integer[j] = variable.cat != pulp.LpContinuous


def _terms(draft: Draft, expression: Any) -> Iterator[tuple[int, float]]:
    for variable, value in () if expression is None else expression.items():
        if variable.name != PULP_PLACEHOLDER:
            yield draft.columns[variable.name], value
