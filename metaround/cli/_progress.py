"""A progress line on standard error, shown on a terminal only."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

from metaround.text import printable


class Update(Protocol):
    def __call__(self, note: str = "", completed: float | None = None) -> None:
        """Show `note`, and that `completed` of the total is done."""


@contextmanager
def progress(description: str, total: float | None = None) -> Iterator[Update]:
    """Show that work goes on until the block ends; with a `total`, as a bar."""
    if not sys.stderr.isatty():
        yield lambda note="", completed=None: None
        return

    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    with Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(bar_width=20),
        TimeElapsedColumn(),
        TextColumn("{task.fields[note]}", markup=False),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=5,
    ) as display:
        task = display.add_task(printable(description), total=total, note="")
        yield lambda note="", completed=None: display.update(
            task, completed=completed, note=printable(note)
        )
