"""The page that a benchmark writes."""

import importlib
import math
import re
from pathlib import Path

import pytest

from benchmarks import report
from benchmarks.__main__ import names

DOCS = Path(__file__).parent.parent / "docs"


@pytest.mark.parametrize("name", names())
def test_benchmark_imports_and_has_a_page_of_figures(name):
    assert callable(importlib.import_module(f"benchmarks.{name}").run)
    assert f"(benchmarks/{name}.md)" in (DOCS / "benchmarks.md").read_text(encoding="utf-8")
    page = (DOCS / "benchmarks" / f"{name}.md").read_text(encoding="utf-8")
    assert f"Made by `python -m benchmarks {name}`" in page
    assert re.findall(r"(?<!`)\b(?:targets?|met|aims?)\b", page) == []


def test_page(tmp_path, monkeypatch):
    monkeypatch.setattr(report, "folder", tmp_path)
    page = report.Page("race", "A race", quick=True)
    page.table(["case", "ratio"], [("a|b", 1234.5), ("c", math.nan), ("d", 1 / 3)])
    text = page.save().read_text(encoding="utf-8")
    assert "| --- | --: |\n| a\\|b | 1,234 |\n| c | – |\n| d | 0.333 |" in text
    assert "Quick run" in text
    assert "`python -m benchmarks race --quick`" in text


def test_median_time_keeps_to_its_budget():
    ticks = iter([0, 1, 1, 6, 6, 8])
    assert report.median_time(lambda: None, repeats=9, budget=7, clock=lambda: next(ticks)) == 2
