"""`read`: from a file to a problem."""

from collections.abc import Iterable
from os import PathLike
from typing import TYPE_CHECKING, Any

from metaround.errors import MetaroundError
from metaround.formats.reading import read_problem
from metaround.tables import Inputs, TableFile
from metaround.text import FilePath

if TYPE_CHECKING:
    from metaround.problem import Problem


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
    """Read a problem from a file.

    What was read is logged to the `metaround` logger, at the level INFO.

    Parameters
    ----------
    path
        A text file, which may be gzipped, or an xlsx workbook.
    format
        The name of the file's format, such as "scp", "mps" or "assignment". By default the
        content, the suffix and the options tell it.
    costs
        Costs or gains to replace the file's own: a vector, a dict, or the path of a table of
        names and numbers.
    id
        In a table, the title of the column of names.
    value
        In a table, the title of the column of numbers.
    ignore
        In a table, the titles of columns to leave out.
    sheet
        In a workbook, the sheet to read; or several, if it holds a further table too.
    encoding
        The code page of the text files that are not Unicode, such as "cp1250". Without it they
        are read as Windows-1252, with a warning.
    **options
        The format's own options, such as `source` and `target` for a road network. The manual's
        page on problems lists them.

    Returns
    -------
    Problem
        The problem, with the file's names and its objective as `cost`.

    Raises
    ------
    MetaroundError
        If the file is damaged or could be read in two ways, or if an option is missing or has
        no use. The message names the place and the remedy.
    """
    if not isinstance(path, str | PathLike):
        raise MetaroundError(f"Expected the path of a file, not {type(path).__name__}.")
    if isinstance(path, TableFile):  # A command opened it, with other tables that share options.
        return read_problem(path, format, costs, options)
    inputs = Inputs(
        {"id": id, "value": value, "ignore": ignore, "sheet": sheet, "encoding": encoding}
    )
    problem = read_problem(inputs.open(path), format, costs, options)
    inputs.require_used()
    return problem
