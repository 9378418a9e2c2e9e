"""The five learners with alpha-regret, by oracle calls, cost and time."""

import time
from functools import partial

import numpy as np
from matplotlib.figure import Figure

import metaround as mr
from benchmarks._streams import independent, punishing, random_cover
from benchmarks.report import Page, duration, median_time
from metaround.backtests.results import Backtest

FUJITA = "metarounded:method=softboost"
# Each row's name, its calls a round and its regret in theory, and the learner.
TABLE = (
    ("Kakade, Kalai and Ligett", "O(T)", "O(√T)", "kkl:{scales}"),
    ("the same, with 0.3 of the step", "O(T)", "O(√T)", "kkl:step=0.3,{scales}"),
    ("Garber", "O(n² ln T)", "O(T^(2/3))", "garber:setting=calls,{scales}"),
    ("Garber", "O(n² √T ln T)", "O(√T)", "garber:setting=regret,{scales}"),
    ("Fujita et al.", "O(n² ln n / ε²)", "O(√T)", FUJITA),
    ("`metarounded`", "O(ln n / ε²)", "O(√T)", "metarounded"),
    ("the same, entropic", "O(ln n / ε²)", "O(√T)", "metarounded:descent=entropic,size=20"),
)


def run(quick: bool) -> None:
    page = Page("online", "Online learners with α-regret", quick=quick)
    page.text(
        "The problems are random set covers with the greedy oracle. *Independent* losses are "
        "uniform, times a fixed weight for each set. The *adversary* charges 1 for each set that "
        "`leader`, `discounted` or `last` is about to choose. Costs are expected costs, over the "
        "cost of the best fixed cover."
    )
    for *_, spec in TABLE:  # Loads the kernels.
        mr.backtest(random_cover(3, 4), independent(4, 2), spec.format(scales=""))
    _table(page, 100 if quick else 2000, 3 if quick else 20)
    _speed(page, 200 if quick else 2000)
    page.save()


def _streams(cover: mr.SetCover, rounds: int) -> dict[str, np.ndarray]:
    return {"independent": independent(cover.n, rounds), "adversary": punishing(cover, rounds)}


def _timed(cover: mr.SetCover, losses: np.ndarray, spec: str) -> tuple[Backtest, float]:
    start = time.process_time()
    result = mr.backtest(cover, losses, spec, keep_decisions=False)
    return result, (time.process_time() - start) / len(losses)


def _table(page: Page, rounds: int, few: int) -> None:
    cover = random_cover(20, 100)
    scales = f"horizon={rounds},radius={np.sqrt(20)}"
    alpha = cover.oracle().ratio
    page.heading("20 items and 100 sets")
    page.text(
        f"{rounds:,} rounds, with α = {alpha:.2f}. `kkl` and `garber` are told the horizon, and "
        "that no useful cover has more than 20 sets. `kkl` uses line search, and `garber` looks "
        "for its lottery every n steps of the ellipsoid, to stop early. Fujita et al.'s learner "
        f"solves a conic program for each oracle call, so it plays only the first {few} rounds; "
        "the last row is `metarounded` on those."
    )
    figure = Figure(figsize=(10, 3.8), layout="constrained")
    for ax, (stream, losses) in zip(
        figure.subplots(1, 2), _streams(cover, rounds).items(), strict=True
    ):
        rows, results, times = [], {}, {}
        short = (f"`metarounded`, {few} rounds", "O(ln n / ε²)", "O(√T)", "metarounded:")
        for name, calls, regret, spec in (*TABLE, short):
            played = losses[:few] if spec in (FUJITA, short[-1]) else losses
            result, times[spec] = _timed(cover, played, spec.format(scales=scales))
            results[spec] = result
            cost, best = result.expected_cost, result.best_cost
            measured = (
                result.oracle_calls / len(played),
                cost / best if best else None,
                cost - best,
            )
            rows.append(
                [
                    name,
                    calls,
                    regret,
                    len(played),
                    *measured,
                    cost - alpha * best,
                    duration(times[spec]),
                ]
            )
            if len(played) == rounds:
                label = spec.replace(",{scales}", "").replace(":{scales}", "")
                ax.plot(
                    np.cumsum(result.costs) - np.arange(1, rounds + 1) * best / rounds, label=label
                )
        ax.set(title=stream, xlabel="round", ylabel="cost above the best cover's mean rate")
        page.text(f"**{stream.capitalize()}**")
        theory = ["learner", "calls in theory", "α-regret in theory", "rounds"]
        page.table(
            [*theory, "calls a round", "cost / best", "regret", "α-regret", "time a round"], rows
        )
        ours, peers = results["metarounded"], [results[spec] for *_, spec in TABLE[:4]]
        fewer = min(peer.oracle_calls for peer in peers) / ours.oracle_calls
        dearer = ours.expected_cost / min(peer.expected_cost for peer in peers)
        page.text(
            f"`metarounded` makes 1/{fewer:.1f} of the oracle calls of the thriftiest of `kkl` and "
            f"`garber`, and costs {dearer:.3f} times as much as the cheapest. "
            f"On the first {few} rounds, set-up included, it is "
            f"{times[FUJITA] / times[short[-1]]:,.0f} times as fast as Fujita et al.'s learner; a "
            f"round of the whole run is {times[FUJITA] / times['metarounded']:,.0f} times as fast."
        )
    figure.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    page.figure(figure, "regret", "Regret by round at 20 items and 100 sets")


def _speed(page: Page, rounds: int) -> None:
    page.heading("Time a round")
    page.text(f"The CPU time of `backtest` over {rounds:,} rounds, set-up and accounts included.")
    rows = []
    for items, sets, density in (
        (20, 100, 0.2),
        (200, 1000, 0.02),
        (200, 1000, 0.05),
        (200, 1000, 0.2),
    ):
        cover = random_cover(items, sets, density, seed=1)
        for stream, losses in _streams(cover, rounds).items():
            row = [f"{items} × {sets:,}", density, stream]
            for name in ("metarounded", "auto"):
                play = partial(mr.backtest, cover, losses, name)
                result = play()
                row += [
                    result.oracle_calls / rounds,
                    duration(median_time(play, repeats=3, budget=1) / rounds),
                ]
                row += [result.beta] * (name == "metarounded")
            rows.append(row)
    columns = ["`metarounded` calls", "time", "worst β", "`auto` calls", "time"]
    page.table(["items × sets", "density", "losses", *columns], rows)
