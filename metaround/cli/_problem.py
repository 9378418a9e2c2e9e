"""The options of every command that takes a problem file."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from metaround.formats.registry import FORMATS


def _absolute(context: click.Context, option: click.Parameter, path: str | None) -> str | None:
    """Stored options must find the file from any folder. Links stay: /dev/stdin is one."""
    return None if path is None else str(Path(path).absolute())


def _one_a_line(context: click.Context, option: click.Parameter, titles: list[str]) -> str | None:
    """A repeated option as one string, which a learner's state can hold."""
    return "\n".join(title.replace("\n", " ") for title in titles) if titles else None


_FILE = {"type": click.Path(dir_okay=False), "metavar": "FILE", "callback": _absolute}
_COLUMNS = {"metavar": "COLUMN", "multiple": True, "callback": _one_a_line}
_OPTIONS: dict[str, dict[str, Any]] = {
    "format": {
        "type": click.Choice(list(FORMATS), case_sensitive=False),
        "metavar": "NAME",
        "help": f"How to read the problem, if its content does not tell: {', '.join(FORMATS)}.",
    },
    "id": {"metavar": "COLUMN", "help": "The column of a table that holds the names."},
    "value": {"metavar": "COLUMN", "help": "The column of a table that holds the numbers."},
    "ignore": {**_COLUMNS, "help": "A column to leave out of every table. May be repeated."},
    "sheet": {**_COLUMNS, "metavar": "NAME", "help": "The sheet of a workbook. May be repeated."},
    "encoding": {"metavar": "NAME", "help": "The code page of text files that are not Unicode."},
    "costs": {**_FILE, "help": "A table of names and costs (or gains) to replace the file's own."},
    "source": {"metavar": "NODE", "help": "Where paths start."},
    "target": {"metavar": "NODE", "help": "Where paths end."},
    "undirected": {"is_flag": True, "default": None, "help": "Paths may use an edge both ways."},
    "quotas": {**_FILE, "help": "The quotas for a table of people."},
    "size": {"type": int, "help": "How many to choose."},
    "capacity": {"type": float, "help": "What a knapsack, or each place, can hold."},
    "capacities": {**_FILE, "help": "A table of places and what each can hold."},
    "optional": {"is_flag": True, "default": None, "help": "People may go without a place."},
    "sense": {
        "type": click.Choice(["min", "max"], case_sensitive=False),
        "help": "Whether less or more is better, for the numbers of an assignment.",
    },
    "one_per": {
        **_COLUMNS,
        "help": "No two on a panel share a value of this column, or of A,B. May be repeated.",
    },
    "demand": {"type": int, "help": "How often each item must be covered."},
    "instance": {"type": int, "help": "Which problem of a file that holds several, from 1."},
}


def problem_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options of `read`, and pass those that were given as one dict, `reading`.

    `reading` can be stored as JSON, and ``read(path, **reading)`` opens the problem.
    """

    @wraps(command)
    def gathered(*args: Any, **given: Any) -> Any:
        options = {name: given.pop(f"read_{name}") for name in _OPTIONS}
        reading = {name: value for name, value in options.items() if value is not None}
        return command(*args, reading=reading, **given)

    decorated: Callable[..., Any] = gathered
    for name, settings in reversed(_OPTIONS.items()):
        flag = f"--{name.replace('_', '-')}"
        decorated = click.option(flag, f"read_{name}", **settings)(decorated)
    return decorated
