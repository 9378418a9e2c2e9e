"""`metaround compare`: race the rounding methods on a problem file."""

from functools import partial
from typing import Any

import click

from metaround.cli._output import Form, output_options, print_csv, print_json, print_table, say
from metaround.cli._plot import require_plottable, save_plot
from metaround.cli._point import beta_note, point_options, read_with_point
from metaround.cli._problem import problem_options
from metaround.cli._progress import progress
from metaround.cli._time import limited_to

_HEADER = ("method", "beta", "calls", "seconds", "solutions", "stopped", "calls*", "seconds*")


@click.command()
@click.argument("file")
@point_options
@click.option(
    "--method",
    "methods",
    metavar="NAME",
    multiple=True,
    help="Race this method; repeat it for each.  [default: all]",
)
@click.option(
    "--time-limit",
    default=10.0,
    show_default=True,
    metavar="SECONDS",
    help="For each method, and for reading and finding the point.",
)
@click.option("--plot", metavar="FILE", help="Draw beta against time and calls: PNG, SVG or PDF.")
@problem_options
@output_options
def command(
    file: str,
    point: str | None,
    oracle: str | None,
    methods: tuple[str, ...],
    plot: str | None,
    reading: dict[str, Any],
    form: Form,
    **settings: Any,
) -> None:
    """Race the rounding methods on your problem, with the same oracle.

    FILE holds the problem. Without --point, the point is the optimum of its relaxation.
    """
    from metaround import compare

    require_plottable(plot, file, point, *reading.values())
    if methods:
        settings["methods"] = methods
    slack = settings["slack"]
    with progress("Comparing") as update:
        with limited_to(settings["time_limit"]):
            problem, x = read_with_point(file, point, reading)
        race = compare(
            x,
            problem.oracle(oracle),
            callback=lambda method, now: update(f"{method}: {beta_note(now.beta, slack)}"),
            **settings,
        )
    if plot is not None:
        save_plot(plot, race.plot, partial(race.plot, against="oracle_calls"))
    if form == "json":
        entries = [entry._asdict() for entry in race.entries]
        print_json({"common_beta": race.common_beta, "slack": slack, "entries": entries})
    elif form == "csv":
        extra = {"slack": slack} if slack else {}
        rows = [(*entry, *extra.values()) for entry in race.entries]
        print_csv([*race.entries[0]._fields, *extra], rows)
    else:
        print_table(_HEADER, race.entries)
        say(f"* To beta {race.common_beta:.4f}, which every method reached. Compare these.")
        if slack:
            say(f"Every beta here is{race.slack_note}.")
