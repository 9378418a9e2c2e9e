"""Dates as people write them. A whole column takes one order of day, month and year.

The patterns here only say which cells look like dates, and in which orders their parts may be.
The standard library parses ISO 8601, and pandas, which is slow to import, everything else.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, time
from itertools import product

from metaround.errors import MetaroundError
from metaround.text import quoted

Readings = dict[str, datetime]
"""What a cell could mean, by the order of its parts, such as "dmy". With only one, that is ""."""

_ISO = re.compile(
    r"\d{4}(-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[-+]\d\d:\d\d)?)?|\d{4}|-W\d\d(-\d)?)"
)
_DECORATION = re.compile(
    r"^(MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*\.?,? +|(?<=\d)(ST|ND|RD|TH)\b|(?<=SEP)T\b"
)
_CLOCK = re.compile(
    r"(?:,? +|T)(\d\d?:\d\d(:\d\d([.,]\d{1,9})?)? ?([AP]M)? ?(Z|UTC|GMT|[-+]\d\d(:?\d\d)?)?)$"
)

_GAP = r"[-/., ]{1,2}"
_WIDE_GAP = r"([-/ ]|[-/., ]{2})"  # Not a bare point or comma, as 2024.5 is a number.
_NAME = r"(JAN|FEB|MAR|APR|MAY|JUN|JUL|AUG|SEP|OCT|NOV|DEC)[A-Z]{0,6}"
_MONTH = rf"(\d\d?|{_NAME})"
_END = r"(\d\d?|\d{4})\.?"
_DAY_COUNT = "count"  # In place of an order: spreadsheets count days from 1900.
# The first pattern that fits a day gives the orders that it may be in.
_SPELLINGS = {
    re.compile(r"[1-7]\d{4}"): (_DAY_COUNT,),  # 45322; these are the days of 1927 to 2118
    re.compile(rf"\d{{4}}{_GAP}{_MONTH}{_GAP}{_END}"): ("ymd",),  # 2024/1/31
    re.compile(rf"\d{{4}}{_WIDE_GAP}{_MONTH}\.?"): ("ym",),  # 2024-01, which is its first day
    re.compile(rf"{_MONTH}{_WIDE_GAP}\d{{4}}\.?"): ("my",),  # Jan 2024
    re.compile(rf"{_NAME}{_GAP}\d\d?{_GAP}{_END}"): ("mdy",),  # January 31, 2024
    re.compile(rf"\d\d?{_GAP}{_NAME}{_GAP}{_END}"): ("dmy",),  # 31 Jan 2024
    re.compile(rf"\d\d?\.[-/., ]?\d\d?{_GAP}{_END}"): ("dmy",),  # 31.01.2024
    re.compile(rf"\d\d?-\d\d?{_GAP}{_END}"): ("dmy", "mdy", "ymd"),  # 01-02-24
    re.compile(rf"\d\d?{_GAP}\d\d?{_GAP}{_END}"): ("dmy", "mdy"),  # 01/02/2024
}
_DIRECTIVES = {"d": ("%d",), "m": ("%m", "%b", "%B"), "y": ("%Y", "%y")}


def readings(cells: Iterable[str]) -> dict[str, Readings]:
    """For each distinct cell, every moment that it could mean; none if it is not a date."""
    found: dict[str, Readings] = {cell: {} for cell in cells}
    parts: dict[str, tuple[str, str]] = {}
    for cell in found:
        if _ISO.fullmatch(cell):
            with suppress(ValueError):
                found[cell] = {"": datetime.fromisoformat(cell)}
        elif len(cell) <= 60 and cell.isascii():
            parts[cell] = _day_and_clock(cell)
    days = _days({day for day, _ in parts.values()})
    clocks = {
        clock: _time(clock) for clock in {clock for day, clock in parts.values() if days[day]}
    }
    for cell, (day, clock) in parts.items():
        if (hour := clocks.get(clock)) is not None:
            found[cell] = {order: datetime.combine(one, hour) for order, one in days[day].items()}
    return {
        cell: meant if all(map(_has_utc, meant.values())) else {} for cell, meant in found.items()
    }


def are_dates(cells: Iterable[str]) -> bool:
    return all(readings(cells).values())


def days_of_a_year(cells: Sequence[str]) -> list[list[date]]:
    """Cells such as 30.11 as days of a leap year: day first and month first, where all fit."""
    if not all(re.fullmatch(r"\d\d?[./]\d\d?\.?", cell) for cell in cells):
        return []
    dated = [f"{cell.removesuffix('.')}/2000" for cell in cells]
    parsed = (_parsed(dated, order) for order in ("dmy", "mdy"))
    return [[days[text] for text in dated] for days in parsed if days.keys() == set(dated)]


def _day_and_clock(cell: str) -> tuple[str, str]:
    text = _DECORATION.sub("", cell.upper())
    clock = _CLOCK.search(text)
    return (text[: clock.start()], clock[1]) if clock else (text, "")


def _days(texts: Iterable[str]) -> dict[str, dict[str, date]]:
    """The days that each text could mean, by order. Texts of one spelling are parsed together."""
    days: dict[str, dict[str, date]] = {text: {} for text in texts}
    alike: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for text in days:
        if _ISO.fullmatch(text):
            with suppress(ValueError):
                days[text][""] = date.fromisoformat(text)
        elif spelling := next((one for one in _SPELLINGS if one.fullmatch(text)), None):
            alike[_SPELLINGS[spelling]].append(text)
    for orders, group in alike.items():
        for order in orders:
            for text, day in _parsed(group, order).items():
                days[text][order if len(orders) > 1 else ""] = day
    return days


def _parsed(texts: list[str], order: str) -> dict[str, date]:
    """Those of `texts` that are days if their parts are in this order."""
    import pandas as pd

    if order == _DAY_COUNT:
        counted = pd.to_datetime(list(map(int, texts)), unit="D", origin="1899-12-30")
        return dict(zip(texts, counted.date, strict=True))
    days: dict[str, date] = {}
    for directives in product(*(_DIRECTIVES[part] for part in order)):
        if left := [text for text in texts if text not in days]:
            spaced = [re.sub(_GAP, " ", text).strip() for text in left]
            parsed = pd.to_datetime(spaced, format=" ".join(directives), errors="coerce")
            pairs = zip(left, parsed.date, strict=True)
            days |= {text: day for text, day in pairs if day is not pd.NaT}
    return days


def _time(clock: str) -> time | None:
    """The time of day, with its zone; None if there is no such time."""
    if not clock:
        return time()
    import pandas as pd

    clock = re.sub(r"^((?:1[3-9]|2\d):[\d:.,]+) ?PM", r"\1", clock)  # pandas refuses 14:30 PM.
    try:
        hour: time = pd.Timestamp(f"2000-01-01 {clock}").timetz()
    except (ValueError, OverflowError):
        return None
    return hour


def _has_utc(moment: datetime) -> bool:
    """A moment at either end of the calendar may have no time in UTC."""
    try:
        return moment.tzinfo is None or bool(moment.astimezone(UTC))
    except (OverflowError, ValueError):
        return False


def moments(cells: Sequence[str], error: Callable[[int, str], MetaroundError]) -> list[datetime]:
    """`cells` as moments, in their own time zones; `error(i, message)` places a refusal."""
    options = readings(cells)
    orders = {"dmy", "mdy", "ymd"}
    for cell, found in options.items():
        if not found:
            fault = f"{quoted(cell)} is not a date" if cell else "the date is missing"
            raise error(cells.index(cell), f"{fault}. Write dates as 2024-01-31.")
        if "" not in found:
            orders &= found.keys()
        if not orders:
            raise error(
                cells.index(cell),
                f"{quoted(cell)} has day and month in another order than the dates above it.",
            )
    meaning = {}
    for cell, found in options.items():
        meant = {iso_text(at): at for order, at in found.items() if order in orders or not order}
        if len(meant) > 1:
            raise error(
                cells.index(cell),
                f"{quoted(cell)} could be {' or '.join(sorted(meant))}, and no other date shows "
                "which part is the day. Write dates as 2024-01-31.",
            )
        (meaning[cell],) = meant.values()
    return [meaning[cell] for cell in cells]


def sortable(found: list[datetime]) -> list[datetime]:
    """Moments that can be compared. If only some have a time zone, their clocks count."""
    if len({moment.tzinfo is None for moment in found}) < 2:
        return found
    return [moment.replace(tzinfo=None) for moment in found]


def iso_text(moment: datetime) -> str:
    """A moment in ISO 8601: in UTC if it has a time zone, and otherwise midnight as the day."""
    in_utc = moment.astimezone(UTC) if moment.tzinfo else moment
    return in_utc.isoformat().removesuffix("T00:00:00")


def iso_date(text: str) -> str:
    """One date in the form that `Rows.dates` has.

    >>> iso_date("31 Jan 2024"), iso_date("1/31/24 2:30 PM")
    ('2024-01-31', '2024-01-31T14:30:00')
    """
    return iso_text(moment_in(text))


def moment_in(text: str) -> datetime:
    return moments([text.strip()], lambda _, message: MetaroundError(message))[0]
