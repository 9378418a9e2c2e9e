"""Exact decomposition of doubly stochastic matrices, against peeling with scipy."""

from functools import partial

import numpy as np
from scipy.optimize import linear_sum_assignment

import metaround as mr
from benchmarks.report import Page, duration, median_time
from metaround.arrays import Vector


def doubly_stochastic(n: int, kind: str) -> Vector:
    rng = np.random.default_rng(n)
    if kind == "mixture":
        matrix = np.zeros((n, n))
        for weight in rng.dirichlet(np.ones(10 * n)):
            matrix[np.arange(n), rng.permutation(n)] += weight
        return matrix
    matrix = rng.random((n, n)) if kind == "uniform" else rng.lognormal(sigma=2, size=(n, n))
    while np.abs(matrix.sum(axis=0) - 1).max() > 1e-14:
        matrix /= matrix.sum(axis=0)
        matrix /= matrix.sum(axis=1, keepdims=True)
    return matrix


def peel(matrix: Vector, by_product: bool) -> tuple[int, float]:
    """Take off the heaviest permutation until 1e-9 is left; return the terms and the error."""
    left, terms, rows = matrix.copy(), [], np.arange(len(matrix))

    def cost(entries: Vector) -> Vector:
        worth = np.log(np.maximum(entries, 1e-300)) if by_product else entries
        return np.where(entries > 1e-15, -worth, 1e6)

    costs, total = cost(left), 0.0
    while total < 1 - 1e-9:
        columns = linear_sum_assignment(costs)[1]
        if (weight := left[rows, columns].min()) <= 1e-15:
            break
        left[rows, columns] -= weight
        costs[rows, columns] = cost(left[rows, columns])
        terms.append(columns)
        total += weight
    return len(terms), float(np.abs(left).max())


def measured(work: partial, repeats: int) -> tuple[float, object]:
    results = []
    return median_time(lambda: results.append(work()), repeats=repeats, budget=1.0), results[0]


def ours(matrix: Vector) -> mr.Lottery:
    return mr.metaround(matrix, mr.Assignment(len(matrix)), mode="exact")


def run(quick: bool) -> None:
    ours(doubly_stochastic(5, "uniform"))  # Loads the kernels.
    rows = []
    for n in (30, 100) if quick else (30, 100, 200):
        for kind in ("uniform",) if quick else ("uniform", "lognormal", "mixture"):
            matrix = doubly_stochastic(n, kind)
            seconds, lottery = measured(partial(ours, matrix), 5)
            peers = [measured(partial(peel, matrix, by_product), 3) for by_product in (False, True)]
            fastest, fewest = min(time for time, _ in peers), min(found[0] for _, found in peers)
            terms, ratio = len(lottery.weights), fastest / seconds
            times = (duration(seconds), duration(fastest))
            rows.append((n, kind, *times, ratio, terms, fewest, f"{lottery.error:.0e}"))

    page = Page("exact", "Exact decomposition of assignments", quick=quick)
    page.text(
        "Each dense doubly stochastic matrix is written as a mixture of permutations, to 1e-9. "
        "Our time covers building `mr.Assignment(n)` and the whole `mr.metaround` call. The peer "
        "repeatedly takes off the permutation that `scipy.optimize.linear_sum_assignment` finds. "
        "It runs twice, maximising the sum of the entries and their product, and gets the better "
        "time and the better count of the two. Times are CPU times."
    )
    header = ["n", "entries", "metaround", "scipy", "times faster", "terms", "scipy's terms"]
    page.table([*header, "our error"], rows)
    page.save()
