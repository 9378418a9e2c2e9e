"""Each row and column of a problem's table is read rightly, or refused with what settles it."""

import json
import os
import sys
from io import StringIO
from itertools import combinations
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from click.testing import CliRunner

import metaround as mr
from metaround.cli import main
from metaround.tables import Inputs, read_edges, read_memberships, read_vector

QUOTAS = "feature,value,min,max\nzone,east,1,1\nzone,west,1,1\n"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(text, name="t.csv"):
    """Write `text`, in which a slash with spaces round it ends a line."""
    Path(name).write_text(text.replace(" / ", "\n"), encoding="utf-8")
    return name


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, text in sheets.items():
        sheet = book.create_sheet(name)
        for line in text.replace(" / ", "\n").splitlines():
            sheet.append([cell or None for cell in line.split(",")])
    book.save("book.xlsx")
    return book


def offers(problem):
    """The allowed pairs, each with a number of which more is better."""
    worth = np.zeros(problem.n) if problem.cost is None else -problem.sign * problem.cost
    return {problem.coordinates.labels[i]: worth[i] for i in np.flatnonzero(problem.allowed)}


GAINS = {"eva-oak": 5, "eva-elm": 2, "ian-oak": 3}
COSTS = {pair: -gain for pair, gain in GAINS.items()}
FREE = dict.fromkeys(GAINS, 0)
RANKS = {"eva-oak": 2, "eva-elm": 1, "ian-oak": 2}
ROWS = "eva,oak,5 / eva,elm,2 / ian,oak,3"
MARKED = "eva,oak,{0} / eva,elm,{0} / ian,oak,{0} / ian,elm,{1}"


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("person,place,Available? / " + MARKED.format("Yes", "no"), {}, FREE),
        ("person,place,allowed / " + MARKED.format("1", "0"), {}, FREE),
        ("person,place,eligible / " + MARKED.format("x", ""), {}, FREE),
        ("paper,reviewer,conflict / " + MARKED.format("", "TRUE"), {}, FREE),
        ("person,place,gain,can / eva,oak,5,y / eva,elm,2,y / ian,oak,3,y / ian,elm,,n", {}, GAINS),
        ("person,place,paid / eva,oak,y / eva,elm,n / ian,oak,y", {"ignore": "Paid"}, FREE),
        (f"paper,reviewer,score / {ROWS}", {}, GAINS),
        (f"tutor,group,Cost (EUR) / {ROWS}", {}, COSTS),
        ("id,paper,reviewer,score,note / 1,eva,oak,5,ok / 2,eva,elm,2, / 3,ian,oak,3,", {}, GAINS),
        ("reviewer,paper,score / oak,eva,5 / elm,eva,2 / oak,ian,3", {"id": "paper"}, GAINS),
        (f"person,place,value / {ROWS}", {"sense": "max"}, GAINS),
        (f"person,place,hassle / {ROWS}", {"sense": "min"}, COSTS),
        (
            "person,job,cost,score / eva,oak,1,5 / eva,elm,1,2 / ian,oak,7,3",
            {"value": "score"},
            GAINS,
        ),
        ("person,place,time / eva,oak,5 min / eva,elm,2 mins / ian,oak,3min", {}, COSTS),
        ("person,place,rank / eva,oak,5th / eva,elm,2nd / ian,oak,third", {}, COSTS),
        ("reviewer,score,paper / oak,5,eva / elm,2,eva / oak,3,ian", {}, GAINS),
        ("person,place,choice / eva,oak,5th / eva,elm,2nd / ian,oak,3rd", {}, COSTS),
        ("allowed,oak,elm / eva,yes,yes / ian,yes,no", {}, FREE),
        ("conflict,oak,elm,notes / eva,,,new / ian,,x,", {}, FREE),
        ("First name,Surname,Choice 1 / A,Li,oak / A,Wu,elm", {}, {"A Li-oak": 1, "A Wu-elm": 1}),
        ("name,Rate it [oak],Rate it [elm] / eva,5,2 / ian,3,", {"sense": "max"}, GAINS),
        ("No.,name,oak,elm / 1,eva,5,2 / 2,ian,3,", {}, COSTS),
        ("Student ID,Pupil,oak,elm / 71,eva,5,2 / 72,ian,3,", {"id": "Pupil"}, COSTS),
        (",name,oak,elm / 0,eva,5,2 / 1,ian,3,", {}, COSTS),
        ("name,age,oak,elm / eva,9,5,2 / ian,8,3, / ,,,FALSE", {"ignore": ["age"]}, COSTS),
        ("name,oak,elm / eva,5,2 / name,oak,elm / ian,3,", {"sense": "max"}, GAINS),
        ("pupil,2nd choice,1st choice / eva,elm,oak / ian,,oak", {}, RANKS),
        ("name,Choice 1,Choice 2 / eva,oak,elm / ian,oak,oak", {}, RANKS),
        ("student,pref_1,pref_2 / 1,7,8.0 / 2,7,", {}, {"1-7": 2, "1-8": 1, "2-7": 2}),
        (
            "Timestamp,Email Address,Your name,Year,What is your first choice?,Second choice"
            " / 1/2/2026 9:00,e@x.org,eva,9,oak,elm / 1/2/2026 9:05,i@x.org,ian,9,oak,n/a",
            {},
            RANKS,
        ),
        (
            "Timestamp,Username,Rank these [oak],Rank these [elm]"
            " / 1/2/2026,eva,1st choice,2nd choice / 1/3/2026,ian,1st choice,",
            {},
            RANKS,
        ),
        ("name,Rank them [oak],Rank them [elm] / eva,1,2 / ian,1,", {}, RANKS),
        ("name,Trees [First choice],Trees [Second choice] / eva,oak,elm / ian,oak,", {}, RANKS),
        ("name,oak,elm / eva,1st,2nd / ian,1st,", {}, RANKS),
        (
            "ID,Email,Name,Rank the trees / 1,anonymous,eva,oak;elm; / 2,anonymous,ian,oak;",
            {},
            RANKS,
        ),
    ],
)
def test_assignments(text, options, expected):
    assert offers(mr.read(saved(text), "assignment", **options)) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("person,place,paid / " + MARKED.format("yes", "no"), "'paid'.*--ignore"),
        ("person,place,status / " + MARKED.format("fine", "dropped"), "'status'.*--ignore"),
        ("person,place,fit / " + MARKED.format("1", "0"), "'fit'.*--value"),
        ("person,place,available / " + MARKED.format("yes", "maybe"), "line 5: 'maybe'"),
        ("person,place,available / eva,oak,yes / eva,elm, / ian,oak,no", "line 3: the empty"),
        ("person,place,priority / " + MARKED.format("top", "least"), "'priority'"),
        (f"person,place,weight / {ROWS}", "'weight'.*--sense"),
        ("person,place,gain,seats / eva,oak,1,2 / ian,oak,1,2", "'seats'"),
        ("person,place,cost,gain / eva,oak,1,2 / ian,elm,1,2", "'cost'.*--value"),
        ("person,place,time / eva,oak,5 min / ian,elm,1 h", "line 3: '1 h'"),
        ("person,place / eva,oak;elm / ian,oak", "line 2.*a list"),
        ('person,place / eva,"oak, elm" / ian,oak', "line 2.*a list"),
        ("person,place / eva,oak / #REF!,elm", "line 3.*an error"),
        ("person,place,chce / " + MARKED.format("tak", "nie"), "'chce'.*--ignore"),
        ("person,place,note / " + MARKED.format("yes", "no"), "'note'"),
        ("person,day,night / eva,1,2 / ian,3,1", "pairs or a matrix"),
        ("seq,name,oak,elm / 1,eva,5,2 / 2,ian,3,4", "'seq'"),
        ("name,oak,elm,Σ / eva,5,2,7 / ian,3,4,7", "'Σ' looks like totals"),
        ("name,a,b,c / u,1,2,3 / v,4,1,1 / w,2,2,5 / Everyone,7,5,9", "line 5.*totals"),
        ("value,oak,elm / eva,5,2 / ian,3,4", "--sense"),
        ("name,Rate it [oak],Rate it [elm] / eva,5,2 / ian,3,4", "--sense"),
        ("name,age,oak,elm / eva,9,5,2 / ian,8,3,4", "'age'.*--ignore"),
        ("name,oak,elm,fir / eva,5,2,no / ian,3,4,yes", "'fir'"),
        ("name,oak,elm,fir / eva,5,2,1 km / ian,3,4,2 km", "'fir'"),
        ("name,oak,elm,fir / eva,5,2,#N/A / ian,3,4,#N/A", "'fir' is an error"),
        ("name,oak,elm / eva,5,#N/A / ian,3,4", "line 2.*an error"),
        ("name,oak,elm,fir / eva,5,2,1 / Year 9 Total,5,2,1 / ian,3,4,1", "line 3.*totals"),
        ("name,oak,elm,fir / eva,5,2,1 / TOTAL (all):,5,2,1", "line 3.*totals"),
        ("name,Row total,oak,elm / eva,7,5,2 / ian,7,3,4", "'Row total'"),
        ("name,oak,elm,fir / eva,5,2,1 / Capacity,2,2,1", "line 3.*--capacities"),
        ("id,name,oak,elm / 7,eva,5,2 / 7,eve,3,4", "line 3: '7'"),
        ("name,choice 1,choice 3 / eva,oak,elm", "'choice 3'"),
        ("name,choice 1,choice 2,Reserve / eva,oak,elm,fir", "'Reserve'"),
        ("name,choice 1,choice 2 / eva,oak,No preference", "line 2: 'No preference'"),
        ("name,choice 1,choice 2 / eva,oak,elm / ian,Oak,", "'Oak' may or may not"),
        ("name,choice 1,choice 2 / eva,oak,elm / ian,,", "line 3.*--optional"),
        ("name,email,choice 1,choice 2 / eva,e@x,oak,elm / Eva B,E@x,elm,oak", "line 3: 'E@x'"),
        ("name,Rank [oak],Rank [elm] / eva,1st,never", "line 2: 'never'"),
    ],
)
def test_assignments_in_doubt(text, cause):
    with pytest.raises(mr.MetaroundError, match=cause):
        mr.read(saved(text), "assignment")


