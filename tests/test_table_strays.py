"""Rows, columns and sheets that stand beside what a table is about."""

from pathlib import Path

import numpy as np
import openpyxl
import pytest
from click.testing import CliRunner

import metaround as mr
from metaround.cli import main
from metaround.tables import Inputs, read_rows


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(text, format="assignment", **options):
    Path("t.csv").write_text(text.replace(" / ", "\n"), encoding="utf-8")
    room = {"capacity": 9} if format == "assignment" else {}
    return mr.read("t.csv", format, **room, **options)


def costs(problem):
    return {problem.coordinates.labels[i]: problem.cost[i] for i in np.flatnonzero(problem.allowed)}


@pytest.mark.parametrize(
    "cells",
    [(1, 2, 3, 4), (17, 18, 19, 20), (1998, 2004, 2004, 2001), ("0171555", "", "0160555", 491555)],
)
def test_numbers_that_count_or_identify_people_are_no_place(cells):
    text = "{},oak,zz,elm / eva,5,{},2 / ian,3,{},9 / kim,3,{},1 / lee,8,{},4"
    with pytest.raises(mr.MetaroundError, match=r"--ignore 'zz'.*corner"):
        read(text.format("person", *cells))
    assert read(text.format("person", *cells), ignore="zz").n == 8
    assert read(text.format("cost", *cells)).n == 12


@pytest.mark.parametrize(
    "matrix",
    [
        [[abs(i - j) for j in range(5)] for i in range(5)],
        [[i * j for j in range(1, 4)] for i in range(1, 6)],
        [[1, 2, 4, 3], [2, 1, 4, 3], [3, 1, 2, 4], [4, 1, 2, 3]],
        [[9999, 2], [9999, 3], [9999, 7]],
        [[9999, 2], [4, 99999], [5, 7]],
        [[1200, 800], [3400, 950], [2100, 40]],
    ],
)
def test_patterns_and_large_costs_are_places(matrix):
    header = ",".join(["person", *"abcde"[: len(matrix[0])]])
    rows = [",".join(map(str, [f"p{i}", *row])) for i, row in enumerate(matrix)]
    assert read(" / ".join([header, *rows])).cost.tolist() == np.ravel(matrix).tolist()


@pytest.mark.parametrize(
    "text",
    [
        "driver,oak,elm / eva,50 min,2 min / ian,3 min,",
        "driver,oak,note,elm / eva,0:50,new,0:02 / ian,0:03,,",
        "pupil,class,Sexe,oak,elm / eva,7a,F,50,2 / ian,7b,M,3,",
        ",nurse,oak,elm / 0,eva,50,2 / 1,ian,3,",
        ",person,place,cost / 7,eva,oak,50 / 2,eva,elm,2 / 4,ian,oak,3",
        "person,age,gender,place,cost / eva,17,F,oak,50 / eva,17,F,elm,2 / ian,18,F,oak,3",
    ],
)
def test_units_features_and_an_index_change_nothing(text):
    assert costs(read(text)) == {"eva-oak": 50, "eva-elm": 2, "ian-oak": 3}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("driver,oak,elm / eva,50 min,1 h / ian,3 min,2 h", "'1 h'.*one unit"),
        ("name,room,class / eva,12b,7b / ian,14b,8b", "no numbers"),
        ("name,mon,tue,wed / eva,yes,no,no / ian,no,yes,yes", "allowed or forbidden in the corner"),
        ("person,place,x / eva,oak,yes / eva,elm,no / ian,oak,yes", "'x'.*marks"),
        ("name,oak score,elm score / eva,5,2 / ian,3,4", "--sense"),
        ("Scores,oak,elm / eva,5,2 / ian,3,4", "--sense"),
        ("name,oak,elm / eva,5,2 / ian,3,4 / Places available,1,2", "--capacities"),
        ("name,oak,elm / eva,5,2 / ian,3,4 / Somme,8,6", "totals"),
        ("name,oak,elm,Moyenne / eva,5,3,4 / ian,2,4,3", "totals"),
        ("person,place,dostępny / eva,oak,tak / ian,elm,nie", "marks"),
        ("name,project,alternative / eva,oak,ash / ian,elm,fir", "'alternative'"),
        ("person,place,cost,grade / eva,oak,1,4 / eva,elm,1,5", "'grade'"),
    ],
)
def test_refusals(text, cause):
    with pytest.raises(mr.MetaroundError, match=cause):
        read(text)


