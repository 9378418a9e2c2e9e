"""The default method against LP column generation, with oracles whose calls may be slow."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

import metaround as mr
from benchmarks import _covers, _plain
from benchmarks._race import MARGIN, warm_up
from benchmarks.report import Page, geometric_mean
from metaround.arrays import Mode, Vector

CHARGES = (1e-3, 20e-3)  # Seconds for each call.
LIMIT = 8.0  # CPU seconds for a run.
LP_ROUNDING = (15, 45, 120, "scpe2", "scp46", "scp61", "scpcyc06", "data.45")


class Effort(NamedTuple):
    """What a run had spent when it reached `beta`, which is negated for a packing."""

    beta: float
    calls: int
    seconds: float  # Of CPU time, without that in a plain oracle.
    is_cut_short: bool = False

    def charged(self, charge: float) -> float:
        return self.seconds + charge * self.calls


class Row(NamedTuple):
    case: str
    n: int
    ends: tuple[Effort, Effort]  # Of `lp`, and of the default method.
    common: tuple[Effort, Effort]

    @property
    def worse(self) -> float:
        """The part by which the default's β is worse than that of `lp`."""
        theirs, ours = self.ends
        return (ours.beta - theirs.beta) / abs(theirs.beta)

    def speeds(self, charges: tuple[float, ...]) -> list[float]:
        pairs = (self.ends, self.common)
        return [lp.charged(one) / ours.charged(one) for lp, ours in pairs for one in charges]


def efforts(x: Vector, oracle: Any, mode: Mode, method: str) -> list[Effort]:
    """The course of a run with default settings. The time in a plain oracle is left out."""
    course, in_oracle, sign = [], 0.0, 1 if mode == "cover" else -1

    def timed(loss: Vector) -> Vector:
        nonlocal in_oracle
        asked = time.process_time()
        answer = oracle(loss)
        in_oracle += time.process_time() - asked
        return answer

    def note(now: Any) -> None:
        seconds = time.process_time() - start - in_oracle
        course.append(Effort(sign * now.beta, now.oracle_calls, seconds))

    def note_or_stop(now: Any) -> None:
        note(now)
        if time.process_time() - start > LIMIT:
            raise KeyboardInterrupt

    function = oracle if isinstance(oracle, mr.Oracle) else timed
    start = time.process_time()
    lottery = mr.metaround(x, function, mode=mode, method=method, callback=note_or_stop)
    note(lottery)
    course[-1] = course[-1]._replace(is_cut_short=lottery.stopped == "interrupted")
    return course


def measure(case: str, x: Vector, oracle: Any, mode: Mode) -> Row:
    """Quick runs are repeated, and each method's quickest counts."""
    runs = [[efforts(x, oracle, mode, method) for method in ("lp", "auto")]]
    for _ in range(2 if runs[0][0][-1].seconds < 0.1 else 0):
        runs.append([efforts(x, oracle, mode, method) for method in ("lp", "auto")])
    lp, ours = (min(some, key=lambda run: run[-1].seconds) for some in zip(*runs, strict=True))
    worse = max(lp[-1].beta, ours[-1].beta)
    goal = worse + (MARGIN - 1) * abs(worse)
    theirs, mine = (next(now for now in run if now.beta <= goal) for run in (lp, ours))
    return Row(case, np.count_nonzero(x), (lp[-1], ours[-1]), (theirs, mine))


def _with_lp_rounding(source: str | int) -> _plain.Plain:
    cover, x = _covers.case_of(source, "LP optimum").load()
    return _plain.Plain(x, cover.oracle("lp-rounding"))


def run(quick: bool) -> None:
    def rows_of(cases: dict[str, Callable[[], _plain.Plain]]) -> list[Row]:
        chosen = list(cases.items())[: 2 if quick else None]
        return [measure(name, *build()) for name, build in chosen]

    warm_up()
    page = Page("costly_oracles", "Rounding with oracles that may be slow", quick=quick)
    page.text(METHOD)
    page.heading("Plain Python functions")
    page.text(PLAIN)
    _tables(page, {kind: rows_of(cases) for kind, cases in _plain.CASES.items()}, CHARGES)
    page.heading("An oracle that is declared costly")
    page.text("These are CPU times as measured, with the oracle's own.")
    covers = {_covers.case_of(one, "").name: partial(_with_lp_rounding, one) for one in LP_ROUNDING}
    _tables(page, {"lp-rounding": rows_of(covers)}, (0.0,))
    page.save()


def _tables(page: Page, groups: dict[str, list[Row]], charges: tuple[float, ...]) -> None:
    labels = [f", {one * 1000:g} ms" if one else "" for one in charges]
    speeds = [what + label for what in ("whole run", "to common β") for label in labels]
    summary, every = [], []
    for kind, rows in groups.items():
        columns = zip(*(row.speeds(charges) for row in rows), strict=True)
        cells = [f"{geometric_mean(column):.2f} ({min(column):.2f})" for column in columns]
        worse = [row.worse for row in rows]
        summary.append([kind, len(rows), *cells, f"{np.mean(worse):+.1%} ({max(worse):+.1%})"])
        for row in rows:
            beta = f"{abs(row.ends[0].beta):.4f}{' †' if row.ends[0].is_cut_short else ''}"
            calls = [f"{lp.calls:,} / {ours.calls:,}" for lp, ours in (row.ends, row.common)]
            every.append(
                [kind, row.case, row.n, beta, f"{row.worse:+.1%}", *calls, *row.speeds(charges)]
            )
    page.table(("oracle", "cases", *speeds, "β worse by"), summary)
    calls = ("calls, lp / default", "… to common β")
    page.table(("oracle", "case", "n", "β of lp", "β worse by", *calls, *speeds), every)


METHOD = f"""
`mr.metaround(x, oracle)` and the same call with `method="lp"` each run to their own end, or for
{LIMIT:g} CPU seconds. Where `lp` was stopped (†), its whole run would take longer than counted. The
*common β* is 1% short of the worse of their results. The figures say how many times faster the
default is. A summary gives the geometric mean, and the worst case in brackets. n counts the
positive coordinates of x, which is an LP optimum or the mean of three.

The default begins by asking what `lp` asks. So at an easy point both make the same calls, and a
figure differs from 1 only by the noise of the clock. [Method](../benchmarks.md).
"""
PLAIN = """
The oracles declare nothing: greedy covers and packings in numpy, Christofides' algorithm on the
metric closure, and the Steiner tree of networkx. A run's time is our own CPU time, plus 1 ms or
20 ms for each call in place of the oracle's.
"""
