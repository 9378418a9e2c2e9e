"""Road networks in TNTP files."""

import re

import numpy as np

from metaround.limits import MAX_COORDINATES
from metaround.problems.edges import EdgeList
from metaround.problems.shortest_path import ShortestPath
from metaround.problems.source import Source
from metaround.text import Tokens, line_error, quoted

_FIELDS = 5  # Tail, head, capacity, length and free-flow time; any more are ignored.


def read_tntp(file: Source, *, source: str, target: str) -> ShortestPath:
    """A TNTP network. Its links cost their free-flow times, and paths avoid its zones."""
    count, count_line = _metadatum(file, "NUMBER OF LINKS", None)
    first_through, _ = _metadatum(file, "FIRST THRU NODE", 1)
    rows = [
        [] if line.lstrip().startswith("<") else line.partition("~")[0].replace(";", " ").split()
        for line in file.text.split("\n")
    ]
    for line, fields in enumerate(rows, 1):
        if 0 < len(fields) < _FIELDS:
            raise line_error(
                file.name, line, "a link needs its two nodes, capacity, length and free-flow time."
            )
    tokens = Tokens("\n".join(" ".join(fields[:_FIELDS]) for fields in rows), file.name)
    links = tokens.numbers.reshape(-1, _FIELDS)
    if len(links) != count:
        message = f"{count:,} links are announced, but the file has {len(links):,}."
        raise line_error(file.name, count_line, message)
    ends, times = links[:, :2], links[:, 4]
    if (wrong := ((ends < 0) | (ends > 2**53) | (ends != np.rint(ends))).any(axis=1)).any():
        raise tokens.error(_FIELDS * int(wrong.argmax()), "a node must be a whole number.")
    if times.min() < 0:
        raise tokens.error(_FIELDS * int(times.argmin()), "the free-flow time is negative.")
    tails, heads = ends.astype(np.int64).T.tolist()
    edges = EdgeList.between(tails, heads, times, directed=True)
    zones = [node for node in {*tails, *heads} if 0 < node < first_through]
    return ShortestPath(edges, source, target, zones=zones)


def _metadatum(file: Source, name: str, default: int | None) -> tuple[int, int]:
    """A count from the top of the file, and its line."""
    found = re.search(rf"<{name}>[ \t]*(\S*)", file.text, re.IGNORECASE)
    if found is None:
        if default is None:
            raise line_error(file.name, 1, f"<{name}> is missing. Give a network (_net) file.")
        return default, 1
    line = file.text.count("\n", 0, found.start()) + 1
    if not re.fullmatch("[0-9]{1,18}", found[1]) or not 0 < int(found[1]) <= MAX_COORDINATES:
        message = f"<{name}> is {quoted(found[1])}; it may be 1 to {MAX_COORDINATES:,}."
        raise line_error(file.name, line, message)
    return int(found[1]), line
