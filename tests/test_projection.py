import cvxpy as cp
import numpy as np
import pytest

import metaround as mr
from metaround.relaxation import Polytope, projection
from metaround.relaxation.projection import EntropicProjector, EuclideanProjector


def random_polytope(rng, signed):
    """Rows of every kind around a known point, one of them twice."""
    m, n = rng.integers(1, 9), rng.integers(2, 12)
    matrix = (
        rng.normal(size=(m, n)) * (rng.random((m, n)) < 0.6) * 10.0 ** rng.integers(-2, 3, (m, 1))
    )
    matrix = np.vstack([matrix, matrix[:1]])
    centre = matrix @ rng.uniform(0.1, 0.9, n)
    below, above = rng.choice([0, 0.1, np.inf], (2, m + 1))
    lower = rng.choice([0, -1, -np.inf], n) if signed else 0
    return Polytope.of(
        matrix, centre - below, centre + above, lower=lower, upper=rng.choice([1, np.inf], n)
    )


def reference(polytope, objective):
    x, constraints = mr.Relaxation.from_polytope(polytope).to_cvxpy()
    cp.Problem(cp.Minimize(objective(x)), constraints).solve(cp.CLARABEL)
    return x.value


@pytest.mark.parametrize("sweeps", [400, 0])
@pytest.mark.parametrize("seed", range(12))
def test_euclidean_matches_a_quadratic_program(seed, sweeps, monkeypatch):
    monkeypatch.setattr(projection, "_SWEEPS", sweeps)  # With none, Clarabel answers.
    rng = np.random.default_rng(seed)
    polytope = random_polytope(rng, signed=True)
    project = EuclideanProjector(polytope)
    for y in 2 * rng.normal(size=(3, polytope.n)):
        x = project(y)
        assert polytope.broken_row(x, 1e-7) is None
        assert x == pytest.approx(
            reference(polytope, lambda x, y=y: cp.sum_squares(x - y)), abs=2e-4
        )


@pytest.mark.parametrize("seed", range(12))
def test_entropic_matches_a_conic_program(seed):
    rng = np.random.default_rng(seed)
    polytope = random_polytope(rng, signed=False)
    project = EntropicProjector(polytope, 1e-9)
    for log_y in rng.normal(size=(2, polytope.n)):
        truth = reference(polytope, lambda x, log_y=log_y: cp.sum(cp.kl_div(x, np.exp(log_y))))
        assert project(log_y) == pytest.approx(truth, abs=1e-3)


def test_entropic_on_the_simplex_is_softmax_even_far_below_underflow():
    project = EntropicProjector(Polytope.of(np.ones((1, 3)), 1, 1), 1e-10)
    assert project(np.log([1, 2, 5]) - 5000) == pytest.approx([1 / 8, 2 / 8, 5 / 8])
    assert project(np.log([1, 2, 5]) + 5000) == pytest.approx([1 / 8, 2 / 8, 5 / 8])


def test_auxiliary_columns_have_no_part_in_the_distance():
    x = cp.Variable(2)
    assert mr.Relaxation(x, [cp.norm1(x) <= 1]).project([2, -1.5]) == pytest.approx([0.75, -0.25])


def test_a_far_point():
    assert mr.Experts(3).relaxation.project([1e12, 0, -1e12]) == pytest.approx([1, 0, 0], abs=1e-6)


@pytest.mark.parametrize(
    "polytope",
    [
        Polytope.of([[1, 1]], 3),
        Polytope.of([[1, 1], [1, 1]], [1.5, -np.inf], [np.inf, 1], upper=np.inf),
        Polytope.of([[0, 0]], 1),
        Polytope.of([[1, 1]], lower=2),
    ],
)
def test_an_empty_polytope_is_an_error(polytope):
    with pytest.raises(mr.InfeasibleError):
        EuclideanProjector(polytope)(np.zeros(2))
