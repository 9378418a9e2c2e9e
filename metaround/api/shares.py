"""Who gets what from each coordinate, from the forms in which users give it."""

from collections.abc import Hashable

import numpy as np

from metaround.coordinates import Coordinates
from metaround.tables import read_table
from metaround.tables.names import Labels
from metaround.tables.spelling import people_in
from metaround.text import FilePath, quoted


def read_shares(path: FilePath, coordinates: Coordinates) -> dict[str, dict[Hashable, float]]:
    """Rows of a person, a coordinate and, perhaps, an amount, which is otherwise 1."""
    labels = Labels(coordinates.labels)
    table = read_table(path, expected=("person", "coordinate", "share", "amount"))
    person, named = table.find("person"), table.find("coordinate")
    amount = table.find("share", "amount")
    rest = [j for j in range(len(table.header)) if j not in (person, named, amount)]
    titled = None not in (person, named, amount)  # Then any other columns are remarks.
    if len(table.header) < 2 or (len(table.header) > 3 and not titled) or not len(table):
        raise table.error(None, "expected the header person,coordinate,share, then rows.")
    if len(rest) < (person is None) + (named is None) or table.header[1] in labels:
        raise table.error(None, "make the first line person,coordinate,share.")
    person = rest.pop(0) if person is None else person
    named = rest.pop(0) if named is None else named
    amount = rest[0] if amount is None and rest else amount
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
    return shares
