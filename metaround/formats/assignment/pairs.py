"""Assignments from a row for each pair of a person and a place."""

import re

import numpy as np

from metaround.arrays import Vector
from metaround.formats.assignment.marks import allows, permitted
from metaround.formats.assignment.offers import COST_TITLES, EITHER_WAY, Offers, direction
from metaround.labels import fold, listed
from metaround.limits import MAX_COORDINATES, require_at_most
from metaround.tables import Table
from metaround.tables.cells import Kind, amounts, kind_of, mark_of, rank_of
from metaround.tables.columns import (
    Columns,
    is_harmless,
    is_identifier,
    is_remark,
    set_aside,
    skip_features,
)
from metaround.tables.edge_lists import require_no_lists
from metaround.tables.names import GAIN_WORDS, is_unnamed, title_of
from metaround.tables.numbers import is_missing, is_number
from metaround.tables.positions import first_repeat
from metaround.tables.spelling import people_in
from metaround.text import quoted

_ROLES = ("worker", "student", "agent", "applicant", "paper")
PEOPLE = ("person", "name", "row", *_ROLES, "source", "from", "id")
_POSTS = ("day", "project", "task", "job", "school", "seat", "reviewer")
PLACES = ("place", "column", *_POSTS, "target", "to")
VALUES = (*GAIN_WORDS, *COST_TITLES, *EITHER_WAY)
_CHANCES = ("x", "probability", "chance", "share")
_NAMING = (Kind.TEXT, Kind.LISTS)


def lists_pairs(table: Table) -> bool:
    """Whether `table` has a row a pair, and so is no matrix."""
    titles = [fold(title) for title in table.header]
    if {*titles} & {*PEOPLE} and {*titles} & {*PLACES}:
        return True
    if (
        title_of(titles[0]) in VALUES
        and kind_of(table, 0) is Kind.TEXT
        and {*titles}.isdisjoint(PEOPLE)
    ):
        return False  # A corner that says what the numbers are.
    chosen = fold(table.file.inputs.chosen.get("value", "cost"))
    valued = any(title in VALUES or title == chosen for title in map(title_of, titles[1:]))
    if len(titles) <= 3 and (valued or chosen in titles[1:] or {*titles[1:]} & {*PLACES}):
        return True
    if len(titles) > 3 and not valued:
        return False
    # A matrix has one column of names, and no name twice.
    repeats = len(set(table.column(0))) < len(table)
    if len(titles) == 2 and kind_of(table, 0) is not Kind.NUMBERS:
        return repeats or kind_of(table, 1) not in (Kind.NUMBERS, Kind.EMPTY)
    kinds = [
        kind_of(table, j) for j, title in enumerate(titles) if j == 0 or not is_harmless(title)
    ]
    if len(titles) > 3:
        return repeats or kinds.count(Kind.TEXT) > 1
    if kinds[1:] == [Kind.UNITS, Kind.UNITS]:
        return repeats
    return sum(kind not in (Kind.NUMBERS, Kind.EMPTY) for kind in kinds) > 1


def read_pairs(table: Table, sense: str | None) -> Offers:
    columns = Columns(table)
    person, value = columns.chosen("id"), columns.named("value", *VALUES)
    chance = columns.titled(*_CHANCES)  # The same file may serve as the point.
    if chance is not None and kind_of(table, chance) is Kind.NUMBERS:
        table.file.ignored[table.header[chance]] = None
    elif chance is not None:
        set_aside(table, [chance])
    allowed = _allowed(columns)
    known = value is not None or chance is not None or allowed is not None or sense is not None
    sides = _sides(columns, person, headed=known or person is not None)
    cells = [people_in(table, j) for j in sides]
    if value is not None or sense is None:  # Otherwise a grade may be the number that is meant.
        for j in skip_features(table, columns.left, cells[0]):
            columns.take(j)
    value = _untitled_value(columns, cells) if value is None else value
    for names in cells:
        require_no_lists(table, names)
    _require_single_places(table, sides[1], cells[1])
    _require_no_verdicts(columns, cells)
    columns.settle(cells[1])

    people, places = ({name: i for i, name in enumerate(dict.fromkeys(side))} for side in cells)
    require_at_most(len(people) * len(places), MAX_COORDINATES, "People times places")
    flat = np.array([people[a] * len(places) + places[b] for a, b in zip(*cells, strict=True)])
    if (repeat := first_repeat(flat)) is not None:
        pair = listed([side[repeat] for side in cells])
        raise table.error(repeat, f"the pair {pair} is repeated. Keep one row.")
    rows = list(range(len(table))) if allowed is None else allowed
    matrix = np.full((len(people), len(places)), np.nan)
    titles = [table.header[j] for j in sides]
    if value is None or (table.file.inputs.trusting and kind_of(table, value) is not Kind.NUMBERS):
        matrix.flat[flat[rows]] = 0.0
        return Offers(list(people), list(places), matrix, None, titles, ())
    title = table.header[value]
    matrix.flat[flat[rows]] = _numbers(table.take(rows), value)
    gains = direction(table, "rank" if kind_of(table, value) is Kind.RANKS else title, sense)
    return Offers(list(people), list(places), matrix, gains, titles, [title])


