"""A problem file, read once however many formats look at it."""

import re
from functools import cached_property
from itertools import islice
from pathlib import Path

from metaround.text import FilePath, Tokens, read_text

_LINE = re.compile(r"\S[^\n]*")
_NUMBERS = re.compile(r"[-+.\d][-+.\deE\s]*")
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


class Source:
    """`suffix` is in lower case, and is the one before any `.gz`."""

    HEAD = 500

    def __init__(self, path: FilePath) -> None:
        self.path = Path(path)
        self.name = str(path)
        self.suffix = Path(self.path.name.lower().removesuffix(".gz")).suffix

    @cached_property
    def text(self) -> str:
        """The content; a workbook has none."""
        return "" if self.suffix in _WORKBOOKS else read_text(self.path)

    @cached_property
    def tokens(self) -> Tokens:
        return Tokens(self.text, self.name)

    @cached_property
    def head(self) -> list[str]:
        """The first lines that are not blank, stripped."""
        return [line[0].rstrip() for line in islice(_LINE.finditer(self.text), self.HEAD)]

    @property
    def is_numeric(self) -> bool:
        """Whether the file starts with bare numbers."""
        return bool(self.head) and _NUMBERS.fullmatch(self.head[0]) is not None

    def has(self, pattern: str) -> bool:
        """Whether this regular expression matches from the start of a line of the head."""
        head = "\n".join(line[:1000] for line in self.head)
        return re.search(f"^(?:{pattern})", head, re.IGNORECASE | re.MULTILINE) is not None
