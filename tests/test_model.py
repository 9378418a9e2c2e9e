"""Own models: cvxpy, PuLP, conic relaxations, and what goes wrong with them."""

import pickle
from itertools import combinations, product

import cvxpy as cp
import numpy as np
import pulp
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import metaround as mr
from metaround.api.point import require_nonnegative
from metaround.online.registry import LEARNERS
from metaround.solvers import integer

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:pulp")

TRIANGLE = np.array([[1, 1, 0], [0, 1, 1], [1, 0, 1]])


def variable(lp, name, lower=0, upper=1, kind="Integer"):
    return getattr(lp, "add_variable", pulp.LpVariable)(name, lower, upper, kind)


def random_model(seed):
    """Four integers from −1 to 2 under three rows, with every solution listed."""
    rng = np.random.default_rng(seed)
    matrix, inside = rng.integers(-4, 6, (3, 4)), rng.integers(-1, 3, 4)
    sides = matrix @ inside + rng.random(3)
    x = cp.Variable(4, integer=True)
    points = np.array(list(product(range(-1, 3), repeat=4)))
    return x, [matrix @ x <= sides, x >= -1, x <= 2], points[(points @ matrix.T <= sides).all(1)]


@settings(max_examples=15)
@given(st.integers(0, 10**6))
def test_oracles_agree_with_brute_force(seed):
    x, constraints, solutions = random_model(seed)
    model = mr.Model.from_cvxpy(x, constraints)
    for name in model.oracles:
        mr.check_oracle(model, name, solutions=solutions, trials=4, seed=seed)


def test_the_mip_solver_finishes_what_branching_leaves(monkeypatch):
    monkeypatch.setattr(integer, "_NODES", 2)
    x, constraints, solutions = random_model(3)
    mr.check_oracle(mr.Model.from_cvxpy(x, constraints), solutions=solutions, trials=6)


def test_shapes_and_auxiliaries_are_kept():
    duty, busiest = cp.Variable((2, 3), boolean=True), cp.Variable()
    rules = [cp.sum(duty, axis=0) == 1, cp.sum(duty, axis=1) <= busiest, busiest <= 2]
    cost = np.array([[1, 2, 3], [5, 5, 5]])
    goal = cp.Problem(cp.Minimize(cp.sum(cp.multiply(cost, duty)) + 7), rules)
    model = mr.Model.from_cvxpy(duty, goal)
    assert model.cost.tolist() == cost.ravel().tolist()
    assert model.relaxation.minimize(cost).tolist() == [[1, 1, 0], [0, 0, 1]]
    lottery = mr.metaround(np.full((2, 3), 0.5), model)
    assert lottery.mean == pytest.approx(np.full((2, 3), 0.5), abs=0.005)
    assert not model.is_solution([[1, 1, 1], [0, 0, 0]])


def test_expressions_and_tied_entries_as_coordinates():
    a, b = cp.Variable(boolean=True), cp.Variable(boolean=True)
    for coordinates, expected in (
        ([b, a], [0, 1]),
        ([2 * b, a / 2], [0, 0.5]),
        ([b + 1, a], [1, 1]),
    ):
        model = mr.Model.from_cvxpy(cp.hstack(coordinates), [a + b == 1])
        assert model.oracle()([1, 0]).tolist() == expected
    tied = cp.Variable((2, 2), symmetric=True)
    box = mr.Relaxation(tied, [tied >= 0, tied <= 1])
    assert box.minimize([[1, -3], [1, 1]]).tolist() == [[0, 1], [1, 0]]


@pytest.mark.parametrize("conic", [False, True])
def test_integer_auxiliaries_must_be_whole_too(conic):
    x, half = cp.Variable(3, boolean=True), cp.Variable(integer=True)
    rules = [cp.sum(x) == 2 * half, *([cp.norm(x) <= 2] if conic else [])]
    plain = mr.Problem(np.ones_like, mr.Relaxation(x, rules))
    for problem in (mr.Model.from_cvxpy(x, rules), plain):
        for c in product((0, 1), repeat=3):
            assert problem.is_solution(c) == (sum(c) % 2 == 0)
        assert not problem.is_solution([0.5, 0.5, 1])
    with pytest.raises(mr.OracleError, match="auxiliary"):
        plain.oracle()([1, 1, 1])


def test_a_heuristic_is_the_default_and_is_checked():
    x = cp.Variable(3, boolean=True)

    def cheapest_two(loss):
        return 1.0 * (np.arange(3) != loss.argmax())

    model = mr.Model.from_cvxpy(x, [TRIANGLE @ x >= 1], oracle=cheapest_two)
    assert model.oracles == ("custom", "exact", "diving", "search")
    assert mr.metaround([0.5] * 3, model).beta == pytest.approx(4 / 3, abs=0.01)
    with pytest.raises(mr.OracleError, match="constraint '1: "):
        mr.metaround([0.5] * 3, model.oracle(np.zeros_like))


