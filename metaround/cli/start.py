"""`metaround start`."""

import os
from typing import Any

import click

from metaround.cli._daily import show_decision, source_of
from metaround.cli._feeding import feed, read_days
from metaround.cli._output import Form, output_options, require_place
from metaround.cli._problem import problem_options
from metaround.errors import MetaroundError


@click.command()
@click.argument("problem")
@click.argument("state")
@click.option("--history", metavar="LOSSES", help="Past losses to learn from first.")
@click.option(
    "--learner",
    "name",
    default="auto",
    show_default=True,
    metavar="NAME",
    help="The learner, with any options: auto:lazy=true.",
)
@click.option("--oracle", metavar="NAME", help="One of the problem's oracles.")
@click.option("--seed", type=int, default=0, show_default=True, help="The seed of its draws.")
@problem_options
@output_options
def command(
    problem: str,
    state: str,
    history: str | None,
    name: str,
    oracle: str | None,
    seed: int,
    reading: dict[str, Any],
    form: Form,
) -> None:
    """Start a learner for daily decisions, in the new file STATE.

    Then `next` shows each day's decision, and `update` takes what the day cost.
    """
    if os.path.lexists(state):
        raise MetaroundError(f"{state} already exists, and is never replaced. Choose another name.")
    require_place(state)
    from metaround.api.online import learner as new_learner
    from metaround.api.read import read
    from metaround.tables import Inputs
    from metaround.tables.rounds import TIME_WORDS

    source, inputs = source_of(state, problem, reading), Inputs(reading)
    table = None if history is None else inputs.open(history, TIME_WORDS)
    learner = new_learner(read(inputs.open(problem), **reading), name, seed=seed, oracle=oracle)
    # Tomorrow there is no history beside the problem, to tell its sheets by.
    sheets = [file.sheet for file in inputs.files if file is not table and file.sheet]
    learner.source = {**source, "sheet": "\n".join(sheets)} if sheets else source
    days = None if table is None else read_days(learner, table, history=True)
    inputs.require_used()
    past = "" if days is None else f", with {feed(learner, days):,} rounds of history"
    learner.predict()  # Saved with the state, so that `next` has nothing to compute.
    learner.save(state, overwrite=False)
    show_decision(learner, form, f"Started {learner.name} in {state}{past}.", learner.guarantee)
