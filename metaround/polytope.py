"""A polytope as matrices."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csc_array, csr_array, vstack

from metaround.arrays import Indices, Vector
from metaround.lazy import cached_property
from metaround.limits import MAX_CONSTRAINTS, require_at_most

_ORDINARY = (2.0**-4, 2.0**10)
"""The sizes of a row at which a solver's absolute tolerances are neither too lax nor too strict."""


@dataclass(frozen=True, eq=False)
class Polytope:
    """A polytope as matrices. Build one with `Polytope.of`, for `Relaxation.from_polytope`.

        {z : row_lower <= matrix @ z <= row_upper,  lower <= z <= upper}

    Attributes
    ----------
    matrix
        The sparse matrix, with a row for each constraint and a column for each variable.
    row_lower, row_upper
        The two sides of each row. A side that is not there is infinite.
    lower, upper
        The bounds of each column.
    integer
        Which columns are whole in a solution.
    n
        The number of coordinates. They are the first columns, and the rest are auxiliary.
    row_names, row_kind, column_names
        What messages call the rows and the columns.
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
        """Build a polytope. By default, every column is a 0/1 coordinate.

        Each side, bound and `integer` is one value for all, or a vector.

        Parameters
        ----------
        matrix
            A dense or sparse matrix of constraints × variables.
        row_lower
            The least that each row may come to.
        row_upper
            The most that each row may come to.
        lower
            The least value of each column.
        upper
            The greatest value of each column.
        integer
            Which columns are whole in a solution.
        n
            How many of the first columns are coordinates; by default, all.
        row_names
            A name for each row; by default, its number from 1.
        row_kind
            The word before a row's name in a message, as in "item 'a'".

        Returns
        -------
        Polytope
            The same numbers, as a sparse matrix and full vectors.

        Raises
        ------
        MetaroundError
            If there are too many rows.
        """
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
        """Whether there are columns beyond the coordinates."""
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

    def holding(self, columns: Indices, values: ArrayLike) -> "Polytope":
        """The part in which `columns` have these `values`. It is empty if they break a bound."""
        lower, upper = self.lower.copy(), self.upper.copy()
        lower[columns] = np.maximum(lower[columns], values)
        upper[columns] = np.minimum(upper[columns], values)
        return replace(self, lower=lower, upper=upper)

    def with_equation(self, coefficients: Vector, side: float) -> "Polytope":
        """The part in which ``coefficients @ coordinates == side``."""
        row = csr_array(np.pad(coefficients, (0, len(self.lower) - self.n))[np.newaxis])
        return replace(
            self,
            matrix=vstack([self.matrix, row], format="csc"),
            row_lower=np.append(self.row_lower, side),
            row_upper=np.append(self.row_upper, side),
            row_names=None,
        )

    def balanced(self) -> "Polytope":
        """The same set, with rows of very large or very small coefficients rescaled."""
        sizes = self.sizes.data
        if _ORDINARY[0] <= sizes.min(initial=1.0) and sizes.max(initial=1.0) <= _ORDINARY[1]:
            return self
        smallest, largest = self.coefficient_range
        factors = to_ordinary(np.sqrt(smallest) * np.sqrt(largest))
        matrix = self.matrix.copy()
        matrix.data *= factors[matrix.indices]
        lower, upper = self.row_lower * factors, self.row_upper * factors
        return replace(self, matrix=matrix, row_lower=lower, row_upper=upper)

    @cached_property
    def sizes(self) -> csc_array:
        """The matrix without its signs."""
        return abs(self.matrix) if (self.matrix.data < 0).any() else self.matrix

    @cached_property
    def coefficient_range(self) -> tuple[Vector, Vector]:
        """The least and the greatest size of a coefficient in each row; 1 in an empty one."""
        stored = self.sizes.data > 0
        rows, sizes = self.sizes.indices[stored], self.sizes.data[stored]
        smallest, largest = np.full(len(self.row_lower), np.inf), np.zeros(len(self.row_lower))
        np.minimum.at(smallest, rows, sizes)
        np.maximum.at(largest, rows, sizes)
        return np.where(largest > 0, smallest, 1.0), np.where(largest > 0, largest, 1.0)

    @cached_property
    def leverage(self) -> Vector:
        """For each column, the most times that its coefficient exceeds another in the same row."""
        entries, most = self.sizes.tocoo(), np.ones(len(self.lower))
        np.maximum.at(most, entries.col, entries.data / self.coefficient_range[0][entries.row])
        return most

    @cached_property
    def droppable(self) -> NDArray[np.bool_]:
        """Which coordinates can be lowered to 0 in any point, as no row or bound needs them."""
        rows, values = self.matrix.indices, self.matrix.data
        helps = np.where(values > 0, self.row_lower[rows] > -np.inf, self.row_upper[rows] < np.inf)
        columns = np.arange(len(self.lower)).repeat(np.diff(self.matrix.indptr))
        droppable: NDArray[np.bool_] = self.lower == 0
        droppable[columns[helps & (values != 0)]] = False
        return droppable[: self.n]

    def activity(self, z: Vector) -> Vector:
        """What each row comes to for the full vector `z`."""
        return _product(self.matrix, z)

    def terms(self, z: Vector) -> Vector:
        """The sum of the sizes of each row's terms, against which its rounding errors are small."""
        return _product(self.sizes, np.abs(z))

    def rows_with(self, columns: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Which rows hold any of the marked `columns`."""
        return self.terms(columns.astype(np.float64)) > 0

    def excess(self, activity: Vector) -> Vector:
        """How far each row is outside its sides; at most 0 where it is met."""
        return np.maximum(self.row_lower - activity, activity - self.row_upper)

    def describe_excess(self, i: int, activity: float) -> str:
        return out_of_range(self.describe_row(i), activity, self.row_lower[i], self.row_upper[i])

    def broken_bound(
        self, x: Vector, describe: Callable[[int], str], tolerance: float
    ) -> str | None:
        """Say which of its own bounds the coordinates `x` break most, if any."""
        lower, upper = self.lower[: self.n], self.upper[: self.n]
        excess = np.maximum(lower - x, x - upper)
        if excess.max(initial=0.0) <= tolerance:
            return None
        excess /= np.maximum(1.0, np.abs(x))
        i = int(excess.argmax())
        if excess[i] <= tolerance:
            return None
        return out_of_range(describe(i), x[i], lower[i], upper[i])

    def broken_row(self, z: Vector, tolerance: float) -> str | None:
        """Say which row the full vector `z` breaks most, if any. A row's scale plays no part.

        A row may be off by `tolerance` times its terms, or by what an error of `tolerance` in
        one of the entries that are not 0 would explain.
        """
        activity = self.activity(z)
        excess = self.excess(activity)
        if excess.max(initial=0.0) <= 0:
            return None
        scale = self.terms(z)
        if (excess <= tolerance * scale).all():
            return None
        scale, used = np.maximum(scale, self.coefficient_range[0]), self.sizes[:, np.flatnonzero(z)]
        np.maximum.at(scale, used.indices, used.data)
        i = int((excess / scale).argmax())
        return None if excess[i] <= tolerance * scale[i] else self.describe_excess(i, activity[i])


def to_ordinary(sizes: Vector) -> Vector:
    """The powers of two, which round nothing, that bring rows of these sizes to ordinary ones."""
    factors: Vector = np.exp2(np.trunc(np.log2(np.clip(sizes, *_ORDINARY)) - np.log2(sizes)))
    return factors


def out_of_range(what: str, value: float, lower: float, upper: float) -> str:
    """Say that `value` is out of range, with as many digits as it takes to show that."""
    limit, side = (lower, "least") if value < lower else (upper, "most")
    digits = 9 if f"{value:.9g}" != f"{limit:.9g}" else 16
    return f"{what} comes to {value:.{digits}g}, but must be at {side} {limit:.{digits}g}"


def _product(matrix: csc_array, z: Vector) -> Vector:
    if len(z) > 2000 and np.count_nonzero(z) < len(z) // 8:
        support = np.flatnonzero(z)
        matrix, z = matrix[:, support], z[support]
    product: Vector = matrix @ z
    return product
