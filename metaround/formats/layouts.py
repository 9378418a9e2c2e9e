"""Telling apart the formats that are bare numbers, by how their lines are laid out."""

from metaround.errors import MetaroundError
from metaround.formats.source import Source
from metaround.limits import MAX_CONSTRAINTS, MAX_COORDINATES, require_at_most

GRAPH_FORMATS = ["vertex-cover", "dominating-set", "matching", "spanning-tree", "max-cut"]

Rows = list[list[float]]


def numeric_formats(file: Source) -> list[str] | None:
    """The formats that `file` may be in, or None if it does not start with bare numbers.

    A damaged file gets the format that it starts like, whose reader then names the damage.
    """
    rows: Rows = []
    for line in file.head:
        try:
            rows.append([float(word) for word in line.split()])
        except ValueError:
            break
    if not rows:
        return None
    header, *body = rows
    inner = body[:-1] or body  # The last line may be cut off, or a knapsack's answer.
    widths = {len(row) for row in inner}
    if len(header) in (1, 3):
        return GRAPH_FORMATS if len(header) == 3 and widths <= {3} else ["multi-knapsack"]
    if len(header) > 3:
        return ["scp", "rail"]
    first, second = header
    require_at_most(first, MAX_CONSTRAINTS, f"{file.name}, the header's first count")
    if widths != {2}:
        require_at_most(second, MAX_COORDINATES, f"{file.name}, the header's second count")

    whole: dict[str, bool] = {}  # For each layout that fits, whether the length does too.
    if widths == {3}:
        complete = len(file.tokens.numbers) == 2 + 3 * second
        whole |= dict.fromkeys(_triples_or_edges(inner, first, second), complete)
    elif widths == {2}:
        whole |= _knapsack_or_edges(file, rows)
    if inner and all(len(row) > 1 and len(row) == row[1] + 2 for row in inner):
        whole["rail"] = len(body) == second or len(rows) == file.HEAD
    items = _scp_items(body, second)
    rivals = [name for name, complete in whole.items() if complete]
    if _has_length(file, 3 + first + second + first * second):  # mknap2; longer than any scp.
        return ["multi-knapsack", *rivals]
    if items:  # Even if it is cut off, and what is left would do as something else.
        return ["scp", *rivals]
    sites = body[: max(int(first), 0)]  # Each has a capacity and a cost; then come the customers.
    if (
        not rivals
        and {len(row) for row in sites} == {2}
        and _has_length(file, 2 + 2 * first + second * (1 + first))
    ):
        raise MetaroundError(
            f"{file.name} is laid out as OR-Library's facility location, which metaround does not "
            "read. Write the model as an MPS or LP file."
        )
    return rivals or list(whole)[:1] or ["scp"]


def _has_length(file: Source, length: float) -> bool:
    """Whether the file is this many numbers."""
    if 2 * length > len(file.text) + 1:
        return False
    try:
        return len(file.tokens.numbers) == length
    except MetaroundError:
        return False  # The reader will name the word that is no number.


def _triples_or_edges(rows: Rows, nodes: float, count: float) -> list[str]:
    distinct = sum(len(set(row)) == 3 and row[2] % 1 == 0 and 1 <= row[2] <= nodes for row in rows)
    if 2 * distinct < len(rows) or all(abs(row[2]) <= 1 for row in rows):
        return ["gset"]
    # A Steiner system has each pair of points in exactly one triple.
    return ["triples"] if 6 * count == nodes * (nodes - 1) else ["triples", "gset"]


def _knapsack_or_edges(file: Source, rows: Rows) -> dict[str, bool]:
    numbers, count = file.tokens.numbers, rows[0][0]
    complete = len(numbers) in (2 + 2 * count, 2 + 3 * count)
    # Numbered nodes are fewer than the ends of their edges.
    if len(rows) > 2 and numbers.max() <= len(numbers) and not (numbers % 1).any():
        return {"knapsack": complete, **dict.fromkeys(GRAPH_FORMATS, len(rows[-1]) == 2)}
    return {"knapsack": complete}


def _scp_items(rows: Rows, sets: float) -> int:
    """How many whole items follow the costs, if each starts a line and names sets once; else 0."""
    items, left, members = -1, sets, set[float]()
    for row in rows:
        if left == 0:
            left, row, members = row[0], row[1:], set()
        left -= len(row)
        if items >= 0:
            before = len(members)
            members.update(j for j in row if 1 <= j <= sets)
            if len(members) < before + len(row):
                return 0
        if left < 0:
            return 0
        items += left == 0
    return max(items, 0)
