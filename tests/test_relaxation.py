"""What lies behind a relaxation: regions, the solvers' limits, and points near a rounded one."""

import subprocess
import sys

import cvxpy as cp
import networkx as nx
import numpy as np
import pytest

import metaround as mr
from metaround.clock import time_budget
from metaround.relaxation.nearby import nearby
from metaround.solvers.quadratic import QuadraticSolver

EVERY_READY_PROBLEM = """
import sys, networkx as nx, numpy as np, metaround as mr
graph, sets = nx.wheel_graph(4), {"x": "ab", "y": "bc"}
on_graph = (mr.VertexCover, mr.DominatingSet, mr.Matching, mr.SpanningTree, mr.MaxCut)
for problem in (
    *(kind(graph) for kind in on_graph), mr.ShortestPath(graph, 1, 2), mr.MetricLabeling(graph, 2),
    mr.SetCover(sets), mr.SetPacking(sets), mr.Knapsack([1, 2], 2), mr.Assignment(2),
    mr.Quotas(3, 2), mr.Experts(2), mr.LinearProgram(mr.Experts(2).relaxation),
):
    problem.relaxation.minimize(np.ones(problem.n))
print("cvxpy" in sys.modules)
"""


def ball(n):
    x = cp.Variable(n)
    return mr.Relaxation(x, [cp.norm(x) <= 1])


def test_ready_problems_are_built_and_minimised_without_cvxpy():
    assert subprocess.check_output([sys.executable, "-c", EVERY_READY_PROBLEM]).strip() == b"False"


def test_a_region_takes_no_constraints():
    region = mr.Experts(2).relaxation.region
    assert mr.Relaxation(region).minimize([2, 1]).tolist() == [0, 1]
    with pytest.raises(mr.MetaroundError, match="Only a cvxpy variable takes constraints"):
        mr.Relaxation(region, [cp.Variable(2) >= 0])


def test_a_curved_set_is_never_solved_through_cvxpy(monkeypatch):
    monkeypatch.delattr(cp.Problem, "solve")
    disc = ball(2)
    assert disc.minimize([3, 4]) == pytest.approx([-0.6, -0.8], abs=1e-5)
    assert disc.project([0, 2]) == pytest.approx([0, 1], abs=1e-5)
    assert not disc.contains([0.8, 0.8])


def test_clarabel_is_told_the_time_limit():
    disc = ball(2)
    with time_budget(0), pytest.raises(mr.OutOfTimeError):
        disc.minimize([3, 4])


def test_quadratic_multipliers_lead_from_a_point_to_its_projection():
    matrix, y = np.array([[1.0, 1, 0, 0], [0, 1, 1, 0], [0, 0, 1, 2]]), np.array([0.0, 0, 4, 1])
    polytope = mr.Polytope.of(matrix, [1, -np.inf, 2], [np.inf, 1, 2], lower=-9, upper=9)
    solver = QuadraticSolver(polytope)
    answer = solver.solve(np.ones(4), -y)
    multipliers = solver.multipliers(answer)
    assert multipliers[0] > 0.1 and multipliers[1] < -0.1
    assert y + matrix.T @ multipliers == pytest.approx(answer.x, abs=1e-6)


def test_a_nearby_point_is_within_the_radius():
    trees, x = mr.SpanningTree(nx.cycle_graph(3)).relaxation, np.full(3, 0.66)
    assert nearby(x, 0.01, trees, nonnegative=True) == pytest.approx([2 / 3] * 3)
    assert nearby(x, 0.005, trees, nonnegative=True) is None


def test_no_point_is_nearby_if_a_zero_breaks_its_bound():
    x = np.array([0, 0.333, 0.666])
    for least, found in ((0.0, True), (0.1, False)):
        polytope = mr.Polytope.of(np.ones((1, 3)), 1, 1, lower=[least, 0, 0])
        near = nearby(x, 0.001, mr.Relaxation.from_polytope(polytope), nonnegative=True)
        assert (near is not None) == found
