"""What each constant of the default method buys: the same cases, with one constant switched off."""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from math import inf
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np

import metaround as mr
from benchmarks._covers import NotCompiled, case_of, interior_cover, regular_cover
from benchmarks._isolated import isolated
from benchmarks.report import Page, geometric_mean
from metaround.arrays import Vector
from metaround.rounding.engine import tuning

NEVER = 10**9
MOST_SECONDS = 2.0  # Of CPU time, for one case.

# The value at which each constant has no effect. Kernels do not read the first ones, which so
# need no compiling while the default's kernels are still in the cache.
OFF: dict[str, float] = {
    "SWEEPS_IF_PYTHON": 1,
    "SWEEPS_IF_COSTLY": 1,
    "DROP_PART": 0.0,
    "PROGRESS_PART": 0.0,
    "WAIT_IF_COMPILED": 0,
    "WAIT_IF_PYTHON": 0,
    "WAIT_IF_COSTLY": 0,
    "WAIT_PER_COORDINATE": NEVER,
    "FINEST_EPS": 0.0,
    "WARM_HEAD_START": 0,
    "WARM_SWEEPS": 1,
    "WARM_WAIT": 0,
    "WARM_PROGRESS": 0.0,
    "SMALL": 0,
    "SMALL_IF_EXACT": 0,
    "CALLS_BEFORE_LP": NEVER,
    "LP_ROUNDS": NEVER,
    "LP_ROWS": NEVER,
    "FEWEST_LP_ROUNDS": 0,
    "HARD_COVER": 0,
    "HARD_PACKING": 0,
    "DISTINCT_PART": 0.0,
    "HARD_GAP": 0.0,
    "LP_CALLS_DIVISOR": 1,
    "LP_LEVEL_WAIT": 0,
    "SHORTEST_STINT": 1,
    "STINT_GROWTH": 0.0,
    "STINT_HEAD_START": 0,
    "STINT_GAIN": 0.0,
    "FAR_HIT_RATE": 0.0,
    "CALLS_IF_FAR": 0,
    "LARGEST_LP": NEVER,
    "ETA_START": 0.0,
    "ETA_GROWTH": 0.0,
    "ETA_POWER": 1.0,
    "ETA_CEILING": inf,
    "ADVANTAGE_MEMORY": 1.0,
    "NOISE_FROM": 1e-3,
    "NOISE_SLOWS_ETA": 0.0,
    "NOISE_SLOWS_BIAS": inf,
    "BIAS_STEP": 0.0,
    "BIAS_FADING": 0.0,
    "BIAS_MEMORY": 1.0,
    "BIAS_RANGE": 14.0,
    "BIAS_WIDENING": inf,
    "EVEN_PART": 0.0,
    "LEAST_EVEN_PART": 0.0,
    "SHARP_EVERY": NEVER,
    "AVERAGED_EVERY": NEVER,
    "AVERAGE_RECENCY": 1.0,
    "LEAST_GAIN": 0.0,
    "GAIN_MEMORY": 1.0,
    "PATIENCE": NEVER,
    "OVERSHOOT": 1.0,
    "LARGEST_STEP": inf,
    "NEAR_TOP": inf,
    "REFRESH_EVERY": NEVER,
    "VISITED_ENTRIES": NEVER,
    "ALWAYS_VISITED": 0,
    "SHORTEST_WINDOW": 1,
    "WINDOW_DIVISOR": NEVER,
    "LEVEL_FACTOR": 1.0,
    "LEVEL_WAIT": 0,
    "PROGRESS_DOUBLING": inf,
    "STALL_FACTOR": 1,
    "POLISHING_BUDGET": NEVER,
    "STALLS_BEFORE_LP": 0,
    "COORDINATES_PER_STALL": NEVER,
}
# A change too small to matter, which shows how far chance alone moves the figures.
NUDGE = {"ETA_GROWTH": 0.2201}
# These have no value at which they are off, or change only when Python looks at the clock.
NOT_VARIED = (
    "SWEEPS_IF_COMPILED",
    "SWEEPS_IF_SEARCHING",
    "FIRST_AVERAGED",
    "ENTRIES_BETWEEN_REPORTS",
    "ENTRIES_PER_ROUND",
)


class Result(NamedTuple):
    calls: int
    seconds: float
    beta: float  # For a packing, 1 / β, so that lower is always better.
    finished: bool


