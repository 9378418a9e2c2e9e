"""Assignments from a matrix, with people down the side and places across the top."""

import re

import numpy as np

from metaround.formats.assignment.marks import permitted
from metaround.formats.assignment.offers import Offers, direction
from metaround.formats.assignment.pairs import PEOPLE, VALUES
from metaround.formats.assignment.strays import (
    require_amounts,
    require_no_sums,
    require_people_and_places,
)
from metaround.labels import listed
from metaround.tables import Table
from metaround.tables.cells import Kind, kind_of, without_unit
from metaround.tables.columns import (
    Columns,
    is_harmless,
    is_identifier,
    is_remark,
    set_aside,
    skip_features,
)
from metaround.tables.names import GAIN_WORDS, is_unnamed, title_of, words_of
from metaround.tables.numbers import is_amount, is_number
from metaround.tables.people import is_own_id, require_nobody_twice
from metaround.tables.positions import matrix_body, require_distinct
from metaround.tables.report import side_and_header
from metaround.tables.spelling import people_in
from metaround.text import quoted

_QUESTION = re.compile(r".{4,}\[(.+)\]")  # A form's, as in "Rate these [Art]".
_LIKING = re.compile(  # Words that suggest gains, so that costs must not be assumed.
    r"prefer|rating|\b(gains?|scores?|points|profits?|utilit(y|ies)|benefits?|happiness|satisfaction)\b"
)


def read_matrix(table: Table, sense: str | None) -> Offers:
    """Costs, unless the corner or `sense` makes them gains. An empty cell forbids a pair."""
    columns = Columns(table)
    side = _side(columns)
    corner, is_chosen = table.header[side], "id" in table.file.inputs.chosen
    ids = [j for j in columns.left if _is_id(table.header[j]) and not table.file.inputs.trusting]
    set_aside(table, ids, spare_numbers=True)
    columns.left = [j for j in columns.left if j not in ids]
    body = _numbers(table, side, columns.left)
    if not body.header:
        raise table.error(None, "expected a column for each place, or rows of person,place.")
    known = is_chosen or is_unnamed(corner) or title_of(corner) in PEOPLE + VALUES
    if not known and all(map(is_amount, body.header)):
        raise table.error(
            None,
            f"{listed(table.header)} could be a header or the first person. Add a header that "
            "starts with person.",
        )
    people = people_in(table, side)
    require_distinct(body, people)
    priced = set(body.places)
    columns.left = [*ids, *(j for j in columns.left if table.places[j] not in priced)]
    if not is_chosen:
        require_nobody_twice(columns, side, [])
    require_people_and_places(body, people, table.places[side])
    costs = body.matrix(allow_missing=True)
    require_no_sums(body, people, costs)
    if title_of(corner) not in VALUES:
        require_amounts(body, costs)

    if sense is not None or title_of(corner) in VALUES or _LIKING.search(words_of(corner)):
        title = corner
    elif np.array_equal(np.unique(costs[costs == costs]), [0, 1]):
        raise table.error(
            None,
            "these 0s and 1s could be costs, or say who can go where. Write cost, gain or allowed "
            "in the corner.",
        )
    else:
        rated = all(
            _QUESTION.fullmatch(each) or _LIKING.search(words_of(each)) for each in body.header
        )
        title = body.header[0] if rated else "cost"
    places = body.header if sense is None else _without_question(body.header)
    gains = direction(table, title, sense)
    return Offers(people, places, costs, gains, side_and_header(corner), body.header)


def read_marks(table: Table) -> Offers:
    """Yes and no, under a corner such as "allowed" that says what they mean."""
    remarks = [j for j, title in enumerate(table.header) if is_remark(title)]
    set_aside(table, remarks)
    body = table.select([j for j in range(1, len(table.header)) if j not in remarks])
    people = people_in(table, 0)
    require_distinct(body, people)
    amounts = np.where(permitted(body, table.header[0]), 0.0, np.nan)
    return Offers(people, body.header, amounts, None, side_and_header(table.header[0]), ())


def _numbers(table: Table, side: int, across: list[int]) -> Table:
    """The columns of numbers among `across`, without the unit that all of them may bear."""
    top = table.row(0)
    worded = [j for j in across if not is_amount(top[j])]
    features = skip_features(table, worded, table.column(side))
    across = [j for j in across if j not in features]
    if not any(is_number(top[j]) for j in across):
        kinds = {j: kind_of(table, j) for j in across}
        if Kind.NUMBERS not in kinds.values() and set(kinds.values()) - {Kind.EMPTY}:
            table = without_unit(table, _with_units(table, kinds))
    return matrix_body(table.select([side, *across]), 0)


def _with_units(table: Table, kinds: dict[int, Kind]) -> list[int]:
    """The places of a matrix that has no plain number. One alone may be a room such as 12b."""
    found = [j for j in kinds if kinds[j] is Kind.UNITS and not is_harmless(table.header[j])]
    if len(found) > 1:
        return found
    worded = [j for j in kinds if kinds[j] is not Kind.EMPTY]
    column = next((j for j in worded if not is_harmless(table.header[j])), worded[0])
    row, cell = next(
        (i, cell) for i, cell in enumerate(table.column(column)) if not is_amount(cell)
    )
    raise table.error(
        row,
        f"{quoted(cell)} in column {quoted(table.header[column])} is not a finite number, and the "
        "table has no numbers at all. For marks such as yes and no, write allowed or forbidden in "
        "the corner. For ranked choices, call the columns Choice 1, Choice 2 and so on.",
    )


def _without_question(titles: list[str]) -> list[str]:
    """The places in the brackets, if every title is a form's question about another one."""
    places = [found[1] for found in map(_QUESTION.fullmatch, titles) if found]
    return places if len(set(places)) == len(titles) else titles


def _side(columns: Columns) -> int:
    """Take the column of the people: as chosen, by title, or else the first."""
    table = columns.table
    if (side := columns.named("id", *PEOPLE)) is not None:
        return side
    corner = table.find(*GAIN_WORDS)
    if corner is not None and kind_of(table, corner) is Kind.TEXT:
        return columns.take(corner)
    return columns.take(0)


def _is_id(title: str) -> bool:
    words = words_of(title)
    numbering = is_identifier(title) and words not in ("code", "key", "row")
    return numbering or is_own_id(title) or words.endswith(" id")
