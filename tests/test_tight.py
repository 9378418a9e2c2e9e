"""Lotteries whose mean equals a multiple of x."""

import json
from dataclasses import replace
from pathlib import Path

import cvxpy as cp
import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

import metaround as mr
from metaround.api.tight import tight_lottery
from metaround.cli import main
from metaround.clock import time_left
from metaround.mixture import Mixture
from metaround.rounding import tight
from tests.truth import best_beta, instances, point_in, random_matrix, solutions_of

DEPOTS = str(Path(__file__).parent.parent / "examples/depots.csv")
HALF = np.full(3, 0.5)
PAIRS = {"red": "ab", "green": "bc", "blue": "ac"}


def mean_of(lottery):
    assert lottery.weights.min() > 0 and lottery.weights.sum() == pytest.approx(1, abs=1e-12)
    return lottery.weights @ lottery.solutions.toarray()


def exactly(vector):
    return pytest.approx(vector, rel=1e-9, abs=0)


@given(instances(-1))
def test_a_packing_becomes_tight_and_keeps_its_beta(instance):
    matrix, x = instance
    problem = mr.SetPacking(matrix)
    loose, lottery = mr.metaround(x, problem), mr.metaround(x, problem, tight=True)
    assert mean_of(lottery) == exactly(loose.beta * x)
    assert (lottery.solutions @ matrix.T <= 1).all() and set(lottery.solutions.data) == {1}
    assert len(lottery.weights) <= len(loose.weights) + len(x)


@given(instances(), st.sampled_from([True, 2.0, 2.7]))
def test_a_cover_becomes_tight_up_to_its_upper_bounds(instance, scale):
    matrix, x = instance
    loose = mr.metaround(x, mr.SetCover(matrix), target=None if scale is True else scale)
    lottery = mr.metaround(x, mr.SetCover(matrix), tight=scale)
    assert mean_of(lottery) == exactly(np.minimum((loose.beta if scale is True else scale) * x, 1))
    assert (lottery.solutions @ matrix.T >= 1).all() and set(lottery.solutions.data) == {1}
    assert len(lottery.weights) <= len(loose.weights) + len(x)
    assert lottery.is_tight


@given(instances(-1))
def test_the_best_scale_of_all_is_reached_and_a_higher_one_is_not(instance):
    matrix, x = instance
    solutions = solutions_of(matrix, -1)
    problem, best = mr.SetPacking(matrix), best_beta(solutions, x, -1)
    oracle = problem.oracle(lambda gain: solutions[np.argmax(solutions @ gain)])
    assert mean_of(mr.metaround(x, oracle, tight=best)) == exactly(best * x)
    with pytest.raises(mr.MetaroundError, match="was not reached"):
        mr.metaround(x, oracle, tight=best * (1 + 1e-7))


def test_a_scale_is_the_target_of_the_search():
    rng = np.random.default_rng(1)
    problem = mr.SetPacking(random_matrix(rng, 90, 40, 3))
    x = problem.relaxation.minimize(-problem.cost)
    quick = mr.metaround(x, problem, tight=0.25)
    assert quick.beta == exactly(0.25) and quick.stopped == "target"
    assert quick.oracle_calls < mr.metaround(x, problem).oracle_calls / 2


def test_a_missed_scale_names_what_was_reached():
    with pytest.raises(mr.MetaroundError, match=r"0\.9 was not.*beta = 0\.66.*a lower scale"):
        mr.metaround(HALF, mr.SetPacking(PAIRS), tight=0.9)
    with pytest.raises(mr.MetaroundError, match=r"beta = 1\.33.*a higher scale"):
        mr.metaround(HALF, mr.SetCover(PAIRS), tight=1.1)
    with pytest.raises(mr.MetaroundError, match="allow more time"):
        mr.metaround(HALF, mr.SetPacking(PAIRS), tight=0.6, time_limit=0)


def test_tiny_entries_are_met_to_their_own_size():
    x = np.array([0.5, 0.5 - 1e-5, 3e-9, 1e-5, 0.7])
    problem = mr.SetPacking([[1, 1, 0, 1, 0], [0, 0, 1, 0, 1]])
    assert mean_of(mr.metaround(x, problem, tight=0.3)) == exactly(0.3 * x)


def test_a_packing_drops_what_it_used_where_x_is_0():
    def one_of_two_and_the_third(gain):
        return np.append(np.eye(2)[gain[:2].argmax()], 1)

    problem = mr.Problem(
        one_of_two_and_the_third, n=3, sense="max", is_solution=lambda c: c[:2].sum() <= 1
    )
    assert mr.metaround([0.5, 0.5, 0], problem).mean[2] == pytest.approx(1)
    assert mean_of(mr.metaround([0.5, 0.5, 0], problem, tight=0.5)) == exactly([0.25, 0.25, 0])


