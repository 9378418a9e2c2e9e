"""Tables as people save them give the numbers of a clean one, or a message with the cause."""

import csv
import datetime
import gzip

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from metaround.errors import MetaroundError
from metaround.tables import (
    csv_text,
    iso_date,
    read_edges,
    read_memberships,
    read_rows,
    read_table,
    read_vector,
)

ABC = ["a", "b", "c"]
NUMBERED = ["1", "2", "3"]
PAIRS = ["p-x", "p-y", "q-x", "q-y"]


@pytest.fixture
def file(tmp_path):
    def write(content, name="t.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.mark.parametrize(
    "text",
    [
        "name,value\na,0.5\nb,0.25\nc,1",
        "a,0.5\nb,0.25\nc,1\n",
        "Asset;Weight\r\nC;1\r\nA;0,5\r\nB;0,25\r\n",
        "c;1\na;0,5\nb;0,25",
        'a,"0,5"\nb,"0,25"\nc,1',
        "name,x,mean\na,0.5,1\nb,0.25,1\nc,1,1",
        "x,name\n0.5,a\n0.25,b\n1,c",
        "0.5,a\n0.25,b\n1,c",
        "name,x,note\na,0.5,fine\nb,0.25,\nc,1,ok",
        ",name,x\n0,a,0.5\n1,b,0.25\n2,c,1",
        ",0\na,0.5\nb,0.25\nc,1",
        ",0\n0,0.5\n1,0.25\n2,1",
        "My point, as of May\n\nname;x\na;50%\n;\nb;25 %\nc;100%\n;\n",
        "Exported:,2024\nBy:,me\n\nname,x\na,0.5\nb,0.25\nc,1",
        "sep=;\nname;x\na;0.5\nb;0.25\nc;1",
        ",,\n,name,x\n,a,0.5\n,b,0.25\n,c,1",
        "a 0.5\nb   0.25\nc 1",
        "name|x\na|.5\nb|2.5e-1\nc|1.",
        "a,b,c\n0.5,0.25,1",
        "c\tA\tb\n1\t0,5\t0,25",
        ",a,b,c\n0,0.5,0.25,1",
        "date,a,b,c\n2024-01-01,0.5,0.25,1",
        "0.5,0.25,1",
        "0,5;0,25;1",
        "0.5 0.25 1",
        "0.5\n0.25\n1",
        "cost\n0.5\n0.25\n1",
        "my point\n0.5\n0.25\n1",
        "0,5\n0,25\n1",
        "x\n0,5\n0,25\n1",
        "x\n0,5\n0,25\n1,0",
        "```csv\na,0.5\nb,0.25\nc,1\n```",
    ],
)
def test_forms_of_a_vector(file, text):
    assert read_vector(file(text), ABC, missing=None).tolist() == [0.5, 0.25, 1]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1,2,3\n0.5,0.25,1", [0.5, 0.25, 1]),
        ("3,1,2\n1,0.5,0.25", [0.5, 0.25, 1]),
        ("1,2,3", [1, 2, 3]),
        ("3,1\n1,0.5", "could be a header"),
        ("2,0.5\n3,1", [0, 0.5, 1]),
        ("3,1", [0, 0, 1]),
        ("set,x\n1.0,0.5\n3.0,1.0", [0.5, 0, 1]),
        ("1,0\n2,1\n3,1", [0, 1, 1]),
        ("x,set\n1,2\n1,3", [0, 1, 1]),
        ("name,x\n7,1\n8,2", "'7' is not one of"),
        ("7,1\n8,2\n9,3\n10,1", "'7' is not one of"),
        (",0\n1,0.5\n3,1", [0.5, 0, 1]),
        (",x\n0,0.5\n1,0.25\n2,1", [0.5, 0.25, 1]),
    ],
)
def test_numbered_coordinates(file, text, expected):
    if isinstance(expected, str):
        with pytest.raises(MetaroundError, match=expected):
            read_vector(file(text), NUMBERED, missing=0)
    else:
        assert read_vector(file(text), NUMBERED, missing=0).tolist() == expected


