"""Maximin and leximin lotteries, against linear programs over every solution."""

import json
import pickle
from io import StringIO
from itertools import combinations, product
from pathlib import Path

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.optimize import linprog

import metaround as mr
from benchmarks.fair import FOUR, generated
from metaround.cli import main

EXAMPLES = Path(__file__).parent.parent / "examples"


def leximin(gets):
    """The leximin amounts over the rows of `gets`. Each person is tried alone; no duals."""
    k, people = gets.shape
    floors = {}

    def most(rising, held):
        rows = np.column_stack([-gets.T, [i in rising for i in range(people)]])
        limits = [-held.get(i, 0.0) + 1e-10 * (i in held) for i in range(people)]
        bounds = [(0, None)] * k + [(None, None)]
        return -linprog([0] * k + [-1], rows, limits, [[1] * k + [0]], [1], bounds).fun

    while free := set(range(people)) - set(floors):
        level = most(free, floors)
        held = {i: floors | dict.fromkeys(free - {i}, level) for i in free}
        floors |= {i: level for i in free if most({i}, held[i]) <= level + 1e-7}
    return np.array([floors[i] for i in range(people)])


def listed(solutions, **declared):
    oracle = mr.Oracle(lambda loss: solutions[(solutions @ loss).argmin()], signed=True, **declared)
    return mr.Problem(oracle, n=solutions.shape[1])


@pytest.mark.parametrize("seed", range(45))
def test_any_solutions_and_shares(seed):
    rng = np.random.default_rng(seed)
    solutions = (rng.random((int(rng.integers(1, 25)), 7)) < 0.25).astype(float)
    shares = [None, rng.integers(0, 3, (5, 7)) // 2, rng.integers(-2, 9, (6, 7))][seed % 3]
    gets, sign = solutions if shares is None else solutions @ shares.T, (-1) ** (seed % 2)
    problem, options = listed(solutions, ratio=1), {"shares": shares, "burden": sign < 0}
    best, lottery = sign * leximin(sign * gets), mr.fair(problem, **options)
    assert lottery.chances == pytest.approx(best, abs=1e-6)
    assert lottery.fairness.proven
    if seed % 3 < 2:
        assert lottery.unreachable == list(np.flatnonzero(~gets.any(axis=0)) + 1)
    worst = mr.fair(problem, "maximin", **options).worst_chance
    assert worst == pytest.approx(lottery.worst_chance, abs=1e-7)


@pytest.mark.parametrize("seed", range(45))
def test_panels(seed):
    rng = np.random.default_rng(seed)
    people, size = pd.DataFrame(rng.integers(0, 2, (9, seed % 5 + 1))), int(rng.integers(2, 6))
    ends = {f: int(rng.integers(1, size)) + np.array([0, rng.random() < 0.3]) for f in people}
    every = np.array([np.isin(range(9), chosen) for chosen in combinations(range(9), size)])
    counts, (low, high) = every @ people.to_numpy(), np.array([*ends.values()]).T
    every = every[((low <= counts) & (counts <= high)).all(axis=1)].astype(float)
    quotas = {f: {1: pair} for f, pair in ends.items()}
    if not len(every):
        with pytest.raises(mr.MetaroundError):
            mr.Quotas(people, size, quotas)
        return
    problem = pickle.loads(pickle.dumps(mr.Quotas(people, size, quotas)))
    lottery, best = mr.fair(problem), leximin(every)
    assert lottery.flat_chances == pytest.approx(best, abs=1e-6)
    assert lottery.unreachable == list(np.flatnonzero(~every.any(axis=0)))
    assert mr.fair(problem, "maximin").worst_chance == pytest.approx(best[best > 1e-6].min())
    assert mr.fair(problem, burden=True).flat_chances == pytest.approx(-leximin(-every), abs=1e-6)
    x = rng.dirichlet(np.ones(len(every))) @ every
    exact = mr.metaround(x, problem)
    assert np.abs(exact.mean - x).max() <= 1e-9
    for each in (lottery, exact):
        assert len(each.weights) <= 10
        each.verify(problem)


def test_many_people_share_few_coordinates():
    rng = np.random.default_rng(0)
    solutions, shares = rng.integers(0, 2, (12, 4)).astype(float), rng.integers(0, 4, (14, 4))
    lottery = mr.fair(listed(solutions, ratio=1), shares=shares)
    assert lottery.chances == pytest.approx(leximin(solutions @ shares.T), abs=1e-6)


def test_merging_people_changes_nothing():
    problem = mr.Quotas(*generated(60, 10, FOUR, 0, seed=1))
    merged, each = mr.fair(problem), mr.fair(problem, oracle="exact")
    assert merged.flat_chances == pytest.approx(each.flat_chances, abs=1e-6)
    assert mr.fair(problem).sha256 == merged.sha256


@pytest.mark.parametrize(("n", "k"), [(1, 1), (5, 5), (40, 39), (3000, 70)])
def test_k_of_n_with_given_chances(n, k):
    problem = mr.Quotas(n, k)
    x = problem.relaxation.project(np.random.default_rng(n).random(n) * 3 * k / n)
    lottery = mr.metaround(x, problem)
    assert np.abs(lottery.mean - x).max() <= 1e-9 + lottery.moved
    assert (lottery.solutions.sum(axis=1) == k).all()
    assert lottery.solutions.max() == 1
    assert len(lottery.weights) <= n + 1
    assert lottery.oracle_calls == 0


def test_one_per_household():
    homes = dict(zip("abcde", ["1 High St"] * 3 + ["", ""], strict=True))
    problem = mr.Quotas({name: {"home": home} for name, home in homes.items()}, 3, one_per="home")
    assert mr.fair(problem).flat_chances == pytest.approx([1 / 3, 1 / 3, 1 / 3, 1, 1])


def panel_of(case, folder):
    for name in ("people", "quotas"):
        (folder / f"{name}.csv").write_text(case[f"{name}_csv"])
    return mr.read(folder / "people.csv", quotas=folder / "quotas.csv", size=case["panel_size"])


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("quotas-minimums-exceed-size", r"minimums of 'region' add up to 6.*panel size 5"),
        ("quotas-features-clash", r"No panel.*(tenure = rents from 2 to 1|younger from 3 to 2)\.$"),
    ],
)
def test_clashing_quotas(cases, name, said, tmp_path):
    with pytest.raises(mr.InfeasibleError, match=said):
        panel_of(cases[name]["input"], tmp_path)