def test_rankings_and_reviews_need_no_format():
    assert (
        offers(mr.read(saved("who,first choice,second choice / eva,oak,elm / ian,oak,"))) == RANKS
    )
    assert offers(mr.read(saved(f"paper,reviewer,score / {ROWS}"))) == GAINS


def test_every_place_needs_a_capacity():
    pairs = saved(f"person,place,gain / {ROWS}")
    with pytest.raises(mr.MetaroundError, match=r"'elm'.*--capacity"):
        mr.read(pairs, capacities=saved("place,seats / oak,2", "c.csv"))
    assert mr.read(pairs, capacities="c.csv", capacity=0).capacity.tolist() == [2, 0]
    more = saved("id,place,seats / 1,fir,9 / 2,elm,1 / 3,oak,2", "c.csv")
    assert mr.read(pairs, capacities=more).capacity.tolist() == [2, 1]
    with pytest.raises(mr.MetaroundError, match="Did you mean 'elm'"):
        mr.read(pairs, capacities=saved("place,seats / oak,2 / elms,1", "c.csv"), capacity=1)
    with pytest.raises(mr.MetaroundError, match="'open'"):
        mr.read(pairs, capacities=saved("place,seats,open / oak,2,yes / elm,1,no", "c.csv"))


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("from,to,drive / a,b,10 min / b,c,90 min", {}, [10, 90]),
        ("from,to,drive / a,b,0:10 / b,c,1:30", {}, [10, 90]),
        ("from,to,time / a,b,0:10:00 / b,c,1:30:30", {}, [10, 90.5]),
        ("from,to,km,toll / a,b,3,1 / b,c,4,2", {"value": "toll"}, [1, 2]),
        ("from,to,km,toll / a,b,3,1 / b,c,4,2", {"ignore": "toll"}, [3, 4]),
        ("from,to,cost,capacity,road / a,b,3,90,A1 / b,c,4,80,A2", {}, [3, 4]),
        ("from,to,drive / a,b,10 min / b,c,1 h 30", {}, "line 3: '1 h 30'.*--ignore"),
        ("from,to,drive / a,b,about 10 min / b,c,~1 h", {}, "'drive'"),
        ("from,to,cost,closed / a,b,3,0 / b,c,4,1", {}, "'closed'"),
        ("from,to,cost,ferry / a,b,3,no / b,c,4,yes", {}, "'ferry'"),
        ("from,to,lit / a,b,1 / b,c,0", {}, "--value 'lit'"),
        ("from,to,cost,weight / a,b,3,1 / b,c,4,2", {}, "--value"),
        ("from,to,profit / a,b,3 / b,c,4", {}, "more seems better"),
        ("from,to,km / a,b;d,3 / b,c,4", {}, "a list"),
        ("from,to,km / a,b,3 / b,c,4 / Total,all,7", {}, "line 4.*totals"),
        ("from,to,km / a,b,3 / b,c,4", {"ignore": "kms"}, "no column is called 'kms'"),
        ("from,to,km / a,b,3 / b,c,4", {"value": "miles"}, "no column is called 'miles'"),
    ],
)
def test_edges(text, options, expected):
    if isinstance(expected, str):
        with pytest.raises(mr.MetaroundError, match=expected):
            mr.read(saved(text), source="a", target="c", **options)
    else:
        assert mr.read(saved(text), source="a", target="c", **options).cost.tolist() == expected