@pytest.mark.parametrize(
    "text",
    [
        "worker,job,x\np,x,1\np,y,2\nq,x,3\nq,y,4",
        "p,x,1\np,y,2\nq,x,3\nq,y,4",
        "value,to,from\n1,x,p\n2,y,p\n3,x,q\n4,y,q",
        "p-x,1\np-y,2\nq-x,3\nq-y,4",
        ",x,y\np,1,2\nq,3,4",
        "worker;Y;X\nq;4;3\np;2;1",
        ",p,q\nx,1,3\ny,2,4",
        "y,x,worker\n2,1,p\n4,3,q",
        "worker,x,y,why\np,1,2,new\nq,3,4,",
    ],
)
def test_forms_of_pairs(file, text):
    assert read_vector(file(text), PAIRS, missing=None).tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize("text", ["1,2\n3,4", ",1,2\n1,1,2\n2,3,4", "1,1,1\n1,2,2\n2,1,3\n2,2,4"])
def test_numbered_pairs(file, text):
    labels = ["1-1", "1-2", "2-1", "2-2"]
    assert read_vector(file(text), labels, missing=None).tolist() == [1, 2, 3, 4]


def test_symmetric_matrix_of_an_undirected_graph(file):
    path = file(",a,b,c\na,0,5,0\nb,5,0,7\nc,0,7,0")
    assert read_vector(path, ["a-b", "b-c"], missing=None).tolist() == [5, 7]
    with pytest.raises(MetaroundError, match="two different values"):
        read_vector(file(",a,b,c\na,0,5,0\nb,6,0,7\nc,0,7,0"), ["a-b", "b-c"], missing=None)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("name,x\n", "no rows"),
        ("a,1\nb,2", "no value for 'c'"),
        ("a,1\nb,2\nc,3\nA,4", "line 4: 'a' is listed twice"),
        ("zz,1\na,1\nb,2\nc,3", "line 1: 'zz' is not one of"),
        ("a,oops\nb,2\nc,3", "line 1: 'oops'"),
        ("a,\nb,2\nc,3", "line 1: .* missing"),
        ("a,1\nb,nan\nc,3", "line 2: .* missing"),
        ("a,1\nb,inf\nc,3", "line 2: 'inf' .* not a finite"),
        ("a,1\nb,1_0\nc,3", "line 2: '1_0'"),
        ("1\n2", "2 numbers .* 3 coordinates"),
        ("a;1,5\nb;2.5\nc;3", "line 2: .* decimal mark ',' of line 1"),
        ("a;1.234\nb;2\nc;3", "could be 1.234 or 1234"),
        ("a\t1,234\nb\t2\nc\t3", "could be 1.234 or 1234"),
        ("name,x\na,0,5\nb,1\nc,1", "line 2: the row has 3 cells"),
        ("name,cost,amount\na,1,2\nb,1,2\nc,1,2", "unclear which"),
        ("name,low,high\na,1,2\nb,1,2\nc,1,2", "unclear which"),
        ('a,1\n"b,2\nc,3', "line 2: a quote"),
        ("a,b,c\n1,2,3\n4,5,6", "one row of numbers"),
    ],
)
def test_bad_vectors(file, text, message):
    with pytest.raises(MetaroundError, match=message):
        read_vector(file(text), ABC, missing=None)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234.5", "2,000", "$3"], [1234.5, 2000, 3]),
        (["1.234,5", "2.000", "3 €"], [1234.5, 2000, 3]),
        (["1\u00a0234,5", "1'000", "1,234"], [1234.5, 1000, 1.234]),
        (["(1.5)", "\u22122", "3-"], [-1.5, -2, -3]),
        (["1.1%", "-0.5%", "1e2%"], [0.011, -0.005, 1]),
        (["0,125", "1,234", "12"], [0.125, 1.234, 12]),
    ],
)
def test_spellings_of_numbers(file, cells, expected):
    text = "\n".join(f"{name};{cell}" for name, cell in zip(ABC, cells, strict=True))
    assert read_vector(file(text), ABC, missing=None).tolist() == expected


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_encodings_and_names_that_look_like_values(file, encoding):
    names = ["007", "NA", "1e3", "Café Zoë", "7"]
    text = "name,x\n" + "\n".join(f"{name},{i}" for i, name in enumerate(names))
    path = file(text.encode(encoding))
    assert read_table(path).column("NAME") == names
    assert read_vector(path, names[::-1], missing=None).tolist() == [4, 3, 2, 1, 0]


