"""A learner's options: how they are written, the types that they are declared with, and checks."""

from collections.abc import Mapping
from numbers import Integral
from typing import Annotated, Any

import msgspec
import numpy as np

from metaround.errors import MetaroundError
from metaround.limits import MAX_LOSS

Option = bool | int | float | str | None

OptionTypes = Mapping[str, Any]
"""The type of each option, by name: `bool`, `str`, a `Literal`, or a range like those below."""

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


def checked_options(name: str, types: OptionTypes, given: Mapping[str, Any]) -> dict[str, Option]:
    """The options of the learner `name`, each converted to its type. They may be given as text."""
    checked = {}
    for key, value in given.items():
        if key not in types:
            offer = f"It takes {', '.join(types)}" if types else "It takes none"
            raise MetaroundError(f"The learner {name!r} has no option {key!r}. {offer}.")
        try:
            plain = value.item() if isinstance(value, np.generic) else value
            checked[key] = msgspec.convert(plain, types[key], strict=False)
        except msgspec.ValidationError as error:
            raise MetaroundError(f"The option {key}={value!r} is wrong: {error}.") from None
    return checked


def checked_seed(seed: Any) -> int:
    if not isinstance(seed, Integral) or not 0 <= int(seed) < 2**63:
        raise MetaroundError(
            f"The seed is {seed!r}; it must be a whole number from 0 to 2**63 - 1."
        )
    return int(seed)
