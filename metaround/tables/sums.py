"""Rows and columns of a loss table that only add up the others."""

import numpy as np

from metaround.arrays import Vector
from metaround.tables.names import Labels, is_summary
from metaround.tables.table import Table
from metaround.text import quoted


def require_no_summary(table: Table, cells: list[str]) -> None:
    """Refuse a row that one of its `cells` calls a total."""
    if word := next(filter(is_summary, dict.fromkeys(cells)), None):
        raise table.error(cells.index(word), f"the row {quoted(word)} is not a round. Remove it.")


def require_no_totals(body: Table, values: Table, labels: Labels | None) -> None:
    """Refuse a column of totals, and a row that a column of remarks calls one."""
    for title in values.header:
        if is_summary(title) and not (labels and title in labels) and len(values.header) > 1:
            raise body.error(
                None, f"the column {quoted(title)} looks like totals. Use --ignore {quoted(title)}."
            )
    for j in (j for j, place in enumerate(body.places) if place not in values.places):
        # A remark such as "average" may stand anywhere, but a row's name stands before it.
        rows = body if body.places[j] < values.places[0] else body.take([len(body) - 1])
        require_no_summary(rows, rows.column(j))


def require_no_sums(body: Table, values: Vector) -> None:
    """Refuse a last row that has no name, but adds up the others too well for chance."""
    above, last = values[:-1], values[-1]
    if len(above) < 3 or len(set(last.tolist())) < 2:
        return
    if np.allclose(above.sum(axis=0), last, rtol=1e-9, atol=0) and (
        np.count_nonzero(above, axis=0).min() >= 2
    ):
        raise body.error(
            len(body) - 1,
            "this row is the total of those above it. Remove it; or, if it is a round, number "
            "the rows in a column called round.",
        )
