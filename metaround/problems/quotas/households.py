"""Rules that admit one person for each address, phone number or the like."""

import re
from collections import Counter
from collections.abc import Collection, Hashable, Sequence
from typing import Any

from metaround.errors import MetaroundError
from metaround.labels import fold
from metaround.tables.names import is_unknown, words_of
from metaround.tables.numbers import is_error

Rule = tuple[Hashable, ...]  # The features that together make an address.

_CODE = re.compile(r"post ?(al )?code|zip|phone|mobile")  # Spaces in these mean nothing.


def rules_of(one_per: Any, features: Collection[Hashable]) -> list[Rule]:
    """`one_per` is a rule or a list of rules; a rule is a feature, "a,b" or a list of features."""
    if one_per is None:
        return []
    if isinstance(one_per, tuple) and len(one_per) > 1 and one_per not in features:
        raise MetaroundError(
            f"one_per={one_per!r} could be one rule or several. Write {list(one_per)!r} for a "
            f"rule each, or {[one_per]!r} for one rule."
        )
    if isinstance(one_per, str) and one_per not in features:
        one_per = one_per.split("\n")  # As a command passes a repeated option.
    given = one_per if isinstance(one_per, list) else [one_per]
    return list(dict.fromkeys(_rule(each, features) for each in given))


def _rule(given: Any, features: Collection[Hashable]) -> Rule:
    if isinstance(given, str):
        whole = fold(given) in {fold(str(feature)) for feature in features}
        return (given,) if whole else tuple(part.strip() for part in given.split(","))
    parts = given if isinstance(given, list | tuple) and given not in list(features) else [given]
    if not parts or not all(isinstance(part, Hashable) for part in parts):
        raise MetaroundError(f"one_per has {given!r}; a rule must name one feature or several.")
    return tuple(parts)


def homes_of(rule: Rule, columns: Sequence[Sequence[Hashable]]) -> list[str | None]:
    """Each person's address under `rule`, spelled in one way; None where it is unknown."""
    spelled = [
        [_spelled(feature, cell) for cell in cells]
        for feature, cells in zip(rule, columns, strict=True)
    ]
    homes = [
        None if None in parts or not any(parts) else parts for parts in zip(*spelled, strict=True)
    ]
    for parts, count in Counter(homes).items():
        if parts is not None and count > 1 and len(parts) > 1 and sum(map(bool, parts)) == 1:
            feature, known = next(pair for pair in zip(rule, parts, strict=True) if pair[1])
            raise MetaroundError(
                f"{count} people have {feature} = {known!r} and no other part of "
                f"{', '.join(map(str, rule))}, so they may or may not share it. Fill in the empty "
                "cells, or write n/a in them."
            )
    return [None if parts is None else ", ".join(map(str, parts)) for parts in homes]


def _spelled(feature: Hashable, cell: Hashable) -> str | None:
    """An empty cell may be a line that the address lacks; "n/a" and its likes give None."""
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    text = fold(str(cell))
    if not isinstance(cell, str) and (cell is None or text in ("nan", "<na>", "nat")):
        return ""
    if is_error(text):
        raise MetaroundError(f"Someone has {feature} = {cell!r}, which is an error. Mend it.")
    if (len(text) > 1 and is_unknown(text)) or text in ("-", "?", "–"):
        return None
    if "@" in text or not isinstance(cell, str):
        return text
    gap = "" if _CODE.search(words_of(str(feature))) else " "
    return gap.join(re.findall(r"\w+", text))
