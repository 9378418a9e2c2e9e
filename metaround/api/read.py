"""`read`: from a file to a problem."""

import inspect
from collections.abc import Iterable
from functools import partial
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from metaround.errors import MetaroundError, require_choice
from metaround.formats.layouts import GRAPH_FORMATS, numeric_formats
from metaround.formats.registry import FORMATS
from metaround.formats.source import Source
from metaround.formats.unread import require_readable
from metaround.text import FilePath

if TYPE_CHECKING:
    from metaround.problem import Problem

_SETS = {"set", "sets", "subset"}
_ENDS = {"source", "target", "from", "to", "node1", "tail"}
_PEOPLE = {"person", "worker", "student", "paper"}
_PLACES = {"place", "day", "project", "task", "reviewer"}
_GAINS = {"value", "gain", "profit", "score", "weight"}
# The options that name a table, and the titles by which its sheet is known in a workbook.
_FURTHER_TABLES = {
    "quotas": ("min", "max", "minimum", "maximum"),
    "capacities": ("capacity", "capacities", "seats", "places", "spaces"),
}


def read(
    path: FilePath,
    format: str | None = None,
    *,
    costs: Any = None,
    id: str | None = None,
    value: str | None = None,
    ignore: str | Iterable[str] | None = None,
    sheet: str | Iterable[str] | None = None,
    encoding: str | None = None,
    **options: Any,
) -> "Problem":
    """Read a problem from a file, which may be gzipped, and log what was read.

    The content and the suffix tell the `format`; a file that could be two things is refused
    until you name one. `costs`, a vector or a table of names and numbers, replaces the problem's
    own objective. In a table, `id` is the column of names, `value` that of numbers, and `ignore`
    those to leave out; `sheet` is a workbook's. The other options belong to the format: see
    docs/problems.md.
    """
    from metaround.tables import Inputs, TableFile

    if not isinstance(path, str | PathLike):
        raise MetaroundError(f"Expected the path of a file, not {type(path).__name__}.")
    if isinstance(path, TableFile):  # The caller has more tables, which may take the options.
        return _read(Source(path), format, costs, options)
    inputs = Inputs(
        {"id": id, "value": value, "ignore": ignore, "sheet": sheet, "encoding": encoding}
    )
    problem = _read(Source(inputs.open(path)), format, costs, options)
    inputs.require_used()
    return problem


def _read(file: Source, format: str | None, costs: Any, options: dict[str, Any]) -> "Problem":
    from metaround.tables import counted, read_vector, say_read

    inputs = file.table.inputs
    options = {name: value for name, value in options.items() if value is not None}
    given = {**options, "format": format, "costs": costs}
    for name, signs in _FURTHER_TABLES.items():
        if name in options:
            if not isinstance(options[name], str | PathLike):
                raise MetaroundError(f"{name} must be the path of a file.")
            options[name] = inputs.open(options[name], signs)
    require_readable(file, format)
    guessed, format = format is None, _format_of(file, options) if format is None else format
    require_choice(format, FORMATS, "format")
    module, function = FORMATS[format].reader.split(":")
    reader = getattr(import_module(f"metaround.formats.{module}"), function)
    _require_options(reader, options, format)
    try:
        problem: Problem = reader(file, **options)
    except MetaroundError as error:
        if guessed and file.is_numeric and str(error).startswith(f"{file.name}, line"):
            error.args = (
                f"{str(error).rstrip('.')}. It was read as {format}; --format overrides that.",
            )
        elif "--ignore" in str(error):
            error.args = (f"{error}{inputs.hint()}",)
        raise
    if file.table.said and not inputs.trusting:
        problem.earlier_reading = _earlier_reading(file, given)
    if not file.table.said:
        direction = None if problem.cost is None else problem.sense == "max"
        what = f"{counted(problem.n, 'coordinate')}, in the {format} format"
        say_read(file.table, what, more_is_better=direction)
    if costs is not None:
        if isinstance(costs, str | PathLike):
            labels, gains = problem.coordinates.labels, problem.sense == "max"
            costs = read_vector(inputs.open(costs), labels, missing=None, more_is_better=gains)
        problem.cost = problem.coordinates.vector(costs, "The cost", signed=problem.oracle().signed)
    return problem


def _earlier_reading(file: Source, options: dict[str, Any]) -> "partial[Problem] | None":
    """How to read a table again as version 0.1 did, unless it has options that came later."""
    inputs = file.table.inputs
    paths = {
        name: Path(options[name]).absolute()
        for name in (*_FURTHER_TABLES, "costs")
        if isinstance(options.get(name), str | PathLike)
    }
    has_pipe = not all(path.is_file() for path in (file.path, *paths.values()))
    if has_pipe or inputs.chosen or inputs.ignore or inputs.sheets:
        return None
    return partial(_read_trusting, file.path.absolute(), options | paths)


def _read_trusting(path: Path, options: dict[str, Any]) -> "Problem":
    from metaround.tables import Inputs

    return read(Inputs(trusting=True).open(path), **options)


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
    from metaround.formats.assignment.choices import FORM_TITLES, has_choices
    from metaround.tables.layout import read_grid
    from metaround.tables.names import title_of

    expected = (*_SETS, *_ENDS, *_PEOPLE, *_PLACES, "item", "items", "weight", "cost")
    header = read_grid(file.table, expected=(*expected, *FORM_TITLES)).row(0)
    titles = {title_of(title) for title in header}
    paired = titles & _PEOPLE and titles & _PLACES
    if paired or has_choices(header) or options.keys() & {"capacities", "sense"}:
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
