"""Numbers as people write them. `mark` is the decimal mark, "." or ","."""

import math
import re
import unicodedata

_MISSING = frozenset({"", "na", "n/a", "nan", "null", "none", "-"})
# As in #DIV/0!, #NAME? and their translations, LibreOffice's Err:502, or a column too narrow.
_ERROR = re.compile(r"#[^\W\d][\w/ ]*[!?]|#N/?[ADV]|#GETTING_DATA|#{3,}|Err:\d{3}", re.IGNORECASE)
_CURRENCY = "$€£¥₹ "


def _pattern(mark: str, other: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?P<gap>[{other} '\u2019])(?:\d{{2,3}}(?P=gap))*\d{{3}}"
    return re.compile(
        rf"(?P<whole>{grouped}|\d+)?(?:[{mark}](?P<part>\d*))?(?P<power>[eE][-+]?\d+)?", re.ASCII
    )


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def parse_number(cell: str, mark: str) -> float | None:
    """The finite number in `cell`, or None.

    >>> [parse_number(cell, ",") for cell in ("1.234,5", "12,5 %", "(3)", "1.5")]
    [1234.5, 0.125, -3.0, None]
    """
    if "_" in cell or len(cell) > 400:
        return None
    try:
        value = float(cell if mark == "." else cell.replace(".", "?").replace(",", "."))
    except ValueError:
        value = _decorated(cell, mark)
    return value if math.isfinite(value) else None


def _decorated(cell: str, mark: str) -> float:
    """Read thousands separators, percent and currency signs, and accountants' minus signs."""
    text = unicodedata.normalize("NFKC", cell).replace("−", "-").replace("–", "-").strip(_CURRENCY)
    sign = "-"
    if text.startswith("(") and text.endswith(")"):
        text = text[1:-1]
    elif text.startswith("-"):
        text = text[1:]
    elif text.endswith("-"):
        text = text[:-1]
    else:
        sign, text = "", text.removeprefix("+")
    found = _PATTERNS[mark].fullmatch(text.removesuffix("%").strip(_CURRENCY))
    if not found or not (found["whole"] or found["part"]):
        return math.nan
    digits = f"{sign}{re.sub(r'[^0-9]', '', found['whole'] or '')}.{found['part'] or ''}"
    if not text.endswith("%"):
        return float(digits + (found["power"] or ""))
    # An exponent rounds once, so "1.1%" equals "0.011"; a division would round twice.
    return float(f"{digits}e{int((found['power'] or 'e0')[1:]) - 2}")


def is_number(cell: str) -> bool:
    """Whether `cell` is a number under either decimal mark."""
    return parse_number(cell, ".") is not None or parse_number(cell, ",") is not None


def is_whole(cell: str) -> bool:
    """Whether `cell` is digits alone, few enough to count something."""
    return cell.isascii() and cell.isdigit() and len(cell) < 19


def is_error(cell: str) -> bool:
    """Whether `cell` is what a spreadsheet shows for a formula that failed."""
    return _ERROR.fullmatch(cell) is not None


def is_missing(cell: str) -> bool:
    """Whether `cell`, in a column of numbers, says that there is no value."""
    return cell.strip().lower() in _MISSING


def is_amount(cell: str) -> bool:
    """Whether `cell` could stand in a column of numbers."""
    return is_number(cell) or is_missing(cell)
