"""The protocol between an algorithm and what drives it, and the registry of learners."""

import inspect
import os
import subprocess
import sys

import pytest

import metaround as mr
from metaround.online.learners.discounted import Discounted
from metaround.online.registry import LEARNERS


def keywords_of(kind):
    """The constructor's keywords, with those that it passes on to a base."""
    keywords = set()
    for base in kind.__mro__:
        if "__init__" in vars(base):
            parameters = inspect.signature(base.__init__).parameters.values()
            keywords |= {one.name for one in parameters if one.kind is one.KEYWORD_ONLY}
            if not any(one.kind is one.VAR_KEYWORD for one in parameters):
                break
    return keywords


@pytest.mark.parametrize("name", LEARNERS)
def test_a_listed_learner_keeps_the_protocol_and_declares_its_options(name):
    mr.check_learner(name, mr.Experts(4))
    assert set(LEARNERS[name].options) == keywords_of(LEARNERS[name])


class InPlace(Discounted):
    name = "in-place"

    def learn(self, loss):
        self.total += loss


class Forgetful(Discounted):
    name = "forgetful"

    def state(self):
        return mr.Algorithm.state(self)

    def restore(self, saved):
        mr.Algorithm.restore(self, saved)


@pytest.mark.parametrize(("kind", "words"), [(InPlace, "undone"), (Forgetful, "saving")])
def test_the_check_finds_a_faulty_state(kind, words, monkeypatch):
    monkeypatch.setitem(LEARNERS, kind.name, kind)
    with pytest.raises(mr.LearnerError, match=words):
        mr.check_learner(kind.name, mr.Experts(6))


def test_a_users_learner_may_forward_its_methods_and_gets_gains_as_they_are():
    gains, received = [[1.0, 2.0], [4.0, 3.0]], []

    class Logged:
        oracle_calls, takes_negative = 5, False

        def __init__(self, problem, seed):
            self.inner = mr.learner(problem, "leader")

        def __getattr__(self, name):
            return getattr(self.inner, name)

        def update(self, gain):
            received.append(gain.tolist())

    problem = mr.Experts(2, sense="max")
    assert mr.backtest(problem, gains, Logged).oracle_calls == 5
    assert received == gains
    with pytest.raises(mr.MetaroundError, match="takes no negative"):
        mr.backtest(problem, [[1, -1]], Logged)
    with pytest.raises(mr.MetaroundError, match="is not a learner"):
        mr.backtest(problem, gains, lambda problem, seed: object())


def test_the_run_that_compiles_the_kernels_agrees_with_later_ones_to_the_last_bit(tmp_path):
    program = (
        "import numpy as np, metaround as mr\n"
        "learner = mr.learner(mr.Experts(60), 'frl')\n"
        "for loss in np.random.default_rng(2).random((20, 60)):\n"
        "    learner.update(loss)\n"
        "    print(learner.state()['_meters'].tolist())"
    )
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path)}
    first, later = (
        subprocess.check_output([sys.executable, "-c", program], env=environment) for _ in range(2)
    )
    assert first == later
