"""How kernels are compiled: on first use, and once, as the result is cached on disk."""

import logging
from collections.abc import Callable
from typing import TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., object])

_OPTIONS = {"cache": True, "nogil": True, "error_model": "numpy"}


def kernel(function: Function) -> Function:
    """Compile `function`. Nothing checks its indices, so callers validate."""
    return cast(Function, numba.njit(**_OPTIONS)(function))


def vector_kernel(function: Function) -> Function:
    """Compile `function` with leave to reorder sums, which lets its loops use SIMD."""
    flags = {"reassoc", "contract", "nsz"}
    return cast(Function, numba.njit(fastmath=flags, **_OPTIONS)(function))


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Log, once a process, that one of our kernels was not in the cache."""

    told = False

    def on_start(self, started: event.Event) -> None:
        if not self.told and started.data["dispatcher"].__module__.startswith("metaround."):
            self.told = True
            logging.getLogger("metaround").info("Compiling kernels. This happens only once.")

    def on_end(self, ended: event.Event) -> None:
        """Nothing to say."""


event.register("numba:compile", _CompileNotice())
