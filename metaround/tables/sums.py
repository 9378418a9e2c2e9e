"""Rows and columns of a loss table that only add up the others."""

import numpy as np

from metaround.arrays import Vector
from metaround.labels import Labels
from metaround.tables.names import is_summary
from metaround.tables.table import Table
from metaround.text import quoted


def require_no_summary(table: Table, cells: list[str]) -> None:
    """Refuse a row that one of its `cells` calls a total."""
    worded = (cell for cell in dict.fromkeys(cells) if not (cell[:1] + cell[-1:]).isdigit())
    if word := next(filter(is_summary, worded), None):
        raise table.error(cells.index(word), f"the row {quoted(word)} is not a round. Remove it.")


def require_no_totals(body: Table, remarks: list[int], labels: Labels | None) -> None:
    """Refuse a column of totals, and a row that a column of remarks calls one."""
    others = sorted(set(range(len(body.header))) - set(remarks))
    for title in (body.header[j] for j in others):
        if not (labels and title in labels) and len(others) > 1 and is_summary(title):
            raise body.error(
                None, f"the column {quoted(title)} looks like totals. Use --ignore {quoted(title)}."
            )
    for j in remarks:
        # A remark such as "average" may stand anywhere, but a row's name stands before it.
        rows = body if j < others[0] else body.take([len(body) - 1])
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