def test_general_integers_keep_to_their_bounds():
    c = cp.Variable(3, integer=True)
    x = np.array([3.5, 1.25, 0.5])
    bag = mr.Model(mr.Relaxation(c, [c >= [0.5, 0, 0], c <= 6, [2, 3, 4] @ c <= 13]), sense="max")
    lottery = mr.metaround(x, bag, tight=0.4)
    assert mean_of(lottery) == exactly(0.4 * x)
    lottery.verify(bag)
    with pytest.raises(mr.MetaroundError, match=r"must lower .* to 0 in a solution"):
        mr.metaround(x, bag, tight=0.2)
    stock = mr.Model(mr.Relaxation(c, [c >= 0, c[1:] <= [2.5, 9], [2, 3, 4] @ c >= 12]))
    lottery = mr.metaround(x, stock, tight=3.1)
    assert mean_of(lottery) == exactly([3.1 * 3.5, 2, 3.1 * 0.5])
    lottery.verify(stock)


def test_entries_that_are_0_or_a_lot_stay_so():
    def in_lots(c):
        return set(c) <= {0, 2.5} and c.any()

    for sense, scale, best in (("min", 1.5, np.argmin), ("max", 0.5, np.argmax)):
        problem = mr.Problem(
            lambda loss, best=best: 2.5 * np.eye(2)[best(loss)],
            n=2,
            sense=sense,
            is_solution=in_lots if sense == "min" else lambda c: set(c) <= {0, 2.5},
        )
        assert mean_of(mr.metaround([1.5, 1], problem, tight=scale)) == exactly(
            [1.5 * scale, scale]
        )


def test_without_known_bounds_a_cover_of_0_and_1_stays_so():
    problem = mr.Problem(lambda loss: np.eye(2)[loss.argmin()], n=2, is_solution=np.any)
    assert mean_of(mr.metaround([0.8, 0.2], problem, tight=2)) == exactly([1, 0.4])


def test_auxiliaries_follow_the_changed_solution():
    c, opened = cp.Variable(3, boolean=True), cp.Variable(3, boolean=True)
    model = mr.Model(mr.Relaxation(c, [c <= opened, cp.sum(opened) <= 2]), sense="max")
    lottery = mr.metaround([0.9, 0.6, 0.5], model, tight=0.5)
    assert mean_of(lottery) == exactly([0.45, 0.3, 0.25])


def test_the_coordinate_that_breaks_a_solution_is_named():
    def keeps_the_chair(c):
        return bool(c[2])

    names = ["ann", "bob", "chair", "dev"]
    problem = mr.Problem(np.ones_like, names=names, sense="max", is_solution=keeps_the_chair)
    with pytest.raises(mr.MetaroundError, match="must lower 'chair' from 1 to 0"):
        mr.metaround(np.ones(4), problem, tight=0.5)
    with pytest.raises(mr.MetaroundError, match=r"must raise .* from 0 to 1.*are added"):
        mr.metaround([0.5, 0.5], mr.Experts(2), mode="cover", tight=1.5)


def test_slack_is_part_of_the_point():
    lottery = mr.metaround([0.5, 0.5, 0], mr.SetPacking(PAIRS), tight=0.5, slack=0.1)
    assert mean_of(lottery) == exactly([0.3, 0.3, 0.05])
    assert "equals beta * (x + slack)" in lottery._repr_html_()


def test_a_point_of_zeros_has_every_scale():
    assert not mr.metaround(np.zeros(3), mr.SetPacking(PAIRS), tight=7).mean.any()


def test_a_search_that_is_cut_short_is_still_made_tight(triangle, monkeypatch):
    lottery = mr.metaround(HALF, triangle, tight=True, time_limit=0)
    assert lottery.stopped == "time_limit" and mean_of(lottery) == exactly(np.ones(3))
    monkeypatch.setattr(tight, "time_left", lambda: -1.0)
    with pytest.raises(mr.OutOfTimeError, match="being made tight"):
        mr.metaround(HALF, triangle, tight=True)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        *(({"tight": bad}, "tight is") for bad in (0, -1, np.nan, np.inf, "yes", None)),
        ({"tight": 2, "target": 3}, "target already"),
        ({"tight": True, "mode": "exact"}, "no scale"),
        ({"tight": 0.5, "mode": "nearest"}, "no scale"),
    ],
)
def test_what_makes_no_sense_is_refused(triangle, options, cause):
    with pytest.raises(mr.MetaroundError, match=cause):
        mr.metaround(HALF, triangle, **options)


def test_a_bare_function_cannot_vouch_for_changed_solutions():
    with pytest.raises(mr.MetaroundError, match="is_solution="):
        mr.metaround(HALF, np.ones_like, mode="pack", tight=True)


def test_a_batch_can_be_tight():
    lotteries = mr.metaround_many([HALF, [1, 0, 0]], mr.SetPacking(PAIRS), tight=0.5)
    assert np.array(list(map(mean_of, lotteries))) == exactly(np.array([HALF / 2, [0.5, 0, 0]]))


