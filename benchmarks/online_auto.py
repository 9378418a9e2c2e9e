"""`auto` against its own members, on generated and on real losses, and learners on models."""

from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure

import metaround as mr
from benchmarks import _streams as streams
from benchmarks._learners_on_models import add_models
from benchmarks.report import Page, data_folder

MEMBERS = ("metarounded", *streams.RULES)
ADVERSARY = "against all three rules"


def run(quick: bool) -> None:
    folder = data_folder() / "streams"
    rounds, seeds = (200, range(2)) if quick else (2000, range(5))
    page = Page("online_auto", "The default learner against its members", quick=quick)
    page.text(
        f"Each figure is the mean cost or gain of {len(seeds)} seeds, over that of the best "
        "fixed solution. It can pass 1 either way, since a learner may change its decision. The "
        "last column is how far `auto` trails its best member, which differs from row to row."
    )
    figure = Figure(figsize=(10, 6.5), layout="constrained")
    axes = iter(figure.subplots(2, 2).flat)
    rows, excesses, shares = [], [], []
    for name, problem, losses in (*_generated(rounds), *streams.real_series(folder)):
        runs = mr.backtest(
            problem, losses[:rounds], ["auto", *MEMBERS], seed=seeds, keep_decisions=False
        )
        auto, *members = (row["cost"] for row in runs.summary())
        first = runs["auto"][0]
        best_member = min(members) if problem.sense == "min" else max(members)
        excess = problem.sign * (auto / best_member - 1)
        ratios = [f"{cost / first.best_cost:.3f}" for cost in (auto, *members)]
        rows.append(
            [name + ("" if first.best_is_exact else " †"), first.rounds, *ratios, f"{excess:.1%}"]
        )
        if first.rounds == rounds:
            excesses.append(excess)
        if name.startswith("cover") and name.endswith(ADVERSARY):
            shares.append(auto / min(members[1:]))
        if name.startswith("cover") and (ax := next(axes, None)):
            runs.plot(ax).set(title=name, ylim=(0, 2 * max(first.best_cost, auto) / rounds))
            ax.lines[0].set(linewidth=5, alpha=0.6)  # It would hide under its best member.
            legend = ax.get_legend()
            legend.remove()
    page.table(
        ["problem and losses", "rounds", "`auto`", *(f"`{m}`" for m in MEMBERS), "trails by"], rows
    )
    if any(row[0].endswith("†") for row in rows):
        page.text("† The best fixed solution is the best found, and is not proven optimal.")
    page.text(
        f"Over {rounds:,} rounds, `auto` trails its best member by at most {max(excesses):.1%}. On "
        f"the cover, against the adversary of all three rules, it pays {max(shares):.2f} of what "
        "the best of them pays."
    )
    names = [text.get_text() for text in legend.get_texts()]
    figure.legend(legend.legend_handles, names, loc="outside lower center", ncols=len(names))
    page.figure(figure, "cover", "Mean cost a round on four kinds of losses")
    page.text(
        "The series are by Cover (`nyse_o`); Borodin, El-Yaniv and Gogan (`djia`); Li and Hoi "
        "(`msci`); Gaillard and Goude (`opera`); Vovk and Zhdanov (`tennis1`); Li et al. and Zhao "
        "et al. (`los_speed`); Zhu et al. (`seattle`); and Harries (`elec`). "
        "`benchmarks/_streams.py` turns each into losses."
    )
    add_models(page, quick)
    page.save()


def _generated(rounds: int) -> Iterator[tuple[str, mr.Problem, np.ndarray]]:
    cover = streams.random_cover(20, 100)
    for stream in (streams.independent, streams.drifting, streams.switching):
        yield f"cover 20 × 100, {stream.__name__}", cover, stream(cover.n, rounds)
    yield f"cover 20 × 100, {ADVERSARY}", cover, streams.punishing(cover, rounds)
    yield "cover 20 × 100, against the leader", cover, streams.punishing(cover, rounds, ("leader",))
    knapsack = mr.Knapsack(np.random.default_rng(0).uniform(1, 10, 40), 40)
    yield "knapsack of 40, independent gains", knapsack, streams.independent(40, rounds)
    yield f"knapsack of 40, {ADVERSARY}", knapsack, streams.punishing(knapsack, rounds)
