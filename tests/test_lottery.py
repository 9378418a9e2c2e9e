"""Draws, saved files, tickets, schedules, verification and display."""

import hashlib
import json
import os
import pickle
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure

import metaround as mr
from metaround.cli import main
from metaround.lottery.draws import drawn_row, interval_ends

COVER, FAIR = (Path(__file__).parent / f"fixtures/lottery-v1-{k}.json" for k in ("cover", "fair"))
SETS = {"north": "ab", "south": "bc", "west": "ac"}


def invoke(*words):
    return CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


@pytest.fixture(scope="module")
def seats():
    x = np.random.default_rng(0).dirichlet(np.ones(6), 15)
    return mr.metaround(x, mr.Assignment(15, 6, capacity=15))


@given(st.lists(st.floats(0, 1), min_size=1).filter(any), st.text(min_size=1), st.integers(0, 9))
def test_draw_follows_the_published_rule(weights, seed, number):
    digest = hashlib.shake_256(f"metaround/1/{number}/{seed}".encode()).hexdigest(16)
    shares = list(map(Fraction, weights))
    point = sum(shares) * Fraction(int(digest, 16), 2**128)
    row = drawn_row(interval_ends(np.array(weights)), seed, number)
    assert sum(shares[:row]) <= point < sum(shares[: row + 1])


def test_version_1_files_keep_their_meaning():
    cover, fair = mr.Lottery.load(COVER), mr.Lottery.load(FAIR)
    assert cover.beta == pytest.approx(1.25)
    assert [cover.draw_row(seed) for seed in range(12)] == [0, 2, 0, 0, 0, 1, 0, 2, 1, 1, 1, 2]
    assert fair.chances == pytest.approx({"ann": 2 / 3, "bob": 2 / 3, "cat": 2 / 3, "dev": 0})
    assert fair.unreachable == ["dev"]
    assert fair.sha256 == hashlib.sha256(FAIR.read_bytes()).hexdigest()


def test_draws_have_the_weights_frequencies():
    lottery = mr.Lottery.load(COVER)
    counts = np.bincount([lottery.draw_row("seed", k) for k in range(20_000)])
    assert counts / 20_000 == pytest.approx(lottery.weights, abs=0.015)
    assert lottery.draw(7) == lottery.draw("7") == lottery.draw(np.int64(7))


@pytest.mark.parametrize("seed", [None, 0.5, True, "", b"x", "\ud800"])
def test_bad_seed(seed):
    with pytest.raises(mr.MetaroundError, match="seed"):
        mr.Lottery.load(COVER).draw(seed)


HALVES = np.full((2, 2), 0.5)


@pytest.mark.parametrize(
    "x",
    [
        HALVES,
        HALVES.ravel(),
        pd.DataFrame(HALVES, ["a", "b"], [7, "007"]),
        pd.DataFrame(HALVES, ["a", "b"], [7, "007"]).stack().to_dict(),
    ],
)
def test_saved_lottery_is_the_same(x, tmp_path):
    problem = mr.Assignment(["a", "b"], [7, "007"])
    lottery = mr.metaround(x, problem)
    digest = lottery.save(tmp_path / "l.json")
    assert (
        digest == lottery.sha256 == hashlib.sha256((tmp_path / "l.json").read_bytes()).hexdigest()
    )
    for copy in (mr.Lottery.load(tmp_path / "l.json"), pickle.loads(pickle.dumps(lottery))):
        assert type(copy.draw(3)) is type(x)
        assert np.shape(copy.mean) == np.shape(x)
        assert problem.chosen(copy.draw(3)) == problem.chosen(lottery.draw(3))
        assert copy.save(tmp_path / "again.json") == digest


@pytest.mark.parametrize(
    ("source", "change", "cause"),
    [
        (COVER, {"beta": 1.1}, "states beta = 1.1"),
        (COVER, {"weights": [0.5, 0.5, 0.5]}, "add up to 1.5"),
        (COVER, {"weights": [1.5, -0.5, 0]}, "weights"),
        (COVER, {"weights": [1]}, "1 weights for 3"),
        (COVER, {"solutions": [{"index": [0]}] * 2 + [{"index": [3]}]}, "Solution 3"),
        (COVER, {"solutions": [{"index": [1, 1]}] * 3}, "Solution 1"),
        (COVER, {"x": {"index": [0], "value": []}}, "one value for each"),
        (COVER, {"x": {"index": [0], "value": [-1]}}, "negative"),
        (COVER, {"version": 3}, "Upgrade"),
        (COVER, {"coordinates": {"shape": [9999] * 9, "names": None, "unordered": False}}, "limit"),
        (FAIR, {"x": {"index": [0]}, "beta": None}, "claims to be exact"),
    ],
)
def test_damaged_file_is_refused(source, change, cause, tmp_path):
    (tmp_path / "l.json").write_text(json.dumps(json.loads(source.read_text()) | change))
    with pytest.raises(mr.MetaroundError, match=cause):
        mr.Lottery.load(tmp_path / "l.json")


@pytest.mark.parametrize("m", [1, 7, 100, 5000])
def test_tickets_state_their_deviation(seats, m):
    tickets = seats.tickets(m)
    assert len(tickets) == m
    assert np.abs(np.mean(list(tickets), axis=0) - seats.mean).max() == pytest.approx(
        tickets.deviation
    )
    assert tickets.deviation <= 2.5 / m


