"""Formats that metaround does not read. Several would pass for one that it does."""

import re
from typing import NamedTuple

from metaround.errors import MetaroundError
from metaround.formats.detector import Detector
from metaround.formats.source import Source

PREFLIB_HEADER = r"#\s*(DATA TYPE\s*: *[st]o[ci]$|NUMBER ALTERNATIVES\s*:)"
PREFLIB_RANKINGS = ("soc", "soi", "toc", "toi")

_AS_MODEL = "Write the model as an MPS or LP file."
_AS_EDGES = "Save the graph as a table of from, to and weight."
_AS_RANKINGS = f"Of PrefLib's files, only rankings are read: {', '.join(PREFLIB_RANKINGS)}."


class _Other(NamedTuple):
    what: str
    detector: Detector
    remedy: str


_OTHERS = (
    _Other(
        "PrefLib's weighted matching data (.wmd)",
        Detector(suffixes=(".wmd",), line=r"#\s*DATA TYPE\s*:\s*wmd"),
        "Its arcs lead one way. For a matching, list the pairs with arcs both ways in a table.",
    ),
    _Other(
        "PrefLib's categories (.cat)",
        Detector(suffixes=(".cat",), line=r"#\s*DATA TYPE\s*:\s*cat"),
        _AS_RANKINGS,
    ),
    _Other(
        "a graph from PrefLib (.wmd, .tog, .mjg, .wmg or .pwg)",
        Detector(
            suffixes=(".tog", ".mjg", ".wmg", ".pwg"),
            line=r"#\s*NUMBER ALTERNATIVES\s*:.*\n#\s*NUMBER EDGES\s*:",
        ),
        _AS_RANKINGS,
    ),
    _Other(
        "in PrefLib's old layout, which has no # lines",
        Detector(line=r"\A\d+\n1,.*\n2,.*\n(\d+,.*\n)*?\d+,\d+,\d+\n\d+,[\d{]"),
        "Download the file again from PrefLib.",
    ),
    _Other(
        "a Pabulib election (.pb)",
        Detector(line=r"\AMETA;*\nkey;value"),
        "For a knapsack, save its projects as a table of item, cost and votes.",
    ),
    _Other(
        "a TSPLIB instance (.tsp)",
        Detector(
            suffixes=(".tsp", ".atsp", ".vrp"),
            line=r"TYPE *: *(A?TSP|CVRP|HCP|SOP)$|(NODE_COORD|EDGE_WEIGHT)_SECTION$",
        ),
        _AS_EDGES,
    ),
    _Other(
        "a SteinLib instance (.stp)",
        Detector(suffixes=(".stp",), line=r"33D32945 STP|SECTION Graph$"),
        _AS_EDGES,
    ),
    _Other(
        "a Matrix Market file (.mtx)",
        Detector(suffixes=(".mtx",), line=r"%%MatrixMarket"),
        _AS_EDGES,
    ),
    _Other(
        "a GraphML or GML graph",
        Detector(suffixes=(".graphml", ".gml"), line=r"<graphml\b|graph\s*\[$"),
        _AS_EDGES,
    ),
    _Other(
        "a DIMACS formula (.cnf)",
        Detector(suffixes=(".cnf", ".wcnf"), line=r"p +w?cnf +\d"),
        _AS_MODEL,
    ),
    _Other(
        "a pseudo-Boolean model (.opb)",
        Detector(suffixes=(".opb",), line=r"\* *#variable="),
        _AS_MODEL,
    ),
    _Other(
        "an AMPL model (.nl)",
        Detector(line=r"\Ag\d+( +\d+)+\s+# problem"),
        _AS_MODEL,
    ),
    _Other(
        "a GAMS model (.gms)",
        Detector(suffixes=(".gms",), line=r"solve \w+ using \w+ (min|max)imizing"),
        _AS_MODEL,
    ),
    _Other(
        "a MiniZinc model (.mzn)",
        Detector(suffixes=(".mzn", ".fzn"), line=r"solve (satisfy|m..imize .*);$"),
        _AS_MODEL,
    ),
    _Other(
        "in lp_solve's own LP format",
        Detector(line=r"(min|max)(imi[sz]e)? *:[^;]*;\n(.*\n){0,5}[^<>=\n]*[<>=][^;\n]*;$"),
        "Write it as MPS, with lp_solve's -wfmps.",
    ),
)


def require_readable(file: Source, format: str | None) -> None:
    """Refuse a file that is plainly in a format that is not read, whatever `format` is asked."""
    for other in _OTHERS:
        if other.detector.claims(file):
            raise MetaroundError(
                f"{file.name} is {other.what}, which metaround does not read. {other.remedy}"
            )
    if not file.has(PREFLIB_HEADER):
        return
    stated = re.search(r"^#\s*DATA TYPE\s*: *(\w{1,20})", "\n".join(file.head), re.MULTILINE)
    if stated and stated[1].lower() not in PREFLIB_RANKINGS:
        raise MetaroundError(
            f"{file.name} has PrefLib's data type {stated[1]}, which metaround does not read. "
            f"{_AS_RANKINGS}"
        )
    if format not in (None, "preflib"):
        raise MetaroundError(
            f"{file.name} holds PrefLib rankings, not the {format} format. Leave out --format "
            "(format= in Python)."
        )
