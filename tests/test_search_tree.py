from itertools import product
from math import sqrt

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import metaround as mr
from metaround.online.learners.lazy_trees import Grid
from metaround.online.state import Randomness
from metaround.problems.search_tree.optimal import parents_of
from metaround.problems.search_tree.rotations import reshape


def every_tree(n):
    if n == 0:
        return [[]]
    return [
        [*(d + 1 for d in left), 1, *(d + 1 for d in right)]
        for root in range(n)
        for left in every_tree(root)
        for right in every_tree(n - 1 - root)
    ]


def splayed(tree, key):
    """Splay in nested (left, key, right) tuples, by the textbook's three cases."""
    path = []
    while tree[1] != key:
        path.append(tree)
        tree = tree[0 if key < tree[1] else 2]
    depth, (a, _, b) = len(path) + 1, tree
    while path:
        left, p, right = path.pop()
        outer_left, g, outer_right = path.pop() if path else (None, None, None)
        if g is not None and key < p < g:
            b = (b, p, (right, g, outer_right))
        elif g is not None and key > p > g:
            a = ((outer_left, g, left), p, a)
        else:
            a, b = (a, (b, p, right)) if key < p else ((left, p, a), b)
            if g is not None:
                a, b = (a, (b, g, outer_right)) if key < g else ((outer_left, g, a), b)
    return (a, key, b), depth


@given(st.lists(st.integers(0, 9) | st.floats(0, 1e6), min_size=1, max_size=7))
def test_the_optimal_tree_matches_enumeration(weights):
    trees, found = every_tree(len(weights)), mr.SearchTree(len(weights)).oracle()(weights)
    assert found.tolist() in trees
    assert found @ weights == pytest.approx((np.array(trees) @ weights).min())


def test_the_optimal_tree_matches_the_cubic_program():
    weights = np.random.default_rng(0).zipf(1.5, 60) - 1.0
    cost = np.zeros((61, 61))
    for i in range(59, -1, -1):
        for j in range(i + 1, 61):
            cost[i, j] = weights[i:j].sum() + (cost[i, i:j] + cost[i + 1 : j + 1, j]).min()
    assert mr.SearchTree(60).oracle()(weights) @ weights == cost[0, 60]


def test_solutions_are_just_the_trees():
    problem, trees = mr.SearchTree(4), every_tree(4)
    for depths in product(range(5), repeat=4):
        assert problem.is_solution(depths) == (list(depths) in trees)


def test_splaying_matches_the_textbook():
    tree = (((None, 1, None), 2, (None, 3, None)), 4, ((None, 5, None), 6, (None, 7, None)))
    keys, depths = np.random.default_rng(0).integers(1, 8, 300).tolist(), []
    for key in keys:
        tree, depth = splayed(tree, key)
        depths.append(depth)
    replay = mr.SearchTree(7).replay(keys, "splay")
    assert replay.depths.tolist() == depths
    assert replay.rotations == replay.comparisons - 300


def test_rotations_reach_any_tree():
    trees = [parents_of(np.array(depths, float)) for depths in every_tree(5)]
    single = 0
    for start, goal in product(trees, repeat=2):
        parents = start.copy()
        rotations = reshape(parents, goal)
        assert np.array_equal(parents, goal)
        assert (rotations == 0) == (start is goal)
        single += rotations == 1
    assert single == len(trees) * 4  # One for each edge.


def test_the_grid_is_uniform_and_moves_once_in_a_step():
    gaps, moves = [], []
    for seed in range(600):
        grid = Grid(3, 5, Randomness(seed))
        moves.append(sum(grid.add_one(key) for key in [0] * 11 + [1] * 2))
        gaps += (grid.weights - [11, 2, 0]).astype(int).tolist()
    assert set(gaps) == {1, 2, 3, 4, 5}
    assert stats.chisquare(np.bincount(gaps)[1:]).pvalue > 0.001
    assert abs(np.mean(moves) - 13 / 5) < 4 * stats.sem(moves)


@pytest.mark.parametrize("step", [None, 7])
def test_a_replay_plays_as_the_learner(step):
    problem, keys = mr.SearchTree(12), np.random.default_rng(0).zipf(1.3, 600) % 12
    run = mr.backtest(problem, np.eye(12)[keys], "lazy-trees", seed=2, step=step)
    replay = problem.replay(keys + 1, step=step, seed=2)
    assert np.array_equal(replay.depths, run.costs)
    assert replay.rebuilds == run.oracle_calls - 1
    assert problem.replay(keys + 1, "optimal").comparisons == run.best_cost


def test_lazy_trees_approach_the_best_fixed_tree_and_splay_trees_do_not():
    n, rounds = 30, 30_000
    problem, keys = mr.SearchTree(n), np.random.default_rng(0).zipf(1.2, rounds) * 7 % n + 1
    lazy, splay, best = (problem.replay(keys, method) for method in ("lazy", "splay", "optimal"))
    assert lazy.comparisons < 1.02 * best.comparisons < 0.85 * splay.comparisons
    assert lazy.rebuilds < 2 * sqrt(n * rounds)
    assert lazy.rotations < splay.rotations / 20


def test_refusals():
    with pytest.raises(mr.MetaroundError, match="limit"):
        mr.SearchTree(10_001)
    with pytest.raises(mr.MetaroundError, match="order"):
        mr.SearchTree([1, "a"])
    with pytest.raises(mr.MetaroundError, match="'z'"):
        mr.SearchTree("abc").replay("az")
