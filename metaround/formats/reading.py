"""From an opened file to its problem: find the format, check the options, call the reader."""

from collections.abc import Callable, Collection
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from metaround.errors import MetaroundError
from metaround.formats.detection import format_of
from metaround.formats.registry import FILE_OPTIONS, FORMATS, OPTIONS
from metaround.formats.source import Source
from metaround.tables import Inputs, TableFile, read_vector, say_read
from metaround.text import counted

if TYPE_CHECKING:
    from metaround.problem import Problem


def read_problem(
    table: TableFile, format: str | None, costs: Any, options: dict[str, Any]
) -> "Problem":
    """As `metaround.read`. The options for columns, sheets and the encoding come with `table`."""
    file, inputs = Source(table), table.inputs
    given = {name: value for name, value in options.items() if value is not None}
    opened = _with_files_opened(given, inputs)
    name = format_of(file, format, given)
    _require_options(name, given)
    reader = FORMATS[name].reader()
    try:
        problem = reader(file, **opened)
    except MetaroundError as error:
        _add_hint(error, file, guess=name if format is None else None)
        raise
    if not table.said:  # Readers of tables say what they read themselves.
        direction = None if problem.cost is None else problem.sense == "max"
        what = f"{counted(problem.n, 'coordinate')}, in the {name} format"
        say_read(table, what, more_is_better=direction)
    elif not inputs.trusting:
        problem.earlier_reading = _earlier_reading(file, format, given | {"costs": costs})
    if costs is not None:
        _replace_costs(problem, costs, inputs)
    return problem


def _with_files_opened(options: dict[str, Any], inputs: Inputs) -> dict[str, Any]:
    """Open the further files first, so that tables in one workbook can tell their sheets apart."""
    opened = dict(options)
    for name in FILE_OPTIONS:
        if name in options:
            if not isinstance(options[name], str | PathLike):
                raise MetaroundError(f"{name} must be the path of a file.")
            opened[name] = inputs.open(options[name], OPTIONS[name].sheet_titles)
    return opened


def _require_options(format: str, given: Collection[str]) -> None:
    names = [option.name for option in FORMATS[format].all_options]
    for name in given:
        if name not in names:
            raise MetaroundError(
                f"The {format} format has no option {name!r}. It takes "
                f"{', '.join([*names, 'costs'])}."
            )
    for option in FORMATS[format].required:
        if option.name not in given:
            raise MetaroundError(
                f"The {format} format needs {option.flag} ({option.name}= in Python)."
            )


def _add_hint(error: MetaroundError, file: Source, guess: str | None) -> None:
    """Name a cause that the reader cannot know: a wrong `guess`, or a misspelt option."""
    message = str(error)
    if guess and file.is_numeric and message.startswith(f"{file.name}, line"):
        error.args = (f"{message.rstrip('.')}. It was read as {guess}; --format overrides that.",)
    elif "--ignore" in message:
        error.args = (message + file.table.inputs.hint(),)


def _replace_costs(problem: "Problem", costs: Any, inputs: Inputs) -> None:
    if isinstance(costs, str | PathLike):
        labels, gains = problem.coordinates.labels, problem.sense == "max"
        costs = read_vector(inputs.open(costs), labels, missing=None, more_is_better=gains)
    problem.cost = problem.coordinates.vector(costs, "The cost", signed=problem.oracle().signed)


def _earlier_reading(
    file: Source, format: str | None, options: dict[str, Any]
) -> "Callable[[], Problem] | None":
    """How to read a table again as version 0.1 did, for a learner that was saved then.

    None if it has options that came later, or cannot be read twice.
    """
    inputs = file.table.inputs
    paths = {
        name: Path(options[name]).absolute()
        for name in FILE_OPTIONS
        if isinstance(options.get(name), str | PathLike)
    }
    has_pipe = not all(path.is_file() for path in (file.path, *paths.values()))
    if has_pipe or inputs.chosen or inputs.ignore or inputs.sheets:
        return None
    return partial(_read_trusting, file.path.absolute(), format, **(options | paths))


def _read_trusting(path: Path, format: str | None, costs: Any, **options: Any) -> "Problem":
    return read_problem(Inputs(trusting=True).open(path), format, costs, options)
