"""Names and shapes: from what users pass to flat vectors, and back."""

import sys
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Any, Literal

import numpy as np

from metaround.arrays import NOISE, Indices, Vector
from metaround.errors import MetaroundError
from metaround.labels import Labels
from metaround.lazy import cached_property
from metaround.limits import MAX_CELLS, MAX_COORDINATES, require_at_most, require_few, require_list


def label_of(name: Hashable) -> str:
    """How a name is spelled in files and messages: the pair ("a", 1) is a-1."""
    return "-".join(map(label_of, name)) if isinstance(name, tuple) else str(name)


def _as_written(name: Hashable) -> str:
    """`name` as a file's reader takes it: parts are trimmed, and 1.0 is the name 1."""
    if isinstance(name, tuple):
        return "-".join(map(_as_written, name))
    return str(int(name)) if isinstance(name, float) and name.is_integer() else str(name).strip()


def is_pandas(values: object, kind: Literal["Series", "DataFrame", "Index"]) -> bool:
    """Test for a pandas type without paying for the import."""
    return "pandas" in sys.modules and isinstance(values, getattr(sys.modules["pandas"], kind))


def keys_of(values: Any) -> list[Hashable] | None:
    """The names that `values` carries; a DataFrame's are (row, column) pairs."""
    if is_pandas(values, "DataFrame"):
        return list(product(values.index, values.columns))
    if isinstance(values, Mapping) or is_pandas(values, "Series"):
        return list(values.keys())
    return None


def _levels(values: Any) -> list[Any]:
    """For each part of the keys of a pandas object, that part of every key, as an Index."""
    if is_pandas(values, "DataFrame"):
        rows, columns = np.indices(values.shape).reshape(2, -1)
        return [values.index[rows], values.columns[columns]]
    index = values.index if is_pandas(values, "Series") else values
    if not is_pandas(index, "Index"):
        return []
    return [index.get_level_values(level) for level in range(index.nlevels)]


