"""The order of a loss table's rounds, and its rows and columns that are no losses."""

import io
import logging

import numpy as np
import pandas as pd
import pytest

import metaround as mr
from metaround.tables import read_rows


@pytest.fixture
def read(tmp_path):
    def rows(text):
        (tmp_path / "losses.csv").write_text(text)
        return read_rows(tmp_path / "losses.csv", ["a", "b"], gains=False)

    return rows


def costs(losses):
    """Each round's loss of "a", in the order in which a backtest plays them."""
    return mr.backtest(mr.Experts(["a"]), losses, "last").costs.tolist()


IN_ORDER = [
    ("week", "51 52 1 2"),
    ("Week no.", "52 53 1"),
    ("week", "52 1"),
    ("week", "50 52 3 9"),
    ("week", "7 8 9"),
    ("week", "2024.9 2024.10 2025.1"),
    ("month", "11 12 1 2"),
    ("month", "11.2024 12.2024 1.2025"),
    ("day", "29 30 31 1"),
    ("day", "6 7 1 2"),
    ("quarter", "3 4 1"),
    ("year", "98 99 00 01"),
    ("hour", "22 23 0 1"),
    ("period", "12 13 1"),
    ("date", "29.11 30.11 1.12 2.12"),
    ("Datum", "30.12. 31.12. 1.1."),
    ("date", "30.9 1.10 15.10"),
    ("date", "11/29 11/30 12/1"),
    ("round", "1 2 10"),
]


@pytest.mark.parametrize(("title", "labels"), IN_ORDER)
@pytest.mark.parametrize("step", [1, -1], ids=["oldest first", "newest first"])
def test_rounds_that_start_again_are_taken_oldest_first(title, labels, step, read):
    rows = list(enumerate(labels.split()))
    if step < 0 and len(rows) == 2:
        rows.append((2, "2"))  # Weeks 1, 52 alone are in order as they stand.
    wide = f"{title},a,b\n" + "".join(f"{label},{t},9\n" for t, label in rows[::step])
    long = f"{title},name,loss\n" + "".join(
        f"{label},{name},{t}\n" for name in "ab" for t, label in rows[::step]
    )
    expected = list(range(len(rows)))
    assert read(wide).values[:, 0].tolist() == read(long).values[:, 0].tolist() == expected
    assert costs(pd.read_csv(io.StringIO(wide), dtype={title: str}).drop(columns="b")) == expected


def test_a_year_and_its_week_may_come_newest_first(read):
    rows = ["1,2025,3,9", "52,2024,2,9", "51,2024,1,9"]
    for step in (1, -1):
        assert read("\n".join(["week,year,a,b", *rows[::step]])).values[:, 0].tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("week,a,b\n52,1,1\n2,1,1\n51,1,1\n1,1,1", "line 3: .* start again .* --ignore 'week'"),
        ("week,a,b\n1,1,1\n2,1,1\n1,1,1", "line 4: '1' is also on line 2"),
        ("week,a,b\nW1,1,2\nTotal,1,2\nW2,1,2", "line 3: the row 'Total'"),
        ("shift,a,b\nearly,1,2\nlate,1,2\nTotal,2,4", "line 4: the row 'Total'"),
        ("a,b,note\n1,2,\n1,2,\n2,4,sum", "line 4: the row 'sum'"),
        ("a,b\n1,2\n3,5\n2,1\n6,8", "line 5: this row is the total"),
        ("date,a,b\n2026-06-01,1,2\nGrand Total,1,2", "line 3: the row 'Grand Total'"),
        ("a,b,valid\n1,2,yes\n1,2,no", "--ignore 'valid'"),
        ("a,b,delay\n1,2,10 min", "--ignore 'delay'"),
        ("round,name,loss,counts\n1,a,1,yes\n1,b,1,no", "--ignore 'counts'"),
        ("a,b,Total\n1,2,3", "--ignore 'Total'"),
        ("a (min),b (h)\n1,2", "differ in their unit"),
        ("a,b\n10 min,2 h", "'10 min'"),
        ("a,b\n1,#DIV/0!", "is an error"),
        ("date,a,b\n2026-06-01,1,2\n2026-06-01T00:00+02:00,1,2", "also on line 2"),
    ],
)
def test_what_is_no_round_or_no_loss_is_refused(text, words, read):
    with pytest.raises(mr.MetaroundError, match=words):
        read(text)


def test_repeated_headers_and_a_templates_empty_rows_are_skipped(read):
    rows = read("round,a,b,note\n1,1,2,\nround,a,b,note\n2,3,4,\n,,0,")
    assert rows.values.tolist() == [[1, 2], [3, 4]]


def test_it_says_what_it_read(read, caplog):
    with caplog.at_level(logging.INFO, "metaround"):
        rows = read("date,B (min),A (min),note\n2026-06-02,1,2,\n2026-06-01,3,4,heavy rain")
    assert rows.values.tolist() == [[4, 3], [2, 1]]
    said = ("2 rounds of 2 coordinates", "'2026-06-01' to", "less is better", "column 'note'")
    assert all(words in caplog.text for words in said)


def test_frames_dicts_and_records_are_read_as_their_file():
    days = ["3 June 2026", "1 June 2026", "2 June 2026"]
    for when in ({"Day": days}, {" DATE": pd.to_datetime(days)}, {"Round": [9, 7, 8]}):
        frame = pd.DataFrame({**when, " A ": [3, 1, 2]})
        saved = pd.read_csv(io.StringIO(frame.to_csv()))  # With its index as a column.
        for form in (frame, frame.set_index(*when), frame.to_dict("list"), dict(frame), saved):
            assert costs(form) == [1, 2, 3]
        assert costs(frame[frame[" A "] > 1]) == [2, 3]
    assert costs([{"date": day, "a": a} for day, a in zip(days, [3, 1, 2], strict=True)]) == [
        1,
        2,
        3,
    ]
    with pytest.raises(mr.MetaroundError, match=r"Row 3.*'Total' is not a round"):
        costs(pd.DataFrame({"a": [1, 2, 3]}, ["Mon", "Tue", "Total"]))


def test_filtered_series_are_never_shifted():
    a, b = pd.Series([1.0, 2, 3]), pd.Series([4.0, 5, 6])
    with pytest.raises(mr.MetaroundError, match="missing"):
        mr.backtest(mr.Experts(["a", "b"]), {"a": a[a > 1], "b": b[b < 6]})
    learner = mr.learner(mr.Experts(3), "semi-bandit")
    with pytest.raises(mr.MetaroundError, match="counted from 0"):
        learner.update(a[a > 1])
    with pytest.raises(mr.MetaroundError, match="inf"):
        learner.update(np.full(3, np.inf))
