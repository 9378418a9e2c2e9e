"""A problem file, read once however many formats look at it."""

import re
from itertools import islice
from pathlib import Path

from metaround.lazy import cached_property
from metaround.text import FilePath, Tokens

_LINE = re.compile(r"\S[^\n]*")
_NUMBERS = re.compile(r"[-+.\d][-+.\deE\s]*")


class Source:
    """What a reader is given: the file as `text`, as `tokens` or, for table readers, as `table`.

    `name` is for messages. `suffix` is in lower case, and is the one before any `.gz`.
    """

    HEAD = 500

    def __init__(self, path: FilePath) -> None:
        from metaround.tables import Inputs, TableFile

        self.table = path if isinstance(path, TableFile) else Inputs().open(path)
        self.path = Path(path)
        self.name = str(path)
        self.suffix = Path(self.path.name.lower().removesuffix(".gz")).suffix

    @cached_property
    def text(self) -> str:
        """The content; a workbook has none."""
        content = self.table.inputs.content(self.table)
        return content if isinstance(content, str) else ""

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

    @property
    def is_dimacs(self) -> bool:
        """Whether the file has a line such as "p edge 5 7", as DIMACS and PACE graphs do."""
        return self.has(r"p\s+[a-z]\w*\s+\d+\s+\d+$")

    def has(self, pattern: str) -> bool:
        """Whether this regular expression matches from the start of a line of the head."""
        return re.search(f"^(?:{pattern})", self._top, re.IGNORECASE | re.MULTILINE) is not None

    @cached_property
    def _top(self) -> str:
        return "\n".join(line[:1000] for line in self.head)
