"""A round counts once, and one that fails leaves no trace."""

import datetime
import sys
from functools import partial
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest

import metaround as mr
from metaround import storage
from metaround.online.learners.discounted import Discounted
from metaround.online.saving import read_state
from tests.test_released_learners import CASES, FOLDER, PROBLEMS, loss

JUNE_FIRST = [
    *("2026-06-01", "1 June 2026", "20260601", 20260601, "2026-06-01 00:00", "2026-06-01T00:00Z"),
    *("2026-06-01T00:00:00-07:00", datetime.date(2026, 6, 1), datetime.datetime(2026, 6, 1)),
    *(pd.Timestamp("2026-06-01"), pd.Timestamp("2026-06-01", tz="Asia/Tokyo")),
    *(np.datetime64("2026-06-01", unit) for unit in ("D", "h", "ns")),
    *(pd.Period("2026-06-01"), datetime.datetime(2026, 6, 1, tzinfo=ZoneInfo("Europe/Berlin"))),
]


@pytest.fixture
def learner():
    return mr.learner(mr.Experts(["a", "b"]), "leader")


def reloaded(learner, path):
    learner.save(path)
    return mr.Learner.load(path, learner.problem)


@pytest.mark.parametrize("first", JUNE_FIRST, ids=str)
def test_a_day_counts_once_in_any_spelling(first, learner, tmp_path):
    learner.update([1, 2], date=first)
    for one in (learner, reloaded(learner, tmp_path / "state")):
        for again in JUNE_FIRST:
            with pytest.raises(mr.MetaroundError, match="already seen the date 2026-06-01"):
                one.update([1, 2], date=again)
        one.update([1, 2], date="2026-05-31")
        one.update([1, 2], date="2026-06-02")
        assert one.rounds == 3


def test_hours_are_moments_across_a_change_of_the_clocks(learner):
    hours = pd.date_range("2026-10-24 22:00", periods=30, freq="h", tz="Europe/Berlin")
    for hour in hours:
        learner.update([1, 2], date=hour)
    for spelled in (*hours.tz_convert("America/Lima"), *hours.tz_localize(None)):
        with pytest.raises(mr.MetaroundError, match="already seen"):
            learner.update([1, 2], date=spelled)
    assert (learner.rounds, learner.seen.last_date) == (30, hours[-1].isoformat())


def test_a_state_of_version_1_knows_its_dates_and_is_saved_as_version_2(tmp_path):
    file, path = read_state(FOLDER / "leader.json"), tmp_path / "state"
    file.dates = ["2026-06-01T00:00:00+00:00", "2026-06-01T22:00:00+00:00"]  # As it kept zones.
    file.checksum = file.expected_checksum()
    storage.save(path, file)
    learner = mr.Learner.load(path, PROBLEMS["cover"]())
    for date in ("2026-06-01", pd.Timestamp("2026-06-02", tz="Europe/Berlin")):
        with pytest.raises(mr.MetaroundError, match="already seen"):
            learner.update(np.ones(5), date=date)
    learner.update(np.ones(5), round=1)
    learner.save(path)
    saved = read_state(path)
    assert (file.version, saved.version, saved.numbers, saved.dates) == (1, 2, [1], file.dates)


def test_a_round_number_counts_once(learner, tmp_path):
    learner.update([1, 2], round=7)
    learner.update([1, 2], "2026-06-01", 0)
    learner = reloaded(learner, tmp_path / "state")
    for number in (7, 7.0, "7", np.int64(7), 0):
        with pytest.raises(mr.MetaroundError, match="already seen the round"):
            learner.update([1, 2], date="2026-06-02", round=number)
    for number in (7.5, "seven", np.nan, 10**30):
        with pytest.raises(mr.MetaroundError, match="whole number"):
            learner.update([1, 2], round=number)
    learner.update([1, 2], date="2026-06-02")
    learner.update([1, 2])
    learner.update([1, 2])
    assert learner.rounds == 5


def test_a_row_may_carry_its_own_date_or_number(learner):
    frame = pd.DataFrame({"Date": pd.date_range("2026-06-01", periods=3), " B": 1, "A": 2})
    rows = [frame.iloc[0], frame.iloc[[1]], frame.set_index("Date").iloc[[2]]]
    for row in (*rows, {"round": 4, "a": 2, "b": 1}):
        learner.update(row)
        with pytest.raises(mr.MetaroundError, match="already seen"):
            learner.update(row)
    assert learner.state()["memory"].tolist() == [8, 4]


