"""`verify` against a problem, and the wording of all that is printed about a lottery."""

import json
import re
import tracemalloc
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure

import metaround as mr
from metaround.cli import main
from metaround.lottery import listing
from metaround.lottery.bounds import at_least, at_most
from tests.exact_leximin import exact_leximin

RANKS = np.array([[3.0, 2, 1], [3, 1, 2], [1, 3, 2]])


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("sets.csv").write_text("set,item\nn,a\nn,b\ns,b\ns,c\nw,c\nw,a\n")
    return lambda words: CliRunner().invoke(main, words.split(), catch_exceptions=False)


def said(lines, words):
    return any(words in line for line in lines)


@pytest.mark.parametrize("seed", range(25))
def test_a_lottery_passes_for_a_larger_bag_only_if_its_claims_still_hold(seed):
    rng = np.random.default_rng(seed)
    weights, room = rng.integers(1, 12, 5), int(rng.integers(6, 12))
    lottery = mr.fair(mr.Knapsack(weights, room), "maximin")
    assert lottery.verify(mr.Knapsack(weights, room)).not_checked == []
    every = np.array([c for c in product((0, 1), repeat=5) if weights @ c <= room + 1])
    reachable, larger = every.any(axis=0), mr.Knapsack(weights, room + 1)
    if reachable.sum() > 5 - len(lottery.unreachable):
        with pytest.raises(mr.MetaroundError, match="as unreachable, but a solution"):
            lottery.verify(larger)
    elif exact_leximin(every[:, reachable]).min() > lottery.worst_chance + 1e-6:
        with pytest.raises(mr.MetaroundError, match="claims that no lottery has a higher"):
            lottery.verify(larger)
    else:
        assert said(lottery.verify(larger), "No lottery has a higher lowest chance")


@pytest.mark.parametrize("sense", ["min", "max"])
def test_shares_are_compared_by_name(sense):
    def problem(ranks, order):
        people = np.array(["ann", "bob", "cat"])[order].tolist()
        return mr.Assignment(people, list("xyz"), cost=ranks[order], sense=sense)

    lottery = mr.fair(problem(RANKS, [0, 1, 2]), shares="people")
    checks = lottery.verify(problem(RANKS, [2, 0, 1]))
    assert said(checks, "shares are the problem's own") and said(checks, "No lottery has a")
    assert checks.not_checked == ["That no lottery does better for the next worst off, and so on."]
    with pytest.raises(mr.MetaroundError, match=r"gives 'ann' a share of 3 in 'ann-x'.* is 1"):
        lottery.verify(problem(RANKS[:, ::-1], [0, 1, 2]))


def test_shares_that_only_the_lottery_has_are_not_vouched_for():
    problem, shares = mr.Quotas(list("abc"), 1), {"left": ["a", "b"], "right": ["c"]}
    lottery = mr.fair(problem, shares=shares)
    checks = lottery.verify(problem)
    assert said(checks.not_checked, "shares") and said(checks, "by the lottery's own shares")
    assert not said(lottery.verify(problem, shares=shares).not_checked, "shares")
    for other in ({"left": ["a"], "right": ["c"]}, {"left": ["a"]}, {"up": [], "right": ["c"]}):
        with pytest.raises(mr.MetaroundError, match="the given shares"):
            lottery.verify(problem, shares=other)


def test_a_pair_that_the_lottery_wrongly_takes_as_forbidden():
    lottery = mr.fair(mr.Assignment(3, forbidden=[(1, 1)]))
    with pytest.raises(mr.MetaroundError, match="'1-1' as unreachable"):
        lottery.verify(mr.Assignment(3))


def test_what_cannot_be_established_is_listed():
    bag = mr.Knapsack([2, 2, 2, 9], 3)
    lottery = mr.fair(bag, "maximin")
    late = lottery.verify(bag, time_limit=0)
    assert not said(late, "No lottery") and not said(late, "Every solution")
    assert said(late.not_checked, "lowest chance. The time limit passed")
    guess = mr.Problem(
        lambda gain: np.eye(4)[gain[:3].argmax()], n=4, sense="max", is_solution=bag.is_solution
    )
    assert [line[:16] for line in lottery.verify(guess).not_checked] == [
        "That no solution",
        "That no lottery ",
    ]


def test_an_unproven_lottery_is_not_called_the_fairest():
    problem = mr.Quotas(3, 1)
    lottery = mr.fair(problem, oracle=lambda loss: [1, 0, 0], burden=True)
    checks = lottery.verify(problem)
    assert said(checks, "is not: one has") and not said(checks, "No lottery")