def as_floats(values: Any, what: str) -> Vector:
    """Our own float copy of an array, a sparse array, a pandas object or a dict's values."""
    if type(values) is np.ndarray and values.dtype == np.float64 and values.size <= MAX_CELLS:
        return values.copy()  # The usual case, which an oracle's every answer passes through.
    if hasattr(values, "shape"):
        require_at_most(prod(values.shape), MAX_CELLS, what)
    else:
        require_few(values, what, MAX_CELLS)
    if isinstance(values, Mapping):
        values = list(values.values())
    elif hasattr(values, "toarray"):
        values = values.toarray()
    try:
        return np.array(values, dtype=np.float64, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise MetaroundError(f"{what} must hold numbers: {error}.") from None


@dataclass(frozen=True, eq=False)
class Form:
    """The container in which a vector came, and so the one in which results go back."""

    kind: Literal["array", "dict", "series", "frame"]
    shape: tuple[int, ...]
    keys: Any = None  # For a frame, its index and its columns.
    positions: Indices | None = None  # The coordinate of each key.

    def __call__(self, vector: Vector) -> Any:
        if self.kind == "array":
            return vector.reshape(self.shape)
        values = vector if self.positions is None else vector[self.positions]
        if self.kind == "dict":
            return dict(zip(self.keys, values.tolist(), strict=True))
        import pandas as pd

        if self.kind == "series":
            return pd.Series(values, index=self.keys)
        return pd.DataFrame(values.reshape(self.shape), *self.keys)


class Coordinates:
    """The coordinates of a problem. Without `names`, they are numbered from 1.

    `unordered` says that names are pairs which may be given either way round.
    """

    def __init__(
        self,
        shape: int | tuple[int, ...],
        names: Iterable[Hashable] | None = None,
        *,
        unordered: bool = False,
    ) -> None:
        self.shape = shape if isinstance(shape, tuple) else (shape,)
        if not all(isinstance(side, int | np.integer) and side >= 1 for side in self.shape):
            raise MetaroundError(f"The size is {shape!r}. There must be at least one coordinate.")
        self.n = prod(map(int, self.shape))
        require_at_most(self.n, MAX_COORDINATES, "Coordinates")
        self.named = names is not None
        self.unordered = unordered
        if names is not None:
            self.names = require_list(names, "The names")
            if len(self.names) != self.n:
                raise MetaroundError(f"There are {len(self.names)} names for {self.n} coordinates.")
            if len(set(self.names)) < self.n:
                repeated = Counter(self.names).most_common(1)[0][0]
                raise MetaroundError(f"Two coordinates are named {repeated!r}. Rename one.")

    @classmethod
    def of(cls, values: Any, what: str) -> "Coordinates":
        """The coordinates that `values` itself implies."""
        return cls(as_floats(values, what).shape or 0, keys_of(values))

    @cached_property
    def names(self) -> Sequence[Hashable]:
        numbers = [range(1, side + 1) for side in self.shape]
        return numbers[0] if len(numbers) == 1 else list(product(*numbers))

    @cached_property
    def labels(self) -> list[str]:
        """The names as distinct strings."""
        labels = [label_of(name) for name in self.names]
        return labels if len(set(labels)) == self.n else [repr(name) for name in self.names]

    def describe(self, i: int) -> str:
        """Point a user to coordinate `i`."""
        if self.named:
            return repr(self.labels[i])
        index = [int(k) for k in np.unravel_index(i, self.shape or (1,))]
        return f"coordinate {label_of(tuple(k + 1 for k in index))} (index {str(index)[1:-1]})"

    def chosen(self, solution: Vector) -> dict[Hashable, float]:
        """The entries of `solution` that are not 0, by name."""
        return {self.names[i]: float(solution[i]) for i in np.flatnonzero(solution).tolist()}

    @cached_property
    def _position(self) -> dict[Hashable, int]:
        position: dict[Hashable, int] = {}
        if self.unordered:
            for i, pair in enumerate(self.names):
                if isinstance(pair, tuple):
                    turned = (pair[1], pair[0], *pair[2:])
                    position[turned] = position[label_of(turned)] = i
        position.update(zip(self.labels, range(self.n), strict=True))
        position.update(zip(self.names, range(self.n), strict=True))
        return position

    @cached_property
    def _spellings(self) -> Labels:
        return Labels([key for key in self._position if isinstance(key, str)])

    def _find(self, key: Hashable) -> int:
        """The coordinate of a key that is not a name as it stands, or -1."""
        if (label := label_of(key)) in self._position:
            return self._position[label]
        i = self._spellings.find(_as_written(key))
        return -1 if i is None else self._position[self._spellings.names[i]]

    def positions(self, keys: Sequence[Hashable], what: str, *, complete: bool) -> Indices:
        """The coordinate of each key. A `complete` list must name every coordinate.

        An exact match wins; otherwise letter case and spacing do not matter.
        """
        known = self._position
        found = [known[key] if key in known else self._find(key) for key in keys]
        if -1 in found:
            if len(keys) == self.n and self._is_default_index(keys):
                return np.arange(self.n)
            unknown = keys[found.index(-1)]
            hint = "" if self.named else " The problem has no names, so they are numbers from 1."
            if unknown == 0:
                hint += " To go by order, pass an array with an entry for every coordinate."
            raise MetaroundError(
                f"{what} has the name {unknown!r}, which is not a coordinate.{hint}"
            )
        positions = np.array(found, dtype=np.int64)
        counts = np.bincount(positions, minlength=self.n)
        if counts.max() > 1:
            raise MetaroundError(f"{what} gives {self.describe(int(counts.argmax()))} twice.")
        if complete and counts.min() == 0:
            raise MetaroundError(f"{what} has no value for {self.describe(int(counts.argmin()))}.")
        return positions

    def positions_of(self, values: Any, what: str, *, complete: bool) -> Indices:
        """As `positions`, for the keys of a dict, a Series, a DataFrame or a pandas Index."""
        keys = list(values) if is_pandas(values, "Index") else keys_of(values) or []
        positions = self.positions(keys, what, complete=complete)
        if len(positions) < self.n:
            self._require_unshifted(_levels(values), positions, what)
        return positions

    def _require_unshifted(self, levels: list[Any], positions: Indices, what: str) -> None:
        """Refuse labels that are names here, but may be what is left of pandas' count from 0."""
        shape = (self.n,) if len(levels) == 1 else self.shape
        if len(levels) != len(shape):
            return
        for axis, (labels, side) in enumerate(zip(levels, shape, strict=True)):
            counted = labels.name is None and labels.dtype.kind in "iu"
            if not counted or not labels.isin(range(side)).all():
                continue
            shifted = np.unravel_index(positions, shape)[axis] != labels.to_numpy()
            if shifted.any() and not self._has_names_from_0(axis, shape):
                raise MetaroundError(
                    f"{what} has the label {labels[shifted.argmax()]}, which may be a name or a "
                    "position that pandas counted from 0. Pass every entry, unfiltered; or, if "
                    "the labels are names, pass a dict or give the index a name."
                )

    def _has_names_from_0(self, axis: int, shape: tuple[int, ...]) -> bool:
        """Whether all of pandas' own labels are names, so that they are never read by order."""
        names: Any = self.names
        along = names if len(shape) == 1 else (name[axis] for name in names if type(name) is tuple)
        return set(map(label_of, along)) == set(map(str, range(shape[axis])))

    def _is_default_index(self, keys: Sequence[Hashable]) -> bool:
        """pandas counts from 0 where nobody chose names, and then only the order speaks."""
        return list(keys) in (list(range(self.n)), list(product(*map(range, self.shape))))

    def vector(
        self,
        values: Any,
        what: str,
        *,
        missing: float | None = None,
        signed: bool = True,
        closed: bool = False,
        tolerance: float = NOISE,
    ) -> Vector:
        """Check `values` and return them as a new, flat, finite vector.

        Names that a dict or Series leaves out take the value `missing`; None refuses them.
        Unless `signed`, no entry may be below ``-tolerance``. With `closed`, one may be +inf.
        """
        keys = None if type(values) is np.ndarray else keys_of(values)
        vector = as_floats(values, what)
        if keys is not None and vector.size == len(keys):
            positions = self.positions_of(values, what, complete=missing is None)
            given, vector = vector.ravel(), np.full(self.n, missing or 0.0)
            vector[positions] = given
        elif vector.shape != self.shape and vector.shape != (self.n,):
            raise MetaroundError(f"{what} has shape {vector.shape}, but must have {self.shape}.")
        vector = vector.reshape(self.n)
        fine = vector > -np.inf if closed else np.isfinite(vector)
        if not signed:
            fine &= vector >= -tolerance
        if not fine.all():
            i = int(fine.argmin())
            need = "finite or +inf" if closed else "finite"
            need += "" if signed else " and not negative"
            raise MetaroundError(f"{what} is {vector[i]} at {self.describe(i)}; it must be {need}.")
        return vector

    def form(self, values: Any) -> Form:
        """The way back for `values`, which `vector` has accepted."""
        keys = None if type(values) is np.ndarray else keys_of(values)
        if keys is None:
            return Form("array", np.shape(values))
        positions = self.positions(keys, "The input", complete=False)
        absent = np.setdiff1d(np.arange(self.n), positions)
        if is_pandas(values, "DataFrame") and not absent.size:
            return Form("frame", values.shape, (values.index, values.columns), positions)
        keys += [self.names[i] for i in absent.tolist()]
        positions = np.concatenate([positions, absent])
        if isinstance(values, Mapping):
            return Form("dict", (self.n,), keys, positions)
        return Form("series", (self.n,), keys if absent.size else values.index, positions)