def test_summaries_and_files_say_what_the_mean_is(triangle, tmp_path):
    lottery = mr.metaround([0.5, 0.5, 0.9], triangle, tight=1.5)
    lottery.save(path := tmp_path / "l.json")
    for copy in (lottery, mr.Lottery.load(path)):
        assert "mean = 1.5 * x up to the upper bounds" in repr(copy)
        assert "equals beta * x, except in 1 coordinate" in copy.verify(triangle)[2]
    for loose in (
        mr.metaround([0.5, 0.5, 1], triangle),
        mr.metaround(HALF, mr.SetPacking(PAIRS), target=0),
    ):
        assert "tight" not in loose._repr_html_()


@pytest.mark.parametrize(("mode", "beta"), [("cover", 1.25), ("pack", 0.625)])
def test_a_file_that_is_not_tight_cannot_claim_so(mode, beta, tmp_path):
    mr.metaround([0.5, 0.5], mr.Experts(2), mode="exact").save(path := tmp_path / "l.json")
    claims = {"mode": mode, "beta": beta, "x": {"index": [0, 1], "value": [0.4, 0.8]}}
    path.write_text(json.dumps(json.loads(path.read_text()) | claims | {"tight": True}))
    with pytest.raises(mr.MetaroundError, match="claims to be tight"):
        mr.Lottery.load(path)


def test_the_command_takes_a_scale_or_none():
    def round_with(*words):
        return CliRunner().invoke(main, ["round", *words], catch_exceptions=False)

    assert "the mean equals beta * x in every" in round_with(DEPOTS, "--tight").stdout
    assert "tight" not in round_with(DEPOTS).stdout
    result = json.loads(round_with(DEPOTS, "--tight", "1.5", "--json").stdout)
    assert result["tight"] and list(result["mean"].values()) == exactly([0.75] * 5)
    assert "before --tight" in round_with("--tight", DEPOTS).stderr


@pytest.mark.parametrize(
    ("bound", "runs", "ending"),
    [
        (0.668, 1, "and no lottery has a beta above 0.668. Ask for a lower scale."),
        (0.7, 2, "above 0.7. Ask for a lower scale, or use a better oracle."),
        (None, 2, "no bound on beta is proven. Ask for a lower scale, or use a better oracle."),
    ],
)
def test_a_near_miss_is_tried_again_unless_the_bound_rules_it_out(bound, runs, ending):
    problem, asked = mr.SetPacking(PAIRS), []

    def rounding(eps, target):
        asked.append(eps)
        return replace(mr.metaround(HALF, problem), bound=bound)

    with pytest.raises(mr.MetaroundError) as refusal:
        tight_lottery(rounding, problem, 0.67, 0.01, None)
    assert str(refusal.value).endswith(ending) and len(asked) == runs


def test_the_search_leaves_a_part_of_the_time_limit(triangle):
    left = []
    mr.metaround(
        HALF, triangle, tight=True, time_limit=1e6, callback=lambda _: left.append(time_left())
    )
    assert left[0] == pytest.approx(8e5, rel=0.01)


def test_a_scale_that_only_a_finer_search_reaches():
    rng = np.random.default_rng(2)
    problem = mr.SetPacking(matrix := random_matrix(rng, 14, 12, 3))
    x, solutions = point_in(rng, matrix, -1), solutions_of(matrix, -1)
    oracle = problem.oracle(lambda gain: solutions[np.argmax(solutions @ gain)])
    best, coarse = best_beta(solutions, x, -1), {"eps": 0.5, "method": "softboost"}
    assert mr.metaround(x, oracle, **coarse).beta < 0.999 * best
    assert mean_of(mr.metaround(x, oracle, tight=best, **coarse)) == exactly(best * x)


def test_rounding_noise_leaves_no_slivers_and_no_gaps():
    lottery = mr.metaround(np.full(9, 1 / 9), mr.SetPacking(np.ones((1, 9))), tight=True)
    assert len(lottery.weights) == 9
    x = np.array([0.5, 0.5 + 1e-7, 0.5 - 1e-7])
    lottery = mr.metaround(x, mr.SetPacking(np.eye(3)), tight=1)
    assert mean_of(lottery) == exactly(x)
    with pytest.raises(mr.MetaroundError, match="not tight"):
        replace(lottery, point=np.full(3, 0.5)).verify()


def test_cuts_that_only_noise_parts_are_one_cut():
    x = [0.3, 0.1 + 0.2]
    assert len(mr.metaround(x, mr.SetPacking(np.eye(2)), tight=1).weights) == 2


def test_a_coordinate_at_its_upper_bound_is_in_even_the_rarest_solution():
    found = Mixture(csr_array(np.eye(2)), np.array([1 - 1e-14, 1e-14]))
    made = tight.tightened(found, np.array([1.5, 1e-14]), False, mr.SetCover([[1, 1]]))
    assert made.solutions.toarray().tolist() == [[1, 0], [1, 1]]
