"""Covers and packings of integer models, with their bounds, against an LP over all solutions."""

import cvxpy as cp
import numpy as np
import pytest

import metaround as mr
from metaround.clock import time_budget
from metaround.local_search import program, routine
from metaround.proofs import Budget
from metaround.rounding.methods import proving
from metaround.rounding.row_bound import row_bound
from metaround.solvers.branching import Found
from metaround.solvers.cutoff import settle
from metaround.solvers.highs import LinearSolver
from metaround.solvers.integer import IntegerSolver
from tests.programs import KINDS, inner_point, random_program
from tests.truth import best_beta


def cases(kind, sense):
    """Models with a point, and its best β. The slack gives every cover a lottery."""
    for seed in range(4):
        model, solutions = random_program(kind, seed, sense)
        x, slack = inner_point(model, seed), 0.05 * (sense == "min")
        yield model, x, slack, best_beta(solutions, x + slack, model.sign)


def assert_proven(lottery, model, best, eps=0.01):
    sign, allowed = model.sign, eps * min(max(best, lottery.beta), 1) + 1e-7
    assert lottery.stopped == "converged"
    assert sign * lottery.bound <= sign * best + 1e-7 <= sign * lottery.beta + 2e-7
    assert sign * (lottery.beta - lottery.bound) <= allowed
    assert all(model.is_solution(c) for c in lottery.solutions.toarray())


@pytest.mark.parametrize("sense", ["min", "max"])
@pytest.mark.parametrize("kind", KINDS)
def test_the_default_call_proves_a_small_model(kind, sense):
    for model, x, slack, best in cases(kind, sense):
        assert_proven(mr.metaround(x, model, slack=slack), model, best)


@pytest.mark.parametrize("sense", ["min", "max"])
@pytest.mark.parametrize("kind", KINDS)
def test_the_exact_oracle_proves_to_any_eps(kind, sense):
    for model, x, slack, best in cases(kind, sense):
        lottery = mr.metaround(x, model.oracle("exact"), slack=slack, eps=1e-6)
        assert_proven(lottery, model, best, 1e-6)


@pytest.mark.parametrize("sense", ["min", "max"])
@pytest.mark.parametrize("can_move", [True, False])
def test_the_solver_makes_up_for_a_search_that_finds_nothing(monkeypatch, sense, can_move):
    if can_move:
        monkeypatch.setattr(routine, "WALKS_IF_PRICING", 0)
        monkeypatch.setattr(proving, "CALLS_IF_SMALL", 0.01)
    else:
        monkeypatch.setattr(program, "TRIAL_WALKS", 0)
    for model, x, slack, best in cases("signs", sense):
        assert_proven(mr.metaround(x, model, slack=slack), model, best)


def test_a_packing_may_need_a_coordinate_where_x_is_zero():
    """Two of three items fit only with the fourth coordinate, which x does not use."""
    z = cp.Variable(4, boolean=True)
    model = mr.Model.from_cvxpy(z, [2 * cp.sum(z[:3]) <= 3 + z[3]], sense="max")
    lottery = mr.metaround([0.5, 0.5, 0.5, 0], model)
    assert (lottery.beta, lottery.bound) == pytest.approx((4 / 3, 4 / 3))
    assert lottery.mean[3] == pytest.approx(1)


@pytest.mark.parametrize("method", ["auto", "lp", "erlp", "softboost"])
def test_every_method_takes_the_search(method):
    z = cp.Variable(4, boolean=True)
    model = mr.Model.from_cvxpy(z, [2 * cp.sum(z[:3]) <= 3 + z[3]], sense="max")
    for x, beta in (([0.5, 0.5, 0.5, 0], 4 / 3), ([0.5, 0, 0, 0], 2)):
        lottery = mr.metaround(x, model.oracle("search"), method=method)
        assert (lottery.beta, lottery.bound) == (pytest.approx(beta, abs=0.011), None)


@pytest.mark.parametrize("sense", ["min", "max"])
def test_tiny_entries_do_not_blur_the_bound(sense):
    for seed in range(4):
        model, solutions = random_program("packing" if sense == "max" else "cover", seed, sense)
        x = inner_point(model, seed)
        x[x == 0] = 1e-7
        lottery = mr.metaround(x, model.oracle("exact"))
        assert_proven(lottery, model, best_beta(solutions, x, model.sign))


