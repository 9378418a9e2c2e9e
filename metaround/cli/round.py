"""`metaround round`: a problem file and a point in, a lottery out."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from metaround.cli._lottery import report
from metaround.cli._output import Form, number, output_options, require_savable, say
from metaround.cli._point import beta_note, point_options, read_with_point
from metaround.cli._problem import problem_options
from metaround.cli._progress import progress
from metaround.cli._time import limited_to

if TYPE_CHECKING:
    from metaround.arrays import Vector
    from metaround.lottery import Lottery
    from metaround.problem import Problem
    from metaround.rounding.run import Progress


_BEST = "best"


def _scale(_context: click.Context, _option: click.Parameter, given: str | None) -> bool | float:
    """What `metaround` takes as `tight`."""
    if given is None or given == _BEST:
        return given == _BEST
    try:
        return float(given)
    except ValueError:
        raise click.BadParameter(
            f"{given!r} is not a number. If it is the problem's file, put it before --tight."
        ) from None


@click.command()
@click.argument("file")
@point_options
@click.option("--out", metavar="FILE", help="Save the lottery here, and print its SHA-256.")
@click.option(
    "--method",
    metavar="NAME",
    default="auto",
    help="auto, or another method such as lp, erlp or softboost.",
)
@click.option("--target-beta", "target", type=float, help="Stop once beta is this good.")
@click.option(
    "--tight",
    callback=_scale,
    is_flag=False,
    flag_value=_BEST,
    metavar="[SCALE]",
    help="Make the mean equal to beta * x, or to SCALE * x.",
)
@click.option(
    "--time-limit", type=float, metavar="SECONDS", help="Stop after this, reading included."
)
@problem_options
@output_options
def command(
    file: str,
    point: str | None,
    oracle: str | None,
    out: str | None,
    reading: dict[str, Any],
    form: Form,
    **settings: Any,
) -> None:
    """Turn a fractional point into a lottery over solutions.

    FILE holds the problem. Without --point, the point is the optimum of its relaxation.
    Ctrl-C ends the search and gives the best lottery so far.
    """
    require_savable(out, file, point, *reading.values())
    slack = settings["slack"]
    with progress("Rounding") as update, limited_to(settings["time_limit"]):
        from metaround import metaround  # Loading it counts towards the time limit.

        update("reading, and finding the point")
        problem, x = read_with_point(file, point, reading)
        searches = oracle is None and settings["method"] == "auto" and problem.searches_first
        name = "search" if searches else problem.oracle(oracle).name
        seeks_distance = settings["mode"] == "nearest"

        def show(now: Progress) -> None:
            figure = f"distance {now.beta:.4g}" if seeks_distance else beta_note(now.beta, slack)
            update(f"{figure}, {now.oracle_calls:,} oracle calls")

        lottery = metaround(
            x, problem if oracle is None else problem.oracle(oracle), callback=show, **settings
        )
    scaled = lottery.mode in ("cover", "pack")
    # Left to themselves, the other modes pick among the oracles that take losses of both signs.
    used = name if scaled or oracle is not None else None
    costs = _costs(problem, x, lottery)
    if form == "text":
        origin = f"read from {point}" if point else "the optimum of the relaxation"
        say(
            f"{file}: {problem.n:,} coordinates{f', {used} oracle' if used else ''}.",
            f"x is {origin}; it uses {((x if slack else lottery.point) != 0).sum():,} of them.",
        )
        if problem.cost is not None:
            what = "cost" if problem.sense == "min" else "gain"
            of_x, of_draw = number(costs["x_cost"]), number(costs["mean_cost"])
            say(f"The {what} of x is {of_x}; a draw's expected {what} is {of_draw}.")
            if slack:
                of_both = number(costs["x_with_slack_cost"])
                say(f"The {what} of x + slack, to which beta refers, is {of_both}.")
            if scaled and (problem.cost < 0).any():
                say(f"Some of these {what}s are negative, so beta promises nothing about them.")
    report(lottery, form, out, {"oracle": used, **costs})


def _costs(problem: Problem, x: Vector, lottery: Lottery) -> dict[str, float]:
    """What the given x and a draw are worth under the problem's own objective."""
    if problem.cost is None:
        return {}
    points = {"x_cost": x, "mean_cost": lottery.flat_mean}
    if lottery.slack:
        points["x_with_slack_cost"] = lottery.point
    return {name: float(problem.cost @ point) for name, point in points.items()}
