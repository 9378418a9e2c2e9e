"""The picture of a backtest."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes

from metaround.arrays import Vector
from metaround.plots.axes import axes

_POINTS = 2000


def plot_backtest(
    costs: Mapping[str, Vector], best: float | None, word: str, given: Axes | None = None
) -> Axes:
    """Draw running means of `costs`, seeds × rounds for each name, and a line at `best`."""
    ax: Axes = axes(given)
    lines = []
    for table in costs.values():
        rounds = table.shape[1]
        shown = np.linspace(1, rounds, min(rounds, _POINTS)).round().astype(np.int64)
        means = table.cumsum(axis=1)[:, shown - 1] / shown
        lines += ax.plot(shown, means.mean(axis=0))
        if len(table) > 1:
            low, high, color = means.min(axis=0), means.max(axis=0), lines[-1].get_color()
            ax.fill_between(shown, low, high, color=color, alpha=0.2, linewidth=0)
    labels = list(costs)
    if best is not None:
        lines.append(ax.axhline(best, color="black", linestyle="--", linewidth=1))
        labels.append("best fixed solution")
    for text in ax.legend(lines, labels).get_texts():
        text.set_parse_math(False)
    ax.set(xlabel="round", ylabel=f"mean {word} a round so far")
    return ax