Case = Callable[[], Result]
Results = dict[str, list[Result]]


def rounded(x: Vector, oracle: Any, **options: Any) -> Result:
    start = time.process_time()

    def stop_if_late(_: object) -> None:
        if time.process_time() - start > MOST_SECONDS:
            raise KeyboardInterrupt

    lottery = mr.metaround(x, oracle, callback=stop_if_late, **options)
    beta = lottery.beta if lottery.mode == "cover" else 1 / max(lottery.beta, 1e-3)
    seconds = time.process_time() - start
    return Result(lottery.oracle_calls, seconds, beta, lottery.stopped == "converged")


def through_python(cover: mr.SetCover, x: Vector, *, costly: bool = False) -> Result:
    return rounded(x, mr.Oracle(NotCompiled(cover.oracle("greedy")), costly=costly))


def from_a_list(n: int) -> Result:
    """Round with an exact oracle, declared costly, that picks the cheapest of 500 vectors."""
    rng = np.random.default_rng(n)
    listed = 1.0 * (rng.random((500, n)) < 0.3)
    oracle = mr.Oracle(lambda loss: listed[np.argmin(listed @ loss)], ratio=1, costly=True)
    return rounded(rng.uniform(0.25, 0.35, n), oracle)


def drifting(cover: mr.SetCover, x: Vector, relax_ratio: float) -> Result:
    """Round 200 points, each near the last, as a learner does. β is the mean over the rounds."""
    from metaround.rounding.warm import WarmRounding

    greedy, rng = cover.oracle("greedy"), np.random.default_rng(0)
    oracle = cover.oracle(mr.Oracle(greedy.function, relax_ratio=relax_ratio)).checked()
    points = x * (1 + np.sin(rng.normal(0, 0.1, (200, len(x))).cumsum(axis=0)) ** 2)
    warm, start = WarmRounding(oracle, 1.0), time.process_time()
    beta = np.mean([warm.round(point, 0.05).beta for point in points])
    return Result(oracle.calls, time.process_time() - start, float(beta), True)


def with_tiny_entries(name: str) -> tuple[mr.SetCover, Vector]:
    cover, x = case_of(name, "LP optimum").load()
    return cover, np.where(x > 0, x, 10 ** np.random.default_rng(0).uniform(-8, -3, len(x)))


def packing(n: int) -> tuple[mr.SetPacking, Vector]:
    cover, x = regular_cover(n, seed=1)
    return mr.SetPacking(cover.matrix), x / (cover.matrix @ x).max()


def cases(quick: bool) -> dict[str, list[Case]]:
    """None of these is among the covers that the constants were fitted on."""

    def of(problem: Any, x: Vector, **options: Any) -> Case:
        return partial(rounded, x, problem, **options)

    if quick:
        return {"generated": [of(*regular_cover(60, 1))]}
    files = ("scp46", "scp61", "scpd1", "scpe2", "scpcyc06", "data.135")
    return {
        "public": [
            *(of(*case_of(name, "LP optimum").load()) for name in files),
            *(of(*case_of(name, "mean of ten").load()) for name in ("scp46", "scp61")),
            of(*with_tiny_entries("scp61")),
        ],
        "generated": [
            *(of(*regular_cover(n, 1)) for n in (25, 60, 200)),
            of(*regular_cover(50, 1), eps=1e-4),
            of(*interior_cover(500, 1)),
        ],
        "large": [of(*interior_cover(3000, 1))],
        "packing": [of(*packing(n)) for n in (50, 100, 200)],
        "Python": [partial(through_python, *regular_cover(n, 2)) for n in (25, 60, 100)],
        "costly": [
            *(partial(through_python, *regular_cover(n, 3), costly=True) for n in (50, 100, 400)),
            partial(from_a_list, 60),
        ],
        "online": [partial(drifting, *regular_cover(100, 4), alpha) for alpha in (4.0, 0.8)],
    }


def measure(changes: dict[str, float], groups: dict[str, list[Case]]) -> Results:
    """Run every case with these constants. Kernels freeze them, so it needs a new process."""
    if "metaround.rounding.engine.loop" in sys.modules:
        raise RuntimeError("The engine has already read its constants.")
    with patch.dict(tuning.__dict__, changes):
        _compile()
        return {name: [case() for case in group] for name, group in groups.items()}


