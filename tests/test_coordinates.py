"""Names in dicts and pandas objects: matched as in files, and never shifted."""

from itertools import combinations, permutations

import numpy as np
import pandas as pd
import pytest

import metaround as mr
from metaround.coordinates import Coordinates


def read(coordinates, values):
    return coordinates.vector(values, "x", missing=0.0).tolist()


@pytest.mark.parametrize("container", [dict, pd.Series])
def test_case_and_spacing_do_not_matter(container):
    places = Coordinates(3, ["Old Mill", "7", "Ferry"])
    assert read(places, container({"FERRY ": 3, " old  mill": 1, 7.0: 2})) == [1, 2, 3]
    with pytest.raises(mr.MetaroundError, match="'Ferry' twice"):
        read(places, container({"ferry": 1, "Ferry": 2}))


def test_an_exact_match_wins_and_a_doubtful_one_is_refused():
    twins = Coordinates(2, ["Ann", "ann"])
    assert read(twins, {"ann": 2, "Ann": 1}) == [1, 2]
    with pytest.raises(mr.MetaroundError, match="'ANN'"):
        read(twins, {"ANN": 1})


def test_pairs_match_loosely_and_come_back_as_given():
    x = pd.DataFrame([[0.25, 0.75], [0.75, 0.25]], ["BOB ", "ann"], [" Mon", "tue"])
    lottery = mr.metaround(x, mr.Assignment(["Ann", "Bob"], ["mon", "tue"]))
    assert lottery.flat_mean == pytest.approx([0.75, 0.25, 0.25, 0.75])
    pd.testing.assert_frame_equal(lottery.mean, x)
    assert read(Coordinates(1, [("a", "b")], unordered=True), {("B", "A"): 1}) == [1]


@pytest.mark.parametrize("names", [None, [1, 2, 3, 4], list("1234"), [0, 2, 3, 9], [2, 0, 3, 1]])
def test_any_part_of_a_series_agrees_with_the_whole_or_is_refused(names):
    coordinates, series = Coordinates(4, names), pd.Series([10.0, 20, 30, 40])
    whole = read(coordinates, series)
    for rows in (list(rows) for size in range(1, 5) for rows in permutations(range(4), size)):
        try:
            part = read(coordinates, series.iloc[rows])
        except mr.MetaroundError:
            assert names != [2, 0, 3, 1]  # These labels are names, whole or in part.
        else:
            assert part == [value if value in series[rows].values else 0 for value in whole]


def test_a_filtered_frame_is_refused():
    frame, grid = pd.DataFrame(np.arange(9.0).reshape(3, 3)), Coordinates((3, 3))
    assert read(grid, frame) == list(range(9))
    for rows in map(list, combinations(range(3), 2)):
        for part in (frame.loc[rows, [1, 2]], frame.loc[rows, [1, 2]].stack()):
            with pytest.raises(mr.MetaroundError):
                read(grid, part)
    with pytest.raises(mr.MetaroundError, match="counted from 0"):
        read(mr.Assignment(3, list("abc")).coordinates, frame.set_axis(list("abc"), axis=1)[1:])


def test_labels_that_are_clearly_names_are_taken():
    three, part = Coordinates(3), pd.Series({1: 5, 2: 6})
    assert read(three, part.to_dict()) == read(three, part.rename_axis("id")) == [5, 6, 0]
    assert read(three, pd.Series({3: 5, 1: 6})) == [6, 0, 5]


def test_infinite_and_negative_entries():
    two = Coordinates(2)
    assert two.vector([np.inf, -1], "x", closed=True).tolist() == [np.inf, -1]
    for bad in (np.nan, -np.inf):
        with pytest.raises(mr.MetaroundError, match="finite"):
            two.vector([bad, 1], "x", closed=True)
    assert mr.metaround([1, -9e-7], mr.Experts(2), mode="exact").mean.tolist() == [1, 0]
    with pytest.raises(mr.MetaroundError, match="not negative"):
        mr.metaround([1, -2e-6], mr.Experts(2), mode="exact")
