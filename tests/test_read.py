"""Problem files: told apart, read whole, or refused by line."""

import csv
import gzip
import json

import click
import highspy
import numpy as np
import openpyxl
import pytest
from click.testing import CliRunner

import metaround as mr
from metaround.cli._problem import problem_options
from metaround.formats.source import Source


@pytest.fixture
def read(tmp_path):
    def read(text, format=None, name="input.txt", **options):
        (tmp_path / name).write_text(text)
        return mr.read(tmp_path / name, format, **options)

    return read


def optimum(problem):
    return problem.oracle("exact")(problem.sign * problem.cost) @ problem.cost


MPS = """NAME T
ROWS
 N obj
 L a
 E b
COLUMNS
 M 'MARKER' 'INTORG'
 x obj -3 a 2
 M 'MARKER' 'INTEND'
 y obj -1 a 1
 y b 1
RHS
 R a 4 b 3
RANGES
 R b -2
BOUNDS
 UP B y 9
ENDATA
"""
LP = """\\ A comment
Maximize
 obj: 3 x + y[1] + 2
Subject To
 a: 2 x
    + y[1] + 1 <= 5
 -1 <= bin - y[1] <= 0
Bounds
 bin free
 0 <= y[1] <= +inf
General
 bin
Binary
 x
End
"""
SCP = "3 4\n2 3 4 9\n2\n1 4\n3\n1 2 4\n2\n3 4\n"


@pytest.mark.parametrize(
    ("text", "options", "kind", "best"),
    [
        (SCP, {}, mr.SetCover, 6),
        (SCP, {"demand": 2}, mr.SetCover, 15),
        ("3 3\n2 2 1 2\n4 1 3\n7 3 1 2 3\n", {}, mr.SetCover, 6),
        ("7 7\n1 2 3\n1 4 5\n1 6 7\n2 4 6\n2 5 7\n3 4 7\n3 5 6\n", {}, mr.SetCover, 3),
        ("set,item,cost\ns,a,1\ns,b,1\nt,b,2\nt,c,2\n", {}, mr.SetCover, 3),
        ("set,item,cost\ns,a,1\ns,b,1\nt,b,2\n", {"format": "set-packing"}, mr.SetPacking, 2),
        ("c note\np td 4 3\n1 2\n2 3\n3 4\n", {}, mr.VertexCover, 2),
        ("p ds 4 2\n1 2\n2 3\n", {}, mr.DominatingSet, 2),
        ("p hs 4 2\n1 2 3\n3 4\n", {}, mr.SetCover, 1),
        (
            "p edge 3 2\nn 2 5\ne 1 2\ne 2 1\ne 2 3\ne 3 2\n",
            {"format": "vertex-cover"},
            mr.VertexCover,
            2,
        ),
        ("3 3\n1 2 4\n2 3 5\n1 3 1\n", {"format": "spanning-tree"}, mr.SpanningTree, 5),
        ("4 5\n1 2\n2 3\n3 4\n1 3\n2 4\n", {"format": "matching"}, mr.Matching, 2),
        ("from;to;weight\na;b;1,5\nb;c;2,5\n", {"format": "matching"}, mr.Matching, 2.5),
        ("3 50\n60 10\n100 20\n120 30\n", {}, mr.Knapsack, 220),
        ("3 50\n60 10\n100 20\n120 30\n0 1 1\n", {"capacity": 30}, mr.Knapsack, 160),
        ("Item,Value,Weight\na,3,2\nb,5,4\nc,3,2\n", {"capacity": 4}, mr.Knapsack, 6),
        ("2\n1 1 0\n5\n1\n1\n2 2 0\n5 6\n1 2\n3 4\n3 5\n", {"instance": 2}, mr.Knapsack, 6),
        ("item,weight,value\na,1,2\nb,2,2\nTotal,3,4\n", {"capacity": 6}, mr.Knapsack, 4),
        (MPS, {}, mr.Model, -5),
        (MPS.replace("ROWS", "OBJSENSE\n MAX\nROWS"), {}, mr.Model, -1),
        (LP, {}, mr.Model, 5),
    ],
)
def test_the_content_tells_the_format(read, text, options, kind, best):
    problem = read(text, **options)
    assert type(problem) is kind
    assert optimum(problem) == pytest.approx(best)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("p edge 2 1\ne 1 2\n", "--format .*vertex-cover, dominating-set, matching"),
        ("source,target\na,b\n", "--format .*spanning-tree"),
        ("5 2\n1 2 3\n2 4 5\n", "--format .*triples, gset"),
        ("3 3\n1 1 1\n2 1 2\n2 2 3\n", "--format .*scp"),
        ("3 1000000000\n1 1 1\n", "above the limit"),
        ("p td 1000000000 1\n1 2\n", "line 1: the count"),
        ("p td 3 3\n1 2\n2 3\n", "line 3: the file is cut off"),
        ("p td 3 1\n1 2\n2 3\n", "line 3: only 1 edges"),
        ("p td 3 1\n1 4\n", "line 2: the node '4'"),
        ("3 50\n60 10\n100 20\n", "line 3: the file is cut off"),
        ("2\n1 1 0\n5\n1\n1\n1 1 0\n5\n1\n1\n", "--instance"),
        ("item,weight\na,1\n", "--capacity"),
        ("", "empty"),
        (MPS.replace("ENDATA\n", ""), "line 17: the file is cut off"),
        (MPS.replace("y b 1", "y c 1"), "line 11: there is no row 'c'"),
        (MPS.replace("y b 1", "y b 1,5"), "line 11: '1,5' is not a number"),
        (MPS.replace("y b 1", "y a 1"), "line 11: .* given before"),
        (MPS.replace("y b 1", "y b 1e-20"), "'y' has the coefficient 1e-20"),
        (MPS.replace("UP B y", "SC B y"), "line 17: the bound type 'SC'"),
        (MPS.replace("UP B y 9", "UP B y 1\n LO B y 2"), "'y' must be at least 2 and at most 1"),
        (MPS.replace("ENDATA", "QUADOBJ\n x x 1\nENDATA"), "line 18: the section 'QUADOBJ'"),
        (LP.replace("End", ""), "cut off"),
        (LP.replace("3 x +", "3 x"), "line 3: expected"),
        (LP.replace("<= 5", "<= 5 x"), "line 6: expected only a number"),
        (LP.replace("+ 2", "+ [ x ^ 2 ]"), "line 3: quadratic"),
        (LP.replace("End", "SOS\n s: S1:: x:1\nEnd"), "line 16: .*only linear"),
    ],
)
def test_doubt_and_damage_are_named(read, text, message):
    with pytest.raises(mr.MetaroundError, match=message):
        read(text)