@pytest.mark.parametrize(
    "text",
    [
        "set,items / s,\"['ash', 'red oak']\" / t,['red oak']",
        "set,items / s,['ash' 'red oak'] / t,\"('red oak',)\"",
        'set,trees / s,"{ash, red oak}" / t,{red oak}',
        "set,trees / s,ash|red oak / t,red oak",
        'set,items / s,"ash\nred oak" / t,red oak',
        "id,set,ash,red oak / 7,s,yes,yes / 8,t,no,yes / ,,FALSE,FALSE",
    ],
)
def test_lists_of_members(text):
    assert read_memberships(saved(text)).sets == {"s": ["ash", "red oak"], "t": ["red oak"]}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('set,trees / s,"ash, oak" / t,oak', "one name or a list"),
        ("set,trees / s,ash oak / t,oak", "one name or a list"),
        ("set,items / s,ash and oak / t,oak", "unclear what"),
        ("set,items / s,ash;oak / t,#REF!", "line 3"),
        ("set,item,member / s,ash,yes / s,oak,no", "'member'"),
        ("set,item,also / s,ash,oak / t,oak,ash", "'also'"),
        ("set,item,cost,demand / s,ash,1,2 / s,oak,1,1", "'demand'"),
    ],
)
def test_members_in_doubt(text, cause):
    with pytest.raises(mr.MetaroundError, match=cause):
        read_memberships(saved(text))


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("id,item,weight,value / 1,a,2,3 / 2,b,4,5 / ,Grand total,6,", {}, None),
        ("thing,weight,joy,price / a,2,3,9 / b,4,5,9", {"value": "joy"}, None),
        ("item,weight,value,quantity / a,2,3,2 / b,4,5,1", {}, "'quantity'"),
        ("item,weight,value,packed / a,2,3,yes / b,4,5,no", {}, "'packed'"),
        ("item,weight,value / a,2,3 / b,4,5 / Total,7,9", {}, "line 4.*totals"),
        ("item,weight,value / a,2,3 / Subtotal,2,3 / b,4,5", {}, "line 3.*totals"),
        ("item,weight,value / a,2,3 / a,4,5", {}, "line 3: 'a' is listed twice"),
        ("item,weight,value / a,2 kg,3 / b,4 kg,5", {}, "line 2: '2 kg'"),
        ("weight,joy / 2,3 / 4,5", {}, "'joy'.*--value"),
    ],
)
def test_items(text, options, cause):
    if cause:
        with pytest.raises(mr.MetaroundError, match=cause):
            mr.read(saved(text), capacity=5, **options)
    else:
        bag = mr.read(saved(text), capacity=5, **options)
        assert (bag.names, bag.weights.tolist(), bag.cost.tolist()) == (
            ["a", "b"],
            [[2, 4]],
            [3, 5],
        )


