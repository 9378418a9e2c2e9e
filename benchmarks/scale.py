"""Time and memory of the default method at each tenfold step, and points with tiny entries."""

import time
from functools import partial

import numpy as np

import metaround as mr
from benchmarks import _covers
from benchmarks._isolated import isolated, peak_megabytes
from benchmarks.report import Page, duration
from metaround.arrays import Vector

FAMILIES = {"regular": _covers.regular_cover, "interior": _covers.interior_cover}


def step(family: str, n: int, limit: float) -> list[object]:
    mr.metaround(*FAMILIES[family](100)[::-1])
    cover, x = FAMILIES[family](n)
    start = time.perf_counter()
    lottery = mr.metaround(x, cover, time_limit=limit)
    beta, seconds = lottery.beta, time.perf_counter() - start
    peak = peak_megabytes()
    valid = all((cover.matrix @ row.toarray()).min() >= 1 for row in lottery.solutions)
    return [
        *(family, n, duration(seconds), peak, lottery.stopped, f"{beta:.4f}"),
        *(lottery.oracle_calls, len(lottery.weights), valid),
    ]


def with_dust(name: str, problem: mr.Problem) -> list[object]:
    rng = np.random.default_rng(0)
    x: Vector = problem.relaxation.minimize(problem.sign * problem.cost)
    dust = np.zeros(problem.n)
    places = rng.permutation(np.flatnonzero(x == 0))[: np.count_nonzero(x)]
    dust[places] = 10 ** rng.uniform(-8, -3, len(places))
    room = 1.0 if problem.sense == "min" else 1 / (problem.matrix @ (x + dust)).max()
    clean, dusty = (mr.metaround(room * point, problem) for point in (x, x + dust))
    return [
        *(name, np.count_nonzero(x), clean.oracle_calls, dusty.oracle_calls),
        *(dusty.oracle_calls / clean.oracle_calls, f"{clean.beta:.4f}", f"{dusty.beta:.4f}"),
    ]


def _packing(items: int) -> mr.SetPacking:
    cover = _covers.random_cover(items)
    return mr.SetPacking(cover.matrix, cover.cost)


def run(quick: bool) -> None:
    limit, sizes = (2.0, (100, 1000)) if quick else (60.0, (100, 1000, 10_000, 100_000))
    page = Page("scale", "Rounding at scale", quick=quick)
    page.text(
        f"Default settings with `time_limit={limit:g}`, by the wall clock, each in a new process "
        "whose peak memory includes Python and the libraries. *Regular* has n items, each in 4 of "
        "the n sets, and x near 0.3. *Interior* has n/5 items and sets of up to 16, and an x that "
        "is nearly even, so that a cover takes few of its coordinates."
    )
    page.table(
        ("cover", "n", "time", "peak MB", "stopped", "β", "calls", "solutions", "all are covers"),
        [isolated(partial(step, family, n, limit)) for family in FAMILIES for n in sizes],
    )
    page.heading("Tiny entries")
    page.text(
        "The LP optimum, and the same with as many more entries between 1e-8 and 1e-3, log-uniform."
    )
    items = (60,) if quick else (30, 60, 120, 250)
    files = () if quick else ("scp46", "scpb1", "scpd1", "scpe2")
    problems = {f"random {m}": _covers.random_cover(m) for m in items}
    problems |= {name: _covers.public_file(name) for name in files}
    problems |= {f"random {m}, packed": _packing(m) for m in items}
    page.table(
        ("problem", "n", "calls", "with tiny entries", "ratio", "β", "with tiny entries"),
        [with_dust(name, problem) for name, problem in problems.items()],
    )
    page.save()
