"""Numbers of very different size, against brute force in exact arithmetic."""

from fractions import Fraction
from itertools import product

import cvxpy as cp
import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import metaround as mr
from metaround.solvers import integer
from tests.truth import best_beta, listed_oracle, random_matrix, solutions_of

seeds = st.integers(0, 10**6)
scales = st.sampled_from([1e-14, 3e-9, 1e-4, 0.7, 1e5, 1e9, 7e13])
N = 7
CUBE = np.array(list(product((0.0, 1.0), repeat=N)))


def exactly(cost, c):
    return sum(Fraction(a) * Fraction(b) for a, b in zip(cost, c, strict=True))


def assert_best(answer, cost, solutions):
    assert (solutions == answer).all(axis=1).any()
    assert exactly(cost, answer) == min(exactly(cost, c) for c in solutions)


def small_program(rng):
    """Three rows with whole coefficients, of which a known 0/1 vector meets each."""
    matrix = rng.integers(-5, 10, (3, N))
    sides = matrix @ rng.integers(0, 2, N) + rng.integers(0, 6, 3)
    return matrix, sides, CUBE[(sides >= CUBE @ matrix.T).all(axis=1)]


def model_of(matrix, sides, kind="plain"):
    x = cp.Variable(matrix.shape[1], boolean=True)
    rules, idle = [matrix @ x <= sides], cp.Variable(len(sides), nonneg=True)
    if kind == "idle":
        rules.append(idle <= 1)
    elif kind == "slack":
        rules = [matrix @ x + cp.multiply(np.abs(matrix).max(axis=1), idle) == sides]
    elif kind == "cone":
        rules.append(cp.norm(idle) <= 1)
    return mr.Model.from_cvxpy(x, rules)


def odd_costs(rng):
    cost, huge = rng.integers(-20, 50, N) * 1.0, 10.0 ** rng.choice([9, 12, 15, 30, 90])
    some = rng.random(N) < rng.choice([0.2, 0.8])
    yield np.where(some, huge, cost)
    yield np.where(some, -huge, cost)
    yield cost + 1e12
    yield cost + 1e12 * rng.integers(-2, 5, N)
    yield rng.normal(size=N) * rng.choice([1e-40, 1e40])
    yield rng.choice([-1, 1], N) * 10 ** rng.uniform(-25, 25, N)


@settings(max_examples=20)
@given(seeds, st.sampled_from(["plain", "idle", "slack"]))
def test_costs_of_any_range_give_the_optimum(seed, kind):
    rng = np.random.default_rng(seed)
    matrix, sides, solutions = small_program(rng)
    oracle = model_of(matrix, sides, kind).oracle("exact")
    for cost in odd_costs(rng):
        assert_best(oracle(cost), cost, solutions)


@settings(max_examples=20)
@given(seeds, scales, st.sampled_from(["plain", "idle", "slack", "cone"]))
def test_a_rows_scale_an_idle_variable_and_the_order_change_nothing(seed, scale, kind):
    rng = np.random.default_rng(seed)
    matrix, sides, solutions = small_program(rng)
    factors, order, cost = np.array([scale, 1, 1 / scale]), rng.permutation(N), rng.normal(size=N)
    plain = model_of(matrix, sides)
    changed = model_of(factors[:, None] * matrix[:, order], factors * sides, kind)
    assert_best(changed.oracle("exact")(cost[order]), cost[order], solutions[:, order])
    assert changed.is_solution(changed.oracle("diving")(cost[order]))
    point = changed.relaxation.minimize(cost[order])
    assert point @ cost[order] == pytest.approx(plain.relaxation.minimize(cost) @ cost, abs=1e-5)
    for c in CUBE[rng.choice(len(CUBE), 12)]:
        verdict = (matrix @ c <= sides).all()
        assert changed.is_solution(c[order]) == verdict
        assert changed.relaxation.contains(c[order]) == verdict


@settings(max_examples=10)
@given(seeds, scales)
def test_a_rows_scale_and_the_order_change_no_chance(seed, scale):
    rng = np.random.default_rng(seed)
    matrix, sides, _ = small_program(rng)
    order = rng.permutation(N)
    changed = mr.fair(model_of(scale * matrix[:, order], scale * sides, "idle"))
    assert changed.chances == pytest.approx(
        mr.fair(model_of(matrix, sides)).chances[order], abs=1e-6
    )


