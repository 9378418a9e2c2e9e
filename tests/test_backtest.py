import json
import tracemalloc
from itertools import product

import cvxpy as cp
import joblib
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from matplotlib.figure import Figure

import metaround as mr
from benchmarks._streams import independent, random_cover
from metaround.cli import main

SETS = {"a": "xz", "b": "xy", "c": "yz"}
RING, BITS = nx.cycle_graph(5), cp.Variable(3, boolean=True)
SHIPPED = [
    lambda: mr.Assignment(3),
    lambda: mr.DominatingSet(RING),
    lambda: mr.Experts(3),
    lambda: mr.Knapsack([3, 4, 5, 6], 10),
    lambda: mr.LinearProgram(mr.Matching(RING).relaxation),
    lambda: mr.Matching(RING),
    lambda: mr.MaxCut(RING),
    lambda: mr.MetricLabeling(nx.path_graph(2), 2),
    lambda: mr.Model.from_cvxpy(BITS, [2 * cp.sum(BITS) >= 3]),
    lambda: mr.Model.from_cvxpy(BITS, [cp.norm(BITS) <= 1.2], sense="max"),
    lambda: mr.Quotas(pd.DataFrame({"age": list("ooyy")}), 2, {"age": {"o": (1, 2), "y": (0, 1)}}),
    lambda: mr.SearchTree(4),
    lambda: mr.SetCover(SETS),
    lambda: mr.SetPacking(SETS),
    lambda: mr.ShortestPath(RING, 0, 2),
    lambda: mr.SpanningTree(RING),
    lambda: mr.VertexCover(RING),
]


def test_the_accounts_agree_with_the_decisions_and_brute_force():
    cover, losses = random_cover(5, 9, 0.4), independent(9, 700)
    run = mr.backtest(cover, losses, "metarounded")
    decisions = run.decisions.toarray()
    assert run.costs == pytest.approx((decisions * losses).sum(axis=1))
    assert run.switches == (decisions[1:] != decisions[:-1]).any(axis=1).sum()
    best = min(losses.sum(axis=0) @ c for c in product([0, 1], repeat=9) if cover.is_solution(c))
    assert run.best_is_exact and run.best_cost == pytest.approx(best)
    assert run.regret(2) == pytest.approx(run.cost - 2 * best)


def test_gains_stay_positive():
    run = mr.backtest(mr.Experts(2, sense="max"), [[0, 1], [0, 1], [3, 0]], "leader")
    assert (run.costs.tolist(), run.best_cost, run.regret(), run.regret(0.5)) == (
        [0, 1, 0],
        3,
        2,
        0.5,
    )


def test_without_an_exact_oracle_the_optimum_is_bracketed(triangle):
    greedy = mr.Problem(triangle.oracle("greedy"), triangle.relaxation)
    run = mr.backtest(greedy, np.ones((10, 3)), "leader")
    assert (run.best_is_exact, run.best_bound, run.best_cost) == (False, pytest.approx(15), 20)
    assert run.regret_bounds() == pytest.approx((0, 5))
    assert "not proven" in repr(run)


def test_an_exact_oracle_that_runs_out_of_time_proves_nothing():
    run = mr.backtest(
        random_cover(150, 400, 0.05), np.ones((2, 400)), "leader", hindsight_time=0.05
    )
    assert not run.best_is_exact and 0 < run.best_bound < run.best_cost


def test_every_form_of_a_table_gives_the_same_run(tmp_path):
    cover, losses = mr.SetCover(SETS), independent(3, 30)
    frame = pd.DataFrame(losses, pd.date_range("2024-01-01", periods=30, name="date"), list("abc"))
    shuffled = frame.iloc[::-1, ::-1]
    shuffled.to_csv(tmp_path / "losses.csv")
    forms = [
        *(losses.tolist(), np.asfortranarray(losses), iter(losses), frame, shuffled),
        *(shuffled.reset_index(), pd.read_csv(tmp_path / "losses.csv"), tmp_path / "losses.csv"),
        *(frame.iloc[:, ::-1].to_dict("list"), frame.iloc[:, ::-1].to_dict("records")),
        *(pd.read_csv(tmp_path / "losses.csv", index_col="date"), shuffled.to_period("D")),
        shuffled.set_axis(shuffled.index.date),
        shuffled.set_axis(shuffled.index.strftime("%d.%m.%Y").rename(None)),
        shuffled.assign(date=shuffled.index.strftime("%Y%m%d").astype(int)),
        frame.set_axis([f"run {30 - t}" for t in range(30)]),
    ]
    expected = mr.backtest(cover, losses).costs
    for form in forms:
        assert mr.backtest(cover, form).costs == pytest.approx(expected)
    assert mr.backtest(cover, frame, rounds=7).to_frame().index.equals(frame.index[:7])


