"""Oracle calls until the guarantee holds, beside the bound of Mitsuboshi, Hatano and Takimoto."""

from collections.abc import Callable
from statistics import median

import numpy as np
from matplotlib.figure import Figure

import metaround as mr
from benchmarks.report import Page
from metaround.arrays import Vector
from metaround.rounding.methods import METHODS

BASE = {"1/ε": 16, "n": 256, "D": 4}
STEPS = {"1/ε": (2, 4, 8, 16, 32, 64), "n": (32, 64, 128, 256, 512), "D": (2, 4, 8, 16, 32)}


def instance(n: int, spread: int, seed: int) -> tuple[Vector, Callable[[Vector], Vector]]:
    """The mean of 8n random subsets of n / `spread` coordinates, and an exact oracle over them.

    The best beta is then 1, and the largest c_i / x_i is about `spread`.
    """
    rng = np.random.default_rng([n, spread, seed])
    solutions = rng.permuted(np.tile(np.arange(n) < n // spread, (8 * n, 1)), axis=1).astype(float)
    return solutions.mean(axis=0), lambda loss: solutions[np.argmin(solutions @ loss)]


def calls(method: str, setting: dict[str, int], seeds: int) -> float:
    eps, counts = 1 / setting["1/ε"], []
    for seed in range(seeds):
        x, oracle = instance(setting["n"], setting["D"], seed)
        lottery = mr.metaround(x, oracle, method=method, eps=eps, target=1 + eps)
        if lottery.beta > 1 + eps + 1e-6:
            raise AssertionError(f"{method} stopped at beta {lottery.beta} under {setting}.")
        counts.append(lottery.oracle_calls)
    return median(counts)


def bound(setting: dict[str, int]) -> float:
    return setting["D"] ** 2 * np.log(setting["n"]) * setting["1/ε"] ** 2


def run(quick: bool) -> None:
    page = Page("calls", "Oracle calls beside the slides' bound", quick=quick)
    seeds = 1 if quick else 3
    page.text(
        "The slides bound the rounds by O(D² ln n / ε²), with D the largest `c_i/x_i`, and ask "
        "whether that is tight. Here the solutions are 8n random subsets of n / D coordinates, x "
        "is their mean, and the oracle is exact. So the best β is 1, and the largest `c_i/x_i` "
        f"is a little above D. Each figure is the median, over {seeds} seeds, of the calls until "
        "β ≤ 1 + ε. One quantity varies at a time, from ε = 1/16, n = 256 and D = 4."
    )
    figure, slopes, slack = Figure(figsize=(11, 3.6), layout="constrained"), [], np.inf
    for ax, (what, steps) in zip(figure.subplots(1, 3), STEPS.items(), strict=True):
        steps = steps[: 2 if quick else None]
        settings = [{**BASE, what: step} for step in steps]
        limits = np.array([bound(setting) for setting in settings])
        counts = {m: np.array([calls(m, setting, seeds) for setting in settings]) for m in METHODS}
        for method, values in counts.items():
            ax.plot(steps, values, "o-", label=method)
        ax.plot(steps, limits, "k:", label="D² ln n / ε²")
        ax.set(xscale="log", yscale="log", xlabel=what, ylabel="oracle calls")
        ax.set_xticks(steps, map(str, steps))
        ax.set_xticks([], minor=True)
        lines = (limits, *counts.values())
        slopes.append([what, *(np.polyfit(np.log(steps), np.log(y), 1)[0] for y in lines)])
        slack = min(slack, (limits / counts["erlp"]).min())
        page.table((what, "D² ln n / ε²", *METHODS), zip(steps, *lines, strict=True))
    ax.legend()
    page.figure(figure, "growth", "Oracle calls against 1/ε, n and D")
    page.text("The exponents of growth, from straight lines through the logarithms:")
    page.table(("against", "the bound", *METHODS), slopes)
    page.text(
        f"With its constant taken as 1, the bound is at least {slack:,.0f} times the calls of "
        "`erlp`, the slides' own method. "
        "[What this says about tightness](../papers.md#is-the-bound-tight)."
    )
    page.save()
