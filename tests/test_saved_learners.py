"""A learner's state file: what it resumes, and what it refuses."""

import json
from pathlib import Path

import cvxpy as cp
import numpy as np
import pytest

import metaround as mr
from metaround import storage
from metaround.online.saving import Array, read_state

FIXTURES = Path(__file__).parent / "fixtures"


def cheapest_two(loss):
    return np.isin(np.arange(len(loss)), np.argsort(loss)[:2]).astype(float)


def fixture_problem(name):
    if name == "auto":
        return mr.SetCover({"a": "xz", "b": "xy", "c": "yz"})
    return mr.Experts(["a", "b", "c"])


def fixture_loss(t):
    """The fixtures hold 20 of these, dated in January 2024, and the next decision."""
    return np.array([t % 3, t % 2, 1.25])


@pytest.mark.parametrize("name", ["auto", "fll", "kkl", "semi-bandit"])
def test_a_state_of_version_1_opens_and_goes_on(name, tmp_path):
    path, problem = FIXTURES / f"learner-v1-{name}.json", fixture_problem(name)
    learner = mr.Learner.load(path, problem)
    assert (read_state(path).version, learner.name, learner.rounds) == (1, name, 20)
    assert np.array_equal(learner.predict(), read_state(path).arrays["_decision"].unpacked())
    with pytest.raises(mr.MetaroundError, match="already seen"):
        learner.update(fixture_loss(20), date="2024-01-20")

    decisions = []
    for t in range(20, 60):
        decisions.append(learner.predict())
        learner.update(fixture_loss(t))
    assert all(map(problem.is_solution, decisions))
    if name != "auto":  # Its pool came from the engine, whose tuning is no part of the format.
        unbroken = mr.backtest(problem, map(fixture_loss, range(60)), name, seed=1)
        assert np.array_equal(decisions, unbroken.decisions[20:].toarray())
        assert learner.cost == unbroken.cost
    learner.save(tmp_path / "state")
    assert mr.Learner.load(tmp_path / "state", problem).rounds == 60


@pytest.mark.parametrize(
    ("name", "key", "value"),
    [
        ("leader", "cost", None),
        ("leader", "stranger", 1.0),
        ("leader", "rounds", -1),
        ("leader", "rounds", 1.5),
        ("leader", "memory", [1.0, np.nan, 1.0]),
        ("leader", "_decision", [1.0, 1.0]),
        ("metarounded:lazy=true", "_weights", np.ones(99)),
        ("metarounded:lazy=true", "_held", None),
        ("metarounded", "descent._multipliers", np.ones(99)),
        ("metarounded", "rounder._warm.keys", lambda keys: keys.view(np.float64)),
        ("kkl", "_index", np.int32([0, 99])),
        ("kkl", "radius", 0.0),
        ("kkl", "_shares", [0.5]),
        ("lazy-trees", "grid.step", 0.0),
        ("bandit", "_explored", 99),
        ("fll", "_vectors", np.ones((3, 3), np.int64)),
    ],
)
def test_arrays_that_do_not_fit_are_refused_under_a_right_checksum(
    name, key, value, tmp_path, triangle
):
    learner, path = mr.learner(triangle, name), tmp_path / "state"
    learner.predict()
    learner.save(path)
    file = read_state(path)
    if value is None:
        del file.arrays[key]
    elif callable(value):
        file.arrays[key] = Array.of(value(file.arrays[key].unpacked()))
    else:
        file.arrays[key] = Array.of(np.array(value))
    file.checksum = file.expected_checksum()
    storage.save(path, file)
    with pytest.raises(mr.MetaroundError, match="damaged learner state"):
        mr.Learner.load(path, triangle)


def test_a_tool_may_reformat_the_file(tmp_path, triangle):
    path = tmp_path / "state"
    mr.learner(triangle).save(path)
    path.write_text(json.dumps(json.loads(path.read_text()), indent=2, sort_keys=True))
    assert mr.Learner.load(path, triangle).rounds == 0


