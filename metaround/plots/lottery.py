"""Pictures of a lottery."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from metaround.arrays import Vector
from metaround.plots.axes import axes

_MOST_NAMES = 40


def mean_against_point(
    x: Vector, mean: Vector, beta: float, ax: Any, *, x_label: str, beta_label: str
) -> Any:
    """One dot a coordinate, with the line of beta that bounds them."""
    ax, used = axes(ax), (x != 0) | (mean != 0)
    ends = np.array([x.min(initial=0.0), x.max()])
    ax.plot(ends, ends, color="0.6", linestyle=":", label=f"mean = {x_label}")
    if beta != 1 and np.isfinite(beta):
        ax.plot(ends, beta * ends, color="C1", label=beta_label)
    ax.scatter(x[used], mean[used], s=14, alpha=0.7, zorder=3, label="coordinates")
    ax.set(xlabel=x_label, ylabel="mean of the lottery")
    ax.legend(loc="upper left")
    return ax


def weights(values: Vector, ax: Any = None) -> Any:
    """The solutions' weights, heaviest first."""
    ax = axes(ax)
    _bars(ax, np.sort(values)[::-1])
    ax.set(xlabel="solutions, heaviest first", ylabel="weight")
    return ax


def chances(values: Vector, names: Sequence[str], what: str, ax: Any = None) -> Any:
    """What each person can expect, least first."""
    ax, order = axes(ax), np.argsort(values.round(7), kind="stable")
    _bars(ax, values[order])
    ax.set(xlabel=f"people, by {what}", ylabel=what)
    if len(order) <= _MOST_NAMES:
        labels = [names[i] for i in order]
        ax.set_xticks(range(1, len(order) + 1), labels, rotation=90, parse_math=False)
    return ax


def _bars(ax: Any, heights: Vector) -> None:
    if len(heights) <= _MOST_NAMES:
        ax.bar(range(1, len(heights) + 1), heights)
    else:  # One outline draws far faster than thousands of bars.
        ax.stairs(heights, np.arange(len(heights) + 1) + 0.5, fill=True)
    ax.locator_params(axis="x", integer=True)