def _sides(columns: Columns, person: int | None, *, headed: bool) -> list[int]:
    """Take the columns of people and of places: by title, or else in their order."""
    table = columns.table
    place = columns.titled(*PLACES)
    person = columns.titled(*PEOPLE[:-1]) if person is None else person
    needed = [person, place].count(None)
    # Each further step leaves out columns that are less likely to hold the names.
    telling = [j for j in columns.left if not is_remark(table.header[j])]
    worded = [j for j in telling if kind_of(table, j) in _NAMING]
    plain = [j for j in worded if not is_harmless(table.header[j])]
    identifiers = [j for j in telling if is_identifier(table.header[j])]
    unknown = [j for j in telling if not is_harmless(table.header[j])]
    options = (
        telling,
        worded,
        plain,
        unknown,
        [] if worded else identifiers,
        sorted(worded + identifiers),
    )
    found = next((each for each in options if len(each) == needed), None) if needed else []
    titled = headed or needed < 2
    marked = any(kind_of(table, j) is Kind.MARKS and _is_yes_or_no(table, j) for j in found or ())
    if found is None or not titled or marked or any(is_unnamed(table.header[j]) for j in found[1:]):
        raise table.error(
            None,
            f"it is unclear what the columns {listed(table.header)} hold. Make the first line "
            "person,place, and add cost or gain for a third column; or give --id, --value and "
            "--ignore. For a matrix of marks, write allowed or forbidden in the corner.",
        )
    others = iter([columns.take(j) for j in list(found)])
    return [next(others) if j is None else j for j in (person, place)]


def _untitled_value(columns: Columns, cells: list[list[str]]) -> int | None:
    """Take the one column of ranks or numbers, though its title does not say what they are."""
    table = columns.table
    ranks = [j for j in columns.left if kind_of(table, j) is Kind.RANKS]
    telling = [j for j in columns.left if not is_harmless(table.header[j])]
    several = [kind_of(table, j) for j in telling].count(Kind.NUMBERS) > 1
    value = columns.take(ranks[0]) if len(ranks) == 1 else columns.only_numbers()
    people, places = cells
    like_a_matrix = len(set(people)) == len(people) and all(map(is_number, places))
    if like_a_matrix and (several or value is not None):
        raise table.error(
            None,
            f"{listed(table.header)} could head pairs or a matrix. For pairs, name the column of "
            "numbers with --value; for a matrix, write cost or gain in the corner.",
        )
    return value


def _require_no_verdicts(columns: Columns, cells: list[list[str]]) -> None:
    """Refuse a column of a few words that describes neither the people nor the places."""
    table = columns.table
    for j in columns.left:
        title, words = quoted(table.header[j]), table.column(j)
        if (
            len(set(words)) > 4
            or is_harmless(table.header[j])
            or kind_of(table, j) is not Kind.TEXT
        ):
            continue
        if all(len(set(zip(side, words, strict=True))) > len(set(side)) for side in cells):
            table.doubt(
                None,
                f"the column {title} says something about each pair: {listed(sorted(set(words)))}. "
                f"Write it as numbers, or as yes and no under allowed; or give --ignore {title}.",
            )


def _is_yes_or_no(table: Table, column: int) -> bool:
    return all(mark_of(cell) is not None or cell in "xX" for cell in set(table.column(column)))


def _require_single_places(table: Table, column: int, places: list[str]) -> None:
    """Refuse "mon, tue" where "mon" is a place too, and "mon or tue" where both are."""
    gap = r"[\s,/]+" if table.header[column].endswith("s") else r"\s*[,/]\s*"
    known = dict.fromkeys(places)
    for name in known:
        parts, either = re.split(gap, name), re.split(" and | or ", name)
        listing = len(parts) > 1 and any(part in known for part in parts)
        if listing or (len(either) > 1 and all(part in known for part in either)):
            table.doubt(
                places.index(name), f"{quoted(name)} looks like a list. Give each pair its own row."
            )


def _allowed(columns: Columns) -> list[int] | None:
    """Take the columns that allow or forbid pairs, and give the rows that pass them all."""
    table = columns.table
    marked = [j for j in columns.left if allows(table.header[j]) is not None]
    if not marked or table.file.inputs.trusting:
        return None
    passed = np.ones(len(table), np.bool_)
    for j in marked:
        passed &= permitted(table.select([columns.take(j)]), table.header[j])[:, 0]
    return np.flatnonzero(passed).tolist()


def _numbers(table: Table, column: int) -> Vector:
    """Amounts, or ranks such as 1st and 2nd."""
    ranks = [None if is_missing(cell) else rank_of(cell) for cell in table.column(column)]
    return amounts(table, column) if None in ranks else np.array(ranks, dtype=np.float64)
