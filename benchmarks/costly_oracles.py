"""The default method against LP column generation, with oracles that are not compiled."""

import numpy as np

import metaround as mr
from benchmarks import _covers
from benchmarks._race import race, warm_up
from benchmarks.report import Page, duration, geometric_mean

CASES = {
    "lp-rounding": (15, 45, 120, 250, "scpe2", "scp46", "scpa1", "scpcyc06", "scpcyc07", "data.81"),
    "exact": (15, 30, 45, 60, "data.27", "scpe2", "scp46", "scpa1"),
    "plain Python": (15, 45, 120, 250, "scpe2", "scp46", "scpa1", "scpcyc06"),
}


def run(quick: bool) -> None:
    limit, rows, summary = 1.0 if quick else 60.0, [], []
    warm_up()
    for kind, sources in CASES.items():
        races = []
        for source in sources[: 2 if quick else None]:
            case = _covers.case_of(source, "LP optimum")
            cover, x = case.load()
            if kind == "plain Python":  # It sees only the sets that x uses, as the others do.
                cover, x = mr.SetCover(cover.matrix[:, np.flatnonzero(x)]), x[x > 0]
            oracle = _covers.PlainGreedy(cover) if kind == "plain Python" else cover.oracle(kind)
            races.append(one := race(x, oracle, "lp", limit))
            rows.append(
                [
                    *(
                        kind,
                        case.name,
                        np.count_nonzero(x),
                        f"{one.best:.4f}{'' if one.finished else ' †'}",
                    ),
                    *(duration(one.seconds), one.calls, duration(one.our_seconds), one.our_calls),
                    one.ratio,
                ]
            )
        speeds, calls = [one.ratio for one in races], [one.our_calls / one.calls for one in races]
        means = geometric_mean(speeds), geometric_mean(calls)
        summary.append([kind, len(races), means[0], min(speeds), means[1], max(calls)])
    page = Page("costly_oracles", "Rounding with other oracles", quick=quick)
    page.text(
        'Each figure is CPU time at the LP optimum, to within 1% of the best β of `method="lp"`, '
        f"which gets {limit:g} s (†: it ran out). The plain Python oracle is a greedy cover in "
        "numpy that declares nothing. Means are geometric. [Method](../benchmarks.md)."
    )
    page.table(("oracle", "cases", "times faster", "least", "calls over lp's", "most"), summary)
    page.table(
        ("oracle", "cover", "n", "β of lp", "lp", "calls", "default", "calls", "times faster"), rows
    )
    page.save()
