"""The largest inputs that metaround accepts."""

from collections.abc import Iterable
from itertools import islice
from operator import length_hint
from typing import Any

from metaround.errors import MetaroundError

MAX_COORDINATES = 10_000_000
MAX_CONSTRAINTS = 10_000_000
MAX_CUT_NODES = 50_000
MAX_TREE_KEYS = 10_000
MAX_CELLS = 250_000_000
MAX_DENSE_COORDINATES = 3_000  # For the learners that keep an n × n matrix.
MAX_FILE_BYTES = 2**30
MAX_LOSS = 1e100  # Sums of squares stay finite.
MAX_SHARE_RATIO = 100_000_000  # Beyond it, small shares are lost in an LP's tolerance.
MAX_TICKETS = 1_000_000
MAX_DAYS = 100_000
MAX_LOTTERY_ENTRIES = 100_000_000
MAX_ASSIGNMENT_CELLS = 100_000_000


def require_at_most(count: float, limit: int, what: str) -> None:
    """Refuse a size before anything is allocated for it."""
    if count > limit:
        raise MetaroundError(f"{what}: {count:,.0f} is above the limit of {limit:,}.")


def require_few(values: object, what: str, limit: int = MAX_COORDINATES) -> None:
    """Refuse a collection that is known to be too long, before anything goes through it."""
    try:
        require_at_most(length_hint(values), limit, what)
    except OverflowError:
        raise MetaroundError(f"{what}: there are more than the limit of {limit:,}.") from None


def require_list(values: Any, what: str, limit: int = MAX_COORDINATES) -> list[Any]:
    """`values` as a list, unless they are not a collection, or more than `limit`."""
    if not isinstance(values, Iterable):
        raise MetaroundError(f"{what} must be a list, not {type(values).__name__}.")
    require_few(values, what, limit)
    listed = list(islice(values, limit + 1))
    if len(listed) > limit:
        raise MetaroundError(f"{what}: there are more than the limit of {limit:,}.")
    return listed
