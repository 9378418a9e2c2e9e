"""Compiled kernels on disk. Whatever is wrong with the cache costs only the time to compile.

numba chooses the folder and packs the machine code. Its own files will not do: they are keyed by
the kernel's own source file alone, though a kernel holds the code of those that it calls, and they
have no checksum, though damaged machine code crashes the interpreter.
"""

import hashlib
import pickle
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps

_OWN_IMPORT = re.compile(rb"\nfrom (metaround[\w.]*) import ")
_COMPILER_IMPORT = re.compile(rb"\n(?:from|import) (?:numba|metaround\.jit)\b")
_CHECKSUM_BYTES = 32


class KernelCache(FunctionCache):  # type: ignore[misc]
    """Raises RuntimeError if no folder is writable, and OSError if the sources are not files."""

    def __init__(self, function: Callable[..., object]) -> None:
        super().__init__(function)
        self._cache_file = _Files(Path(self.cache_path), function.__module__, function.__qualname__)

    def save_overload(self, signature: object, compiled: object) -> None:
        with suppress(OSError):  # The disk is full, say.
            super().save_overload(signature, compiled)


class _Files:
    """A file for each signature of one kernel: a checksum, and then the code."""

    def __init__(self, folder: Path, module: str, kernel_name: str) -> None:
        self._folder, self._kernel_name = folder, f"{module}.{kernel_name}"
        self._module_prefix = f"{module.rpartition('.')[2]}."
        self._python = f".py{sys.version_info.major}{sys.version_info.minor}"
        self._edition = _edition(module)

    def load(self, key: object) -> Any:
        path = self._path(key)
        try:
            content = path.read_bytes()
        except OSError:
            return None
        checksum, code = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
        return pickle.loads(code) if checksum == _checksum(path, code) else None

    def save(self, key: object, compiled: object) -> None:
        """A file that is half written, or written by two processes at once, fails its checksum."""
        self._remove_other_editions()
        path, code = self._path(key), dumps(compiled)
        path.write_bytes(_checksum(path, code) + code)

    def _path(self, key: object) -> Path:
        """`key` holds the signature and the kind of processor."""
        variant = _short_hash(f"{self._kernel_name} {key}".encode())
        return self._folder / f"{self._module_prefix}{self._edition}.{variant}{self._python}.nbc"

    def _remove_other_editions(self) -> None:
        for path in self._folder.glob(f"{self._module_prefix}*{self._python}*.nb[ci]"):
            if self._edition not in path.name:
                with suppress(OSError):
                    path.unlink()


def kernel_sources(module: str) -> list[str]:
    """`module`, and the modules with compiled code that it imports, directly or through them."""
    found = [module]
    for importer in found:
        for name in map(bytes.decode, _OWN_IMPORT.findall(_source(importer))):
            if name not in found and name in sys.modules and _COMPILER_IMPORT.search(_source(name)):
                found.append(name)
    return found


@cache
def _edition(module: str) -> str:
    """A hash of all that the kernels of `module` are made of.

    Kernels freeze the constants that they read, and those may come from any module.
    """
    parts = [f"{numba.__version__} {llvmlite.__version__} {np.__version__}".encode()]
    for name in kernel_sources(module):
        constants = {
            constant: value
            for constant, value in vars(sys.modules[name]).items()
            if constant.isupper() and isinstance(value, int | float)
        }
        parts += [_source(name), repr(constants).encode()]
    return _short_hash(b"".join(parts))


@cache
def _source(module: str) -> bytes:
    """The text of a module that is loaded, after a line break."""
    return b"\n" + Path(str(sys.modules[module].__file__)).read_bytes()


def _checksum(path: Path, code: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + code).digest()


def _short_hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
