"""`--time-limit`, which covers reading the problem as well as the work on it."""

from contextlib import AbstractContextManager

from metaround.errors import require_number


def limited_to(seconds: float | None) -> AbstractContextManager[None]:
    from metaround.clock import time_budget

    if seconds is not None:
        require_number(seconds, "--time-limit", 0)
    return time_budget(seconds)
