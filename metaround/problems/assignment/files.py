"""Assignments from tables: pairs, a matrix, or ranked choices."""

import logging
import re
from functools import partial
from typing import Any

import numpy as np

from metaround.errors import InfeasibleError, MetaroundError
from metaround.labels import listed
from metaround.problems.assignment import Assignment
from metaround.problems.assignment.choices import ranked_choices
from metaround.problems.assignment.offers import EITHER_WAY, Offers, direction
from metaround.problems.assignment.pairs import PEOPLE, PLACES, VALUES, lists_pairs, read_pairs
from metaround.problems.source import Source
from metaround.tables import Table, TableFile, counted, read_vector, say_read
from metaround.tables.cells import Kind, kind_of
from metaround.tables.columns import Columns, is_harmless, is_identifier, is_remark
from metaround.tables.layout import read_grid
from metaround.tables.matching import matrix_body, require_distinct
from metaround.tables.names import is_unnamed, title_of, words_of
from metaround.tables.numbers import is_missing, is_number
from metaround.tables.people import is_own_id, require_nobody_twice
from metaround.tables.spelling import people_in, without_filler
from metaround.text import FilePath, quoted

# What a matrix may have among its places, or among its people, that is neither.
_NO_PLACE = re.compile(
    r"(.* )?(age|year|grade|gpa|phone|date|timestamp|priority|seniority|capacity|demand|quota)"
    r"|min|max|minimum|maximum|count|all|sum|mean|average|rank|score|cost|weight|zip|postcode"
)
_NO_PERSON = re.compile(
    r"(max |min )?(capacity|capacities|seats|places|spaces|slots)|demand|needed|required|quota"
    r"|limit|minimum|maximum|count|all"
)


def read_table(
    file: Source,
    *,
    capacity: float | None = None,
    capacities: FilePath | None = None,
    optional: bool = False,
    sense: str | None = None,
) -> Assignment:
    """A row for each allowed pair, perhaps with a cost or gain; a matrix of costs; or rankings."""
    grid = read_grid(file.table, expected=(*PEOPLE, *PLACES, *VALUES))
    if all(map(_is_amount, grid.row(0))) and grid.row(0)[0]:
        if len(grid.header) in (2, 3) and len(grid) != len(grid.header):
            raise grid.error(0, "this could be pairs or a matrix. Add a header: person,place,cost.")
        matrix, gains = grid.matrix(allow_missing=True), direction(grid, "cost", sense)
        say_read(grid.file, _sizes(*matrix.shape), numbers="every cell", more_is_better=gains)
        room = capacities_of(capacity, capacities, grid.header)
        return Assignment(matrix, capacity=room, optional=optional, sense="max" if gains else "min")
    offers = _offers(without_filler(grid.with_header()), sense, optional)
    forbidden = np.isnan(offers.amounts)
    say_read(
        grid.file,
        f"{_sizes(*forbidden.shape)}, with {counted(int((~forbidden).sum()), 'allowed pair')}",
        names=offers.names,
        numbers=offers.numbers,
        more_is_better=offers.more_is_better,
    )
    build = partial(
        Assignment,
        offers.people,
        offers.places,
        capacity=capacities_of(capacity, capacities, offers.places),
        forbidden=forbidden,
        cost=None if offers.more_is_better is None else np.nan_to_num(offers.amounts),
        sense="max" if offers.more_is_better or sense == "max" else "min",
    )
    return placing_all_if_possible(build, optional) if offers.ranked else build(optional=optional)


def placing_all_if_possible(build: partial[Assignment], optional: bool) -> Assignment:
    """For rankings, which may be too short for everyone to get a place."""
    try:
        return build(optional=optional)
    except InfeasibleError:
        logging.getLogger("metaround").info(
            "Not everyone can have a place, so some go without. --capacity adds room."
        )
        return build(optional=True)


def capacities_of(capacity: float | None, capacities: FilePath | None, columns: list[str]) -> Any:
    """The room in each place. One that `capacities` leaves out has `capacity`, if that is given."""
    if capacities is None:
        return 1 if capacity is None else capacity
    if capacity is None and isinstance(capacities, TableFile) and capacities.inputs.trusting:
        capacity = 1
    try:
        return read_vector(capacities, columns, missing=capacity, spare_rows=True)
    except MetaroundError as error:
        if " has no value for " in str(error):
            error.args = (f"{error} Add a row for each place, or give --capacity for the rest.",)
        raise


