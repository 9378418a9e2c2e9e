"""Two workers against one, on batches of about a minute."""

import time
from collections.abc import Callable
from functools import partial

import joblib
import numpy as np

import metaround as mr
from benchmarks import _covers
from benchmarks.report import Page, duration


def rounding(count: int) -> Callable[[int], object]:
    cover, _ = _covers.regular_cover(1000)
    points = np.random.default_rng(0).uniform(0.25, 0.35, (count, cover.n))
    return lambda jobs: [one.beta for one in mr.metaround_many(points, cover, n_jobs=jobs)]


def backtests(count: int) -> Callable[[int], object]:
    cover = _covers.random_cover(200)
    losses = np.random.default_rng(0).random((2000, cover.n))
    play = partial(mr.backtest, cover, losses, seed=range(count), keep_decisions=False)
    return lambda jobs: [one.cost for one in play(n_jobs=jobs)]


def timed(batch: Callable[[int], object], jobs: int) -> tuple[float, object]:
    start = time.perf_counter()
    result = batch(jobs)
    return time.perf_counter() - start, result


def run(quick: bool) -> None:
    from distributed import Client, LocalCluster

    rows = []
    for name, make, count in (("`metaround_many`", rounding, 100), ("`backtest`", backtests, 100)):
        make(1)(1)  # Load the kernels here; the workers load theirs on the clock.
        batch = make(4 if quick else count)
        alone, expected = timed(batch, 1)
        shared = {"processes": timed(batch, 2)}
        settings = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
        with (
            LocalCluster(n_workers=2, **settings) as cluster,
            Client(cluster),
            joblib.parallel_config("dask"),
        ):
            shared["Dask"] = timed(batch, 2)
        rows += [
            [name, backend, duration(alone), duration(seconds), alone / seconds, result == expected]
            for backend, (seconds, result) in shared.items()
        ]
    page = Page("batches", "Batches", quick=quick, libraries=("joblib", "distributed"))
    page.text(
        "Points of 1,000 coordinates, and seeds of `auto` over 2,000 rounds of a 200 × 1,000 "
        "cover, by the wall clock. Dask is a `LocalCluster` that is already up."
    )
    page.table(("batch", "workers", "one", "two", "times faster", "same results"), rows)
    page.save()
