"""The engine's kernels and the greedy cover against plain numpy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp, softmax

import metaround as mr
from metaround.rounding.engine.sweep import ABSENT, refresh, sweep
from metaround.rounding.engine.workspace import new_workspace
from metaround.rounding.pool import Pool, add, drop_idle, expand, mix, padded
from tests.truth import random_matrix

seeds, sizes = st.integers(0, 10**6), st.integers(1, 100)


def filled(rng, n):
    solutions = np.unique(rng.choice([0, 0, 1, 2.5], (20, n)), axis=0)
    pool = Pool.empty(0, 0)
    for k, solution in enumerate(solutions):
        pool = pool.with_room(n)
        assert add(pool, solution) == k
    return pool.with_room(n), solutions


@given(seeds, sizes)
def test_a_pool_holds_each_solution_once(seed, n):
    rng = np.random.default_rng(seed)
    pool, solutions = filled(rng, n)
    assert [add(pool, solution) for solution in solutions] == list(range(len(solutions)))
    assert np.array_equal(pool.matrix(n).toarray(), solutions)
    assert np.array_equal(expand(pool, len(solutions) - 1, n), solutions[-1])
    weights, mean = rng.random(len(solutions)), np.empty(padded(n))
    mix(pool, weights, mean)
    assert mean[:n] == pytest.approx(weights @ solutions)
    pool.idle[: len(solutions)], pool.best[: len(solutions)] = 5, weights > 0.5
    drop_idle(pool, 5)
    assert np.array_equal(pool.matrix(n).toarray(), solutions[weights > 0.5])


@pytest.mark.parametrize("sign", [1, -1])
@given(seeds, st.integers(2, 100))
def test_the_loss_is_a_softmax_and_sweeps_lower_its_potential(sign, seed, n):
    rng = np.random.default_rng(seed)
    pool, solutions = filled(rng, n)
    working, scale, size = new_workspace(n).softmax, sign / rng.uniform(0.5, 2, n), len(solutions)
    working.scale[:n], working.bias[n:] = scale, ABSENT
    pool.weights[:size] = rng.dirichlet(np.ones(size))
    mix(pool, pool.weights, working.mean)
    before = 3 * scale * working.mean[:n]
    mass, mean_cost = refresh(working, 3.0)
    assert working.loss[:n] / mass == pytest.approx(softmax(before) * scale, rel=1e-6)
    assert mean_cost == pytest.approx(softmax(before) @ before / 3)
    for turn in range(10):
        sweep(pool, working, 3.0, *refresh(working, 3.0), 0.0, turn)
    weights = pool.weights[:size]
    assert weights.min() >= 0 and weights.sum() == pytest.approx(1)
    assert working.mean[:n] == pytest.approx(weights @ solutions, abs=1e-9)
    assert logsumexp(3 * scale * working.mean[:n]) <= logsumexp(before) + 1e-9


@given(seeds, st.integers(5, 300) | st.integers(4000, 9000))
def test_greedy_agrees_with_the_textbook(seed, sets):
    rng = np.random.default_rng(seed)
    matrix, loss = random_matrix(rng, 40, sets, 3), rng.uniform(0.1, 1, sets)
    chosen = np.zeros(sets)
    while (uncovered := matrix @ chosen == 0).any():
        chosen[np.argmax(uncovered @ matrix / loss)] = 1
    for j in np.argsort(-loss):
        chosen[j] *= ((matrix @ chosen)[matrix[:, j] > 0] == 1).any()
    assert np.array_equal(mr.SetCover(matrix).oracle("greedy")(loss), chosen)