def test_a_cut_off_cover_is_never_read(read):
    for end in range(5, len(SCP) - 1):
        with pytest.raises(mr.MetaroundError, match=r"line \d+: the file is cut off"):
            read(SCP[:end])


def test_titles_may_carry_units(read):
    bag = read("Item,Weight (kg),Value [EUR],cost\na,1,2,9\nb,3,4,9\n", capacity=3)
    assert (bag.weights.tolist(), bag.cost.tolist()) == ([[1, 3]], [2, 4])


def test_options_are_checked(read, tmp_path):
    with pytest.raises(mr.MetaroundError, match="no option 'capacity'"):
        read(SCP, capacity=3)
    with pytest.raises(mr.MetaroundError, match="no format 'nope'"):
        read(SCP, "nope")
    (tmp_path / "costs.csv").write_text("name,cost\n4,1\n3,5\n2,5\n1,5\n")
    assert optimum(read(SCP, costs=tmp_path / "costs.csv")) == 1


def test_command_options_can_be_stored(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command = click.command()(problem_options(lambda reading: print(json.dumps(reading))))
    printed = CliRunner().invoke(command, ["--format", "SCP", "--costs", "c.csv"]).stdout
    assert json.loads(printed) == {"format": "scp", "costs": str(tmp_path.resolve() / "c.csv")}


def test_workbooks_and_gzip(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Set", "Item"], ["007", "a"], ["NA", "b"]):
        book.active.append(row)
    book.save(tmp_path / "sets.xlsx")
    assert mr.read(tmp_path / "sets.xlsx").names == ["007", "NA"]
    (tmp_path / "m.LP.GZ").write_bytes(gzip.compress(LP.encode()))
    assert mr.read(tmp_path / "m.LP.GZ").names == ["x", "y[1]", "bin"]


def test_public_files_have_their_published_values(data):
    rows = list(csv.DictReader((data / "index.csv").read_text().splitlines()))
    kinds = ("mps", "lp", "knapsack", "pace")
    rows = [row for row in rows if row["format"].startswith(kinds)]
    assert len(rows) > 30
    for row in rows:
        problem = mr.read(data / row["file"])
        least = problem.relaxation.minimize(problem.sign * problem.cost) @ problem.cost
        assert least == pytest.approx(float(row["lp_value"]), rel=1e-6), row["file"]
        if row["status"] == "infeasible":
            with pytest.raises(mr.InfeasibleError):
                optimum(problem)
        elif problem.n < 25 or row["format"] == "knapsack" or "p0033" in row["file"]:
            assert optimum(problem) == pytest.approx(float(row["best_known"])), row["file"]
    assert optimum(mr.read(data / "knapsack" / "mknap1.txt", instance=3)) == 4015


def test_models_match_highs_where_it_reads_them(data, tmp_path):
    for path in sorted((data / "models").iterdir()):
        if path.stem in ("silly-names", "comment", "air03.mps"):
            continue
        highs = highspy.Highs()
        highs.silent()
        plain = tmp_path / path.name.removesuffix(".gz")  # Older builds of HiGHS cannot unpack.
        plain.write_text(Source(path).text)
        highs.readModel(str(plain))
        lp, model = highs.getLp(), mr.read(path)
        ours, order = model.relaxation.polytope, [model.names.index(n) for n in lp.col_names_]
        assert ours.matrix.shape == (lp.num_row_, lp.num_col_), path
        assert ours.matrix.sum() == pytest.approx(sum(lp.a_matrix_.value_)), path
        assert np.array_equal(
            [ours.lower[order], ours.upper[order]], [lp.col_lower_, lp.col_upper_]
        )
        assert np.allclose([ours.row_lower, ours.row_upper], [lp.row_lower_, lp.row_upper_]), path


@pytest.mark.parametrize("name", ["scpcyc06.txt", "scp41.txt", "data.27"])
def test_public_covers_cut_anywhere_are_cut_off(data, read, name):
    text = Source(data / "setcover" / name).text
    for end in np.linspace(30, len(text) - 10, 40).astype(int):
        with pytest.raises(mr.MetaroundError, match=r"line \d+: the file is cut off"):
            read(text[:end])


def test_sense_in_a_comment(cases, read):
    case = cases["model-mps-sense-in-comment"]
    model, expected = read(case["input"]["mps"]), case["expected"]
    x = model.relaxation.minimize(-model.cost)
    assert optimum(model) == expected["integer_optimum"]
    assert dict(zip(model.names, x, strict=True)) == expected["relaxation_point"]
    assert mr.metaround(x, model).beta == pytest.approx(expected["beta"])
