"""Integer models as users write them, with points to round. The search was tuned on these.

Each is the same in every run. `_held_out.py` has families on which nothing was tuned.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import cvxpy as cp
import numpy as np

import metaround as mr
from benchmarks._covers import random_cover
from benchmarks.report import data_folder
from metaround.arrays import NOISE, Vector


class ModelCase(NamedTuple):
    family: str
    name: str
    build: Callable[[], tuple[mr.Model, Vector]]


def mean_optimum(model: mr.Model, costs: list[Vector]) -> tuple[mr.Model, Vector]:
    """The model, with the mean of its relaxation's optima under these costs (or gains)."""
    x = np.mean([np.ravel(model.relaxation.minimize(model.sign * c)) for c in costs], axis=0)
    return model, np.where(x > NOISE, x, 0.0)


def cover(items: int, seed: int = 0) -> tuple[mr.Model, Vector]:
    """A random set cover, written in cvxpy."""
    ready = random_cover(items, seed)
    take = cp.Variable(ready.n, boolean=True)
    return mean_optimum(mr.Model.from_cvxpy(take, [ready.matrix @ take >= 1]), [ready.cost])


def independent_set(nodes: int, seed: int = 0) -> tuple[mr.Model, Vector]:
    """A random graph in which a node has about eight neighbours."""
    rng = np.random.default_rng([nodes, seed])
    first, second = np.nonzero(np.triu(rng.random((nodes, nodes)) < 8 / nodes, 1))
    take = cp.Variable(nodes, boolean=True)
    model = mr.Model.from_cvxpy(take, [take[first] + take[second] <= 1], sense="max")
    return mean_optimum(model, [rng.uniform(1, 2, nodes)])


def generalised_assignment(machines: int, jobs: int, seed: int = 0) -> tuple[mr.Model, Vector]:
    """Each job goes to one machine, whose capacity is 80% of an even load (Martello and Toth)."""
    rng = np.random.default_rng([machines, jobs, seed])
    size = rng.integers(5, 26, (machines, jobs))
    given = cp.Variable((machines, jobs), boolean=True)
    capacity = np.floor(0.8 * size.sum(axis=1) / machines)
    rules = [cp.sum(given, axis=0) == 1, cp.sum(cp.multiply(size, given), axis=1) <= capacity]
    model = mr.Model.from_cvxpy(given, rules, sense="max")
    return mean_optimum(model, list(rng.integers(10, 51, (2, machines * jobs))))


def auction(goods: int, seed: int = 0) -> tuple[mr.Model, Vector]:
    """Four bids a good, each on two to six goods."""
    rng, bids = np.random.default_rng([goods, seed]), 4 * goods
    wants = np.zeros((goods, bids))
    for bid in range(bids):
        wants[rng.choice(goods, rng.integers(2, 7), replace=False), bid] = 1
    win = cp.Variable(bids, boolean=True)
    model = mr.Model.from_cvxpy(win, [wants @ win <= 1], sense="max")
    return mean_optimum(model, [wants.sum(axis=0) * rng.uniform(1, 1.3, bids)])


def rota(nurses: int, days: int, seed: int = 0) -> tuple[mr.Model, Vector]:
    """Early, late and night shifts, with rest after nights and at most four days in five."""
    rng = np.random.default_rng([nurses, days, seed])
    early, late, night = (cp.Variable((nurses, days), boolean=True) for _ in range(3))
    works = early + late + night
    rules = [
        works <= 1,
        cp.sum(early, axis=0) == nurses // 4,
        cp.sum(late, axis=0) == nurses // 4,
        cp.sum(night, axis=0) == nurses // 6,
        night[:, :-1] + early[:, 1:] <= 1,
        night[:, :-1] + late[:, 1:] <= 1,
        late[:, :-1] + early[:, 1:] <= 1,
        cp.sum(night, axis=1) <= days // 3,
        *(cp.sum(works[:, day : day + 5], axis=1) <= 4 for day in range(days - 4)),
    ]
    model = mr.Model.from_cvxpy(cp.hstack([early, late, night]), rules)
    return mean_optimum(model, list(rng.random((3, model.n))))


def knapsacks(items: int, limits: int, seed: int = 0) -> tuple[mr.Model, Vector]:
    """Several limits on one choice of items, each a quarter of the total (Chu and Beasley)."""
    rng = np.random.default_rng([items, limits, seed])
    weight = rng.integers(1, 1001, (limits, items))
    take = cp.Variable(items, boolean=True)
    model = mr.Model.from_cvxpy(take, [weight @ take <= weight.sum(axis=1) // 4], sense="max")
    return mean_optimum(model, list(weight.mean(axis=0) + 500 * rng.random((2, items))))


def steiner_triples() -> tuple[mr.Model, Vector]:
    """MIPLIB's stein27, at the mean of three optima under random costs."""
    model = mr.read(data_folder() / "models" / "stein27.mps.gz")
    return mean_optimum(model, list(np.random.default_rng(27).uniform(1, 2, (3, model.n))))


TUNED_ON = [
    ModelCase("set cover", "45 items", partial(cover, 45)),
    ModelCase("set cover", "400 items", partial(cover, 400)),
    ModelCase("independent set", "70 nodes", partial(independent_set, 70)),
    ModelCase("independent set", "1,000 nodes", partial(independent_set, 1000)),
    ModelCase("generalised assignment", "5 × 30", partial(generalised_assignment, 5, 30)),
    ModelCase("auction", "40 goods", partial(auction, 40)),
    ModelCase("rota", "8 nurses × 7 days", partial(rota, 8, 7)),
    ModelCase("rota", "24 nurses × 28 days", partial(rota, 24, 28)),
    ModelCase("knapsacks", "100 items, 5 limits", partial(knapsacks, 100, 5)),
    ModelCase("Steiner triples", "stein27", steiner_triples),
]
