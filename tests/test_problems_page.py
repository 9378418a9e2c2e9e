"""The relaxations that docs/problems.md writes in cvxpy are those that the problems build."""

import re
from fractions import Fraction
from functools import cache
from pathlib import Path

import cvxpy as cp
import numpy as np
import pytest

import metaround as mr

PAGE = (Path(__file__).parent.parent / "docs" / "problems.md").read_text(encoding="utf-8")
CODE = re.compile(r"^```python\n(.*?)^```$", re.MULTILINE | re.DOTALL)
EXPORTED = {name: getattr(mr, name) for name in mr.__all__}
READY = sorted(
    name
    for name, value in EXPORTED.items()
    if isinstance(value, type)
    and issubclass(value, mr.Problem)
    and name not in ("Problem", "Model")
)
WITHOUT_RELAXATION = {"SearchTree"}
RELAXED = [name for name in READY if name not in WITHOUT_RELAXATION]


@cache
def example(name):
    """The variables that the problem's example leaves, after the page's opening has run."""
    blocks = CODE.findall(PAGE)
    own = [block for block in blocks if f"problem = mr.{name}(" in block]
    assert len(own) == 1, f"docs/problems.md needs one example with `problem = mr.{name}(...)`."
    variables = {}
    for block in (*blocks[:2], *own):
        exec(block, variables)
    return variables


class Written:
    """A set as cvxpy solves it, with no help from metaround."""

    def __init__(self, x, constraints):
        self.x, self.given = cp.vec(x, order="C"), cp.Parameter(x.size)
        self.linear = cp.Problem(cp.Minimize(self.given @ self.x), constraints)
        self.nearest = cp.Problem(cp.Minimize(cp.norm_inf(self.x - self.given)), constraints)

    def least(self, cost):
        self.given.value = cost
        return self.linear.solve(cp.CLARABEL)

    def distance(self, point):
        self.given.value = point
        return self.nearest.solve(cp.CLARABEL)


def directions(n):
    """Random costs, of which half weigh a few coordinates far more than the others."""
    rng = np.random.default_rng(0)
    return np.vstack([rng.normal(size=(20, n)), rng.normal(size=(20, n)) ** 3])


def optima(relaxation, costs):
    return np.array([np.ravel(relaxation.minimize(cost)) for cost in costs])


@pytest.mark.parametrize("name", READY)
def test_every_exported_problem_is_on_the_page(name):
    assert f"[`{name}`](#" in PAGE
    assert example(name)["problem"].has_relaxation == (name not in WITHOUT_RELAXATION)


@pytest.mark.parametrize("name", RELAXED)
def test_optima_agree_in_random_directions(name):
    page = example(name)
    relaxation, costs = page["problem"].relaxation, directions(page["problem"].n)
    least = (costs * optima(relaxation, costs)).sum(axis=1)
    for written in (Written(page["x"], page["constraints"]), Written(*relaxation.to_cvxpy())):
        # A cut's own solver stops at about 1e-4 of the weights.
        close = 1e-3 if name == "MaxCut" else 1e-6
        assert [written.least(cost) for cost in costs] == pytest.approx(least, close, close)


@pytest.mark.parametrize("name", RELAXED)
def test_the_same_points_are_inside(name):
    page, rng = example(name), np.random.default_rng(1)
    problem, written = page["problem"], Written(page["x"], page["constraints"])
    corners, verdicts = optima(problem.relaxation, directions(problem.n)), set()
    for corner in corners[:30]:
        # On a line through the set, so that its equations hold; now and then, off that line.
        inner = rng.dirichlet(np.ones(len(corners))) @ corners
        point = inner + rng.choice([0.5, 0.95, 1.05]) * (corner - inner)
        point[rng.integers(problem.n)] += rng.choice([0, 0, -0.05, 0.05])
        if not 1e-7 < (distance := written.distance(point)) < 1e-4:
            verdicts.add((problem.relaxation.contains(point), bool(distance <= 1e-7)))
    assert verdicts == {(True, True), (False, False)}


@pytest.mark.filterwarnings("ignore:Solution may be inaccurate")
@pytest.mark.parametrize("name", RELAXED)
def test_every_constraint_of_an_example_matters(name):
    """Otherwise the tests above would not notice that a problem lacks it."""
    page = example(name)
    constraints, costs = page["constraints"], directions(page["problem"].n)
    whole = Written(page["x"], constraints)
    for k, constraint in enumerate(constraints):
        rest = Written(page["x"], constraints[:k] + constraints[k + 1 :])
        assert any(rest.least(cost) < whole.least(cost) - 1e-2 for cost in costs), constraint


@pytest.mark.parametrize("name", READY)
def test_the_table_of_oracles_is_right(name):
    problem = example(name)["problem"]
    before = PAGE[: PAGE.index(f"problem = mr.{name}(")]
    table = before[before.rindex("| oracle |") :].split("\n\n")[0]  # Covers share the first one.
    rows = [[cell.strip(" `") for cell in row.split("|")[1:-1]] for row in table.splitlines()[2:]]
    assert tuple(row[0] for row in rows) == tuple(o for o in problem.oracles if o != "search")
    assert ("search" in problem.oracles) == (problem.polytope is not None or name == "MaxCut")
    for oracle_name, _, ratio, relax_ratio, signed in rows:
        oracle = problem.oracle(oracle_name)
        for shown, declared in ((ratio, oracle.ratio), (relax_ratio, oracle.relax_ratio)):
            assert (shown == "none") == (declared is None)
            if re.fullmatch(r"[\d./]+", shown):
                assert declared == pytest.approx(Fraction(shown))
        assert signed != ("no" if oracle.signed else "yes")
