"""The command's core, `demo` and `round`."""

import hashlib
import json
import logging
import re
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path

import pytest
from click.testing import CliRunner

import metaround as mr
from metaround.cli import _output, main
from metaround.cli import round as round_module
from metaround.clock import OutOfTimeError, time_left

TRIANGLE = "3 3\n1 1 1\n2\n1 2\n2\n2 3\n2\n1 3\n"


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("t.txt").write_text(TRIANGLE)


def run(*words):
    return CliRunner().invoke(main, words, catch_exceptions=False)


def test_help_loads_nothing_heavy():
    code = (
        "import sys, atexit; from metaround.cli import main;"
        "atexit.register(lambda: print(*sys.modules, file=sys.stderr)); main(['--help'])"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "round" in done.stdout
    assert not {"numpy", "numba", "cvxpy", "pandas", "rich"} & set(done.stderr.split())


def test_demo():
    shown = run("demo").stdout
    assert "2.5 depots" in shown
    assert "beta = 1.2:" in shown  # Three of five depots, spread evenly, against a half each.
    leader, learner = re.findall(r"(?:so far|a lottery) +([\d,]+) ", shown)
    assert int(learner.replace(",", "")) < 0.9 * int(leader.replace(",", ""))


def test_round_the_optimum():
    result = json.loads(run("round", "t.txt", "--json", "--out", "l.json").stdout)
    assert result["beta"] == pytest.approx(4 / 3, abs=0.01)
    assert (result["x_cost"], result["mean_cost"]) == pytest.approx((1.5, 2))
    assert result["sha256"] == hashlib.sha256(Path("l.json").read_bytes()).hexdigest()
    assert mr.Lottery.load("l.json").beta == result["beta"]


def test_round_a_point():
    Path("x.csv").write_text("Set;X\n3;1\n1;1,0\n")
    assert run("round", "t.txt", "--point", "x.csv", "--csv").stdout.split() == [
        "name,x,mean",
        "1,1.0,1.0",
        "3,1.0,1.0",
    ]


def test_exact_mode_finds_an_oracle_that_suits_it():
    Path("x.csv").write_text("0.75,0.75,0.5")
    result = json.loads(
        run("round", "t.txt", "--point", "x.csv", "--mode", "exact", "--json").stdout
    )
    assert result["mean"] == pytest.approx({"1": 0.75, "2": 0.75, "3": 0.5})


def test_target():
    result = json.loads(run("round", "t.txt", "--target-beta", "2", "--json").stdout)
    assert (result["stopped"], result["beta"]) == ("target", pytest.approx(2))


def test_interrupt_saves_the_best_so_far(monkeypatch):
    def update(note):
        if note.startswith("beta"):
            raise KeyboardInterrupt

    monkeypatch.setattr(round_module, "progress", lambda _: nullcontext(update))
    assert "interrupted" in run("round", "t.txt", "--out", "l.json").stdout
    assert mr.Lottery.load("l.json").stopped == "interrupted"


@pytest.mark.parametrize(
    ("words", "point", "cause"),
    [
        ("round absent.txt", "", "absent.txt"),
        ("round t.txt --point x.csv", "1,0.5\n2,nan\n3,1", "line 2"),
        ("round t.txt --point x.csv", "1,1\n2,-1\n3,1", "-1"),
        ("round t.txt --point x.csv", "0.5\n0.5", "3 coordinates"),
        ("round t.txt --point x.csv", "1,1", "outside the relaxation"),
        ("round t.txt --point x.csv", "name,x\n\x1b[2J,1", r"\x1b[2J"),
        ("round t.txt --oracle best", "", "greedy"),
        ("round t.txt --eps nan", "", "eps"),
        ("round t.txt --json --csv", "", "one of"),
        ("round t.txt --out ./t.txt", "", "is an input"),
        ("round t.txt --out no/l.json", "", "folder"),
        ("round t.txt --nonsense", "", "--help"),
        ("_output", "", "No such command"),
    ],
)
def test_bad_input_gets_one_line(words, point, cause):
    Path("x.csv").write_text(point)
    result = run(*words.split())
    assert result.exit_code != 0
    said = [line for line in result.stderr.splitlines() if not line.startswith("Read ")]
    assert (result.stdout, len(said)) == ("", 1)
    assert cause in result.stderr
    assert Path("t.txt").read_text() == TRIANGLE


@pytest.mark.parametrize(
    ("fault", "message"), [(MemoryError, "Out of memory"), (KeyboardInterrupt, "Interrupted")]
)
def test_notices_and_faults_go_to_standard_error(monkeypatch, fault, message):
    def read(*_, **__):
        logging.getLogger("metaround").info("Compiling.")
        raise fault

    monkeypatch.setattr(mr, "read", read)
    result = run("round", "t.txt")
    assert result.exit_code != 0
    assert result.stderr.startswith("Compiling.\n")
    assert message in result.stderr


def test_tables_line_up_and_keep_text_as_text(capsys):
    _output.print_table(["name", "x"], [("名前", 0.5), ("a\nb[red]", 1200), ("c", 1)], limit=2)
    assert capsys.readouterr().out.splitlines() == [
        "name           x",
        "名前         0.5",
        r"a\nb[red]  1,200",
        "... and 1 more",
    ]


@pytest.mark.parametrize("command", ["round", "fair", "compare"])
def test_the_time_limit_covers_reading(command, monkeypatch):
    left = []

    def read(*_, **__):
        left.append(time_left())
        raise OutOfTimeError

    monkeypatch.setattr("metaround.read", read)
    assert "time limit" in run(command, "t.txt", "--time-limit", "500").stderr
    assert 0 < left[0] <= 500


def test_the_remedy_for_too_few_places_is_an_option():
    Path("pairs.csv").write_text("person,place\nann,hall\nbob,hall\n")
    assert "--optional" in run("fair", "pairs.csv").stderr
    assert run("fair", "pairs.csv", "--optional").exit_code == 0
