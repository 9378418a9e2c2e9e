"""The shapes of files that do not state their format: bare numbers, graphs and tables."""

from collections.abc import Collection

from metaround.errors import MetaroundError
from metaround.formats.assignment.choices import FORM_TITLES, has_choices
from metaround.formats.detector import Shape
from metaround.formats.source import Source
from metaround.limits import MAX_CONSTRAINTS, MAX_COORDINATES, require_at_most
from metaround.tables.layout import read_grid
from metaround.tables.names import title_of

# Column titles, by what they hint at.
_SETS = {"set", "sets", "subset"}
_ENDS = {"source", "target", "from", "to", "node1", "tail"}
_PEOPLE = {"person", "worker", "student", "paper"}
_PLACES = {"place", "day", "project", "task", "reviewer"}
_GAINS = {"value", "gain", "profit", "score", "weight"}

Lines = list[list[float]]


def shapes_of(file: Source, options: Collection[str]) -> list[Shape]:
    """Every shape that `file` may have. `options` are the names of those that the user gave."""
    if rows := _leading_numbers(file):
        return _shapes_of_numbers(file, rows)
    if file.is_dimacs:
        return [Shape.GRAPH]
    return _shapes_of_table(file, options)


def _shapes_of_table(file: Source, options: Collection[str]) -> list[Shape]:
    expected = (*_SETS, *_ENDS, *_PEOPLE, *_PLACES, "item", "items", "weight", "cost")
    header = read_grid(file.table, expected=(*expected, *FORM_TITLES)).row(0)
    titles = {title_of(title) for title in header}
    paired = titles & _PEOPLE and titles & _PLACES
    if paired or has_choices(header) or "capacities" in options or "sense" in options:
        return [Shape.PEOPLE_AND_PLACES]
    if titles & _ENDS:
        return [Shape.GRAPH]
    if "capacity" in options:
        return [Shape.SETS_WITH_GAINS if titles & _SETS else Shape.WEIGHED_ITEMS]
    if titles & _SETS and titles & _GAINS:
        return [Shape.SETS_WITH_COSTS, Shape.SETS_WITH_GAINS]
    if titles & _SETS:
        return [Shape.SETS_WITH_COSTS]
    if titles & {"item", "element"}:
        return [Shape.WEIGHED_ITEMS if "weight" in titles else Shape.SETS_WITH_COSTS]
    return []


def _leading_numbers(file: Source) -> Lines:
    """The first lines, as far as they hold only numbers."""
    rows: Lines = []
    for line in file.head:
        try:
            rows.append([float(word) for word in line.split()])
        except ValueError:
            break
    return rows


def _shapes_of_numbers(file: Source, rows: Lines) -> list[Shape]:
    """Tell files of bare numbers apart, by the lengths of their first `rows` and of the whole.

    A damaged file gets the shape that it starts like, whose reader then names the damage.
    """
    header, *body = rows
    inner = body[:-1] or body  # The last line may be cut off, or a knapsack's answer.
    widths = {len(row) for row in inner}
    if len(header) in (1, 3):
        return [
            Shape.GRAPH if len(header) == 3 and widths <= {3} else Shape.ITEMS_WITH_SEVERAL_WEIGHTS
        ]
    if len(header) > 3:
        return [Shape.SETS_BY_ITEM, Shape.ITEMS_BY_SET]
    first, second = header
    require_at_most(first, MAX_CONSTRAINTS, f"{file.name}, the header's first count")
    if widths != {2}:
        require_at_most(second, MAX_COORDINATES, f"{file.name}, the header's second count")

    whole: dict[Shape, bool] = {}  # For each shape that fits, whether the length does too.
    if widths == {3}:
        complete = len(file.tokens.numbers) == 2 + 3 * second
        whole |= dict.fromkeys(_triples_or_edges(inner, first, second), complete)
    elif widths == {2}:
        whole |= _knapsack_or_edges(file, rows)
    if inner and all(len(row) > 1 and len(row) == row[1] + 2 for row in inner):
        whole[Shape.ITEMS_BY_SET] = len(body) == second or len(rows) == file.HEAD
    items = _scp_items(body, second)
    rivals = [shape for shape, complete in whole.items() if complete]
    if _has_length(file, 3 + first + second + first * second):  # mknap2; longer than any scp.
        return [Shape.ITEMS_WITH_SEVERAL_WEIGHTS, *rivals]
    if items:  # Even if it is cut off, and what is left would do as something else.
        return [Shape.SETS_BY_ITEM, *rivals]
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
    return rivals or list(whole)[:1] or [Shape.SETS_BY_ITEM]


def _has_length(file: Source, length: float) -> bool:
    """Whether the file is this many numbers."""
    if 2 * length > len(file.text) + 1:
        return False
    try:
        return len(file.tokens.numbers) == length
    except MetaroundError:
        return False  # The reader will name the word that is no number.


def _triples_or_edges(rows: Lines, nodes: float, count: float) -> list[Shape]:
    distinct = sum(len(set(row)) == 3 and row[2] % 1 == 0 and 1 <= row[2] <= nodes for row in rows)
    if 2 * distinct < len(rows) or all(abs(row[2]) <= 1 for row in rows):
        return [Shape.COUNTED_EDGES]
    # A Steiner system has each pair of points in exactly one triple.
    return (
        [Shape.TRIPLES]
        if 6 * count == nodes * (nodes - 1)
        else [Shape.TRIPLES, Shape.COUNTED_EDGES]
    )


def _knapsack_or_edges(file: Source, rows: Lines) -> dict[Shape, bool]:
    numbers, count = file.tokens.numbers, rows[0][0]
    complete = len(numbers) in (2 + 2 * count, 2 + 3 * count)
    # Numbered nodes are fewer than the ends of their edges.
    if len(rows) > 2 and numbers.max() <= len(numbers) and not (numbers % 1).any():
        return {Shape.WEIGHED_ITEMS: complete, Shape.GRAPH: len(rows[-1]) == 2}
    return {Shape.WEIGHED_ITEMS: complete}


def _scp_items(rows: Lines, sets: float) -> int:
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
