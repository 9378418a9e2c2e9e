"""Every example in the README, in docs/ and in examples/ runs, and prints what is shown."""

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
MATCHING = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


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
    runner = doctest.DocTestRunner(optionflags=MATCHING)
    report = []
    assert not runner.run(test, out=report.append, clear_globs=False).failed, "".join(report)


def run_console(block):
    """Run each `$ metaround` line, and compare what it prints with the lines below it.

    Those are its standard output, and its `Error:` line if it fails. Notices are not shown.
    `...` stands for any text, such as a time or further lines.
    """
    before, *examples = re.split(r"^\$ ", block.replace("\\\n", " "), flags=re.MULTILINE)
    assert not before, f"A console example starts with `$ metaround`, not with {before!r}."
    for example in examples:
        command, _, shown = example.partition("\n")
        printed = run_command(command)
        report = f"$ {command}\nExpected:\n{shown}\nGot:\n{printed}"
        assert shown.strip() != "...", f"Show some of the output.\n{report}"
        assert doctest.OutputChecker().check_output(shown, printed, MATCHING), report
        assert ("Error:" in shown) == ("Error:" in printed), report


def run_command(command):
    program, *words = shlex.split(command, comments=True)
    assert program == "metaround", f"Only metaround runs in a console example: {command}"
    target = None
    if words[-2:-1] == [">"]:
        *words, _, target = words
    result = CliRunner().invoke(main, words, catch_exceptions=False)
    if result.exit_code != 0:
        return result.stdout + result.stderr[result.stderr.index("Error:") :]
    if target:
        Path(target).write_bytes(result.stdout_bytes)
        return ""
    return result.stdout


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


def test_the_pictures_are_those_that_the_tutorial_draws(scratch, tmp_path):
    runpy.run_path(str(ROOT / "docs/site/pictures.py"))["draw"](tmp_path)
    kept = {path.name for path in ROOT.glob("docs/pictures/*")}
    assert {path.name for path in tmp_path.glob("*.png")} == kept


def test_a_wrong_example_is_caught(scratch):
    with pytest.raises(AssertionError, match="Expected"):
        run_python(">>> 1 + 1\n3\n", {}, PAGES[0], 0)


@pytest.mark.parametrize(
    ("block", "complaint"),
    [
        ("$ metaround nonsense\n", "No such command"),
        ("$ metaround --version\n", "Expected"),
        ("$ metaround --version\n...\n", "Show some"),
        ("$ metaround --version\nmetaround, version none\n", "Expected"),
        ("$ metaround draw absent.json --seed 1\n... absent.json...\n", "Error:"),
        ("$ ls\n", "Only metaround"),
        ("metaround --version\n", "starts with"),
    ],
)
def test_a_wrong_console_example_is_caught(block, complaint, scratch):
    with pytest.raises(AssertionError, match=complaint):
        run_console(block)