def test_negative_variables_are_refused_in_cover_mode():
    x = cp.Variable(2, integer=True)
    assert mr.Model.from_cvxpy(x, [x[0] >= x[1], x[1] >= 0]).nonnegative
    assert not mr.Model.from_cvxpy(x, [x[0] >= x[1]]).nonnegative
    with pytest.raises(mr.MetaroundError, match="cannot be negative"):
        mr.metaround([0.5, 0.5], mr.Model.from_cvxpy(x, [cp.abs(x) <= 1]))


@pytest.mark.parametrize("make", [mr.Model.from_cvxpy, mr.LinearProgram])
def test_the_variable_that_may_be_negative_is_named(make):
    x = cp.Variable(3, bounds=[np.array([0, -1, 0]), np.ones(3)])
    with pytest.raises(mr.MetaroundError, match="but 'debt' can be"):
        require_nonnegative(make(x, [cp.sum(x) <= 2], names=["cash", "debt", "gold"]), "pack")


@pytest.mark.parametrize("oracle", ["exact", "diving"])
@pytest.mark.parametrize(
    ("rules", "message"),
    [
        (
            lambda x: [x[0] + x[1] >= 3, x[0] + x[2] <= 9, cp.sum(x) <= 2],
            "'1: [^;]*; constraint '3: ",
        ),
        (lambda x: [2 * cp.sum(x) == 3], "no whole numbers"),
        (lambda x: [x[0] + x[1] <= 1], "unbounded under this cost: 'c' can grow"),
        (lambda x: [cp.norm(x) <= 1, x[0] >= 2], "infeasible"),
        (lambda x: [cp.norm(x - 0.5) <= 0.4], "no whole numbers"),
        (lambda x: [cp.norm(x[:2]) <= 1], "unbounded"),
    ],
)
def test_impossible_models_say_why(rules, message, oracle):
    x = cp.Variable(3, integer=True)
    model = mr.Model.from_cvxpy(x, [*rules(x), x >= 0], names="abc")
    with pytest.raises(mr.MetaroundError, match=message):
        model.oracle(oracle)([-1, -1, -1])


def test_what_cannot_be_read_is_refused():
    x, y = cp.Variable(2), cp.Variable()
    for arguments, message in (
        ((x, [cp.norm(x) >= 1]), "not convex"),
        ((x, [True]), "Constraint 1"),
        (([1, 2],), "Expected a cvxpy Variable"),
        ((x, [], cp.Minimize(cp.norm(x))), "not linear"),
        ((x, [x <= y], cp.Minimize(y)), "other than the coordinates"),
    ):
        with pytest.raises(mr.MetaroundError, match=message):
            mr.Model.from_cvxpy(*arguments)


def test_a_ball_has_its_closed_forms():
    x, y = cp.Variable(3), np.array([3.0, -4, 12])
    ball = pickle.loads(pickle.dumps(mr.Relaxation(x, [x <= 5, cp.norm(x) <= 1])))
    assert ball.minimize(1e-9 * y) == pytest.approx(-y / 13, abs=1e-6)
    assert ball.project(y) == pytest.approx(y / 13, abs=1e-6)
    assert ball.contains(y / 13)
    assert "constraint '2: " in ball.violation(y / 12.99)


def test_a_conic_model_rounds():
    x, mean, spread = cp.Variable(6, boolean=True), np.arange(1, 7), np.array([3, 1, 2, 1, 2, 1])
    model = mr.Model.from_cvxpy(x, [mean @ x + cp.norm(cp.multiply(spread, x)) <= 11], sense="max")
    points = np.array(list(product((0, 1), repeat=6)))
    solutions = points[points @ mean + np.linalg.norm(points * spread, axis=1) <= 11]
    for name in model.oracles:
        mr.check_oracle(model, name, solutions=solutions, trials=2)
    point = model.relaxation.project(np.full(6, 0.7))
    weights = cp.Variable(len(solutions), nonneg=True)
    best = cp.Problem(cp.Maximize(cp.min(solutions.T @ weights / point)), [cp.sum(weights) == 1])
    assert mr.metaround(point, model).beta == pytest.approx(best.solve(cp.HIGHS), abs=0.01)


def rota():
    lp = pulp.LpProblem("rota", pulp.LpMaximize)
    on = {who: {day: variable(lp, f"{who}{day}") for day in (1, 2)} for who in ("ann", "bo")}
    most = variable(lp, "most", 0, 1, "Continuous")
    lp += 3 * on["ann"][1] + 2 * on["ann"][2] + 10
    for day in (1, 2):
        lp += on["ann"][day] + on["bo"][day] + 1 == 2, f"day{day}"
    for who in on:
        lp += pulp.lpSum(on[who].values()) <= most
    return lp, on


