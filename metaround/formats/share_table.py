"""The table of who gets what from each coordinate."""

import re
from collections.abc import Hashable

import numpy as np

from metaround.coordinates import Coordinates
from metaround.labels import Labels
from metaround.tables import Table, read_table, say_read
from metaround.tables.columns import Columns
from metaround.tables.spelling import people_in, without_filler
from metaround.text import FilePath, counted, quoted


def read_shares(path: FilePath, coordinates: Coordinates) -> dict[str, dict[Hashable, float]]:
    """Rows of a person, a coordinate and, perhaps, an amount, which is otherwise 1."""
    labels = Labels(coordinates.labels)
    table = read_table(path, expected=("person", "coordinate", "share", "amount"))
    table = without_filler(table)
    if len(table.header) < 2 or not len(table):
        raise table.error(None, "expected the header person,coordinate,share, then rows.")
    columns = Columns(table)
    person, named = columns.named("id", "person"), columns.titled("coordinate")
    amount = columns.named("value", "share", "amount")
    untitled = (person is None) + (named is None)
    shifted = untitled and len(columns.left) > untitled + (amount is None)
    if len(columns.left) < untitled or shifted or table.header[1] in labels:
        raise table.error(None, "make the first line person,coordinate,share.")
    person = columns.take(columns.left[0]) if person is None else person
    named = columns.take(columns.left[0]) if named is None else named
    if amount is None and (amount := columns.only_numbers()) is not None:
        _require_share(table, table.header[amount])
    columns.settle(coordinates.labels)
    amounts = np.ones(len(table)) if amount is None else table.numbers(amount)
    shares: dict[str, dict[Hashable, float]] = {}
    for row, (who, label) in enumerate(
        zip(people_in(table, person), table.names(named), strict=True)
    ):
        if (i := labels.find(label)) is None:
            raise table.error(row, labels.unknown(label))
        if coordinates.names[i] in shares.setdefault(who, {}):
            raise table.error(row, f"{quoted(who)} has {quoted(label)} twice. Keep one row.")
        shares[who][coordinates.names[i]] = float(amounts[row])
    say_read(
        table.file,
        f"{counted(len(table), 'share')} of {counted(len(shares), 'person', 'people')}",
        names=[table.header[person], table.header[named]],
        numbers=() if amount is None else [table.header[amount]],
    )
    return shares


def _require_share(table: Table, title: str) -> None:
    if re.search("rank|choice|prefer|priority", title.lower()):
        raise table.error(
            None,
            f"the column {quoted(title)} may hold ranks, of which less is better. If it holds "
            f"what each person gets, give --value {quoted(title)}.",
        )
