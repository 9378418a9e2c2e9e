"""Matching names as people write them, in a file or in Python, to a problem's own.

Coordinates, the values of features, the titles of columns and sheets are all found here.
"""

import difflib
import re
import unicodedata
from collections.abc import Sequence

from metaround.lazy import cached_property
from metaround.text import quoted, shortened

_WHOLE_NUMBER = re.compile(r"^(-?\d+)\.0+$")


def fold(name: str) -> str:
    """`name` without the differences that people overlook: case, spacing, Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


class Labels:
    """Finds a label by its exact name, or else by the only name that differs by `fold`."""

    def __init__(self, labels: Sequence[str]) -> None:
        self.names = labels
        self._exact = {label: i for i, label in enumerate(labels)}

    def __len__(self) -> int:
        return len(self.names)

    def __contains__(self, name: str) -> bool:
        return self.find(name) is not None

    @cached_property
    def _folded(self) -> dict[str, int | None]:
        found: dict[str, int | None] = {}
        for i, key in enumerate(map(fold, self.names)):
            found[key] = None if key in found else i
        return found

    def find(self, name: str) -> int | None:
        i = self._exact.get(name)
        return self._folded.get(fold(name)) if i is None else i

    def find_all(self, name: str) -> list[int]:
        """Every label that `name` could mean, where labels may repeat, as titles do."""
        if name in self._exact:
            return [i for i, label in enumerate(self.names) if label == name]
        key = fold(name)
        return [i for i, label in enumerate(self.names) if fold(label) == key]

    def find_parts(self, *parts: str) -> int | None:
        """The label of one name or of a pair. An edge has two ends, so "a-b" is also "b-a"."""
        i = self.find("-".join(parts))
        return self.find("-".join(reversed(parts))) if i is None else i

    def find_cells(self, *cells: str) -> int | None:
        """As `find_parts`, and 1.0 is also the name 1: so pandas saves a column with a gap."""
        i = self.find_parts(*cells)
        if i is not None:
            return i
        return self.find_parts(*(_WHOLE_NUMBER.sub(r"\1", cell) for cell in cells))

    def unknown(self, name: str) -> str:
        """A message for a name that matches no label."""
        close = difflib.get_close_matches(name[:60], self.names[:5000], n=1, cutoff=0.75)
        hint = f"Did you mean {quoted(close[0])}?" if close else f"They are {listed(self.names)}."
        return f"{quoted(name)} is not one of the problem's names. {hint}"


def listed(names: Sequence[str]) -> str:
    """The first few names, for a message."""
    return shortened([*map(quoted, names[:5]), *names[5:]], 5)
