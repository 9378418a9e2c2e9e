"""Relaxations whose constraints a function finds, against the same constraints listed in full."""

import copy
import itertools
import pickle
from concurrent.futures import ThreadPoolExecutor

import cvxpy as cp
import numpy as np
import pytest
from joblib import Parallel, delayed
from scipy.sparse import csr_array

import metaround as mr
from metaround.clock import OutOfTimeError, time_budget
from metaround.relaxation import separated_region, separator
from metaround.relaxation.cut_reader import CutReader
from metaround.solvers.highs import LinearSolver, UnboundedError

N = 5
SIGNS = np.array(list(itertools.product((-1.0, 1.0), repeat=N)))
POINTS = 1.5 * np.random.default_rng(0).normal(size=(6, N))


def diamond_cuts(x):
    """The 2ⁿ planes of the set |x|₁ <= 1, of which the most broken is returned."""

    def separate(point):
        signs = np.where(point < 0, -1.0, 1.0)
        return [cp.sum(cp.multiply(signs, x)) <= 1] if np.abs(point).sum() > 1 + 1e-9 else []

    return separate


def assert_same_set(lazy, listed, points=POINTS):
    assert lazy.polytope is None
    for y in points:
        assert np.vdot(y, lazy.minimize(y)) == pytest.approx(np.vdot(y, listed.minimize(y)), 1e-6)
        nearest = lazy.project(y)
        assert nearest == pytest.approx(listed.project(y), abs=2e-5)
        assert lazy.contains(nearest) and lazy.contains(lazy.minimize(y))
        for scale in (0.5, 1.01):
            assert lazy.contains(scale * nearest) == listed.contains(scale * nearest)