LOSSES = [[0.2, 0.5, 0.1], [0.4, 1.0, 0.3]]
DAYS = ["2024-01-05", "2024-01-16"]


@pytest.mark.parametrize(
    ("text", "dates"),
    [
        ("a,b,c\n0.2,0.5,0.1\n0.4,1,0.3", None),
        ("0.2,0.5,0.1\n0.4,1,0.3", None),
        ("a,b,Remarks,c\n0.2,0.5,,0.1\n0.4,1,see 2,0.3", None),
        ("When,Details,\nround,name,loss\n1,a,.2\n1,b,.5\n1,c,.1\n2,c,.3\n2,b,1\n2,a,.4", None),
        ("2.0e-01 5.0e-01 1.0e-01\n4.0e-01 1.0e+00 3.0e-01\n", None),
        ("0,1,2\n0.2,0.5,0.1\n0.4,1,0.3", None),
        (",0,1,2\n0,0.2,0.5,0.1\n1,0.4,1,0.3", None),
        ("Losses, weekly\n\nC;A;B;\n0,1;0,2;0,5;\n;;;\n0,3;0,4;1;", None),
        ("Unnamed: 0,a,b,c\n7,0.2,0.5,0.1\n3,0.4,1,0.3", None),
        ("round,a,b,c\n10,0.4,1,0.3\n9,0.2,0.5,0.1", None),
        ("t,note,id,x\n1,,a,.2\n1,ok,b,.5\n1,,c,.1\n2,,c,.3\n2,,b,1\n2,,a,.4", None),
        ("week,a,b,c\nW9,0.2,0.5,0.1\nW10,0.4,1,0.3", None),
        ("Date,a,b,c\n2024-01-16,0.4,1,0.3\n2024-01-05,0.2,0.5,0.1", DAYS),
        ("2024-01-05,0.2,0.5,0.1\n2024-01-16,0.4,1,0.3", DAYS),
        ("a,b,c,when\n0.2,0.5,0.1,05/01/2024\n0.4,1,0.3,16/01/2024", DAYS),
        (",a,b,c\n1/5/24,0.2,0.5,0.1\n1/16/24,0.4,1,0.3", DAYS),
        ("date,a,b,c\n20240105,0.2,0.5,0.1\n20240116,0.4,1,0.3", DAYS),
        ("date,a,b,c\n45296,0.2,0.5,0.1\n45307,0.4,1,0.3", DAYS),
        (
            "date,time,a,b,c\n2024-01-05,9:00,0.2,0.5,0.1\n2024-01-05,10:00,0.4,1,0.3",
            ["2024-01-05T09:00:00", "2024-01-05T10:00:00"],
        ),
        ("round,name,loss\n1,a,.2\n1,b,.5\n1,c,.1\n2,c,.3\n2,b,1\n2,a,.4", None),
        (
            "Tag;Aktie;Verlust\n16.01.2024;a;0,4\n5.1.2024;a;0,2\n16.01.2024;b;1\n"
            "5.1.2024;b;0,5\n16.01.2024;c;0,3\n05.01.2024;c;0,1",
            DAYS,
        ),
    ],
)
@pytest.mark.parametrize("own_names", [False, True])
def test_forms_of_rows(file, text, dates, own_names):
    rows = read_rows(file(text), None if own_names else ABC)
    assert rows.values[:, np.argsort(rows.labels)].tolist() == LOSSES
    assert rows.dates == dates


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1,2,3\n0.2,0.5,0.1\n0.4,1,0.3", LOSSES),
        ("3,1,2\n0.1,0.2,0.5\n0.3,0.4,1", LOSSES),
        ("1,0,0\n0,1,0", [[1, 0, 0], [0, 1, 0]]),
        ("1,0,2\n0.5,1,0", [[1, 0, 2], [0.5, 1, 0]]),
        ("round,1,2,3\n1,2,1,3\n2,1,2,3", [[2, 1, 3], [1, 2, 3]]),
        ("round,set,loss\n1,1,1\n1,2,1\n1,3,2", [[1, 1, 2]]),
        ("1,2,3\n1,0,0", [[1, 0, 0]]),
        ("1,2,3\n4,5,6", "could be the names"),
        ("1.0,2.0,3.0\n0.2,0.5,0.1", "could be the names"),
        ("2,1,3\n1,2,3", "could be the names"),
        ("1,2,4\n0.2,0.5,0.1", "could be the names"),
    ],
)
def test_header_of_numbers(file, text, expected):
    if isinstance(expected, str):
        with pytest.raises(MetaroundError, match=expected):
            read_rows(file(text), NUMBERED)
    else:
        assert read_rows(file(text), NUMBERED).values.tolist() == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b,c\n0.2,0.5,0.1\n0.4,,0.3", "line 3: the value in column 'b' is missing"),
        ("a,b,c\n0.2,0.5,0.1\n0.4,0.3", "line 3: the value in column 'c' is missing"),
        ("0.2,0.5\n0.4,0.3,1\n1,1,1", "line 1: .* missing"),
        ("2024-01-01,0.5\n2024-01-02,0.4,0.3,1\n2024-01-03,1,1,1", "line 1: .* missing"),
        ("a,b,c\n1,NaN,3", "line 2: .*'b' is missing"),
        ("a,b,c\n1,2,3,4", "line 2: the row has 4 cells"),
        ("a,b\n1,2", "no column for 'c'"),
        ("a,b,c,d\n1,2,3,4", "line 1: the column 'd' is not"),
        ("a,b,c,B\n1,2,3,4", "two columns are called 'B'"),
        ("a,b,c", "no rows"),
        ("0.5,1\n1,1", "2 numbers where the problem has 3"),
        ("date,a,b,c\n01/02/2024,1,2,3\n01/03/2024,1,2,3", "line 2: .* 2024-01-02 or 2024-02-01"),
        ("date,a,b,c\n13/02/2024,1,2,3\n02/14/2024,1,2,3", "line 3: .* another order"),
        ("date,a,b,c\n2024-01-01,1,2,3\n2024-02-30,1,2,3", "line 3: '2024-02-30' is not a date"),
        ("date,a,b,c\n2024-01-01,1,2,3\n1 Jan 2024,1,2,3", "line 3: .* also on line 2"),
        ("date,a,b,c\n2024-01-01,1,2,3\nTotal,1,2,3", "line 3: the row 'Total'"),
        ("week,a,b,c\nW1,1,2,3\nTotal,1,2,3", "line 3: the row 'Total'"),
        ("round,name,loss\n1,a,1\n1,b,1", "'c' for '1' is missing"),
        ("round,name,loss\n1,a,1\n1,a,1", "line 3: 'a' is listed twice"),
    ],
)
def test_bad_rows(file, text, message):
    with pytest.raises(MetaroundError, match=message):
        read_rows(file(text), ABC)


