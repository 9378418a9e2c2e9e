"""Accounting for every column of a table, so that none that matters is dropped.

A reader takes the columns that it understands. Each one that is left must be harmless, and is
then listed as ignored; any other is refused, with the option that settles it.
"""

import re
from collections.abc import Collection
from itertools import islice

from metaround.tables.cells import Kind, kind_of, mark_of
from metaround.tables.names import GAIN_WORDS, LOSS_WORDS, is_unnamed, title_of, words_of
from metaround.tables.numbers import is_whole
from metaround.tables.table import Table
from metaround.text import quoted

# Titles, as `words_of` gives them.
_REMARK = re.compile(r"(.* )?(remark|note|comment|description|reason|why)s?")
_IDENTIFIER = re.compile(r"(.* )?(id|uuid|nr|ref)|no|num|number|index|idx|row|code|key")
_BOOKKEEPING = re.compile(
    r"(.* )?(name|e ?mail( address)?|phone( number)?|address|url|date|timestamp|updated)|year"
    r"|(start|completion|modified) time"
)
_FEATURE = re.compile(r"age( group)?|gender|sex|class|form|grade|year group|zip|post ?code")
_RULE = re.compile(
    r"\b((un|in)?(availab|eligib|activ)\w*|allowed|permitted|forbidden|blocked|conflicts?|coi|open"
    r"|closed|enabled|disabled|usable|(in|ex)clude\w*|status|required|mandatory|must|fixed|can"
    r"|one ?way|two ?way|direct(ed|ion)|bidirectional|valid|selected|covered|qualified"
    r"|depart(s|ure)|arriv\w+|alternatives?|backup|fallback)\b"
)
_LIMIT = re.compile(r"\b(capacit\w+|seats|demand|quantity|qty|copies|count|stock|limit|min|max)\b")
_WORTH = re.compile(
    r"\b(costs?|price|weight|value|score|gain|profit|rank\w*|rating|prefer\w*|priority|choices?"
    r"|bid|duration|time|distance|length)\b"
)
_ADDS_UP = (Kind.NUMBERS, Kind.UNITS)


