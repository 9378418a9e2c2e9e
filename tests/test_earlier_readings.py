"""States that version 0.1 saved on files which it read in another way. Each has five rounds."""

import json
import shutil
from pathlib import Path

import cvxpy as cp
import numpy as np
import pytest
from click.testing import CliRunner

import metaround as mr
from metaround.cli import main
from metaround.online.saving import read_state

FILES = ["constant.lp", "range.mps", "heading.lp", "hyphen.lp", "sense.mps", "mknap2.txt"]


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).parent / "fixtures/files", tmp_path / "files"))


def state_of(file):
    return f"{Path(file).stem}-v1.json"


@pytest.mark.parametrize("file", FILES)
def test_the_state_opens_whole_and_says_how_it_goes_on(file, caplog):
    state = state_of(file)
    learner = mr.Learner.load(state, mr.read(file))
    for key, array in read_state(state).arrays.items():
        assert np.array_equal(learner.state()[key], array.unpacked()), key
    assert "goes on with" in caplog.text

    learner.update(np.ones(learner.problem.n))
    learner.save(state)
    assert mr.Learner.load(state, mr.read(file)).rounds == 6
    with pytest.raises(mr.MetaroundError, match="another problem"):
        mr.Learner.load(state_of(FILES[FILES.index(file) - 1]), mr.read(file))


@pytest.mark.parametrize("file", FILES)
def test_the_commands_go_on(file):
    state = state_of(file)
    labels = mr.Learner.load(state, mr.read(file)).problem.coordinates.labels
    Path("losses.csv").write_text(",".join(labels) + "\n" + ",".join("1" * len(labels)) + "\n")
    for words, rounds in ((["next", state], 5), (["update", state, "losses.csv"], 6)):
        result = CliRunner().invoke(main, [*words, "--json"])
        assert result.exit_code == 0, result.stderr
        assert json.loads(result.stdout)["rounds"] == rounds


@pytest.mark.parametrize("file", ["constant.lp", "range.mps"])
def test_losses_and_decisions_pass_between_the_readings(file):
    problem = mr.read(file)
    learner = mr.Learner.load(state_of(file), problem)
    for loss in ([9, 1], {"b": 1, "a": 9}) * 10:
        learner.update(loss)
    assert problem.chosen(learner.predict()) == {"b": 1}


def test_a_state_gains_the_solutions_that_it_lacked():
    problem = mr.read("heading.lp")
    learner = mr.Learner.load(state_of("heading.lp"), problem)
    for _ in range(30):
        assert problem.is_solution(learner.predict())
        learner.update({"gen": 0, "on": 0, "units": 3})
    assert problem.chosen(learner.predict())["units"] == 9


def test_a_state_on_a_model_with_a_huge_bound():
    x = cp.Variable(2, bounds=[0, 1e30])
    learner = mr.Learner.load("huge-bound-v1.json", mr.Model.from_cvxpy(x, [cp.sum(x) == 1]))
    assert learner.predict().tolist() == [1, 0]
