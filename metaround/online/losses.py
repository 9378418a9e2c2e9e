"""Where a backtest's losses come from: a table in any form, or a stream of rows."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np

from metaround.arrays import Vector
from metaround.coordinates import Coordinates, as_floats, is_pandas, keys_of
from metaround.errors import MetaroundError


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


def losses_of(given: Any, coordinates: Coordinates, rounds: int | None) -> LossTable | LossStream:
    """The first `rounds` rounds of an array, DataFrame, dict of columns, file or iterable."""
    if isinstance(given, str | os.PathLike):
        return _from_file(given, coordinates, rounds)
    if isinstance(given, Mapping):
        columns = as_floats(given, "The losses, in columns of one length,")
        if columns.ndim != 2:
            raise MetaroundError("A dict of losses needs a column of numbers under each name.")
        return LossTable(_in_order(columns.T[:rounds], list(given), coordinates))
    if is_pandas(given, "DataFrame"):
        return _from_frame(given, coordinates, rounds)
    if isinstance(given, Sequence) and any(keys_of(row) is not None for row in given):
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


def _from_file(path: Any, coordinates: Coordinates, rounds: int | None) -> LossTable:
    from metaround.tables import read_rows

    rows = read_rows(path, coordinates.labels)
    places = [f"{path}, line {line}" for line in rows.lines]
    dates = None if rows.dates is None else rows.dates[:rounds]
    return LossTable(np.ascontiguousarray(rows.values[:rounds]), dates, places)


def _from_frame(frame: Any, coordinates: Coordinates, rounds: int | None) -> LossTable:
    import pandas as pd

    for name, kind in frame.dtypes.items():
        if (kind.kind == "M" or str(name).lower() == "date") and name not in coordinates.labels:
            frame = frame.set_index(name)
            break
    if (dates := _dates_in(frame.index)) is not None:
        if dates.hasnans:
            raise MetaroundError(f"Row {dates.isna().argmax() + 1} of the losses has no date.")
        if dates.has_duplicates:
            repeated = dates[dates.duplicated()][0]
            raise MetaroundError(f"The losses have two rows for the date {repeated}.")
        frame = frame.set_axis(dates).sort_index()
    frame = frame.iloc[:rounds]
    values = _in_order(as_floats(frame, "The losses"), list(frame.columns), coordinates)
    return LossTable(values, None if isinstance(frame.index, pd.RangeIndex) else frame.index)


def _dates_in(index: Any) -> Any:
    """A DataFrame's index as one that sorts by time, or None if it only labels the rows."""
    import pandas as pd

    from metaround.tables.dates import iso_dates
    from metaround.tables.rounds import is_dated

    titled = str(index.name).lower() == "date"
    if isinstance(index, pd.DatetimeIndex | pd.PeriodIndex) or (
        titled and index.dtype.kind in "iuf"
    ):
        return index
    if not (titled or any(is_dated(str(label)) for label in index[:1])):
        return None
    texts = iso_dates(
        ["" if pd.isna(label) else str(label).strip() for label in index],
        lambda i, fault: MetaroundError(f"Row {i + 1} of the losses: {fault}"),
    )
    zoned = any("+" in text for text in texts)
    return pd.to_datetime(texts, format="ISO8601", utc=zoned).rename(index.name)


def _in_order(columns: Vector, names: list[Any], coordinates: Coordinates) -> Vector:
    positions = coordinates.positions(names, "The loss table", complete=True)
    return np.ascontiguousarray(columns.take(np.argsort(positions), axis=1))
