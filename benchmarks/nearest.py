"""Nearest lotteries for MIPLIB's models, and exact lotteries for users' own."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np

import metaround as mr
from benchmarks._models import auction, cover, generalised_assignment, knapsacks, rota
from benchmarks.report import Page, data_folder, duration
from metaround.arrays import Vector

MIPLIB = ("p0033", "stein27", "enigma", "lseu", "p0201", "mod008", "stein45", "pk1", "air03")
NEAREST_SECONDS, EXACT_SECONDS = 10.0, 4.0

Build = Callable[[], tuple[mr.Model, Vector]]


def mean_of_solutions(build: Build, count: int) -> tuple[mr.Model, Vector]:
    """The model, with a point that has a lottery. The solutions come from another copy."""
    model, rng = build()[0], np.random.default_rng(1)
    dive = model.oracle("diving")
    solutions = [dive(model.sign * rng.uniform(0.2, 1, model.n)) for _ in range(count)]
    return build()[0], rng.dirichlet(np.full(count, 3.0)) @ np.array(solutions)


EXACT: dict[str, Build] = {
    "knapsacks, 2 limits": partial(mean_of_solutions, partial(knapsacks, 30, 2), 10),
    "rota, 8 nurses": partial(mean_of_solutions, partial(rota, 8, 7), 12),
    "generalised assignment": partial(mean_of_solutions, partial(generalised_assignment, 5, 30), 8),
    "set cover": partial(mean_of_solutions, partial(cover, 45), 15),
    "knapsack": partial(mean_of_solutions, partial(knapsacks, 1000, 1), 30),
    "auction, LP optimum": partial(auction, 40),
    "rota, 8 nurses, LP optima": partial(rota, 8, 7),
    "rota, 12 nurses, LP optima": partial(rota, 12, 14),
}


def nearest_row(name: str) -> tuple[object, ...]:
    model = mr.read(data_folder() / "models" / f"{name}.mps.gz")
    x, history = model.relaxation.minimize(model.cost), list[tuple[float, float]]()
    start = time.process_time()
    lottery = mr.metaround(
        x,
        model,
        mode="nearest",
        time_limit=NEAREST_SECONDS,
        callback=lambda now: history.append((now.beta, time.process_time() - start)),
    )
    whole, distance = time.process_time() - start, lottery.distance
    nearly = next((seconds for then, seconds in history if then <= 1.01 * distance), whole)
    gap = distance / lottery.bound - 1 if lottery.bound else np.inf
    figures = (f"{distance:.5g}", f"{lottery.bound:.5g}", f"{gap:.1%}" if gap < 1 else "> 100%")
    return name, model.n, *figures, duration(nearly), duration(whole), lottery.stopped


def exact_outcome(model: mr.Model, x: Vector, method: str) -> tuple[str, str]:
    """How a call ends, and its time."""
    start = time.process_time()
    try:
        lottery = mr.metaround(x, model, mode="exact", method=method, time_limit=EXACT_SECONDS)
        outcome = "a lottery" if lottery.is_exact else "out of time"
    except mr.NoExactLotteryError as refusal:
        outcome = "proven to have none" if refusal.proven else "out of time"
    return outcome, duration(time.process_time() - start)


def exact_row(name: str) -> tuple[object, ...]:
    model, x = EXACT[name]()
    return name, model.n, *exact_outcome(model, x, "auto"), *exact_outcome(model, x, "lp")


def run(quick: bool) -> None:
    model, x = knapsacks(12, 1)
    mr.metaround(x, model, mode="nearest")  # Loads the kernels.
    page = Page("nearest", "Nearest and exact lotteries for integer models", quick=quick)
    page.heading("Nearest lotteries")
    page.text(
        "The models are from MIPLIB 3, and x is the LP optimum. The call is "
        f'`mr.metaround(x, model, mode="nearest", time_limit={NEAREST_SECONDS:g})`. The gap is '
        "between the distance and its proven bound. *Nearly there* is when the distance first came "
        "within 1% of its last value. Times are CPU times."
    )
    header = ["model", "n", "distance", "bound", "gap", "nearly there", "whole call", "stopped"]
    page.table(header, [nearest_row(name) for name in (MIPLIB[:2] if quick else MIPLIB)])

    page.heading("Exact lotteries")
    page.text(
        'The default method asks the search first, and `method="lp"` only the MIP solver. Each has '
        f"{EXACT_SECONDS:g} seconds. Where no other is named, the point is a mean of solutions."
    )
    header = ["model", "n", "default", "time", "lp", "time"]
    page.table(header, [exact_row(name) for name in (list(EXACT)[:2] if quick else EXACT)])
    page.save()