def _compile() -> None:
    """Use each kind of oracle once, so that no case pays for compiling."""
    for problem, x in (regular_cover(8), packing(8)):
        for method in ("auto", "lp"):
            mr.metaround(x, problem, method=method)
    through_python(*regular_cover(8))


def ratios(results: list[Result], defaults: list[Result]) -> str:
    """Calls, CPU time and β over the default's, as geometric means."""
    pairs = list(zip(results, defaults, strict=True))
    if all((one.calls, one.beta) == (default.calls, default.beta) for one, default in pairs):
        return "="
    calls = geometric_mean(one.calls / default.calls for one, default in pairs)
    seconds = geometric_mean(one.seconds / default.seconds for one, default in pairs)
    beta = geometric_mean(one.beta / default.beta for one, default in pairs)
    unfinished = "" if all(one.finished for one in results) else " †"
    return f"{calls:.2f} / {seconds:.1f} / {beta:.3f}{unfinished}"


def run(quick: bool) -> None:
    groups = cases(quick)
    variants = [{"WAIT_IF_COMPILED": 0}] if quick else [*({k: v} for k, v in OFF.items()), NUDGE]
    # A cache of its own, since each variant's kernels replace the last one's.
    with tempfile.TemporaryDirectory() as cache, patch.dict(os.environ, NUMBA_CACHE_DIR=cache):
        default = isolated(partial(measure, {}, groups))
        measured = [isolated(partial(measure, changes, groups)) for changes in variants]
    write(default, list(zip(variants, measured, strict=True)), quick)


def write(default: Results, variants: list[tuple[dict[str, float], Results]], quick: bool) -> None:
    page = Page("tuning", "What the engine's constants buy", quick=quick)
    page.text(METHOD)
    page.heading("The cases, with the default constants")
    page.table(
        ("group", "cases", "what they are", "oracle calls", "CPU seconds"),
        [
            (
                name,
                len(done),
                GROUPS[name],
                sum(r.calls for r in done),
                sum(r.seconds for r in done),
            )
            for name, done in default.items()
        ],
    )
    page.heading("With one constant switched off")
    page.text(LEGEND)
    rows = []
    for changes, results in variants:
        [(name, value)] = changes.items()
        cells = [ratios(results[group], default[group]) for group in default]
        label = f"`{name}`, nudged" if changes == NUDGE else f"`{name}`"
        rows.append((label, "∞" if value >= NEVER else f"{value:g}", *cells))
    page.table(("constant", "set to", *default), rows)
    page.text(
        f"Not varied: {', '.join(f'`{name}`' for name in NOT_VARIED)}. They have no value at which "
        "they are off, change only how often the clock is read, or serve only the search."
    )
    page.save()


GROUPS = {
    "public": "LP optima of scp46, scp61, scpd1, scpe2, scpcyc06 and data.135; means of ten optima "
    "of the first two; scp61 with tiny entries for its zeros",
    "generated": "Random covers of 25 to 500 sets, one with `eps` 0.0001",
    "large": "A point inside the relaxation of a cover with 3,000 sets",
    "packing": "Random packings of 50 to 200 sets",
    "Python": "Greedy as a routine that is not compiled, on 25 to 100 sets",
    "costly": "The same declared `costly`, on 50 to 400 sets, and an exact oracle on 60",
    "online": "200 drifting points of 100 sets, under a loose and a tight declared ratio",
}
METHOD = """
The default rounding method has constants, which `metaround/rounding/engine/tuning.py` lists and
explains. Here each in turn is set to the value at which it has no effect, and the same cases are
rounded again. The cases were fixed beforehand, and the constants were not fitted on them. Kernels
freeze their constants, so each variant is compiled in a process of its own.
"""
LEGEND = f"""
A cell gives **oracle calls / CPU time / β**, each as a ratio to the default and a geometric mean
over the group. Above 1 is worse, also for a packing, whose ratio of β is turned over. `=` means the
same calls and β in every case. † means that a case stalled, or was stopped after {MOST_SECONDS:g}
CPU seconds.

Calls and β are the same in every run, except at a †. Times are from one run each, and vary by half
on a busy machine. Any change sends the engine down another path, which may end sooner or later by
luck. So the last row changes a constant by too little to matter, and differences of the size in
that row are chance.

A row of `=` shows only that these cases never reach the rule that the constant belongs to.
Where a row differs by no more than chance, these cases cannot tell what its constant buys.
"""
