import cvxpy as cp
import numpy as np
import pytest
from scipy.optimize import linprog

import metaround as mr


@pytest.fixture
def random_program():
    rows, x = np.random.default_rng(0).normal(size=(90, 30)), cp.Variable(30)
    return rows, mr.LinearProgram(x, [rows @ x <= 1, x >= -2, x <= 2])


def test_the_oracle_matches_linprog(random_program):
    rows, problem = random_program
    for cost in np.random.default_rng(1).normal(size=(3, 30)):
        best = linprog(cost, rows, np.ones(90), bounds=(-2, 2))
        assert problem.oracle()(cost) == pytest.approx(best.x, abs=1e-7)


def test_a_resumed_solver_is_warm_and_forgets_all_else(random_program):
    routine = random_program[1].oracle().function
    first, other = np.random.default_rng(1).normal(size=(2, 30))

    def solve(cost, memory):
        routine.resume(memory)
        return routine(
            cost
        ).tolist(), routine.solver.relaxed.model.getInfo().simplex_iteration_count

    _, cold = solve(first, None)
    memory = routine.memory()
    answer, warm = solve(first + other / 20, memory)
    routine(other)
    assert solve(first + other / 20, memory) == (answer, warm)
    assert 0 <= warm < cold / 3


def test_another_problems_relaxation_is_convex(triangle):
    problem = mr.LinearProgram(triangle.relaxation)
    assert problem.oracle()([1, 1, 1]) == pytest.approx([0.5] * 3)
    assert mr.metaround([0.5] * 3, problem).beta == pytest.approx(1)


def test_refusals():
    x = cp.Variable(2)
    with pytest.raises(mr.MetaroundError, match="only linear"):
        mr.LinearProgram(x, [cp.norm(x) <= 1])
    with pytest.raises(mr.InfeasibleError):
        mr.LinearProgram(x, [cp.sum(x) >= 3, x <= 1])
    with pytest.raises(mr.MetaroundError, match="unbounded"):
        mr.backtest(mr.LinearProgram(x, [x >= 0]), -np.ones((9, 2)), "fll")
