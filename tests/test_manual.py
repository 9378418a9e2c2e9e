"""What the manual names is there: exported names, source paths, and the pages of the site."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import metaround as mr

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
FENCE = re.compile(r"^```.*?^```$", re.MULTILINE | re.DOTALL)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def code_spans(page):
    return re.findall(r"`([^`\n]+)`", FENCE.sub("", page.read_text(encoding="utf-8")))


def test_every_exported_name_loads_and_has_a_docstring():
    exported = {}
    exec("from metaround import *", exported)
    assert [name for name in mr.__all__ if not exported[name].__doc__] == []


def test_importing_loads_none_of_the_package():
    code = "import sys, metaround; print([m for m in sys.modules if m.startswith('metaround.')])"
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True)
    assert printed.strip() == "[]"


@each_page
def test_names_after_mr_are_exported(page):
    shown = re.findall(r"\bmr\.(\w+)", page.read_text(encoding="utf-8"))
    assert set(shown) - set(mr.__all__) == set()


def test_classes_that_the_manual_shows_to_users_are_exported():
    source = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("metaround/**/*.py"))
    ours = set(re.findall(r"^class (\w+)", source, re.MULTILINE))
    for_contributors = ("architecture.md", "extending.md")  # They import from the modules.
    spans = [
        span for page in PAGES if page.name not in for_contributors for span in code_spans(page)
    ]
    shown = {re.match(r"\w*", span)[0] for span in spans}
    assert (shown & ours) - set(mr.__all__) == set()


def test_what_the_verbs_return_is_exported(triangle):
    x, told = [0.5, 0.5, 0.5], []
    lottery = mr.metaround(x, triangle, callback=told.append)
    assert isinstance(told[-1], mr.Progress)
    assert isinstance(lottery.verify(triangle), mr.Checks)
    assert isinstance(lottery.tickets(3), mr.Listing)
    assert isinstance(mr.fair(triangle, burden=True, callback=told.append).fairness, mr.Fairness)
    assert isinstance(told[-1], mr.FairProgress)
    assert isinstance(mr.compare(x, triangle, methods=["lp"]), mr.Comparison)
    assert isinstance(mr.backtest(triangle, [x], "leader"), mr.Backtest)
    assert isinstance(mr.backtest(triangle, [x], ["leader"]), mr.Backtests)
    assert isinstance(mr.SearchTree(["a", "b"]).replay(["b", "a"], "splay"), mr.Replay)


def test_what_the_verbs_raise_is_exported(triangle):
    class ChoosesNothing:
        def __init__(self, problem, seed):
            self.n = problem.n

        def predict(self):
            return [0.0] * self.n

        def update(self, loss):
            pass

    with pytest.raises(mr.LearnerError):
        mr.check_learner(ChoosesNothing, triangle)
    with pytest.raises(mr.UnsuitableError):
        mr.learner(triangle, "fll", oracle="greedy")
    with pytest.raises(mr.OutOfTimeError):
        mr.metaround([0.5, 0.5, 0.5], triangle.oracle("exact"), method="lp", time_limit=1e-9)


@each_page
def test_source_paths_exist(page):
    """A path is given from the top of the repository, or from a folder of the package."""
    folders = [ROOT, ROOT / "benchmarks", ROOT / "metaround", *ROOT.glob("metaround/**/*/")]
    is_path = re.compile(r"[\w./]+(\.pyi?|\.toml|\.yml|/)|(\.ci|docs|examples|tests)/[\w./-]+")
    outside = {"setcover", "streams", "networks", "graphs", "knapsack", "models", "fairness"}
    outside = {f"{name}/" for name in (*outside, "site")}  # Public data, and the built site.
    paths = {span for span in code_spans(page) if is_path.fullmatch(span)} - outside
    if page.name == "extending.md":  # The files that a reader is to make open its examples.
        paths -= set(re.findall(r"^# (\S+\.py)$", page.read_text(encoding="utf-8"), re.MULTILINE))
    missing = [path for path in paths if not any((folder / path).exists() for folder in folders)]
    assert missing == []


def test_every_page_is_in_the_readme_and_in_the_menu_of_the_site():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    menu = (ROOT / "mkdocs.yml").read_text(encoding="utf-8")
    names = [page.name for page in ROOT.glob("docs/*.md")]
    assert [name for name in names if f"(docs/{name})" not in readme] == []
    assert [name for name in names if f" {name}\n" not in menu] == []
