"""Learners on users' models, with the search and with the MIP solver for every answer."""

import time
from functools import partial

import metaround as mr
from benchmarks import _models as models
from benchmarks._streams import drifting
from benchmarks.report import Page, duration, geometric_mean

CASES = [
    ("set cover, 15 items", partial(models.cover, 15), "auto", 40),
    ("auction, 40 goods", partial(models.auction, 40), "auto", 30),
    ("auction, 40 goods", partial(models.auction, 40), "metarounded", 30),
    ("rota, 8 nurses × 7 days", partial(models.rota, 8, 7), "auto", 30),
    ("rota, 8 nurses × 7 days", partial(models.rota, 8, 7), "metarounded", 30),
    ("knapsacks, 50 items", partial(models.knapsacks, 50, 5), "auto", 12),
    ("independent set, 70 nodes", partial(models.independent_set, 70), "auto", 12),
    ("generalised assignment, 5 × 30", partial(models.generalised_assignment, 5, 30), "last", 12),
    ("set cover, 45 items", partial(models.cover, 45), "leader", 12),
    ("rota, 24 nurses × 28 days", partial(models.rota, 24, 28), "last", 12),
]


def add_models(page: Page, quick: bool) -> None:
    mr.backtest(models.cover(8)[0], drifting(40, 2))  # Loads the kernels.
    rows, speedups = [], []
    for name, build, learner, rounds in CASES[:2] if quick else CASES:
        model = build()[0]
        solved = mr.Model(model.relaxation, sense=model.sense, oracle="exact")
        losses = drifting(model.n, rounds)
        (seconds, cost), (solver_seconds, solver_cost) = (
            _played(problem, losses, learner) for problem in (model, solved)
        )
        speedups.append(solver_seconds / seconds)
        times = [duration(total / rounds) for total in (seconds, solver_seconds)]
        excess = f"{model.sign * (cost / solver_cost - 1):.1%}"
        rows.append([name, model.n, f"`{learner}`", rounds, *times, speedups[-1], excess])
    page.heading("On users' models")
    page.text(
        "The CPU time of a round on drifting losses: by default, and with the MIP solver for every "
        "answer. The default's time includes its trial of the search, which weighs on such short "
        f"runs. The geometric mean of the speed-ups is {geometric_mean(speedups):.3g}."
    )
    header = ["model", "n", "learner", "rounds", "default", "solver", "speed-up", "worse by"]
    page.table(header, rows)


def _played(model: mr.Model, losses: object, learner: str) -> tuple[float, float]:
    """The seconds and the cost, averaged over the draws if that is known."""
    started = time.process_time()
    run = mr.backtest(model, losses, learner)
    return time.process_time() - started, run.expected_cost or run.cost
