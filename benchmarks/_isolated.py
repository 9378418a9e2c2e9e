"""Work in a process of its own, so that its peak memory is its own."""

import multiprocessing
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import TypeVar

Result = TypeVar("Result")


def isolated(work: Callable[[], Result]) -> Result:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work).result()


def peak_megabytes() -> float:
    """This process's peak resident memory. It needs Linux, and is NaN elsewhere."""
    status = Path("/proc/self/status")
    fields = status.read_text().split() if status.exists() else ["VmHWM:", "nan"]
    return float(fields[fields.index("VmHWM:") + 1]) / 1024