@pytest.mark.parametrize(
    ("losses", "words"),
    [
        ([[1, 1, 1], [1, np.nan, 1]], "Round 2: the loss is nan at 'b'; the value is missing"),
        (np.ma.masked_equal([[1, 1, 2]], 2), "'c'; the value is missing"),
        ([[1, 1, -1]], "Round 1.*'c'.*no negative"),
        ([[1, 1]], "3 columns"),
        ([[1, 1, 1], [1, 1]], "numbers"),
        ([], "no rounds"),
        (pd.DataFrame({"a": [1], "b": [1]}), "no value for 'c'"),
        (pd.DataFrame({"a": [1], "b": [1], "c": [1], "d": [1]}), "'d'"),
        (pd.DataFrame(1, ["2024-01-31", "31 Jan 2024"], list("abc")), "two rows for the date"),
        (pd.DataFrame(1, ["2024-01-31", None], list("abc")), "Row 2.*date is missing"),
        (pd.DataFrame(1, pd.to_datetime(["2024-01-31", None]), list("abc")), "Row 2.*no date"),
        (iter([[1, 1, 1], [1, 1]]), "Round 2"),
        (lambda t, last: [1, 1, 1], "rounds="),
        (3, "must be a table"),
    ],
)
def test_bad_losses_are_named(losses, words):
    with pytest.raises(mr.MetaroundError, match=words):
        mr.backtest(mr.SetCover(SETS), losses)


def test_bad_options_are_named(triangle):
    with pytest.raises(mr.MetaroundError, match="n_jobs is 0"):
        mr.backtest(triangle, np.ones((1, 3)), n_jobs=0)
    run = mr.backtest(triangle, np.ones((1, 3)), "leader")
    for alpha in (run.alpha, np.nan):
        with pytest.raises(mr.MetaroundError, match=f"alpha is {alpha}"):
            run.regret(alpha)


def test_hindsight_keeps_negative_totals_from_an_oracle_that_takes_none():
    def cheapest(loss):
        assert loss.min() >= 0
        return np.eye(2)[loss.argmin()]

    problem = mr.Problem(mr.Oracle(cheapest, 1), n=2)
    run = mr.backtest(problem, [[-1, -2]], lambda *_: mr.learner(mr.Experts(2), "leader"))
    assert not run.best_is_exact and run.best_bound <= -2


class Grudge:
    """Charges whatever was chosen most so far."""

    def __init__(self):
        self.counts = np.zeros(3)

    def __call__(self, t, last):
        assert (last is None) == (t == 0) and self.counts.sum() == max(t - 1, 0)
        self.counts += 0 if last is None else last
        return 1.0 * (self.counts == self.counts.max())


def test_each_run_meets_its_own_adversary():
    runs = mr.backtest(mr.Experts(3), Grudge(), ["leader", "auto"], seed=[0, 1], rounds=100)
    alone = mr.backtest(mr.Experts(3), Grudge(), "auto", seed=1, rounds=100)
    assert np.array_equal(runs["auto"][1].costs, alone.costs)
    assert runs["auto"][1].best_cost == alone.best_cost


def test_a_stream_is_not_kept():
    def peak(rounds):
        rng = np.random.default_rng(0)
        tracemalloc.start()
        stream = (rng.random(2000) for _ in range(rounds))
        run = mr.backtest(mr.Experts(2000), stream, "last", keep_decisions=False)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        with pytest.raises(mr.MetaroundError, match="not kept"):
            _ = run.decisions
        return size

    assert peak(4000) - peak(1000) < 3000 * 2000 * 8 / 10


def test_workers_give_the_serial_results_for_every_problem_and_oracle(cluster):
    problems = [make() for make in SHIPPED]
    assert {type(problem).__name__ for problem in problems} == {
        name
        for name in mr.__all__
        if isinstance(kind := getattr(mr, name), type) and issubclass(kind, mr.Problem)
    } - {"Problem"}

    def results(n_jobs):
        return [
            (run.learner, run.oracle, run.decisions.toarray().tolist(), run.oracle_calls)
            for problem in problems
            for oracle in problem.oracles
            for run in mr.backtest(
                problem,
                np.random.default_rng(0).integers(3, size=(3, problem.n)),
                ["auto", "fll:heuristic=true"],
                oracle=oracle,
                n_jobs=n_jobs,
            )
        ]

    serial = results(None)  # So the problems that travel hold used solvers.
    with joblib.parallel_config("threading"):
        assert results(2) == serial
    with joblib.parallel_config("dask"):
        assert results(2) == serial


