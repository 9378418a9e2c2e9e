"""LP files, in the CPLEX dialect that Gurobi, HiGHS, OR-Tools, PuLP, Pyomo and SCIP write too."""

import re
from functools import partial
from itertools import islice
from math import inf

from metaround.errors import MetaroundError
from metaround.formats.models.lp_tokens import RELATION, SECTION, LpText
from metaround.formats.models.makers import without_helpers
from metaround.formats.models.readings import model_of
from metaround.formats.source import Source
from metaround.problems.model import Model
from metaround.problems.model.draft import Draft
from metaround.text import line_error, quoted

_TURNED = str.maketrans("<>", "><")
_CONSTANT_BOUND = re.compile(r"\n (Constant = 1|1 <= Constant <= 1)\n")
_INFINITY = ("inf", "infinity")


def read_lp(file: Source) -> Model:
    reader = _LpReader(file.name, file.text, earlier=False)
    written = reader.read()
    draft = without_helpers(written, reader.maker)
    writes_constant = reader.maker in ("gurobi", "or-tools") and _CONSTANT_BOUND.search(file.text)
    if writes_constant and "Constant" in draft.columns:
        raise MetaroundError(
            f"{file.name} uses the name 'Constant' for a variable and for the objective's "
            "constant. Rename the variable, or write the model as MPS."
        )
    return model_of(draft, written, partial(_earlier_reading, file.name, file.text))


def _earlier_reading(source_name: str, text: str) -> Model:
    return Model(**_LpReader(source_name, text, earlier=True).read().arguments(), oracle="diving")


class _LpReader:
    def __init__(self, source_name: str, text: str, earlier: bool) -> None:
        self.draft = Draft(source_name)
        lp_text = LpText(source_name, text, earlier)
        self.maker, self._lines, self._earlier = lp_text.maker, lp_text.lines, earlier
        self._bounded: set[int] = set()
        self._stream = lp_text.tokens()
        self._next = next(self._stream)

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
            f"expected {expected}, not {'a new section' if kind == SECTION else quoted(text)}."
        )
        if not text:
            message = "the file is cut off: it has no End."
        elif text in ("[", "^", "->"):
            message = "quadratic terms and indicator constraints are not supported."
        elif text == "(":
            message = "a sum cannot be in brackets. Multiply it out."
        return line_error(self.draft.source_name, line, message)

    def read(self) -> Draft:
        draft = self.draft
        if self._next[:2] not in ((SECTION, "min"), (SECTION, "max")):
            raise self._error("Minimize or Maximize")
        draft.sense = "max" if self._take(SECTION) == "max" else "min"
        self._take("label")
        terms, draft.constant = self._terms()
        for j, value in terms:
            draft.cost[j] += value
        binaries, sections = [], set[str]()
        while self._next[:2] not in ((SECTION, "min"), (SECTION, "max")):
            if self._next[:2] == (SECTION, "rows") and "rows" in sections:
                raise self._error("a label before a variable called st")
            sections.add(section := self._need(SECTION, "+, − or a new section"))
            if section == "end":
                break
            while self._next.kind != SECTION:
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
        return draft

    def _sign(self) -> float:
        sign = 1.0
        while text := self._take("sign"):
            sign = -sign if text == "-" else sign
        return sign

    def _value(self) -> float:
        sign = self._sign()
        if self._at_infinity() and self._take("name"):
            return sign * inf
        return sign * float(self._need("number", "a number"))

    def _terms(self, *, may_be_side: bool = False) -> tuple[list[tuple[int, float]], float]:
        """A sum: its variables with their coefficients, and its constant.

        "inf" is a variable, except where the sum may be the first side of a range.
        """
        terms, constant, starts = [], 0.0, {"sign", "number", "name"}
        while self._next.kind in starts:
            starts, sign = {"sign"}, self._sign()
            number = self._take("number")
            value = sign * float(number or 1)
            if self._at_infinity() and (self._earlier or (may_be_side and self._at_range())):
                constant += value * self._value()
            elif self._next.kind == "name" or number is None:
                terms.append((self.draft.column(self._need("name", "a variable")), value))
            else:
                constant += value
            may_be_side = False
        return terms, constant

    def _at_infinity(self) -> bool:
        return self._next.kind == "name" and self._next.text.lower() in _INFINITY

    def _at_range(self) -> bool:
        """Whether this line has a second comparison."""
        return len(list(islice(RELATION.finditer(self._lines[self._next.line - 1]), 2))) > 1

    def _constraint(self) -> None:
        """``sum <= b``, or ``a <= sum <= b``."""
        name, (terms, constant) = self._take("label"), self._terms(may_be_side=True)
        relation, line = self._need("relation", "+, − or a comparison"), self._next.line
        sides = []
        # An empty constraint, such as 0 <= 1, is no range.
        if not terms and self._at_range():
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
        is_variable = self._next.text in draft.columns
        if self._next.kind != "name" or (self._at_infinity() and not is_variable):
            value = self._value()
            sides.append((self._need("relation", "a comparison").translate(_TURNED), value))
        j = draft.column(self._need("name", "a variable"))
        if relation := self._take("relation"):
            sides.append((relation, self._value()))
        elif not sides:
            if self._next.text.lower() != "free" or not self._take("name"):
                raise self._error("a comparison, or free")
            sides = [(">", -inf), ("<", inf)]
        if self.maker == "or-tools" and j not in self._bounded:
            draft.lower[j] = -inf  # It writes every lower bound that there is, even 0.
        self._bounded.add(j)
        draft.lower[j], draft.upper[j] = _narrowed(sides, draft.lower[j], draft.upper[j])


def _narrowed(sides: list[tuple[str, float]], lower: float, upper: float) -> tuple[float, float]:
    """The range that these comparisons state; `lower` and `upper` where they are silent."""
    return (
        max((side for relation, side in sides if "<" not in relation), default=lower),
        min((side for relation, side in sides if ">" not in relation), default=upper),
    )
