"""A linear model as it is being read, by the names of its variables."""

from array import array
from collections.abc import Sequence
from math import inf
from typing import Any, Literal

import numpy as np
from scipy.sparse import coo_array, csc_array

from metaround.coordinates import Coordinates
from metaround.errors import InfeasibleError, MetaroundError
from metaround.relaxation import Polytope, Relaxation
from metaround.relaxation.restated import with_infinities

_SMALLEST, _LARGEST = 1e-12, 1e15  # HiGHS drops or refuses other coefficients.

PULP_PLACEHOLDER = "__dummy"
"""PuLP's own variable for an empty objective."""


class Draft:
    """Variables start continuous, from 0 upwards. Entries given twice add up."""

    def __init__(self, source_name: str) -> None:
        self.source_name = source_name
        self.sense: Literal["min", "max"] = "min"
        self.columns: dict[str, int] = {}
        self.lower: list[float] = []
        self.upper: list[float] = []
        self.cost: list[float] = []
        self.constant = 0.0  # Of the objective.
        self.integer: list[bool] = []
        self.row_names: list[str | int] = []
        self.row_lower: list[float] = []
        self.row_upper: list[float] = []
        self._rows, self._columns, self._values = array("i"), array("i"), array("d")

    def column(self, name: str) -> int:
        """The number of this variable, which is added if it is new."""
        j = self.columns.setdefault(name, len(self.lower))
        if j == len(self.lower):
            self.lower.append(0.0)
            self.upper.append(inf)
            self.cost.append(0.0)
            self.integer.append(False)
        return j

    def row(self, name: str | int | None, lower: float, upper: float) -> int:
        self.row_names.append(name or len(self.row_names) + 1)
        self.row_lower.append(lower)
        self.row_upper.append(upper)
        return len(self.row_names) - 1

    def add(self, i: int, j: int, value: float) -> None:
        self._rows.append(i)
        self._columns.append(j)
        self._values.append(value)

    def matrix(self) -> csc_array:
        entries = np.array(self._values), (np.array(self._rows), np.array(self._columns))
        return coo_array(entries, shape=(len(self.row_names), len(self.columns))).tocsc()

    def without(
        self, columns: set[int], rows: set[int], row_lower: list[float], row_upper: list[float]
    ) -> "Draft":
        """A copy that lacks these columns and rows, and has these sides for its rows."""
        rest = Draft(self.source_name)
        rest.sense = self.sense
        new_column, new_row = {}, {}
        for name, j in self.columns.items():
            if j not in columns:
                k = new_column[j] = rest.column(name)
                rest.lower[k], rest.upper[k] = self.lower[j], self.upper[j]
                rest.cost[k], rest.integer[k] = self.cost[j], self.integer[j]
        for i, row_name in enumerate(self.row_names):
            if i not in rows:
                new_row[i] = rest.row(row_name, row_lower[i], row_upper[i])
        for i, j, value in zip(self._rows, self._columns, self._values, strict=True):
            if i in new_row and j in new_column:
                rest.add(new_row[i], new_column[j], value)
        return rest

    def arguments(self, shape: Sequence[int] | None = None) -> dict[str, Any]:
        """The arguments of the `Model` that this describes.

        Its coordinates are the first columns, in this `shape`. By default they are all the columns.
        """
        names = list(self.columns)
        if not names:
            raise MetaroundError(f"{self.source_name} has no variables.")
        n = len(names) if shape is None else int(np.prod(shape))
        matrix = self.matrix().tocoo()
        size = np.abs(matrix.data)
        if (wrong := ~((size == 0) | ((size > _SMALLEST) & (size < _LARGEST)))).any():
            k = wrong.argmax()
            raise MetaroundError(
                f"{self.source_name}: {names[matrix.col[k]]!r} has the coefficient "
                f"{matrix.data[k]:g} in constraint {self.row_names[matrix.row[k]]!r}. Sizes must "
                f"lie between {_SMALLEST:g} and {_LARGEST:g}."
            )
        lower, upper = self._range(self.lower, self.upper, names)
        polytope = Polytope.of(
            matrix,
            *self._range(self.row_lower, self.row_upper, self.row_names),
            lower=lower,
            upper=upper,
            integer=self.integer,
            n=n,
            row_names=self.row_names,
        )
        relaxation = Relaxation.from_polytope(polytope)
        if shape is not None:
            relaxation = relaxation.with_coordinates(Coordinates(tuple(shape)))
        cost = self.cost[:n] if any(self.cost) and not any(self.cost[n:]) else None
        return {"relaxation": relaxation, "names": names[:n], "cost": cost, "sense": self.sense}

    def _range(self, least: list[float], most: list[float], names: Sequence[Any]) -> Any:
        lower, upper = with_infinities(np.array([least, most]))
        if (empty := ~(lower <= upper) | (lower == inf) | (upper == -inf)).any():
            k = empty.argmax()
            raise InfeasibleError(
                f"{self.source_name} is infeasible: {names[k]!r} must be at least {lower[k]:g} "
                f"and at most {upper[k]:g}."
            )
        return lower, upper
