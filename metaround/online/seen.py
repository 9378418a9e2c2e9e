"""The dates and round numbers that a learner has been given, so that each round counts once."""

from collections.abc import Iterable
from datetime import UTC, datetime, time
from typing import Any, NamedTuple

import numpy as np

from metaround.errors import MetaroundError

DateKey = tuple[str, datetime]


class Stamp(NamedTuple):
    """Which round an update is for, as far as its caller says."""

    moment: datetime | None
    number: int | None


_UNKNOWN = Stamp(None, None)


class Seen:
    """`dates` are ISO 8601 texts and `numbers` whole numbers, each in the order of arrival.

    Two dates with time zones are the same if they are one moment. Midnight in any zone is also
    the plain day, and a date without a zone is the same as any that its clock agrees with.
    `last_rows` is a digest of the last table given to the `update` command, if it had neither.
    """

    def __init__(
        self, dates: Iterable[str] = (), numbers: Iterable[int] = (), last_rows: str = ""
    ) -> None:
        self.dates = list(dates)
        self.numbers = dict.fromkeys(numbers)  # An ordered set.
        self.last_rows = last_rows
        self._index_dates()

    @property
    def last_date(self) -> str | None:
        def in_utc(text: str) -> datetime:
            moment = datetime.fromisoformat(text)
            return moment.replace(tzinfo=moment.tzinfo or UTC)

        return max(self.dates, key=in_utc, default=None)

    def new_stamp(self, date: Any, number: Any) -> Stamp:
        """Read a date and a round number, either of which may be None. Refuse one that was seen."""
        if date is None and number is None:
            return _UNKNOWN
        moment = None if date is None else moment_of(date)
        if moment is not None and not self._keys.isdisjoint(_rivals_of(moment)):
            raise MetaroundError(f"The learner has already seen the date {_text_of(moment)}.")
        whole = None if number is None else number_of(number)
        if whole in self.numbers:
            raise MetaroundError(f"The learner has already seen the round {whole}.")
        return Stamp(moment, whole)

    def add(self, stamp: Stamp) -> None:
        if stamp.moment is not None:
            self.dates.append(_text_of(stamp.moment))
            self._keys.update(_keys_of(stamp.moment))
        if stamp.number is not None:
            self.numbers[stamp.number] = None
        self.last_rows = ""

    def forget(self, stamp: Stamp, last_rows: str) -> None:
        """Undo `add`, however far it got, and put `last_rows` back."""
        if stamp.moment is not None and self.dates[-1:] == [_text_of(stamp.moment)]:
            self.dates.pop()
            self._index_dates()
        if stamp.number is not None:
            self.numbers.pop(stamp.number, None)
        self.last_rows = last_rows

    def _index_dates(self) -> None:
        self._keys = {key for text in self.dates for key in _keys_of(datetime.fromisoformat(text))}


def moment_of(date: Any) -> datetime:
    """A date as text, or as an object of the standard library, numpy or pandas."""
    from metaround.tables.dates import moment_in

    if isinstance(date, np.datetime64):
        date = date.astype("datetime64[us]")
    return moment_in(str(date))


def _text_of(moment: datetime) -> str:
    return moment.isoformat().removesuffix("T00:00:00")


def _keys_of(moment: datetime) -> list[DateKey]:
    clock = moment.replace(tzinfo=None)
    if moment.tzinfo is None:
        return [("plain", clock)]
    return [("moment", moment), ("plain" if clock.time() == time() else "clock", clock)]


def _rivals_of(moment: datetime) -> list[DateKey]:
    """The keys that the same date has in its other spellings."""
    clock = moment.replace(tzinfo=None)
    return [("plain", clock), ("clock" if moment.tzinfo is None else "moment", moment)]


def number_of(number: Any) -> int:
    """A round's number, as text or as any kind of number."""
    try:
        whole = int(number)
        if (isinstance(number, str) or whole == number) and abs(whole) < 2**63:
            return whole
    except (TypeError, ValueError, OverflowError):
        pass
    raise MetaroundError(f"The round is {number!r}; it must be a whole number.")
