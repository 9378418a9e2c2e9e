"""`fair` on integer models: the search, the aim at the fairest point, and the proofs."""

from itertools import product

import cvxpy as cp
import numpy as np
import pytest
from scipy.sparse import eye_array

import metaround as mr
from metaround.rounding.leximin.ceiling import first_level
from metaround.rounding.leximin.whole_sides import with_whole_sides
from metaround.solvers.filling import fill
from metaround.solvers.knapsack_table import Table
from tests.exact_leximin import exact_leximin

LEXIMIN = "metaround.rounding.leximin"


def subsets(n):
    return np.array(list(product((0.0, 1.0), repeat=n)))


def model(matrix, limits, **options):
    take = cp.Variable(matrix.shape[1], boolean=True)
    return mr.Model.from_cvxpy(take, [matrix @ take <= limits], **options)


def truth(solutions, shares, burden=False):
    sign = -1 if burden else 1
    gets, people = np.unique(solutions @ shares.T, axis=1, return_inverse=True)
    return sign * exact_leximin(sign * np.unique(gets, axis=0))[people.ravel()]


@pytest.fixture(params=["aiming", "columns"])
def route(request, monkeypatch):
    """Small problems take the ways of large ones."""
    monkeypatch.setattr(f"{LEXIMIN}.aiming.FEWEST", 1 if request.param == "aiming" else 10**6)
    monkeypatch.setattr(f"{LEXIMIN}.stand_in._FEWEST_ITEMS", 0)
    monkeypatch.setattr(f"{LEXIMIN}.levels._PEOPLE_AT_ONCE", 1)
    monkeypatch.setattr(f"{LEXIMIN}.pricing._AHEAD", 1.0)
    monkeypatch.setattr(f"{LEXIMIN}.master._SPARE_COLUMNS", 0)


def random_case(seed):
    """Knapsacks of whole, round and fractional weights, several limits, and covers."""
    rng, n, kind = np.random.default_rng(seed), 7, seed % 5
    weights = rng.integers(1, 9, (3 if kind == 3 else 1, n)).astype(float)
    if kind == 1:
        weights = weights * rng.choice([10, 100, 500], n)
    if kind == 2:
        weights += rng.random(n)
    limits = np.floor(rng.uniform(0.2, 0.8) * weights.sum(axis=1))
    if kind == 4:
        weights, limits = -np.maximum(rng.random((7, n)) < 0.3, np.eye(n)), -np.ones(7)
    people = rng.choice([0, 0, 4, 20])
    shares = rng.integers(1, 4, (people, n)) * (rng.random((people, n)) < 0.4) if people else None
    return weights, limits, shares, kind == 4


@pytest.mark.parametrize("seed", range(20))
def test_chances_are_those_of_an_exact_lp_over_all_solutions(seed, route):
    weights, limits, shares, burden = random_case(seed)
    solutions = subsets(7)[(subsets(7) @ weights.T <= limits).all(axis=1)]
    gives = np.eye(7) if shares is None else shares
    expected = truth(solutions, gives, burden)
    problems = [model(weights, limits)] + ([] if burden else [mr.Knapsack(weights, limits)])
    for problem in problems:
        lottery = mr.fair(problem, shares=shares, burden=burden)
        assert lottery.fairness.proven
        assert gives @ lottery.mean == pytest.approx(expected, abs=1e-7)
        checks = lottery.verify(problem, shares=shares)
        assert not any("No proof" in line for line in checks.not_checked)
        lowest = mr.fair(problem, "maximin", shares=shares, burden=burden).worst_chance
        assert lowest == pytest.approx(lottery.worst_chance, abs=1e-7)


@pytest.mark.parametrize("heavy", [1e5, 1e8, 3e9, 2e10, 1e11])
def test_a_light_item_is_not_lost_beside_heavy_ones(heavy, route):
    """The relaxation gives all three a little over a half, which is all but within reach."""
    lottery = mr.fair(mr.Knapsack([heavy, heavy, 1], heavy + 2))
    assert lottery.mean == pytest.approx([0.5, 0.5, 1], abs=1e-7)


