"""The learners by name, and their options."""

import logging
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from numbers import Integral
from typing import Annotated, Any, get_type_hints

import msgspec
import numpy as np

from metaround.errors import MetaroundError, UnsuitableError, require_choice
from metaround.limits import MAX_LOSS
from metaround.online.learner import Learner, Option, require_problem
from metaround.problem import OracleLike, Problem

# "module:class" below metaround.online. A module is loaded only when its learner is asked for.
LEARNERS = {
    "auto": "auto:Auto",
    "metarounded": "metarounded:Metarounded",
    "leader": "rules:Leader",
    "discounted": "rules:Discounted",
    "last": "rules:Last",
    "frl": "leaders.perturbed:RandomLeader",
    "fel": "leaders.perturbed:ExpectedLeader",
    "fll": "leaders.perturbed:LazyLeader",
    "tracking": "leaders.perturbed:Tracker",
    "weighted-majority": "leaders.majority:WeightedMajority",
    "lazy-trees": "leaders.counts:LazyCounts",
    "kkl": "kkl:KakadeKalaiLigett",
    "garber": "garber:Garber",
    "semi-bandit": "bandits:SemiBandit",
    "bandit": "bandits:Bandit",
}

# Annotate an option with one of these, or with a Literal, and `create` checks its value.
Positive = Annotated[float, msgspec.Meta(ge=1 / MAX_LOSS, le=MAX_LOSS)]
Fraction = Annotated[float, msgspec.Meta(ge=0, le=1)]
Count = Annotated[int, msgspec.Meta(ge=1, le=10**15)]


def parse(spec: str) -> tuple[str, dict[str, Any]]:
    """Split a learner's name from the options written after it.

    >>> parse("metarounded:eps=0.1,lazy=true")
    ('metarounded', {'eps': '0.1', 'lazy': 'true'})
    """
    name, _, listed = spec.partition(":")
    options = {}
    for part in filter(None, listed.split(",")):
        key, equals, value = part.partition("=")
        if not equals:
            raise MetaroundError(f"Write the option {part!r} of {name!r} as name=value.")
        options[key.strip().replace("-", "_")] = value.strip()
    return name.strip().lower(), options


def create(
    spec: str,
    problem: Problem,
    oracle: str | OracleLike | None,
    seed: int,
    options: Mapping[str, Any],
) -> Learner:
    """A new learner. Options may be text, as from a command line; those in `spec` prevail.

    Without an `oracle`, it takes the first of the problem's that suits it.
    """
    require_problem(problem)
    if not isinstance(spec, str):
        raise MetaroundError(f"Expected the name of a learner, not {spec!r}.")
    name, written = parse(spec)
    require_choice(name, LEARNERS, "learner")
    module, _, attribute = LEARNERS[name].partition(":")
    kind = getattr(import_module(f"metaround.online.learners.{module}"), attribute)
    checked = _checked(name, kind, {**options, **written})
    refusals = []
    for which in problem.oracles if oracle is None else [oracle]:
        try:
            learner: Learner = kind(problem.oracle(which), checked_seed(seed), **checked)
        except UnsuitableError as refusal:
            refusals.append(refusal)
            continue
        if refusals:
            _tell_of_oracle(name, learner.oracle.declared.name, problem.oracles[0])
        learner.options, learner.is_made_by_name = checked, True
        return learner
    raise refusals[0]


@cache  # Once is enough for a backtest of many seeds.
def _tell_of_oracle(learner: str, chosen: str, default: str) -> None:
    message = "The learner %r uses the %s oracle, as the %s oracle does not suit it."
    logging.getLogger("metaround").info(message, learner, chosen, default)


def checked_seed(seed: Any) -> int:
    if not isinstance(seed, Integral) or not 0 <= int(seed) < 2**63:
        raise MetaroundError(
            f"The seed is {seed!r}; it must be a whole number from 0 to 2**63 - 1."
        )
    return int(seed)


def _checked(name: str, kind: type[Learner], options: Mapping[str, Any]) -> dict[str, Option]:
    hints = get_type_hints(kind.__init__, include_extras=True) if options else {}
    if hints.pop("inherited", None):  # It passes these on to its base.
        hints |= get_type_hints(vars(kind.__mro__[1])["__init__"], include_extras=True)
    known = [key for key in hints if key not in ("oracle", "seed", "return")]
    checked = {}
    for key, value in options.items():
        if key not in known:
            offer = f"It takes {', '.join(known)}" if known else "It takes none"
            raise MetaroundError(f"The learner {name!r} has no option {key!r}. {offer}.")
        try:
            plain = value.item() if isinstance(value, np.generic) else value
            checked[key] = msgspec.convert(plain, hints[key], strict=False)
        except msgspec.ValidationError as error:
            raise MetaroundError(f"The option {key}={value!r} is wrong: {error}.") from None
    return checked
