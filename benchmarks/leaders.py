"""The perturbed leaders on road networks, real series, texts and cuts."""

import re
from collections import Counter

import networkx as nx
import numpy as np
from matplotlib.figure import Figure

import metaround as mr
from benchmarks.report import Page, data_folder

TRIPS = {"SiouxFalls": (1, 20), "Anaheim": (1, 20), "ChicagoSketch": (1, 387)}


def run(quick: bool) -> None:
    data_folder()
    page = Page("leaders", "Perturbed leaders", quick=quick)
    page.text(
        "Figures are means over the seeds. The lazy leader's default noise is sized for the worst "
        "losses; `noise=` narrows it. [Speed](leaders_speed.md) has its own page."
    )
    seeds = range(1 if quick else 3)
    routing(page, 200 if quick else 4000, seeds)
    experts(page, 500 if quick else None, seeds)
    trees(page, [50] if quick else [100, 500])
    cuts(page, quick, seeds)
    page.save()


def network(name: str, rounds: int):
    """A trip, and each round's times: those at equilibrium, under log-normal noise."""
    folder, (source, target) = data_folder() / "networks", TRIPS[name]
    problem = mr.read(folder / f"{name}_net.tntp", source=source, target=target)
    usual = np.loadtxt(folder / f"{name}_flow.tntp", skiprows=1, usecols=3)
    return problem, usual * np.random.default_rng(0).lognormal(0, 0.3, (rounds, problem.n))


def jammed(problem, times):
    """Make the road that has been best so far five times as slow."""
    leader, times = mr.learner(problem, "leader"), times.copy()
    for row in times:
        row *= 1 + 4 * leader.predict()
        leader.update(row)
    return times


def curve(ax, runs, title: str, measure: str) -> None:
    """Each learner's running mean, over the best fixed solution's final mean."""
    for name in runs.learners:
        first = runs[name][0]
        rounds = np.arange(1, first.rounds + 1)
        mean = np.mean([run.costs for run in runs[name]], axis=0).cumsum() / rounds
        shown = np.unique(np.geomspace(10, first.rounds, 300).astype(int)) - 1
        ax.semilogx(rounds[shown], mean[shown] * first.rounds / first.best_cost, label=name)
    ax.axhline(1, color="black", linewidth=0.6)
    ax.set(title=title, xlabel="round", ylabel=f"mean {measure} / best fixed")


def legend(figure) -> None:
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=6)


def ratios(runs) -> list[str]:
    return [
        f"{row['cost'] / row['best_cost']:.3f} ({row['switches']:,.0f})" for row in runs.summary()
    ]


def routing(page: Page, rounds: int, seeds: range) -> None:
    learners = ["auto", "leader", "frl", "fll", "fll:noise=0.1", "fll:noise=0.01"]
    figure, rows = Figure((12, 6.5), layout="constrained"), []
    for name, axes in zip(TRIPS, figure.subplots(2, 3).T, strict=True):
        problem, times = network(name, rounds)
        streams = {"noisy": times, "jammed": jammed(problem, times)}
        for ax, (kind, losses) in zip(axes, streams.items(), strict=True):
            runs = mr.backtest(problem, losses, learners, seed=seeds, keep_decisions=False)
            rows.append([name, problem.n, kind, *ratios(runs)])
            curve(ax, runs, f"{name}, {kind}", "time")
    legend(figure)
    page.heading("Routing")
    page.text(
        f"One trip a round, {rounds:,} times, on networks of the Transportation Networks for "
        "Research Core Team. *Noisy* times are the published equilibrium times under simulated "
        "log-normal noise (σ = 0.3). *Jammed* times also make the route that has been best so far "
        "five times as slow. Cells give the total time over the best fixed route's, and in "
        "brackets the changes of route."
    )
    page.table(["network", "links", "times", *learners], rows)
    page.figure(figure, "routing", "Mean travel time by round")


def series():
    """Losses, a column for each expert."""
    folder = data_folder() / "streams"

    def table(name):
        return np.loadtxt(folder / f"{name}.csv", delimiter=",", skiprows=1)

    for name, title in (("nyse_o", "NYSE"), ("djia", "DJIA"), ("msci", "MSCI")):
        yield f"{title}: minus log return", -np.diff(np.log(table(name)), axis=0, prepend=0)
    yield "Los Angeles roads: minutes a mile", 60 / table("los_speed")
    yield "Tennis bookmakers: Brier score", 2 * np.loadtxt(folder / "tennis1.txt")[:, 4::2] ** 2
    errors = abs(table("opera_experts") - table("opera_targets")[:, None])
    yield "Load forecasts: error in GW", errors / 1000


