"""The oracle "search", against brute force and exact solvers."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import cvxpy as cp
import networkx as nx
import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

import metaround as mr
from tests.programs import KINDS, random_program


@pytest.mark.parametrize("kind", KINDS)
def test_it_finds_the_best_solution_of_a_small_program(kind):
    misses = 0
    for seed in range(6):
        model, solutions = random_program(kind, seed)
        listed = set(map(tuple, solutions))
        for loss in np.random.default_rng(seed).normal(size=(5, model.n)):
            answer = model.oracle("search")(loss)
            assert tuple(answer) in listed
            misses += answer @ loss > (solutions @ loss).min() + 1e-9
    assert misses <= 1


@pytest.mark.parametrize("scale", [1e-200, 1e-9, 1e9, 1e200])
def test_the_scale_of_the_loss_plays_no_part(scale):
    model, solutions = random_program("signs", 1)
    loss = np.random.default_rng(0).normal(size=model.n)
    assert model.oracle("search")(scale * loss) @ loss == pytest.approx((solutions @ loss).min())


def test_it_comes_near_the_best_assignment_and_the_best_knapsack():
    """The first has sparse equations. The second has one row, which is kept by blocks."""
    rng = np.random.default_rng(0)
    cost = rng.random((15, 15)) + 1
    best = cost[linear_sum_assignment(cost)].sum()
    assert best - 1e-9 <= mr.Assignment(15).oracle("search")(cost) @ cost.ravel() <= 1.01 * best

    bag = mr.Knapsack(rng.integers(10, 100, 200), 3000, gain=rng.integers(10, 100, 200))
    best, found = (bag.oracle(name)(-bag.cost) @ bag.cost for name in ("exact", "search"))
    assert 0.99 * best <= found <= best


def test_it_crosses_a_wide_range_of_integers():
    z = cp.Variable(3, integer=True)
    model = mr.Model.from_cvxpy(z, [z >= 0, z[0] + z[1] >= 70_001, z[1] + z[2] >= 30_000])
    assert model.oracle("search")([2, 3, 2]).tolist() == [40_001, 30_000, 0]


READY = {
    "cover": lambda: mr.SetCover(np.eye(6) + np.eye(6, k=1) + np.eye(6, k=-5)),
    "vertex cover": lambda: mr.VertexCover(nx.petersen_graph()),
    "knapsack": lambda: mr.Knapsack([0.1, 0.2, 0.3, 0.25], 0.3),
    "matching": lambda: mr.Matching(nx.petersen_graph()),
    "cut": lambda: mr.MaxCut(nx.wheel_graph(5)),
    "assignment": lambda: mr.Assignment(4),
    "experts": lambda: mr.Experts(3),
    "path": lambda: mr.ShortestPath(nx.cycle_graph(5), 0, 2),
}


@pytest.mark.parametrize("name", READY)
def test_ready_problems_have_a_search_that_passes_the_check(name):
    mr.check_oracle(READY[name](), "search", trials=10)


def test_a_problem_of_ones_own_has_a_search_only_if_its_relaxation_tells_solutions():
    def everything(loss):
        return np.ones(3)

    whole, loose = cp.Variable(3, boolean=True), cp.Variable(3, nonneg=True)
    relaxation = mr.Relaxation(whole, [cp.sum(whole) >= 2])
    assert mr.Problem(everything, relaxation).oracle("search")([1, 3, 2]).tolist() == [1, 0, 1]
    assert mr.Problem(everything, relaxation, is_solution=np.all).oracles == ("custom",)
    assert mr.Problem(everything, mr.Relaxation(loose, [loose <= 1])).oracles == ("custom",)


def ring_of(n):
    take = cp.Variable(n, boolean=True)
    return mr.Model.from_cvxpy(take, [take + take[np.arange(n) - k] >= 1 for k in (1, 3, 8)])


def test_each_run_has_a_memory_of_its_own():
    """Ties abound here, so any memory that leaked would show."""
    model, x = ring_of(45), np.full(45, 0.5)

    def rounded(problem):
        lottery = mr.metaround(x, problem.oracle("search"))
        return lottery.weights.tolist(), lottery.solutions.indices.tolist()

    first = rounded(model)
    model.oracle("search")(np.arange(45.0))
    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(rounded, [model, model, ring_of(45)])) == [first] * 3
    assert rounded(pickle.loads(pickle.dumps(model))) == first


def test_it_dives_where_whole_steps_are_too_coarse():
    on, amount = cp.Variable(4, boolean=True), cp.Variable(4, nonneg=True)
    rules = [amount <= 2.7 * on, amount >= 0.4 * on, cp.sum(amount) >= 5.55]
    model = mr.Model.from_cvxpy(cp.hstack([on, amount]), rules)
    answer = model.oracle("search")([0, 0, 0, 0, 1, 2, 3, 4])
    assert model.is_solution(answer)
    assert answer[4:] == pytest.approx([2.7, 2.45, 0.4, 0])


def test_it_asks_the_solver_where_it_finds_no_solution():
    rng = np.random.default_rng(0)
    weights, planted = rng.integers(1, 1000, (3, 14)), rng.integers(0, 2, 14)
    take = cp.Variable(14, boolean=True)
    model = mr.Model.from_cvxpy(take, [weights @ take == weights @ planted])
    assert model.oracle("search")(np.ones(14)).tolist() == planted.tolist()
    assert mr.metaround(planted, model).beta == 1


def test_a_sum_that_drifted_lets_no_broken_row_through():
    """Adding 1e17 and taking it away again loses the small terms."""
    take = cp.Variable(6, boolean=True)
    model = mr.Model.from_cvxpy(take, [np.array([1e14, 0.3, 0.3, 0.3, 0.301, 0.3]) @ take <= 0.9])
    for seed in range(20):
        loss = -np.random.default_rng(seed).random(6) * [1e3, 1, 1, 1, 3, 1]
        assert model.is_solution(model.oracle("search")(loss))


def test_a_loss_without_a_least_cost_is_refused():
    z = cp.Variable(2, integer=True)
    search = mr.Model.from_cvxpy(z, [z >= 0, z[0] <= 3 + z[1]]).oracle("search")
    assert search([-1, 2]).tolist() == [3, 0]
    with pytest.raises(mr.MetaroundError, match="without end"):
        search([-2, 1])


def test_a_closed_coordinate_is_left_out():
    model = ring_of(9)
    assert model.oracle("search")([np.inf, *range(8)])[0] == 0
    with pytest.raises(mr.InfeasibleError):
        model.oracle("search")([np.inf, np.inf, *range(7)])


def test_shares_that_add_up_to_one_need_no_bound_of_their_own():
    """Each of six towns is served by open depots, none of which can take all."""
    rng = np.random.default_rng(0)
    opened, part = cp.Variable(5, boolean=True), cp.Variable((6, 5), nonneg=True)
    rules = [cp.sum(part, axis=1) == 1, rng.uniform(1, 2, 6) @ part <= 5.5 * opened]
    model = mr.Model.from_cvxpy(opened, rules)
    search, loss = model.oracle("search"), np.array([5.0, 1, 4, 2, 3])
    assert search.checked().routine.compiled is not None
    assert search(loss).tolist() == model.oracle("exact")(loss).tolist() == [0, 1, 0, 1, 0]