@pytest.mark.parametrize("days", [1, 10, 1000])
def test_schedule_stays_near_the_mean(seats, days):
    rota = seats.schedule(days)
    behind = np.cumsum(np.array(list(rota)) - seats.mean, axis=0)
    assert len(rota) == days
    assert np.abs(behind).max() == pytest.approx(rota.deviation)
    assert rota.deviation <= 5  # Independent draws stray by about 30 in 1,000 days.


def test_a_schedule_can_be_sliced():
    rota = mr.Lottery.load(FAIR).schedule(5)
    assert np.array_equal(rota[1:-1], [rota[1], rota[2], rota[3]])


@pytest.mark.skipif(not Path("/dev/fd").is_dir(), reason="pipes have no path here")
def test_the_hash_of_a_lottery_from_a_pipe():
    out, into = os.pipe()
    os.write(into, FAIR.read_bytes())
    os.close(into)
    with os.fdopen(out) as pipe:
        lottery = mr.Lottery.load(f"/dev/fd/{pipe.fileno()}")
    assert lottery.sha256 == hashlib.sha256(FAIR.read_bytes()).hexdigest()


def test_equal_weights_give_exact_tickets():
    assert mr.Lottery.load(FAIR).tickets(300).deviation < 1e-9


@pytest.mark.parametrize("count", [0, 2.5, "3", 10**9])
def test_bad_count(seats, count):
    for spread in (seats.tickets, seats.schedule):
        with pytest.raises(mr.MetaroundError):
            spread(count)


def test_verify_finds_what_is_wrong():
    lottery = mr.Lottery.load(COVER)
    assert len(lottery.verify(mr.SetCover(dict(reversed(SETS.items()))))) == 3
    with pytest.raises(mr.MetaroundError, match=r"Solution \d does not solve.*'d'"):
        lottery.verify(mr.SetCover({**SETS, "west": "acd"}))
    with pytest.raises(mr.MetaroundError, match="cannot test"):
        lottery.verify(mr.Problem(np.ones_like, n=3))
    with pytest.raises(mr.MetaroundError, match="weights"):
        replace(lottery, weights=lottery.weights * 2).verify()


def test_display_keeps_names_as_text():
    lottery = mr.fair(mr.Quotas(["<b>", "$\\x$", "c"], 1))
    assert "lowest chance 0.3333" in repr(lottery)
    assert "&lt;b&gt;" in lottery._repr_html_()
    assert sorted(lottery.to_frame()["chosen"]) == [["$\\x$"], ["<b>"], ["c"]]
    for kind in ("chances", "mean", "weights"):
        ax = Figure().subplots()
        assert lottery.plot(ax, kind=kind) is ax
        ax.figure.draw_without_rendering()
    assert [bar.get_height() for bar in ax.patches] == pytest.approx([1 / 3] * 3)


def test_draw_command():
    lottery = mr.Lottery.load(COVER)
    assert lottery.sha256 in invoke("draw", COVER, "--seed", "x").stdout
    drawn = json.loads(invoke("draw", COVER, "--seed", "x", "--json").stdout)
    assert drawn["solution"] == lottery.chosen(lottery.draw_row("x"))
    assert len(invoke("draw", COVER, "--tickets", 5, "--csv").stdout.splitlines()) == 11
    assert "day 4: " in invoke("draw", FAIR, "--schedule", 4).stdout
    assert "--seed" in invoke("draw", COVER).stderr


def test_verify_command(tmp_path):
    table = tmp_path / "sets.csv"
    table.write_text("set,item\n" + "".join(f"{s},{i}\n" for s in SETS for i in SETS[s]))
    digest = mr.Lottery.load(COVER).sha256
    assert "Every solution solves" in invoke("verify", COVER, table, "--sha256", digest).stdout
    assert "Not checked" in invoke("verify", COVER).stdout
    said = invoke("verify", FAIR).stdout
    assert "all but the 1 listed" in said and "Not checked: That no solution could include" in said
    assert invoke("verify", COVER, "--sha256", "0" * 64).exit_code == 1
    table.write_text(table.read_text() + "west,d\n")
    assert "does not solve" in invoke("verify", COVER, table).stderr


def test_the_hash_is_that_of_the_bytes_that_were_loaded(tmp_path):
    path = tmp_path / "indented.json"
    path.write_text(json.dumps(json.loads(COVER.read_text()), indent=2))
    assert mr.Lottery.load(path).sha256 == hashlib.sha256(path.read_bytes()).hexdigest()


def test_a_beta_that_flatters_by_a_millionth_is_refused(tmp_path):
    saved, path = json.loads(COVER.read_text()), tmp_path / "flattering.json"
    path.write_text(json.dumps({**saved, "beta": saved["beta"] * (1 - 1e-6)}))
    with pytest.raises(mr.MetaroundError, match="It states beta"):
        mr.Lottery.load(path)


def test_verify_notices_a_millionth_of_missing_weight():
    lottery = mr.Lottery.load(COVER)
    with pytest.raises(mr.MetaroundError, match="add up to 1"):
        replace(lottery, weights=lottery.weights * (1 - 1e-6)).verify()
