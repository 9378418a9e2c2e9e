"""What `start`, `next` and `update` share: reopening a state, and showing the decision."""

from __future__ import annotations

import logging
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from metaround.cli._output import Form, number, print_csv, print_json, say
from metaround.errors import MetaroundError
from metaround.formats.registry import FILE_OPTIONS

if TYPE_CHECKING:
    from metaround.online.daily import Learner
    from metaround.online.options import Option

_FILES = ("path", *FILE_OPTIONS)  # The parts of a source that name files.
_TRUSTING = "trusting"  # In a source: its table is read as it was when the learner started.

moved_option = click.option(
    "--problem", "moved", metavar="FILE", help="The problem file, if it has moved."
)
encoding_option = click.option(
    "--encoding",
    metavar="NAME",
    help="The code page of the files named here, if they are not Unicode.  [default: as at start]",
)


def source_of(state: str, problem: str, reading: dict[str, Any]) -> dict[str, Option]:
    """How to reopen the problem. Paths start at the state, so their folder can move as a whole."""
    folder, source = Path(state).resolve().parent, {**reading, "path": problem}
    for key in source.keys() & _FILES:
        file = Path(source[key]).resolve()
        if Path(source[key]).exists() and not (file.is_file() or file.is_dir()):
            raise MetaroundError(
                f"{source[key]} can be read only once, and a learner needs its problem every day. "
                "Save it as a file."
            )
        near = file.is_relative_to(folder)
        source[key] = file.relative_to(folder).as_posix() if near else os.fspath(file)
    return source


def reopen(state: str, moved: str | None, encoding: str | None = None) -> Learner:
    from metaround.api.read import read
    from metaround.online.daily import resume
    from metaround.online.saving import read_state
    from metaround.tables import Inputs

    file, folder = read_state(state), Path(state).resolve().parent
    reading: dict[str, Any] = {
        key: os.fspath(folder / str(value)) if key in _FILES else value
        for key, value in file.source.items()
    }
    recorded, was_trusting = reading.pop("path", None), reading.pop(_TRUSTING, False)
    if moved is None and (recorded is None or not Path(recorded).exists()):
        lack = "names no problem file" if recorded is None else f"needs {recorded}, which is gone"
        raise MetaroundError(f"{state} {lack}. Give the file with --problem.")
    path = moved or recorded
    if moved is not None and encoding is not None:
        reading["encoding"] = encoding

    def resumed(*, trusting: bool) -> Learner:
        problem = read(Inputs(reading, trusting=trusting).open(path), **reading)
        learner = resume(file, state, problem)
        kept = source_of(state, path, reading) if Path(path).is_file() else file.source
        learner.source = {**kept, _TRUSTING: True} if trusting else kept
        return learner

    try:
        return resumed(trusting=False)
    except MetaroundError as refusal:
        if file.version > 1 and not was_trusting:
            raise
        try:  # States of version 1 come from a reader that refused less.
            learner = resumed(trusting=True)
        except MetaroundError:
            raise refusal from None
        message = "%s is read as it was when this learner started. A new start would differ: %s"
        logging.getLogger("metaround").warning(message, path, refusal)
        return learner


def show_decision(learner: Learner, form: Form, *news: str) -> None:
    """Print `news`, then the decision for the coming round."""
    decision, labels = learner.predict(), learner.problem.coordinates.labels
    chosen = {labels[i]: float(decision[i]) for i in decision.nonzero()[0].tolist()}
    last = learner.seen.last_date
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
