"""Sets of items as a 0/1 matrix, from the forms in which users have them."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from scipy.sparse import csc_array, issparse

from metaround.coordinates import as_floats, is_pandas
from metaround.errors import MetaroundError
from metaround.limits import (
    MAX_CONSTRAINTS,
    MAX_COORDINATES,
    require_at_most,
    require_few,
    require_list,
)


def incidence(
    sets: Any, names: Iterable[Hashable] | None, items: Iterable[Hashable] | None
) -> tuple[csc_array, Iterable[Hashable] | None, list[Hashable] | None]:
    """The matrix of items × sets, the sets' names and the items' names."""
    listed = None if items is None else require_list(items, "The items", MAX_CONSTRAINTS)
    if isinstance(sets, Mapping):
        names, (sets, listed) = sets.keys(), _from_members(sets, listed)
    elif is_pandas(sets, "DataFrame"):
        names, listed = sets.columns, list(sets.index)
    return _zero_one(sets), names, listed


def _from_members(
    sets: Mapping[Hashable, Iterable[Hashable]], items: Sequence[Hashable] | None
) -> tuple[csc_array, list[Hashable]]:
    for held in sets.values():
        require_few(held, "The items of a set", MAX_CONSTRAINTS)
    try:
        # A Python set has no stable order, and the same input must give the same lottery.
        members = [
            sorted(held, key=repr) if isinstance(held, set | frozenset) else dict.fromkeys(held)
            for held in sets.values()
        ]
    except TypeError:
        raise MetaroundError("Each set must be a collection of items, such as a list.") from None
    if items is None:
        items = list(dict.fromkeys(item for held in members for item in held))
    row = {item: i for i, item in enumerate(items)}
    columns = [[row[item] for item in held if item in row] for held in members]
    rows = np.array([i for column in columns for i in column], dtype=np.int32)
    starts = np.cumsum([0, *map(len, columns)])
    return csc_array((np.ones(len(rows)), rows, starts), (len(items), len(columns))), list(items)


def _zero_one(given: Any) -> csc_array:
    given = given if issparse(given) else as_floats(given, "The matrix")
    if given.ndim != 2:
        raise MetaroundError(f"The matrix has shape {given.shape}; it must be items × sets.")
    require_at_most(given.shape[0], MAX_CONSTRAINTS, "Items")
    require_at_most(given.shape[1], MAX_COORDINATES, "Sets")
    matrix = csc_array(given, dtype=np.float64, copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    if (wrong := matrix.data != 1).any():
        entry = int(wrong.argmax())
        column = np.searchsorted(matrix.indptr, entry, side="right")
        raise MetaroundError(
            f"The matrix is {matrix.data[entry]} for item {matrix.indices[entry] + 1} and set "
            f"{column}; it must hold only 0 and 1."
        )
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    return matrix
