"""Dates are written by `strftime` in many spellings, and must come back as they were."""

import subprocess
import sys
from datetime import datetime, timedelta

import pytest

from metaround.errors import MetaroundError
from metaround.tables import iso_date
from metaround.tables.dates import are_dates, moments

DAYS = [datetime(1999, 12, 1) + timedelta(days=11 * i) for i in range(40)]


def read(cells):
    return moments(cells, lambda row, message: MetaroundError(f"{row}: {message}"))


@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d", "%G-W%V-%u", "%d/%m/%Y", "%m/%d/%y"),
        *("%d.%m.%y", "%d. %m. %Y.", "%m-%d-%Y", "%d-%b-%y", "%A, %B %d, %Y", "%Y %b %d"),
    ],
)
@pytest.mark.parametrize("clock", ["", " %H:%M", ", %I:%M:%S %p", " %H:%M %p"])
def test_a_column_comes_back(spelling, clock):
    days = [day + timedelta(minutes=37 * i if clock else 0) for i, day in enumerate(DAYS, 2)]
    assert read([day.strftime(spelling + clock) for day in days]) == days


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("01.02.2024", "2024-02-01"),
        ("2024/01/02", "2024-01-02"),
        ("01-Feb-24", "2024-02-01"),
        ("3rd Sept 2024", "2024-09-03"),
        ("03/03/2024", "2024-03-03"),
        ("02/2024", "2024-02-01"),
        ("99-01-02", "1999-01-02"),
        ("31/01/2024 1:30 +02:00", "2024-01-30T23:30:00+00:00"),
    ],
)
def test_dates_that_have_one_meaning(text, meant):
    assert iso_date(text) == meant


@pytest.mark.parametrize(
    ("text", "meanings"),
    [("01/02/2024", "2024-01-02 or 2024-02-01"), ("24-01-31", "2024-01-31 or 2031-01-24")],
)
def test_dates_that_have_several(text, meanings):
    with pytest.raises(MetaroundError, match=f"could be {meanings}"):
        iso_date(text)


@pytest.mark.parametrize(
    "text",
    [
        *("may", "today", "10:30", "1-2", "3-4-5", "2024.5", "2024Q1", "80000", "market 2024"),
        *("2024-13-01", "30 Feb 24", "31/01/2024 25:00", "9999-12-31T23:59-05:00", ""),
    ],
)
def test_what_is_no_date(text):
    assert not are_dates([text])


def test_iso_dates_and_names_do_not_load_pandas(tmp_path):
    (tmp_path / "t.csv").write_text("date,may,1-2\n2024-01-31,1,2\n2024-02-01T10:00Z,3,4\n")
    program = (
        "import sys; from metaround.tables import read_rows; "
        "print(len(read_rows(sys.argv[1]).dates), 'pandas' in sys.modules)"
    )
    line = [sys.executable, "-c", program, tmp_path / "t.csv"]
    assert subprocess.run(line, capture_output=True, text=True).stdout.split() == ["2", "False"]
