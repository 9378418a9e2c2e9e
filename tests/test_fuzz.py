"""A short, seeded run of the fuzzer on every reader."""

import pytest

from tests import fuzz


@pytest.mark.parametrize("name", fuzz.TARGETS)
def test_only_our_error_comes_out(name, tmp_path):
    assert fuzz.fuzz(name, tmp_path, runs=200) == (200, {})


def test_a_careless_reader_is_caught(tmp_path, monkeypatch):
    careless = fuzz.Target(lambda path: float(path.read_bytes()), ["1.5"])
    monkeypatch.setitem(fuzz.TARGETS, "careless", careless)
    _, faults = fuzz.fuzz("careless", tmp_path, runs=50)
    assert any(fault.startswith("ValueError") for fault in faults)
