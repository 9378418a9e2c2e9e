"""Sharing tasks among joblib's workers, which may be processes, threads or a Dask cluster's."""

from collections.abc import Callable, Iterable, Iterator
from numbers import Integral
from typing import Any, TypeVar

from metaround.errors import MetaroundError

Result = TypeVar("Result")


def worker_count(n_jobs: int | None) -> int:
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise MetaroundError(f"n_jobs is {n_jobs!r}; give a number of workers, or -1 for all.")
    if n_jobs in (None, 1):
        return 1
    from joblib import effective_n_jobs

    return int(effective_n_jobs(n_jobs))


def in_parallel(
    work: Callable[..., Result], tasks: Iterable[tuple[Any, ...]], n_jobs: int | None
) -> Iterator[Result]:
    """Yield ``work(*task)`` for each task, in order."""
    from joblib import Parallel, delayed

    yield from Parallel(n_jobs, return_as="generator")(delayed(work)(*task) for task in tasks)
