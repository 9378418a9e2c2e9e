"""Assignments from tables: pairs, a matrix, or ranked choices."""

import logging
from functools import partial
from typing import Any

import numpy as np

from metaround.errors import InfeasibleError, MetaroundError, require_choice
from metaround.formats.assignment.choices import FORM_TITLES, ranked_choices
from metaround.formats.assignment.marks import allows
from metaround.formats.assignment.matrix import read_marks, read_matrix
from metaround.formats.assignment.offers import Offers, direction
from metaround.formats.assignment.pairs import PEOPLE, PLACES, VALUES, lists_pairs, read_pairs
from metaround.formats.source import Source
from metaround.problems.assignment import Assignment
from metaround.tables import Table, TableFile, read_vector, say_read
from metaround.tables.cells import Kind, kind_of
from metaround.tables.layout import read_grid
from metaround.tables.names import title_of
from metaround.tables.numbers import is_amount
from metaround.tables.spelling import without_filler
from metaround.text import FilePath, counted


def read_assignment(
    file: Source,
    *,
    capacity: float | None = None,
    capacities: FilePath | None = None,
    optional: bool = False,
    sense: str | None = None,
) -> Assignment:
    """A row for each allowed pair, perhaps with a cost or gain; a matrix of costs; or rankings."""
    require_choice(sense or "min", ("min", "max"), "sense")
    grid = read_grid(file.table, expected=(*PEOPLE, *PLACES, *VALUES, *FORM_TITLES))
    if all(map(is_amount, grid.row(0))) and grid.row(0)[0]:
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
    remedy = "Add a row for each place, or give --capacity for the rest."
    return read_vector(capacities, columns, missing=capacity, spare_rows=True, remedy=remedy)


def _offers(table: Table, sense: str | None, optional: bool) -> Offers:
    if not len(table) or len(table.header) < 2:
        raise table.error(None, "expected rows of a person and a place, under a header.")
    numbered = table.without_index()
    trusting = table.file.inputs.trusting
    if not trusting and (ranked := ranked_choices(numbered, optional=optional)) is not None:
        if sense is not None:
            raise MetaroundError("--sense has no use for rankings: a first choice is the best.")
        return ranked
    if allows(table.header[0]) is not None and numbered.find(*PEOPLE) is None:
        return read_marks(table)
    if lists_pairs(numbered):
        return read_pairs(numbered, sense)
    return read_matrix(numbered if _has_names(numbered) else table, sense)


def _has_names(table: Table) -> bool:
    """Whether a matrix names its people without the index that pandas writes."""
    if any(title_of(title) in PEOPLE for title in table.header):
        return True
    distinct = len(set(table.column(0))) == len(table)
    return distinct and kind_of(table, 0) is Kind.TEXT and not table.file.inputs.trusting


def _sizes(people: int, places: int) -> str:
    return f"{counted(people, 'person', 'people')} and {counted(places, 'place')}"
