"""A short, seeded run of the fuzzer on every reader."""

import pytest

import metaround as mr
from tests import fuzz


@pytest.mark.parametrize("name", fuzz.TARGETS)
def test_only_our_error_comes_out(name, tmp_path):
    assert fuzz.fuzz(name, tmp_path, runs=200) == (200, {})


def test_a_careless_reader_is_caught(tmp_path, monkeypatch):
    careless = fuzz.Target(lambda path: float(path.read_bytes()), ["1.5"])
    monkeypatch.setitem(fuzz.TARGETS, "careless", careless)
    _, faults = fuzz.fuzz("careless", tmp_path, runs=50)
    assert any(fault.startswith("ValueError") for fault in faults)


def test_numbers_whose_sum_overflows_are_refused(tmp_path):
    (tmp_path / "items.csv").write_text("item,weight,value\na,1,3\nb,1e308,3\nc,1e308,3\nd,4,5\n")
    with pytest.raises(mr.MetaroundError, match=r"line 3.*too large"):
        mr.read(tmp_path / "items.csv", "knapsack", capacity=5)
