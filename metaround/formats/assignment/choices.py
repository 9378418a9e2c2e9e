"""Ranked choices as a form saves them: a column a choice, a column a place, or one list."""

import re
from collections.abc import Iterator

import numpy as np

from metaround.formats.assignment.offers import Offers
from metaround.limits import MAX_COORDINATES, require_at_most
from metaround.tables import Table
from metaround.tables.cells import ORDINAL, Kind, kind_of, rank_of
from metaround.tables.columns import Columns, is_harmless, is_remark
from metaround.tables.names import is_unknown, words_of
from metaround.tables.numbers import is_error, is_missing
from metaround.tables.people import distinct_names, is_email, is_own_id, require_nobody_twice
from metaround.tables.spelling import require_one_spelling
from metaround.text import quoted

FORM_TITLES = ("timestamp", "email", "email address", "first name", "your name", "ranking")
_CHOICE = "choice|preference|pref|pick|wish|wahl|choix"
_NUMBERED = re.compile(
    rf"\b({ORDINAL}|top|\d+) (?:\w+ )?(?:{_CHOICE}|option)\b"
    rf"|\b(?:{_CHOICE}|option|rank|priority) ?(?:no |number )?(\d+|{ORDINAL})\b|^({ORDINAL})$"
)
_RANK_WORD = re.compile(r"(st|nd|rd|th)\b|choice|rank")  # Every ordinal ends in one of these.
_ABOUT_RANKS = re.compile(r"\b(rank\w*|order|choices?)\b", re.IGNORECASE)
_A_FURTHER_CHOICE = re.compile(rf"\b({_CHOICE}|reserve|backup|avoid|rank\w*)s?\b")
_IN_GRID = re.compile(r"(.*?)\s*\[(.+)\]", re.DOTALL)  # As in "Rank these [Art]".
_ANY_PLACE = re.compile(r"no preference|any(thing|where)?|don t (mind|care)|other")
_OWN_NAME = re.compile(r"((what is )?your |student |pupil |participant )?(full )?name")
_HALF_A_NAME = re.compile(r"(first|given|fore|last|family|sur) ?name")

Choice = tuple[int, str, int]  # A row, a place, and its rank from 1.


def ranked_choices(table: Table, *, optional: bool) -> Offers | None:
    """If `table` holds rankings: their gains, which are L for a first choice and 1 for an L-th."""
    if by_rank := _choice_columns(table):
        used, choices = by_rank, list(_from_choice_columns(table, by_rank))
    elif by_place := _grid_columns(table):
        used, choices = list(by_place), list(_from_grid(table, by_place))
    elif (listing := _list_column(table)) is not None:
        used, choices = [listing], list(_from_lists(table, listing))
    else:
        return None
    listed = [*by_place.values()] if not by_rank and by_place else [each[1] for each in choices]
    places = {place: j for j, place in enumerate(dict.fromkeys(listed))}
    require_one_spelling(table.select(used), places)
    columns = Columns(table)
    columns.left = [j for j in columns.left if j not in used]
    naming = _naming_columns(columns)
    people = distinct_names(table.joined(naming), 0)
    _require_no_further_choices(columns, set(places))
    columns.pass_over()  # The rest describes the people.

    require_at_most(len(people) * len(places), MAX_COORDINATES, "People times places")
    ranks = np.full((len(people), len(places)), np.nan)
    for row, place, rank in choices:
        ranks[row, places[place]] = np.fmin(ranks[row, places[place]], rank)
    silent = np.isnan(ranks).all(axis=1)
    if silent.all() or (silent.any() and not optional):
        row = int(silent.argmax())
        raise table.error(
            row, f"{quoted(people[row])} chose nothing. Remove the row, or give --optional."
        )
    gains = np.nanmax(ranks) + 1 - ranks
    names, numbers = table.select(naming).header, table.select(used).header
    return Offers(people, list(places), gains, True, names, numbers, ranked=True)


def has_choices(titles: list[str]) -> bool:
    """Whether these titles are plainly those of rankings."""
    grid = [found[1] for found in map(_IN_GRID.fullmatch, titles) if found]
    numbered = [title for title in titles if _rank_in(title)]
    return len(numbered) > 1 or sum(bool(_ABOUT_RANKS.search(each)) for each in grid) > 1


def _rank_in(title: str) -> int | None:
    found = _NUMBERED.search(words_of(title.replace("[", " ").replace("(", " ")))
    word = found and (found[1] or found[2] or found[3])
    return None if not word else 1 if word == "top" else rank_of(word)


def _choice_columns(table: Table) -> list[int]:
    """The columns of first, second and further choices, in that order."""
    ranks = {j: _rank_in(title) for j, title in enumerate(table.header) if not is_remark(title)}
    numbered = sorted((rank, j) for j, rank in ranks.items() if rank)
    numbered = [
        (rank, j) for rank, j in numbered if not words_of(table.header[j]).startswith("why")
    ]
    kinds = {kind_of(table, j) for _, j in numbered} - {Kind.EMPTY}
    # A place may be called "option 1" or "first", and have costs or ranks below it.
    plain = any(re.search(f"{_CHOICE}|rank", words_of(table.header[j])) for _, j in numbered)
    if not numbered or kinds == {Kind.RANKS} or (kinds == {Kind.NUMBERS} and not plain):
        return []
    for expected, (rank, j) in enumerate(numbered, 1):
        if rank != expected:
            raise table.error(
                None,
                f"the column {quoted(table.header[j])} is choice {rank}, where choice {expected} "
                "is due. Keep one column for each rank, and leave out others with --ignore.",
            )
    return [j for _, j in numbered]


