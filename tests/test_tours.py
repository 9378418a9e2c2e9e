"""The example of round trips, against all the subtour constraints and published values."""

from itertools import product

import cvxpy as cp
import numpy as np
import pytest
from scipy.spatial.distance import pdist

import metaround as mr
from examples.tours import read_lengths, tours
from metaround.relaxation.nearby import nearby

CITIES = 8
LENGTHS = pdist(np.random.default_rng(0).random((CITIES, 2)))
LOSSES = LENGTHS * np.random.default_rng(1).uniform(0.3, 1, (16, len(LENGTHS)))


@pytest.fixture(scope="module")
def problem():
    return tours(LENGTHS)


@pytest.fixture(scope="module")
def listed():
    first, second = np.triu_indices(CITIES, 1)
    sets = np.array(list(product((0, 1), repeat=CITIES)))[1 : 2 ** (CITIES - 1)]
    x = cp.Variable(len(first), bounds=[0, 2])
    return mr.Relaxation(x, [1.0 * (sets[:, first] != sets[:, second]) @ x >= 2])


def test_it_is_the_subtour_polytope(problem, listed):
    for loss in LOSSES[:6] ** 3:
        assert loss @ problem.relaxation.minimize(loss) == pytest.approx(
            loss @ listed.minimize(loss)
        )
        y = -20 * loss
        assert problem.relaxation.project(y) == pytest.approx(listed.project(y), abs=1e-7)


def test_christofides_keeps_its_ratio_on_all_losses(problem):
    assert mr.check_oracle(problem) is None


def test_a_point_is_rounded_unless_it_has_a_subtour(problem):
    x = problem.relaxation.project(-2 * LENGTHS)
    lottery = mr.metaround(x, problem)
    assert 1 <= lottery.beta + 1e-9 <= 1.5 and lottery.verify(problem)
    rings = [(1, 2), (2, 3), (3, 4), (1, 4), (5, 6), (6, 7), (7, 8), (5, 8)]
    with pytest.raises(mr.MetaroundError, match=r"outside the relaxation.*missed by 2"):
        mr.metaround(dict.fromkeys(rings, 1), problem)


@pytest.mark.parametrize("name", ["metarounded", "metarounded:descent=entropic", "auto"])
def test_a_learner_repeats_and_resumes_whatever_others_asked(name, problem, tmp_path):
    def play(learner, losses):
        decisions = []
        for loss in losses:
            decisions.append(learner.predict())
            learner.update(loss)
        return decisions

    expected = play(mr.learner(tours(LENGTHS), name, seed=3), LOSSES**3)
    problem.relaxation.project(-9 * LENGTHS)
    learner = mr.learner(problem, name, seed=3)
    before = play(learner, LOSSES[:8] ** 3)
    learner.save(tmp_path / "state.json")
    resumed = mr.Learner.load(tmp_path / "state.json", tours(LENGTHS))
    assert np.array_equal(before + play(resumed, LOSSES[8:] ** 3), expected)


@pytest.mark.parametrize(
    ("name", "held_karp"),
    [("gr17", 2085), ("eil51", 422.5), ("berlin52", 7542), ("kroA100", 20936.5)],
)
def test_the_published_bounds(name, held_karp, data):
    lengths = read_lengths(data / "graphs" / f"{name}.tsp")
    assert lengths @ tours(lengths).relaxation.minimize(lengths) == pytest.approx(held_karp)


def test_a_point_with_few_decimals_is_moved_into_the_set(problem, listed):
    found = []
    for loss in LOSSES:
        x = problem.relaxation.project(-3 * loss).round(2)
        near, truth = (nearby(x, 0.005, r, nonnegative=True) for r in (problem.relaxation, listed))
        assert (near is None) == (truth is None)
        if near is not None:
            assert listed.contains(near) and np.abs(near - x).max() <= 0.005 + 1e-12
            assert np.linalg.norm(near - x) <= np.linalg.norm(truth - x) + 1e-7
            assert not near[x == 0].any()
        found.append(near is not None and not listed.contains(x))
    assert any(found)
    assert nearby(0.9 * x, 0.005, problem.relaxation, nonnegative=True) is None


def test_the_entropic_projection(problem, listed):
    lazy, truth = (r.region.entropic_projector(1e-10) for r in (problem.relaxation, listed))
    for loss in LOSSES:
        assert lazy(-30 * loss) == pytest.approx(truth(-30 * loss), abs=1e-6)
