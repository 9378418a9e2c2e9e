"""Who gets what from each coordinate, from the forms in which users give it."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from metaround.arrays import Vector
from metaround.coordinates import Coordinates, as_floats, is_pandas
from metaround.errors import MetaroundError
from metaround.limits import (
    MAX_COORDINATES,
    MAX_LOSS,
    MAX_SHARE_RATIO,
    require_at_most,
    require_few,
)
from metaround.problem import Problem


def shares_of(shares: Any, problem: Problem) -> tuple[Coordinates, csr_array]:
    """The people, and a finite matrix of people × coordinates."""
    coordinates = problem.coordinates
    if isinstance(shares, str):
        if shares != "people" or (found := problem.people()) is None:
            raise MetaroundError(
                f"This {type(problem).__name__} has no shares called {shares!r}. Give a matrix of "
                "people × coordinates, or a dict from each person to their coordinates."
            )
        people, matrix = found
    elif isinstance(shares, Mapping):
        people, matrix = Coordinates(len(shares), shares), _from_dict(shares, coordinates)
    elif is_pandas(shares, "DataFrame"):
        people, given = Coordinates(len(shares), shares.index), _from_array(shares, None)
        columns = coordinates.positions_of(shares.columns, "shares", complete=False)
        parts = (given.data, columns[given.indices], given.indptr)
        matrix = csr_array(parts, shape=(people.n, problem.n))
    else:
        matrix = _from_array(shares, coordinates)
        people = Coordinates(matrix.shape[0])
    matrix = csr_array(matrix, dtype=np.float64, copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    if not (fine := np.abs(matrix.data) <= MAX_LOSS).all():
        entry = int(fine.argmin())
        person = people.labels[np.searchsorted(matrix.indptr, entry, side="right") - 1]
        raise MetaroundError(
            f"The share of person {person!r} in {coordinates.describe(matrix.indices[entry])} is "
            f"{matrix.data[entry]}; it must be finite."
        )
    return people, matrix


def require_resolved(people: Coordinates, shares: csr_array, mean: Vector) -> None:
    """Refuse a result in which what someone gets hangs on shares too small to be told apart.

    Tiny shares do no harm to a person who gets much more from others.
    """
    sizes = np.abs(shares.data)
    largest = sizes.max(initial=0.0)
    owners = np.repeat(np.arange(people.n), np.diff(shares.indptr))
    gets_little = np.abs(shares @ mean) < 100 * largest / MAX_SHARE_RATIO
    if (lost := (sizes * MAX_SHARE_RATIO < largest) & gets_little[owners]).any():
        entry = int(lost.argmax())
        raise MetaroundError(
            f"Person {people.labels[owners[entry]]!r} has a share of {sizes[entry]:g}, too small "
            f"to weigh against the largest, {largest:g}. Keep them within a factor of "
            f"{MAX_SHARE_RATIO:,}; forbid what must not be chosen, instead of pricing it out."
        )


def _from_array(shares: Any, coordinates: Coordinates | None) -> csr_array:
    given = shares if issparse(shares) else as_floats(shares, "shares")
    require_at_most(given.shape[0] if given.ndim else 0, MAX_COORDINATES, "People with shares")
    if coordinates is not None:
        if given.ndim < 2 or given.shape[1:] not in (coordinates.shape, (coordinates.n,)):
            raise MetaroundError(
                f"shares has shape {given.shape}, but must be people × {coordinates.n:,}."
            )
        given = given.reshape(given.shape[0], coordinates.n)
    return csr_array(given)


def _from_dict(shares: Mapping[Hashable, Any], coordinates: Coordinates) -> csr_array:
    """A person has a dict of amounts by coordinate, or a list of coordinates worth 1 each."""
    keys: list[Hashable] = []
    amounts: list[Any] = []
    starts = [0]
    for person, own in shares.items():
        if isinstance(own, str) or not isinstance(own, Iterable):
            raise MetaroundError(
                f"The shares of {person!r} must be a list of coordinates, or a dict of amounts."
            )
        require_few(own, f"The shares of {person!r}")
        try:
            entries = dict(own) if hasattr(own, "keys") else dict.fromkeys(own, 1.0)
        except TypeError:
            raise MetaroundError(f"The shares of {person!r} must name coordinates.") from None
        keys += entries
        amounts += entries.values()
        starts.append(len(keys))
    place = _places(list(dict.fromkeys(keys)), coordinates)
    parts = (as_floats(amounts, "shares"), np.array([place[key] for key in keys], np.int64), starts)
    matrix = csr_array(parts, shape=(len(shares), coordinates.n))
    matrix.sum_duplicates()
    if matrix.nnz < len(keys):
        person = list(shares)[int((np.diff(matrix.indptr) < np.diff(starts)).argmax())]
        raise MetaroundError(f"The shares of {person!r} name a coordinate twice.")
    return matrix


def _places(keys: list[Hashable], coordinates: Coordinates) -> dict[Hashable, int]:
    """The coordinate of each key. Several may spell the same, as an edge's two ends will."""
    try:
        found = coordinates.positions(keys, "shares", complete=False).tolist()
    except MetaroundError:
        if len(keys) == 1:
            raise
        half = len(keys) // 2
        return _places(keys[:half], coordinates) | _places(keys[half:], coordinates)
    return dict(zip(keys, found, strict=True))