def test_a_date_given_both_ways_must_be_the_same(learner):
    with pytest.raises(mr.MetaroundError, match="but date= is 2026-06-02"):
        learner.update({"date": "2026-06-01", "a": 1, "b": 2}, date="2026-06-02")
    with pytest.raises(mr.MetaroundError, match="but round= is 2"):
        learner.update({"round": 1, "a": 1, "b": 2}, round=2)
    frame = pd.DataFrame({"a": [1], "b": [2]}, pd.to_datetime(["2026-06-01"]))
    learner.update(frame, date="1 June 2026")
    learner.update({"round": "3", "a": 1, "b": 2}, round=3)
    assert (learner.rounds, learner.dates) == (2, ["2026-06-01"])


def test_a_further_level_of_an_index_may_split_a_day():
    days = pd.to_datetime(["2026-06-02", "2026-06-01"])
    frame = pd.DataFrame({"a": [3, 4, 1, 2]}, pd.MultiIndex.from_product([days, ["am", "pm"]]))
    assert mr.backtest(mr.Experts(["a"]), frame, "leader").costs.tolist() == [1, 2, 3, 4]


def interrupted(step, lines):
    """Run `step` with a Ctrl-C after so many lines of the learners' code. Return if it came."""
    left = iter(range(lines))

    def trace(frame, event, _):
        if not {"online", "rounding"} & set(Path(frame.f_code.co_filename).parts[-3:]):
            return None
        if event == "line" and next(left, None) is None:
            raise KeyboardInterrupt
        return trace

    previous = sys.gettrace()
    sys.settrace(trace)
    try:
        step()
    except KeyboardInterrupt:
        return True
    finally:
        sys.settrace(previous)
    return False


def as_lists(learner):
    arrays = {key: value.tolist() for key, value in learner.state().items()}
    return arrays, learner.dates, list(learner.seen.numbers), learner.oracle_calls


@pytest.mark.parametrize("case", CASES)
def test_ctrl_c_anywhere_in_a_round_changes_nothing(case):
    kind, spec = CASES[case]
    problem = PROBLEMS[kind]()
    troubled, calm = mr.learner(problem, spec), mr.learner(problem, spec)
    for t in range(4):

        def update(learner=troubled, t=t):
            learner.update(loss(problem, 2 * t), date=f"2026-06-0{t + 1}", round=t)

        for step in (troubled.predict, update)[t % 2 :]:
            before, lines = as_lists(troubled), t
            while interrupted(step, lines):
                assert as_lists(troubled) == before, lines
                lines += 3 + lines // 10
        update(calm)
        assert as_lists(troubled) == as_lists(calm)


def noisy(loss, rng):
    return np.arange(3) == (loss + 1e-9 * rng.random(3)).argmin()


MORE_CASES = {
    "coins": ("experts", "fll:perturbation=l1-exponential"),
    "pointwise": ("pointwise", "frl"),
}


@pytest.mark.parametrize("case", CASES | MORE_CASES)
def test_a_failure_at_the_very_end_of_any_step_changes_nothing(case, monkeypatch):
    kind, spec = (CASES | MORE_CASES)[case]
    oracle = mr.Oracle(lambda loss: np.arange(3) == loss.argmin(), 1, 1, True, pointwise=noisy)
    problem = mr.Problem(oracle, n=3) if kind == "pointwise" else PROBLEMS[kind]()
    learner = mr.learner(problem, spec)

    def fails_after(method, step):
        before, real = as_lists(learner), getattr(type(learner.algorithm), method)

        def failing(*arguments):
            real(*arguments)
            raise MemoryError

        with monkeypatch.context() as patch, pytest.raises(MemoryError):
            patch.setattr(type(learner.algorithm), method, failing)
            step()
        assert as_lists(learner) == before

    for t in range(20):
        update = partial(learner.update, loss(problem, t))
        fails_after("end_round", update)
        fails_after("decide", learner.predict)
        learner.predict()
        fails_after("end_round", update)
        update()


def test_an_oracle_that_is_down_costs_no_round(triangle):
    failures = []

    def oracle(losses):
        if failures:
            raise failures.pop()
        return np.arange(3) != losses.argmax()

    learner = mr.learner(mr.Problem(mr.Oracle(oracle, 1.5), triangle.relaxation), "kkl")
    learner.predict()
    before = as_lists(learner)
    failures.append(ConnectionError())
    with pytest.raises(ConnectionError):
        learner.update([1, 2, 3], date="2026-06-01")
    assert as_lists(learner) == before


def test_a_subclass_that_fails_half_way_is_taken_back_too():
    class Fragile(Discounted):
        def learn(self, loss):
            self.total = self.total + loss * self.rng.random()
            raise ArithmeticError

    learner = mr.Learner(Fragile(mr.Experts(2).oracle(), 0))
    before = as_lists(learner)
    with pytest.raises(ArithmeticError):
        learner.update([1, 2], round=1)
    assert as_lists(learner) == before
