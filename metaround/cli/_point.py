"""The options of the commands that round a point."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from metaround.errors import MetaroundError

if TYPE_CHECKING:
    from metaround.arrays import Vector
    from metaround.problem import Problem

_OPTIONS = (
    click.option("--point", metavar="FILE", help="A table of names and values; the rest are 0."),
    click.option("--oracle", metavar="NAME", help="One of the problem's oracles, such as exact."),
    click.option(
        "--mode",
        type=click.Choice(["cover", "pack", "exact", "nearest"], case_sensitive=False),
        help="Keep the mean below beta * x, above it, at x, or as near to x as it can be.  "
        "[default: the problem's own]",
    ),
    click.option(
        "--eps", default=0.01, show_default=True, help="How close to its limit beta must get."
    ),
    click.option("--slack", default=0.0, help="Add this to every coordinate of the point."),
)


def point_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def read_with_point(
    file: str, point: str | None, reading: dict[str, Any]
) -> tuple[Problem, Vector]:
    """The problem in `file`, and the point in the table `point` or else the relaxed optimum."""
    from metaround import read
    from metaround.tables import Inputs, read_vector

    inputs = Inputs(reading)
    table = None if point is None else inputs.open(point)
    problem = read(inputs.open(file), **reading)
    x = None if table is None else read_vector(table, problem.coordinates.labels, missing=0.0)
    inputs.require_used()
    if x is not None:
        return problem, x
    if problem.cost is None or not problem.has_relaxation:
        raise MetaroundError(f"{file} has no relaxation and costs to optimise. Give --point.")
    return problem, problem.relaxation.minimize(problem.sign * problem.cost)


def beta_note(beta: float, slack: float) -> str:
    """How far a run has come, for its progress line."""
    return f"beta {beta:.4f}{' with slack' if slack else ''}"
