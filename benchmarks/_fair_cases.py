"""Problems to be fair on: knapsacks, participatory budgets, and models as users write them."""

import csv
from collections.abc import Callable
from functools import partial
from typing import Any

import cvxpy as cp
import numpy as np

import metaround as mr
from benchmarks import _models
from benchmarks.report import data_folder
from metaround.arrays import Vector

Call = tuple[mr.Problem, dict[str, Any]]
"""A problem, and the options of `fair`."""


def knapsack(weights: Vector, capacity: float, *, in_cvxpy: bool) -> mr.Problem:
    if not in_cvxpy:
        return mr.Knapsack(weights, capacity)
    take = cp.Variable(len(weights), boolean=True)
    return mr.Model.from_cvxpy(take, [weights @ take <= capacity], sense="max")


def pisinger(*, in_cvxpy: bool) -> Call:
    ready = mr.read(data_folder() / "knapsack" / "knapPI_3_1000_1000_1")
    return knapsack(ready.weights[0], ready.capacity[0], in_cvxpy=in_cvxpy), {}


def generated(heaviest: float, part: float, items: int = 1000, *, in_cvxpy: bool) -> Call:
    """The capacity is `part` of all the weight. Weights are whole unless `heaviest` is 1."""
    weights = heaviest * np.random.default_rng(items).uniform(0, 1, items)
    weights = weights if heaviest == 1 else np.ceil(weights)
    return knapsack(weights, part * weights.sum(), in_cvxpy=in_cvxpy), {}


def budget(name: str, *, by_cost: bool, in_cvxpy: bool) -> Call:
    """A Pabulib election. A voter gets the number, or the cost, of their funded projects."""
    text = (data_folder() / "fairness" / f"{name}.pb").read_text(encoding="utf-8")
    meta, rest = text.split("\nPROJECTS\n")
    projects, votes = (
        list(csv.DictReader(part.splitlines(), delimiter=";")) for part in rest.split("\nVOTES\n")
    )
    money = float(dict(line.split(";", 1) for line in meta.splitlines()[1:])["budget"])
    costs = np.array([float(project["cost"]) for project in projects])
    column = {project["project_id"]: j for j, project in enumerate(projects)}
    approves = np.zeros((len(votes), len(projects)))
    for voter, ballot in enumerate(votes):
        approves[voter, [column[project] for project in ballot["vote"].split(",")]] = 1
    shares = approves * costs if by_cost else approves
    return knapsack(costs, money, in_cvxpy=in_cvxpy), {"shares": shares}


def plain(build: Callable[..., tuple[mr.Model, Vector]], *size: int, burden: bool = False) -> Call:
    """The people are the coordinates."""
    return build(*size)[0], {"burden": burden}


def owned(
    build: Callable[..., tuple[mr.Model, Vector]], *size: int, people: int, burden: bool = False
) -> Call:
    """Each coordinate belongs to one of the `people`, to whom it is worth from 1 to 5."""
    model, rng = build(*size)[0], np.random.default_rng(people)
    shares = np.zeros((people, model.n))
    shares[np.arange(model.n) % people, np.arange(model.n)] = rng.integers(1, 6, model.n)
    return model, {"shares": shares, "burden": burden}


def disliked_shifts(nurses: int, days: int) -> Call:
    """Each nurse minds each shift from 1 to 5."""
    model, rng = _models.rota(nurses, days)[0], np.random.default_rng(nurses)
    own = np.kron(np.eye(nurses), np.ones(3 * days))
    return model, {"shares": own * rng.integers(1, 6, model.n), "burden": True}


KNAPSACKS: dict[str, Callable[..., Call]] = {
    "knapPI_3_1000_1000_1": pisinger,
    "weights to 1,000, room for half": partial(generated, 1e3, 0.5),
    "weights to 1,000, room for 3 items": partial(generated, 1e3, 0.003),
    "weights to 10⁷, room for 10 items": partial(generated, 1e7, 0.01),
    "fractional weights, room for a tenth": partial(generated, 1, 0.1),
    "Toulouse, by number": partial(budget, "France_Toulouse_2022", by_cost=False),
    "Toulouse, by cost": partial(budget, "France_Toulouse_2022", by_cost=True),
}

MODELS: dict[str, Callable[[], Call]] = {
    "rota, 8 nurses × 7 days": partial(plain, _models.rota, 8, 7),
    "the same, by dislike": partial(disliked_shifts, 8, 7),
    "rota, 18 nurses × 14 days, by dislike": partial(disliked_shifts, 18, 14),
    "cover of 45 items, as a burden": partial(plain, _models.cover, 45, burden=True),
    "the same, 12 owners": partial(owned, _models.cover, 45, people=12, burden=True),
    "independent set, 50 nodes": partial(plain, _models.independent_set, 50),
    "the same, 10 owners": partial(owned, _models.independent_set, 50, people=10),
    "auction, 20 goods": partial(plain, _models.auction, 20),
    "the same, 16 bidders": partial(owned, _models.auction, 20, people=16),
    "generalised assignment, 4 × 15": partial(plain, _models.generalised_assignment, 4, 15),
    "20 items under 3 limits": partial(plain, _models.knapsacks, 20, 3),
}