def test_a_state_is_refused_for_another_problem_or_when_damaged(tmp_path, triangle):
    path = tmp_path / "state.json"
    mr.learner(triangle).save(path)
    for other in (mr.SetCover([[1, 1, 0], [0, 1, 1], [1, 1, 1]]), mr.Experts(3)):
        with pytest.raises(mr.MetaroundError, match="another problem"):
            mr.Learner.load(path, other)
    path.write_text(json.dumps({**json.loads(path.read_text()), "seed": 1}))
    with pytest.raises(mr.MetaroundError, match="checksum"):
        mr.Learner.load(path, triangle)


def test_problems_without_a_polytope_are_told_apart_by_their_optima(tmp_path):
    mr.learner(mr.Problem(mr.Oracle(cheapest_two, 1, signed=True), n=5), "leader").save(
        tmp_path / "state"
    )
    other = mr.Problem(mr.Oracle(lambda loss: np.eye(5)[loss.argmin()], 1, signed=True), n=5)
    with pytest.raises(mr.MetaroundError, match="another problem"):
        mr.Learner.load(tmp_path / "state", other)


def test_an_oracle_from_outside_must_be_passed_again(tmp_path, triangle):
    mr.learner(triangle, "leader", oracle=cheapest_two).save(tmp_path / "state")
    with pytest.raises(mr.MetaroundError, match="oracle of your own"):
        mr.Learner.load(tmp_path / "state", triangle)
    assert mr.Learner.load(tmp_path / "state", triangle, oracle=cheapest_two).rounds == 0


def test_saving_never_loses_anothers_update(tmp_path, triangle):
    path = tmp_path / "state.json"
    mr.learner(triangle, "leader").save(path)
    one, other = mr.Learner.load(path, triangle), mr.Learner.load(path, triangle)
    for day in ("2024-01-01", "2024-01-02"):
        one.update([1, 2, 3], date=day)
        one.save(path)
    other.update([3, 2, 1], date="2024-01-03")
    with pytest.raises(mr.MetaroundError, match="has changed since"):
        other.save(path)
    assert read_state(path).dates == ["2024-01-01", "2024-01-02"]
    other.save(path, overwrite=True)
    assert read_state(path).dates == ["2024-01-03"]


def test_saving_again_never_loses_what_another_added_in_between(tmp_path, triangle):
    path, first = tmp_path / "state.json", mr.learner(triangle, "leader")
    first.save(path)
    second = mr.Learner.load(path, triangle)
    second.update([1, 2, 3])
    second.save(path)
    first.update([3, 2, 1])
    with pytest.raises(mr.MetaroundError, match="has changed since"):
        first.save(path)


def test_a_new_learner_does_not_replace_a_longer_history(tmp_path, triangle):
    path, old, new = tmp_path / "state.json", mr.learner(triangle), mr.learner(triangle)
    old.update([1, 2, 3])
    old.save(path)
    with pytest.raises(mr.MetaroundError, match="more rounds"):
        new.save(path)
    assert read_state(path).rounds == 1
    new.update([1, 2, 3])  # As when a script is run again.
    new.save(path)


def test_saving_makes_no_folder(tmp_path, triangle):
    with pytest.raises(mr.MetaroundError, match="Cannot write"):
        mr.learner(triangle).save(tmp_path / "typo" / "state")
    assert not list(tmp_path.iterdir())


def test_resuming_on_a_new_solver_is_exact_when_rows_need_scaling(tmp_path):
    rng = np.random.default_rng(0)
    rows = (rng.random((8, 16)) < 0.4) * rng.choice([1, 10, 300], (8, 16))
    losses = rng.integers(2, size=(12, 16))

    def problem():
        x = cp.Variable(16, boolean=True)
        return mr.Model.from_cvxpy(x, [rows @ x >= rows.sum(axis=1) / 3])

    unbroken = mr.backtest(problem(), losses, "last").decisions.toarray()
    learner = mr.learner(problem(), "last")
    for loss, decision in zip(losses, unbroken, strict=True):
        learner.save(tmp_path / "state")
        learner = mr.Learner.load(tmp_path / "state", problem())
        assert np.array_equal(learner.predict(), decision)
        learner.update(loss)