FORMS = {
    "one constraint": lambda x, p: SIGNS[(SIGNS @ p).argmax()] @ x <= 1,
    "at least": lambda x, p: [2 - x @ s >= 1 for s in SIGNS if s @ p > 1 + 1e-9],
    "a vector": lambda x, p: [SIGNS[SIGNS @ p > 0.9] @ x <= 1] if np.abs(p).sum() > 1 else [],
    "a generator": lambda x, p: (cp.NonNeg(1 - s @ x) for s in SIGNS if s @ p > 1),
    "all, broken or not": lambda x, p: [SIGNS @ x <= 1],
    "tiny numbers": lambda x, p: [1e-14 * SIGNS[(SIGNS @ p).argmax()] @ x <= 1e-14],
    "huge numbers": lambda x, p: [1e16 * SIGNS[(SIGNS @ p).argmax()] @ x <= 1e16],
    "twice": lambda x, p: 2 * diamond_cuts(x)(p),
    "without end": lambda x, p: itertools.cycle(diamond_cuts(x)(p)),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_of_answer_gives_the_whole_set(form, monkeypatch):
    monkeypatch.setattr(separator, "_BATCH", 3)
    x = cp.Variable(N, bounds=[-2, 2])
    lazy = mr.Relaxation(x, separate=lambda point: FORMS[form](x, point))
    assert_same_set(lazy, mr.Relaxation(x, [SIGNS @ x <= 1]), POINTS[:3])


RULES = {
    "none": lambda x: [],
    "auxiliaries": lambda x: [cp.abs(x[0] - x[1]) + cp.abs(x[2]) <= 0.3],
    "a cone": lambda x: [cp.norm(x) <= 0.7, x[0] == x[1]],
    "an unbounded cone": lambda x: [cp.norm(x[1:]) <= x[0] + 0.5],
}


@pytest.mark.parametrize("rules", RULES)
def test_the_listed_rules_may_be_of_any_kind(rules):
    x = cp.Variable(N)
    lazy = mr.Relaxation(x, RULES[rules](x), separate=diamond_cuts(x))
    assert_same_set(lazy, mr.Relaxation(x, [*RULES[rules](x), SIGNS @ x <= 1]), POINTS[:3])


@pytest.mark.parametrize("curved", [False, True])
def test_equations(curved):
    x = cp.Variable(N, bounds=[-1, 1])
    rules, more = [cp.norm(x) <= 1] * curved, [x[:2] == x[2:4] + 0.1, cp.sum(x) == 1, x[4] >= 0.1]
    lazy = mr.Relaxation(x, rules, separate=lambda point: more)
    assert_same_set(lazy, mr.Relaxation(x, rules + more), POINTS[:3])


def coordinates():
    a, b, table = cp.Variable(2), cp.Variable(2), cp.Variable((2, 2))
    symmetric = cp.Variable((2, 2), symmetric=True)
    yield table, table[0, 1] + 2 * table[1, 1]
    yield table.T, table[0, 1] + 2 * table[1, 1]
    yield cp.hstack([b, a]), a[0] + 2 * b[1]
    yield cp.vstack([2 * a + 1, -b]), a[0] + 2 * b[1]
    yield cp.hstack([a + b, a - b]), a[0] + 2 * b[1]
    yield symmetric, symmetric[1, 0] + 2 * symmetric[1, 1]
    yield symmetric[0], symmetric[1, 0] + 2 * symmetric[0, 0]
    yield a[0], 3 * a[0]


@pytest.mark.parametrize(("variable", "total"), list(coordinates()), ids=range(8))
def test_the_coordinates_may_be_any_linear_expression(variable, total):
    def separate(point):
        assert point.shape == variable.shape
        point[...] = np.nan  # It is the function's own copy.
        return total <= 0.2

    rules = [variable >= -1, variable <= 1]
    points = np.random.default_rng(1).normal(size=(4, variable.size))
    lazy = mr.Relaxation(variable, rules, separate=separate)
    assert_same_set(lazy, mr.Relaxation(variable, [*rules, total <= 0.2]), points)


def expressions(t):
    row, weights = t[1], np.arange(12.0).reshape(3, 4)
    yield sum(k * t[k % 3, -k % 4] for k in range(9)) - 4
    yield cp.sum(t[[0, 0, 2], [1, 1, 3]]) + cp.sum(t[weights > 6]) + cp.sum(t[::-1, 1:3])
    yield cp.sum(cp.multiply(weights, t + 1)) / 3 - cp.mean(t)
    yield cp.sum(t + weights[0]) + cp.sum(t[0, 0] * weights) + cp.sum(weights[0] * t[2, 1])
    yield cp.sum(weights[:, :3] @ t[:, :3]) + cp.trace(t[:, 1:]) + cp.sum(t, axis=0)[2]
    yield weights.ravel() @ cp.vec(t, order="F") + cp.reshape(t, 12, order="C") @ weights.ravel()
    yield cp.cumsum(row)[2] + cp.Parameter(value=3.0) * row[0] + cp.sqrt(4.0)
    yield csr_array(weights[:1]) @ row
    yield cp.sum(cp.multiply(csr_array(weights), t))
    yield csr_array(weights) @ row + 2
    yield t.T @ weights[:, :2] - 1
    yield cp.Constant([1.0, 2.0])


@pytest.mark.parametrize("k", range(12))
def test_a_row_comes_to_what_cvxpy_makes_of_the_expression(k):
    t = cp.Variable((3, 4))
    expression = list(expressions(t))[k]
    rows = CutReader(t).read([expression <= 0])
    assert t.value is None
    t.value = np.random.default_rng(k).normal(size=(3, 4))
    assert rows.matrix @ t.value.ravel() - rows.row_upper == pytest.approx(
        np.ravel(expression.value)
    )


def test_a_constraint_that_only_rounding_breaks_hides_no_other():
    x = cp.Variable(3, bounds=[0, 1])
    rows, limits = np.array([[1.0, 1, 0], [0, 0, 1]]), [0.3, 0.5]

    def first_broken(point):
        return [r @ x <= b for r, b in zip(rows, limits, strict=True) if r @ point > b][:1]

    lazy = mr.Relaxation(x, [x[:2] >= [0.1, 0.2]], separate=first_broken)
    assert lazy.minimize([1, 1, -1]) == pytest.approx([0.1, 0.2, 0.5])
    lazy = mr.Relaxation(x, separate=first_broken)
    assert lazy.contains([0.1, 0.2, 0.5]) and not lazy.contains([0.1, 0.2, 0.6])
    assert not lazy.contains([0.1, 0.2 + 1e-8, 0.6])


def test_the_function_sees_only_points_that_meet_the_listed_rules():
    x, seen = cp.Variable(2, nonneg=True), []
    lazy = mr.Relaxation(x, [cp.sum(x) <= 1], separate=lambda point: seen.append(point) or [])
    assert not lazy.contains([1, 1]) and lazy.contains([-1e-9, 1])
    assert np.array_equal(seen, [[0, 1]])


def test_a_nudge_makes_no_entry_negative():
    x, seen = cp.Variable(3, nonneg=True), []
    lazy = mr.Relaxation(x, separate=lambda point: seen.append(point) or cp.sum(x) <= 0.3)
    assert lazy.contains([0.1, 0.2, 0])
    assert len(seen) == 2 and np.min(seen) == 0


def test_a_solver_keeps_its_cuts_until_it_is_reset():
    x, seen = cp.Variable(N, bounds=[-2, 2]), []
    lazy = mr.Relaxation(x, separate=lambda point: seen.append(point) or diamond_cuts(x)(point))
    solver, calls = lazy.region.solver(), []
    for reset in (False, False, True):
        seen.clear()
        if reset:
            solver.reset()
        solver.minimize(POINTS[0])
        calls.append(len(seen))
    assert calls[0] == calls[2] > calls[1] == 1


def test_a_solver_that_breaks_a_cut_is_not_asked_for_ever(monkeypatch):
    monkeypatch.setattr(LinearSolver, "minimize", lambda solver, cost: np.ones(N))
    x = cp.Variable(N)
    with pytest.raises(mr.MetaroundError, match="cannot keep to what it was given"):
        mr.Relaxation(x, separate=diamond_cuts(x)).minimize(POINTS[0])


def test_the_time_limit_stops_a_long_generator():
    x = cp.Variable(1)
    lazy = mr.Relaxation(x, separate=lambda point: itertools.repeat(x[0] <= 5))
    with pytest.raises(OutOfTimeError), time_budget(0):
        lazy.contains([0])


def test_tolerance_and_the_reason():
    x = cp.Variable(N)
    lazy, near = mr.Relaxation(x, separate=diamond_cuts(x)), np.full(N, 0.2001)
    assert lazy.contains(near, 1e-3) and not lazy.contains(near)
    assert lazy.violation(near).endswith("from separate, is missed by 0.0005")


def test_planes_close_in_on_a_ball():
    x = cp.Variable(N)
    ball = mr.Relaxation(x, separate=lambda p: [p @ x <= np.linalg.norm(p)] if p @ p > 1 else [])
    y = POINTS[0]
    assert ball.project(y) == pytest.approx(y / np.linalg.norm(y), abs=1e-6)
    assert y @ ball.minimize(y) == pytest.approx(-np.linalg.norm(y), rel=1e-6)


def test_closed_coordinates():
    x = cp.Variable(3, bounds=[0, 1])
    lazy = mr.Relaxation(x, separate=lambda point: x[0] + x[1] >= 1)
    assert lazy.minimize([np.inf, 2, 1]).tolist() == [0, 1, 0]
    with pytest.raises(mr.InfeasibleError, match="avoids"):
        lazy.minimize([np.inf, np.inf, 1])


def test_a_set_far_from_0_and_one_without_an_end():
    x = cp.Variable(2)
    lazy = mr.Relaxation(x, [x[1] >= 5000], separate=lambda p: [x[0] <= 1e8] * bool(p[0] > 1e8))
    assert lazy.minimize([-1, 1]).tolist() == [1e8, 5000]
    with pytest.raises(UnboundedError, match="coordinate 1 can fall"):
        lazy.minimize([1, 1])


@pytest.mark.parametrize("verb", ["minimize", "project"])
@pytest.mark.parametrize("cut", [lambda x: cp.sum(x) >= 3, lambda x: 0 * x[0] >= 1])
def test_an_empty_set(verb, cut):
    x = cp.Variable(2, bounds=[0, 1])
    lazy = mr.Relaxation(x, separate=lambda point: cut(x))
    with pytest.raises(mr.InfeasibleError, match="separate"):
        {"minimize": lazy.minimize, "project": lazy.project}[verb]([1, 1])


@pytest.mark.parametrize(
    ("answer", "complaint"),
    [
        (lambda x: None, r"returned None.*\[\] if"),
        (lambda x: x[:2], "must return a list"),
        (lambda x: [np.False_], "not with the point"),
        (lambda x: [[x[0] <= 1]], "not a cvxpy constraint"),
        (lambda x: [cp.norm(x) <= 1], "not linear"),
        (lambda x: [cp.SOC(x[0], x)], "not linear"),
        (lambda x: [cp.Variable(3, name="y")[0] <= 1], "variable y, which is not among"),
        (lambda x: [cp.Variable(3)[0] <= 1], "not among"),
        (lambda x: [x[2] <= 1], "not coordinates"),
        (lambda x: [x[0] <= cp.Parameter()], "without a value"),
        (lambda x: [x[0] <= np.inf], "not finite"),
        (lambda x: itertools.repeat(x[0] <= 5), "does not break"),
    ],
)
def test_a_bad_answer_is_refused(answer, complaint, monkeypatch):
    monkeypatch.setattr(separator, "MAX_UNBROKEN", 10)
    x = cp.Variable(3, bounds=[0, 1])
    with pytest.raises(mr.MetaroundError, match=complaint):
        mr.Relaxation(x[:2], separate=lambda point: answer(x)).minimize([1, 1])


def test_what_needs_all_the_constraints_is_refused():
    x = cp.Variable(N, boolean=True)
    lazy = mr.Relaxation(x, separate=diamond_cuts(x))
    with pytest.raises(mr.MetaroundError, match="separate="):
        lazy.to_cvxpy()
    for kind in (mr.Model, mr.LinearProgram):
        with pytest.raises(mr.MetaroundError, match="separate="):
            kind(lazy)
    with pytest.raises(mr.MetaroundError, match="must be a function"):
        mr.Relaxation(x, separate=[x <= 1])
    with pytest.raises(mr.MetaroundError, match="Only a cvxpy variable"):
        mr.Relaxation(lazy.region, separate=diamond_cuts(x))


@pytest.mark.parametrize("verb", ["minimize", "project"])
def test_cuts_without_end_meet_a_limit_of_rounds_or_of_time(verb, monkeypatch):
    monkeypatch.setattr(separated_region, "_LEAST_ROUNDS", 5)
    x = cp.Variable(1, nonneg=True)
    lazy = mr.Relaxation(x, separate=lambda point: x >= point + 1)
    solve = {"minimize": lazy.minimize, "project": lazy.project}[verb]
    with pytest.raises(mr.MetaroundError, match="after 15 rounds"):
        solve([1])
    with pytest.raises(OutOfTimeError), time_budget(0):
        solve([1])


@pytest.mark.parametrize("error", [KeyboardInterrupt, ZeroDivisionError, UnboundedError])
def test_an_error_of_the_function_comes_through_and_does_no_harm(error):
    x, calls = cp.Variable(N, bounds=[-2, 2]), itertools.count()

    def separate(point):
        if next(calls) == 2:
            raise error
        return diamond_cuts(x)(point)

    solver = mr.Relaxation(x, separate=separate).region.solver()
    with pytest.raises(error):
        solver.minimize(POINTS[0])
    assert POINTS[0] @ solver.minimize(POINTS[0]) == pytest.approx(-np.abs(POINTS[0]).max())


def test_a_solution_is_tested_exactly_by_the_function():
    x = cp.Variable(2, integer=True, bounds=[0, 1e11])
    problem = mr.Problem(np.zeros_like, mr.Relaxation(x, separate=lambda p: cp.sum(x) <= 1e10))
    assert problem.is_solution([1e10 - 1, 1])
    assert not problem.is_solution([1e10, 1]) and not problem.is_solution([0.5, 0])


def test_an_exact_lottery_and_its_refusal():
    x = cp.Variable(N, boolean=True)
    oracle = mr.Oracle(lambda loss: np.eye(N)[loss.argmin()] * (loss.min() < 0), 1, 1, signed=True)
    problem = mr.Problem(oracle, mr.Relaxation(x, separate=diamond_cuts(x)))
    point = np.array([0.1, 0.2, 0.3, 0.15, 0.05])
    lottery = mr.metaround(point, problem, mode="exact")
    assert lottery.mean == pytest.approx(point, abs=1e-6) and lottery.verify(problem)
    with pytest.raises(mr.NoExactLotteryError, match="from separate") as refusal:
        mr.metaround(2 * point, problem, mode="exact")
    assert refusal.value.coefficients.max() <= refusal.value.bound + 1e-9 < refusal.value.value


def test_a_projector_forgets_old_cuts_and_resumes_exactly(monkeypatch):
    monkeypatch.setattr(separated_region, "_SPARE_CUTS", 2)
    x = cp.Variable(N)
    region = mr.Relaxation(x, [x[0] + x[1] <= 0.5], separate=diamond_cuts(x)).region
    listed = mr.Relaxation(x, [x[0] + x[1] <= 0.5, SIGNS @ x <= 1])
    first, sizes = region.projector(), []
    for y in np.random.default_rng(2).normal(size=(25, N)):
        second = region.projector()
        second.resume(first.memory())
        nearest = first(y)
        assert np.array_equal(nearest, second(y))
        assert nearest == pytest.approx(listed.project(y), abs=1e-7)
        sizes.append(len(first.memory()))
    assert (np.diff(sizes) < 0).any()
    memory = first.memory()
    far_column = np.where(np.arange(len(memory)) == 1 + 5 * memory[0], N, memory)
    for damaged in (memory[:0], memory[:-1], memory[:9], memory + 0.5, -memory, far_column):
        with pytest.raises(ValueError):
            first.resume(damaged)


LEFT, RIGHT = cp.Variable(2, name="left"), cp.Variable(3)


def module_cuts(point):
    return diamond_cuts(cp.hstack([LEFT, RIGHT]))(point)


def test_copies_threads_and_workers_give_the_same_answers():
    x = cp.Variable(N)
    of_module = mr.Relaxation(cp.hstack([LEFT, RIGHT]), separate=module_cuts)
    of_closure = mr.Relaxation(x, separate=diamond_cuts(x))
    expected = [of_closure.project(y) for y in POINTS]
    with ThreadPoolExecutor(3) as threads:
        assert np.array_equal(list(threads.map(of_closure.project, POINTS)), expected)
    for other in (copy.deepcopy(of_closure), copy.deepcopy(of_module)):
        assert np.array_equal(other.project(POINTS[0]), expected[0])
    assert np.array_equal(Parallel(2)(delayed(of_closure.project)(y) for y in POINTS), expected)


def test_a_worker_knows_variables_that_its_import_made_anew(monkeypatch):
    stored = pickle.dumps(CutReader(cp.hstack([LEFT, cp.Variable(2), RIGHT, cp.Variable(3)])))
    monkeypatch.setattr("os.getpid", lambda: -1)
    reader, left, unnamed = pickle.loads(stored), cp.Variable(2, name="left"), cp.Variable(2)
    rows = reader.read([left[1] + 2 * unnamed[0] <= 1])
    assert rows.matrix.toarray()[0, :4].tolist() == [0, 1, 2, 0]
    with pytest.raises(mr.MetaroundError, match="its own name"):
        reader.read([cp.Variable(3) <= 1])