def test_points_costs_and_shares():
    two = saved("name,low,high / a,1,2 / b,3,4")
    chosen = Inputs({"value": "high"}).open(two)
    assert read_vector(chosen, ["a", "b"], missing=None).tolist() == [2, 4]
    sets = saved("set,item / a,u / b,u", "sets.csv")
    with pytest.raises(mr.MetaroundError, match="more seems better"):
        mr.read(sets, costs=saved("name,profit / a,1 / b,2"))
    for shares in ("person,coordinate,share,active / p,a,1,no", "person,coordinate,rank / p,a,2"):
        result = CliRunner().invoke(main, ["fair", sets, "--shares", saved(shares)])
        assert result.exit_code == 1
        assert "line 1" in result.stderr


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("id,zone,called,age / a,east,no,9 / b,west,yes,8 / ,,FALSE,", {}, ["a", "b"]),
        ("id,email,zone / a,we@x,east / b,we@x,west", {}, ["a", "b"]),
        ("name,badge,zone / Al,a,east / Al,b,west", {"id": "badge"}, ["a", "b"]),
        ("name,email,zone / a,we@x,east / b,we@x,west", {"ignore": "email"}, ["a", "b"]),
        ("name,email,zone / a,we@x,east / b,WE@x,west", {}, "line 3: 'WE@x'.*line 2"),
        ("id,email,zone / 1,a@x,east / 2,b@x,west / 3,a@x,east", {}, "line 4: 'a@x'"),
        ("name,MemberID,zone / a,7,east / b,7,west", {}, "line 3: '7'"),
        ("participant,zone / a,east / a,west", {}, "line 3: 'a'"),
        ("Teilnehmer,zone / a,east / b,west / c,west / a,east", {}, "line 5: 'a'"),
        ("First name,Surname,zone / A,Li,east / A,Wu,west / A,Li,east", {}, "line 4: 'A'"),
    ],
)
def test_people(text, options, expected):
    quotas = saved(QUOTAS, "q.csv")
    if isinstance(expected, str):
        with pytest.raises(mr.MetaroundError, match=expected):
            mr.read(saved(text), quotas=quotas, **options)
    else:
        assert mr.read(saved(text), quotas=quotas, **options).names == expected


