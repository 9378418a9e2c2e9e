"""The default method against LP column generation, with the greedy oracle."""

import sys
from functools import partial
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

import metaround as mr
from benchmarks import _covers
from benchmarks._race import HEAT, SUMMARY_HEADER, Race, race, summary, warm_up
from benchmarks.report import Page, duration, geometric_mean, median_time
from metaround.arrays import Vector
from metaround.jit import kernel
from metaround.problems.set_cover.greedy import _greedy

POINTS = ("LP optimum", "mean of ten")


class Row(NamedTuple):
    name: str
    point: str
    n: int
    race: Race
    oracle_share: float

    @property
    def public(self) -> bool:
        return not self.name.startswith(("random", "regular"))


@kernel
def _repeat_greedy(table: np.ndarray, losses: Vector) -> None:
    index, value = np.empty(losses.shape[1] + 1, np.int32), np.empty(losses.shape[1] + 1)
    for loss in losses:
        _greedy(table, loss, index, value)


def _oracle_seconds(cover: mr.SetCover, x: Vector, target: float) -> float:
    """The compiled oracle's time for one call, on the losses that the engine sends it."""
    support, losses = np.flatnonzero(x), []
    greedy = cover.oracle().function.restrict(support)
    recorder = _covers.NotCompiled(lambda loss: losses.append(loss.copy()) or greedy(loss))
    mr.metaround(x[support], recorder, target=target)
    replay = partial(_repeat_greedy, greedy.compiled.data, np.array(losses))
    replay()
    return median_time(replay, repeats=7) / len(losses)


def measure(name: str, point: str, cover: mr.SetCover, x: Vector, limit: float) -> Row:
    result = race(x, cover, "lp", limit)
    oracle = _oracle_seconds(cover, x, 1.01 * result.best) * result.our_calls
    row = Row(name, point, np.count_nonzero(x), result, oracle / result.our_seconds)
    print(f"{name}, {point}: {result.ratio:,.1f} times faster", file=sys.stderr, flush=True)
    return row


def run(quick: bool) -> None:
    limit = 1.0 if quick else 60.0
    names = ["scp46", "scpa1", "scpd1", "scpe2"] if quick else _covers.public_names()
    builders = {name: partial(_covers.public_file, name) for name in names}
    for items in (30, 60, 120) if quick else (15, 30, 45, 60, 90, 120, 250, 500):
        builders[f"random {items}"] = partial(_covers.random_cover, items)
    warm_up()
    rows = [
        measure(name, point, *_covers.Case(name, build, point).load(), limit)
        for name, build in builders.items()
        for point in POINTS
    ]
    for n in () if quick else (3000, 10_000):
        rows.append(measure(f"regular {n}", "uniform", *_covers.regular_cover(n), limit))
    _write(rows, limit, quick)


def _write(rows: list[Row], limit: float, quick: bool) -> None:
    page = Page("rounding", "Rounding: the engine against LP column generation", quick=quick)
    page.text(
        "Each figure is CPU time through `mr.metaround`, with the compiled greedy oracle, to "
        'within 1% of the best β of `method="lp"`. That is the better of plain and smoothed '
        f"duals: both run for {min(HEAT, limit):g} s, and the leading one for up to {limit:g} s. "
        "Where it ran out "
        "of time (†), the race is to the β that it had reached. Times under a second are medians "
        "of up to 21. n counts the positive coordinates of x. [Method](../benchmarks.md)."
    )
    large = [row for row in rows if row.n >= 100]
    public = [row for row in large if row.public]
    groups = [
        ("generated, n ≥ 100", [row for row in large if not row.public]),
        ("public files, n ≥ 100", public),
        ("… tuned on", [row for row in public if row.name in _covers.TUNED_ON]),
        ("… held out", [row for row in public if row.name not in _covers.TUNED_ON]),
        ("… at the LP optimum", [row for row in public if row.point == POINTS[0]]),
        ("… where `lp` finished", [row for row in public if row.race.finished]),
        ("40 ≤ n ≤ 99", [row for row in rows if 40 <= row.n < 100]),
        ("all", rows),
    ]
    page.table(
        SUMMARY_HEADER,
        [summary(what, [row.race.ratio for row in some]) for what, some in groups],
    )
    page.text(
        "[`defaults`](defaults.md) times runs that are told no β. At n ≥ 100 the oracle "
        f"takes {geometric_mean(row.oracle_share for row in large):.0%} of the engine's time "
        "(geometric mean)."
    )
    page.figure(_figure(rows), "speed", "Times faster than LP column generation, against n")
    page.heading("Every case")
    header = ("cover", "point", "n", "β of lp", "lp", "calls", "engine", "calls", "times faster")
    page.table((*header, "oracle's share"), map(_cells, rows))
    page.save()


def _cells(row: Row) -> list[object]:
    result = row.race
    return [
        *(row.name, row.point, row.n, f"{result.best:.4f}{'' if result.finished else ' †'}"),
        *(duration(result.seconds), result.calls, duration(result.our_seconds), result.our_calls),
        *(result.ratio, f"{row.oracle_share:.0%}"),
    ]


def _figure(rows: list[Row]) -> Figure:
    figure = Figure(figsize=(7, 4.2))
    ax = figure.subplots()
    for color, public, label in (("C0", True, "public"), ("C1", False, "generated")):
        for finished in (True, False):
            some = [r for r in rows if r.public == public and r.race.finished == finished]
            ax.scatter(
                [row.n for row in some],
                [row.race.ratio for row in some],
                edgecolors=color,
                facecolors=color if finished else "none",
                label=label if finished else f"{label}, lp out of time",
            )
    ax.axhline(1, color="0.6", linestyle=":")
    ax.set(xscale="log", yscale="log", xlabel="positive coordinates", ylabel="times faster than lp")
    ax.grid(alpha=0.3)
    ax.legend()
    return figure
