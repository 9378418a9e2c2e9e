"""The table of file formats. `read` and the commands learn all that they know of one here.

`--help` imports this module, so it imports no reader until a file needs it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from metaround.formats.detector import Detector, Shape
from metaround.formats.options import (
    CAPACITIES,
    CAPACITY,
    COMMON_OPTIONS,
    DEMAND,
    INSTANCE,
    ONE_PER,
    OPTIONAL,
    QUOTAS,
    SENSE,
    SIZE,
    SOURCE,
    TARGET,
    UNDIRECTED,
    ReadOption,
)
from metaround.formats.unread import PREFLIB_HEADER, PREFLIB_RANKINGS

if TYPE_CHECKING:
    from metaround.problem import Problem


@dataclass(frozen=True)
class Format:
    """One kind of problem file."""

    reader: Callable[[], Callable[..., "Problem"]]
    """Imports the function that reads it, which takes a `Source` and the options by keyword."""
    detector: Detector | None = None
    """Without one, the format is used only when it is named."""
    options: tuple[ReadOption, ...] = ()
    """Those that the user may give. The reader has a default for each."""
    required: tuple[ReadOption, ...] = ()
    """Those that the user must give."""

    @property
    def all_options(self) -> tuple[ReadOption, ...]:
        return self.required + self.options


def _module(name: str) -> ModuleType:
    return import_module(f"metaround.formats.{name}")


# If several formats claim a file, the first of them reads it.
FORMATS = {
    "panel": Format(
        lambda: _module("panel").read_panel,
        Detector(options=("quotas", "size")),
        options=(QUOTAS, SIZE, ONE_PER),
    ),
    "preflib": Format(
        lambda: _module("preflib").read_preflib,
        Detector(suffixes=tuple(f".{kind}" for kind in PREFLIB_RANKINGS), line=PREFLIB_HEADER),
        options=(CAPACITY, CAPACITIES, OPTIONAL),
    ),
    "tntp": Format(
        lambda: _module("tntp").read_tntp,
        Detector(suffixes=(".tntp",), line="<NUMBER OF"),
        required=(SOURCE, TARGET),
    ),
    "shortest-path": Format(
        lambda: _module("paths").read_shortest_path,
        Detector(options=("source", "target")),
        required=(SOURCE, TARGET),
        options=(UNDIRECTED,),
    ),
    "mps": Format(
        lambda: _module("models.mps_reader").read_mps,
        Detector(suffixes=(".mps",), line=r"ROWS\n+ *[NLGE]\s+\S|\*SENSE:"),
    ),
    "lp": Format(
        lambda: _module("models.lp_reader").read_lp,
        Detector(suffixes=(".lp",), line=r"(min|max)(imi[sz]e)?( *$| +\w+ *:)"),
    ),
    "vertex-cover": Format(
        lambda: _module("graphs").read_vertex_cover,
        Detector(line=r"p +(td|vc) +\d", shape=Shape.GRAPH),
    ),
    "dominating-set": Format(
        lambda: _module("graphs").read_dominating_set,
        Detector(line=r"p +ds +\d", shape=Shape.GRAPH),
        options=(DEMAND,),
    ),
    "hitting-set": Format(
        lambda: _module("graphs").read_hitting_set,
        Detector(line=r"p +hs +\d"),
        options=(DEMAND,),
    ),
    "matching": Format(
        lambda: _module("graphs").read_matching,
        Detector(shape=Shape.GRAPH),
    ),
    "assignment": Format(
        lambda: _module("assignment.reader").read_assignment,
        Detector(shape=Shape.PEOPLE_AND_PLACES),
        options=(CAPACITY, CAPACITIES, OPTIONAL, SENSE),
    ),
    "spanning-tree": Format(
        lambda: _module("graphs").read_spanning_tree,
        Detector(shape=Shape.GRAPH),
    ),
    "max-cut": Format(
        lambda: _module("max_cut").read_max_cut,
        Detector(shape=Shape.GRAPH),
    ),
    "gset": Format(
        lambda: _module("max_cut").read_max_cut,
        Detector(shape=Shape.COUNTED_EDGES),
    ),
    "knapsack": Format(
        lambda: _module("knapsacks").read_knapsack,
        Detector(shape=Shape.WEIGHED_ITEMS),
        options=(CAPACITY,),
    ),
    "multi-knapsack": Format(
        lambda: _module("knapsacks").read_multi_knapsack,
        Detector(
            line=r"problem +\S+\n(\++\n)?\d+\s+\d+|\A\d+\s+\d+\s*//",
            shape=Shape.ITEMS_WITH_SEVERAL_WEIGHTS,
        ),
        options=(INSTANCE,),
    ),
    "set-cover": Format(
        lambda: _module("set_covers").read_set_cover,
        Detector(shape=Shape.SETS_WITH_COSTS),
        options=(DEMAND,),
    ),
    "set-packing": Format(
        lambda: _module("packings").read_set_packing,
        Detector(shape=Shape.SETS_WITH_GAINS),
        options=(CAPACITY,),
    ),
    "scp": Format(
        lambda: _module("set_covers").read_scp,
        Detector(shape=Shape.SETS_BY_ITEM),
        options=(DEMAND,),
    ),
    "rail": Format(
        lambda: _module("set_covers").read_rail,
        Detector(shape=Shape.ITEMS_BY_SET),
        options=(DEMAND,),
    ),
    "triples": Format(
        lambda: _module("set_covers").read_triples,
        Detector(shape=Shape.TRIPLES),
        options=(DEMAND,),
    ),
}

OPTIONS = {option.name: option for option in COMMON_OPTIONS} | {
    option.name: option for format in FORMATS.values() for option in format.all_options
}
"""Every option for reading, by name. Formats that take the same one share its record."""

FILE_OPTIONS = tuple(name for name, option in OPTIONS.items() if option.kind is Path)