def test_quotas_as_people_keep_them():
    people = saved("id,zone / a,east / b,west / c,")
    quotas = "feature,value,min,max,share / zone,east,1,1,50% / ,west,0,1,40% / zone,,0,1,10%"
    chances = mr.fair(mr.read(people, quotas=saved(quotas, "q.csv"), size=2)).chances
    assert chances == pytest.approx({"a": 1, "b": 0.5, "c": 0.5})
    with pytest.raises(mr.MetaroundError, match="percentages"):
        mr.read(people, quotas=saved(QUOTAS.replace("max", "max (%)"), "q.csv"), size=2)


HOMES = (
    "id,street,zip,phone\na,1 Mill Ln,N1 2AB,11\nb,1 mill ln.,n12ab,22\nc,1 Mill Ln,S9 9ZZ,22\n"
    "d,unknown,N1 2AB,-\ne,Unknown,N1 2AB,-\nf,,,\ng,,,\n"
)


@pytest.mark.parametrize(
    ("rules", "apart"),
    [
        (["street"], {"ab", "ac", "bc"}),
        (["street,zip"], {"ab"}),
        (["street, zip", "Phone"], {"ab", "bc"}),
    ],
)
def test_each_one_per_is_a_rule(rules, apart):
    frame = pd.read_csv(StringIO(HOMES), index_col="id")
    problems = [
        mr.read(saved(HOMES), size=2, one_per=rules),
        mr.read(saved(HOMES), size=2, one_per="\n".join(rules)),
        mr.Quotas(frame, 2, one_per=rules),
        mr.Quotas(frame, 2, one_per=[rule.replace(" ", "").split(",") for rule in rules]),
    ]
    for problem in problems:
        pairs = map("".join, combinations("abcdefg", 2))
        barred = {two for two in pairs if not problem.is_solution([p in two for p in "abcdefg"])}
        assert barred == apart