@pytest.mark.parametrize("weights", ["whole", "huge", "fractional"])
@pytest.mark.parametrize("in_cvxpy", [False, True])
def test_a_roomy_knapsack_gives_all_the_same_chance_in_few_calls(weights, in_cvxpy):
    drawn = np.random.default_rng(1).uniform(0.1, 1, 200)
    sizes = {"whole": np.ceil(99 * drawn), "huge": np.ceil(1e9 * drawn), "fractional": drawn}
    sizes = sizes[weights]
    room = np.floor(0.3 * sizes.sum())
    bag = model(sizes[np.newaxis], room) if in_cvxpy else mr.Knapsack(sizes, room)
    lottery = mr.fair(bag, oracle=bag.oracle("exact"))
    assert lottery.fairness.proven
    assert lottery.mean == pytest.approx(room / sizes.sum(), abs=1e-8)
    assert (lottery.solutions @ sizes <= room).all()
    assert lottery.oracle_calls < 400
    assert len(lottery.weights) <= 201


@pytest.mark.parametrize("unit", [1, 20, 0.01])
def test_room_that_no_load_can_use_does_not_slow_it_down(unit):
    sizes = unit * np.random.default_rng(2).integers(10, 99, 200)
    bag = mr.Knapsack(sizes, 3000.7 * unit)
    lottery = mr.fair(bag)
    assert lottery.mean == pytest.approx(3000 * unit / sizes.sum(), abs=1e-8)
    assert lottery.oracle_calls < 400
    assert not any("No proof" in line for line in lottery.verify(bag).not_checked)


def test_sides_move_in_only_where_no_solution_is_lost():
    rows = [[2, 4, 0], [0.1, 0.2, 0], [2, 0, 2], [2, np.pi, 0]]
    loose = mr.Polytope.of(rows, [0.5, -0.05, 1, 1], [5, 0.3, 3, 3], integer=[True, True, False])
    tight = with_whole_sides(loose)
    assert tight.row_lower == pytest.approx([2, 0, 1, 1])
    assert tight.row_upper == pytest.approx([4, 0.3, 3, 3])


def test_a_point_just_out_of_reach_is_not_taken_for_the_answer(route):
    lottery = mr.fair(mr.Knapsack([1e5, 1e5 + 1, 1], 1e5 + 2))
    assert lottery.mean == pytest.approx([0.5, 0.5, 1], abs=1e-7)


def test_one_constraint_with_a_negative_weight_is_no_knapsack(route):
    """The last item makes room, so it is worth taking though it is nobody's."""
    lottery = mr.fair(model(np.array([[3.0, 4.0, -2.0]]), 2), shares=np.eye(2, 3))
    assert lottery.mean == pytest.approx([0.5, 0.5, 1])


def test_verify_finds_the_fairer_lottery_that_the_search_misses(monkeypatch):
    ring = model(np.eye(5) + np.roll(np.eye(5), 1, axis=1), 1, sense="max")
    one_at_a_time = mr.Oracle(lambda gain: np.eye(5)[gain.argmax()], ratio=1, signed=True)
    claimed = mr.fair(ring, oracle=one_at_a_time)
    monkeypatch.setattr(
        "metaround.local_search.routine.LocalSearch.price", lambda _, loss: np.zeros(len(loss))
    )
    with pytest.raises(mr.MetaroundError, match="claims that no"):
        claimed.verify(ring)


def test_a_proof_bounds_the_lowest_chance_from_above():
    """The relaxation of a ring of five allows 1/2 each, but solutions only 2/5."""
    ring = model(np.eye(5) + np.roll(np.eye(5), 1, axis=1), 1)
    everyone = eye_array(5, format="csr")
    bounds = first_level(ring, everyone, everyone, proving=0.0, disproving=1.0)
    assert bounds == pytest.approx((0.4, 0.4), abs=1e-8)


def test_nobody_in_a_crowd_of_nearly_equal_people_is_overlooked(route):
    shares = np.random.default_rng(3).integers(1000, 1010, (16, 4))
    lottery = mr.fair(mr.Knapsack([1, 1, 1, 2], 2), shares=shares)
    expected = truth(subsets(4)[subsets(4) @ [1, 1, 1, 2] <= 2], shares)
    assert shares @ lottery.mean == pytest.approx(expected, abs=1e-4)


