"""How a format is recognised."""

from collections.abc import Collection
from dataclasses import dataclass
from enum import Enum, auto

from metaround.formats.source import Source


class Shape(Enum):
    """What a file looks like, if nothing in it states a format. It may have several shapes."""

    GRAPH = auto()
    COUNTED_EDGES = auto()  # Two counts, then lines of two nodes and a weight.
    TRIPLES = auto()
    SETS_BY_ITEM = auto()
    ITEMS_BY_SET = auto()
    WEIGHED_ITEMS = auto()
    ITEMS_WITH_SEVERAL_WEIGHTS = auto()
    SETS_WITH_COSTS = auto()
    SETS_WITH_GAINS = auto()
    PEOPLE_AND_PLACES = auto()


@dataclass(frozen=True)
class Detector:
    """The signs of a format. Each of the first three settles the matter on its own."""

    suffixes: tuple[str, ...] = ()
    """In lower case, with the dot."""
    line: str | None = None
    """A regular expression that matches, in any case, from the start of a line near the top."""
    options: tuple[str, ...] = ()
    """The names of options which, if given, imply the format."""
    shape: Shape | None = None
    """This counts only for a file that no format claims."""

    def claims(self, file: Source, options: Collection[str] = ()) -> bool:
        return (
            file.suffix in self.suffixes
            or any(name in options for name in self.options)
            or (self.line is not None and file.has(self.line))
        )
