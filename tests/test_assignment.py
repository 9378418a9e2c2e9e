"""The assignment problem, its decomposition and its files."""

import pickle
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import metaround as mr


def all_assignments(allowed, capacity, optional):
    m, n = allowed.shape
    every = np.eye(n + 1)[list(product(range(n + optional), repeat=m))][:, :, :n]
    return every[(every <= allowed).all(axis=(1, 2)) & (every.sum(axis=1) <= capacity).all(axis=1)]


@pytest.mark.parametrize("seed", range(80))
def test_against_brute_force(seed):
    rng = np.random.default_rng(seed)
    m, n = map(int, rng.integers(1, 5, 2))
    allowed, capacity, optional = rng.random((m, n)) < 0.8, rng.integers(0, 4, n), seed % 3 == 0
    every = all_assignments(allowed, capacity, optional)
    options = {"capacity": capacity, "forbidden": ~allowed, "optional": optional}
    if not len(every):
        most = all_assignments(allowed, capacity, True).sum(axis=(1, 2)).max()
        with pytest.raises(mr.InfeasibleError, match=f"At most {most:.0f} of"):
            mr.Assignment(m, n, **options)
        return
    problem = pickle.loads(pickle.dumps(mr.Assignment(m, n, **options)))
    loss = rng.normal(size=m * n)
    assert problem.oracle()(loss) @ loss == pytest.approx((every.reshape(-1, m * n) @ loss).min())
    x = np.tensordot(rng.dirichlet(np.full(len(every), 0.3)), every, 1)
    for method in ("lp", "auto"):
        lottery = mr.metaround(x, problem, method=method)
        assert np.abs(lottery.mean - x).max() <= 1e-9
        assert len(lottery.weights) <= m * n + 1
        lottery.verify(problem)
    assert lottery.oracle_calls == 0


@given(st.integers(2, 40), st.sampled_from([3, 4, 6, 9, 12]))
def test_rounded_matrices(n, decimals):
    rng = np.random.default_rng(n)
    x = sum(w * np.eye(n)[rng.permutation(n)] for w in rng.dirichlet(np.full(n, 20.0)))
    typed = x.round(decimals)
    lottery = mr.metaround(typed, mr.Assignment(n))
    assert np.abs(lottery.mean - typed).max() <= max(0.5 * 10.0**-decimals, 1e-6) + 1e-9
    assert not lottery.mean[typed == 0].any()
    assert lottery.oracle_calls == 0


@pytest.mark.parametrize("name", ["assignment-rounding-residue", "assignment-separate-blocks"])
def test_known_matrices(cases, name):
    x, expected = np.array(cases[name]["input"]["X"]), cases[name]["expected"]
    lottery = mr.metaround(x, mr.Assignment(len(x)), mode="exact")
    assert np.abs(lottery.mean - x).max() <= expected["tolerance"]
    assert len(lottery.weights) <= expected["max_solutions"]
    assert not lottery.mean[x == 0].any()
    lottery.verify(mr.Assignment(len(x)))


def test_hall_violator_is_named(cases):
    case = cases["assignment-no-full-matching"]["input"]
    said = r"No full assignment.*'w1', 'w2', 'w3' can go only to 'mon', 'tue'.*At most 3"
    with pytest.raises(mr.InfeasibleError, match=said):
        mr.Assignment(case["allowed"], case["days"])


def test_time_limit_cuts_a_large_decomposition_short():
    x = np.random.default_rng(0).dirichlet(np.ones(100), 600)
    lottery = mr.metaround(x, mr.Assignment(600, 100, capacity=20), time_limit=0)
    assert lottery.stopped == "time_limit"
    assert (lottery.draw(0).sum(axis=1) == 1).all()


def test_costs_in_every_form():
    frame = pd.DataFrame([[1, 5], [2, np.nan]], ["ann", "bob"], ["mon", "tue"])
    priced = {("ann", "mon"): 1, ("ann", "tue"): 5, ("bob", "mon"): 2}
    by_name = mr.Assignment(frame.index, frame.columns, forbidden=[("bob", "tue")], cost=priced)
    for problem in (mr.Assignment(frame), by_name):
        assert [*problem.chosen(problem.oracle()(problem.cost))] == [("ann", "tue"), ("bob", "mon")]


def test_own_costs_are_a_burden():
    lottery = mr.fair(mr.Assignment([[1, 3, 9], [1, 3, 9]]), shares="people")
    assert lottery.chances == pytest.approx([2, 2])


