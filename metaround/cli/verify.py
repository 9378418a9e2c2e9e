"""`metaround verify`."""

from typing import Any

import click

from metaround.cli._lottery import summary
from metaround.cli._output import print_json, say
from metaround.cli._problem import problem_options
from metaround.errors import MetaroundError


@click.command()
@click.argument("path", metavar="LOTTERY")
@click.argument("file", metavar="[PROBLEM]", required=False)
@click.option("--sha256", "published", metavar="HASH", help="The SHA-256 that was published.")
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
@problem_options
def command(
    path: str, file: str | None, published: str | None, as_json: bool, reading: dict[str, Any]
) -> None:
    """Recheck a saved lottery, without the methods that made it.

    The weights and beta are always checked; with PROBLEM, every solution is too. A failed check
    ends the command with an error.
    """
    if reading and file is None:
        raise click.UsageError("Options for reading a problem need a PROBLEM file.")
    from metaround import Lottery, read

    lottery = Lottery.load(path)
    if published is not None and published.strip().lower() != lottery.sha256:
        raise MetaroundError(f"{path} is not the published file: its SHA-256 is {lottery.sha256}.")
    checks = lottery.verify(None if file is None else read(file, **reading))
    if published is not None:
        checks.insert(0, "The SHA-256 is the published one.")
    unchecked = ["Whether the solutions solve your problem. Name its file."] if file is None else []
    if lottery.fairness is not None:
        unchecked.append("That no lottery is fairer; that is the word of the file's maker.")
        if lottery.unreachable:
            unchecked.append("That no solution could include those listed as unreachable.")
    if as_json:
        facts = {"sha256": lottery.sha256, "mode": lottery.mode, "beta": lottery.beta}
        print_json({**facts, "checked": checks, "not_checked": unchecked})
    else:
        say(f"Lottery SHA-256: {lottery.sha256}", *summary(lottery), "")
        say(*(f"Checked: {line}" for line in checks), *(f"Not checked: {s}" for s in unchecked))
