"""The learners by name. A new learner is one file in `learners/`, and one row here."""

import logging
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, TypeGuard

from metaround.errors import MetaroundError, require_choice
from metaround.online.learner import Algorithm, UnsuitableError
from metaround.online.learners.auto import Auto
from metaround.online.learners.bandit import Bandit
from metaround.online.learners.discounted import Discounted
from metaround.online.learners.fel import ExpectedLeader
from metaround.online.learners.fll import LazyLeader
from metaround.online.learners.frl import RandomLeader
from metaround.online.learners.garber import Garber
from metaround.online.learners.kkl import KakadeKalaiLigett
from metaround.online.learners.last import Last
from metaround.online.learners.lazy_trees import LazyTrees
from metaround.online.learners.leader import Leader
from metaround.online.learners.metarounded import Metarounded
from metaround.online.learners.semi_bandit import SemiBandit
from metaround.online.learners.tracking import Tracker
from metaround.online.learners.weighted_majority import WeightedMajority
from metaround.online.options import Option, checked_options, checked_seed, parse
from metaround.online.parts.searching import Use, use_of_search
from metaround.oracle import Routine
from metaround.problem import OracleLike, Problem, ProblemOracle

_ALGORITHMS: list[type[Algorithm]] = [
    Auto,
    Metarounded,
    Leader,
    Discounted,
    Last,
    RandomLeader,
    ExpectedLeader,
    LazyLeader,
    Tracker,
    WeightedMajority,
    LazyTrees,
    KakadeKalaiLigett,
    Garber,
    SemiBandit,
    Bandit,
]
LEARNERS = {kind.name: kind for kind in _ALGORITHMS}


def is_algorithm(given: object) -> TypeGuard[type[Algorithm]]:
    return isinstance(given, type) and issubclass(given, Algorithm)


def create(
    spec: str | type[Algorithm],
    problem: Problem,
    oracle: str | OracleLike | None,
    seed: int,
    options: Mapping[str, Any],
) -> tuple[Algorithm, dict[str, Option] | None]:
    """A new algorithm, and its checked options. Those written in `spec` prevail.

    A user's own class has None in their place, as a file could not say how to make it again.
    Without an `oracle`, it takes the first of the problem's that suits it, or the search.
    """
    require_problem(problem)
    if isinstance(spec, str):
        name, written = parse(spec)
        require_choice(name, LEARNERS, "learner")
        kind = LEARNERS[name]
    elif is_algorithm(spec):
        kind, name, written = spec, spec.name, {}
    else:
        raise MetaroundError(f"Expected a learner's name or an Algorithm's class, not {spec!r}.")
    checked = checked_options(name, kind.options, {**options, **written})
    refusals = []
    for candidate in _defaults(problem, kind) if oracle is None else [problem.oracle(oracle)]:
        try:
            algorithm = kind(candidate, checked_seed(seed), **checked)
        except UnsuitableError as refusal:
            refusals.append(refusal)
            continue
        if refusals:
            _tell_of_oracle(name, algorithm.oracle.declared.name, problem.oracles[0])
        return algorithm, checked if isinstance(spec, str) else None
    raise refusals[0]


def _defaults(problem: Problem, kind: type[Algorithm]) -> Iterator[ProblemOracle]:
    """The oracles to try in turn. The search promises nothing, so it is never the last resort."""
    first = problem.oracle()
    is_wanted = problem.searches_first and kind.prefers_search(first)
    if is_wanted and use_of_search(problem) is Use.DECISIONS:
        yield problem.oracle("search")
        return
    yield first
    for other in map(problem.oracle, problem.oracles[1:]):
        if not (isinstance(other.function, Routine) and other.function.proves):
            yield other


def require_problem(problem: object) -> None:
    if not isinstance(problem, Problem):
        raise MetaroundError(
            f"Expected a Problem, not {type(problem).__name__}. For a function of your own, use "
            "Problem(function, relaxation) or Problem(function, n=...)."
        )


@cache  # Once is enough for a backtest of many seeds.
def _tell_of_oracle(learner: str, chosen: str, default: str) -> None:
    message = "The learner %r uses the %s oracle, as the %s oracle does not suit it."
    logging.getLogger("metaround").info(message, learner, chosen, default)
