"""How fast the perturbed leaders and their oracles are."""

from functools import partial

import networkx as nx
import numpy as np

import metaround as mr
from benchmarks.leaders import TRIPS, network
from benchmarks.report import Page, data_folder, duration, median_time

ROUNDS = {4: 10_000, 10: 200_000, 36: 5000, 100: 50_000, 1000: 10_000, 10_000: 2000}  # By experts.
BEST_CUTS = {"G1": 11624, "G11": 564, "G14": 3064, "G22": 13359, "G43": 6660}


def run(quick: bool) -> None:
    data_folder()
    page = Page(
        "leaders_speed", "Speed of the perturbed leaders", quick=quick, libraries=["networkx"]
    )
    page.text("Times are medians of CPU time, with kernels compiled.")
    experts(page, 10 if quick else 1)
    routing(page, 100 if quick else 2000)
    cuts(page, ["G1"] if quick else list(BEST_CUTS))
    trees(page, [2000] if quick else [200, 2000, 10_000])
    page.save()


def warm_time(work, *arguments, **options) -> float:
    call = partial(work, *arguments, **options)
    call()
    return median_time(call, budget=1.0)


def lazy_loop(losses):
    """The default "fll" in numpy: the same noise, reflections and decisions."""
    rng = np.random.default_rng(0)
    total, costs = np.zeros(losses.shape[1]), np.empty(len(losses))
    variation = width = choice = 0
    point = width * rng.uniform(-1, 1, len(total))
    for t, loss in enumerate(losses):
        costs[t] = loss[choice]
        total += loss
        size = abs(loss)
        variation += size.sum() * size.max()
        if variation > width**2:
            width = 1.25 * variation**0.5
            point = total + width * rng.uniform(-1, 1, len(loss))
        elif (gap := abs(point - total)).max() > width:
            point = np.where(gap > width, 2 * total - loss - point, point)
        else:
            continue
        choice = point.argmin()
    return costs


def shortest_loop(losses):
    """The least that a numpy loop can do: fixed noise, no laziness, no checks."""
    point = np.random.default_rng(0).uniform(0, len(losses) ** 0.5, losses.shape[1])
    cost = 0.0
    for loss in losses:
        cost += loss[point.argmin()]
        point += loss
    return cost


def experts(page: Page, cut: int) -> None:
    rows = []
    for n, rounds in ROUNDS.items():
        losses = np.random.default_rng(n).random((rounds // cut, n))
        backtest = partial(mr.backtest, mr.Experts(n), losses, "fll")
        if not np.array_equal(backtest().costs, lazy_loop(losses)):
            raise AssertionError("The numpy loop must make the same decisions.")
        ours = warm_time(backtest)
        lazy, shortest, read = (warm_time(f, losses) for f in (lazy_loop, shortest_loop, np.sum))
        ratios = [lazy / ours, shortest / ours, ours / read]
        rows.append([n, len(losses), duration(ours / len(losses)), *ratios])
    page.heading("Experts")
    page.text(
        'The whole of `backtest(Experts(n), losses, "fll")`, which also checks the losses and '
        "keeps every decision. The *same loop* is that learner in plain numpy, checked to make the "
        "same decisions. The *shortest loop* is two lines of the random leader with fixed noise. "
        "*One sum* is `losses.sum()`, which only reads the losses."
    )
    faster = ["times faster than the same loop", "than the shortest loop"]
    page.table(["experts", "rounds", "a round", *faster, "time over one sum"], rows)


def routing(page: Page, rounds: int) -> None:
    rows = []
    for name, (source, target) in TRIPS.items():
        problem, times = network(name, rounds)
        graph, oracle = nx.DiGraph(), problem.oracle()
        graph.add_weighted_edges_from(
            (u, v, time) for (u, v), time in zip(problem.names, times[0].tolist(), strict=True)
        )
        peer = hundredth(nx.shortest_path, graph, source, target, "weight")
        ours = [
            warm_time(mr.backtest, problem, times, "fll") / rounds,
            warm_time(mr.backtest, problem, times, "fll:noise=0.01") / rounds,
            warm_time(by_hand, problem, times) / rounds,
            hundredth(oracle, times[0]),
        ]
        cells = [f"{duration(seconds)} ({peer / seconds:.3g}×)" for seconds in ours]
        rows.append([name, problem.n, duration(peer), *cells])
    page.heading("Routing")
    page.text(
        "A round of `fll`, against one call of `networkx.shortest_path` (bidirectional Dijkstra) "
        "on a graph whose weights are already set. With narrow noise, nearly every round calls "
        "the oracle."
    )
    ways = ["backtest", "with noise=0.01", "predict and update", "one oracle call"]
    page.table(["network", "links", "networkx", *ways], rows)


def hundredth(work, *arguments) -> float:
    return warm_time(lambda: [work(*arguments) for _ in range(100)]) / 100


def by_hand(problem, losses) -> None:
    learner = mr.learner(problem, "fll")
    for loss in losses:
        learner.predict()
        learner.update(loss)


def cuts(page: Page, names: list[str]) -> None:
    rows = []
    for name in names:
        problem = mr.read(data_folder() / "graphs" / f"{name}.txt")
        oracle, loss = problem.oracle(), -problem.cost
        seconds, share = warm_time(oracle, loss), oracle(loss) @ problem.cost / BEST_CUTS[name]
        solver = problem.relaxation.region.solver()
        gap = solver.lower_bound(loss) / (solver.minimize(loss) @ loss) - 1
        size = [len(problem.edges.nodes), problem.n]
        rows.append([name, *size, duration(seconds), f"{share:.4f}", f"{gap:.1e}"])
    page.heading("Max-cut oracle")
    page.text(
        "One call on Gset graphs (Helmberg and Rendl); G11 has negative weights. The gap is how "
        "far the dual proves that the low-rank value can be from the semidefinite optimum."
    )
    page.table(["graph", "nodes", "edges", "time", "cut / best known", "gap"], rows)


def trees(page: Page, sizes: list[int]) -> None:
    rows, rng = [], np.random.default_rng(0)
    for n in sizes:
        weights = (rng.random(n), 1 / rng.permutation(np.arange(1, n + 1)))
        times = [warm_time(mr.SearchTree(n).oracle(), w) for w in weights]
        rows.append([n, *map(duration, times)])
    page.heading("Optimal search tree")
    page.text("One call of the oracle, which finds the best tree for the given weights.")
    page.table(["keys", "uniform weights", "Zipf weights"], rows)
