"""The time limit of the running call, where the solvers deep inside it can see it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from math import inf
from time import monotonic
from typing import TYPE_CHECKING, ParamSpec, TypeVar

from metaround.errors import MetaroundError

if TYPE_CHECKING:  # It loads numpy, which `--help` does without.
    from metaround.arrays import Stopped

_deadline = ContextVar("deadline", default=inf)

_GRACE = 0.25
"""Seconds that a solver gets to stop by itself, and again once it has been told to."""

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class OutOfTimeError(MetaroundError):
    """The time limit passed before a solver had an answer."""

    def __init__(self, message: str = "The time limit passed before any solution was found."):
        super().__init__(message)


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


def stop_reason(error: BaseException) -> "Stopped":
    """Why a search ended, from the Ctrl-C or the `OutOfTimeError` that ended it."""
    return "interrupted" if isinstance(error, KeyboardInterrupt) else "time_limit"


class SolverThread(threading.Thread):
    """Runs a solver, which may not look at the clock or at Ctrl-C for many seconds."""


def is_a_solver_running() -> bool:
    """Whether one is, in any thread. Python does not exit before it ends."""
    return any(isinstance(thread, SolverThread) for thread in threading.enumerate())


def watched(work: Callable[[], Result], stop: Callable[[], object]) -> Result:
    """Do `work`, which must release the GIL, while this thread heeds Ctrl-C and the time limit.

    Either of those calls `stop` and raises. The work may then still be running, so `stop` must
    also keep others away from whatever it uses.
    """
    done, results, errors = threading.Event(), list[Result](), list[Exception]()

    def record() -> None:
        try:
            results.append(work())
        except Exception as error:
            errors.append(error)
        done.set()

    give_up = monotonic() + max(time_left(), 0.0) + _GRACE
    try:
        SolverThread(target=record, daemon=False).start()
        while not done.wait(0.05):
            if monotonic() > give_up:
                raise OutOfTimeError
    except BaseException:
        stop()
        done.wait(_GRACE)
        raise
    if errors:
        raise errors[0]
    return results[0]


def interruptible(kernel: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """For a kernel that returns arrays in a tuple, where numba turns Ctrl-C into a SystemError."""

    @wraps(kernel, updated=())
    def call(*args: Arguments.args, **options: Arguments.kwargs) -> Result:
        try:
            return kernel(*args, **options)
        except SystemError as error:
            cause: BaseException | None = error
            while isinstance(cause, SystemError):
                cause = cause.__cause__
            raise (cause or error) from None

    return call
