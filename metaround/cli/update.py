"""`metaround update`."""

import click

from metaround.cli._daily import encoding_option, moved_option, reopen, show_decision
from metaround.cli._feeding import feed, read_days, require_new
from metaround.cli._output import Form, number, output_options


@click.command()
@click.argument("state")
@click.argument("losses")
@click.option("--date", metavar="DATE", help="The date of a single row that has none.")
@click.option("--round", "count", type=int, help="The number of a single row that has none.")
@click.option("--again", is_flag=True, help="Take the same undated rows as last time once more.")
@click.option("--value", metavar="COLUMN", help="The column of a long table that holds the losses.")
@click.option("--ignore", multiple=True, metavar="COLUMN", help="A column of LOSSES to leave out.")
@click.option("--sheet", metavar="NAME", help="The sheet of a workbook that holds the losses.")
@moved_option
@encoding_option
@output_options
def command(
    state: str,
    losses: str,
    date: str | None,
    count: int | None,
    again: bool,
    value: str | None,
    ignore: tuple[str, ...],
    sheet: str | None,
    moved: str | None,
    encoding: str | None,
    form: Form,
) -> None:
    """Tell a learner what one day, or several, cost.

    LOSSES has a row for each day and a column for each coordinate. A bad row, or a date or round
    number that was given before, is refused and leaves STATE as it was. So are the same undated
    rows twice in a row.
    """
    from metaround.online.saving import read_state
    from metaround.storage import locked
    from metaround.tables.inputs import Inputs, several
    from metaround.tables.rounds import TIME_WORDS

    # A wrong path gets its own message here, and no lock file.
    source = read_state(state).source
    stored = several(source.get("ignore"), "ignore")
    options = {"value": value, "ignore": [*stored, *ignore], "sheet": sheet}
    inputs = Inputs({**options, "encoding": encoding or source.get("encoding")})
    table = inputs.open(losses, TIME_WORDS)
    inputs.used.update({("ignore", title): table for title in stored})  # Perhaps by the problem.
    with locked(state):
        learner = reopen(state, moved, encoding)
        days = read_days(learner, table, date=date, number=count)
        inputs.require_used()
        if not again:
            require_new(learner, days)
        before = learner.cost
        taken = feed(learner, days)
        learner.predict()
        learner.save(state)
    what = "1 round. Its decision" if taken == 1 else f"{taken:,} rounds. Their decisions"
    verb = "cost" if learner.problem.sign > 0 else "gained"
    sums = f"{number(learner.cost - before)}, which makes {number(learner.cost)} in all"
    show_decision(learner, form, f"Took {what} {verb} {sums}.")
