"""The default method against SoftBoost and the slides' algorithm, with the greedy oracle."""

from functools import partial
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

import metaround as mr
from benchmarks import _covers
from benchmarks._race import HEAT, SUMMARY_HEADER, Race, race, rounded, summary, trace, warm_up
from benchmarks.report import Page, duration, median_time
from metaround.arrays import Vector
from metaround.rounding.methods import METHODS

BASELINES = ("softboost", "erlp")
IN_CVXPY = ("softboost in cvxpy", "erlp in cvxpy")
LARGE = (
    *(("scpa1", "LP optimum"), ("scpe2", "mean of ten"), ("scpcyc06", "mean of ten")),
    *(("scpclr10", "LP optimum"), ("scp46", "mean of ten"), ("data.135", "LP optimum")),
    *((120, "LP optimum"), (60, "mean of ten"), (250, "LP optimum")),
    *(("rail507", "LP optimum"), ("scpcyc08", "LP optimum"), ("scpa1", "mean of ten")),
)


class Row(NamedTuple):
    name: str
    n: int
    beta: float  # With default settings.
    races: dict[str, Race]


def measure(case: _covers.Case, baselines: tuple[str, ...], limit: float) -> Row | None:
    """Race on one case, unless its point is integral and so leaves nothing to do."""
    cover, x = case.load()
    if _is_integral(x):
        return None
    races = {baseline: race(x, cover, baseline, limit) for baseline in baselines}
    return Row(
        f"{case.name}, {case.point}", np.count_nonzero(x), mr.metaround(x, cover).beta, races
    )


def _is_integral(x: Vector) -> bool:
    return bool(np.abs(x - x.round()).max() < 1e-6)


def run(quick: bool) -> None:
    limit, sizes = (1.0, (200,)) if quick else (60.0, (200, 400, 600, 800, 1000))
    warm_up()
    page = Page("boosting", "Rounding: the engine against the published methods", quick=quick)
    small = [
        row
        for sets in sizes
        for case in _slides_cases(sets, 1 if quick else 2)
        if (row := measure(case, BASELINES + IN_CVXPY, limit))
    ]
    large = [
        measure(_covers.case_of(*case), BASELINES, limit) for case in LARGE[: 1 if quick else None]
    ]
    _write_summary(page, small, large, limit)
    _write_experiment(page, sizes, 2 if quick else 7, limit)
    page.heading("Every race")
    page.table(
        ("case", "n", "default β", "against", "its β", "its time", "calls", "engine", "calls", "×"),
        (
            [
                *(row.name, row.n, f"{row.beta:.4f}", baseline),
                *(f"{one.best:.4f}{'' if one.finished else ' †'}", duration(one.seconds)),
                *(one.calls, duration(one.our_seconds), one.our_calls, one.ratio),
            ]
            for row in small + large
            for baseline, one in row.races.items()
            if baseline in BASELINES
        ),
    )
    page.save()


def _slides_cases(sets: int, each: int) -> list[_covers.Case]:
    """The first `each` covers whose LP optimum is fractional, and as many means of ten."""
    builds = [partial(_covers.slides_cover, sets, seed) for seed in range(60)]
    split = [build for build in builds if not _is_integral(_covers.lp_optimum(build()))]
    return [
        _covers.Case(f"20 × {sets}", build, point)
        for point, chosen in (("LP optimum", split), ("mean of ten", builds))
        for build in chosen[:each]
    ]


def _write_summary(page: Page, small: list[Row], large: list[Row], limit: float) -> None:
    page.text(
        "Each figure is CPU time through `mr.metaround` to within 1% of the baseline's best β. "
        "`softboost` is the better of its two forms: both run for "
        f"{min(HEAT, limit):g} s, and the leading one for up to {limit:g} s. Where a baseline ran "
        "out of time (†), the race is to the β that it had reached. Both baselines call Clarabel "
        "directly; *in cvxpy* states the same programs there, as one would from the papers. "
        "[Method](../benchmarks.md)."
    )

    def ratios(rows: list[Row], baseline: str, point: str = "") -> list[float]:
        return [row.races[baseline].ratio for row in rows if row.name.endswith(point)]

    table = []
    for name in BASELINES:
        table += [
            summary(f"`{name}`, the slides' sizes", ratios(small, name)),
            summary("… at fractional LP optima", ratios(small, name, "optimum")),
            summary("… at means of ten", ratios(small, name, "ten")),
            summary("… both, in cvxpy", ratios(small, f"{name} in cvxpy")),
            summary(f"`{name}`, n ≥ 100", ratios(large, name)),
            summary("… below 200", ratios([r for r in large if r.n < 200], name)),
            summary("… from 200 up", ratios([r for r in large if r.n >= 200], name)),
        ]
    page.table(SUMMARY_HEADER, table)
    gap, name = max(
        (row.beta / min(one.best for one in row.races.values()) - 1, row.name)
        for row in small + large
    )
    page.text(
        f"With default settings, β is at worst {gap:+.2%} from the best of these baselines "
        f"({name})."
    )


def _write_experiment(page: Page, sizes: tuple[int, ...], seeds: int, limit: float) -> None:
    page.heading("The slides' experiment")
    figure, table, integral = Figure(figsize=(9, 6.5), layout="constrained"), [], []
    for axes, find in zip(
        figure.subplots(2, 2), (_covers.lp_optimum, _covers.mean_of_ten), strict=True
    ):
        point = "LP optimum" if find is _covers.lp_optimum else "mean of ten"
        results = {method: [] for method in METHODS}
        for sets in sizes:
            covers = [_covers.slides_cover(sets, seed) for seed in range(seeds)]
            pairs = [(find(cover), cover) for cover in covers]
            integral += [_is_integral(x) for x, _ in pairs if point == "LP optimum"]
            for method in METHODS:
                ends = [_whole_run(*pair, method, limit) for pair in pairs]
                results[method].append(np.mean(ends, axis=0))
            cells = [results[method][-1] for method in METHODS]
            table.append([point, sets, *(f"{duration(s)}, {k:,.0f}, {b:.3f}" for s, k, b in cells)])
        for column, (ax, label) in enumerate(zip(axes, ("seconds", "oracle calls"), strict=True)):
            for method, values in results.items():
                ax.plot(sizes, np.array(values)[:, column], "o-", label=method)
            ax.set(yscale="log", xlabel="sets", ylabel=label, title=point)
    figure.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=len(METHODS))
    page.text(
        "Twenty items, and each method run to its own stop: the mean time, oracle calls and β of "
        f"{seeds} covers. The stops differ, so these times are not a race. The authors round the "
        f"LP optimum, which here is integral in {sum(integral)} of {len(integral)} covers."
    )
    page.table(("point", "sets", *(f"`{method}`" for method in METHODS)), table)
    page.figure(figure, "slides", "Time and oracle calls of each method, against the sets")


def _whole_run(x: Vector, cover: mr.SetCover, method: str, limit: float) -> tuple[float, ...]:
    end = trace(x, cover, method, limit)
    seconds = end.seconds[-1]
    if seconds < 0.05:
        seconds = median_time(partial(rounded, x, cover, method))
    return seconds, end.calls[-1], end.beta[-1]
