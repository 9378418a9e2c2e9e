"""LP files, in the CPLEX dialect that Gurobi, HiGHS, SCIP and PuLP write too."""

import re
from collections.abc import Iterator
from itertools import islice
from math import inf
from typing import NamedTuple

from metaround.errors import MetaroundError
from metaround.problems.model import Model
from metaround.problems.model.draft import Draft
from metaround.problems.source import Source
from metaround.text import line_error, quoted

_KEYWORD = re.compile(
    r"\s*(?:(?P<min>min(?:imi[sz]e|imum)?)|(?P<max>max(?:imi[sz]e|imum)?)"
    r"|(?P<rows>subject\s+to|such\s+that|s\.t\.|st\.?)|(?P<bounds>bounds?)"
    r"|(?P<binary>bin(?:ary|aries)?)|(?P<general>gen(?:erals?)?|integers?)"
    r"|(?P<unsupported>semi-continuous|semis?|sos|general\s+constraints|lazy\s+constraints"
    r"|user\s+cuts|pwlobj)|(?P<end>end))(?:\s*$|\s+(?![\s:<>=]))",
    re.IGNORECASE,
)
_NAME = r"[^\s\d.:<>=+\-*^\[\]][^\s:<>=+\-*^]*"
_RELATION = re.compile("[<>]=?|=[<>]?")
_TURNED = str.maketrans("<>", "><")
_TOKEN = re.compile(
    rf"(?P<label>[^\s:<>=+\-]{{1,255}})\s*:|(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)"
    rf"|(?P<name>{_NAME})|(?P<sign>[-+](?!>))|(?P<relation>{_RELATION.pattern})|(?P<other>->|\S)"
)
_COMMENT = re.compile(r"\\\*[^\\]*\*\\|\\[^\n]*")
_SECTION, _INFINITY = "section", ("inf", "infinity")


class _Token(NamedTuple):
    kind: str
    text: str
    line: int


def read_lp(file: Source) -> Model:
    reader = _Reader(file)
    reader.read()
    return reader.draft.model(oracle="diving")


