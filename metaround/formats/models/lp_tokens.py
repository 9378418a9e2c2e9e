"""An LP file as tokens: which lines are headings, and where a name ends.

The format reserves its keywords and signs, but programs write their users' names as they are:
a variable may be called gen, 2nd or ship[Saint-Malo].
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from metaround.formats.models.makers import maker_of
from metaround.text import line_error, quoted

SECTION = "section"
RELATION = re.compile("[<>]=?|=[<>]?")

_KEYWORD = re.compile(
    r"\s*(?:(?P<min>min(?:imi[sz]e|imum)?)|(?P<max>max(?:imi[sz]e|imum)?)"
    r"|(?P<rows>subject\s+to|such\s+that|s\.t\.|st\.?)|(?P<bounds>bounds?)"
    r"|(?P<binary>bin(?:ary|aries)?)|(?P<general>gen(?:erals?)?|integers?)"
    r"|(?P<unsupported>semi-continuous|semis?|sos|general\s+constraints|lazy\s+constraints"
    r"|user\s+cuts|pwlobj)|(?P<end>end))(?:\s*$|\s+(?![\s:<>=]))",
    re.IGNORECASE,
)
_LISTS = ("binary", "general")
_COMMENT = re.compile(r"\\\*[^\\]*\*\\|\\[^\n]*")
_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_INITIAL = r"[^\s\d.:<>=+\-*^\[\]]"
_INDEX = r"\[[^\s\[\]]*\]|\([^\s()]*\)|[\[(]"  # Brackets may hold signs.
_NAME = rf"(?!\(){_INITIAL}(?:[^\s:<>=+\-*^\[(]+|{_INDEX})*+"
_LABEL = rf"(?:[^\s:<>=+\-\[(]+|{_INDEX})++"


def _token_pattern(label: str, name: str) -> re.Pattern[str]:
    return re.compile(
        rf"(?=\S)(?:(?P<sign>[-+](?!>))|(?P<relation>{RELATION.pattern})|(?P<label>{label})\s*:"
        rf"|(?P<number>{_NUMBER})|(?P<name>{name})|(?P<other>->|\S))"
    )


_TOKEN = _token_pattern(_LABEL, _NAME)
_EARLIER_TOKEN = _token_pattern(r"[^\s:<>=+\-]{1,255}", rf"{_INITIAL}[^\s:<>=+\-*^]*")
_VARIABLE = re.compile(rf"{_NAME}\s*:|({_NAME})")
_FIRST_LABEL = re.compile(r"\s*([^\s+-]\S*):(?!\S)")
_ONE_TOKEN = re.compile(rf"[-+]?(?:{_NUMBER}|({_NAME}))?|\S*:|->|[\[\]].*")
_WORD = re.compile(r"\S+")
_LONGEST_NAME = 255


class Token(NamedTuple):
    kind: str
    text: str
    line: int


class _Line(NamedTuple):
    """A line that is not blank. `body` is what follows its heading, if it starts a `section`."""

    number: int
    section: str
    is_heading: bool
    body: str


class LpText:
    """With `earlier`, the text is cut up as version 0.1 did it, whose saved states depend on it."""

    def __init__(self, source_name: str, text: str, earlier: bool) -> None:
        self._name, self._earlier = source_name, earlier
        self.maker = None if earlier else maker_of(text)
        bare = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)
        self.lines = bare.rstrip().split("\n")

    def tokens(self) -> Iterator[Token]:
        """Every token, and then empty headings without end."""
        lines = list(self._sorted_lines())
        odd_names = set[str]() if self._earlier else self._odd_names(lines)
        pattern = _EARLIER_TOKEN if self._earlier else _TOKEN
        for number, section, is_heading, body in lines:
            if is_heading:
                yield Token(SECTION, section, number)
            start = 0
            if not self._earlier and (label := _FIRST_LABEL.match(body)):
                start = label.end()
                yield Token("label", label[1], number)
            for word in _WORD.finditer(body, start) if odd_names else ():
                if word[0] in odd_names:
                    yield from _tokens_in(body[start : word.start()], pattern, number)
                    yield Token("name", word[0], number)
                    start = word.end()
            yield from _tokens_in(body[start:], pattern, number)
        while True:
            yield Token(SECTION, "", len(self.lines))

    def _sorted_lines(self) -> Iterator[_Line]:
        filled = [(number, line) for number, line in enumerate(self.lines, 1) if line.strip()]
        margins = [len(line) - len(line.lstrip()) for _, line in filled]
        keywords = [_KEYWORD.match(line) for _, line in filled]
        mention = re.compile("|".join({re.escape(found[0].strip()) for found in keywords if found}))
        variables, sections = set[str](), [""]
        for k, (number, line) in enumerate(filled):
            is_heading = False
            if keyword := keywords[k]:
                is_variable = keyword[0].strip() in variables
                if k in (0, len(filled) - 1):
                    is_heading = True
                elif self._earlier:
                    is_heading = not is_variable
                else:
                    indented = [margin > margins[0] for margin in margins[k - 1 : k + 2]]
                    is_heading = self._is_heading(keyword, number, is_variable, indented, sections)
                if is_heading:
                    sections.append(str(keyword.lastgroup))
                    line = line[keyword.end() :]
            if mention.search(line):  # Only variables that look like keywords matter.
                variables.update(_VARIABLE.findall(line))
            yield _Line(number, sections[-1], is_heading, line)

    def _is_heading(
        self,
        keyword: re.Match[str],
        number: int,
        is_variable: bool,
        indented: list[bool],
        sections: list[str],
    ) -> bool:
        """`indented` is for the line above, this one and the next; `sections` are those so far."""
        above, here, below = indented
        rest = keyword.string[keyword.end() :].strip()
        if self.maker == "highs":  # It indents all but headings, and lists unused variables.
            return not here
        if self.maker and here and sections[-1] in ("min", "max"):
            return False
        if sections[-1] == "bounds" and rest.lower() == "free":
            return False
        if not is_variable:
            return True
        if here or rest or keyword.lastgroup in (*sections, "min", "max", "end"):
            return False
        if above or below or sections[-1] not in _LISTS:
            return True
        if self.maker == "pulp" or keyword.lastgroup in ("rows", "bounds", "unsupported"):
            return False
        raise line_error(
            self._name,
            number,
            f"{quoted(keyword[0].strip())} could be a heading or the variable. Indent the lines "
            "that list variables.",
        )

    def _odd_names(self, lines: list[_Line]) -> set[str]:
        """The words, such as a-b and 2nd, that would be several tokens but are one name here.

        Such a word is a name if it is listed as a whole variable, or if a program wrote the file:
        they all put spaces around a name.
        """
        listed, used = set[str](), set[str]()
        for line in lines:
            (listed if line.section in _LISTS else used).update(line.body.split())
        plain, several = set[str](), []
        for word in used | listed if self.maker else used & listed:
            if single := _ONE_TOKEN.fullmatch(word):
                plain.add(single[1])
            elif len(word) <= _LONGEST_NAME:
                several.append(word)
        names = listed.intersection(several)
        for word in sorted(set(several) - listed):
            parts = list(_tokens_in(word, _TOKEN, 0))
            kinds = [part.kind for part in parts]
            if kinds[0] in ("sign", "relation") or "name" not in kinds:
                continue
            if plain.isdisjoint(part.text for part in parts):
                names.add(word)
            elif kinds[0] == "name" and "relation" not in kinds:  # It may have been added by hand.
                raise line_error(
                    self._name,
                    next(line.number for line in lines if word in line.body.split()),
                    f"{quoted(word)} could be one name or a sum. Put spaces around its signs, or "
                    "write the model as MPS.",
                )
        return names


def _tokens_in(text: str, pattern: re.Pattern[str], line: int) -> Iterator[Token]:
    for found in pattern.finditer(text):
        kind = str(found.lastgroup)
        yield Token(kind, found[kind], line)