def test_summaries_plots_and_notebooks():
    label = "<b>$\\x$</b>"
    runs = mr.backtest(
        mr.Experts(3), independent(3, 40), {label: "auto", "_rule": "last"}, seed=range(3)
    )
    frame, costs = runs.to_frame(), [run.cost for run in runs[label]]
    assert frame.loc[label, ["cost", "cost_std"]].tolist() == pytest.approx(
        [np.mean(costs), np.std(costs, ddof=1)]
    )
    assert "<b>" not in runs._repr_html_() and "&lt;b&gt;" in runs._repr_html_()
    ax = Figure().subplots()
    assert runs.plot(ax) is ax
    ax.figure.draw_without_rendering()
    assert [text.get_text() for text in ax.get_legend().get_texts()][:2] == [label, "_rule"]
    assert ax.lines[0].get_ydata()[-1] == pytest.approx(np.mean(costs) / 40)


def test_one_run_as_a_table_a_plot_and_a_notebook_cell():
    run = mr.backtest(mr.Experts(["bus", "train"]), [[3, 1], [3, 2]], "leader")
    assert run.to_frame().to_dict("list") == {
        "cost": [3, 2],
        "total": [3, 5],
        "decision": ["bus", "train"],
    }
    mean, best = run.plot(Figure().subplots()).lines
    assert (list(mean.get_ydata()), best.get_ydata()[0]) == ([3, 2.5], 1.5)
    assert "<td>leader</td><td>5</td><td>2</td>" in run._repr_html_()


@pytest.fixture
def command(tmp_path):
    (tmp_path / "sets.csv").write_text("set,item\na,x\na,z\nb,x\nb,y\nc,y\nc,z\n")

    def invoke(losses, *options):
        (tmp_path / "losses.csv").write_text(losses)
        paths = [str(tmp_path / name) for name in ("sets.csv", "losses.csv")]
        return CliRunner().invoke(main, ["backtest", *paths, *map(str, options)])

    return invoke


def test_the_command_prints_and_saves(command, tmp_path):
    losses = "c,a,b\n1,2,3\n1,2,3\n"
    result = json.loads(command(losses, "--json", "--learner", "leader").stdout)
    assert (result["best_cost"], result["best_solution"]) == (6, {"a": 1, "c": 1})
    assert result["regret"] == result["cost"] - 6 and result["costs"][1] == 3
    several = ("--learner", "auto", "--learner", "metarounded:lazy=true,eps=0.1", "--seeds", 2)
    assert len(command(losses, *several, "--csv").stdout.splitlines()) == 3
    shown = command(losses, *several, "--out", tmp_path / "r.csv", "--plot", tmp_path / "p.png")
    assert "has cost 6." in shown.stdout
    assert len(pd.read_csv(tmp_path / "r.csv")) == 8
    assert (tmp_path / "p.png").read_bytes().startswith(b"\x89PNG")
    assert "is an input" in command(losses, "--out", tmp_path / "losses.csv").stderr


def test_the_stream_cases(cases, command, tmp_path):
    refused = command(cases["stream-empty-cell"]["input"]["losses_csv"])
    assert refused.exit_code == 1
    assert all(words in refused.stderr for words in ("line 3", "'b'", "missing"))

    case, runs = cases["stream-no-look-ahead"], []
    cover = mr.SetCover(case["input"]["A"], names="abc")
    for prefix in ("", "other_"):
        (tmp_path / "table.csv").write_text(case["input"][f"{prefix}losses_csv"])
        runs.append(run := mr.backtest(cover, tmp_path / "table.csv", seed=case["input"]["seed"]))
        best, table = case["expected"][f"{prefix}best_fixed"], pd.read_csv(tmp_path / "table.csv")
        assert run.best_solution.tolist() == best["solution"]
        assert run.best_cost == pytest.approx(best["loss"], abs=1e-9)
        assert run.costs == pytest.approx((run.decisions.toarray() * table.to_numpy()).sum(axis=1))
    assert (runs[0].decisions != runs[1].decisions).nnz == 0
