"""The temporary files of saves. Each has a lock file, held for as long as its writer lives."""

import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

_NAMES = f".metaround-{'[0-9a-f]' * 16}.*"
_WAIT = 10  # Seconds. Only a process that is clearing drafts can hold a new draft's lock.
_NO_LOCK = (OSError, NotImplementedError)


@contextmanager
def new_draft(folder: Path) -> Iterator[Path]:
    """A free name for a temporary file, which is removed at the end."""
    from filelock import FileLock

    draft = folder / f".metaround-{secrets.token_hex(8)}.tmp"
    try:
        with ExitStack() as stack:
            with suppress(*_NO_LOCK):  # Where locks do not work, nobody clears drafts either.
                stack.enter_context(FileLock(draft.with_suffix(".lock"), _WAIT))
            yield draft
    finally:
        _remove(draft)


def clear_drafts(folder: Path) -> None:
    """Remove what killed writers have left."""
    from filelock import FileLock

    for draft in {path.with_suffix(".tmp") for path in folder.glob(_NAMES)}:
        with suppress(*_NO_LOCK):
            with FileLock(draft.with_suffix(".lock"), timeout=0):
                draft.unlink(missing_ok=True)
            _remove(draft)


def _remove(draft: Path) -> None:
    for path in (draft, draft.with_suffix(".lock")):
        with suppress(OSError):
            path.unlink()
