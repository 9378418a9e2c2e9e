"""Every example in the README, in docs/ and in examples/ runs."""

import doctest
import re
import runpy
import shlex
import shutil
import sys
import types
from pathlib import Path

import pytest
from click.testing import CliRunner

from metaround.cli import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """Work in an empty folder that holds a copy of examples/."""
    if (ROOT / "examples").is_dir():
        shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "Agg")


def run_python(code, namespace, page, line):
    if not code.startswith(">>>"):
        exec(compile("\n" * line + code, str(page), "exec"), namespace)
        return
    test = doctest.DocTestParser().get_doctest(code, {}, page.name, str(page), line)
    test.globs = namespace
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    report = []
    assert not runner.run(test, out=report.append, clear_globs=False).failed, "".join(report)


def run_console(block):
    """Run each `$ metaround` line. It must succeed, unless the page shows it failing."""
    session = block.replace("\\\n", " ")
    for command, shown in re.findall(r"^\$ metaround\b(.*)\n?(Error:)?", session, re.MULTILINE):
        words, target = shlex.split(command, comments=True), None
        if words[-2:-1] == [">"]:
            *words, _, target = words
        result = CliRunner().invoke(main, words, catch_exceptions=False)
        assert (result.exit_code != 0) == bool(shown), f"metaround{command}\n{result.output}"
        if target:
            Path(target).write_bytes(result.stdout_bytes)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page_runs(page, scratch, monkeypatch):
    text = page.read_text(encoding="utf-8")
    module = types.ModuleType("page")  # Dataclasses and pickle look a class's module up.
    monkeypatch.setitem(sys.modules, module.__name__, module)
    for fence in FENCE.finditer(text):
        if fence[1] == "python":
            run_python(fence[2], vars(module), page, text.count("\n", 0, fence.start(2)))
        elif fence[1] == "console":
            run_console(fence[2])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", FENCE.sub("", page.read_text(encoding="utf-8")))
    targets = re.findall(r"\]\((?!\w+:)([^)#\s]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("name", sorted(path.name for path in ROOT.glob("examples/*.py")))
def test_example_runs(name, scratch, monkeypatch):
    script = str(Path("examples", name).resolve())
    monkeypatch.setattr(sys, "argv", [script])
    runpy.run_path(script, run_name="__main__")


def test_a_wrong_example_is_caught(scratch):
    with pytest.raises(AssertionError, match="Expected"):
        run_python(">>> 1 + 1\n3\n", {}, PAGES[0], 0)
    with pytest.raises(AssertionError, match="No such command"):
        run_console("$ metaround nonsense\n")
