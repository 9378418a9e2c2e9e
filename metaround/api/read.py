"""`read`: from a file to a problem."""

import inspect
from importlib import import_module
from os import PathLike
from typing import TYPE_CHECKING, Any

from metaround.api.formats import FORMATS
from metaround.api.layouts import GRAPH_FORMATS, numeric_formats
from metaround.errors import MetaroundError, require_choice
from metaround.problems.source import Source
from metaround.text import FilePath

if TYPE_CHECKING:
    from metaround.problem import Problem

_SETS = {"set", "sets", "subset"}
_ENDS = {"source", "target", "from", "to", "node1", "tail"}
_PEOPLE = {"person", "worker", "student"}
_PLACES = {"place", "day", "project", "task"}
_GAINS = {"value", "gain", "profit", "score", "weight"}


def read(
    path: FilePath, format: str | None = None, *, costs: Any = None, **options: Any
) -> "Problem":
    """Read a problem from a file, which may be gzipped.

    The content and the suffix tell the `format`; a file that could be two things is refused
    until you name one. `costs`, a vector or a table of names and numbers, replaces the problem's
    own objective. The other options belong to the format: see docs/problems.md.
    """
    if not isinstance(path, str | PathLike):
        raise MetaroundError(f"Expected the path of a file, not {type(path).__name__}.")
    file = Source(path)
    options = {name: value for name, value in options.items() if value is not None}
    guessed, format = format is None, _format_of(file, options) if format is None else format
    require_choice(format, FORMATS, "format")
    module, function = FORMATS[format].reader.split(":")
    reader = getattr(import_module(f"metaround.problems.{module}"), function)
    _require_options(reader, options, format)
    try:
        problem: Problem = reader(file, **options)
    except MetaroundError as error:
        if guessed and file.is_numeric and str(error).startswith(f"{file.name}, line"):
            error.args = (
                f"{str(error).rstrip('.')}. It was read as {format}; --format overrides that.",
            )
        raise
    if costs is not None:
        if isinstance(costs, str | PathLike):
            from metaround.tables import read_vector

            costs = read_vector(costs, problem.coordinates.labels, missing=None)
        problem.cost = problem.coordinates.vector(costs, "The cost", signed=problem.oracle().signed)
    return problem


def _format_of(file: Source, options: dict[str, Any]) -> str:
    for name, known in FORMATS.items():
        if known.claims(file, options):
            return name
    names = numeric_formats(file) or _table_formats(file, options)
    if len(names) > 1:
        raise MetaroundError(
            f"{file.name} does not say which problem it holds. Give --format (format= in Python): "
            f"{', '.join(names)}."
        )
    return names[0]


def _table_formats(file: Source, options: dict[str, Any]) -> list[str]:
    """For a file that no format claims: a graph states no problem, and a table only hints."""
    if file.is_dimacs:
        return GRAPH_FORMATS
    from metaround.tables.layout import read_grid
    from metaround.tables.names import title_of

    expected = (*_SETS, *_ENDS, *_PEOPLE, *_PLACES, "item", "items", "weight", "cost")
    titles = {title_of(title) for title in read_grid(file.path, expected=expected).row(0)}
    if titles & _PEOPLE and titles & _PLACES:
        return ["assignment"]
    if titles & _ENDS:
        return GRAPH_FORMATS
    if "capacity" in options:
        return ["set-packing" if titles & _SETS else "knapsack"]
    if titles & _SETS:
        return ["set-cover", "set-packing"] if titles & _GAINS else ["set-cover"]
    if titles & {"item", "element"}:
        return ["knapsack" if "weight" in titles else "set-cover"]
    raise MetaroundError(
        f"{file.name} is not a problem file that metaround recognises. For a table of people, "
        "give --quotas or --size; for anything else, --format (format= in Python): "
        f"{', '.join(FORMATS)}."
    )


def _require_options(reader: Any, options: dict[str, Any], format: str) -> None:
    _, *parameters = inspect.signature(reader).parameters.values()
    names = [parameter.name for parameter in parameters]
    for name in options:
        if name not in names:
            raise MetaroundError(
                f"The {format} format has no option {name!r}. It takes "
                f"{', '.join([*names, 'costs'])}."
            )
    for parameter in parameters:
        if parameter.default is parameter.empty and parameter.name not in options:
            flag = parameter.name.replace("_", "-")
            raise MetaroundError(
                f"The {format} format needs --{flag} ({parameter.name}= in Python)."
            )
