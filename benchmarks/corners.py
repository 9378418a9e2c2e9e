"""Every public function and command, on an input and on ones 10 and 100 times as large."""

import contextlib
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from math import log10

from benchmarks import _jobs
from benchmarks._isolated import isolated, peak_megabytes
from benchmarks.report import Page, duration, median_time

# A child's peak starts from its parent's, so a small process stands between.
_MEASURE = (
    "import resource, subprocess, sys;"
    "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
    "used = resource.getrusage(resource.RUSAGE_CHILDREN);"
    "print(used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)"
)


@contextlib.contextmanager
def _scratch() -> Iterator[None]:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        yield


def function_row(name: str, factors: tuple[int, ...]) -> list[object]:
    what, size, make = _jobs.FUNCTIONS[name]
    times, peaks = [], []
    for k in (1, *factors):  # The first loads the code.
        with _scratch():
            times.append(median_time(make(size * k), repeats=3, budget=0.5))
            peaks.append(peak_megabytes())
    cells = [f"{duration(t)}, {peak:,.0f} MB" for t, peak in zip(times[1:], peaks[1:], strict=True)]
    return [name, f"{size:,} {what}", *cells, log10(times[-1] / times[-2])]


def _launch(*words: str) -> tuple[float, float]:
    """The CPU seconds and peak megabytes of `python WORDS`."""
    command = [sys.executable, "-c", _MEASURE, sys.executable, *words]
    one_thread = {**os.environ, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run(command, check=True, stdout=subprocess.PIPE, env=one_thread)
    seconds, peak = map(float, done.stdout.split())
    return seconds, peak


def command_row(name: str, factors: tuple[int, ...]) -> list[object]:
    what, size, make = _jobs.COMMANDS[name]
    launches, works = [], []
    for k in (1, *factors):
        with _scratch():
            words, work = make(size * k)
            launches.append(_launch("-m", "metaround", *words))
            works.append(median_time(work, repeats=3, budget=0.5))
    start_up = launches[1][0] - works[1]
    rest = max(launches[-1][0] - start_up - works[-1], 0.0)
    cells = [f"{duration(seconds)}, {peak:,.0f} MB" for seconds, peak in launches[1:]]
    parts = map(duration, (start_up, works[-1], rest))
    return [f"`{name}`", f"{size:,} {what}", *cells, *parts]


def run(quick: bool) -> None:
    factors = (1, 10) if quick else (1, 10, 100)
    steps, every = [f"× {k}" for k in factors], 8 if quick else 1
    page = Page("corners", "Every function and command, at three sizes", quick=quick)
    page.text(
        "CPU time with kernels cached, and the peak memory of a process that does nothing else. "
        "That includes Python, the libraries and making the input. A problem's row builds it and "
        "calls its default oracle once. *Growth* is the exponent of the last tenfold step, so 1 "
        "is linear. "
        "[What grows faster, and why](../benchmarks.md#what-grows-faster-than-its-input)."
    )
    rows = [
        isolated(partial(function_row, name, factors)) for name in list(_jobs.FUNCTIONS)[::every]
    ]
    page.table(("function", "input", *steps, "growth"), rows)
    page.heading("Commands")
    page.text(
        "*Start-up* is the command's time on the smallest input, less its work. *Work* is the "
        "Python call on the largest, already in memory. The *rest* is reading, checking and "
        "printing there."
    )
    rows = [command_row(name, factors) for name in list(_jobs.COMMANDS)[::every]]
    page.table(("command", "input", *steps, "start-up", "work", "rest"), rows)
    bare = {
        "`import metaround`": ("-c", "import metaround"),
        "`metaround --help`": ("-m", "metaround", "--help"),
        "`metaround demo`": ("-m", "metaround", "demo"),
    }
    costs = {name: sorted(_launch(*words) for _ in range(3))[1] for name, words in bare.items()}
    page.table(
        ("without input", "time", "peak MB"),
        [[name, duration(seconds), peak] for name, (seconds, peak) in costs.items()],
    )
    page.save()
