"""What `start`, `next` and `update` share: reopening a state, feeding it, showing the decision."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from metaround.cli._output import Form, number, print_csv, print_json, say
from metaround.cli._progress import progress
from metaround.errors import MetaroundError

if TYPE_CHECKING:
    from metaround.online.learner import Learner, Option

_FILES = ("path", "costs", "quotas", "capacities")  # The parts of a source that name files.

moved_option = click.option(
    "--problem", "moved", metavar="FILE", help="The problem file, if it has moved."
)


def source_of(state: str, problem: str, reading: dict[str, Any]) -> dict[str, Option]:
    """How to reopen the problem. Paths start at the state, so their folder can move as a whole."""
    folder, source = Path(state).resolve().parent, {**reading, "path": problem}
    for key in source.keys() & _FILES:
        file = Path(source[key]).resolve()
        near = file.is_relative_to(folder)
        source[key] = file.relative_to(folder).as_posix() if near else os.fspath(file)
    return source


def reopen(state: str, moved: str | None) -> Learner:
    from metaround.api.read import read
    from metaround.online.saving import read_state, resume

    file, folder = read_state(state), Path(state).resolve().parent
    reading: dict[str, Any] = {
        key: os.fspath(folder / str(value)) if key in _FILES else value
        for key, value in file.source.items()
    }
    recorded = reading.pop("path", None)
    if moved is None and (recorded is None or not Path(recorded).exists()):
        lack = "names no problem file" if recorded is None else f"needs {recorded}, which is gone"
        raise MetaroundError(f"{state} {lack}. Give the file with --problem.")
    learner = resume(file, state, read(moved or recorded, **reading))
    learner.source = source_of(state, moved or recorded, reading)
    return learner


def feed(learner: Learner, path: str, date: str | None = None, *, history: bool = False) -> int:
    """Update `learner` with each row of the file, and return how many there were."""
    from metaround.tables import iso_date, read_rows

    partial = learner.feedback != "full"
    labels = learner.problem.coordinates.labels
    totals_only = learner.feedback == "bandit" and "total" not in labels and _has_totals(path)
    rows = read_rows(path, ["total"] if totals_only else labels, allow_missing=partial)
    if totals_only and (history or len(rows.values) > 1):
        raise MetaroundError(
            f"{path} has totals for decisions that this learner has not shown. A total is for "
            "today's decision alone; other days need a column for each coordinate."
        )
    dates: list[Any] = rows.dates or [date] * len(rows.values)
    if date is not None and dates != [date if rows.dates is None else iso_date(date)]:
        raise MetaroundError(f"--date needs {path} to hold one row, with no other date.")
    with progress("Learning", len(dates)) as show:
        for t, (row, day, line) in enumerate(zip(rows.values, dates, rows.lines, strict=True)):
            try:
                learner.update(row[0] if totals_only else row, date=day)
            except MetaroundError as error:
                raise MetaroundError(f"{path}, line {line}: {error} Nothing was saved.") from error
            show(completed=t + 1)
    return len(dates)


def _has_totals(path: str) -> bool:
    from metaround.tables import read_table

    return read_table(path, expected=["total"]).find("total") is not None


def show_decision(learner: Learner, form: Form, *news: str) -> None:
    """Print `news`, then the decision for the coming round."""
    decision, labels = learner.predict(), learner.problem.coordinates.labels
    chosen = {labels[i]: float(decision[i]) for i in decision.nonzero()[0].tolist()}
    last = max(learner.dates, default=None)
    if form == "json":
        facts = {"learner": learner.name, "rounds": learner.rounds, "cost": learner.cost}
        print_json({**facts, "last_date": last, "guarantee": learner.guarantee, "decision": chosen})
        return
    after = "" if last is None else f", after {last}"
    say(*news, f"Decision for round {learner.rounds + 1:,}{after}:", err=form == "csv")
    if form == "csv":
        print_csv(["name", "value"], chosen.items())
    else:
        lines = [
            name if value == 1 else f"{name} = {number(value)}" for name, value in chosen.items()
        ]
        say(*(f"  {line}" for line in lines or ["(nothing is chosen)"]))
