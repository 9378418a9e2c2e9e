"""The options for reading a problem. Each is a keyword of `read` and a flag of the commands."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class ReadOption:
    """One option. The keyword `one_per` is the flag `--one-per`."""

    name: str
    help: str
    kind: type = str
    """`str`, `int` or `float`; `bool` for a flag without a value; `Path` for a further file."""
    metavar: str | None = None
    """What stands for the value in `--help`."""
    choices: tuple[str, ...] = ()
    repeatable: bool = False
    """The reader then gets a list, or from a command one string with a value a line."""
    sheet_titles: tuple[str, ...] = ()
    """For a further table: the column titles by which its sheet is known in a workbook."""

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")


COMMON_OPTIONS = (
    ReadOption("id", "The column of a table that holds the names.", metavar="COLUMN"),
    ReadOption("value", "The column of a table that holds the numbers.", metavar="COLUMN"),
    ReadOption(
        "ignore", "A column to leave out of every table.", metavar="COLUMN", repeatable=True
    ),
    ReadOption("sheet", "The sheet of a workbook.", metavar="NAME", repeatable=True),
    ReadOption("encoding", "The code page of text files that are not Unicode.", metavar="NAME"),
    ReadOption("costs", "A table of names and costs (or gains) to replace the file's own.", Path),
)
"""Every format takes these, and no reader sees them."""

SOURCE = ReadOption("source", "Where paths start.", metavar="NODE")
TARGET = ReadOption("target", "Where paths end.", metavar="NODE")
UNDIRECTED = ReadOption("undirected", "Paths may use an edge both ways.", bool)
QUOTAS = ReadOption(
    "quotas",
    "The quotas for a table of people.",
    Path,
    sheet_titles=("min", "max", "minimum", "maximum"),
)
SIZE = ReadOption("size", "How many to choose.", int)
ONE_PER = ReadOption(
    "one_per",
    "No two on a panel share a value of this column, or of A,B.",
    metavar="COLUMN",
    repeatable=True,
)
CAPACITY = ReadOption("capacity", "What a knapsack, or each place, can hold.", float)
CAPACITIES = ReadOption(
    "capacities",
    "A table of places and what each can hold.",
    Path,
    sheet_titles=("capacity", "capacities", "seats", "places", "spaces"),
)
OPTIONAL = ReadOption("optional", "People may go without a place.", bool)
SENSE = ReadOption("sense", "Whether less or more is better.", choices=("min", "max"))
DEMAND = ReadOption("demand", "How often each item must be covered.", int)
INSTANCE = ReadOption("instance", "Which problem of a file that holds several, from 1.", int)
