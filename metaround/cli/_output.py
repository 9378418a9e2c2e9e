"""What commands print: plain text, aligned tables, JSON or CSV. Users' text stays text."""

import functools
import numbers
import os
import re
import sys
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import click

from metaround.errors import MetaroundError
from metaround.text import printable

Form = Literal["text", "json", "csv"]


def output_options(function: Callable[..., None]) -> Callable[..., None]:
    """Give a command `--json` and `--csv`, which reach it as one argument, `form`."""

    @click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
    @click.option("--csv", "as_csv", is_flag=True, help="Print the result's table as CSV.")
    @functools.wraps(function)
    def with_form(*, as_json: bool, as_csv: bool, **arguments: Any) -> None:
        if as_json and as_csv:
            raise click.UsageError("Choose one of --json and --csv.")
        function(form="json" if as_json else "csv" if as_csv else "text", **arguments)

    return with_form


def require_savable(out: str | None, *inputs: object) -> None:
    """Refuse, before any work, an `out` at which a lottery could not be saved."""
    if out is not None:
        from metaround.storage import require_replaceable

        require_place(out, *inputs)
        require_replaceable(out, "metaround-lottery")


def require_same_kind(out: str, opening: bytes, *inputs: object) -> None:
    """As `require_savable`, for the kind of file whose first bytes match the pattern `opening`."""
    from metaround.storage import has_content, opening_of, other_kind

    require_place(out, *inputs)
    if has_content(out) and not re.match(opening, opening_of(out), re.DOTALL):
        raise other_kind(out)


def require_place(out: str, *inputs: object) -> None:
    """Refuse an `out` that has no folder, or is one of the input paths under any name."""
    target = Path(out)
    if target.is_dir() or not target.parent.is_dir():
        raise MetaroundError(f"Cannot write {out}: name a file in a folder that exists.")
    paths = [Path(given) for given in inputs if isinstance(given, str | os.PathLike)]
    if target.exists() and any(path.exists() and target.samefile(path) for path in paths):
        raise MetaroundError(f"{out} is an input of this command. Save under another name.")


def say(*lines: str, err: bool = False) -> None:
    """Print each argument as one line, with any control character in it escaped."""
    click.echo("\n".join(map(printable, lines)), err=err)


def print_json(result: Mapping[str, object]) -> None:
    """Print one JSON object. It may hold numpy values; NaN and infinity become null."""
    import msgspec

    data = msgspec.json.encode(result, enc_hook=lambda value: value.tolist())
    click.echo(msgspec.json.format(data, indent=2))


def print_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a table as UTF-8 CSV."""
    from metaround.tables import csv_text

    text = csv_text(header, rows)
    if sys.stdout.isatty():
        say(*text.removesuffix("\n").split("\n"))
    else:
        click.echo(text.encode(errors="backslashreplace"), nl=False)


def print_table(
    header: Sequence[str], rows: Iterable[Sequence[object]], *, limit: int | None = None
) -> None:
    """Print aligned columns, numbers to the right; past `limit` rows, say how many are left."""
    body = list(rows)
    shown = body[:limit]
    cells = [[_cell(value) for value in row] for row in (header, *shown)]
    for j in range(len(header)):
        width = max(_width(row[j]) for row in cells)
        numeric = any(isinstance(row[j], numbers.Real) for row in shown)
        for row in cells:
            padding = " " * (width - _width(row[j]))
            row[j] = padding + row[j] if numeric else row[j] + padding
    say(*("  ".join(row).rstrip() for row in cells))
    if len(shown) < len(body):
        say(f"... and {len(body) - len(shown):,} more")


def number(value: float) -> str:
    """A number for people to read.

    >>> number(1 / 3), number(429.0), number(1234567.8), number(2e-9)
    ('0.3333', '429', '1,234,568', '2e-09')
    """
    if 1 <= abs(value) < 1e15:
        decimals = 4 if abs(value) < 100 else 2 if abs(value) < 1e6 else 0
        return f"{value:,.{decimals}f}".rstrip("0").rstrip(".") if decimals else f"{value:,.0f}"
    return f"{value + 0.0:.4g}"


def _cell(value: object) -> str:
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        return number(float(value))
    return "" if value is None else printable(str(value))


def _width(text: str) -> int:
    """The terminal columns that `text` fills."""
    wide = sum(unicodedata.east_asian_width(letter) in "WF" for letter in text)
    return len(text) + wide - sum(unicodedata.combining(letter) > 0 for letter in text)
