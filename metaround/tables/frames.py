"""Columns of a DataFrame as a `Table`, so that they are read as those of a file are."""

from metaround.errors import MetaroundError
from metaround.tables.inputs import Inputs
from metaround.tables.table import JOINT, Table


class _InMemory(Table):
    """A table whose errors name a row, as it has no lines."""

    def error(self, row: int | None, message: str) -> MetaroundError:
        place = "The header" if row is None else f"Row {self.lines[row]}"
        return MetaroundError(f"{place} of {self.source}: {message}")


def table_of(name: str, titles: list[str], columns: list[list[str]]) -> Table:
    records = [JOINT.join(row) for row in zip(*columns, strict=True)]
    lines, places = list(range(1, len(records) + 1)), list(range(len(titles)))
    return _InMemory(Inputs().open(name), "\t", titles, 0, lines, records, places)
