"""The files that one command reads, and what its user said about their sheets and columns."""

import os
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from metaround.errors import MetaroundError
from metaround.labels import fold, listed
from metaround.tables.names import title_of
from metaround.text import WORKBOOK_SUFFIXES, FilePath, codec_of, quoted, read_bytes, text_of

_ZIP_START = b"PK\x03\x04"


def several(given: Any, option: str) -> list[str]:
    """The titles of an option that may be repeated. A saved state has them one a line."""
    if given is None:
        return []
    if isinstance(given, str):
        return given.split("\n")
    if not isinstance(given, Iterable):
        raise MetaroundError(f"{option} is {given!r}; it must be a title, or a list of titles.")
    return [str(title) for title in given]


class Inputs:
    """Opens each file once, and sees to it that every option finds its column or sheet.

    `id` and `value` go to the first table that has such a column; `ignore` goes to all, and
    `encoding` to every text file.

    `trusting` reads past every doubt (see `Table.doubt`). It is for the problem of a saved
    learner, whose fingerprint shows whether the table was read as it was at the start.
    """

    def __init__(self, options: Mapping[str, Any] | None = None, *, trusting: bool = False) -> None:
        given = {name: value for name, value in (options or {}).items() if value is not None}
        self.chosen: dict[str, str] = {
            name: str(given[name]) for name in ("id", "value") if name in given
        }
        self.ignore = several(given.get("ignore"), "ignore")
        self.sheets = several(given.get("sheet"), "sheet")
        self.encoding: str | None = given.get("encoding")
        if self.encoding is not None:
            codec_of(self.encoding)  # A misspelt one is refused even if no file needs it.
        self.trusting = trusting
        self.files: list[TableFile] = []
        self.used: dict[tuple[str, str], TableFile] = {}  # By option and title.
        self.titles: dict[str, None] = {}  # Those of every table so far.
        self._contents: dict[str, str | bytes] = {}

    def open(self, path: FilePath, signs: Collection[str] = ()) -> "TableFile":
        """`signs` are titles by which to tell this table's sheet from others in a workbook."""
        self.files.append(TableFile(path, self, signs))
        return self.files[-1]

    def content(self, path: FilePath) -> str | bytes:
        """A file's text, or a workbook's bytes. It is kept, as a pipe can be read only once."""
        key = os.path.realpath(path)
        if key not in self._contents:
            self._contents[key] = content_of(path, self.encoding)
        return self._contents[key]

    def hint(self) -> str:
        """For an error's message: an option that may be misspelt, and so be its cause."""
        known = {spell(title) for title in self.titles for spell in (fold, title_of)}
        for option, title in self._titled():
            if known and (option, title) not in self.used and fold(title) not in known:
                return f" No column so far is called {quoted(title)}, which --{option} names."
        return ""

    def _titled(self) -> list[tuple[str, str]]:
        return [*self.chosen.items(), *(("ignore", title) for title in self.ignore)]

    def require_used(self) -> None:
        """Refuse an option that no table took: it is misspelt, and so did not do its job."""
        for name in self.sheets:
            if ("sheet", name) not in self.used:
                raise MetaroundError(f"--sheet: no table was read from a sheet {quoted(name)}.")
        for option, title in self._titled():
            if (option, title) in self.used:
                continue
            if title in self.titles:
                raise MetaroundError(f"--{option} {quoted(title)} has no use in this table.")
            known = f" They are {listed(list(self.titles))}." if self.titles else ""
            raise MetaroundError(f"--{option}: no column is called {quoted(title)}.{known}")


class TableFile:
    """A path for any table reader, which brings the options and notes what was left out."""

    def __init__(self, path: FilePath, inputs: Inputs, signs: Collection[str] = ()) -> None:
        self.path = os.fspath(path)
        self.inputs = inputs
        self.signs = signs
        self.sheet: str | None = None  # Of a workbook that has several.
        self.ignored: dict[str, None] = {}  # The titles of columns.
        self.skipped: set[int] = set()  # The lines of rows.
        self.said = False

    def __fspath__(self) -> str:
        return self.path

    def __str__(self) -> str:
        return self.path

    def sharers(self) -> list["TableFile"]:
        """The other tables that come from the same file."""
        here = os.path.realpath(self.path)
        others = (file for file in self.inputs.files if file is not self)
        return [file for file in others if os.path.realpath(file.path) == here]


def content_of(path: FilePath, encoding: str | None) -> str | bytes:
    """A file's text, or a workbook's bytes."""
    data = read_bytes(path)
    if Path(path).suffix.lower() in WORKBOOK_SUFFIXES or data.startswith(_ZIP_START):
        return data
    return text_of(data, path, encoding)