@settings(max_examples=20)
@given(seeds, st.sampled_from([10**6, 10**9, 10**12, 10**14]), st.sampled_from(["idle", "cone"]))
def test_a_large_budget_is_kept_to_the_unit(seed, size, kind):
    rng = np.random.default_rng(seed)
    weights = rng.integers(1, 4, N) * size // 10 + rng.integers(0, 3, N)
    budget, gain = int(weights @ rng.integers(0, 2, N) + rng.integers(0, 2)), rng.random(N)
    solutions = CUBE[CUBE @ weights <= budget]
    problems = (
        mr.Knapsack(weights, budget),
        mr.Knapsack([weights, np.ones(N)], [budget, N]),
        model_of(weights[None], np.array([budget]), kind),
    )
    for problem in problems:
        assert_best(problem.oracle("exact")(-gain), -gain, solutions)
        assert all(problem.oracle(name)(-gain) @ weights <= budget for name in problem.oracles)
        for c in CUBE[np.argsort(np.abs(CUBE @ weights - budget))[:6]]:
            assert problem.is_solution(c) == (c @ weights <= budget)


def test_verify_sees_one_unit_over_a_large_budget():
    both = mr.metaround([1, 1], lambda loss: [1, 1])
    with pytest.raises(mr.MetaroundError, match="1000000001, but must be at most 1000000000"):
        both.verify(mr.Knapsack([700_000_000, 300_000_001], 10**9))


@pytest.mark.parametrize("conic", [False, True])
@pytest.mark.parametrize("big", [1e3, 1e6, 1e8, 1e10])
def test_a_big_m_lets_nothing_through_a_closed_gate(conic, big):
    gates, flow = cp.Variable(3, boolean=True), cp.Variable((3, 2), nonneg=True)
    size = cp.norm(flow, axis=1) if conic else cp.sum(flow, axis=1)
    rules = [size <= big * gates, flow[0, 0] + flow[1, 0] >= 1, flow[1, 1] + flow[2, 1] >= 2]
    model = mr.Model.from_cvxpy(gates, rules)
    for c in product((0, 1), repeat=3):
        assert model.is_solution(c) == bool(c[1] or (c[0] and c[2]))
    assert model.oracle("exact")([1, 3, 1]).tolist() == [1, 0, 1]
    assert model.oracle("exact")([2, 3, 2]).tolist() == [0, 1, 0]
    assert model.is_solution(model.oracle("diving")([1, 3, 1]))


@pytest.mark.parametrize(
    ("factor", "limit", "most"), [(1.1, 3.3, 3), (0.1, 0.7, 7), (1e9, 3e9 - 1, 2)]
)
@pytest.mark.parametrize("conic", [False, True])
def test_a_bound_that_division_rounded(factor, limit, most, conic):
    x = cp.Variable(2, integer=True)
    rules = [factor * x[0] <= limit, -factor * x[1] <= limit, cp.norm(x, 2 if conic else 1) <= 99]
    model = mr.Model.from_cvxpy(x, rules)
    assert all(model.oracle(name)([-1, 1]).tolist() == [most, -most] for name in model.oracles)
    assert model.is_solution([most, -most]) and not model.is_solution([most + 1, 0])


def test_a_capacity_that_division_rounded():
    assert mr.Knapsack([1, 1, 1], 3.3 / 1.1).oracle()([-1, -1, -1]).all()
    assert mr.SetPacking([[1, 1, 1]], capacity=3.3 / 1.1).oracle()([-1, -1, -1]).all()


@pytest.mark.parametrize(
    "limit",
    [
        lambda x: cp.norm(x, 2) <= 1,
        lambda x: cp.norm(x, 3) <= 1,
        lambda x: cp.exp(x[0]) + cp.exp(x[1]) <= np.e + 1,
        lambda x: cp.lambda_max(cp.bmat([[x[0], x[1]], [x[1], -x[0]]])) <= 1,
        lambda x: cp.PowCone3D(1 + x[1], 1 - x[1], x[0], 0.5),
    ],
)
def test_a_cone_is_kept_to_a_millionth(limit):
    x = cp.Variable(2)
    model = mr.Model.from_cvxpy(x, [limit(x)])
    verdicts = [model.is_solution([size, 0]) for size in (0.5, 1, 1 + 1e-7, 1 + 1e-4)]
    assert verdicts == [True, True, True, False]


def test_a_solvers_answer_is_polished_or_refused():
    x, gate = cp.Variable(3, nonneg=True), cp.Variable(boolean=True)
    model = mr.Model.from_cvxpy(cp.hstack([x, gate]), [cp.sum(x) == 1, x[2] <= 50 * gate])
    noisy = [0.25 + 3e-8, 0.75 + 1e-8, 2e-8, 4e-10]
    assert not model.is_solution(noisy)
    answer = model.oracle(lambda loss: noisy)(np.ones(4))
    assert model.is_solution(answer) and answer[2:].tolist() == [0, 0]
    assert answer == pytest.approx(noisy, abs=1e-7)
    with pytest.raises(mr.OracleError, match="not a solution"):
        model.oracle(lambda loss: [0.25, 0.74, 0.01, 4e-10])(np.ones(4))
    cover = mr.SetCover([[1, 1]])
    assert cover.oracle(lambda loss: [1 - 1e-8, -1e-8])([1, 2]).tolist() == [1, 0]