def _from_choice_columns(table: Table, by_rank: list[int]) -> Iterator[Choice]:
    rows = list(table.select(by_rank).rows())
    everything = {cell for row in rows for cell in row}
    for i, row in enumerate(rows):
        for rank, cell in enumerate(row, 1):
            if is_missing(cell):
                continue
            parts = [part.strip() for part in re.split("[,;|/]| or | and ", cell)]
            several = ";" in cell or (len(parts) > 1 and everything.issuperset(parts))
            vague = is_unknown(cell) or _ANY_PLACE.fullmatch(words_of(cell))
            if several or (vague and len(cell) > 1) or is_error(cell) or cell == "0":
                raise table.error(
                    i,
                    f"{quoted(cell)} in column {quoted(table.header[by_rank[rank - 1]])} is not "
                    "one place. Write one, or leave the cell empty.",
                )
            yield i, re.sub(r"^(\d+)\.0+$", r"\1", cell), rank  # pandas writes 11 as 11.0.


def _grid_columns(table: Table) -> dict[int, str]:
    """The columns that each hold the ranks of one place, and those places."""
    in_grid = {j: _IN_GRID.fullmatch(title) for j, title in enumerate(table.header)}
    worded = _with_rank_words(table)
    questions = {
        found[1]
        for j, found in in_grid.items()
        if found and (j in worded or _ABOUT_RANKS.search(found[1]))
    }
    if len(questions) > 1:
        raise table.error(None, "there are several rankings. Leave out all but one with --ignore.")
    if questions:
        places = {j: found[2] for j, found in in_grid.items() if found and found[1] in questions}
    else:
        blank = [j for j in in_grid if worded and kind_of(table, j) is Kind.EMPTY]
        chosen = sorted([*worded, *(j for j in blank if not is_harmless(table.header[j]))])
        places = {j: table.header[j] for j in chosen} if len(worded) > 1 else {}
    if len(set(places.values())) < len(places):
        raise table.error(None, "two columns rank the same place. Remove one.")
    return places if len(places) > 1 else {}


def _with_rank_words(table: Table) -> list[int]:
    """The columns that have a cell such as "1st choice", and are not a year at school."""
    rows = [i for i, record in enumerate(table.records) if _RANK_WORD.search(record.lower())]
    found = []
    for j, cells in enumerate(zip(*table.take(rows).rows(), strict=True)):
        title = table.header[j]
        aside = is_harmless(title) or re.search(
            r"\b(year|grade|class|form|floor)\b", words_of(title)
        )
        worded = any(_RANK_WORD.search(cell.lower()) and rank_of(cell) for cell in set(cells))
        if worded and (not aside or _IN_GRID.fullmatch(title)):
            found.append(j)
    return found


def _from_grid(table: Table, places: dict[int, str]) -> Iterator[Choice]:
    for i, row in enumerate(table.select(list(places)).rows()):
        for (j, place), cell in zip(places.items(), row, strict=True):
            if is_missing(cell):
                continue
            if (rank := rank_of(cell)) is None:
                raise table.error(
                    i,
                    f"{quoted(cell)} in column {quoted(table.header[j])} is not one rank, such "
                    "as 1 or 1st. Leave the cell empty to rule the place out.",
                )
            yield i, place, rank


def _list_column(table: Table) -> int | None:
    """The column in which each cell is a whole ranking, as in Art;Law;Zoo."""
    for j, title in enumerate(table.header):
        if re.search(r"\b(rank\w*|order)\b", words_of(title)) and kind_of(table, j) is Kind.LISTS:
            return j if any(";" in cell for cell in table.column(j)) else None
    return None


def _from_lists(table: Table, column: int) -> Iterator[Choice]:
    for i, cell in enumerate(table.column(column)):
        places = filter(None, map(str.strip, cell.split(";")))
        yield from ((i, place, rank) for rank, place in enumerate(places, 1))


def _naming_columns(columns: Columns) -> list[int]:
    """Take the column of names, else of identifiers, else of e-mail addresses, else the first."""
    table = columns.table
    if (chosen := columns.chosen("id")) is not None:
        return [chosen]
    usable = [j for j in columns.left if not all(map(is_unknown, table.column(j)))]
    titles = {j: table.header[j] for j in usable}
    candidates = [
        *(j for j in usable if _OWN_NAME.fullmatch(words_of(titles[j]))),
        *(j for j in usable if is_own_id(titles[j])),
        *(j for j in usable if is_email(titles[j])),
        *(j for j in usable[:2] if not is_harmless(titles[j]) or "name" in words_of(titles[j])),
    ]
    halves = [j for j in usable if _HALF_A_NAME.fullmatch(words_of(titles[j]))]
    if len(halves) == 2 and not any(_OWN_NAME.fullmatch(words_of(titles[j])) for j in usable):
        require_nobody_twice(columns, None, [])
        return [columns.take(j) for j in halves]
    if not candidates:
        raise table.error(None, "no column names the people. Add one, or choose it with --id.")
    person = columns.take(candidates[0])
    require_nobody_twice(columns, person, [])
    return [person]


def _require_no_further_choices(columns: Columns, places: set[str]) -> None:
    table = columns.table
    for j in columns.left:
        title, cells = table.header[j], set(table.column(j)) - {""}
        if not cells or is_harmless(title) or words_of(title).startswith("why"):
            continue
        named = cells <= places and kind_of(table, j) is not Kind.NUMBERS
        if named or _A_FURTHER_CHOICE.search(words_of(title)):
            raise table.error(
                None,
                f"the column {quoted(title)} seems to hold choices too, but has no rank. Number "
                f"it like the others, or leave it out with --ignore {quoted(title)}.",
            )
