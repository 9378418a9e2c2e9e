"""The errors that metaround raises."""

from collections.abc import Iterable
from math import inf
from numbers import Integral, Real
from typing import Any


class MetaroundError(Exception):
    """The base of every error that metaround raises."""


class OracleError(MetaroundError):
    """An oracle broke its contract."""


class InfeasibleError(MetaroundError):
    """No solution meets the constraints."""


class NoExactLotteryError(MetaroundError):
    """No lottery whose mean is x was found.

    Solutions c have ``coefficients @ c <= bound``, but ``coefficients @ x`` is `value`, which
    is more. If `proven`, that holds for every solution, so that no such lottery exists;
    otherwise, for those that the oracle found.
    """

    coefficients: Any = None
    """The inequality's left side, in the container in which x came; None if none was found."""
    bound: float | None = None
    """The most that a solution reaches."""
    value: float | None = None
    """What x reaches."""
    proven: bool = False
    """Whether the inequality holds for every solution."""


def require_choice(value: object, choices: Iterable[str], what: str) -> None:
    """Refuse an option that is not one of `choices`, and list them."""
    listed = list(choices)
    if value not in listed:
        raise MetaroundError(f"There is no {what} {value!r}. Choose from {', '.join(listed)}.")


def require_whole(value: object, what: str, least: int) -> None:
    """Refuse anything but a whole number from `least` up."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise MetaroundError(f"{what} is {value!r}; it must be a whole number, at least {least}.")


def require_number(value: object, what: str, least: float) -> None:
    """Refuse anything but a finite number from `least` up."""
    if not isinstance(value, Real) or not least <= float(value) < inf:
        raise MetaroundError(f"{what} is {value!r}; it must be a number, at least {least}.")


def require_callback(callback: object) -> None:
    if callback is not None and not callable(callback):
        raise MetaroundError(f"callback is {callback!r}; it must be a function.")