def ready_problems():
    rng, graph = np.random.default_rng(1), nx.wheel_graph(5)
    matrix = random_matrix(rng, 6, 8, 4)
    x = cp.Variable(5, boolean=True)
    return {
        "cover": mr.SetCover(matrix),
        "packing": mr.SetPacking(matrix),
        "knapsack": mr.Knapsack(rng.integers(1, 9, 8), 17),
        "matching": mr.Matching(graph),
        "tree": mr.SpanningTree(graph),
        "path": mr.ShortestPath(graph, 1, 3),
        "cut": mr.MaxCut(graph),
        "assignment": mr.Assignment(3),
        "panel": mr.Quotas(6, 3),
        "experts": mr.Experts(4),
        "conic": mr.Model.from_cvxpy(x, [cp.norm(x - 1) <= 1.5]),
    }


@pytest.mark.parametrize("name", ready_problems())
def test_a_prohibitive_or_infinite_loss_closes_its_coordinate(name):
    problem, rng = ready_problems()[name], np.random.default_rng(2)
    cube = map(np.array, product((0.0, 1.0), repeat=problem.n))
    solutions = np.array([c for c in cube if problem.is_solution(c)])
    loss = problem.sign * rng.integers(1, 99, problem.n)
    closed = int(problem.oracle("exact")(loss).argmax())
    rest = solutions[solutions[:, closed] == 0]
    for size in (1e12, 1e30, np.inf):
        dear = np.where(np.arange(problem.n) == closed, size, loss)
        assert_best(problem.oracle("exact")(dear), loss, rest)
    for oracle in map(problem.oracle, problem.oracles):
        assert (rest == oracle(dear)).all(axis=1).any()
    point = problem.relaxation.minimize(dear)
    assert point[closed] == 0 and problem.relaxation.contains(point)
    assert point @ loss <= (rest @ loss).min() + 1e-4
    if name != "cut":  # Its solver is local, and sees only the large costs.
        dear[closed] = 1e15
        assert problem.relaxation.minimize(dear) @ loss == pytest.approx(point @ loss)


def test_closing_too_much_is_named():
    cover = mr.SetCover({"north": "ab", "south": "bc", "far": "c"})
    own = cover.oracle(mr.Oracle(listed_oracle(solutions_of(cover.matrix.toarray())), 1))
    for solve in (*map(cover.oracle, cover.oracles), own, cover.relaxation.minimize):
        with pytest.raises(mr.InfeasibleError, match="closes: 'north'"):
            solve([np.inf, 1, 1])
        assert list(solve([1, np.inf, 1])) == [1, 0, 1]
    with pytest.raises(mr.OracleError, match="chose 'south', which is closed"):
        cover.oracle(lambda loss: [1, 1, 0])([1, np.inf, 1])
    with pytest.raises(mr.MetaroundError, match="-inf"):
        cover.oracle("exact")([1, -np.inf, 1])
    x = cp.Variable(2, integer=True, bounds=[1, 3])
    with pytest.raises(mr.InfeasibleError, match="closes: coordinate 1"):
        mr.Model.from_cvxpy(x).oracle()([np.inf, 1])


def test_one_huge_cost_in_a_public_cover(data):
    cover = mr.read(data / "setcover" / "scp41.txt")
    cost = np.append(cover.cost[:-1], 1e12)
    assert cover.oracle("exact")(cost) @ cost == 429
    assert cover.relaxation.minimize(cost) @ cost == pytest.approx(429)


@pytest.mark.parametrize("method", ["auto", "lp", "erlp", "softboost"])
@pytest.mark.parametrize(("mode", "sign"), [("cover", 1), ("pack", -1)])
def test_eps_is_relative_where_beta_is_small(method, mode, sign):
    rng = np.random.default_rng(3)
    solutions = solutions_of(random_matrix(rng, 9, 8, 2), sign)
    x, best = 400 * rng.uniform(0.3, 1, 8), listed_oracle(solutions)
    lottery = mr.metaround(x, mr.Oracle(best, 1, signed=True), mode=mode, method=method)
    assert lottery.stopped == "converged"
    assert lottery.beta == pytest.approx(best_beta(solutions, x, sign), rel=0.011)


def test_noise_where_no_solution_goes_is_dropped():
    x = cp.Variable(3, boolean=True)
    model = mr.Model.from_cvxpy(x, [[2, 2, 7] @ x <= 3], sense="max")
    lottery = mr.metaround([0.7, 0.7, 3e-8], model)
    assert (lottery.beta, lottery.moved) == pytest.approx((5 / 7, 3e-8), rel=0.01)
    assert lottery.x[2] == 0
    assert mr.metaround([0.7, 0.7, -3e-8], model).beta == pytest.approx(5 / 7, rel=0.01)