def test_leximin_goes_beyond_maximin(cases, tmp_path):
    case = cases["quotas-leximin-beyond-maximin"]
    people, quotas = (
        pd.read_csv(StringIO(case["input"][f"{k}_csv"])) for k in ("people", "quotas")
    )
    for problem in (
        panel_of(case["input"], tmp_path),
        mr.Quotas(people.set_index("id"), 4, quotas),
    ):
        assert mr.fair(problem).chances == pytest.approx(case["expected"]["probabilities"])


def test_chances_in_proportion_to_size(cases):
    case = cases["quotas-inclusion-above-one"]
    problem = mr.Quotas(case["input"]["units"], case["input"]["sample_size"])
    with pytest.raises(mr.MetaroundError, match=r"'u1' comes to 1\.4.*cannot exceed 1"):
        mr.metaround(case["input"]["x"], problem)
    capped = mr.fair(problem, shares=np.diag(1 / np.array(case["input"]["sizes"])))
    assert capped.flat_mean == pytest.approx(
        case["expected"]["probabilities_if_capping_is_asked_for"]
    )


def test_fair_to_pairs(cases):
    expected = cases["quotas-rota-every-pair"]["expected"]
    c, pairs = cp.Variable(15, boolean=True), list(combinations(range(5), 2))
    serves = np.array([[person in pair for pair in pairs] for person in range(5)])
    lottery = mr.fair(mr.Model.from_cvxpy(c, [cp.sum(c[5:]) == 1, c[:5] == serves @ c[5:]]))
    assert lottery.chances == pytest.approx(
        [expected["each_person"]] * 5 + [expected["each_pair"]] * 10
    )
    assert len(lottery.weights) == expected["solutions"]
    assert "not about who is drawn together" in mr.fair(mr.Quotas(5, 2))._repr_html_()


def test_kidney_chains(cases):
    case = cases["graph-kidney-chain-start"]
    pairs, arcs = case["input"]["pairs"], case["input"]["arcs"]
    walks = [[*first, last[1]] for first, last in product(arcs, arcs) if first[1] == last[0]]
    exchanges = [walk for walk in arcs + walks if walk[0] == "n1" or walk[0] == walk[-1]]
    c = cp.Variable(len(exchanges), boolean=True)
    uses = np.array([[name in each for each in exchanges] for name in [*pairs, "n1"]])
    receives = {p: [k for k, each in enumerate(exchanges, 1) if p in each[1:]] for p in pairs}
    lottery = mr.fair(mr.Model.from_cvxpy(c, [uses @ c <= 1]), shares=receives)
    assert lottery.chances == pytest.approx(case["expected"]["probabilities"])
    assert lottery.unreachable == ["p4", "p5"]


def test_published_pools_admit_equal_chances(data):
    for name, size in (("example_small_20", 20), ("example_large_200", 200)):
        folder = data / "fairness" / name
        problem = mr.read(folder / "respondents.csv", quotas=folder / "categories.csv", size=size)
        assert mr.fair(problem).flat_chances == pytest.approx(0.1)