def test_a_users_function_is_the_one_that_is_asked(route):
    """It never takes the first item, which a search of the model would."""
    solutions = subsets(5)[(subsets(5).sum(axis=1) <= 2) & (subsets(5)[:, 0] == 0)]
    own = mr.Oracle(lambda gain: solutions[(solutions @ gain).argmax()], ratio=1, signed=True)
    lottery = mr.fair(model(np.ones((1, 5)), 2, sense="max"), oracle=own)
    assert lottery.mean == pytest.approx([0, 0.5, 0.5, 0.5, 0.5])


def test_the_solver_finds_what_the_search_misses(monkeypatch, route):
    monkeypatch.setattr(
        "metaround.local_search.routine.LocalSearch.price", lambda _, loss: np.zeros(len(loss))
    )
    ring = np.eye(5) + np.roll(np.eye(5), 1, axis=1)
    lottery = mr.fair(model(ring, 1))
    assert lottery.fairness.proven
    assert lottery.mean == pytest.approx(np.full(5, 0.4))


def test_an_unbounded_model_is_refused_and_can_share_a_burden(route):
    hours = cp.Variable(3, integer=True)
    shifts = mr.Model.from_cvxpy(
        hours, [hours >= 0, [1, 2, 3] @ hours >= 7, hours[0] <= hours[1] + 5]
    )
    with pytest.raises(mr.MetaroundError, match="unbounded"):
        mr.fair(shifts)
    assert mr.fair(shifts, burden=True).mean == pytest.approx(np.full(3, 7 / 6))


def test_a_run_that_is_interrupted_while_aiming_is_not_proven():
    def interrupt(progress):
        if progress.oracle_calls > 20:
            raise KeyboardInterrupt

    bag = mr.Knapsack(np.arange(200) % 90 + 10, 1001)
    lottery = mr.fair(bag, callback=interrupt)
    assert (lottery.stopped, lottery.fairness.proven) == ("interrupted", False)
    assert (lottery.solutions @ bag.weights[0] <= 1001).all()


@pytest.mark.parametrize("seed", range(20))
def test_the_table_finds_the_best_load(seed):
    rng = np.random.default_rng(seed)
    weights = 1.0 * rng.integers(1, 9, 9) * rng.choice([1, 20, 100, 500, 1000], 9)
    gains, room = weights + rng.random(9), np.floor(rng.random() * weights.sum())
    taken = Table(weights, room).best(gains)
    assert weights @ taken <= room
    assert gains @ taken == pytest.approx((subsets(9) @ gains)[subsets(9) @ weights <= room].max())


@pytest.mark.parametrize("seed", range(20))
def test_long_lists_find_the_cheapest_exact_filling(seed):
    rng = np.random.default_rng(seed)
    weights, loss = 1.0 * rng.integers(1, 60, 8), rng.standard_normal(8)
    total = float(rng.integers(1, weights.sum()))
    costs = (subsets(8) @ loss)[subsets(8) @ weights == total]
    chosen = fill(loss, weights, total, 0.5, 256)
    if len(costs):
        assert (weights @ chosen, loss @ chosen) == pytest.approx((total, costs.min()))
    else:
        assert len(chosen) == 0


def within_calls(most):
    """A callback that fails a run which takes the slow way."""

    def check(progress):
        assert progress.oracle_calls < most

    return check


SKEWED = {
    "one tiny item": np.append(1, np.random.default_rng(0).integers(1000, 200_001, 199)),
    "a few huge items": np.round(np.random.default_rng(3).lognormal(9, 1.5, 300)) + 1,
    "forty prices in cents": np.random.default_rng(40).uniform(1000, 100_000, 40).round(2),
}


@pytest.mark.parametrize("name", SKEWED)
def test_uneven_weights_get_the_chance_that_the_relaxation_allows(name):
    weights = SKEWED[name]
    capacity = weights.sum() // 3
    lottery = mr.fair(mr.Knapsack(weights, capacity), callback=within_calls(2000))
    assert lottery.fairness.proven and (lottery.solutions @ weights <= capacity + 1e-6).all()
    assert lottery.chances == pytest.approx(capacity / weights.sum(), abs=1e-8)


def test_verify_refutes_a_budget_that_is_a_little_too_small():
    weights = np.random.default_rng(0).integers(1, 1001, 200)
    lottery = mr.fair(mr.Knapsack(weights, 20_000))
    with pytest.raises(mr.MetaroundError, match="but one has a lowest chance of"):
        lottery.verify(mr.Knapsack(weights, 20_010))
