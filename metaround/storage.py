"""Saved files: versioned JSON, written whole or not at all."""

import codecs
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from metaround.drafts import clear_drafts, new_draft
from metaround.errors import MetaroundError
from metaround.text import FilePath, cause_of, quoted, read_bytes

Saved = TypeVar("Saved", bound=msgspec.Struct)

_LOCK_SECONDS = 120


class _Stamp(msgspec.Struct):
    format: str = ""
    version: int | None = None


def write_atomically(path: FilePath, data: bytes, *, overwrite: bool = True) -> None:
    """Write `data`, so that even after a crash the file holds all of it or its old content.

    A replaced file keeps its permissions, and a symbolic link keeps pointing at it. Without
    `overwrite`, an existing file is never replaced, however many processes race for its name.
    """
    try:
        if Path(path).exists() and not Path(path).is_file():
            raise MetaroundError(f"Cannot write {path}: it is not a regular file.")
        _write_and_rename(Path(os.path.realpath(path)), data, overwrite)
    except FileExistsError as error:
        raise MetaroundError(f"{path} already exists. Choose another name.") from error
    except (OSError, ValueError) as error:
        raise MetaroundError(f"Cannot write {path}: {cause_of(error)}.") from error


def _write_and_rename(target: Path, data: bytes, overwrite: bool) -> None:
    target.parent.stat()  # A lock would make the folder.
    clear_drafts(target.parent)
    with new_draft(target.parent) as draft:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if overwrite:
            draft.replace(target)
        else:
            _rename_if_free(draft, target)
    with suppress(OSError):  # Some systems cannot open or sync a folder.
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def _rename_if_free(draft: Path, target: Path) -> None:
    try:
        target.hardlink_to(draft)  # Unlike a rename, this fails if the name is taken.
    except FileExistsError:
        raise
    except (OSError, NotImplementedError):  # Memory sticks and shared folders have no hard links.
        with locked(target):
            if target.exists():
                raise FileExistsError from None
            draft.replace(target)


@contextmanager
def locked(path: FilePath) -> Iterator[None]:
    """Keep other writers from the file. The system frees the lock if the process dies."""
    from filelock import FileLock, Timeout

    real = Path(os.path.realpath(path))
    lock = FileLock(real.with_name(f".{real.name}.lock"), _LOCK_SECONDS, is_singleton=True)
    try:
        lock.acquire()
    except Timeout:
        raise MetaroundError(f"Another process is still updating {path}. Try again.") from None
    except OSError as error:
        raise MetaroundError(f"Cannot write {path}: {cause_of(error)}.") from error
    try:
        yield
    finally:
        lock.release()


def has_content(path: FilePath) -> bool:
    """Whether writing to `path` would lose anything."""
    return Path(path).is_file() and Path(path).stat().st_size > 0


def opening_of(path: FilePath) -> bytes:
    """The first bytes of a file, which show its kind."""
    try:
        with Path(path).open("rb") as file:
            return file.read(1024)
    except OSError as error:
        raise MetaroundError(f"Cannot read {path}, so it stays: {cause_of(error)}.") from error


def other_kind(path: FilePath) -> MetaroundError:
    return MetaroundError(
        f"{path} already exists, and is a file of another kind. Choose another name, or remove it."
    )


def require_replaceable(path: FilePath, format_name: str) -> int | None:
    """Refuse a file that has another format. Return its version: 0 for none, None if damaged."""
    if not has_content(path):
        return 0
    try:
        stamp = msgspec.json.decode(_json_in(read_bytes(path)), type=_Stamp)
    except (MetaroundError, msgspec.DecodeError, RecursionError, UnicodeError):
        if f'"{format_name}"'.encode() in opening_of(path)[:80]:
            return None
        raise other_kind(path) from None
    if stamp.format != format_name:
        raise other_kind(path)
    return stamp.version


def _json_in(data: bytes) -> bytes:
    """Our files are always UTF-8. An editor may have put a byte-order mark in front."""
    return data.removeprefix(codecs.BOM_UTF8)


def encode(struct: msgspec.Struct) -> bytes:
    """The bytes that `save` writes. Equal structs give equal bytes."""
    return msgspec.json.encode(struct) + b"\n"


def save(path: FilePath, struct: msgspec.Struct, *, overwrite: bool | None = None) -> bytes:
    """Write `struct` atomically as JSON, and return the bytes written.

    It never replaces a file of another format. Unless `overwrite`, it does not replace one that
    is damaged or of a newer version either; if that is False, it replaces nothing.
    """
    data = encode(struct)
    if Path(path).suffix.lower() == ".gz":
        raise MetaroundError(f"Cannot write {path}: the file is plain JSON. Drop the .gz.")
    if overwrite is not False:
        own = _stamp_of(type(struct))
        version = require_replaceable(path, own.format)
        if not overwrite and (version is None or version > (own.version or 0)):
            fault = "is damaged" if version is None else "is from a newer metaround"
            raise MetaroundError(f"{path} {fault}, so it stays. Choose another name, or remove it.")
    write_atomically(path, data, overwrite=overwrite is not False)
    return data


def _stamp_of(kind: type[msgspec.Struct]) -> _Stamp:
    defaults: dict[str, Any] = {field.name: field.default for field in msgspec.structs.fields(kind)}
    return _Stamp(defaults["format"], defaults["version"])


def load(path: FilePath, kind: type[Saved], what: str) -> Saved:
    """Read a file that `save` wrote; `what` names its kind in messages, as in "lottery".

    The defaults of the `format` and `version` fields of `kind` say what the file must be. An
    earlier version is read too, so the fields that a later one adds are optional.
    """
    return decode(read_bytes(path), path, kind, what)


def decode(data: bytes, path: FilePath, kind: type[Saved], what: str) -> Saved:
    """As `load`, for the content of `path`."""
    wanted = _stamp_of(kind)
    newest = wanted.version or 0
    text = _json_in(data)
    if text.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise MetaroundError(f"{path} is in UTF-16, but a {what} file is UTF-8. Save it as UTF-8.")
    if not text.lstrip().startswith(b"{"):
        raise MetaroundError(f"{path} is not a {what} file: it does not hold a JSON object.")
    try:
        stamp = msgspec.json.decode(text, type=_Stamp)
        if stamp.format != wanted.format:
            found = f"its format is {quoted(stamp.format)}" if stamp.format else "it has no format"
            raise MetaroundError(f"{path} is not a {what} file: {found}.")
        if stamp.version is None:
            raise MetaroundError(f"{path} is a damaged {what} file: it has no version.")
        if not 1 <= stamp.version <= newest:
            remedy = " Upgrade metaround." if stamp.version > newest else ""
            raise MetaroundError(
                f"{path} is a {what} file of version {stamp.version}, but this metaround "
                f"reads version {newest}.{remedy}"
            )
        return msgspec.json.decode(text, type=kind)
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        fault = "cut-off" if "truncated" in str(error) else "damaged"
        raise MetaroundError(f"{path} is a {fault} {what} file: {error}.") from error
