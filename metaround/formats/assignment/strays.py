"""Rows and columns of a matrix that are neither people nor places."""

import re

import numpy as np

from metaround.arrays import Vector
from metaround.tables import Table
from metaround.tables.columns import is_harmless, is_identifier, is_remark
from metaround.tables.names import words_of
from metaround.tables.spelling import sums_up
from metaround.text import quoted

# What a matrix may have among its places, or among its people, that is neither.
_NO_PLACE = re.compile(
    r"age|year( group)?|grade|gpa|priority|seniority|capacity|demand|quota|count|all|sum|mean"
    r"|average|rank|score|cost|weight|zip|postcode|minimum|maximum|(min|max) (hours|shifts|days)"
    r"|hours|fte|salary|tel|mobile"
    r"|(.* )?(choice|preference)( .*)?"
)
_NO_PERSON = re.compile(
    r"(max |min )?(capacity|capacities|seats|places|spaces|slots)|demand|needed|required|quota"
    r"|limit|minimum|maximum|count|all"
    r"|(max|maximum|min|minimum|number of) (students|people|pupils|size)"
    r"|(available|free|number of) (seats|places|spaces|slots)|(seats|places|spaces|slots) available"
    r"|plätze|kapazität|capacité|capacidad|plazas"
)
_SHORTEST_COUNT = 4  # In fewer rows, costs run 1, 2, 3 by chance.
_FAR_LARGER = 50  # A year or a telephone number is at least this many times a usual cost.


def require_people_and_places(body: Table, people: list[str], side: int) -> None:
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


def require_no_sums(body: Table, people: list[str], costs: Vector) -> None:
    if sums_up(people[-1], costs):
        body.doubt(-1, f"{quoted(people[-1])} looks like a row of totals. Remove it.")
    if sums_up(body.header[-1], costs.T):
        title = quoted(body.header[-1])
        body.doubt(None, f"{title} looks like totals. Leave it out with --ignore {title}.")


def require_amounts(body: Table, costs: Vector) -> None:
    """Refuse a column whose numbers, whatever its title, count or identify the people."""
    for columns, what in (
        (_counting(costs), "count the rows"),
        (_identifying(costs), "identify people"),
    ):
        for j in columns:
            title = quoted(body.header[j])
            body.doubt(
                None,
                f"the numbers in column {title} seem to {what}. Leave it out with --ignore "
                f"{title}; or, if it is a place, write cost or gain in the corner.",
            )


def _counting(costs: Vector) -> list[int]:
    """The one column that rises in steps of 1, unless the whole matrix is such a pattern."""
    if len(costs) < _SHORTEST_COUNT or costs.shape[1] < 2:
        return []
    counting = np.flatnonzero((np.diff(costs, axis=0) == 1).all(axis=0)).tolist()
    if not counting:
        return []
    steps = np.diff(np.sort(costs, axis=0), axis=0)
    evenly_spaced = ((steps == steps[0]) & (steps > 0)).all(axis=0)
    rows_are_rankings = (np.diff(np.sort(costs, axis=1), axis=1) == 1).all()
    return [] if evenly_spaced.sum() > 1 or rows_are_rankings else counting


def _identifying(costs: Vector) -> list[int]:
    """The columns of whole numbers, of four digits or more, that all dwarf the usual cost.

    One number throughout is not among them: that is how some people close a place.
    """
    lowest, highest = np.fmin.reduce(costs), np.fmax.reduce(costs)
    large = (lowest >= 1000) & (highest > lowest) & ~(costs % 1 > 0).any(axis=0)
    if not large.any():
        return []
    others = np.abs(costs[:, ~large])
    others = others[others > 0]
    if not others.size:
        return []
    return np.flatnonzero(large & (lowest > _FAR_LARGER * np.median(others))).tolist()
