"""MPS files, free or in fixed columns.

HiGHS's own reader skips what it does not understand and still reports success. This one reads
every line or refuses the file.
"""

import logging
import re
from functools import partial
from math import inf, isnan, nan
from typing import Any

from metaround.formats.models.makers import without_helpers
from metaround.formats.models.readings import model_of
from metaround.formats.source import Source
from metaround.problems.model import Model
from metaround.problems.model.draft import Draft
from metaround.text import line_error, quoted, shortened

_SECTIONS = {"ROWS", "COLUMNS", "RHS", "RANGES", "BOUNDS", "ENDATA"}
_TITLED = {"NAME", "OBJSENSE", "OBJSENS", "OBJNAME"}  # These may have their data on their line.
_FIELDS = ((1, 3), (4, 12), (14, 22), (24, 36), (39, 47), (49, 61))
_GAPS = (0, 3, 12, 13, 22, 23, 36, 37, 38, 47, 48)
_SENSE_COMMENT = re.compile(r"\*\s*SENSE\s*:\s*(MAX|MIN)", re.IGNORECASE)
_PULP_4_NUMBER = re.compile(r"\d\.\d{12}e(?:\d|-\d\b)")  # PuLP 3 writes e+00 and e-01.
_OR_TOOLS_BOUNDS = "BOUND"  # OR-Tools names a variable that is in no row only in this set.
_OBJECTIVE, _FREE = -1, -2  # In place of a row's number.


class _LineError(Exception):
    """What is wrong with the line being read."""


def read_mps(file: Source) -> Model:
    # Only names with spaces need fixed columns, and they make the free reading fail.
    failures = []
    for fixed in (False, True):
        reader = _MpsReader(file.name, fixed)
        try:
            reader.read(file.text)
        except _LineError as error:
            failures.append((reader.line, not fixed, str(error)))
        else:
            return reader.model()
    line, _, message = max(failures)
    raise line_error(file.name, line, message)


def _earlier_model(draft: Draft, options: dict[str, Any]) -> Model:
    return Model(**draft.arguments() | options, oracle="diving")


