"""Fair lotteries for large knapsacks, participatory budgets and users' own models."""

import time
from contextlib import suppress
from typing import Any

import metaround as mr
from benchmarks._fair_cases import KNAPSACKS, MODELS, generated
from benchmarks.report import NoData, Page, duration

KNAPSACK_SECONDS, MODEL_SECONDS = 30, 5


def timed(problem: mr.Problem, limit: float, **options: Any) -> tuple[float, mr.Lottery]:
    start = time.process_time()
    lottery = mr.fair(problem, time_limit=limit, **options)
    return time.process_time() - start, lottery


def shown(seconds: float, lottery: mr.Lottery) -> str:
    return duration(seconds) if lottery.fairness.proven else f"> {duration(seconds)}"


def solver_alone(model: mr.Problem) -> mr.Oracle:
    """The MIP solver as a user's function, for which no search may stand in."""
    solver = model.oracle("exact").checked()
    return mr.Oracle(lambda numbers: solver.price(model.sign * numbers.ravel()), 1, signed=True)


def knapsack_row(name: str) -> list[object]:
    times = []
    for in_cvxpy in (False, True):
        problem, options = KNAPSACKS[name](in_cvxpy=in_cvxpy)
        seconds, lottery = timed(problem, KNAPSACK_SECONDS, **options)
        times.append(shown(seconds, lottery))
    return [name, problem.n, *times, len(lottery.weights), f"{lottery.worst_chance:.7g}"]


def model_row(name: str) -> list[object]:
    model, options = MODELS[name]()
    seconds, lottery = timed(model, MODEL_SECONDS, **options)
    peer_seconds, peer = timed(model, MODEL_SECONDS, oracle=solver_alone(model), **options)
    ratio = f"{'' if peer.fairness.proven else '> '}{peer_seconds / seconds:.3g}"
    times = (shown(seconds, lottery), shown(peer_seconds, peer))
    worst = (f"{each.worst_chance:.7g}" for each in (lottery, peer))
    return [name, model.n, *times, ratio if lottery.fairness.proven else None, *worst]


def run(quick: bool) -> None:
    page = Page("fair_models", "Fair lotteries for models", quick=quick)
    for heaviest in (1, 1e4):  # Loads the kernels.
        mr.fair(generated(heaviest, 0.3, 100, in_cvxpy=False)[0])
    mr.fair(MODELS["rota, 8 nurses × 7 days"]()[0])
    page.text(
        "Each time is the CPU time of one call of `mr.fair` with its defaults: leximin, with a "
        'proof. A time with ">" is that of a run which its limit ended before the proof.'
    )

    page.heading("Knapsacks")
    page.text(
        "Generated weights are uniform. In Toulouse's participatory budget of 2022, each of 4,532 "
        "voters gets the number, or the cost, of the funded projects that they approved."
    )
    rows = []
    for name in list(KNAPSACKS)[: 2 if quick else None]:
        with suppress(NoData):
            rows.append(knapsack_row(name))
    page.table(["case", "items", "`mr.Knapsack`", "in cvxpy", "solutions", "lowest share"], rows)

    page.heading("Models written in cvxpy")
    page.text(
        "The peer is the same column generation, with the MIP solver asked for every solution. "
        f"Each run has {MODEL_SECONDS} seconds. For a burden, the worst share is the highest."
    )
    rows = [model_row(name) for name in list(MODELS)[: 2 if quick else None]]
    header = ["model", "coordinates", "default", "solver alone", "times faster", "worst share"]
    page.table([*header, "the peer's"], rows)
    page.save()
