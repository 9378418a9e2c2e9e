"""`start`, `next` and `update`."""

import json
import os
import shutil
import subprocess
import sys
from itertools import groupby
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from click.testing import CliRunner

import metaround as mr
from metaround.cli import main

SETS = "set,item\na,x\na,z\nb,x\nb,y\nc,y\nc,z\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    Path("sets.csv").write_text(SETS)


def run(line, losses=None, fails=None):
    if losses is not None:
        Path("day.csv").write_text(losses)
    result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
    assert result.exit_code == (fails is not None), result.stderr
    assert fails is None or fails in result.stderr
    return json.loads(result.stdout) if "--json" in line else result.stdout


def test_days_one_by_one_equal_an_unbroken_run():
    losses = np.random.default_rng(0).integers(2, size=(10, 3))
    rows = [f"2024-01-{t + 1:02},{c},{b},{a}\n" for t, (a, b, c) in enumerate(losses)]
    problem = mr.read("sets.csv")
    unbroken = mr.backtest(problem, losses, oracle="lp-rounding", seed=3).decisions.toarray()
    run(
        "start sets.csv s.json --history day.csv --oracle lp-rounding --seed 3",
        "date,c,b,a\n" + "".join(rows[:3]),
    )
    for t in range(3, 10):
        assert run("next s.json") == run("next s.json")
        assert run("next s.json --json")["decision"] == problem.chosen(unbroken[t])
        assert run("update s.json day.csv --json", "date,c,b,a\n" + rows[t])["rounds"] == t + 1


@pytest.mark.parametrize(
    ("line", "losses", "words"),
    [
        ("start sets.csv s.json", None, "already exists"),
        (
            "update s.json day.csv",
            "date,a,b,c\n2024-01-20,1,1,1\n2024-01-31,1,1,1\n",
            "line 3: The learner has already seen",
        ),
        ("update s.json day.csv --date 31.01.2024", "a,b,c\n1,1,1\n", "seen the date 2024-01-31"),
        ("update s.json day.csv --date 2024-02-01", "a,b,c\n1,1,1\n1,1,1\n", "one row"),
        ("update s.json day.csv --date 2024-02-01", "date,a,b,c\n2024-02-02,1,1,1\n", "one row"),
        ("update s.json day.csv", "a,b,c\n1,1,1\n1,NaN,1\n", "'b'"),
        ("update s.json day.csv", "a,b\n1,1\n", "'c'"),
        ("update s.json day.csv", "a,b,c,d\n1,1,1,1\n", "'d'"),
        ("update s.json day.csv", "a,b,c\n1,1,1\n1,-1,1\n", "line 3: The loss is -1.0 at 'b'"),
        ("update sets.csv day.csv", None, "not a learner state"),
    ],
)
def test_a_refusal_leaves_the_state_as_it_was(line, losses, words):
    run("start sets.csv s.json --history day.csv", "date,a,b,c\n2024-01-31,1,2,3\n")
    before = Path("s.json").read_bytes()
    run(line, losses, fails=words)
    assert Path("s.json").read_bytes() == before


def test_a_numbered_round_counts_once():
    run("start sets.csv s.json --history day.csv", "round,a,b,c\n1,1,2,3\n2,1,2,3\n")
    run("update s.json day.csv", "Round no.,a,b,c\n3,1,1,1\n2,5,5,5\n", "seen the round 2")
    run("update s.json day.csv --again", "date,round,a,b,c\n2024-01-31,1,1,1,1\n", "the round 1")
    run("update s.json day.csv --round 2", "a,b,c\n1,1,1\n", "seen the round 2")
    run("update s.json day.csv --round 4", "round,a,b,c\n3,1,1,1\n", "no other number")
    assert run("update s.json day.csv --json")["rounds"] == 3


def test_the_same_undated_rows_are_taken_twice_in_a_row_only_when_asked():
    run("start sets.csv s.json --history day.csv", "a,b,c\n1,2,3\n")
    run("update s.json day.csv", "C;B;A\n3,0;2;1\n", fails="--again")
    run("update s.json day.csv --again")
    run("update s.json day.csv", fails="--again")
    run("update s.json day.csv", "week,a,b,c\n7,1,2,3\n")
    run("update s.json day.csv", fails="--again")
    run("update s.json day.csv", "week,a,b,c\n8,1,2,3\n")
    assert run("update s.json day.csv --json", "a,b,c\n1,2,3\n")["rounds"] == 5


def test_columns_are_ignored_as_at_the_start_or_as_asked():
    run("start sets.csv s.json --history day.csv --ignore rain", "a,b,c,rain\n1,1,1,4\n")
    run("update s.json day.csv", "a,b,c,rain\n2,2,2,4\n")
    run("update s.json day.csv", "a,b,c,wind\n3,3,3,4\n", fails="'wind'")
    run("update s.json day.csv --ignore wind --ignore snow", fails="no column is called 'snow'")
    assert run("update s.json day.csv --ignore wind --json")["cost"] >= 12
    assert run("backtest sets.csv day.csv --ignore wind --json")["best_cost"] == 6


