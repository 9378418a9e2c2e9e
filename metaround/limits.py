"""The largest inputs that metaround accepts."""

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