def test_unproven_results_say_so():
    def ctrl_c(progress):
        raise KeyboardInterrupt

    problem = listed(np.eye(4), ratio=1)
    runs = {
        "converged": mr.fair(listed(np.eye(4))),
        "time_limit": mr.fair(problem, time_limit=0),
        "interrupted": mr.fair(problem, callback=ctrl_c),
    }
    for stopped, lottery in runs.items():
        assert (lottery.stopped, lottery.fairness.proven) == (stopped, False)
        assert lottery.unreachable == []
        assert "not proven" in lottery._repr_html_()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"rule": "nash"}, "no rule"),
        ({"shares": np.ones((2, 4))}, "people × 3"),
        ({"shares": [[1, np.nan, 0]]}, "must be finite"),
        ({"shares": {"ann": ["x"]}}, "'x', which is not a coordinate"),
        ({"shares": "people"}, "no shares called"),
        ({"oracle": "greedy"}, "burden=True"),
        ({"time_limit": -1}, "time_limit"),
        ({"burden": "no"}, "True or False"),
        ({"shares": {"ann": [1], "bob": [2, "2"]}}, "'bob' name a coordinate twice"),
    ],
)
def test_bad_options(triangle, options, cause):
    with pytest.raises(mr.MetaroundError, match=cause):
        mr.fair(triangle, **options)


def test_people_may_name_an_edge_from_either_end():
    own = {u: [(u, v) for v in "abc" if v != u] for u in "abc"}
    lottery = mr.fair(mr.Matching([("a", "b"), ("b", "c"), ("a", "c")]), shares=own)
    assert lottery.chances == pytest.approx(dict.fromkeys("abc", 2 / 3))


@pytest.mark.parametrize("oracle", [None, "exact"])
def test_shares_of_very_different_sizes_are_weighed_rightly_or_refused(oracle):
    def chances(*rows):
        return mr.fair(mr.Quotas(3, 1), shares=rows, oracle=oracle).chances

    assert chances([1e8, 0, 0], [0, 1, 0], [0, 0, 1]) == pytest.approx([0.5] * 3, abs=1e-6)
    assert chances([1, 1e-30, 0], [0, 1, 0], [0, 0, 1]) == pytest.approx([1 / 3] * 3)
    with pytest.raises(mr.MetaroundError, match="Person '2' has a share of 1, too small"):
        chances([1e12, 0, 0], [0, 1, 0], [0, 0, 1])


def test_misspelt_value_is_refused(tmp_path):
    with pytest.raises(mr.MetaroundError, match=r"Nobody has sex = 'F'.*'f'"):
        mr.Quotas({"a": {"sex": "f"}, "b": {"sex": "m"}}, 1, {"sex": {"F": (0, 1)}})
    case = {"people_csv": "id,sex\na,F\nb,x\n", "quotas_csv": "feature,value,min,max\nSex,f,0,1\n"}
    with pytest.raises(mr.MetaroundError, match=r"line 3: 'Sex' is 'x'"):
        panel_of({**case, "panel_size": 1}, tmp_path)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Full name\nAnn Lee\nBob Ray\n", ["Ann Lee", "Bob Ray"]),
        ("Participant name\nAnn Lee\nBob Ray\n", ["Ann Lee", "Bob Ray"]),
        ("name,household id\nAnn,1\nBob,2\n", ["Ann", "Bob"]),
        ("household_id,name\n1,Ann\n1,Bob\n", ["Ann", "Bob"]),
        ("name,id\nAnn,007\nBob,NA\n", ["007", "NA"]),
        ("First name,Last name\nAnn,Lee\nAnn,Poe\n", [1, 2]),
    ],
)
def test_people_keep_their_names(text, names, tmp_path):
    (tmp_path / "people.csv").write_text(text)
    assert mr.read(tmp_path / "people.csv", size=1).names == names


@pytest.mark.parametrize("text", ["ann\nbob\n", "Ann Lee\nBob Ray\n", "ann,F,30\nbob,M,40\n"])
def test_the_first_person_is_never_taken_for_a_header(text, tmp_path):
    (tmp_path / "people.csv").write_text(text)
    with pytest.raises(mr.MetaroundError, match=r"line 1: .* a header or the first person"):
        mr.read(tmp_path / "people.csv", size=1)


def test_fair_command(tmp_path):
    def invoke(*words):
        return CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False).stdout

    problem = [EXAMPLES / "panel_people.csv", "--quotas", EXAMPLES / "panel_quotas.csv"]
    result = json.loads(invoke("fair", *problem, "--json", "--out", tmp_path / "l.json"))
    assert sum(result["chances"].values()) == pytest.approx(6)
    assert result["sha256"] in invoke("verify", tmp_path / "l.json", *problem)
    (tmp_path / "s.csv").write_text("person,coordinate\nx,ada\nx,Ben\ny,Cleo\n")
    assert "x," in invoke("fair", *problem, "--shares", tmp_path / "s.csv", "--csv")