class _Reader:
    def __init__(self, file: Source) -> None:
        self.draft = Draft(file.name)
        text = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), file.text)
        self._lines = text.rstrip().split("\n")
        self._stream = self._tokens(self._lines)
        self._next = next(self._stream)

    def _tokens(self, lines: list[str]) -> Iterator[_Token]:
        for number, line in enumerate(lines, 1):
            keyword, start = _KEYWORD.match(line), 0
            # A variable may be called "bin" or "end".
            if keyword and (keyword[0].strip() not in self.draft.columns or number == len(lines)):
                start = keyword.end()
                yield _Token(_SECTION, str(keyword.lastgroup), number)
            for found in _TOKEN.finditer(line, start):
                kind = str(found.lastgroup)
                yield _Token(kind, found[kind], number)
        while True:
            yield _Token(_SECTION, "", len(lines))

    def _take(self, kind: str) -> str | None:
        """The next token, if it is of this kind."""
        token = self._next
        if token.kind != kind:
            return None
        self._next = next(self._stream)
        return token.text

    def _need(self, kind: str, expected: str) -> str:
        if not self._next.text or (text := self._take(kind)) is None:
            raise self._error(expected)
        return text

    def _error(self, expected: str) -> MetaroundError:
        kind, text, line = self._next
        message = (
            f"expected {expected}, not {'a new section' if kind == _SECTION else quoted(text)}."
        )
        if not text:
            message = "the file is cut off: it has no End."
        elif text in ("[", "^", "->"):
            message = "quadratic terms and indicator constraints are not supported."
        return line_error(self.draft.source_name, line, message)

    def read(self) -> None:
        draft = self.draft
        if self._next[:2] not in ((_SECTION, "min"), (_SECTION, "max")):
            raise self._error("Minimize or Maximize")
        draft.sense = "max" if self._take(_SECTION) == "max" else "min"
        self._take("label")
        for j, value in self._terms()[0]:
            draft.cost[j] += value
        binaries, sections = [], set[str]()
        while self._next[:2] not in ((_SECTION, "min"), (_SECTION, "max")):
            if self._next[:2] == (_SECTION, "rows") and "rows" in sections:
                raise self._error("a label before a variable called st")
            sections.add(section := self._need(_SECTION, "+, − or a new section"))
            if section == "end":
                break
            while self._next.kind != _SECTION:
                if section == "rows":
                    self._constraint()
                elif section == "bounds":
                    self._bound()
                elif section == "unsupported":
                    raise self._error("nothing here, as only linear constraints are supported")
                else:
                    j = draft.column(self._need("name", "a variable"))
                    draft.integer[j] = True
                    binaries += [j] * (section == "binary")
        if self._next.text:
            raise self._error("one objective, and nothing after End")
        for j in binaries:
            draft.lower[j], draft.upper[j] = max(draft.lower[j], 0.0), min(draft.upper[j], 1.0)

    def _sign(self) -> float:
        sign = 1.0
        while text := self._take("sign"):
            sign = -sign if text == "-" else sign
        return sign

    def _value(self) -> float:
        sign = self._sign()
        if self._next.text.lower() in _INFINITY and self._take("name"):
            return sign * inf
        return sign * float(self._need("number", "a number"))

    def _terms(self) -> tuple[list[tuple[int, float]], float]:
        """A sum: its variables with their coefficients, and its constant."""
        terms, constant, starts = [], 0.0, {"sign", "number", "name"}
        while self._next.kind in starts:
            starts, sign = {"sign"}, self._sign()
            number = self._take("number")
            value = sign * float(number or 1)
            if self._next.kind == "name" and self._next.text.lower() in _INFINITY:
                constant += value * self._value()
            elif self._next.kind == "name" or number is None:
                if self._next.kind == "name":  # Known before the next line is looked at.
                    self.draft.column(self._next.text)
                terms.append((self.draft.columns[self._need("name", "a variable")], value))
            else:
                constant += value
        return terms, constant

    def _constraint(self) -> None:
        """``sum <= b``, or ``a <= sum <= b``."""
        name, (terms, constant) = self._take("label"), self._terms()
        relation, line = self._need("relation", "+, − or a comparison"), self._next.line
        sides = []
        # An empty constraint, such as 0 <= 1, is no range.
        if not terms and len(list(islice(_RELATION.finditer(self._lines[line - 1]), 2))) > 1:
            terms, offset = self._terms()
            sides = [(relation.translate(_TURNED), constant - offset)]
            relation, constant = self._need("relation", "a comparison"), offset
        sides.append((relation, self._value() - constant))
        if self._next.line == line and self._next.kind in ("name", "sign"):
            raise self._error("only a number on the right of the comparison")
        i = self.draft.row(name, *_narrowed(sides, -inf, inf))
        for j, value in terms:
            self.draft.add(i, j, value)

    def _bound(self) -> None:
        """``x free``, ``x <= b``, ``a <= x`` or ``a <= x <= b``."""
        draft, sides = self.draft, []
        if self._next.kind != "name" or self._next.text.lower() in _INFINITY:
            value = self._value()
            sides.append((self._need("relation", "a comparison").translate(_TURNED), value))
        j = draft.column(self._need("name", "a variable"))
        if relation := self._take("relation"):
            sides.append((relation, self._value()))
        elif not sides:
            if self._next.text.lower() != "free" or not self._take("name"):
                raise self._error("a comparison, or free")
            sides = [(">", -inf), ("<", inf)]
        draft.lower[j], draft.upper[j] = _narrowed(sides, draft.lower[j], draft.upper[j])


def _narrowed(sides: list[tuple[str, float]], lower: float, upper: float) -> tuple[float, float]:
    """The range that these comparisons state; `lower` and `upper` where they are silent."""
    return (
        max((side for relation, side in sides if "<" not in relation), default=lower),
        min((side for relation, side in sides if ">" not in relation), default=upper),
    )
