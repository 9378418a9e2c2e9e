"""The public functions and commands, each on an input that grows with `k`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.sparse import csr_array

import metaround as mr
from benchmarks import _covers

SEED = 2027  # Nothing was tuned on it.
Work = Callable[[], object]


def _random(*shape: int) -> np.ndarray:
    return np.random.default_rng(SEED).uniform(1, 2, shape)


def _graph(edges: int) -> nx.Graph:
    graph = nx.connected_watts_strogatz_graph(edges // 3, 6, 0.3, seed=SEED)
    nx.set_edge_attributes(graph, dict(zip(graph.edges, _random(edges), strict=False)), "weight")
    return graph


def _cover(sets: int) -> mr.SetCover:
    return _covers.random_cover(sets // 5, SEED)


def _people(count: int) -> tuple[pd.DataFrame, dict[str, dict[str, tuple[int, int]]]]:
    rng, features = np.random.default_rng(SEED), ("age", "town", "work", "vote")
    table = pd.DataFrame({f: rng.choice(list("abc"), count, p=(0.5, 0.3, 0.2)) for f in features})
    return table.rename("p{}".format), {f: dict.fromkeys("abc", (7, 9)) for f in features}


def _stochastic(cells: int) -> np.ndarray:
    x = _random(*[round(cells**0.5)] * 2)
    for _ in range(30):
        x /= x.sum(axis=0)
        x /= x.sum(axis=1, keepdims=True)
    return x


def _lottery(k: int) -> tuple[mr.Lottery, mr.SetCover]:
    """Thirty covers of 1,000 k sets."""
    cover = _cover(1000 * k)
    rows = csr_array(np.array([cover.oracle()(loss) for loss in _random(30, cover.n)]))
    mean, names = rows.mean(axis=0), cover.coordinates
    return mr.Lottery(
        mean, rows, np.full(30, 1 / 30), coordinates=names, form=names.form(mean)
    ), cover


def _asked(build: Callable[..., mr.Problem], *arguments: object) -> Work:
    def work() -> object:
        problem = build(*arguments)
        return problem.oracle()(problem.sign * _random(problem.n))

    return work


def _in_cvxpy(build: Callable[..., object], sets: int, **kind: bool) -> Work:
    import cvxpy as cp

    x = cp.Variable(sets, **kind)
    return partial(build, x, [_cover(sets).matrix @ x >= 1])


def _in_pulp(sets: int) -> object:
    import pulp

    model = pulp.LpProblem("cover")
    new = getattr(model, "add_variable", pulp.LpVariable)
    x = [new(f"x{j}", cat="Binary") for j in range(sets)]
    model += pulp.lpSum(x)
    for row in _cover(sets).matrix.tolil().rows:
        model += pulp.lpSum(x[j] for j in row) >= 1
    return model


def _written(name: str, write: Callable[[str], object]) -> str:
    write(name)
    return name


def _cover_file(cover: mr.SetCover) -> str:
    lines = [f"{len(cover.demand)} {cover.n}", " ".join(map(str, cover.cost.round(3)))]
    for row in cover.matrix.tolil().rows:
        lines.append(" ".join(map(str, [len(row), *(j + 1 for j in row)])))
    Path("cover.txt").write_text("\n".join(lines) + "\n")
    return "cover.txt"


def _table(name: str, rows: np.ndarray) -> str:
    pd.DataFrame(rows.round(4), columns=range(1, rows.shape[1] + 1)).to_csv(name, index=False)
    return name


def _learner(k: int) -> mr.Learner:
    learner = mr.learner(_cover(100 * k))
    for loss in _random(20, 100 * k):
        learner.predict()
        learner.update(loss)
    return learner


def _run(rounds: int) -> object:
    return mr.backtest(_cover(100), _random(rounds, 100), "last")


def _drawn(plot: Callable[..., object]) -> Work:
    return lambda: plot(Figure().subplots()).figure.draw_without_rendering()


def _packing(sets: int) -> Work:
    cover, x = _covers.regular_cover(sets, SEED)
    return partial(mr.metaround, x / 1.4, mr.SetPacking(cover.matrix))


def _fair(people: int) -> Work:
    table, quotas = _people(people)
    return lambda: mr.fair(mr.Quotas(table, 24, quotas))


def _simplex(n: int) -> Work:
    import cvxpy as cp

    x = cp.Variable(n, nonneg=True)
    return _asked(mr.LinearProgram, x, [cp.sum(x) == 1])


# What grows, its size at k = 1, and the work for a size.
FUNCTIONS: dict[str, tuple[str, int, Callable[[int], Work]]] = {
    "`metaround`, cover": (
        "coordinates",
        50,
        lambda n: partial(mr.metaround, *_covers.regular_cover(n, SEED)[::-1]),
    ),
    "`metaround`, pack": ("coordinates", 50, _packing),
    "`metaround`, exact": (
        "cells",
        400,
        lambda n: partial(mr.metaround, x := _stochastic(n), mr.Assignment(len(x))),
    ),
    "`metaround_many`": (
        "points",
        2,
        lambda n: partial(
            mr.metaround_many, _random(n, 50) / 4, _covers.regular_cover(50, SEED)[0]
        ),
    ),
    "`compare`, 0.2 s each": (
        "coordinates",
        10,
        lambda n: partial(mr.compare, *_covers.regular_cover(n, SEED)[::-1], time_limit=0.2),
    ),
    "`Quotas` and `fair`": ("people", 200, _fair),
    "`backtest`": ("rounds", 200, lambda n: partial(mr.backtest, _cover(100), _random(n, 100))),
    "`backtest`, 100 rounds": (
        "sets",
        100,
        lambda n: partial(mr.backtest, _cover(n), _random(100, n)),
    ),
    "a run's `to_frame`": ("rounds", 1000, lambda n: _run(n).to_frame),
    "a run's `plot`": ("rounds", 1000, lambda n: _drawn(_run(n).plot)),
    "`learner`, 20 rounds": ("hundred sets", 1, lambda k: partial(_learner, k)),
    "`Learner.save`": ("hundred sets", 1, lambda k: partial(_learner(k).save, f"state{k}")),
    "`Learner.load`": (
        "hundred sets",
        1,
        lambda k: partial(
            mr.Learner.load, _written(f"state{k}", _learner(k).save), _cover(100 * k)
        ),
    ),
    "`Lottery.draw`": ("thousand sets", 1, lambda k: partial(_lottery(k)[0].draw, "seed")),
    "`Lottery.save`": ("thousand sets", 1, lambda k: partial(_lottery(k)[0].save, "lottery")),
    "`Lottery.load`": (
        "thousand sets",
        1,
        lambda k: partial(mr.Lottery.load, _written("lottery", _lottery(k)[0].save)),
    ),
    "`Lottery.verify`": ("thousand sets", 1, lambda k: partial(mr.Lottery.verify, *_lottery(k))),
    "`Lottery.to_frame`": ("thousand sets", 1, lambda k: _lottery(k)[0].to_frame),
    "`Lottery.plot`": ("thousand sets", 1, lambda k: _drawn(_lottery(k)[0].plot)),
    "`Lottery.tickets`": ("tickets", 1000, lambda n: partial(_lottery(1)[0].tickets, n)),
    "`Lottery.schedule`": ("days", 300, lambda n: partial(_lottery(1)[0].schedule, n)),
    "`Relaxation`": ("sets", 1000, partial(_in_cvxpy, mr.Relaxation, nonneg=True)),
    "`minimize`": ("sets", 50, lambda n: partial(_cover(n).relaxation.minimize, _random(n))),
    "`project`": ("sets", 1000, lambda n: partial(_cover(n).relaxation.project, _random(n) - 1.9)),
    "`contains`": ("sets", 1000, lambda n: partial(_cover(n).relaxation.contains, np.ones(n))),
    "`Model.from_cvxpy`": ("sets", 1000, partial(_in_cvxpy, mr.Model.from_cvxpy, boolean=True)),
    "`Model.from_pulp`": ("sets", 300, lambda n: partial(mr.Model.from_pulp, _in_pulp(n))),
    "`read`, OR-Library": ("sets", 2000, lambda n: partial(mr.read, _cover_file(_cover(n)))),
    "`read`, MPS": (
        "sets",
        300,
        lambda n: partial(mr.read, _written("cover.mps", _in_pulp(n).writeMPS)),
    ),
    "`check_oracle`": ("sets", 20, lambda n: partial(mr.check_oracle, _cover(n), "greedy")),
    "`check_learner`": ("sets", 100, lambda n: partial(mr.check_learner, "auto", _cover(n))),
    "`Problem`": (
        "coordinates",
        10_000,
        lambda n: _asked(partial(mr.Problem, mr.Oracle(np.ones_like), n=n)),
    ),
    "`SetCover`": ("sets", 2000, lambda n: _asked(mr.SetCover, _cover(n).matrix)),
    "`SetPacking`": ("sets", 2000, lambda n: _asked(mr.SetPacking, _cover(n).matrix)),
    "`Knapsack`": ("items", 1000, lambda n: _asked(mr.Knapsack, _random(n)[::-1], n / 4)),
    "`Experts`": ("experts", 10_000, lambda n: _asked(mr.Experts, n)),
    "`Assignment`": ("cells", 10_000, lambda n: _asked(mr.Assignment, round(n**0.5))),
    "`LinearProgram`": ("coordinates", 1000, _simplex),
    "`VertexCover`": ("edges", 1500, lambda n: _asked(mr.VertexCover, _graph(n))),
    "`DominatingSet`": ("edges", 1500, lambda n: _asked(mr.DominatingSet, _graph(n))),
    "`Matching`": ("edges", 150, lambda n: _asked(mr.Matching, _graph(n))),
    "`SpanningTree`": ("edges", 1500, lambda n: _asked(mr.SpanningTree, _graph(n))),
    "`ShortestPath`": ("edges", 1500, lambda n: _asked(mr.ShortestPath, _graph(n), 0, n // 6)),
    "`MaxCut`": ("edges", 300, lambda n: _asked(mr.MaxCut, _graph(n))),
    "`MetricLabeling`": ("edges", 30, lambda n: _asked(mr.MetricLabeling, _graph(n), 3)),
    "`SearchTree`": ("keys", 30, lambda n: _asked(mr.SearchTree, n)),
}


def _rounding(command: str, n: int) -> tuple[list[str], Work]:
    cover, x = _covers.regular_cover(n, SEED)
    words = [command, _cover_file(cover), "--point", _table("x.csv", x[None]), "--json"]
    if command == "round":
        return [*words, "--out", "out.json"], partial(mr.metaround, x.round(4), cover)
    return [*words, "--time-limit", "0.2"], partial(mr.compare, x.round(4), cover, time_limit=0.2)


def _panel(people: int) -> tuple[list[str], Work]:
    table, quotas = _people(people)
    table.to_csv("people.csv", index_label="name")
    rows = [(f, value, *ends) for f, values in quotas.items() for value, ends in values.items()]
    pd.DataFrame(rows, columns=["feature", "value", "min", "max"]).to_csv("q.csv", index=False)
    return ["fair", "people.csv", "--quotas", "q.csv", "--size", "24"], _fair(people)


def _saved(command: str, k: int) -> tuple[list[str], Work]:
    lottery, cover = _lottery(k)
    words = [command, _written("lottery", lottery.save)]
    if command == "draw":
        return [*words, "--seed", "seed"], partial(lottery.draw, "seed")
    return [*words, _cover_file(cover)], partial(lottery.verify, cover)


def _replay(command: str, rounds: int) -> tuple[list[str], Work]:
    cover, losses = _cover(100), _random(rounds, 100)
    files = _cover_file(cover), _table("losses.csv", losses)
    if command == "backtest":
        return [command, *files], lambda: mr.backtest(cover, losses).best_cost
    words = [command, files[0], "state", "--history", files[1]]
    return words, partial(mr.backtest, cover, losses)


def _daily(command: str, sets: int) -> tuple[list[str], Work]:
    from click.testing import CliRunner

    from metaround.cli import main

    cover, losses = _cover(sets), _random(5, sets)
    start = ["start", _cover_file(cover), "state", "--history", _table("losses.csv", losses)]
    CliRunner().invoke(main, start, catch_exceptions=False)
    extra = [_table("today.csv", losses[:1])] if command == "update" else []
    return [command, "state", *extra], partial(mr.backtest, cover, losses[:1])


# As above, with the command's words, and its work on inputs that are already in memory.
COMMANDS: dict[str, tuple[str, int, Callable[[int], tuple[list[str], Work]]]] = {
    "round": ("coordinates", 50, partial(_rounding, "round")),
    "compare": ("coordinates", 10, partial(_rounding, "compare")),
    "fair": ("people", 200, _panel),
    "draw": ("thousand sets", 1, partial(_saved, "draw")),
    "verify": ("thousand sets", 1, partial(_saved, "verify")),
    "backtest": ("rounds", 200, partial(_replay, "backtest")),
    "start": ("rounds", 200, partial(_replay, "start")),
    "next": ("sets", 100, partial(_daily, "next")),
    "update": ("sets", 100, partial(_daily, "update")),
}
