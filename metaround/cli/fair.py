"""`metaround fair`: a problem file in, the fairest lottery out."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from metaround.cli._lottery import report
from metaround.cli._output import Form, output_options, require_savable
from metaround.cli._problem import problem_options
from metaround.cli._progress import progress
from metaround.cli._shares import read_with_shares
from metaround.cli._time import limited_to

if TYPE_CHECKING:
    from metaround.lottery.fairness import Rule


@click.command()
@click.argument("file")
@click.option(
    "--rule",
    type=click.Choice(["leximin", "maximin"], case_sensitive=False),
    default="leximin",
    show_default=True,
    help="maximin raises the lowest chance; leximin then raises the next, and so on.",
)
@click.option("--shares", metavar="FILE", help="Rows of person, coordinate and, perhaps, amount.")
@click.option("--burden", is_flag=True, default=None, help="Being chosen is a duty to share out.")
@click.option("--oracle", metavar="NAME", help="One of the problem's oracles.")
@click.option(
    "--time-limit", type=float, metavar="SECONDS", help="Stop after this, reading included."
)
@click.option("--out", metavar="FILE", help="Save the lottery here, and print its SHA-256.")
@problem_options
@output_options
def command(
    file: str,
    rule: Rule,
    shares: str | None,
    out: str | None,
    reading: dict[str, Any],
    form: Form,
    **settings: Any,
) -> None:
    """Find the lottery that does best by the worst off.

    FILE holds the problem. Without --shares, the lottery is fair to its coordinates; for an
    assignment with costs, gains or --optional, to its people. Ctrl-C ends the search and gives
    the best lottery so far.
    """
    require_savable(out, file, shares, *reading.values())
    with progress("Finding fair chances") as update, limited_to(settings["time_limit"]):
        from metaround import fair  # Loading it counts towards the time limit.

        problem, given = read_with_shares(file, shares, reading)
        own = None if problem.people() is None else "people"
        lottery = fair(
            problem,
            rule,
            shares=own if given is None else given,
            callback=lambda now: update(f"{now.worst_chance:.4g}, {now.oracle_calls:,} calls"),
            **settings,
        )
    report(lottery, form, out)
