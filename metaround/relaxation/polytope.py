"""A polytope as matrices."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csc_array

from metaround.arrays import Indices, Vector
from metaround.limits import MAX_CONSTRAINTS, require_at_most


@dataclass(frozen=True, eq=False)
class Polytope:
    """The z with ``row_lower <= matrix @ z <= row_upper`` and ``lower <= z <= upper``.

    The first `n` columns are the coordinates and the rest are auxiliary. `integer` marks the
    columns that are whole in a solution. A message calls row i `row_kind`, then its name or
    its number from 1.
    """

    matrix: csc_array
    row_lower: Vector
    row_upper: Vector
    lower: Vector
    upper: Vector
    integer: NDArray[np.bool_]
    n: int
    row_names: Sequence[Any] | None = None
    row_kind: str = "constraint"
    column_names: Sequence[Any] | None = None

    @classmethod
    def of(
        cls,
        matrix: Any,
        row_lower: ArrayLike = -np.inf,
        row_upper: ArrayLike = np.inf,
        *,
        lower: ArrayLike = 0.0,
        upper: ArrayLike = 1.0,
        integer: ArrayLike = True,
        n: int | None = None,
        row_names: Sequence[Any] | None = None,
        row_kind: str = "constraint",
    ) -> "Polytope":
        """Build from scalars or vectors; by default every column is a 0/1 coordinate."""
        matrix = csc_array(matrix, dtype=np.float64)
        rows, columns = matrix.shape
        require_at_most(rows, MAX_CONSTRAINTS, "Constraints")
        return cls(
            matrix,
            np.full(rows, row_lower, dtype=np.float64),
            np.full(rows, row_upper, dtype=np.float64),
            np.full(columns, lower, dtype=np.float64),
            np.full(columns, upper, dtype=np.float64),
            np.full(columns, integer, dtype=np.bool_),
            columns if n is None else n,
            row_names,
            row_kind,
        )

    @property
    def has_auxiliaries(self) -> bool:
        return len(self.lower) > self.n

    def describe_row(self, i: int) -> str:
        return f"{self.row_kind} {i + 1 if self.row_names is None else self.row_names[i]!r}"

    def describe_column(self, j: int) -> str:
        if self.column_names is not None and j < len(self.column_names):
            return repr(self.column_names[j])
        return f"coordinate {j + 1}" if j < self.n else "an auxiliary variable"

    def restrict(self, support: Indices) -> "Polytope":
        """Hold the coordinates outside `support` at 0, and drop them."""
        kept = np.concatenate([support, np.arange(self.n, len(self.lower))])
        return replace(
            self,
            matrix=self.matrix[:, kept],
            lower=self.lower[kept],
            upper=self.upper[kept],
            integer=self.integer[kept],
            n=len(support),
            column_names=None,
        )

    def broken_bound(
        self, x: Vector, describe: Callable[[int], str], tolerance: float
    ) -> str | None:
        """Say which of its own bounds the coordinates `x` break most, if any."""
        return _worst(x, self.lower[: self.n], self.upper[: self.n], describe, tolerance)

    def broken_integrality(
        self, x: Vector, describe: Callable[[int], str], tolerance: float
    ) -> str | None:
        """Say which of the coordinates `x` should be whole and is not, if any."""
        split = self.integer[: self.n] & (np.abs(x - np.rint(x)) > tolerance)
        i = int(split.argmax())
        return f"{describe(i)} is {x[i]:.9g}, but must be a whole number" if split[i] else None

    def broken_row(self, z: Vector, tolerance: float) -> str | None:
        """Say which row the full vector `z` breaks most, if any."""
        if len(z) > 2000 and np.count_nonzero(z) < len(z) // 8:
            support = np.flatnonzero(z)
            activity = self.matrix[:, support] @ z[support]
        else:
            activity = self.matrix @ z
        return _worst(activity, self.row_lower, self.row_upper, self.describe_row, tolerance)


def _worst(
    values: Vector, lower: Vector, upper: Vector, describe: Callable[[int], str], tolerance: float
) -> str | None:
    excess = np.maximum(lower - values, values - upper)
    if excess.max(initial=0.0) <= tolerance:
        return None
    excess /= np.maximum(1.0, np.abs(values))
    i = int(excess.argmax())
    if excess[i] <= tolerance:
        return None
    bound = f"at least {lower[i]:.9g}" if values[i] < lower[i] else f"at most {upper[i]:.9g}"
    return f"{describe(i)} comes to {values[i]:.9g}, but must be {bound}"
