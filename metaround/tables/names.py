"""What the titles of columns and the names of rows say about them."""

import re

from metaround.labels import Labels, fold

# Column titles that say what a column holds.
NAME_WORDS = ("name", "id", "label", "coordinate", "variable", "set", "item", "expert", "key")
COST_WORDS = ("cost", "weight", "price", "length", "distance", "value")
GAIN_WORDS = ("gain", "score", "utility", "points", "profit", "benefit", "reward")
LOSS_WORDS = ("cost", "loss", "penalty", "distance", "rank")
VALUE_WORDS = ("x", "loss", "gain", "probability", "share", *COST_WORDS)

_TOTAL = re.compile(
    r"(grand|sub|overall|row|column)? ?totals?|gesamt(summe|ergebnis)?|totaal|total général"
    r"|insgesamt|totale|totalt|sous total|.+ (sub ?)?total"
)
_SUMMARY = re.compile(
    r"sum|summe|mean|average|avg|median|overall|(sum|average|count) of .+|(sub ?)?total (all|of .+"
    r"|\d.*|costs?|hours|score|value|weight|people|persons|students|places|seats|result|sum|per .+)"
    r"|moyenne|mittelwert|durchschnitt|promedio|gemiddelde|итого|合[计計]"
)
_UNKNOWN = re.compile(
    r"|n ?a|n ?k|na[nt]|null|nil|none|no|unknown|missing|blank|tb[acd]|xxx+|withheld|anonymous"
    r"|homeless|nfa|no (fixed )?(abode|address|phone|e ?mail|answer|data)|prefer not to say"
    r"|not (known|given|provided|available|applicable|stated|specified)|don ?t know|declined"
)


def title_of(cell: str) -> str:
    """A column's title as `fold` gives it, without a unit in brackets.

    >>> title_of("Weight (kg)")
    'weight'
    """
    return re.sub(r" ?[(\[][^()\[\]]{1,20}[)\]]$", "", fold(cell))


def columns_called(titles: list[str], name: str) -> list[int]:
    """The columns of this title: as `Labels` finds it, or else without their units.

    >>> columns_called(["Weight (kg)", "cost", "Cost"], "weight"), columns_called(["a", "A"], "A")
    ([0], [1])
    """
    name = name.strip()
    return Labels(titles).find_all(name) or Labels(list(map(title_of, titles))).find_all(name)


def words_of(title: str) -> str:
    """The words of a title, however they are joined.

    >>> words_of("StudentID"), words_of("E-mail_address:")
    ('student id', 'e mail address')
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", title)
    return " ".join(re.findall(r"[^\W_]+", title_of(spaced)))


def is_unnamed(title: str) -> bool:
    """Whether a column title is empty, or is what pandas writes for an empty one."""
    return not title or title.startswith("Unnamed: ")


def is_total(name: str) -> bool:
    """Whether this is what a spreadsheet calls a total or a subtotal."""
    lower = name.lower()
    return ("tota" in lower or "gesamt" in lower) and bool(_TOTAL.fullmatch(words_of(name)))


def is_summary(name: str) -> bool:
    """Whether a last row or column with this name would sum up the others."""
    return is_total(name) or _SUMMARY.fullmatch(words_of(name)) is not None


def is_unknown(cell: str) -> bool:
    """Whether `cell` stands where an address or the like was not given."""
    return _UNKNOWN.fullmatch(" ".join(re.findall(r"[^\W_]+", fold(cell)))) is not None