@pytest.mark.parametrize("text", ["a,b,c\n1,,\n,2,", "a,b\n1,NA\n,2", "t,name,loss\n1,a,1\n2,b,2"])
def test_partial_feedback(file, text):
    values = read_rows(file(text), ABC, allow_missing=True).values
    np.testing.assert_equal(values, [[1, np.nan, np.nan], [np.nan, 2, np.nan]])


def test_lines_follow_their_rows(file):
    rows = read_rows(file('Title\n\n"a\nb",date\n2,2024-02-02\n\n1,2024-02-01\n'), ["a\nb"])
    assert (rows.values.tolist(), rows.lines) == ([[1], [2]], [7, 5])


@pytest.mark.parametrize(
    "text",
    [
        *("2024-01-31", "2024/1/31", "31.01.2024", "31/01/24", "1/31/2024", "31-Jan-24"),
        *("January 31st, 2024", "Wed, 31 Jan 2024", "2024-01-31 00:00:00", "20240131", "45322"),
    ],
)
def test_spellings_of_a_date(text):
    assert iso_date(text) == "2024-01-31"


def test_times_in_zones_are_compared_as_moments():
    assert iso_date("2024-01-31T01:30:00+02:00") == iso_date("2024-01-30 23:30Z")


def test_workbook(file, tmp_path):
    book = openpyxl.Workbook()
    book.create_sheet("Empty")
    book.active["B2"] = "Losses"
    book.active.append([None, "Date", "007", 2, "c"])
    book.active.append([None, datetime.datetime(2024, 1, 5), 1.234, 2, "3"])
    book.save(tmp_path / "t.XLSX")
    rows = read_rows(tmp_path / "t.XLSX", ["2", "007", "c"])
    assert (rows.values.tolist(), rows.dates, rows.lines) == ([[2, 1.234, 3]], DAYS[:1], [4])
    book["Empty"]["A1"] = "Read me"
    book.save(tmp_path / "t.xlsx")
    assert read_table(tmp_path / "t.xlsx").header == ["Date", "007", "2", "c"]
    book["Empty"]["A2"] = 5
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(MetaroundError, match="several sheets"):
        read_table(tmp_path / "t.xlsx")
    with pytest.raises(MetaroundError, match="not a whole xlsx"):
        read_table(file((tmp_path / "t.xlsx").read_bytes()[:500], "cut.xlsx"))


