"""What a save may replace, and what it leaves behind."""

import errno
import json
import os
import threading
from pathlib import Path

import pytest
from click.testing import CliRunner

import metaround as mr
from metaround.cli import main
from metaround.online.learners.discounted import Discounted

SETS = "set,item\na,x\na,z\nb,x\nb,y\nc,y\nc,z\n"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    """A file of each kind, by its content."""
    monkeypatch.chdir(tmp_path)
    Path("sets.csv").write_text(SETS)
    Path("days.csv").write_text("a,b,c\n1,2,3\n")
    Path("other.json").write_text('{"version": "1.2"}')
    Path("notes.png").write_bytes(b"\x00\x01 not a picture")
    new_learner().save("state.json")
    new_lottery().save("lottery.json")
    return contents()


def contents():
    return {path.name: path.read_bytes() for path in Path().iterdir() if path.suffix != ".lock"}


def new_learner():
    return mr.learner(mr.Experts(2), "leader")


def new_lottery():
    return mr.metaround([0.5, 0.5], mr.Experts(2), mode="exact")


def errors_of(line):
    result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
    return result.stderr if result.exit_code else ""


def test_no_save_replaces_a_file_of_another_kind(files):
    for name in files:
        for own, save in [
            ("state.json", new_learner().save),
            ("state.json", lambda path: new_learner().save(path, overwrite=True)),
            ("lottery.json", new_lottery().save),
        ]:
            if name == own:
                save(name)
                continue
            with pytest.raises(mr.MetaroundError, match="another kind"):
                save(name)
    assert contents() == files


@pytest.mark.parametrize(
    ("line", "own"),
    [
        ("round sets.csv --out", "lottery.json"),
        ("fair sets.csv --out", "lottery.json"),
        ("backtest sets.csv days.csv --out", None),
        ("start sets.csv", None),
    ],
)
def test_no_command_replaces_a_file_of_another_kind_even_through_a_link(line, own, files):
    for name in files.keys() - {own}:
        Path("link").symlink_to(name)
        assert errors_of(f"{line} {name}") and errors_of(f"{line} link")
        Path("link").unlink()
    assert contents() == files


def test_a_command_replaces_its_own_output_unless_it_is_an_input():
    line = "backtest sets.csv days.csv --learner last"
    for option in ("--out r.csv", "--plot p.png", "--plot p.svg", "--plot p.pdf"):
        assert errors_of(f"{line} {option}") == errors_of(f"{line} {option}") == ""
    assert "another kind" in errors_of(f"{line} --plot notes.png")
    assert "same file" in errors_of(f"{line} --plot q.png --out ./q.png")
    os.link("r.csv", "twin.csv")
    assert "is an input" in errors_of("backtest sets.csv r.csv --out twin.csv")


@pytest.mark.parametrize("name", ["state.json", "lottery.json"])
@pytest.mark.parametrize("harm", ["cut", "newer"])
def test_a_file_that_cannot_be_read_stays(name, harm):
    text = Path(name).read_text()
    harmed = text[:100] if harm == "cut" else json.dumps({**json.loads(text), "version": 99})
    Path(name).write_text(harmed)
    with pytest.raises(mr.MetaroundError, match="Choose another name"):
        (new_learner() if name == "state.json" else new_lottery()).save(name)
    assert Path(name).read_text() == harmed
    if name == "state.json":
        new_learner().save(name, overwrite=True)
        assert Path(name).read_text() == text


def test_an_empty_file_may_be_filled(files):
    Path("empty").touch()
    new_learner().save("empty")
    assert Path("empty").read_bytes() == files["state.json"]


def test_a_learner_that_could_not_be_loaded_is_not_saved():
    class Forgetful(Discounted):
        def learn(self, loss):
            self.total = 2 * loss

    oracle = mr.Experts(2).oracle()
    for algorithm in (Forgetful(oracle, 0), Discounted(oracle, 0, discount=0.5)):
        with pytest.raises(mr.MetaroundError, match="cannot be saved"):
            mr.Learner(algorithm).save("new.json")
    assert not Path("new.json").exists()


def test_without_hard_links_a_new_file_is_saved_and_an_old_one_stays(monkeypatch, files):
    def unsupported(*_, **__):
        raise OSError(errno.EOPNOTSUPP, "Operation not supported")

    monkeypatch.setattr(os, "link", unsupported)
    new_learner().save("new.json", overwrite=False)
    with pytest.raises(mr.MetaroundError, match="already exists"):
        new_learner().save("lottery.json", overwrite=False)
    assert contents() == {**files, "new.json": files["state.json"]}


def test_a_save_clears_the_drafts_of_dead_writers_only(monkeypatch, files):
    writing, go_on, sync = threading.Event(), threading.Event(), os.fsync

    def slow_in_the_writer(descriptor):
        if threading.current_thread() is writer:
            writing.set()
            go_on.wait(60)
        sync(descriptor)

    monkeypatch.setattr(os, "fsync", slow_in_the_writer)
    writer = threading.Thread(target=new_learner().save, args=["slow.json"])
    writer.start()
    assert writing.wait(60)
    for name in ("0123456789abcdef.tmp", "aaaaaaaaaaaaaaaa.lock", "mine.tmp"):
        Path(f".metaround-{name}").write_text("{")
    new_lottery().save("lottery.json")
    go_on.set()
    writer.join()
    assert Path("slow.json").read_bytes() == files["state.json"]
    assert [path.name for path in Path().glob(".metaround-*")] == [".metaround-mine.tmp"]
