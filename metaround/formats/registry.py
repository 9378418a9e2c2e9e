"""The table of problem file formats. A reader's module loads only when it is needed."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from metaround.formats.source import Source
from metaround.formats.unread import PREFLIB_HEADER, PREFLIB_RANKINGS


class Format(NamedTuple):
    """How to read one kind of file.

    `reader` is "module:function" under `metaround.formats`. The function takes a `Source`, and
    its keyword-only parameters are the format's options. `claims` says whether a file, with the
    options given, is plainly of this format.
    """

    reader: str
    claims: Callable[[Source, Mapping[str, Any]], bool] = lambda file, options: False


# The first format that claims a file reads it. Files of bare numbers are left to `layouts`.
FORMATS = {
    "panel": Format("panel:read_panel", lambda _, given: bool({"quotas", "size"} & {*given})),
    "preflib": Format(
        "preflib:read_preflib",
        lambda file, _: file.suffix[1:] in PREFLIB_RANKINGS or file.has(PREFLIB_HEADER),
    ),
    "tntp": Format(
        "tntp:read_tntp",
        lambda file, options: file.suffix == ".tntp" or file.has("<NUMBER OF"),
    ),
    "shortest-path": Format(
        "paths:read_table",
        lambda file, options: "source" in options or "target" in options,
    ),
    "mps": Format(
        "models.mps:read_mps",
        lambda file, _: file.suffix == ".mps" or file.has(r"ROWS\n+ *[NLGE]\s+\S|\*SENSE:"),
    ),
    "lp": Format(
        "models.lp:read_lp",
        lambda file, _: file.suffix == ".lp" or file.has(r"(min|max)(imi[sz]e)?( *$| +\w+ *:)"),
    ),
    "vertex-cover": Format("graphs:read_vertex_cover", lambda file, _: file.has(r"p +(td|vc) +\d")),
    "dominating-set": Format("graphs:read_dominating_set", lambda file, _: file.has(r"p +ds +\d")),
    "hitting-set": Format("graphs:read_hitting_set", lambda file, _: file.has(r"p +hs +\d")),
    "matching": Format("graphs:read_matching"),
    "assignment": Format("assignment.table:read_table"),
    "spanning-tree": Format("graphs:read_spanning_tree"),
    "max-cut": Format("max_cut:read_max_cut"),
    "gset": Format("max_cut:read_max_cut"),
    "knapsack": Format("knapsacks:read_knapsack"),
    "multi-knapsack": Format(
        "knapsacks:read_multi_knapsack",
        lambda file, _: file.has(r"problem +\S+\n(\++\n)?\d+\s+\d+|\A\d+\s+\d+\s*//"),
    ),
    "set-cover": Format("covers:read_table"),
    "set-packing": Format("packings:read_set_packing"),
    "scp": Format("covers:read_scp"),
    "rail": Format("covers:read_rail"),
    "triples": Format("covers:read_triples"),
}