def test_pulp_keeps_names_shapes_and_sense():
    lp, on = rota()
    whole = mr.Model.from_pulp(lp)
    assert whole.chosen(whole.oracle()(-whole.cost)) == {"ann1": 1, "bo2": 1, "most": 1}
    keyed = mr.Model.from_pulp(lp, on)
    assert keyed.chosen(keyed.oracle()(-keyed.cost)) == {("ann", 1): 1, ("bo", 2): 1}
    assert "constraint 'day2'" in keyed.fault(np.array([1.0, 0, 0, 0]))
    shaped = mr.Model.from_pulp(lp, [list(days.values()) for days in on.values()])
    assert shaped.relaxation.minimize([[0, -1], [0, 0]]).tolist() == [[0, 1], [1, 0]]


@pytest.mark.parametrize("suffix", ["mps", "lp"])
def test_files_that_pulp_writes_give_the_same_model(tmp_path, suffix):
    lp, path = rota()[0], tmp_path / f"rota.{suffix}"
    (lp.writeMPS if suffix == "mps" else lp.writeLP)(str(path))
    model = mr.read(path.rename(tmp_path / "renamed.txt"))
    assert model.sense == "max"
    assert model.chosen(model.oracle("exact")(-model.cost)) == {"ann1": 1, "bo2": 1, "most": 1}


def test_pulp_variables_that_share_a_name_are_never_merged():
    lp = pulp.LpProblem("wards")
    try:
        wards = [variable(lp, name) for name in ("ward-1", "ward 1", "ward2")]
        for first, second in combinations(wards, 2):
            lp += first + second >= 1
        model = mr.Model.from_pulp(lp)
    except mr.MetaroundError as error:
        assert "share the name 'ward_1'" in str(error)
    else:
        assert mr.metaround([0.5] * 3, model).mean == pytest.approx([2 / 3] * 3, abs=1e-6)


def test_no_constraints():
    c = cp.Variable(3, boolean=True)
    model = mr.Model.from_cvxpy(c, cp.Problem(cp.Maximize(np.array([2, -1, 3]) @ c)))
    assert model.oracle()(-model.cost).tolist() == [1, 0, 1]
    assert all(map(model.is_solution, product((0, 1), repeat=3)))
    assert mr.metaround([0.2, 0.7, 1], model, mode="exact").mean == pytest.approx([0.2, 0.7, 1])


@pytest.mark.parametrize("name", ["p0033", "lseu"])
def test_slack_where_no_solution_fits_the_support(data, name):
    model = mr.read(data / "models" / f"{name}.mps.gz")
    x = model.relaxation.minimize(model.cost)
    with pytest.raises(mr.InfeasibleError, match="slack"):
        mr.metaround(x, model)
    lottery = mr.metaround(x, model, slack=0.1, eps=0.1)
    assert all(map(model.is_solution, lottery.solutions.toarray()))
    assert (lottery.mean <= lottery.beta * (x + 0.1) + 1e-9).all() and lottery.beta < 10


def small_problems():
    x, half = cp.Variable(3, boolean=True), cp.Variable(integer=True)
    return {
        "linear": mr.Model.from_cvxpy(x, [TRIANGLE @ x >= 1]),
        "auxiliary": mr.Model.from_cvxpy(x, [cp.sum(x) == 2 * half, half >= 1]),
        "conic": mr.Model.from_cvxpy(x, [cp.norm(x) <= 1.2], sense="max"),
        "knapsack": mr.Knapsack([2, 3, 4], 5),
        "matching": mr.Matching([(1, 2), (2, 3), (3, 1)]),
        "packing": mr.SetPacking(TRIANGLE),
        "tree": mr.SpanningTree([(1, 2), (2, 3), (3, 1)]),
    }


@pytest.mark.parametrize("learner", sorted(set(LEARNERS) - {"weighted-majority", "lazy-trees"}))
def test_every_general_learner_runs(learner):
    losses = np.random.default_rng(0).random((5, 3))
    for name, problem in small_problems().items():
        if learner.endswith("bandit") and name != "linear":
            continue  # They take only losses, and a plain polytope.
        run = mr.backtest(problem, losses, learner=learner, oracle="exact")
        decisions = run.decisions.toarray()
        solutions = np.array([c for c in product((0, 1), repeat=3) if problem.is_solution(c)])
        totals = solutions @ losses.sum(axis=0)
        assert all(map(problem.is_solution, decisions)), name
        assert run.cost == pytest.approx((decisions * losses).sum()), name
        assert run.best_cost == pytest.approx(totals.min() if problem.sign > 0 else totals.max())


@pytest.mark.skipif(not pulp.__version__.startswith("3."), reason="It uses PuLP 3's attributes.")
def test_pulp_sos_constraints_are_refused():
    lp = pulp.LpProblem("ordered")
    a, b = variable(lp, "a"), variable(lp, "b")
    lp += a + b <= 2
    lp.sos1["either"] = {a: 1, b: 2}
    with pytest.raises(mr.MetaroundError, match="SOS constraints"):
        mr.Model.from_pulp(lp)
