"""The time limit of the running call, where the solvers deep inside it can see it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from math import inf
from time import monotonic

from metaround.arrays import Stopped
from metaround.errors import MetaroundError

_deadline = ContextVar("deadline", default=inf)


class OutOfTimeError(MetaroundError):
    """The time limit passed before a solver had an answer."""


@contextmanager
def time_budget(seconds: float | None) -> Iterator[None]:
    """Allow the block `seconds`, or what an enclosing block has left if that is less."""
    token = _deadline.set(min(_deadline.get(), inf if seconds is None else monotonic() + seconds))
    try:
        yield
    finally:
        _deadline.reset(token)


def time_left() -> float:
    return _deadline.get() - monotonic()


def stop_reason(error: BaseException) -> Stopped:
    """Why a search ended, from the Ctrl-C or the `OutOfTimeError` that ended it."""
    return "interrupted" if isinstance(error, KeyboardInterrupt) else "time_limit"
