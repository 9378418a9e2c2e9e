"""Pictures of a race between methods."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from metaround.arrays import Vector
from metaround.plots.axes import axes


def race(
    lines: Mapping[str, tuple[Vector, Vector]],
    common: float,
    effort: str,
    measure: str,
    ax: Any = None,
) -> Any:
    """Each method's best beta against its effort, with the level at which they are compared."""
    ax = axes(ax)
    for name, (spent, beta) in lines.items():
        (line,) = ax.step(spent, beta, where="post", label=name)
        ax.plot(spent[-1], beta[-1], "o", color=line.get_color())
    ax.axhline(common, color="0.6", linestyle=":", label="common β")
    # The first lotteries can be a thousand times worse than the last, and would flatten the rest.
    betas = np.concatenate([beta for _, beta in lines.values()])
    ax.set_ylim(0.97 * max(betas.min(), common / 2), 1.03 * min(betas.max(), 1.6 * common) + 1e-9)
    ax.set(xscale="log", xlabel=effort, ylabel=measure)
    ax.legend()
    return ax