@pytest.mark.skipif(not Path("/dev/fd").exists(), reason="needs pipes with a path")
def test_losses_may_be_piped_in_but_not_the_problem():
    def piped(line, text, fails=None):
        out, into = os.pipe()
        os.write(into, text.encode())
        os.close(into)
        with os.fdopen(out):
            return run(line.format(f"/dev/fd/{out}"), fails=fails)

    piped("start {} s.json", SETS, fails="only once")
    piped("start sets.csv s.json --learner bandit --history {}", "a,b,c\n0,0,0\n")
    assert piped("update s.json {} --json", "total\n2.5\n")["cost"] == 2.5
    assert piped("backtest sets.csv {} --json", "a,b,c\n1,2,3\n")["best_cost"] == 3


def test_a_state_of_version_1_goes_on_with_a_table_that_is_now_refused():
    Path("roads.csv").write_text("from,to,open\na,b,yes\nb,c,yes\na,c,no\n")
    shutil.copy(Path(__file__).parent / "fixtures" / "learner-v1-roads.json", "s.json")
    run("start roads.csv new.json --source a --target c", fails="--ignore 'open'")
    for day in (1, 2):  # The first update makes it version 2.
        result = run("update s.json day.csv --json", f"round,a-b,b-c,a-c\n{day},1,1,5\n")
        assert (result["rounds"], result["decision"]) == (day, {"a-b": 1, "b-c": 1})


def test_one_workbook_may_hold_the_problem_and_the_losses():
    book = openpyxl.Workbook()
    days, sets = book.active, book.create_sheet("Sets")
    for line in SETS.split():
        sets.append(line.split(","))
    for row in (["round", "a", "b", "c"], [1, 1, 2, 3]):
        days.append(row)
    book.save("all.xlsx")
    run("start all.xlsx s.json --history all.xlsx")
    days["A2"] = 2
    book.save("all.xlsx")
    assert run("update s.json all.xlsx --json")["rounds"] == 2


def test_the_problem_may_move_but_not_change(tmp_path, monkeypatch):
    decision = run("start sets.csv s.json --json")["decision"]
    monkeypatch.chdir(tmp_path)
    Path("here").rename("there")
    assert run("next there/s.json --json")["decision"] == decision
    Path("there/sets.csv").rename("moved.csv")
    run("next there/s.json", fails="--problem")
    run("update there/s.json day.csv --problem moved.csv", "a,b,c\n1,2,3\n")
    assert run("next there/s.json --csv").startswith("name,value")
    Path("moved.csv").write_text(SETS + "a,y\n")
    run("next there/s.json", fails="another problem")


def test_the_files_of_reading_options_move_with_the_state(tmp_path, monkeypatch):
    Path("pairs.csv").write_text("person,place\nann,x\nbob,x\nbob,y\n")
    Path("room.csv").write_text("place,capacity\nx,2\ny,1\n")
    decision = run("start pairs.csv s.json --capacities room.csv --json")["decision"]
    monkeypatch.chdir(tmp_path)
    Path("here").rename("there")
    assert run("next there/s.json --json")["decision"] == decision


def test_bandits_are_told_only_what_was_seen():
    chosen = run("start sets.csv semi.json --learner semi-bandit --json")["decision"]
    run("update semi.json day.csv", f"{min(chosen)}\n2\n", fails="missing")
    seen = ",".join(chosen) + "\n" + ",".join("2" * len(chosen))
    assert run("update semi.json day.csv --json", seen)["cost"] == 2 * len(chosen)
    run("start sets.csv full.json --learner bandit")
    assert run("update full.json day.csv --json", "date,total\n2024-01-31,2.5\n")["cost"] == 2.5
    run("update full.json day.csv", "total\n2\n3\n", fails="has not shown")
    run("start sets.csv x.json --learner bandit --history day.csv", "total\n2\n", "has not shown")


def test_updates_at_once_are_all_kept():
    run("start sets.csv s.json --learner leader", "a,b,c\n1,1,1\n")
    line = [sys.executable, "-m", "metaround", "update", "s.json", "day.csv", "--date"]
    processes = [subprocess.Popen([*line, f"2024-01-0{day}"]) for day in (1, 2, 3)]
    assert [process.wait(200) for process in processes] == [0, 0, 0]
    assert run("next s.json --json")["rounds"] == 3


KILLED_AT_EACH_STEP = """
import os, shutil, sys
from itertools import count
from metaround.cli import main
from metaround.online.saving import read_state

def die_after(steps):
    left = iter(range(steps))
    def trace(frame, event, argument):
        if frame.f_code.co_filename.endswith(("storage.py", "update.py")):
            next(left, None) is None and os._exit(9)
            return trace
    return trace

for steps in count(0, 2):
    shutil.copy("before.json", "s.json")
    if not os.fork():
        sys.stdout = open(os.devnull, "w")
        sys.settrace(die_after(steps))
        try:
            main(["update", "s.json", "day.csv"])
        except SystemExit as end:
            os._exit(end.code)
    status = os.waitstatus_to_exitcode(os.wait()[1])
    print(status, read_state("s.json").rounds, flush=True)
    if status != 9:
        break
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_process_killed_at_any_step_leaves_the_old_state_or_the_new_and_no_lock():
    run("start sets.csv before.json --learner leader", "a,b,c\n1,1,1\n")
    warm = "import metaround as mr; mr.backtest(mr.read('sets.csv'), 'day.csv', 'leader')"
    line = [sys.executable, "-c", warm + KILLED_AT_EACH_STEP]
    outcomes = subprocess.run(line, capture_output=True, text=True, timeout=200).stdout
    assert [outcome for outcome, _ in groupby(outcomes.splitlines())] == ["9 0", "9 1", "0 1"]
    assert not list(Path().glob(".metaround-*"))