def _offers(table: Table, sense: str | None, optional: bool) -> Offers:
    if not len(table) or len(table.header) < 2:
        raise table.error(None, "expected rows of a person and a place, under a header.")
    numbered = table.without_index()
    trusting = table.file.inputs.trusting
    if not trusting and (ranked := ranked_choices(numbered, optional=optional)) is not None:
        if sense is not None:
            raise MetaroundError("--sense has no use for rankings: a first choice is the best.")
        return ranked
    if lists_pairs(numbered):
        return read_pairs(numbered, sense)
    named = any(title_of(title) in PEOPLE for title in numbered.header)
    return _matrix(numbered if named else table, sense)


def _matrix(table: Table, sense: str | None) -> Offers:
    """Names down the side and across the top. Only the places' columns may hold numbers."""
    columns = Columns(table)
    side = _side(columns)
    corner = table.header[side]
    if not table.file.inputs.trusting:
        for j in [j for j in columns.left if _names_people_too(table.header[j])]:
            table.file.ignored[table.header[columns.take(j)]] = None
    body = matrix_body(table.select([side, *columns.left]), 0)
    known = is_unnamed(corner) or title_of(corner) in PEOPLE + VALUES
    if not known and "id" not in table.file.inputs.chosen and all(map(_is_amount, body.header)):
        raise table.error(
            None,
            f"{listed(table.header)} could be a header or the first person. Add a header that "
            "starts with person.",
        )
    people = people_in(table, side)
    require_distinct(body, people)
    if "id" not in table.file.inputs.chosen:
        aside = Columns(table)
        aside.left = [j for j in aside.left if j != side and table.places[j] not in body.places]
        require_nobody_twice(aside, side, [])
    _require_people_and_places(body, people)
    costs = body.matrix(allow_missing=True)
    directed = sense is not None or title_of(corner) in VALUES
    if not directed and np.array_equal(np.unique(costs[costs == costs]), [0, 1]):
        raise table.error(
            None,
            "these 0s and 1s could be costs, or say who can go where. Leave the cells of "
            "forbidden pairs empty, or write cost or gain in the corner.",
        )
    # A form's question, as in "Rate these [Art]", does not say that its answers are costs.
    asked = [title for title in body.header if re.fullmatch(r".{4,}\[.+\]", title)]
    unsure = title_of(corner) in EITHER_WAY or re.search("prefer|rating|bid", corner.lower())
    title = corner if directed or unsure else asked[0] if len(asked) > 1 else "cost"
    names = f"column {quoted(corner)} and the header"
    return Offers(people, body.header, costs, direction(table, title, sense), names, body.header)


def _side(columns: Columns) -> int:
    """Take the column of the people."""
    table = columns.table
    side = columns.named("id", *PEOPLE, *VALUES[:5])
    if side is None and is_identifier(table.header[0]) and kind_of(table, 1) is Kind.TEXT:
        side = None if is_remark(table.header[1]) or table.file.inputs.trusting else 1
        return columns.take(side or 0)
    return columns.take(0) if side is None else side


def _names_people_too(title: str) -> bool:
    return title == "#" or words_of(title) in ("no", "nr", "index") or _is_id(title)


def _is_id(title: str) -> bool:
    return is_own_id(title) or words_of(title).endswith(" id")


def _require_people_and_places(body: Table, people: list[str]) -> None:
    for title in body.header:
        if _NO_PLACE.fullmatch(words_of(title)) or (is_harmless(title) and not is_remark(title)):
            body.doubt(
                None,
                f"the column {quoted(title)} does not look like a place. Leave it out with "
                f"--ignore {quoted(title)}, or rename it.",
            )
    for i in sorted({0, *range(len(people))[-3:]}):
        if _NO_PERSON.fullmatch(words_of(people[i])):
            body.doubt(
                i,
                f"the row {quoted(people[i])} does not look like a person. Remove it; capacities "
                "go in a table of their own, with --capacities.",
            )


def _is_amount(cell: str) -> bool:
    return is_number(cell) or is_missing(cell)


def _sizes(people: int, places: int) -> str:
    return f"{counted(people, 'person', 'people')} and {counted(places, 'place')}"
