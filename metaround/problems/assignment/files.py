"""Assignments from tables."""

from typing import Any

import numpy as np

from metaround.arrays import Vector
from metaround.limits import MAX_COORDINATES, require_at_most
from metaround.problems.assignment import Assignment
from metaround.problems.source import Source
from metaround.tables import Table, read_vector
from metaround.tables.layout import read_grid
from metaround.tables.matching import first_repeat, matrix_body, require_distinct
from metaround.tables.names import COST_WORDS, fold, is_unnamed, listed, title_of
from metaround.tables.numbers import is_missing, is_number
from metaround.tables.spelling import people_in
from metaround.text import FilePath

_GAINS = ("gain", "score", "utility", "points", "profit")
_COSTS = (*COST_WORDS, "rank", "loss", "time")
_CHANCES = ("x", "probability", "chance", "share")
_ROWS = ("person", "name", "row", "worker", "student", "agent", "applicant", "source", "from", "id")
_COLUMNS = ("place", "column", "day", "project", "task", "job", "school", "seat", "target", "to")

# Rows, columns, amounts with NaN for forbidden pairs, whether any are given, and whether as gains.
_Amounts = tuple[list[str], list[str], Vector, bool, bool]


def read_table(
    file: Source, *, capacity: float = 1, capacities: FilePath | None = None, optional: bool = False
) -> Assignment:
    """A row for each allowed pair, perhaps with a cost or gain; or a matrix of costs."""
    grid = read_grid(file.table, expected=(*_ROWS, *_COLUMNS, *_GAINS, *_COSTS))
    table = grid.with_header()
    if all(map(_is_amount, grid.row(0))) and grid.row(0)[0]:
        if len(grid.header) in (2, 3) and len(grid) != len(grid.header):
            raise grid.error(0, "this could be pairs or a matrix. Add a header: person,place,cost.")
        matrix, columns = grid.matrix(allow_missing=True), grid.header
        room = capacities_of(capacity, capacities, columns)
        return Assignment(matrix, capacity=room, optional=optional)
    if not len(table) or len(table.header) < 2:
        raise table.error(None, "expected rows of a person and a place, under a header.")
    pairs = table.without_index()
    rows, columns, costs, priced, gains = _pairs(pairs) if _lists_pairs(pairs) else _matrix(table)
    return Assignment(
        rows,
        columns,
        capacity=capacities_of(capacity, capacities, columns),
        forbidden=np.isnan(costs),
        cost=np.nan_to_num(costs) if priced else None,
        optional=optional,
        sense="max" if gains else "min",
    )


def _lists_pairs(table: Table) -> bool:
    titles = [fold(title) for title in table.header]
    if len(titles) not in (2, 3):
        return not {*titles}.isdisjoint(_ROWS) and not {*titles}.isdisjoint(_COLUMNS)
    named = any(title in (*_COLUMNS, *_GAINS, *_COSTS) for title in titles[1:])
    worded = [j for j in range(len(titles)) if not any(map(_is_amount, table.column(j)))]
    return named or len(worded) > 1


def _is_amount(cell: str) -> bool:
    return is_number(cell) or is_missing(cell)


def _sides(table: Table, value: int | None) -> list[int]:
    """The columns of people and of places. Others may hold remarks, but no numbers."""
    rest = [j for j in range(len(table.header)) if j != value]
    person, place = table.find(*_ROWS), table.find(*_COLUMNS)
    others = [j for j in rest if j not in (person, place)]
    if person is not None and place is not None:
        others = [j for j in others if fold(table.header[j]) != "id"]
        if value is not None or not any(any(map(is_number, table.column(j))) for j in others):
            return [person, place]
    elif len(rest) == 2 and len(others) == 1:
        return [others[0] if j is None else j for j in (person, place)]
    raise table.error(
        None,
        f"it is unclear what the columns {listed(table.header)} hold. Make the first line "
        "person,place, and add cost or gain for a third column.",
    )


def _matrix(table: Table) -> _Amounts:
    side = table.find(*_ROWS, *_GAINS) or 0
    body, corner = matrix_body(table, side), title_of(table.header[side])
    known = is_unnamed(table.header[side]) or corner in _ROWS + _GAINS + _COSTS
    if not known and all(map(_is_amount, body.header)):
        raise table.error(
            None,
            f"{listed(table.header)} could be a header or the first person. Add a header that "
            "starts with person.",
        )
    rows = people_in(table, side)
    require_distinct(body, rows)
    costs = body.matrix(allow_missing=True)
    if corner not in _GAINS + _COSTS and np.array_equal(np.unique(costs[costs == costs]), [0, 1]):
        raise table.error(
            None,
            "these 0s and 1s could be costs, or say who can go where. Leave the cells of "
            "forbidden pairs empty, or write cost or gain in the corner.",
        )
    return rows, body.header, costs, True, corner in _GAINS


def _pairs(table: Table) -> _Amounts:
    value = table.find(*_GAINS, *_COSTS, *_CHANCES)
    cells = [people_in(table, j) for j in _sides(table, value)]
    rows, columns = ({name: i for i, name in enumerate(dict.fromkeys(side))} for side in cells)
    require_at_most(len(rows) * len(columns), MAX_COORDINATES, "People times places")
    flat = np.array([rows[a] * len(columns) + columns[b] for a, b in zip(*cells, strict=True)])
    if (repeat := first_repeat(flat)) is not None:
        raise table.error(
            repeat, f"the pair {listed([side[repeat] for side in cells])} is repeated."
        )
    title = "" if value is None else title_of(table.header[value])
    amounts = np.full((len(rows), len(columns)), np.nan)
    amounts.flat[flat] = 0.0 if value is None else table.numbers(value)
    return list(rows), list(columns), amounts, title in _GAINS + _COSTS, title in _GAINS


def capacities_of(capacity: float, capacities: FilePath | None, columns: list[str]) -> Any:
    return capacity if capacities is None else read_vector(capacities, columns, missing=capacity)
