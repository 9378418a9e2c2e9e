"""States that version 1 of the format holds, one for each learner and main variant.

Each has played `loss(problem, t)` for 12 days of January 2024, and has its next decision made.
`sequels.json` has what the program that wrote them went on to do. They are never written anew.
"""

import json
from pathlib import Path

import cvxpy as cp
import numpy as np
import pytest

import metaround as mr
from metaround.online.saving import read_state

FOLDER = Path(__file__).parent / "fixtures" / "learners-v1"
PLAYED = 12


def cover():
    return mr.SetCover({"early": "ab", "middle": "bc", "late": "cd", "split": "ad", "long": "abd"})


def cheapest_two(loss):
    return np.isin(np.arange(len(loss)), np.argsort(loss, kind="stable")[:2]).astype(float)


def linear_program():
    x = cp.Variable(4)
    rules = [x >= 0, x <= 2, x[0] + x[1] + x[2] >= 2, x[1] + 2 * x[3] >= 1, x[0] - x[3] <= 1]
    return mr.LinearProgram(mr.Relaxation(x, rules))


PROBLEMS = {
    "cover": cover,
    "experts": lambda: mr.Experts(["a", "b", "c"]),
    "bag": lambda: mr.Knapsack({"solo": 1, "couple": 2, "trio": 3, "family": 4}, 5),
    "lp": linear_program,
    "tree": lambda: mr.SearchTree(4),
    "exact": lambda: mr.Problem(mr.Oracle(cheapest_two, 1, signed=True), n=5),
    "ratio": lambda: mr.Problem(mr.Oracle(cheapest_two, 1.5), n=5),
    "plain": lambda: mr.Problem(cheapest_two, n=5),
}

CASES = {
    "auto-metarounded": ("cover", "auto"),
    "auto-metarounded-lazy": ("cover", "auto:lazy=true"),
    "auto-decomposing": ("experts", "auto"),
    "auto-gains": ("bag", "auto"),
    "auto-fel": ("exact", "auto"),
    "auto-fll": ("exact", "auto:lazy=true"),
    "auto-kkl": ("ratio", "auto"),
    "auto-no-anchor": ("plain", "auto"),
    "metarounded": ("cover", "metarounded"),
    "metarounded-lazy": ("cover", "metarounded:lazy=true"),
    "metarounded-entropic": ("cover", "metarounded:descent=entropic"),
    "metarounded-lp": ("cover", "metarounded:method=lp,eps=0.1"),
    "metarounded-gains": ("bag", "metarounded"),
    "leader": ("cover", "leader"),
    "discounted": ("cover", "discounted:discount=0.5"),
    "last": ("bag", "last"),
    "frl": ("experts", "frl"),
    "frl-restarts": ("experts", "frl:perturbation=l1-exponential,schedule=restarts"),
    "frl-basis": ("lp", "frl"),
    "fel-basis": ("lp", "fel:samples=3"),
    "fll": ("exact", "fll"),
    "fll-fixed": ("experts", "fll:perturbation=l2-exponential,eps=0.5"),
    "tracking": ("experts", "tracking:changes=2"),
    "tracking-eps": ("experts", "tracking:perturbation=ball,eps=0.4"),
    "weighted-majority": ("experts", "weighted-majority"),
    "weighted-majority-lazy": ("experts", "weighted-majority:lazy=true,eps=0.2"),
    "lazy-trees": ("tree", "lazy-trees"),
    "kkl": ("cover", "kkl"),
    "kkl-lazy": ("ratio", "kkl:lazy=true"),
    "garber": ("ratio", "garber"),
    "semi-bandit": ("cover", "semi-bandit"),
    "bandit": ("cover", "bandit"),
}

# Their later lotteries are closer than they were, as eps is now relative to a beta below 1.
RETUNED = ("auto-gains", "metarounded-gains")


def loss(problem, t):
    """Uneven, so that no decision rests on a tie; growing, so that the decisions keep changing."""
    return (((t // 2 + 1) * np.sqrt(2 * np.arange(problem.n) + 7.5)) % 1 + 0.01) * 1.3**t


@pytest.mark.parametrize("case", CASES)
def test_a_state_is_written_again_with_the_same_keys_and_values(case):
    path = FOLDER / f"{case}.json"
    stored = {key: array.unpacked() for key, array in read_state(path).arrays.items()}
    state = mr.Learner.load(path, PROBLEMS[CASES[case][0]]()).state()
    np.testing.assert_equal(state, stored)
    assert all(state[key].dtype == stored[key].dtype for key in stored)


@pytest.mark.parametrize("case", CASES)
def test_a_state_opens_whole_and_goes_on_as_it_would_have(case, tmp_path):
    problem, sequel = PROBLEMS[CASES[case][0]](), json.loads((FOLDER / "sequels.json").read_text())
    path, then = FOLDER / f"{case}.json", sequel[case]
    learner = mr.Learner.load(path, problem)
    assert (learner.rounds, learner.cost, learner.beta) == (PLAYED, then["cost"], then["beta"])
    assert learner.expected_cost == then["expected_cost"]
    assert learner.oracle_calls == then["oracle_calls"]
    assert learner.predict().tolist() == then["decisions"][0]
    with pytest.raises(mr.MetaroundError, match="already seen"):
        learner.update(loss(problem, 0), date=f"{PLAYED} Jan 2024")

    learner.save(tmp_path / "state")
    again = mr.Learner.load(tmp_path / "state", problem)
    for t, decision in enumerate(then["decisions"], PLAYED):
        assert np.array_equal(learner.predict(), again.predict())
        assert problem.is_solution(learner.predict())
        if case not in RETUNED:
            assert learner.predict() == pytest.approx(decision, abs=1e-7), t
        learner.update(loss(problem, t))
        again.update(loss(problem, t))
