"""Assignment: people to places, with capacities and forbidden pairs."""

from collections.abc import Hashable, Iterable, Mapping, Sized
from itertools import product
from numbers import Integral
from typing import Any, Literal

import numpy as np
from scipy.sparse import csc_array, csr_array

from metaround.arrays import Indices, Mask, Vector
from metaround.coordinates import Coordinates, as_floats, is_pandas
from metaround.errors import InfeasibleError, MetaroundError
from metaround.limits import MAX_COORDINATES, require_at_most, require_list
from metaround.mixture import Mixture
from metaround.oracle import Oracle
from metaround.problem import Problem
from metaround.problems.assignment.solver import Assigner, crowded_rows
from metaround.relaxation import Polytope, Relaxation
from metaround.rounding.leximin.twins import twin_blocks
from metaround.text import shortened


class Assignment(Problem):
    """Give each row one column, and no column more rows than its `capacity`.

    A solution is a 0/1 matrix. The relaxation is

        x ≥ 0,   each row of x sums to 1,   each column of x sums to at most its capacity.

    The oracle is exact and takes any signs. Every point of the relaxation is a mixture of
    assignments, so the default mode is "exact".

    Parameters
    ----------
    rows
        A count, or a list of names. It may instead be a dict from each row to its allowed
        columns, or the cost matrix itself, where NaN or infinity forbids a pair.
    columns
        A count, or a list of names. By default there are as many as rows.
    capacity
        How many rows a column may take: one number, or one for each column.
    forbidden
        Pairs of names, which are numbers from 1 where none were given, or a Boolean matrix.
    cost
        A number for each pair, as the problem's own objective.
    optional
        Whether rows may go unplaced.
    sense
        Under "max", `cost` holds gains.

    Raises
    ------
    InfeasibleError
        If the rows cannot all be placed. The message names rows that have too few places.

    Examples
    --------
    >>> rota = Assignment({"ann": ["mon", "tue"], "bob": ["mon"]})
    >>> list(rota.chosen(rota.oracle()([0, 0, 0, 0])))
    [('ann', 'tue'), ('bob', 'mon')]
    """

    def __init__(
        self,
        rows: Any,
        columns: int | Iterable[Hashable] | None = None,
        *,
        capacity: Any = 1,
        forbidden: Any = None,
        cost: Any = None,
        optional: bool = False,
        sense: Literal["min", "max"] = "min",
    ) -> None:
        choices, priced = None, None
        if isinstance(rows, Mapping):
            for listed in rows.values():
                _require_size(rows, listed)
            choices = {row: _listed(listed, row) for row, listed in rows.items()}
            if columns is None:
                columns = dict.fromkeys(name for listed in choices.values() for name in listed)
        elif _is_matrix(rows):
            if columns is not None or cost is not None:
                raise MetaroundError("A cost matrix gives the columns and the costs. Drop those.")
            _require_size(*((rows, rows[0]) if isinstance(rows, list) else rows.shape))
            matrix = as_floats(rows, "The cost")
            priced = np.isfinite(matrix)
            cost = np.where(priced, matrix, 0.0)
            rows, columns = rows.axes if is_pandas(rows, "DataFrame") else matrix.shape
        _require_size(rows, rows if columns is None else columns)
        self.rows = _side(rows, "rows")
        self.columns = Coordinates(self.rows.n) if columns is None else _side(columns, "columns")
        shape, named = (self.rows.n, self.columns.n), self.rows.named or self.columns.named
        _require_size(*shape)
        pairs = Coordinates(shape, product(self.rows.names, self.columns.names) if named else None)

        self.optional, self.capacity = bool(optional), self._capacities(capacity)
        self.allowed = ~_marked(() if forbidden is None else forbidden, pairs, "forbidden")
        if choices is not None:
            wished = [(row, name) for row, names in choices.items() for name in names]
            self.allowed &= _marked(wished, pairs, "The allowed pairs")
        if priced is not None:
            self.allowed &= priced
        if not optional:
            self._require_room()
        if cost is not None:
            cost = self._costs(cost, pairs)
        super().__init__(
            {"exact": Oracle(Assigner(self.allowed, self.capacity, self.optional), 1.0, 1.0, True)},
            Relaxation.from_polytope(self._polytope()),
            names=pairs,
            sense=sense,
            cost=cost,
            mode="exact",
        )
        self.decomposer = self.decompose
        self.usable = None if self.allowed.all() else self.allowed.ravel()

    def decompose(self, x: Vector) -> Mixture | None:
        """Assignments whose mean is the flat point `x`, by Birkhoff's decomposition."""
        from metaround.problems.assignment.birkhoff import decompose

        return decompose(x.reshape(self.allowed.shape) * self.allowed, self.capacity, self.optional)

    def people(self) -> tuple[Coordinates, csr_array] | None:
        """The rows, with their costs or gains; without those, their chances of a place."""
        if self.cost is None and not self.optional:
            return None
        cells = np.flatnonzero(self.allowed)
        amounts = np.ones(len(cells)) if self.cost is None else self.cost[cells]
        entries = (amounts, (cells // self.columns.n, cells))
        return self.rows, csr_array(entries, shape=(self.rows.n, self.n))

    def alike(self, shares: csr_array | None) -> Indices:
        """Rows with the same allowed columns and the same shares can be swapped."""
        rows = twin_blocks(csr_array(self.allowed.astype(np.float64)), shares)
        return np.arange(self.n).reshape(self.allowed.shape)[rows].ravel()

    def check_burden(self) -> None:
        """Raise if the rows may go unplaced, and none is better off with a place."""
        if self.optional and self.cost is not None and (self.cost >= 0).all():
            raise MetaroundError(
                "Places are optional and have costs, so placing nobody would be fairest. Give "
                "gains instead of costs or ranks, or place everyone."
            )

    def _capacities(self, capacity: Any) -> Indices:
        if np.isscalar(capacity):
            capacity = np.full(self.columns.n, capacity)
        room = self.columns.vector(capacity, "The capacity", signed=False)
        if (split := room != np.rint(room)).any():
            name = self.columns.labels[int(split.argmax())]
            raise MetaroundError(f"The capacity of column {name!r} is not a whole number.")
        return np.minimum(room, self.rows.n).astype(np.int64)

    def _costs(self, cost: Any, pairs: Coordinates) -> Any:
        """A dict need not price the forbidden pairs."""
        if not isinstance(cost, Mapping):
            return cost
        barred = [pairs.names[i] for i in np.flatnonzero(~self.allowed).tolist()]
        priced = set(pairs.positions(list(cost), "The cost", complete=False).tolist())
        free = zip(np.flatnonzero(~self.allowed).tolist(), barred, strict=True)
        return {**{name: 0.0 for i, name in free if i not in priced}, **cost}

    def _require_room(self) -> None:
        if (found := crowded_rows(self.allowed, self.capacity)) is None:
            return
        crowd, most = found
        options = np.flatnonzero(self.allowed[crowd].any(axis=0))
        who, where = _named(self.rows, crowd, "row"), _named(self.columns, options, "column")
        reason = f"{who} can go only to {where}, with room for {self.capacity[options].sum()}"
        raise InfeasibleError(
            f"No full assignment exists: {reason if options.size else f'{who} can go nowhere'}. "
            f"At most {most} of the {self.rows.n} can be placed; --optional (in Python, "
            "optional=True) allows that."
        )

    def _polytope(self) -> Polytope:
        m, n = self.allowed.shape
        row, column = np.divmod(np.arange(m * n, dtype=np.int32), n)
        starts = np.arange(0, 2 * m * n + 1, 2, dtype=np.int32)
        ends = np.column_stack([row, m + column]).ravel()
        full = not self.optional and self.capacity.sum() == m
        return Polytope.of(
            csc_array((np.ones(2 * m * n), ends, starts), shape=(m + n, m * n)),
            np.append(
                np.full(m, -np.inf if self.optional else 1), np.where(full, self.capacity, -np.inf)
            ),
            np.append(np.ones(m), self.capacity),
            upper=self.allowed.ravel(),
            row_names=[f"row {name}" for name in self.rows.labels]
            + [f"column {name}" for name in self.columns.labels],
            row_kind="the sum of",
        )


def _is_matrix(given: Any) -> bool:
    nested = isinstance(given, list) and bool(given) and isinstance(given[0], list)
    return nested or getattr(given, "ndim", 0) == 2


def _require_size(rows: Any, columns: Any) -> None:
    """Each side is a count or a collection. Refuse too many pairs before any name is listed."""
    pairs = 1
    for side in (rows, columns):
        if isinstance(side, Integral):
            pairs *= max(int(side), 0)
        elif isinstance(side, Sized):
            pairs *= len(side)
    require_at_most(pairs, MAX_COORDINATES, "Rows times columns")


def _side(given: Any, what: str) -> Coordinates:
    if isinstance(given, Integral):
        return Coordinates(int(given))
    if not isinstance(given, Iterable):
        raise MetaroundError(f"The {what} must be a count or a list of names, not {given!r}.")
    names = require_list(given, f"The {what}")
    return Coordinates(len(names), names)


def _listed(columns: Any, row: Hashable) -> list[Hashable]:
    if isinstance(columns, str) or not isinstance(columns, Iterable):
        raise MetaroundError(f"The columns allowed for {row!r} must be a list, not {columns!r}.")
    listed = require_list(columns, f"The columns allowed for {row!r}")
    return sorted(listed, key=repr) if isinstance(columns, set | frozenset) else listed


def _marked(given: Any, pairs: Coordinates, what: str) -> Mask:
    """A list of pairs, or a Boolean matrix, as a Boolean matrix."""
    if is_pandas(given, "DataFrame") or (
        _is_matrix(given) and len(given) and _is_boolean(given[0])
    ):
        return np.asarray(pairs.vector(given, what, missing=0.0).reshape(pairs.shape) != 0)
    try:
        listed: list[Hashable] = list(dict.fromkeys((row, column) for row, column in given))
    except (TypeError, ValueError):
        raise MetaroundError(f"{what} must list pairs of a row and a column.") from None
    marks = np.zeros(pairs.n, np.bool_)
    if listed:
        marks[pairs.positions(listed, what, complete=False)] = True
    return marks.reshape(pairs.shape)


def _is_boolean(row: Any) -> bool:
    return all(isinstance(entry, bool | np.bool_) for entry in row)


def _named(side: Coordinates, chosen: Indices, kind: str) -> str:
    labels = [side.labels[i] for i in chosen.tolist()]
    return shortened([repr(label) if side.named else f"{kind} {label}" for label in labels])
