"""`metaround update`."""

import click

from metaround.cli._daily import feed, moved_option, reopen, show_decision
from metaround.cli._output import Form, number, output_options


@click.command()
@click.argument("state")
@click.argument("losses")
@click.option("--date", metavar="DATE", help="The date of a single row that has none.")
@moved_option
@output_options
def command(state: str, losses: str, date: str | None, moved: str | None, form: Form) -> None:
    """Tell a learner what one day, or several, cost.

    LOSSES has a row for each day and a column for each coordinate. A bad row, or a date that
    was given before, is refused and leaves STATE as it was.
    """
    from metaround.online.saving import locked, read_state

    read_state(state)  # A wrong path gets its own message, and no lock file.
    with locked(state):
        learner = reopen(state, moved)
        before = learner.cost
        count = feed(learner, losses, date)
        learner.predict()
        learner.save(state)
    what = "1 round. Its decision" if count == 1 else f"{count:,} rounds. Their decisions"
    verb = "cost" if learner.sign > 0 else "gained"
    sums = f"{number(learner.cost - before)}, which makes {number(learner.cost)} in all"
    show_decision(learner, form, f"Took {what} {verb} {sums}.")
