"""What a column holds, judged by its cells: marks, numbers, ranks, lists or plain text."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from enum import Enum

from metaround.arrays import Vector
from metaround.labels import fold
from metaround.tables.numbers import is_error, is_missing, is_number
from metaround.tables.table import JOINT, Table
from metaround.text import quoted

_YES = {
    *("yes", "y", "true", "ja", "oui", "si", "sí", "sì", "sim", "tak", "evet", "да", "是"),
    *("wahr", "vrai", "verdadero", "vero", "✓", "✔", "✔️", "☑", "✅", "👍"),
}
_NO = {
    *("no", "n", "false", "nein", "nee", "nej", "nei", "non", "não", "nie", "нет", "否"),
    *("falsch", "faux", "falso", "✗", "✘", "☐", "❌", "👎"),
}
# Words that rule a row in or out, though not plainly enough to be read.
_VERDICT = re.compile(
    r"(yes|no|not|can'?t|cannot|never)\b.*|[xtf*+]|ok|maybe|if need be|on|off|in|out|open|closed"
    r"|(un|in|dis)?(available|active|eligible|allowed|abled|willing)|enabled|free|busy|away|absent"
    r"|full|blocked|forbidden|banned|excluded|included|conflict|coi|cancell?ed|withdrawn"
    r"|approved|rejected|accepted|declined|required|optional|one[- ]?way|two[- ]?way|both"
    r"|high|medium|low"
)
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth"
ORDINAL = rf"\d{{1,3}}(?:st|nd|rd|th)|{_ORDINALS.replace(' ', '|')}"
_RANK = re.compile(rf"({ORDINAL})(?: choice| preference)?|(?:choice|rank|#) ?(\d{{1,3}})")
_QUANTITY = re.compile(r"(?:[-+~≈<>≤≥$€£]|about|approx\.?|ca\.?|eur|usd|gbp|chf|pt)? ?\.?\d")
_DATE = re.compile(r"\d{1,4}([-/.])\d{1,2}\1\d{1,4}\b")
_WITH_UNIT = re.compile(r"(.*\d) ?([^\W\d][^\d\s]*)")
_CLOCK = re.compile(r"(\d{1,6}):([0-5]\d)(?::([0-5]\d))?")
_LIST = re.compile(r"(?<!&amp)(?<!&nbsp);|\||^\[.*\]$|^\{.*\}$|^\(.*,.*\)$", re.DOTALL)


class Kind(Enum):
    """Each value is how a message calls it."""

    EMPTY = "nothing"
    ERRORS = "error cells"
    MARKS = "marks such as yes and no"
    RANKS = "ranks"
    NUMBERS = "numbers"
    UNITS = "numbers with units"
    LISTS = "lists"
    TEXT = "text"


def kind_of(table: Table, column: int) -> Kind:
    """One number or error is enough to give a column its kind; of the others it takes a third."""
    cells = Counter(table.column(column))
    filled = {cell: count for cell, count in cells.items() if not is_missing(cell)}
    if not filled:
        return Kind.EMPTY
    if any(map(is_number, filled)):
        return Kind.NUMBERS
    if any(map(is_error, filled)):
        return Kind.ERRORS
    if {"f", "m"} <= set(map(fold, filled)):  # Female and male, so this f is not false.
        return Kind.TEXT
    kinds: Counter[Kind] = Counter()
    for cell, count in filled.items():
        kinds[_kind_of_text(fold(cell))] += count
    telling = (kind for kind, count in kinds.most_common() if 3 * count >= kinds.total())
    return next((kind for kind in telling if kind is not Kind.TEXT), Kind.TEXT)


def _kind_of_text(text: str) -> Kind:
    if text in _YES or text in _NO or _VERDICT.fullmatch(text):
        return Kind.MARKS
    if _RANK.fullmatch(text):
        return Kind.RANKS
    if is_list(text):
        return Kind.LISTS
    return Kind.UNITS if _QUANTITY.match(text) and not _DATE.match(text) else Kind.TEXT


def mark_of(cell: str) -> bool | None:
    """Whether `cell` says yes or no; None if it says neither."""
    text = fold(cell)
    if text in _YES or text in ("1", "1.0", "1,0"):
        return True
    return False if text in _NO or text in ("0", "0.0", "0,0") else None


def rank_of(cell: str) -> int | None:
    """The rank that `cell` spells.

    >>> [rank_of(cell) for cell in ("2nd choice", "Third", "4", "Choice 1", "art")]
    [2, 3, 4, 1, None]
    """
    found = _RANK.fullmatch(fold(cell)) or re.fullmatch(r"(\d{1,4})(?:[.,]0+)?()", cell)
    if found is None:
        return None
    word, words = found[1] or found[2], _ORDINALS.split()
    return words.index(word) + 1 if word in words else int(word.rstrip("stndrh")) or None


def is_list(cell: str) -> bool:
    """Whether `cell` plainly lists several things. Commas do not show it: names have them too."""
    return not cell.isalnum() and _LIST.search(cell) is not None


def amounts(table: Table, column: int, *, allow_missing: bool = False) -> Vector:
    """A column as numbers, which may all bear one unit, or all be durations such as 1:30."""
    starts_plainly = not len(table) or is_number(table.row(0)[column])
    if not starts_plainly and kind_of(table, column) is Kind.UNITS:
        table = without_unit(table, [column])
    return table.numbers(column, allow_missing=allow_missing)


def without_unit(table: Table, columns: Sequence[int]) -> Table:
    """The table with bare numbers in `columns`, all of whose cells must bear the same unit."""
    records, shared = [], None
    for i, row in enumerate(table.rows()):
        cells = dict(zip(table.places, row, strict=True))
        for j in columns:
            if is_missing(row[j]):
                continue
            cells[table.places[j]], unit = _number_and_unit(row[j])
            shared = shared or unit
            if not unit or unit != shared:
                title = quoted(table.header[j])
                raise table.error(
                    i,
                    f"{quoted(row[j])} in column {title} is not a number in the one unit of all. "
                    f"Write plain numbers, or leave the column out with --ignore {title}.",
                )
        records.append(JOINT.join(cells.get(place, "") for place in range(max(cells) + 1)))
    return replace(table, records=records)


def _number_and_unit(cell: str) -> tuple[str, str]:
    """The number and its unit, which is empty if the cell is not of that form."""
    if clock := _CLOCK.fullmatch(cell):
        minutes = 60 * int(clock[1]) + int(clock[2])
        if clock[3] is None:
            return str(minutes), "h:mm"
        return f"{minutes + int(clock[3]) / 60:.12f}", "h:mm:ss"
    found = _WITH_UNIT.fullmatch(cell)
    if found is None or not is_number(found[1]):
        return cell, ""
    unit = found[2].removesuffix(".")
    return found[1], unit.lower().removesuffix("s") if len(unit) > 2 else unit
