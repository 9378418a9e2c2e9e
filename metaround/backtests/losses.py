"""Where a backtest's losses come from: a table in any form, or a stream of rows."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np

from metaround.arrays import Vector
from metaround.coordinates import Coordinates, as_floats, is_pandas, keys_of
from metaround.errors import MetaroundError
from metaround.online.dated_rows import in_time_order, split_row
from metaround.problem import Problem


class LossTable:
    """All the rounds at once, as an array of rounds × coordinates that nobody changes."""

    def __init__(
        self, values: Vector, dates: Sequence[Any] | None = None, places: list[str] | None = None
    ) -> None:
        self.values = values.view()
        self.values.flags.writeable = False
        self.dates = dates
        self._places = places

    def block(self, start: int, size: int) -> Vector:
        return self.values[start : start + size]

    def place(self, t: int) -> str:
        """Point a user to round `t`, counted from 0."""
        return f"Round {t + 1}" if self._places is None else self._places[t]


class LossStream:
    """Rounds that are read once, a block at a time."""

    dates = None

    def __init__(self, rows: Iterator[Any], coordinates: Coordinates) -> None:
        self._rows = rows
        self._coordinates = coordinates

    def block(self, start: int, size: int) -> Vector:
        rows = enumerate(islice(self._rows, size), start)
        vectors = [self._coordinates.vector(row, f"{self.place(t)}'s loss") for t, row in rows]
        return LossTable(np.array(vectors).reshape(-1, self._coordinates.n)).values

    def place(self, t: int) -> str:
        return f"Round {t + 1}"


def losses_of(
    given: Any, problem: Problem, rounds: int | None, encoding: str | None = None
) -> LossTable | LossStream:
    """The first `rounds` rounds of an array, DataFrame, dict of columns, file or iterable."""
    coordinates = problem.coordinates
    if isinstance(given, LossTable) and rounds is None:
        return given
    if isinstance(given, str | os.PathLike):
        return _from_file(given, problem, rounds, encoding)
    if isinstance(given, Mapping):
        return _from_frame(_frame_of(given), coordinates, rounds)
    if is_pandas(given, "DataFrame"):
        return _from_frame(given, coordinates, rounds)
    if isinstance(given, Sequence) and any(keys_of(row) is not None for row in given):
        if _have_dates(given, coordinates):
            return _from_frame(_frame_of_rows(given), coordinates, rounds)
        named = LossStream(iter(given[:rounds]), coordinates)
        return LossTable(named.block(0, len(given)))
    if isinstance(given, Sequence) or hasattr(given, "shape"):
        return LossTable(_from_array(given, coordinates)[:rounds])
    if isinstance(given, Iterable):
        return LossStream(islice(given, rounds), coordinates)
    raise MetaroundError(f"The losses must be a table, a file, rows or a function, not {given!r}.")


def _from_array(given: Any, coordinates: Coordinates) -> Vector:
    if isinstance(given, np.ma.MaskedArray):
        given = np.ma.filled(given.astype(np.float64), np.nan)
    ready = isinstance(given, np.ndarray) and given.dtype == np.float64
    values = np.ascontiguousarray(given) if ready else as_floats(given, "The losses")
    if values.size and values.shape[1:] not in (coordinates.shape, (coordinates.n,)):
        raise MetaroundError(
            f"The losses have shape {values.shape}, but must have a row for each round and "
            f"{coordinates.n} columns."
        )
    return values.reshape(-1, coordinates.n)


def _from_file(path: Any, problem: Problem, rounds: int | None, encoding: str | None) -> LossTable:
    from metaround.tables import read_rows

    rows = read_rows(
        path, problem.coordinates.labels, gains=problem.sense == "max", encoding=encoding
    )
    places = [f"{path}, line {line}" for line in rows.lines]
    dates = None if rows.dates is None else rows.dates[:rounds]
    return LossTable(np.ascontiguousarray(rows.values[:rounds]), dates, places)


def _frame_of(columns: Mapping[Any, Any]) -> Any:
    """Series are lined up by their index, as pandas does, and other columns by position."""
    import pandas as pd

    names, values = pd.Index(list(columns), object, tupleize_cols=False), list(columns.values())
    if not all(isinstance(one, Sized) and not isinstance(one, str) for one in values):
        raise MetaroundError("A dict of losses needs a column of numbers under each name.")
    if all(keys_of(column) is None for column in values):
        with suppress(TypeError, ValueError, OverflowError):  # Plain numbers need no more.
            if (plain := np.array(values)).dtype.kind in "iuf":
                return pd.DataFrame(plain.T, columns=names)
    try:
        return pd.DataFrame(dict(enumerate(values))).set_axis(names, axis=1)
    except (TypeError, ValueError) as error:
        raise MetaroundError(f"A dict of losses needs columns of one length: {error}.") from None


def _have_dates(rows: Sequence[Any], coordinates: Coordinates) -> bool:
    """Whether the rows are dicts or Series that also give their date or round."""
    _, date, number = split_row(rows[0], coordinates, None, None)
    return (date is not None or number is not None) and not is_pandas(rows[0], "DataFrame")


def _frame_of_rows(rows: Sequence[Any]) -> Any:
    import pandas as pd

    if any(keys_of(row) is None for row in rows):
        raise MetaroundError("Some rounds of the losses have names and a date, and others do not.")
    return pd.DataFrame([dict(row) for row in rows])


def _from_frame(frame: Any, coordinates: Coordinates, rounds: int | None) -> LossTable:
    import pandas as pd

    frame = in_time_order(frame, coordinates).iloc[:rounds]
    positions = coordinates.positions(list(frame.columns), "The loss table", complete=True)
    values = as_floats(frame, "The losses").take(np.argsort(positions), axis=1)
    is_counted = isinstance(frame.index, pd.RangeIndex) and frame.index.name is None
    return LossTable(np.ascontiguousarray(values), None if is_counted else frame.index)
