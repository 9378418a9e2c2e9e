"""What benchmarks share: the data folder, a timer, and the page that each one writes."""

import io
import numbers
import os
import platform
import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from metaround.storage import write_atomically

if TYPE_CHECKING:
    from matplotlib.figure import Figure

folder = Path(__file__).parent.parent / "docs" / "benchmarks"  # `--out` replaces it.

_LIBRARIES = ("numpy", "scipy", "numba", "highspy", "cvxpy")


class NoData(Exception):
    """METAROUND_DATA does not name a folder."""


def data_folder() -> Path:
    """The folder of public instances. Without it, the benchmark that asks is skipped."""
    named = os.environ.get("METAROUND_DATA")
    if not named or not Path(named).is_dir():
        raise NoData
    return Path(named, "data") if Path(named, "data").is_dir() else Path(named)


def median_time(
    work: Callable[[], object],
    *,
    repeats: int = 5,
    budget: float = 2.0,
    clock: Callable[[], float] = time.process_time,
) -> float:
    """The median CPU seconds of `repeats` calls, or of fewer once `budget` seconds are spent.

    It makes no warm-up call. To time another process, pass `clock=time.perf_counter`.
    """
    times: list[float] = []
    while not times or (len(times) < repeats and sum(times) < budget):
        start = clock()
        work()
        times.append(clock() - start)
    return statistics.median(times)


def geometric_mean(values: Iterable[float]) -> float:
    """The mean that suits ratios; NaN if there are none."""
    ratios = list(values)
    return statistics.geometric_mean(ratios) if ratios else float("nan")


def duration(seconds: float) -> str:
    """A time with three digits and its unit."""
    for unit, size in (("µs", 1e-6), ("ms", 1e-3)):
        if seconds < 999.5 * size:
            return f"{seconds / size:.3g} {unit}"
    return f"{_cell(seconds)} s"


class Page:
    """The Markdown page of the benchmark `name`; `libraries` are peers to list with versions."""

    def __init__(
        self, name: str, title: str, *, quick: bool, libraries: Sequence[str] = ()
    ) -> None:
        self.name, self.quick = name, quick
        self._libraries = dict.fromkeys((*_LIBRARIES, *libraries))
        self._blocks = [f"# {title}"]
        if quick:
            self.text("> **Quick run** on few and small inputs. Do not quote these figures.")

    def heading(self, title: str) -> None:
        self._blocks.append(f"## {title}")

    def text(self, markdown: str) -> None:
        self._blocks.append(markdown.strip())

    def table(self, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        """Add a table. Floats get three digits; format a cell yourself for anything else."""
        body = [[_cell(value) for value in row] for row in rows]
        rule = [
            "--:" if body and all(row[j][:1] in "0123456789-–<>" for row in body) else "---"
            for j in range(len(header))
        ]
        lines = ([_cell(title) for title in header], rule, *body)
        self._blocks.append("\n".join(f"| {' | '.join(line)} |" for line in lines))

    def figure(self, figure: "Figure", slug: str, caption: str) -> None:
        """Save `figure` beside the page as NAME-SLUG.png, and show it here."""
        image = io.BytesIO()
        figure.savefig(image, format="png", dpi=110, bbox_inches="tight")
        path = _write(f"{self.name}-{slug}.png", image.getvalue())
        self._blocks.append(f"![{caption}]({path.name})")

    def save(self) -> Path:
        """Write the page, closed by the command, the versions and the hardware."""
        command = f"python -m benchmarks {self.name}{' --quick' if self.quick else ''}"
        versions = ", ".join(f"{name} {version(name)}" for name in self._libraries)
        footer = (
            f"Made by `{command}` on {_processor()}, {os.cpu_count()} cores, {platform.system()}; "
            f"Python {platform.python_version()}, {versions}."
        )
        return _write(
            f"{self.name}.md", "\n\n".join([*self._blocks, "---", footer + "\n"]).encode()
        )


def _write(name: str, data: bytes) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    write_atomically(folder / name, data)
    return folder / name


def _cell(value: object) -> str:
    if value is None or value != value:
        return "–"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, numbers.Real):
        whole = isinstance(value, numbers.Integral) or abs(value) >= 999.5
        return f"{value:,.0f}" if whole else f"{value:.3g}"
    return str(value).replace("|", r"\|")


def _processor() -> str:
    info = Path("/proc/cpuinfo")
    for line in info.read_text().splitlines() if info.exists() else ():
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()
