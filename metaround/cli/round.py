"""`metaround round`: a problem file and a point in, a lottery out."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from metaround.cli._lottery import report
from metaround.cli._output import Form, number, output_options, require_savable, say
from metaround.cli._point import find_point, point_options
from metaround.cli._problem import problem_options
from metaround.cli._progress import progress

if TYPE_CHECKING:
    from metaround.lottery import Lottery
    from metaround.problem import Problem


@click.command()
@click.argument("file")
@point_options
@click.option("--out", metavar="FILE", help="Save the lottery here, and print its SHA-256.")
@click.option("--method", metavar="NAME", default="auto", help="auto, lp, erlp or softboost.")
@click.option("--target-beta", "target", type=float, help="Stop once beta is this good.")
@click.option("--time-limit", type=float, metavar="SECONDS", help="Stop the search after this.")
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
    from metaround import metaround, read

    require_savable(out, file, point, *reading.values())
    with progress("Rounding") as update:
        update("reading")
        problem = read(file, **reading)
        name = problem.oracle(oracle).name
        update("finding the point")
        lottery = metaround(
            find_point(problem, file, point),
            problem if oracle is None else problem.oracle(oracle),
            callback=lambda now: update(f"beta {now.beta:.4f}, {now.oracle_calls:,} oracle calls"),
            **settings,
        )
    # Left to itself, exact mode picks among the oracles that take losses of both signs.
    used = None if oracle is None and lottery.mode == "exact" else name
    costs = _costs(problem, lottery)
    if form == "text":
        origin = f"read from {point}" if point else "the optimum of the relaxation"
        say(
            f"{file}: {problem.n:,} coordinates{f', {used} oracle' if used else ''}.",
            f"x is {origin}; it uses {(lottery.point != 0).sum():,} of them.",
        )
        if problem.cost is not None:
            what = "cost" if problem.sense == "min" else "gain"
            of_x, of_draw = map(number, costs.values())
            say(f"The {what} of x is {of_x}; a draw's expected {what} is {of_draw}.")
            if lottery.mode != "exact" and (problem.cost < 0).any():
                say(f"Some of these {what}s are negative, so beta promises nothing about them.")
    report(lottery, form, out, {"oracle": used, **costs})


def _costs(problem: Problem, lottery: Lottery) -> dict[str, float]:
    """What x and a draw are worth under the problem's own objective."""
    if problem.cost is None:
        return {}
    return {
        "x_cost": float(problem.cost @ lottery.point),
        "mean_cost": float(problem.cost @ lottery.flat_mean),
    }
