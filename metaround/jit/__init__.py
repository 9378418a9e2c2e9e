"""How kernels are compiled: on first use, and once, as the result is cached on disk."""

import logging
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar, cast

import numba
from numba.core import event

from metaround.jit.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., object])


def kernel(function: Function) -> Function:
    """Compile `function`. Nothing checks its indices, so callers validate."""
    return _compiled(function, fastmath=False)


def inlined_kernel(function: Function) -> Function:
    """Compile a step of a hot loop. Each caller gets a copy, to save passing its arrays."""
    return _compiled(function, fastmath=False, inlined=True)


def vector_kernel(function: Function) -> Function:
    """Compile `function` with leave to reorder sums, which lets its loops use SIMD.

    A kernel that calls it always gets its own copy. Otherwise the process that compiles and one
    that loads the cache would run different copies, whose sums can differ in the last bit.

    Write ``x * x`` in it, not ``x ** 2``. numba compiles powers once a process, with the settings
    of whichever kernel needs one first.
    """
    return _compiled(function, fastmath={"reassoc", "contract", "nsz"}, inlined=True)


def _compiled(function: Function, fastmath: bool | set[str], inlined: bool = False) -> Function:
    jit = numba.njit(nogil=True, error_model="numpy", fastmath=fastmath, forceinline=inlined)
    dispatcher = jit(function)
    with suppress(RuntimeError, OSError):  # Without a cache, each process compiles for itself.
        dispatcher._cache = KernelCache(function)
    return cast(Function, dispatcher)


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Log, once a process, that one of our kernels was not in the cache."""

    told = False

    def on_start(self, started: event.Event) -> None:
        dispatcher = started.data["dispatcher"]
        if not self.told and dispatcher.__module__.startswith("metaround."):
            self.told = True
            outlook = (
                "This happens only once."
                if dispatcher.stats.cache_path
                else "To keep them for the next run, set NUMBA_CACHE_DIR to a writable folder."
            )
            logging.getLogger("metaround").info("Compiling kernels. %s", outlook)

    def on_end(self, ended: event.Event) -> None:
        """Nothing to say."""


event.register("numba:compile", _CompileNotice())
