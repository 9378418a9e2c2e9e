"""The dates and round numbers that come with losses in pandas objects and dicts.

They are found and put in order by the reader of files, so a DataFrame is read as its file is.
"""

from collections.abc import Hashable, Mapping
from typing import Any

from metaround.coordinates import Coordinates, is_pandas
from metaround.errors import MetaroundError
from metaround.online.seen import moment_of, number_of


def _is_coordinate(key: Hashable, coordinates: Coordinates) -> bool:
    try:
        coordinates.positions([key], "", complete=False)
    except MetaroundError:
        return False
    return True


def split_row(row: Any, coordinates: Coordinates, date: Any, number: Any) -> tuple[Any, Any, Any]:
    """One round's losses, date and number. The last two may also be entries of `row`."""
    if is_pandas(row, "DataFrame") and len(row) == 1:
        row = _only_row(row, coordinates)
    if not (isinstance(row, Mapping) or is_pandas(row, "Series")):
        return row, date, number
    when = {"date": date, "round": number}
    for key in [key for key in row.keys() if isinstance(key, str)]:  # noqa: SIM118
        word = key.strip().lower()
        if word in when and not _is_coordinate(key, coordinates):
            if when[word] is not None and not _agree(word, when[word], row[key]):
                raise MetaroundError(
                    f"The losses have the {word} {row[key]}, but {word}= is {when[word]}. Give one."
                )
            when[word] = row[key]
            row = row.drop(key) if is_pandas(row, "Series") else _without(row, key)
    return row, when["date"], when["round"]


def _agree(word: str, given: Any, carried: Any) -> bool:
    read = moment_of if word == "date" else number_of
    return read(given) == read(carried)


def _without(row: Mapping[Any, Any], key: str) -> dict[Any, Any]:
    return {name: value for name, value in row.items() if name != key}


def _only_row(frame: Any, coordinates: Coordinates) -> Any:
    """A frame's one row with its date, unless the frame is a matrix of coordinates."""
    if frame.shape == coordinates.shape or _is_coordinate(
        (frame.index[0], frame.columns[0]), coordinates
    ):
        return frame
    title = "date" if frame.index.dtype.kind == "M" else str(frame.index.name).strip().lower()
    row = frame.astype(object).iloc[0]
    if title in ("date", "round") and title not in row.index:
        return {**row, title: frame.index[0]}
    return row


def in_time_order(frame: Any, coordinates: Coordinates) -> Any:
    """`frame` oldest first, without the columns that say when, which become its index."""
    import pandas as pd

    from metaround.tables.frames import table_of
    from metaround.tables.names import is_unnamed
    from metaround.tables.rounds import is_dated, oldest_first, read_rounds, unit_of

    def says_when(j: int, title: Hashable, kind: Any) -> bool:
        titled = unit_of(str(title)) is not None or is_unnamed(str(title))
        dated = kind.kind not in "biuf" and is_dated(str(frame.iat[0, j]).strip())
        return (titled or dated) and not _is_coordinate(title, coordinates)

    if not len(frame):
        return frame
    when = [j for j, column in enumerate(frame.dtypes.items()) if says_when(j, *column)]
    index = frame.index
    sides = [index.get_level_values(level) for level in range(index.nlevels)]
    if index.dtype.kind in "iu" and index.name is None:  # pandas' own count, perhaps filtered.
        sides = []
    sides += [pd.Index(frame.iloc[:, j]) for j in when]
    if when:
        frame = frame.iloc[:, [j for j in range(frame.shape[1]) if j not in when]]
    if len(sides) == 1 and isinstance(sides[0], pd.DatetimeIndex | pd.PeriodIndex):
        return _by_date(frame, sides[0])
    # Any other title only labels the rows, as the index of a file does.
    titles = [str(side.name) if unit_of(str(side.name)) else "" for side in sides]
    columns = [["" if pd.isna(label) else str(label).strip() for label in side] for side in sides]
    table = table_of("the losses", titles, columns) if sides else None
    rounds = None if table is None else read_rounds(table, list(range(len(sides))))
    if table is None or rounds is None or not (rounds.moments or any(titles)):
        return frame
    if rounds.moments and index.nlevels > 1 and index.is_unique and not when:
        return frame.iloc[rounds.order.argsort(kind="stable")]  # Other levels may split a day.
    if rounds.moments:
        dates = pd.to_datetime(rounds.moments, utc=any(at.tzinfo for at in rounds.moments))
        return _by_date(frame, dates.rename(sides[-1].name))
    return frame.set_axis(sides[-1] if when else index).iloc[oldest_first(table, rounds)]


def _by_date(frame: Any, dates: Any) -> Any:
    if dates.hasnans:
        raise MetaroundError(f"Row {dates.isna().argmax() + 1} of the losses has no date.")
    if dates.has_duplicates:
        repeated = dates[dates.duplicated()][0]
        raise MetaroundError(f"The losses have two rows for the date {repeated}. Keep one.")
    return frame.set_axis(dates).sort_index()