@pytest.mark.parametrize(
    "text",
    [
        "person,place,cost\nann,mon,1\nann,tue,5\nbob,mon,2\n",
        "Cost;Day;Worker\n1;mon;ann\n5,0;tue;ann\n2;mon;bob\n",
        "person,place,Cost (EUR)\nann,mon,1\nann,tue,5\nbob,mon,2\n",
        ",mon,tue\nann,1,5\nbob,2,\n",
        "mon,tue,person\n1,5,ann\n2,,bob\n",
        "person,mon,tue,why\nann,1,5,\nbob,2,,away on Tuesdays\n",
        "person,place,note,cost\nann,mon,ok,1\nann,tue,,5\nbob,mon,,2\n",
    ],
)
def test_tables(text, tmp_path):
    (tmp_path / "a.csv").write_text(text)
    problem = mr.read(tmp_path / "a.csv", "assignment")
    assert problem.coordinates.labels == ["ann-mon", "ann-tue", "bob-mon", "bob-tue"]
    assert (list(problem.cost), problem.allowed[1, 1]) == ([1, 5, 2, 0], False)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "ann,mon\nbob,tue\n", "Make the first line"),
        ("a.csv", "ann,mon,1\nbob,tue,2\n", "Make the first line"),
        ("a.csv", "person,place\nann,mon\nann,mon\n", "line 3.*repeated"),
        ("a.soi", "# NUMBER ALTERNATIVES: 2\n# NUMBER VOTERS: 3\n2: 1,2\n", "cut off"),
        ("a.csv", "person,place\nann,mon\nANN,tue\n", "line 3.*'ANN'"),
        ("a.csv", "person,mon,tue,Total\nann,1,2,3\n", "'Total' looks like totals"),
        ("a.csv", "person,mon,tue\nann,1,0\nbob,1,1\n", "could be costs, or say who"),
        ("a.csv", "student,project,preference\nann,a,1\nann,b,2\n", "add cost or gain"),
        ("a.csv", "ann,1,5,3\nbob,2,4,6\n", "a header or the first person"),
        ("a.csv", "place,cost\nmon,1\ntue,2\n", "Make the first line"),
        ("a.csv", ",a,b,c\nann,1,2,3\nTotal,1,2,3\n", "line 3.*totals"),
        ("a.soi", "# NUMBER ALTERNATIVES: 2\n1: 1,3\n", "line 2"),
        ("a.soi", "# NUMBER ALTERNATIVES: 1000000000\n1: 1\n", "limit"),
        ("a.soi", "# NUMBER ALTERNATIVES: 2\n1000000000: 1\n", "limit"),
        ("a.csv", "person,mon,tue,wed\nann,x,,\nbob,,x,\n", "line 2: 'x'"),
    ],
)
def test_bad_files(name, text, cause, tmp_path):
    (tmp_path / name).write_text(text)
    with pytest.raises(mr.MetaroundError, match=cause):
        mr.read(tmp_path / name, "assignment" if name == "a.csv" else None)


def test_placing_nobody_is_not_offered_as_fair():
    with pytest.raises(mr.MetaroundError, match="placing nobody"):
        mr.fair(mr.Assignment([[1, 2], [1, 3]], optional=True), shares="people")


def test_pairs_are_recognised_in_any_order_and_in_a_workbook(tmp_path):
    pairs = pd.DataFrame({"gain": [1, 5], "Day": ["mon", "tue"], "Person": ["ann", "ann"]})
    pairs.to_csv(tmp_path / "a.csv", index=False)
    pairs.to_excel(tmp_path / "a.xlsx", index=False)
    for name in ("a.csv", "a.xlsx"):
        problem = mr.read(tmp_path / name)
        assert problem.chosen(problem.oracle()(-problem.cost)) == {("ann", "tue"): 1}


def test_voters_left_without_a_place_are_mentioned(tmp_path, caplog):
    (tmp_path / "a.soc").write_text("# NUMBER ALTERNATIVES: 1\n2: 1\n")
    with caplog.at_level("INFO", "metaround"):
        assert (
            not mr.read(tmp_path / "a.soc", capacity=2).optional and "go without" not in caplog.text
        )
        assert mr.read(tmp_path / "a.soc").optional and "some go without" in caplog.text


def test_preflib_ties_and_counts(tmp_path):
    (tmp_path / "a.toi").write_text("# NUMBER ALTERNATIVES: 3\n2: 3, {1, 2}\n1: 2\n")
    problem = mr.read(tmp_path / "a.toi")
    assert list(problem.cost) == [1, 1, 2, 1, 1, 2, 0, 2, 0]
    assert list(mr.fair(problem, shares="people").flat_chances) == pytest.approx([1.5, 1.5, 2])


def test_every_student_gets_a_ranked_project(data):
    problem = mr.read(data / "fairness" / "00038-00000007.soi")
    lottery = mr.fair(problem, shares="people")
    assert ((lottery.draw(0) * problem.allowed).sum(axis=1) == 1).all()
    by_oracle = mr.fair(problem, shares="people", oracle="exact")
    assert lottery.flat_chances == pytest.approx(by_oracle.flat_chances, abs=1e-6)
