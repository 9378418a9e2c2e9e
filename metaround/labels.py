"""Matching names as people write them, in a file or in Python, to a problem's own."""

import difflib
import unicodedata
from collections.abc import Sequence

from metaround.lazy import cached_property
from metaround.text import quoted, shortened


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

    def find_pair(self, first: str, second: str) -> int | None:
        """The label "first-second"; failing that, "second-first", as an edge has two ends."""
        i = self.find(f"{first}-{second}")
        return self.find(f"{second}-{first}") if i is None else i

    def unknown(self, name: str) -> str:
        """A message for a name that matches no label."""
        close = difflib.get_close_matches(name[:60], self.names[:5000], n=1, cutoff=0.75)
        hint = f"Did you mean {quoted(close[0])}?" if close else f"They are {listed(self.names)}."
        return f"{quoted(name)} is not one of the problem's names. {hint}"


def listed(names: Sequence[str]) -> str:
    """The first few names, for a message."""
    return shortened([*map(quoted, names[:5]), *names[5:]], 5)
