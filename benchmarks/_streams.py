"""Random covers, and the streams of losses that the online benchmarks and tests play."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

import metaround as mr

RULES = ("leader", "discounted", "last")


def random_cover(items: int, sets: int, density: float = 0.2, seed: int = 0) -> mr.SetCover:
    rng = np.random.default_rng(seed)
    matrix = rng.random((items, sets)) < density
    matrix[np.arange(items), rng.integers(sets, size=items)] = True
    return mr.SetCover(matrix)


def independent(n: int, rounds: int, seed: int = 0) -> np.ndarray:
    """Uniform losses, times a fixed weight from 0.3 to 1 for each coordinate."""
    rng = np.random.default_rng([seed, 1])
    return rng.uniform(0.3, 1, n) * rng.random((rounds, n))


def drifting(n: int, rounds: int, seed: int = 0) -> np.ndarray:
    """The logistic function of an autoregression with coefficient 0.98 and variance 1."""
    shocks = np.random.default_rng([seed, 2]).normal(size=(rounds, n))
    for t in range(1, rounds):
        shocks[t] = 0.98 * shocks[t - 1] + np.sqrt(1 - 0.98**2) * shocks[t]
    return 1 / (1 + np.exp(-shocks))


def switching(n: int, rounds: int, seed: int = 0) -> np.ndarray:
    """Independent losses whose weights are drawn anew every 250 rounds."""
    parts = [independent(n, 250, 1000 * seed + k) for k in range(-(-rounds // 250))]
    return np.vstack(parts)[:rounds]


def punishing(problem: mr.Problem, rounds: int, rules: tuple[str, ...] = RULES) -> np.ndarray:
    """Loss 1 on all that the `rules` are about to choose, and 0 elsewhere; for gains the reverse.

    The rules are deterministic, so these losses are fixed in advance for any other learner.
    """
    victims = [mr.learner(problem, rule) for rule in rules]
    losses = np.empty((rounds, problem.n))
    for loss in losses:
        chosen = np.any([victim.predict() > 0 for victim in victims], axis=0)
        loss[:] = chosen if problem.sense == "min" else ~chosen
        for victim in victims:
            victim.update(loss)
    return losses


def real_series(folder: Path) -> Iterator[tuple[str, mr.Problem, np.ndarray]]:
    """Problems over the public series in `folder`, each with its losses."""

    def table(name: str) -> np.ndarray:
        return np.loadtxt(folder / name, delimiter=",", skiprows=1, ndmin=2)

    for name in ("nyse_o", "djia", "msci"):
        prices = table(f"{name}.csv")
        ratios = prices / np.vstack([np.ones(prices.shape[1]), prices[:-1]])
        # What each stock falls short of the day's best.
        yield f"{name}, one stock", mr.Experts(ratios.shape[1]), ratios.max(1)[:, None] - ratios
    errors = np.abs(table("opera_experts.csv") - table("opera_targets.csv"))
    yield "opera, one forecast", mr.Experts(errors.shape[1]), errors
    winners = np.loadtxt(folder / "tennis1.txt", usecols=range(-8, 0))
    yield "tennis1, one bookmaker", mr.Experts(4), (1 - winners[:, ::2]) ** 2
    minutes = 60 / np.maximum(table("los_speed.csv"), 1)
    near = np.loadtxt(folder / "los_adj.csv", delimiter=",") > 0
    yield "los_speed, a cover of the sensors", mr.SetCover(near), minutes
    latencies = sorted((folder / "seattle").iterdir(), key=lambda path: (len(path.name), path.name))
    rows = np.array([np.loadtxt(path) for path in latencies])
    yield "seattle, an assignment of 20 nodes", mr.Assignment(20), rows[:, :20, 20:40]
    market = table("elec.csv")
    yield "elec, one predictor of the class", mr.Experts(6), np.abs(market[:, :6] - market[:, 6:])