@pytest.mark.parametrize(
    "text", ["{},day,night / eva,5,2 / ian,3,4", "{},day,late,night / eva,5,2,7 / ian,3,4,1"]
)
def test_the_corner_settles_a_matrix_with_a_place_called_day(text):
    with pytest.raises(mr.MetaroundError, match="corner"):
        read(text.format("name"))
    assert costs(read(text.format("cost")))["ian-day"] == 3


@pytest.mark.parametrize(
    ("title", "a", "b"), [("date", "2024-05-01", "2024-05-02"), ("room", 7, 9)]
)
def test_pairs_whose_places_are_dates_or_numbers(title, a, b):
    problem = read(f"name,{title} / eva,{a} / eva,{b} / ian,{a}")
    assert problem.allowed.ravel().tolist() == [True, True, True, False]


def test_a_numbered_matrix_may_repeat_a_cost():
    assert read(",oak,elm / 0,4,1 / 1,4,2").cost.tolist() == [4, 1, 4, 2]


def test_a_filtered_index_is_no_weight():
    assert read(",from,to / 3,a,b / 8,b,c", "spanning-tree").cost.tolist() == [1, 1]


def test_zeros_and_ones_beside_a_weight_may_close_an_edge():
    text = "from,to,weight,gesperrt / a,b,4,0 / b,c,5,0 / a,c,2,1"
    with pytest.raises(mr.MetaroundError, match="--ignore 'gesperrt'"):
        read(text, "spanning-tree")
    assert read(text, "spanning-tree", ignore="gesperrt").cost.tolist() == [4, 5, 2]


def test_with_a_sense_a_grade_is_the_number():
    problem = read("person,place,grade / eva,oak,4 / ian,elm,7", sense="max")
    assert costs(problem) == {"eva-oak": 4, "ian-elm": 7}


def test_a_state_opens_on_the_reading_that_took_identifiers_for_a_place():
    problem = read("person,id,oak,elm / eva,7,5,2 / ian,8,3,4")
    earlier = mr.read(Inputs(trusting=True).open("t.csv"), "assignment", capacity=9)
    assert (earlier.n, problem.n) == (6, 4)
    mr.learner(earlier).save("state.json")
    assert "eva-id" in mr.Learner.load("state.json", problem).problem.coordinates.labels


def test_rounds_in_other_spellings():
    Path("days.csv").write_text("day,month,year,a\n1,4,2026,0.5\n31,3,2026,0.25\n")
    assert read_rows("days.csv", ["a"]).dates == ["2026-03-31", "2026-04-01"]
    Path("rounds.csv").write_text("round,a\nRound 2,0.5\nR3,0.25\n")
    assert read_rows("rounds.csv", ["a"]).rounds.numbers == [2, 3]


def test_a_matching_makes_costs_large_only_when_told():
    text = "from,to,cost / a,b,1 / b,c,9"
    with pytest.raises(mr.MetaroundError, match="--value 'cost'"):
        read(text, "matching")
    assert read(text, "matching", value="cost").cost.tolist() == [1, 9]


@pytest.mark.parametrize("dated", [True, False])
@pytest.mark.parametrize("order", [("Days", "Sets"), ("Sets", "Days")])
def test_sheets_may_be_named_in_any_order(order, dated):
    days = [["round", "north", "south"], [1, 0.5, 0.25], [2, 0.25, 0.5], [3, 0.5, 0.75]]
    sheets = {
        "Days": [row[not dated :] for row in days],
        "Sets": [["set", "item"], ["north", "a"], ["south", "a"]],
    }
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save("b.xlsx")
    words = ["backtest", "b.xlsx", "b.xlsx", "--sheet", order[0], "--sheet", order[1]]
    result = CliRunner().invoke(main, words)
    assert result.exit_code == 0, result.stderr
    assert "sheet 'Days': 3 rounds" in result.stderr
