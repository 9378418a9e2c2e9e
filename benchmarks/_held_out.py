"""Families of integer model on which nothing was tuned. They were chosen by running the peer alone.

Each is the same in every run. To keep them useful, tune on `_models.py` and never on these.
"""

from functools import partial

import cvxpy as cp
import numpy as np
import pulp
from scipy.sparse import csr_array, eye_array

import metaround as mr
from benchmarks._models import ModelCase, mean_optimum
from benchmarks.report import data_folder
from metaround.arrays import Vector


def staffing(days: int, optima: int) -> tuple[mr.Model, Vector]:
    """How many people start each kind of shift at each hour, to meet an hourly demand."""
    rng, hours = np.random.default_rng(days), 24 * days
    kinds = ([1, 1, 1, 1, 0, 1, 1, 1, 1], [1, 1, 1, 0, 1, 1, 1], [1, 1, 1, 1, 0, 0, 0, 1, 1, 1])
    first_starts = [np.pad(kind, (0, hours - len(kind))) for kind in kinds]
    at_work = np.array([np.roll(shift, hour) for shift in first_starts for hour in range(hours)]).T
    demand = np.rint(6 - 4 * np.cos(np.arange(hours) * np.pi / 12) + rng.uniform(-1, 1, hours))
    start = cp.Variable(at_work.shape[1], integer=True, bounds=[0, 12])
    model = mr.Model.from_cvxpy(start, [at_work @ start >= demand])
    return mean_optimum(model, list(at_work.sum(axis=0) * rng.uniform(1, 1.2, (optima, model.n))))


def dominating_set(name: str, optima: int) -> tuple[mr.Model, Vector]:
    """Each node of a public graph is taken, or has a neighbour that is."""
    first, second = np.loadtxt(data_folder() / "graphs" / name, int, comments=("p", "c")).T - 1
    nodes = max(first.max(), second.max()) + 1
    edges = csr_array((np.ones(len(first)), (first, second)), (nodes, nodes))
    take = cp.Variable(nodes, boolean=True)
    model = mr.Model.from_cvxpy(take, [(edges + edges.T + eye_array(nodes)) @ take >= 1])
    return mean_optimum(model, list(np.random.default_rng(nodes).uniform(1, 1.2, (optima, nodes))))


def three_way_matching(size: int) -> tuple[mr.Model, Vector]:
    """Disjoint triples of a student, a tutor and a room, from five offers a student."""
    rng, offers = np.random.default_rng(size), 5 * size
    take = cp.Variable(offers, boolean=True)
    members = rng.integers(size, size=(3, offers))
    rules = [(np.arange(size)[:, None] == part) @ take <= 1 for part in members]
    return mean_optimum(mr.Model.from_cvxpy(take, rules, sense="max"), [rng.uniform(1, 2, offers)])


def loading(vans: int, parcels: int) -> tuple[mr.Model, Vector]:
    """Parcels go into vans that hold half of them, and some pairs may not share one. In PuLP."""
    rng = np.random.default_rng([vans, parcels])
    weights = rng.integers(10, 60, parcels).tolist()
    lp = pulp.LpProblem("loading", pulp.LpMaximize)
    new = getattr(lp, "add_variable", pulp.LpVariable)  # Either version of PuLP.
    load = [[new(f"load_{v}_{p}", cat="Binary") for p in range(parcels)] for v in range(vans)]
    for places in zip(*load, strict=True):
        lp += pulp.lpSum(places) <= 1
    clashes = [rng.choice(parcels, 2, replace=False) for _ in range(parcels)]
    for van in load:
        lp += pulp.lpDot(weights, van) <= sum(weights) // (2 * vans)
        for one, other in clashes:
            lp += van[one] + van[other] <= 1
    model = mr.Model.from_pulp(lp, load)
    return mean_optimum(model, list(np.tile(weights, vans) * rng.uniform(1, 2, (2, model.n))))


