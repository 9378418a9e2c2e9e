"""The pictures that commands save."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

from metaround.cli._output import require_same_kind
from metaround.errors import require_choice

_OPENINGS = {".png": rb"\x89PNG", ".svg": rb"\s*(<[?!].*)?<svg", ".pdf": rb"%PDF"}


def require_plottable(path: str | None, *inputs: object) -> None:
    """Refuse, before any work, a picture that could not be saved."""
    if path is not None:
        suffix = Path(path).suffix.lower()
        require_choice(suffix, _OPENINGS, "kind of plot")
        require_same_kind(path, _OPENINGS[suffix], *inputs)


def save_plot(path: str, *panels: Callable[[Any], object]) -> None:
    """Let each of `panels` draw on its own axes, side by side."""
    from matplotlib.figure import Figure

    from metaround.storage import write_atomically

    figure, image = Figure((2.4 + 4 * len(panels), 4.8), layout="constrained"), io.BytesIO()
    for draw, ax in zip(panels, figure.subplots(1, len(panels), squeeze=False)[0], strict=True):
        draw(ax)
    figure.savefig(image, format=Path(path).suffix.lower()[1:], dpi=150)
    write_atomically(path, image.getvalue())
