"""`metaround start`."""

import os
from typing import Any

import click

from metaround.cli._daily import feed, show_decision, source_of
from metaround.cli._output import Form, output_options, require_savable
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
    require_savable(state)
    from metaround.api.online import learner as new_learner
    from metaround.api.read import read

    learner = new_learner(read(problem, **reading), name, seed=seed, oracle=oracle)
    learner.source = source_of(state, problem, reading)
    past = ""
    if history is not None:
        past = f", with {feed(learner, history, history=True):,} rounds of history"
    learner.predict()  # Saved with the state, so that `next` has nothing to compute.
    learner.save(state, overwrite=False)
    show_decision(learner, form, f"Started {learner.name} in {state}{past}.", learner.guarantee)
