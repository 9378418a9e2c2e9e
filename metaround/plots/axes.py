"""Where a picture goes."""

from typing import Any


def axes(ax: Any) -> Any:
    """The caller's matplotlib axes, or those of a new figure."""
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained")[1]
