"""`metaround verify`."""

from typing import Any

import click

from metaround.cli._lottery import summary
from metaround.cli._output import print_json, say
from metaround.cli._problem import problem_options
from metaround.cli._shares import read_with_shares
from metaround.cli._time import limited_to
from metaround.errors import MetaroundError


@click.command()
@click.argument("path", metavar="LOTTERY")
@click.argument("file", metavar="[PROBLEM]", required=False)
@click.option("--sha256", "published", metavar="HASH", help="The SHA-256 that was published.")
@click.option("--shares", metavar="FILE", help="The agreed shares, if not the problem's own.")
@click.option(
    "--time-limit",
    default=60.0,
    show_default=True,
    metavar="SECONDS",
    help="What takes longer is listed as not checked.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
@problem_options
def command(
    path: str,
    file: str | None,
    published: str | None,
    shares: str | None,
    time_limit: float,
    as_json: bool,
    reading: dict[str, Any],
) -> None:
    """Recheck a saved lottery.

    The weights and beta are always checked. With PROBLEM, so is every solution and, for a fair
    lottery, the shares, who is unreachable and the lowest chance. A failed check ends the command
    with an error.
    """
    if file is None and (reading or shares is not None):
        raise click.UsageError("--shares and the options for reading need a PROBLEM file.")
    from metaround.clock import OutOfTimeError
    from metaround.lottery import Lottery

    lottery = Lottery.load(path)
    if published is not None and published.strip().lower() != lottery.sha256:
        raise MetaroundError(f"{path} is not the published file: its SHA-256 is {lottery.sha256}.")
    with limited_to(time_limit):
        try:
            problem, given = (
                (None, None) if file is None else read_with_shares(file, shares, reading)
            )
        except OutOfTimeError:
            checks = lottery.verify()
            checks.out_of_time(f"Anything against {file}")
        else:
            checks = lottery.verify(problem, shares=given, time_limit=time_limit)
    if published is not None:
        checks.insert(0, "The SHA-256 is the published one.")
    if as_json:
        facts = {"sha256": lottery.sha256, "mode": lottery.mode, "beta": lottery.beta}
        facts |= {"bound": lottery.bound, "slack": lottery.slack}
        if lottery.mode == "nearest":
            facts["distance"] = lottery.distance
        print_json({**facts, "checked": list(checks), "not_checked": checks.not_checked})
    else:
        say(f"Lottery SHA-256: {lottery.sha256}", *summary(lottery), "", *checks.lines())