@pytest.mark.parametrize("big", [1e7, 1e9, 1e12])
def test_the_mip_solver_keeps_the_optimum_under_a_big_m(monkeypatch, big):
    monkeypatch.setattr(integer, "_NODES", 1)
    for rng in map(np.random.default_rng, range(8)):
        serves, cost = random_matrix(rng, 5, N, 3), rng.random(N)
        gates, flow = cp.Variable(N, boolean=True), cp.Variable((5, N), nonneg=True)
        met = cp.sum(cp.multiply(serves, flow), axis=1) >= rng.integers(1, 5, 5)
        model = mr.Model.from_cvxpy(gates, [met, cp.sum(flow, axis=0) <= big * gates])
        assert_best(model.oracle("exact")(cost), cost, solutions_of(serves))


@pytest.mark.parametrize("scale", [1e-12, 1e-6, 1e12])
@pytest.mark.parametrize("measure", ["norm", "sum_squares", "square"])
def test_a_scale_inside_a_norm_changes_nothing(scale, measure):
    x, cost = cp.Variable(3, integer=True, bounds=[0, 3]), np.array([-3.0, -1.0, -7.0])
    rule = {
        "norm": cp.norm(scale * x) <= scale * 3.3,
        "sum_squares": cp.sum_squares(scale * x) <= (scale * 3.3) ** 2,
        "square": cp.sum(cp.square(scale * x)) <= (scale * 3.3) ** 2,
    }[measure]
    model = mr.Model.from_cvxpy(x, [rule])
    grid = np.array(list(product(range(4), repeat=3)), float)
    inside = (grid**2).sum(axis=1) <= 10
    assert [model.is_solution(c) for c in grid[::3]] == inside[::3].tolist()
    assert_best(model.oracle("exact")(cost), cost, grid[inside])


@pytest.mark.parametrize("big", [1e9, 1e12])
@pytest.mark.parametrize("gates_are_coordinates", [False, True])
def test_a_gate_that_is_barely_open_stays_in_the_relaxation(big, gates_are_coordinates):
    flow, gate = cp.Variable(2, bounds=[0, 3]), cp.Variable(2, boolean=True)
    rules = [flow <= big * gate, cp.sum(flow) >= 0.05, cp.sum(gate) <= 1]
    model = mr.Model.from_cvxpy(cp.hstack([flow, gate]) if gates_are_coordinates else flow, rules)
    x = model.relaxation.minimize(np.arange(1, model.n + 1))
    assert model.relaxation.contains(x)
    assert mr.metaround(x, model, slack=0.01).verify(model)


@pytest.mark.parametrize("huge", [1e18, 1e25, 1e40])
def test_a_huge_gain_leaves_the_rest_of_a_matching_optimal(huge):
    edges = [("a", "b", huge), ("b", "c", 9), ("c", "d", 2), ("d", "e", 3), ("e", "f", 2)]
    path = mr.Matching(edges)
    assert path.oracle()(-path.cost).tolist() == [1, 0, 1, 0, 1]


@pytest.mark.parametrize("scale", [1e-6, 1e-2, 100])
def test_coefficients_that_offset_their_variables_loosen_no_cone(scale):
    x = cp.Variable(3, nonneg=True)
    model = mr.Model.from_cvxpy(x, [cp.sum_squares(scale * x) <= 9])
    best = model.oracle()([-1, -2, -2])
    assert best * scale == pytest.approx([1, 2, 2], rel=1e-4)
    assert model.is_solution(best) and not model.is_solution(1.001 * best)


@pytest.mark.parametrize("conic", [False, True])
@pytest.mark.parametrize("factor", [1e-12, 1e-6, 1e12])
def test_a_factor_inside_a_piecewise_linear_function_changes_nothing(conic, factor):
    rng, x = np.random.default_rng(0), cp.Variable(N, boolean=True)
    matrix, cost = rng.integers(-4, 5, (3, N)), rng.normal(size=N)
    for measure, values in (
        (cp.norm1, np.abs(CUBE @ matrix.T - 1).sum(axis=1)),
        (lambda w: cp.max(cp.pos(w)), (CUBE @ matrix.T - 1).clip(min=0).max(axis=1)),
    ):
        limit = np.median(values)
        rules = [measure(factor * (matrix @ x - 1)) <= factor * limit, *[cp.norm(x) <= 9] * conic]
        model = mr.Model.from_cvxpy(x, rules)
        assert_best(model.oracle("exact")(cost), cost, CUBE[values <= limit])
        assert [model.is_solution(c) for c in CUBE[::9]] == (values[::9] <= limit).tolist()
