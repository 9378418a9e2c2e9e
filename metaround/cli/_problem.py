"""The options of every command that takes a problem file. They come from the table of formats."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from metaround.formats.options import ReadOption
from metaround.formats.registry import FORMATS, OPTIONS

_FORMAT = ReadOption(
    "format",
    f"How to read the problem, if its content does not tell: {', '.join(FORMATS)}.",
    metavar="NAME",
    choices=tuple(FORMATS),
)


def _absolute(context: click.Context, option: click.Parameter, path: str | None) -> str | None:
    """Stored options must find the file from any folder. Links stay: /dev/stdin is one."""
    return None if path is None else str(Path(path).absolute())


def _one_a_line(context: click.Context, option: click.Parameter, titles: list[str]) -> str | None:
    """A repeated option as one string, which a learner's state can hold."""
    return "\n".join(title.replace("\n", " ") for title in titles) if titles else None


def _settings(option: ReadOption) -> dict[str, Any]:
    """How click takes an option. One that is not given must be None."""
    settings: dict[str, Any] = {"help": _help(option), "metavar": option.metavar}
    if option.kind is bool:
        return settings | {"is_flag": True, "default": None}
    if option.kind is Path:
        file = click.Path(dir_okay=False)
        return settings | {"type": file, "metavar": "FILE", "callback": _absolute}
    if option.choices:
        return settings | {"type": click.Choice(option.choices, case_sensitive=False)}
    if option.repeatable:
        return settings | {"multiple": True, "callback": _one_a_line}
    return settings | {"type": option.kind}


def _help(option: ReadOption) -> str:
    text = f"{option.help} May be repeated." if option.repeatable else option.help
    takers = [name for name, format in FORMATS.items() if option in format.all_options]
    return f"{text}  [for: {', '.join(takers)}]" if takers else text


def problem_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options of `read`, and pass those that were given as one dict, `reading`.

    `reading` can be stored as JSON, and ``read(path, **reading)`` opens the problem.
    """
    options = (_FORMAT, *OPTIONS.values())

    @wraps(command)
    def gathered(*args: Any, **given: Any) -> Any:
        values = {option.name: given.pop(f"read_{option.name}") for option in options}
        reading = {name: value for name, value in values.items() if value is not None}
        return command(*args, reading=reading, **given)

    decorated: Callable[..., Any] = gathered
    for option in reversed(options):
        decorated = click.option(option.flag, f"read_{option.name}", **_settings(option))(decorated)
    return decorated