def test_a_whole_point_is_proven_too():
    z = cp.Variable(3, boolean=True)
    model = mr.Model.from_cvxpy(z, [z[0] + z[1] >= 1, z[2] == 1])
    lottery = mr.metaround([1, 0, 1], model)
    assert (lottery.beta, lottery.bound) == (1, 1)


def hard_knapsacks():
    rng = np.random.default_rng(0)
    weights, take = rng.integers(1, 1000, (8, 60)), cp.Variable(60, boolean=True)
    model = mr.Model.from_cvxpy(take, [weights @ take <= weights.sum(axis=1) // 4], sense="max")
    return model, np.full(60, (weights.sum(axis=1) // 4 / weights.sum(axis=1)).min())


def test_a_proof_that_is_too_long_ends_at_the_same_bound_each_time(monkeypatch):
    monkeypatch.setattr(proving, "PROOF_BUDGET", 2e4)
    model, x = hard_knapsacks()
    first, second = (mr.metaround(x, model, eps=0.002) for _ in range(2))
    assert first.stopped == "converged"
    assert 1.002 * first.beta < first.bound <= 1.1
    assert (first.beta, first.bound) == (second.beta, second.bound)


def test_a_time_limit_ends_a_full_proof_with_a_true_lottery():
    model, x = hard_knapsacks()
    mr.metaround(x, model, target=0.5)
    lottery = mr.metaround(x, model.oracle("exact"), eps=1e-6, time_limit=0.5)
    assert lottery.stopped == "time_limit"
    assert lottery.bound is None or lottery.bound > lottery.beta + 1e-6
    lottery.verify(model)


def test_who_is_asked(monkeypatch):
    """Only the default method stands the search in, and only for the solver."""
    asked = set()
    for owner, name in (
        (routine.LocalSearch, "price"),
        (IntegerSolver, "prove"),
        (IntegerSolver, "minimize"),
    ):
        original = vars(owner)[name]

        def noting(*args, _name=name, _call=original, **options):
            asked.add(_name)
            return _call(*args, **options)

        monkeypatch.setattr(owner, name, noting)

    def by(oracle, **options):
        asked.clear()
        mr.metaround(np.full(5, 0.5), oracle, **options)
        return asked

    z = cp.Variable(5, boolean=True)
    rules = [z[i] + z[i - 1] >= 1 for i in range(5)]
    model = mr.Model.from_cvxpy(z, rules)
    assert model.oracle().name == "exact"
    assert by(model) == {"price", "prove"}
    assert by(model.oracle("exact")) == {"price", "prove"}
    assert by(model.oracle("search")) == {"price"}
    assert by(model, method="lp") == {"minimize"}
    assert by(mr.Model.from_cvxpy(z, rules, oracle="diving")) == {"minimize"}
    assert by(mr.Model.from_cvxpy(z, rules, oracle=lambda loss: np.ones(5))) == set()


def test_a_model_file_is_searched_and_proven(tmp_path):
    path = tmp_path / "triangle.lp"
    path.write_text("min\n a\nst\n a + b >= 1\n b + c >= 1\n a + c >= 1\nbin\n a b c\nend\n")
    model = mr.read(path)
    assert model.oracle().name == "diving"
    assert mr.metaround([0.5] * 3, model).bound == pytest.approx(4 / 3)


def test_an_unbounded_integer_is_no_trouble_to_a_cover():
    z = cp.Variable(2, integer=True)
    model = mr.Model.from_cvxpy(z, [z >= 0, 2 * z[0] + 2 * z[1] >= 7])
    lottery = mr.metaround([1.75, 1.75], model)
    assert (lottery.beta, lottery.bound) == pytest.approx((8 / 7, 8 / 7))


@pytest.mark.parametrize("oracle", [None, "exact", "search"])
def test_a_packing_without_end_names_the_variable(oracle):
    z = cp.Variable(3, integer=True)
    rules = [z >= 0, z[0] + z[1] <= 1]
    model = mr.Model.from_cvxpy(z, rules, sense="max", names=["a", "b", "free"], oracle=oracle)
    with pytest.raises(mr.MetaroundError, match="'free' can grow without end"):
        mr.metaround([0, 0.5, 0.5], model)
    assert mr.metaround([0.5, 0.5, 0], model).beta == pytest.approx(1)


@pytest.mark.parametrize("sense", ["min", "max"])
def test_a_model_without_whole_solutions_says_so(sense):
    z = cp.Variable(3, boolean=True)
    model = mr.Model.from_cvxpy(z, [2 * cp.sum(z) == 3], sense=sense)
    for x in ([0.5, 0.5, 0.5], [0.75, 0.75, 0]):
        with pytest.raises(mr.InfeasibleError, match="no whole numbers"):
            mr.metaround(x, model)


def test_the_solver_finds_the_solutions_of_a_tight_equation():
    """Any half of the weight and the other half make a lottery with the mean x."""
    weights = np.random.default_rng(4).integers(1, 10_000, 20)
    weights[0] += weights.sum() % 2
    z = cp.Variable(20, boolean=True)
    model = mr.Model.from_cvxpy(z, [weights @ z == weights.sum() // 2])
    assert mr.metaround(np.full(20, 0.5), model).beta == pytest.approx(1)


@pytest.mark.parametrize("sense", ["min", "max"])
@pytest.mark.parametrize("kind", KINDS)
def test_no_lottery_beats_the_bound_of_one_row(kind, sense):
    for seed in range(8):
        model, solutions = random_program(kind, seed, sense)
        x = inner_point(model, seed) + 0.01
        bound = row_bound(model.program, x, model.sign)
        assert bound <= model.sign * best_beta(solutions, x, model.sign) + 1e-9


@pytest.mark.parametrize("groups", [20, 300])
@pytest.mark.parametrize("mode", ["cover", "pack"])
def test_a_tight_row_proves_a_beta_of_one_without_the_solver(monkeypatch, groups, mode):
    monkeypatch.delattr(IntegerSolver, "prove")
    z = cp.Variable((groups, 3), boolean=True)
    model = mr.Model.from_cvxpy(z, [cp.sum(z, axis=1) == 1])
    lottery = mr.metaround(np.full((groups, 3), 1 / 3), model, mode=mode)
    assert lottery.bound == pytest.approx(1) and lottery.beta == pytest.approx(1, abs=0.01)
    assert lottery.stopped == "converged"
    assert groups < 300 or lottery.oracle_calls < 30  # A large network is solved, not searched.


@pytest.mark.parametrize("seconds", [0, 1e-3, 5e-3])
def test_a_proof_that_the_clock_ends_early_claims_no_false_bound(seconds):
    model, _ = hard_knapsacks()
    loss = -np.random.default_rng(1).uniform(1, 2, model.n)
    solver, known = LinearSolver(model.program, integer=True), model.oracle("search")(loss)
    with time_budget(seconds):
        assert settle(solver, loss, np.zeros(model.n), -26.0, Budget()).bound <= loss @ known


def test_an_oracle_that_is_falsely_declared_exact_proves_nothing():
    answers = iter([[1, 1, 1], [1, 1, 0], [1, 0, 1], [0, 1, 1]] * 100)
    liar = mr.Oracle(lambda loss: next(answers), ratio=1)
    lottery = mr.metaround([0.5, 0.5, 0.4], liar)
    assert lottery.beta < lottery.worst_ratio and lottery.bound is None


@pytest.mark.parametrize("kind", KINDS)
def test_the_mip_solver_finds_a_solution_below_the_cutoff_or_bounds_them_all(monkeypatch, kind):
    monkeypatch.setattr(IntegerSolver, "_branch_on_lps", lambda *_, **__: Found(None, False))
    model, solutions = random_program(kind, 0)
    solver, loss = IntegerSolver(model.program), np.random.default_rng(0).normal(size=model.n)
    least, dearest = (solutions @ loss).min(), solver.solve(-loss)
    assert least - 0.1 <= solver.prove(loss, dearest, least - 0.1, Budget()).bound <= least + 1e-9
    assert (
        loss @ solver.prove(loss, dearest, least + 0.1, Budget()).solution[: model.n] < least + 0.1
    )


def test_the_solver_stops_when_its_budget_is_spent():
    model, _ = hard_knapsacks()
    loss, budget = -np.asarray(model.program.matrix.mean(axis=0)).ravel(), Budget(50_000)
    start = model.oracle("search")(loss)
    with time_budget(5):
        proof = IntegerSolver(model.program).prove(loss, start, loss @ start, budget)
    assert -5000 < budget.left <= 0
    assert -np.inf < proof.bound < loss @ proof.solution