def machine_schedule(jobs: int, optima: int) -> tuple[mr.Model, Vector]:
    """The period in which each job starts on one machine, for the least weighted lateness."""
    rng = np.random.default_rng(jobs)
    length = rng.integers(1, 6, jobs)
    periods = np.arange(int(1.3 * length.sum()))
    since = periods[:, None] - periods
    start = cp.Variable((jobs, len(periods)), boolean=True)
    running = sum(((since >= 0) & (since < length[job])) @ start[job] for job in range(jobs))
    model = mr.Model.from_cvxpy(start, [cp.sum(start, axis=1) == 1, running <= 1])
    due = rng.integers(len(periods) // 2, size=(optima, jobs, 1))
    costs = rng.uniform(1, 5, (optima, jobs, 1)) * np.abs(periods - due)
    return mean_optimum(model, list(costs.reshape(optima, -1)))


def timetable(classes: int, periods: int, optima: int) -> tuple[mr.Model, Vector]:
    """Each course meets three times, and no class, teacher or room is in two at once."""
    rng, courses = np.random.default_rng([classes, periods]), classes * (periods // 4)
    meets = cp.Variable((courses, periods), boolean=True)
    rules = [cp.sum(meets, axis=1) == 3]
    for _ in ("class", "teacher", "room"):
        needs = rng.permutation(courses) % classes
        rules.append((np.arange(classes)[:, None] == needs) @ meets <= 1)
    model = mr.Model.from_cvxpy(meets, rules)
    return mean_optimum(model, list(rng.random((optima, model.n))))


def depots(sites: int, towns: int) -> tuple[mr.Model, Vector]:
    """Depots of limited size serve the towns nearest to them. The flows are auxiliary."""
    rng = np.random.default_rng([sites, towns])
    distance = np.linalg.norm(rng.random((towns, 1, 2)) - rng.random((sites, 2)), axis=2)
    near = np.argsort(distance, axis=1)[:, :5].ravel()
    town = np.repeat(np.arange(towns), 5)
    demand, size = rng.uniform(5, 35, towns), rng.uniform(40, 80, sites) * towns / sites
    opened, part = cp.Variable(sites, boolean=True), cp.Variable(len(near), nonneg=True)
    served = (np.arange(sites)[:, None] == near) @ cp.multiply(demand[town], part)
    rules = [
        (np.arange(towns)[:, None] == town) @ part == 1,
        served <= cp.multiply(size, opened),
        part <= opened[near],
    ]
    return mean_optimum(mr.Model.from_cvxpy(opened, rules), list(rng.uniform(1, 2, (2, sites))))


def public_model(name: str, optima: int) -> tuple[mr.Model, Vector]:
    """A model file, at the mean of its optima under random costs."""
    model = mr.read(data_folder() / "models" / name)
    return mean_optimum(model, list(np.random.default_rng(0).uniform(1, 2, (optima, model.n))))


HELD_OUT = [
    ModelCase("staffing", "2 days", partial(staffing, 2, 1)),
    ModelCase("staffing", "7 days", partial(staffing, 7, 2)),
    ModelCase("dominating set", "Bremen", partial(dominating_set, "bremen_subgraph_300.gr", 1)),
    ModelCase("three-way matching", "30 students", partial(three_way_matching, 30)),
    ModelCase("three-way matching", "100 students", partial(three_way_matching, 100)),
    ModelCase("loading", "4 vans, 40 parcels", partial(loading, 4, 40)),
    ModelCase("machine schedule", "30 jobs", partial(machine_schedule, 30, 5)),
    ModelCase("timetable", "4 classes", partial(timetable, 4, 12, 2)),
    ModelCase("timetable", "40 classes", partial(timetable, 40, 15, 10)),
    ModelCase("depots", "100 sites", partial(depots, 100, 130)),
    ModelCase("clique", "MANN_a9", partial(public_model, "MANN_a9.clq.lp", 1)),
    ModelCase("MIPLIB", "lseu", partial(public_model, "lseu.mps.gz", 10)),
]
