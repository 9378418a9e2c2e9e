"""Road networks in TNTP files."""

import logging
import re
from dataclasses import replace

import numpy as np

from metaround.formats.source import Source
from metaround.limits import MAX_COORDINATES
from metaround.problems.edges import EdgeList
from metaround.problems.shortest_path import ShortestPath
from metaround.text import Tokens, line_error, quoted, shortened

_FIELDS = 5  # Tail, head, capacity, length and free-flow time; any more are ignored.
_METADATUM = re.compile(r"\s*<(?!END OF METADATA>\s*\d)[^>]*>", re.IGNORECASE)


def read_tntp(file: Source, *, source: str, target: str) -> ShortestPath:
    """A TNTP network. Its links cost their free-flow times, and paths avoid its zones."""
    count, count_line = _metadatum(file, "NUMBER OF LINKS", None)
    first_through, _ = _metadatum(file, "FIRST THRU NODE", 1)
    rows = [_link(file, number, line) for number, line in enumerate(file.text.split("\n"), 1)]
    closed = np.array([_is_infinite(fields[-1]) for fields in rows if fields], dtype=np.bool_)
    tokens = Tokens("\n".join(map(_finite, rows)), file.name)
    links = tokens.numbers.reshape(-1, _FIELDS)
    if len(links) != count:
        message = f"{count:,} links are announced, but the file has {len(links):,}."
        raise line_error(file.name, count_line, message)
    ends, times = links[:, :2], links[:, 4]
    if (wrong := ((ends < 0) | (ends > 2**53) | (ends != np.rint(ends))).any(axis=1)).any():
        raise tokens.error(_FIELDS * int(wrong.argmax()), "a node must be a whole number.")
    if times.min() < 0:
        raise tokens.error(_FIELDS * int(times.argmin()), "the free-flow time is negative.")
    tails, heads = ends[~closed].astype(np.int64).T.tolist()
    edges = EdgeList.between(tails, heads, times[~closed], directed=True)
    if closed.any():
        shut = ends[closed].astype(np.int64)
        nodes = dict.fromkeys([*edges.nodes, *shut.ravel().tolist()])
        edges = replace(edges, nodes=list(nodes))
        logging.getLogger("metaround").info(
            f"{file.name}: links that take for ever are closed, and left out: "
            f"{shortened([f'{tail}-{head}' for tail, head in shut.tolist()], 5)}."
        )
    zones = [node for node in {*tails, *heads} if 0 < node < first_through]
    return ShortestPath(edges, source, target, zones=zones)


def _link(file: Source, number: int, line: str) -> list[str]:
    """The fields of the link on this line; none for metadata or a comment."""
    if _METADATUM.match(line):
        return []
    fields = line.partition("~")[0].replace(";", " ").split()
    if 0 < len(fields) < _FIELDS:
        raise line_error(
            file.name, number, "a link needs its two nodes, capacity, length and free-flow time."
        )
    return fields[:_FIELDS]


def _is_infinite(word: str) -> bool:
    return word.lower().removeprefix("+") in ("inf", "infinity")


def _finite(fields: list[str]) -> str:
    """A link with 0 for an infinite capacity, length or time."""
    return " ".join([*fields[:2], *("0" if _is_infinite(word) else word for word in fields[2:])])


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
