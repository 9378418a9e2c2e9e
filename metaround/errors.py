"""The errors that metaround raises."""

from collections.abc import Iterable


class MetaroundError(Exception):
    """The base of every error that metaround raises."""


class OracleError(MetaroundError):
    """An oracle broke its contract."""


class InfeasibleError(MetaroundError):
    """No solution meets the constraints."""


def require_choice(value: object, choices: Iterable[str], what: str) -> None:
    """Refuse an option that is not one of `choices`, and list them."""
    listed = list(choices)
    if value not in listed:
        raise MetaroundError(f"There is no {what} {value!r}. Choose from {', '.join(listed)}.")