def test_one_per_in_doubt():
    with pytest.raises(mr.MetaroundError, match="one rule or several"):
        mr.read(saved(HOMES), size=2, one_per=("street", "zip"))
    with pytest.raises(mr.MetaroundError, match="may or may not share"):
        mr.read(saved("id,street,zip / a,,N1 / b,,N1"), size=1, one_per="street,zip")


@pytest.mark.parametrize(
    ("flexes", "advice"),
    [
        (["1,1", "1,1", "0,2", "0,2"], r"repair: (\w+ the \w+ of job = [^;]*[;.] ?)+$"),
        ([",", ",", "2,2", "0,0"], r"repair: (\w+ the \w+ of zone = [^;]*[;.] ?)+$"),
        (["1,1", "1,1", "2,2", "0,0"], "No repair"),
    ],
)
def test_a_repair_keeps_to_the_flexes(flexes, advice):
    people = "id,zone,job\na,east,cook\nb,east,cook\nc,west,vet\n"
    rows = ["zone,east,1,1", "zone,west,1,1", "job,cook,2,2", "job,vet,0,0"]
    lines = map(",".join, zip(rows, flexes, strict=True))
    quotas = "\n".join(["feature,value,min,max,min_flex,max_flex", *lines])
    with pytest.raises(mr.InfeasibleError, match=advice):
        mr.read(saved(people), quotas=saved(quotas, "q.csv"))
    with pytest.raises(mr.InfeasibleError, match=advice):
        mr.Quotas(pd.read_csv("t.csv", index_col="id"), 2, pd.read_csv("q.csv"))


def test_frames_are_held_to_what_their_files_would_be():
    quotas = pd.read_csv(StringIO("Feature,Value,Min,Max\nzone,east,1,1\n,west,1,1\n,,,\n"))
    text = "id,Zone,called\na,East ,True\nb,east,False\nc,west,True\n,,False\n"
    chances = mr.fair(mr.Quotas(pd.read_csv(StringIO(text), index_col="id"), 2, quotas)).chances
    assert chances == pytest.approx({"a": 0.5, "b": 0.5, "c": 1})
    for row, cause in (("a,west,True", "'a' is twice"), ("Grand Total,,", "totals")):
        with pytest.raises(mr.MetaroundError, match=cause):
            mr.Quotas(pd.read_csv(StringIO(text + row)), 2, quotas)


def test_too_many_people_are_refused_before_they_are_listed():
    with pytest.raises(mr.MetaroundError, match="above the limit"):
        mr.Quotas(range(10**9), 3)