def test_a_loaded_lottery_only_claims(run):
    lottery = mr.fair(mr.Knapsack({"a": 1, "b": 1, "c": 9}, 1))
    lottery.save("l.json")
    loaded = mr.Lottery.load("l.json")
    assert "No solution can include: c." in lottery._repr_html_()
    assert "the file claims" in repr(loaded)
    for text in (loaded._repr_html_(), run("verify l.json").stdout):
        assert "The file claims that no solution can include: c." in text
        assert "No lottery" not in text and "No solution" not in text


def test_verify_command_takes_shares_and_a_time_limit(run):
    Path("people.csv").write_text("name\nann\nbob\n")
    Path("s.csv").write_text("person,coordinate,share\nx,ann,1\ny,bob,3\n")
    run("fair people.csv --size 1 --shares s.csv --out l.json")
    verify = "verify l.json people.csv --size 1 --shares s.csv"
    assert "Checked: No lottery has a higher lowest share." in run(verify).stdout
    late = json.loads(run(f"{verify} --time-limit 0 --json").stdout)
    assert said(late["not_checked"], "time limit") and not said(late["checked"], "No lottery")
    Path("s.csv").write_text("person,coordinate,share\nx,ann,1\ny,bob,2\n")
    assert "gives 'y' a share of 3" in run(verify).stderr


@given(st.floats(-1e30, 1e30), st.integers(1, 6))
def test_bounds_round_the_safe_way(value, digits):
    low, high = float(at_least(value, digits)), float(at_most(value, digits))
    assert low - 1e-9 * abs(low) <= value <= high + 1e-9 * abs(high)
    assert high - low <= 1.01 * 10 ** (1 - digits) * abs(value) + 1e-320


def test_printed_bounds_hold(triangle):
    assert "at least 0.6666." in mr.fair(mr.Quotas(3, 2))._repr_html_()
    assert "above 0.3334." in mr.fair(mr.Quotas(3, 1), burden=True)._repr_html_()
    assert "<= 1.3334 * x" in repr(mr.metaround([0.5] * 3, triangle, eps=1e-6))


def test_slack_is_named_beside_every_beta(run, triangle):
    lottery = mr.metaround([0.5] * 3, triangle, slack=0.25)
    race = mr.compare([0.5] * 3, triangle, slack=0.25, methods=["lp"])
    legend = lottery.plot(Figure().subplots()).get_legend_handles_labels()[1]
    texts = [repr(lottery), repr(race), race._repr_html_(), lottery.verify()[1], *legend[:2]]
    assert all("slack 0.25" in text for text in texts)
    assert "slack" in race.plot(Figure().subplots()).get_ylabel()
    text = run("round sets.csv --slack 0.25 --out l.json").stdout
    assert "The cost of x is 1.5;" in text
    for line in (text + run("verify l.json").stdout).splitlines():
        assert "slack" in line or not re.search("beta|times that", line)
    assert json.loads(run("round sets.csv --slack 0.25 --json").stdout)["x_cost"] == 1.5
    for form in ("", "--csv", "--json"):
        assert "slack" in run(f"compare sets.csv --method lp --slack 0.25 {form}").stdout


def test_drawing_from_an_unfinished_lottery_says_so(run, caplog):
    exact = mr.metaround([0.5, 0.5], mr.Experts(2), mode="exact")
    cut = replace(exact, weights=np.array([0.75, 0.25]), stopped="time_limit")
    for use in (lambda of: of.draw(1), lambda of: of.tickets(4), lambda of: of.schedule(4)):
        caplog.clear()
        use(replace(exact))
        assert not caplog.text
        use(replace(cut))
        assert "not exact: its mean is up to 0.25 from x" in caplog.text
    cut.save("l.json")
    for how, form in product(("--seed a", "--tickets 4", "--schedule 4"), ("", "--csv", "--json")):
        assert run(f"draw l.json {how} {form}").output.count("unfinished") == 1


def test_a_printed_draw_keeps_pairs_apart(run):
    mr.fair(mr.Assignment({"a": ["b-c"], "a-b": ["c"]})).save("l.json")
    assert len(set(run("draw l.json --seed s").stdout.splitlines()[-2:])) == 2


def test_a_schedule_is_measured_a_stretch_at_a_time(monkeypatch):
    lottery = mr.fair(mr.Quotas(200, 67))
    monkeypatch.setattr(listing, "_AT_ONCE", 5000)
    tracemalloc.start()
    rota = lottery.schedule(3000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    behind = np.cumsum(rota.solutions.toarray() - lottery.mean, axis=0)
    assert rota.deviation == pytest.approx(np.abs(behind).max())
    assert peak < rota.solutions.data.nbytes