def test_table(file):
    text = b'People, 2024\n,ID,Home town,age\n0,p1,"Ayr, UK",\n1,p2,Oslo,41\n'
    table = read_table(file(gzip.compress(text), "t.csv.gz"))
    assert table.header == ["ID", "Home town", "age"]
    assert list(table.rows()) == [["p1", "Ayr, UK", ""], ["p2", "Oslo", "41"]]
    np.testing.assert_equal(table.numbers("AGE", allow_missing=True), [np.nan, 41])
    assert str(table.error(1, "no.")).endswith("t.csv.gz, line 4: no.")
    with pytest.raises(MetaroundError, match="line 2: no column is called 'zip'"):
        table.column("zip")
    with pytest.raises(MetaroundError, match="line 9: two columns"):
        read_table(file("\n" * 8 + "id;ID\n1;2")).column("Id")


@pytest.mark.parametrize(
    ("text", "weights"),
    [
        ("source,target,weight\na,b,1.5\nb,007,2", [1.5, 2]),
        ("Cost;To;From;Road\n1,5;b;a;A1\n2;007;b;A2", [1.5, 2]),
        ("worker,job,hours\na,b,1.5\nb,007,2", [1.5, 2]),
        (",u,v,w\n0,a,b,1.5\n1,b,007,2", [1.5, 2]),
        ("a b 1.5\nb 007 2", [1.5, 2]),
        ("from,to,length,cost\na,b,9,1.5\nb,007,9,2", [1.5, 2]),
        ("a,b\nb,007", None),
        ("Roads\nfrom,to\na,b\nb,007", None),
    ],
)
def test_edges(file, text, weights):
    edges = read_edges(file(text))
    assert (edges.sources, edges.targets) == (["a", "b"], ["b", "007"])
    assert weights == (None if edges.weights is None else edges.weights.tolist())


@pytest.mark.parametrize(
    ("text", "costs"),
    [
        ("set,item\ns,a\ns,b\nt,b\nt,c", None),
        ("s,a\ns,b\nt,b\nt,c", None),
        ("Item;Set;Cost\na;s;1,5\nb;s;\nb;t;2\nc;t;2", {"s": 1.5, "t": 2}),
        ("set,cost,items\ns,1.5,a;b\nt,2,b; c", {"s": 1.5, "t": 2}),
        ("set,items\ns,a b\nt,b c", None),
        ("set,a,b,c\ns,1,1,0\nt,0,1,1", None),
        ("depot,cost,a,b,c\ns,1.5,x,x,\nt,2,,x,x", {"s": 1.5, "t": 2}),
        ("item,s,t\na,1,0\nb,1,1\nc,0,1", None),
        ("a,b,c,cost,set\n1,1,0,1.5,s\n0,1,1,2,t", {"s": 1.5, "t": 2}),
        ("set,cost,a,b,c,Remarks\ns,1.5,1,1,0,new\nt,2,0,1,1,", {"s": 1.5, "t": 2}),
        ("Set,Cost (EUR),a,b,c\ns,1.5,1,1,0\nt,2,0,1,1", {"s": 1.5, "t": 2}),
        ("set,item,year\ns,a,2024\ns,b,2024\nt,b,2025\nt,c,2025", None),
        (",set,a,b,c\n0,s,1,1,0\n1,t,0,1,1", None),
        (",s,t\na,TRUE,FALSE\nb,1,1\nc,0,1\ncost,1.5,2", {"s": 1.5, "t": 2}),
    ],
)
def test_memberships(file, text, costs):
    found = read_memberships(file(text))
    assert (found.sets, found.items) == ({"s": ["a", "b"], "t": ["b", "c"]}, ABC)
    assert found.costs == costs