def test_sheets_of_one_workbook():
    people = "id,zone / a,east / b,west"
    workbook(Targets=QUOTAS, Pool=people)
    assert mr.read("book.xlsx", quotas="book.xlsx").names == ["a", "b"]
    workbook(Old="id,zone / y,east / z,west", Targets=QUOTAS, New=people)
    assert mr.read("book.xlsx", quotas="book.xlsx", sheet="new").names == ["a", "b"]
    with pytest.raises(mr.MetaroundError, match=r"'Old', 'New'.*--sheet"):
        mr.read("book.xlsx", quotas="book.xlsx")
    with pytest.raises(mr.MetaroundError, match="'Newer'"):
        mr.read("book.xlsx", quotas="book.xlsx", sheet="Newer")
    both = mr.read("book.xlsx", quotas="book.xlsx", sheet=["Old", "Targets"])
    assert both.names == ["y", "z"]
    workbook(Rooms="place,capacity / oak,2 / elm,1", Wishes=f"person,place,gain / {ROWS}")
    assert mr.read("book.xlsx", capacities="book.xlsx").capacity.tolist() == [2, 1]
    both = mr.read("book.xlsx", capacities="book.xlsx", sheet=["Rooms", "Wishes"])
    assert both.capacity.tolist() == [2, 1]


def test_merged_cells_name_each_of_their_rows():
    book = workbook(Sheet="person,place,gain / eva,oak,5 / ,elm,2 / ian,oak,3")
    book["Sheet"].merge_cells("A2:A3")
    book.save("book.xlsx")
    assert offers(mr.read("book.xlsx")) == GAINS


@pytest.mark.parametrize(
    ("cell", "content", "cause"),
    [
        ("B2", "#VALUE!", "line 2: '#VALUE!'"),
        ("B2", "=1+1", "B2 has no result"),
        ("CQ1048576", "x", "CQ1048576"),
        ("XFD6000", 1, "XFD6000"),
    ],
)
def test_cells_that_a_workbook_hides(cell, content, cause):
    book = workbook(Sheet="name,oak,elm / eva,5,2 / ian,3,4")
    book["Sheet"][cell] = content
    book.save("book.xlsx")
    with pytest.raises(mr.MetaroundError, match=cause):
        mr.read("book.xlsx", "assignment")


@pytest.mark.skipif(sys.platform == "win32", reason="pipes have no paths there")
def test_tables_may_be_piped_in():
    pipes = []
    for text in (f"person,place,gain / {ROWS}", "place,capacity / oak,2 / elm,1"):
        source, sink = os.pipe()
        os.write(sink, text.replace(" / ", "\n").encode())
        os.close(sink)
        pipes.append(source)
    words = ["fair", f"/dev/fd/{pipes[0]}", "--capacities", f"/dev/fd/{pipes[1]}", "--json"]
    result = CliRunner().invoke(main, words)
    for source in pipes:
        os.close(source)
    assert json.loads(result.stdout)["chances"] == {"eva": 5, "ian": 3}


def test_a_command_first_says_what_it_read():
    text = "person,place,score,note,age / eva,oak,5,,9 / eva,elm,2,new,9 / ian,oak,3,,8"
    result = CliRunner().invoke(main, ["fair", saved(text), "--ignore", "age"])
    assert result.stderr.splitlines()[0] == (
        "Read t.csv: 2 people and 2 places, with 3 allowed pairs; names from columns 'person', "
        "'place'; numbers from column 'score'; more is better; ignored columns 'age', 'note'."
    )
    result = CliRunner().invoke(main, ["round", saved("1 2 / 3 4 / 2 / 1 2", "scp")])
    assert result.stderr.startswith("Read scp: 2 coordinates, in the scp format; less is better.")


def test_a_trusting_read_passes_over_doubts():
    path = Inputs(trusting=True).open(saved("from,to,cost,closed / a,b,3,yes / b,c,4,no"))
    assert read_edges(path).weights.tolist() == [3, 4]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("p edge 2 1 / cost 1 5 / e 1 2", "line 3: only 1 edges"),
        ("p edge 2 1 / n 1 5 / n 1 6 / e 1 2", "line 3: node 1"),
        ("p edge 2 1 / p edge 3 1 / e 1 2", "line 2: a second p"),
        ("p sp 3 3 / a 1 2 1 / a 2 1 1 / a 2 3 1", "line 4: this arc"),
    ],
)
def test_no_line_of_a_graph_is_skipped(text, cause):
    with pytest.raises(mr.MetaroundError, match=cause):
        mr.read(saved(text), "matching")