class Columns:
    """The columns of `table` that no reader has taken yet."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.left = list(range(len(table.header)))
        self.value_is_chosen = False

    def take(self, column: int) -> int:
        self.left.remove(column)
        return column

    def titled(self, *titles: str) -> int | None:
        """Take the column that has the first of `titles` that any has."""
        found = self.table.select(self.left).find(*titles)
        return None if found is None else self.take(self.left[found])

    def required(self, *titles: str) -> int:
        """Like `titled`, for a column that must be there."""
        if self.table.find(*titles) is None:
            self.table.index(*titles)  # Its error lists every column.
        return self.take(self.left[self.table.select(self.left).index(*titles)])

    def chosen(self, option: str) -> int | None:
        """Take the column that --id or --value names, unless an earlier table had it."""
        file = self.table.file
        title = file.inputs.chosen.get(option)
        if title is None or file.inputs.used.get((option, title), file) is not file:
            return None
        if (column := self.titled(title)) is not None:
            file.inputs.used[option, title] = file
            self.value_is_chosen |= option == "value"
        return column

    def named(self, option: str, *titles: str) -> int | None:
        """Take the column that the user chose, or else one of `titles`."""
        column = self.chosen(option)
        return self.titled(*titles) if column is None else column

    def only_numbers(self) -> int | None:
        """Take the one column of numbers, whatever its title, if there is just one."""
        table = self.table
        kinds = _ADDS_UP[:1] if table.file.inputs.trusting else _ADDS_UP
        found = [
            j
            for j in self.left
            if not is_harmless(table.header[j])
            and kind_of(table, j) in kinds
            and (table.file.inputs.trusting or not is_index(table, j))
        ]
        if len(found) != 1:
            return None
        title, cells = table.header[found[0]], set(table.column(found[0]))
        headed = table.header_line != table.lines[0]
        if headed and (is_rule(title) or {mark_of(cell) for cell in cells} == {True, False}):
            table.doubt(
                None,
                f"the column {quoted(title)} could hold amounts, or say which rows count. "
                f"Give --value {quoted(title)} or --ignore {quoted(title)}.",
            )
        return self.take(found[0])

    def settle(self, names: Collection[str] = (), *, spare_numbers: bool = False) -> None:
        """Refuse each column that is left and could change the answer, and note the others.

        A column that repeats the `names` that were read is no remark. With `spare_numbers`, the
        right column of numbers is known, and the others only describe the rows.
        """
        table = self.table
        for j in self.left:
            title = table.header[j]
            spare = spare_numbers or (self.value_is_chosen and not _LIMIT.search(words_of(title)))
            if content := _what_matters(table, j, names, spare):
                table.doubt(None, _unclear(table, j, content))
        self.pass_over()

    def pass_over(self) -> None:
        """Note the columns that are left as ignored, whatever they hold."""
        self.table.file.ignored.update(dict.fromkeys(self.table.header[j] for j in self.left))
        self.left = []


def set_aside(table: Table, columns: Collection[int], *, spare_numbers: bool = False) -> None:
    """Account for `columns`, for a reader that has no use for them."""
    Columns(table.select(sorted(columns))).settle(spare_numbers=spare_numbers)


def skip_features(table: Table, columns: list[int], people: list[str]) -> list[int]:
    """Those of `columns`, such as age, that only describe the `people`. They count as ignored."""
    features = [
        j
        for j in columns
        if _FEATURE.fullmatch(words_of(table.header[j]))
        and len(set(zip(people, table.column(j), strict=True))) == len(set(people))
    ]
    table.file.ignored.update(dict.fromkeys(table.header[j] for j in features))
    return features


def require_cost(table: Table, title: str) -> None:
    """Refuse to make small a column whose title says that more is better."""
    if title_of(title) in GAIN_WORDS:
        _require_chosen(table, title, better="more", made="small")


def require_gain(table: Table, title: str) -> None:
    """Refuse to make large a column whose title says that less is better."""
    if title_of(title) in LOSS_WORDS:
        _require_chosen(table, title, better="less", made="large")


def _require_chosen(table: Table, title: str, *, better: str, made: str) -> None:
    if title_of(title) != title_of(table.file.inputs.chosen.get("value", "")):
        table.doubt(
            None,
            f"{better} seems better in the column {quoted(title)}, but this problem makes its "
            f"numbers {made}. To go ahead, give --value {quoted(title)}.",
        )


def is_identifier(title: str) -> bool:
    """Whether the numbers under `title` would only tell the rows apart."""
    return title == "#" or _IDENTIFIER.fullmatch(words_of(title)) is not None


def is_index(table: Table, column: int) -> bool:
    """Whether this is the untitled index that pandas and R write, perhaps filtered or sorted."""
    if table.places[column] != 0 or not is_unnamed(table.header[column]):
        return False
    cells = table.column(column)
    return all(map(is_whole, cells)) and len(set(cells)) == len(cells)


def is_remark(title: str) -> bool:
    return _REMARK.fullmatch(words_of(title)) is not None


def is_harmless(title: str) -> bool:
    """Whether `title` is that of remarks, identifiers, dates or contact details."""
    return is_remark(title) or is_identifier(title) or bool(_BOOKKEEPING.fullmatch(words_of(title)))


def is_rule(title: str) -> bool:
    """Whether `title` suggests that its column says which rows count."""
    return _RULE.search(words_of(title)) is not None


def _what_matters(table: Table, j: int, names: Collection[str], spare_numbers: bool) -> str | None:
    """What the column holds, if that could change the answer."""
    title, kind = table.header[j], kind_of(table, j)
    cells = set(table.column(j)) - {""}
    marks = {mark_of(cell) for cell in islice(cells, 20)}
    if is_remark(title) and kind is Kind.MARKS and marks == {True, False}:
        return str(kind.value)
    if kind is Kind.EMPTY or is_harmless(title) or is_index(table, j):
        return None
    if kind is Kind.NUMBERS and marks == {True, False} and not _WORTH.search(words_of(title)):
        return "0s and 1s that may say which rows count"
    if kind in _ADDS_UP and spare_numbers and (None in marks or not is_rule(title)):
        return None
    if is_rule(title):
        return str(kind.value) if kind is Kind.MARKS else "what may be a rule"
    if kind is not Kind.TEXT:
        return str(kind.value)
    if _WORTH.search(words_of(title)) and not spare_numbers:
        return "words where numbers are due"
    return "more names" if 2 * len(cells.intersection(names)) >= len(cells) else None


def _unclear(table: Table, j: int, content: str) -> str:
    title = table.header[j]
    sample = quoted(next(cell for cell in table.column(j) if cell))
    if is_unnamed(title):
        return f"column {table.places[j] + 1} has no title, but holds {sample}. Give it one."
    remedy = f"Leave it out with --ignore {quoted(title)}"
    if kind_of(table, j) in _ADDS_UP:
        remedy += ", or name the column of numbers with --value"
    elif kind_of(table, j) is Kind.MARKS:
        remedy += ", once you have deleted any rows that it rules out"
    return (
        f"it is unclear what the column {quoted(title)} is for: it holds {content} ({sample}), "
        f"which could change the answer. {remedy}."
    )