@pytest.mark.parametrize(
    ("reader", "text", "message"),
    [
        (read_edges, "a,b,oops\nb,c,1", "line 1: 'oops'"),
        (read_edges, "ann,bob\ncy,di", "could be a header"),
        (read_edges, "source,target\na,b\n,c", "line 3: the name in column 'source'"),
        (read_edges, "source,target,km,toll\na,b,1,2", "unclear"),
        (read_edges, "source,target,length,time\na,b,1,2", "unclear"),
        (read_edges, "road,here,there,weight\nA1,a,b,1", "unclear"),
        (read_edges, "from,to\nhome,work\nHOMES,work\nHOME,park", "line 4: 'HOME' may or may not"),
        (read_edges, "from,to\nhome,work\npark,work.", "line 3: 'work.' may or may not"),
        (read_memberships, "set,item\nnorth,a\nNorth,b", "line 3: 'North' may or may not"),
        (read_memberships, "set,items\ns,ash;elm\nt,fir;Elm", "line 3: 'Elm' may or may not"),
        (read_memberships, "set,cost,a,b,county\ns,1,1,0,Kent\nt,2,0,1,Fife", "unclear"),
        (read_memberships, "set,item,cost\ns,a,1\nt,,1", "line 3: the name in column 'item'"),
        (read_memberships, "set,cost,items\ns,1,a\nTotal,1,", "line 3: .*totals"),
        (read_memberships, ",s,t\na,1,0\nb,1,1", "a set or an item"),
        (read_memberships, "set,a,b\ns,1,0\nt,2,1", "line 3: '2' in column 'a'"),
        (read_memberships, "set,item,cost\ns,a,1\ns,b,2", "line 3: 's' costs 2 here"),
        (read_memberships, "set,item,cost\ns,a,1\nt,b,", "line 3: the cost of 't'"),
    ],
)
def test_bad_pairs(file, reader, text, message):
    with pytest.raises(MetaroundError, match=message):
        reader(file(text))


def test_nodes_with_the_names_of_titles(file):
    assert read_edges(file("a,start\nstart,end\nend,b")).sources == ["a", "start", "end"]
    assert read_edges(file("source,target\nsource,a\na,target")).sources == ["source", "a"]
    assert read_edges(file("u,v\nv,w")).sources == ["u", "v"]
    assert read_memberships(file("set,a,notes\ns,1,0\nt,0,1")).sets["t"] == ["notes"]


def test_single_letters_may_differ_in_case(file):
    assert read_edges(file("from,to\na,A\nb,B")).targets == ["A", "B"]


def test_names_that_look_the_same_are_the_same(file):
    edges = read_edges(file("from,to\na,Zoe\u0308\u00a0B\nZo\u00eb B,c"))
    assert edges.targets[0] == edges.sources[1]


NAMES = st.text("ab1 =+-@'\",;|\t#", min_size=1, max_size=6).filter(lambda s: s == s.strip())


@given(st.dictionaries(NAMES, st.floats(-1e9, 1e9), min_size=1))
def test_what_we_write_is_safe_and_reads_back(tmp_path_factory, values):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_text(csv_text(["name", "x"], values.items()))
    with path.open(newline="") as written:
        assert not any(row[0][0] in "=+-@" for row in csv.reader(written))
    assert read_vector(path, list(values), missing=None).tolist() == list(values.values())


def test_public_streams(data):
    for name, skip in (("los_speed", 1), ("nyse_o", 1), ("elec", 1), ("los_adj", 0)):
        path = data / "streams" / f"{name}.csv"
        expected = np.loadtxt(path, delimiter=",", skiprows=skip)
        np.testing.assert_array_equal(read_rows(path, None).values, expected)


def test_a_title_is_found_as_spelled_before_it_is_found_without_its_unit(file):
    table = read_table(file("Cost (EUR),cost,Size (m),Size (ft),name\n1,2,3,4,a\n"))
    assert [table.find(title) for title in ("COST", "cost (eur)", "size (ft)")] == [1, 0, 3]
    assert table.find("size", "name") == 4