class _MpsReader:
    def __init__(self, source_name: str, fixed: bool) -> None:
        self.draft = Draft(source_name)
        self.line = 1
        self._fixed = fixed
        self._rows: dict[str, int] = {}
        self._kinds: list[str] = []
        self._objective: str | None = None
        self._marked = False
        self._seen: set[object] = set()
        self._set_names: dict[str, str] = {}
        self._ranges: dict[int, float] = {}
        self._bounded: set[int] = set()
        self._floored: set[int] = set()
        self._unused: list[str] = []
        self._titles: set[str] = set()  # Those of NAME, OBJSENSE and OBJNAME that have their data.
        self._earlier_options: dict[str, str] = {}

    def model(self) -> Model:
        """The model that was read, with a notice of what it leaves out."""
        spare = [name for name, i in self._rows.items() if i == _FREE]
        for names, remark in (
            (spare, "only one N row is the objective, so these are left out"),
            (self._unused, "these variables have bounds, but are in no row"),
        ):
            if names:
                listed = shortened([quoted(name) for name in names], 3)
                logging.getLogger("metaround").info(
                    f"{self.draft.source_name}: {remark}: {listed}."
                )
        draft = without_helpers(self.draft, None)
        earlier = partial(_earlier_model, self.draft, self._earlier_options)
        differs = draft is not self.draft or self._earlier_options
        return model_of(draft, self.draft, earlier if differs else None)

    def read(self, text: str) -> None:
        section = ""
        for number, line in enumerate(text.split("\n"), 1):
            if not (words := line.split()):
                continue
            self.line, head = number, words[0].upper()
            if line[0] == "*":
                if sense := _SENSE_COMMENT.match(line):  # As PuLP writes it.
                    self._sense(sense[1])
            elif section == "ENDATA":
                raise _LineError("there is more after ENDATA.")
            elif head in _SECTIONS and len(words) == 1:
                section = head
            elif line[0].isspace() and not (section == "NAME" and head in _TITLED):
                self._data(section, self._fields(line, words, section))
            elif head in _TITLED and not self._rows:
                section = head
                if line[0].isspace():  # Version 0.1 passed over it.
                    self._earlier_options["sense"] = self.draft.sense
                if words[1:] or head == "NAME":
                    self._data(section, words[1:])
            elif section not in _TITLED and (len(words) == 1 or head in ("QSECTION", "QCMATRIX")):
                raise _LineError(
                    f"the section {quoted(words[0])} is not supported, only linear models are."
                )
            else:
                self._data(section, self._fields(line, words, section))
        if section != "ENDATA":
            raise _LineError("the file is cut off: it has no ENDATA.")
        self._finish()
        if (
            self.draft.sense == "max"
            and "OBJSENSE" not in self._titles
            and _PULP_4_NUMBER.search(text)
        ):
            # PuLP 4 turns the costs round for solvers that ignore its comment; PuLP 3 does not.
            self.draft.cost = [0.0 - cost for cost in self.draft.cost]

    def _fields(self, line: str, words: list[str], section: str) -> list[str]:
        if self._fixed and section in _SECTIONS:
            if line[61:72].strip() or any(line[i : i + 1].strip() for i in _GAPS):
                raise _LineError("the line does not keep to the fixed columns that others need.")
            words = [field for a, b in _FIELDS if (field := line[a:b].strip())] or words
        if "$" in line or "*" in line:
            first = 3 if words[1:2] == [_OR_TOOLS_BOUNDS] and section == "BOUNDS" else 2
            for k, word in enumerate(words[first:], first):
                if word[0] in "$*" and word not in self._rows and word not in self.draft.columns:
                    return words[:k]
        return words

    def _data(self, section: str, words: list[str]) -> None:
        if section == "COLUMNS":
            self._column(words)
        elif section == "ROWS":
            self._row(words)
        elif section in ("RHS", "RANGES"):
            self._sides(section, words)
        elif section == "BOUNDS":
            self._bound(words)
        else:
            self._title("OBJSENSE" if section == "OBJSENS" else section, " ".join(words))

    def _title(self, section: str, text: str) -> None:
        if not section or section in self._titles:
            expected = "ROWS" if section else "NAME or ROWS"
            raise _LineError(f"expected {expected}, not {quoted(text)}. A comment starts with *.")
        self._titles.add(section)
        if section == "OBJNAME":
            self._objective = text
        elif section == "OBJSENSE":
            self._sense(text)

    def _sense(self, word: str) -> None:
        if not re.fullmatch("(MAX|MIN)(IMI[SZ]E)?", word.upper()):
            raise _LineError(f"the sense is {quoted(word)}; it must be MIN or MAX.")
        self.draft.sense = "max" if word.upper().startswith("MAX") else "min"

    def _row(self, words: list[str]) -> None:
        kind = words[0].upper()
        if len(words) != 2 or kind not in ("N", "L", "G", "E"):
            raise _LineError("a row is N, L, G or E, and then its name.")
        if (name := words[1]) in self._rows:
            raise _LineError(f"two rows are called {quoted(name)}.")
        if kind == "N":
            self._objective = self._objective or name
            self._rows[name] = _OBJECTIVE if name == self._objective else _FREE
        else:
            lower, upper = -inf if kind == "L" else 0.0, inf if kind == "G" else 0.0
            self._rows[name] = self.draft.row(name, lower, upper)
            self._kinds.append(kind)

    def _column(self, words: list[str]) -> None:
        draft = self.draft
        if len(words) == 3 and words[1].upper() == "'MARKER'":
            if (marker := words[2].upper()) not in ("'INTORG'", "'INTEND'"):
                raise _LineError(f"the marker {quoted(words[2])} is not supported.")
            self._marked = marker == "'INTORG'"
            return
        j = draft.column(words[0])
        draft.integer[j] |= self._marked
        for i, value in self._entries(words[1:], j):
            if i >= 0:
                draft.add(i, j, value)
            elif i == _OBJECTIVE:
                draft.cost[j] = value

    def _sides(self, section: str, words: list[str]) -> None:
        if len(words) % 2:
            self._require_one_set(section, words.pop(0))
        for i, value in self._entries(words, section):
            if i >= 0 and section == "RANGES":
                self._ranges[i] = value
            elif section == "RANGES":
                raise _LineError("an N row cannot have a range.")
            elif i == _OBJECTIVE:
                self.draft.constant = -value
            elif i >= 0:
                self.draft.row_lower[i] = -inf if self._kinds[i] == "L" else value
                self.draft.row_upper[i] = inf if self._kinds[i] == "G" else value

    def _entries(self, words: list[str], owner: int | str) -> list[tuple[int, float]]:
        if not words or len(words) % 2:
            raise _LineError("expected pairs of a row and a number. Is the file cut off?")
        entries = []
        for k in range(0, len(words), 2):
            if (i := self._rows.get(words[k])) is None:
                raise _LineError(f"there is no row {quoted(words[k])}.")
            if i != _FREE and (owner, i) in self._seen:
                raise _LineError(f"the value in row {quoted(words[k])} was given before.")
            self._seen.add((owner, i))
            entries.append((i, _number(words[k + 1])))
        return entries

    def _bound(self, words: list[str]) -> None:
        draft, (kind, *rest) = self.draft, words
        kind, value = kind.upper(), 0.0
        if kind not in ("UP", "LO", "FX", "UI", "LI", "FR", "MI", "PL", "BV"):
            raise _LineError(f"the bound type {quoted(kind)} is not supported.")
        if rest and (kind not in ("FR", "MI", "PL", "BV") or len(rest) == 3):
            value = _number(rest.pop())
        if len(rest) not in (1, 2):
            raise _LineError("a bound is a type, a set's name, a column and a number.")
        if len(rest) == 2:
            self._require_one_set("BOUNDS", rest[0])
        if rest[-1] not in draft.columns:
            if rest[:-1] != [_OR_TOOLS_BOUNDS]:
                raise _LineError(f"there is no column {quoted(rest[-1])}.")
            self._unused.append(rest[-1])
        j = draft.column(rest[-1])
        lower = {"LO": value, "LI": value, "FX": value, "FR": -inf, "MI": -inf, "BV": 0.0}
        upper = {"UP": value, "UI": value, "FX": value, "FR": inf, "PL": inf, "BV": 1.0}
        draft.lower[j] = lower.get(kind, draft.lower[j])
        draft.upper[j] = upper.get(kind, draft.upper[j])
        draft.integer[j] |= kind in ("UI", "LI", "BV")
        self._bounded.add(j)
        if kind in lower:
            self._floored.add(j)

    def _require_one_set(self, section: str, name: str) -> None:
        if self._set_names.setdefault(section, name) != name:
            raise _LineError(f"{quoted(name)} is a second set of {section}. Keep only one.")

    def _finish(self) -> None:
        """Apply the format's conventions on ranges, and on bounds that were left out."""
        draft = self.draft
        if self._objective and self._rows.get(self._objective) != _OBJECTIVE:
            raise _LineError(f"the objective {quoted(self._objective)} is not an N row.")
        for i, size in self._ranges.items():
            if self._kinds[i] == "G" or (self._kinds[i] == "E" and size > 0):
                draft.row_upper[i] = draft.row_lower[i] + abs(size)
            else:
                draft.row_lower[i] = draft.row_upper[i] - abs(size)
        for j, integer in enumerate(draft.integer):
            if integer and j not in self._bounded:
                draft.upper[j] = 1.0
            if draft.upper[j] < 0 and j not in self._floored:
                draft.lower[j] = -inf


def _number(word: str) -> float:
    try:
        value = float(word.replace("D", "e").replace("d", "e"))  # Fortran's exponents.
    except ValueError:
        value = nan
    if isnan(value):
        raise _LineError(f"{quoted(word)} is not a number.")
    return value
