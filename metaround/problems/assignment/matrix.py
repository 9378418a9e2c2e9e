"""Assignments from a matrix, with people down the side and places across the top."""

import re

import numpy as np

from metaround.arrays import Vector
from metaround.labels import listed
from metaround.problems.assignment.marks import permitted
from metaround.problems.assignment.offers import Offers, direction
from metaround.problems.assignment.pairs import PEOPLE, VALUES
from metaround.tables import Table
from metaround.tables.cells import Kind, kind_of
from metaround.tables.columns import Columns, is_harmless, is_identifier, is_remark, set_aside
from metaround.tables.matching import matrix_body, require_distinct
from metaround.tables.names import GAIN_WORDS, is_unnamed, title_of, words_of
from metaround.tables.numbers import is_amount
from metaround.tables.people import is_own_id, require_nobody_twice
from metaround.tables.spelling import people_in, sums_up
from metaround.text import quoted

# What a matrix may have among its places, or among its people, that is neither.
_NO_PLACE = re.compile(
    r"age|year( group)?|grade|gpa|priority|seniority|capacity|demand|quota|count|all|sum|mean"
    r"|average|rank|score|cost|weight|zip|postcode|minimum|maximum|(min|max) (hours|shifts|days)"
    r"|(.* )?(choice|preference)( .*)?"
)
_NO_PERSON = re.compile(
    r"(max |min )?(capacity|capacities|seats|places|spaces|slots)|demand|needed|required|quota"
    r"|limit|minimum|maximum|count|all"
)
_QUESTION = re.compile(r".{4,}\[(.+)\]")  # A form's, as in "Rate these [Art]".


def read_matrix(table: Table, sense: str | None) -> Offers:
    """Costs, unless the corner or `sense` makes them gains. An empty cell forbids a pair."""
    columns = Columns(table)
    side = _side(columns)
    corner, is_chosen = table.header[side], "id" in table.file.inputs.chosen
    ids = [j for j in columns.left if _is_id(table.header[j]) and not table.file.inputs.trusting]
    set_aside(table, ids, spare_numbers=True)
    body = matrix_body(table.select([side, *(j for j in columns.left if j not in ids)]), 0)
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
    columns.left = [j for j in columns.left if table.places[j] not in priced]
    if not is_chosen:
        require_nobody_twice(columns, side, [])
    _require_people_and_places(body, people, table.places[side])
    costs = body.matrix(allow_missing=True)
    _require_no_sums(body, people, costs)

    if (
        sense is not None
        or title_of(corner) in VALUES
        or re.search("prefer|rating", corner.lower())
    ):
        title = corner
    elif np.array_equal(np.unique(costs[costs == costs]), [0, 1]):
        raise table.error(
            None,
            "these 0s and 1s could be costs, or say who can go where. Write cost, gain or allowed "
            "in the corner.",
        )
    else:
        title = body.header[0] if all(map(_QUESTION.fullmatch, body.header)) else "cost"
    places = body.header if sense is None else _without_question(body.header)
    names = f"column {quoted(corner)} and the header"
    return Offers(people, places, costs, direction(table, title, sense), names, body.header)


def read_marks(table: Table) -> Offers:
    """Yes and no, under a corner such as "allowed" that says what they mean."""
    remarks = [j for j, title in enumerate(table.header) if is_remark(title)]
    set_aside(table, remarks)
    body = table.select([j for j in range(1, len(table.header)) if j not in remarks])
    people = people_in(table, 0)
    require_distinct(body, people)
    amounts = np.where(permitted(body, table.header[0]), 0.0, np.nan)
    names = f"column {quoted(table.header[0])} and the header"
    return Offers(people, body.header, amounts, None, names, ())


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


def _require_people_and_places(body: Table, people: list[str], side: int) -> None:
    """`side` is the place of the names in a row. Numbers before them only describe the people."""
    for title, place in zip(body.header, body.places, strict=True):
        personal = is_harmless(title) and not is_remark(title) and not is_identifier(title)
        if personal or _NO_PLACE.fullmatch(words_of(title)) or place < side < body.places[-1]:
            body.doubt(
                None,
                f"the column {quoted(title)} does not look like a place. Leave it out with "
                f"--ignore {quoted(title)}, or rename it and put it among the places.",
            )
    for i in sorted({0, *range(len(people))[-3:]}):
        if _NO_PERSON.fullmatch(words_of(people[i])):
            body.doubt(
                i,
                f"the row {quoted(people[i])} does not look like a person. Remove it; capacities "
                "go in a table of their own, with --capacities.",
            )


def _require_no_sums(body: Table, people: list[str], costs: Vector) -> None:
    if sums_up(people[-1], costs):
        body.doubt(-1, f"{quoted(people[-1])} looks like a row of totals. Remove it.")
    if sums_up(body.header[-1], costs.T):
        title = quoted(body.header[-1])
        body.doubt(None, f"{title} looks like totals. Leave it out with --ignore {title}.")
