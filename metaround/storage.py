"""Saved files: versioned JSON, written whole or not at all."""

import os
import secrets
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from metaround.errors import MetaroundError
from metaround.text import FilePath, quoted, read_bytes, text_of

Saved = TypeVar("Saved", bound=msgspec.Struct)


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
        cause = getattr(error, "strerror", None) or error
        raise MetaroundError(f"Cannot write {path}: {cause}.") from error


def _write_and_rename(target: Path, data: bytes, overwrite: bool) -> None:
    draft = target.with_name(f".metaround-{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if overwrite:
            draft.replace(target)
        else:
            target.hardlink_to(draft)  # Unlike a rename, this fails if the name is taken.
    finally:
        draft.unlink(missing_ok=True)
    with suppress(OSError):  # Some systems cannot open or sync a folder.
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def encode(struct: msgspec.Struct) -> bytes:
    """The bytes that `save` writes. Equal structs give equal bytes."""
    return msgspec.json.encode(struct) + b"\n"


def save(path: FilePath, struct: msgspec.Struct, *, overwrite: bool = True) -> bytes:
    """Write `struct` atomically as JSON, and return the bytes written."""
    data = encode(struct)
    if Path(path).suffix.lower() == ".gz":
        raise MetaroundError(f"Cannot write {path}: the file is plain JSON. Drop the .gz.")
    write_atomically(path, data, overwrite=overwrite)
    return data


def load(path: FilePath, kind: type[Saved], what: str) -> Saved:
    """Read a file that `save` wrote; `what` names its kind in messages, as in "lottery".

    The defaults of the `format` and `version` fields of `kind` say what the file must be.
    """
    return decode(read_bytes(path), path, kind, what)


def decode(data: bytes, path: FilePath, kind: type[Saved], what: str) -> Saved:
    """As `load`, for the content of `path`."""
    wanted: dict[str, Any] = {field.name: field.default for field in msgspec.structs.fields(kind)}
    text = text_of(data, path)
    if not text.lstrip().startswith("{"):
        raise MetaroundError(f"{path} is not a {what} file: it does not hold a JSON object.")
    try:
        stamp = msgspec.json.decode(text, type=_Stamp)
        if stamp.format != wanted["format"]:
            found = f"its format is {quoted(stamp.format)}" if stamp.format else "it has no format"
            raise MetaroundError(f"{path} is not a {what} file: {found}.")
        if stamp.version is None:
            raise MetaroundError(f"{path} is a damaged {what} file: it has no version.")
        if stamp.version != wanted["version"]:
            remedy = " Upgrade metaround." if stamp.version > wanted["version"] else ""
            raise MetaroundError(
                f"{path} is a {what} file of version {stamp.version}, but this metaround "
                f"reads version {wanted['version']}.{remedy}"
            )
        return msgspec.json.decode(text, type=kind)
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        fault = "cut-off" if "truncated" in str(error) else "damaged"
        raise MetaroundError(f"{path} is a {fault} {what} file: {error}.") from error
