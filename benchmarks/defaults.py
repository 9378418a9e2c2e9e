"""What a user waits for: the default call against that of `lp`, each run to its own end."""

from functools import partial
from typing import NamedTuple

import numpy as np

import metaround as mr
from benchmarks import _covers
from benchmarks._race import REPEATS, SUMMARY_HEADER, summary, trace, warm_up
from benchmarks.report import Page, duration, median_time


class Run(NamedTuple):
    beta: float
    calls: int
    seconds: float


class Row(NamedTuple):
    name: str
    n: int
    lp: Run
    finished: bool  # Whether `lp` did.
    ours: Run

    @property
    def ratio(self) -> float:
        return self.lp.seconds / self.ours.seconds


def measure(name: str, limit: float) -> Row:
    cover, x = _covers.case_of(name, "LP optimum").load()
    default = partial(mr.metaround, x, cover)
    course, lottery = trace(x, cover, "lp", limit), default()
    seconds = course.seconds[-1]
    if course.finished and seconds < 1:
        seconds = median_time(partial(default, method="lp"), repeats=REPEATS)
    lp = Run(course.beta[-1], int(course.calls[-1]), seconds)
    ours = Run(lottery.beta, lottery.oracle_calls, median_time(default, repeats=REPEATS))
    return Row(name, np.count_nonzero(x), lp, course.finished, ours)


def run(quick: bool) -> None:
    limit = 1.0 if quick else 20.0
    warm_up()
    names = ["scp46", "scpa1", "scpc1"] if quick else _covers.public_names()
    rows = [measure(name, limit) for name in names]
    page = Page("defaults", "Rounding ready covers with default settings", quick=quick)
    page.text(
        'Each time is the CPU time of `mr.metaround(x, cover)`, or of that with `method="lp"`, at '
        "the LP optimum of a public file. Neither is told what β to reach. Times under a second "
        f"are medians of up to {REPEATS}. `lp` is stopped after {limit:g} s (†), and the summary "
        "leaves those cases out. n counts the positive coordinates of x. "
        "[Method](../benchmarks.md)."
    )
    finished = [row for row in rows if row.finished]
    large = [row for row in finished if row.n >= 100]
    groups = {
        "n ≥ 100": large,
        "… tuned on": [row for row in large if row.name in _covers.TUNED_ON],
        "… held out": [row for row in large if row.name not in _covers.TUNED_ON],
        "n < 100": [row for row in finished if row.n < 100],
    }
    ratios = {what: [row.ratio for row in some] for what, some in groups.items()}
    page.table(SUMMARY_HEADER, [summary(what, some) for what, some in ratios.items()])
    worst = max(rows, key=lambda row: row.ours.beta / row.lp.beta)
    page.text(
        f"The default's β is at worst {worst.ours.beta / worst.lp.beta - 1:+.2%} from that of "
        f"`lp` ({worst.name})."
    )
    header = ("cover", "n", "β of lp", "calls", "time", "default β", "calls", "time")
    page.table((*header, "times faster"), map(_cells, rows))
    page.save()


def _cells(row: Row) -> list[object]:
    return [
        *(row.name, row.n, f"{row.lp.beta:.4f}{'' if row.finished else ' †'}"),
        *(row.lp.calls, duration(row.lp.seconds)),
        *(f"{row.ours.beta:.4f}", row.ours.calls, duration(row.ours.seconds), row.ratio),
    ]
