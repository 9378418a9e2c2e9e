"""Dates as people write them. A whole column takes one order of day, month and year."""

import re
from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime, time, timedelta

from metaround.errors import MetaroundError
from metaround.text import quoted

_MONTH_NAMES = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_MONTHS = {name[:k]: i for i, name in enumerate(_MONTH_NAMES, 1) for k in (3, 4, 9)}
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d)?)?")
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +")
_CLOCK = re.compile(
    r"(?:,? +|t)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)?"
    r" ?([ap]m)? ?(z|utc|gmt|[-+]\d\d(?::?\d\d)?)?$"
)
_PART = r"(\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?"
_DAY = re.compile(rf"{_PART}([-/., ]{{1,2}}){_PART}(?:[-/., ]{{1,2}}{_PART})?\.?")
_SERIALS = range(10_000, 80_000)  # The days of 1927 to 2118, as spreadsheets count them.

Readings = dict[str, datetime]  # By the order of the parts; "" for a date that fixes its own.


def readings(cell: str) -> Readings:
    """Every moment that `cell` could mean; none if it is not a date."""
    if len(cell) > 60 or not cell.isascii():
        return {}
    try:
        if _ISO.fullmatch(cell):
            return {"": datetime.fromisoformat(cell)}
        text = _WEEKDAY.sub("", cell.lower())
        clock = _CLOCK.search(text)
        hour = _time(clock) if clock else time()
        days = _days(text[: clock.start()] if clock else text)
        found = {order: datetime.combine(day, hour) for order, day in days.items()}
        for moment in found.values():
            iso_text(moment)  # One at the end of the calendar may have no time in UTC.
        return found
    except (ValueError, OverflowError):
        return {}


def _time(clock: re.Match[str]) -> time:
    hour, minute, second, fraction, half, zone = clock.groups()
    hours = int(hour) % 12 + 12 * (half == "pm") if half else int(hour)
    zone = "Z" if zone in ("z", "utc", "gmt") else zone or ""
    return time.fromisoformat(f"{hours:02}:{minute}:{second or '00'}.{fraction or 0}{zone}")


def _days(text: str) -> dict[str, date]:
    if text.isdigit():
        if len(text) == 5 and int(text) in _SERIALS:
            return {"": date(1899, 12, 30) + timedelta(int(text))}
        return {"": date.fromisoformat(text)} if len(text) == 8 else {}
    if re.fullmatch(r"\d{4}-w\d\d(-\d)?", text):
        return {"": date.fromisoformat(text.upper())}
    found = _DAY.fullmatch(text)
    if not found:
        return {}
    first, joint, *rest = found.groups()
    parts = [first, *filter(None, rest)]
    year_first = len(first) == 4 and first.isdigit()
    if len(parts) == 2:  # A month stands for its first day; 2024.5 is a number.
        year, month = parts if year_first else parts[::-1]
        day = _date(year, month, "1") if len(year) == 4 and joint not in ".," else None
        return {"": day} if day else {}
    if year_first or not parts[0].isdigit() or not parts[1].isdigit() or joint[0] == ".":
        orders = {"": "ymd" if year_first else "dmy" if first.isdigit() else "mdy"}
    else:
        orders = {order: order for order in ("dmy", "mdy", "ymd")[: 3 if joint == "-" else 2]}
    days = {key: _date(*(parts[order.index(x)] for x in "ymd")) for key, order in orders.items()}
    return {key: day for key, day in days.items() if day}


def _date(year: str, month: str, day: str) -> date | None:
    try:
        century = {2: 2000 if int(year) < 69 else 1900, 4: 0}[len(year)]
        return date(century + int(year), _MONTHS.get(month) or int(month), int(day))
    except (KeyError, ValueError):
        return None


def moments(cells: Sequence[str], error: Callable[[int, str], MetaroundError]) -> list[datetime]:
    """`cells` as moments, in their own time zones; `error(i, message)` places a refusal."""
    options = {cell: readings(cell) for cell in dict.fromkeys(cells)}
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
