"""How regret grows with the horizon where alpha is 1, and what lazy play saves."""

import numpy as np
from matplotlib.figure import Figure

import metaround as mr
from benchmarks import _streams as streams
from benchmarks.report import Page

EXPERTS = 8
LEARNERS = (
    "auto",
    "metarounded",
    "metarounded:descent=entropic",
    "semi-bandit",
    "bandit",
    "leader",
)


def run(quick: bool) -> None:
    page = Page("online_regret", "Growth of regret, and lazy play", quick=quick)
    _growth(page, [100, 400, 1600] if quick else [500, 2000, 8000, 32000], 2 if quick else 10)
    _laziness(page, 200 if quick else 2000, range(2 if quick else 10))
    page.save()


def _hard_losses(problem: mr.Problem, rounds: int, seed: int) -> list[np.ndarray]:
    """No one sequence is hard for all learners, so a learner's worst of these counts."""
    coins = np.random.default_rng([seed, rounds]).random((rounds, EXPERTS))
    gaps = (0.3, (EXPERTS / rounds) ** (1 / 3), np.sqrt(EXPERTS / rounds))
    better = np.arange(EXPERTS) == EXPERTS // 2
    tables = [1.0 * (coins < 0.5 - min(gap, 0.5) * better) for gap in gaps]
    return [*tables, streams.punishing(problem, rounds, ("leader",))]


def _fit(horizons: list[int], regrets: np.ndarray) -> tuple[np.ndarray, float]:
    """From seeds × horizons × kinds, the worst mean at each horizon, and their exponent."""
    worst = regrets.mean(axis=0).max(axis=1)
    return worst, np.polyfit(np.log(horizons), np.log(worst), 1)[0]


def _growth(page: Page, horizons: list[int], seeds: int) -> None:
    page.heading("Regret against the horizon")
    page.text(
        f"With {EXPERTS} experts α is 1, so nothing hides regret that grows linearly. Each figure "
        f"is the worst, over four kinds of losses, of the mean regret over {seeds} seeds. Three "
        "kinds are coin flips in which one expert is better by 0.3, by (n/T)^(1/3) or by √(n/T); "
        "the fourth charges the leader. No learner is told the horizon. The exponent is the slope "
        "of a straight line through the logarithms, with its jackknife standard error over the "
        "seeds. Theory gives 1/2, or 2/3 for `bandit`, and `leader` shows what failure looks like."
    )
    problem, regrets = mr.Experts(EXPERTS), np.zeros((len(LEARNERS), seeds, len(horizons), 4))
    for h, rounds in enumerate(horizons):
        for seed in range(seeds):
            for kind, losses in enumerate(_hard_losses(problem, rounds, seed)):
                runs = mr.backtest(problem, losses, LEARNERS, seed=seed, keep_decisions=False)
                regrets[:, seed, h, kind] = [result.regret() for result in runs]
    figure, rows = Figure(figsize=(6.5, 4.2), layout="constrained"), []
    ax = figure.subplots()
    for name, table in zip(LEARNERS, regrets, strict=True):
        worst, slope = _fit(horizons, table)
        without_one = [_fit(horizons, np.delete(table, seed, 0))[1] for seed in range(seeds)]
        exponent = f"{slope:.2f} ± {np.std(without_one) * np.sqrt(seeds - 1):.2f}"
        rows.append([f"`{name}`", mr.learner(problem, name).feedback, *worst, exponent])
        ax.loglog(horizons, worst, "o-", label=f"{name} ({slope:.2f})")
    ax.set(xlabel="rounds", ylabel="worst regret")
    ax.legend(fontsize="small")
    page.table(["learner", "feedback", *(f"T = {t:,}" for t in horizons), "exponent"], rows)
    page.figure(figure, "growth", "Worst regret against the horizon, on logarithmic axes")


def _laziness(page: Page, rounds: int, seeds: range) -> None:
    page.heading("Lazy play")
    page.text(
        f"`metarounded` on a random cover of 20 items by 100 sets, for {rounds:,} rounds and "
        f"{len(seeds)} seeds. Both kinds of play draw from the same lotteries."
    )
    cover, rows = streams.random_cover(20, 100), []
    tables = {
        stream.__name__: stream(cover.n, rounds)
        for stream in (streams.independent, streams.drifting, streams.switching)
    }
    for name, losses in {**tables, "adversary": streams.punishing(cover, rounds)}.items():
        runs = mr.backtest(cover, losses, ["metarounded", "metarounded:lazy=true"], seed=seeds)
        fresh, lazy = runs.summary()
        expected = [runs[learner][0].expected_cost for learner in runs.learners]
        paid = [f"{row['cost']:,.0f} ± {row['cost_std']:,.0f}" for row in (fresh, lazy)]
        rows.append(
            [
                name,
                fresh["switches"],
                lazy["switches"],
                fresh["switches"] / lazy["switches"],
                *expected,
                *paid,
            ]
        )
    page.table(
        ["losses", "switches", "lazy", "times fewer", "expected cost", "lazy", "cost paid", "lazy"],
        rows,
    )