def experts(page: Page, rounds: int | None, seeds: range) -> None:
    learners = ["leader", "weighted-majority:lazy=true", "frl", "fll", "fll:noise=0.1", "tracking"]
    figure, rows = Figure((12, 6.5), layout="constrained"), []
    for ax, (title, losses) in zip(figure.subplots(2, 3).flat, series(), strict=True):
        losses = losses[:rounds]
        runs = mr.backtest(
            mr.Experts(losses.shape[1]), losses, learners, seed=range(4 * len(seeds))
        )
        cells = [
            f"{row['regret']:,.1f} ± {row['cost_std'] / row['seeds'] ** 0.5:,.1f} "
            f"({row['switches']:,.0f})"
            for row in runs.summary()
        ]
        rows.append([title, *losses.shape, *cells])
        best = losses.cumsum(axis=0).min(axis=1)
        for name in learners:
            paid = np.mean([run.costs for run in runs[name]], axis=0).cumsum()
            ax.plot(paid - best, label=name, linewidth=1)
        ax.set(title=title, xlabel="round", ylabel="regret")
    legend(figure)
    page.heading("Experts")
    page.text(
        "Series from Cover; Borodin, El-Yaniv and Gogan; Li and Hoi; METR-LA (Li et al.); Vovk "
        "and Zhdanov; and Gaillard and Goude. Cells give the regret, in the series' unit, with "
        f"its standard error, and in brackets the changes of expert, over {4 * len(seeds)} seeds."
    )
    page.table(["series", "rounds", "experts", *learners], rows)
    page.figure(figure, "experts", "Regret by round")


def trees(page: Page, sizes: list[int]) -> None:
    texts = {"Alice in Wonderland": "alice29.txt", "Paradise Lost": "plrabn12.txt"}
    figure, rows = Figure((10, 3.6), layout="constrained"), []
    for ax, (title, name) in zip(figure.subplots(1, 2), texts.items(), strict=True):
        words = re.findall("[a-z]+", (data_folder() / "streams" / name).read_text().lower())
        for size in sizes:
            keys = dict(Counter(words).most_common(size))
            tree, accesses = mr.SearchTree(keys), [word for word in words if word in keys]
            replays = {kind: tree.replay(accesses, kind) for kind in ("optimal", "lazy", "splay")}
            best, lazy, splay = replays.values()
            totals = (best.comparisons, lazy.comparisons, splay.comparisons)
            means = [f"{n / len(accesses):.2f}" for n in (*totals, lazy.rotations, splay.rotations)]
            rows.append([title, size, len(accesses), *means, lazy.rebuilds])
        counts = np.arange(1, len(accesses) + 1)
        for kind, replay in replays.items():
            ax.semilogx(counts[99:], (replay.depths.cumsum() / counts)[99:], label=kind)
        ax.set(title=f"{title}, {size} words", xlabel="accesses", ylabel="mean comparisons")
    legend(figure)
    page.heading("Search trees")
    page.text(
        "The keys are a text's commonest words (Carroll; Milton), looked up in reading order. "
        "Comparisons and rotations are for one access. The optimal tree is the best fixed one in "
        "hindsight. Each rebuild of the lazy tree also runs the quadratic dynamic program."
    )
    counted = ["comparisons: optimal", "lazy", "splay", "rotations: lazy", "splay", "rebuilds"]
    page.table(["text", "keys", "accesses", *counted], rows)
    page.figure(figure, "trees", "Comparisons for one access")


def cuts(page: Page, quick: bool, seeds: range) -> None:
    rng, learners = np.random.default_rng(0), ["fll", "fll:noise=0.1", "fll:noise=0.01"]
    triangle, club = mr.MaxCut(nx.complete_graph(3)), mr.MaxCut(nx.karate_club_graph())
    g14 = mr.read(data_folder() / "graphs" / "G14.txt")
    long, short = (600, 20) if quick else (30_000, 300)
    drawn = rng.choice(club.n, long, p=club.cost / club.cost.sum())
    streams = {
        "Triangle, each edge in turn": (triangle, np.eye(3)[np.arange(long) % 3]),
        "Karate club, an edge by weight": (club, np.eye(club.n)[drawn]),
        "Gset G14, half the edges": (g14, rng.integers(0, 2, (short, g14.n))),
    }
    figure, rows = Figure((12, 3.6), layout="constrained"), []
    for ax, (title, (problem, gains)) in zip(figure.subplots(1, 3), streams.items(), strict=True):
        runs = mr.backtest(
            problem, gains, learners, seed=seeds, keep_decisions=False, hindsight_time=1
        )
        first = next(iter(runs))
        coin = f"{gains.sum() / 2 / first.best_cost:.3f}"
        rows.append([title, first.rounds, first.best_is_exact, coin, *ratios(runs)])
        curve(ax, runs, title, "gain")
    legend(figure)
    page.heading("Max-cut")
    page.text(
        "Each round asks for edges, and gains those that the present cut separates. The oracle is "
        "one Goemans–Williamson hyperplane, which promises 0.879 in the long run. Cells give the "
        "gain over that of the best fixed cut found, and in brackets the changes of cut."
    )
    page.table(["requests", "rounds", "best is proven", "random cut", *learners], rows)
    page.figure(figure, "cuts", "Mean gain by round")
