"""People and quotas, from the forms in which users give them."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from math import inf
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from metaround.arrays import Indices
from metaround.coordinates import Coordinates, is_pandas
from metaround.errors import MetaroundError
from metaround.labels import Labels, fold
from metaround.limits import MAX_COORDINATES, require_list
from metaround.problems.quotas.from_pandas import quota_rows
from metaround.problems.quotas.households import Rule, homes_of
from metaround.text import shortened


class Limits(NamedTuple):
    """A quota's minimum and maximum, and how far a repair may move them."""

    low: int
    high: int
    lowest: float = 0
    highest: float = inf


Bounds = dict[Hashable, dict[Hashable, Limits]]  # By feature, then by value.
_ONE_AT_MOST = Limits(0, 1, 0, 1)


class Quota(NamedTuple):
    """From `low` to `high` people have this `value`. A repair keeps within the flexes."""

    column: int  # The feature's place in a row of groups.
    feature: Hashable
    value: Hashable
    low: int
    high: int
    min_flex: float
    max_flex: float

    def __str__(self) -> str:
        return f"{self.feature} = {self.value}"


def names_of(people: Any) -> Coordinates:
    if is_pandas(people, "DataFrame"):
        people = people.index
    if isinstance(people, Integral):
        return Coordinates(int(people))
    if not isinstance(people, Iterable):
        raise MetaroundError(f"The people must be a count, names, or a table, not {people!r}.")
    names = require_list(people, "The people", MAX_COORDINATES)
    if not all(isinstance(name, Hashable) for name in names):
        raise MetaroundError("Give the people as a DataFrame, or a dict from names to features.")
    return Coordinates(len(names), names)


def bounds_of(quotas: Any) -> Bounds:
    """Quotas as {feature: {value: (min, max)}}, {(feature, value): (min, max)} or a DataFrame.

    After min and max may come min_flex and max_flex.
    """
    try:
        if is_pandas(quotas, "DataFrame"):
            entries = quota_rows(quotas)
        elif all(isinstance(inner, Mapping) for inner in quotas.values()):
            entries = [(f, v, *pair) for f, inner in quotas.items() for v, pair in inner.items()]
        else:
            entries = [(f, v, *pair) for (f, v), pair in quotas.items()]
        bounds: Bounds = {}
        for feature, value, low, high, *flexes in entries:
            if fault := quota_fault(low, high, value in bounds.setdefault(feature, {})):
                raise MetaroundError(f"The quota for {feature} = {value} {fault}.")
            bounds[feature][value] = _limits(low, high, *flexes)
    except (AttributeError, KeyError, StopIteration, TypeError, ValueError):
        raise MetaroundError(
            "Give quotas as {feature: {value: (min, max)}}, or as a DataFrame with the columns "
            "feature, value, min and max."
        ) from None
    return bounds


def _limits(low: Any, high: Any, lowest: Any = None, highest: Any = None) -> Limits:
    """A flex that is not given sets no limit."""
    least = 0 if _is_blank(lowest) else float(lowest)
    return Limits(int(low), int(high), least, inf if _is_blank(highest) else float(highest))


def quota_fault(low: Any, high: Any, repeated: bool) -> str | None:
    if repeated:
        return "is given twice"
    if not all(
        isinstance(end, Real) and 0 <= float(end) < 1e15 and end % 1 == 0 for end in (low, high)
    ):
        return f"is {low} to {high}; both must be whole numbers, at least 0"
    return f"has a minimum of {low:g}, above its maximum of {high:g}" if low > high else None


def features_of(people: Any) -> list[Hashable]:
    """The features that the first person has."""
    if is_pandas(people, "DataFrame"):
        return list(people.columns)
    first = next(iter(people.values()), None) if isinstance(people, Mapping) else None
    return list(first) if isinstance(first, Mapping) else []


def grouped(
    people: Any, n: int, bounds: Bounds, size: int, rules: list[Rule]
) -> tuple[Indices, list[Quota]]:
    """Each person's quota under each feature, and the quotas. Unlisted values share a free one."""
    features = []
    for feature, listed in bounds.items():
        given = _values(people, feature)
        values = _as_listed(given, listed)
        # A DataFrame is spelled as its file was; a dict is code, in which a slip is worth a word.
        _require_somebody(feature, values if is_pandas(people, "DataFrame") else given, listed)
        features.append((feature, values, listed))
    for rule in rules:
        if len(rule) == 1 and rule[0] in bounds:
            raise MetaroundError(f"{rule[0]!r} cannot have both quotas and one_per.")
        homes: list[Hashable] = [*homes_of(rule, [_values(people, part) for part in rule])]
        shared = (home for home, count in Counter(homes).items() if count > 1 and home is not None)
        features.append((", ".join(map(str, rule)), homes, dict.fromkeys(shared, _ONE_AT_MOST)))
    groups = np.empty((n, len(features)), np.int64)
    quotas: list[Quota] = []
    for column, (feature, values, listed) in enumerate(features):
        place = {value: len(quotas) + k for k, value in enumerate(listed)}
        quotas += [
            Quota(column, feature, value, low, min(high, max(low, size)), lowest, highest)
            for value, (low, high, lowest, highest) in listed.items()
        ]
        groups[:, column] = [place.get(value, len(quotas)) for value in values]
        if any(value not in place for value in values):
            quotas.append(Quota(column, feature, "any other", 0, size, 0, size))
    return groups, quotas


def _as_listed(values: list[Hashable], listed: dict[Hashable, Limits]) -> list[Hashable]:
    """Each value as its quota spells it, so that "Town " or 1.0 cannot escape "town" or "1"."""
    keys = list(listed)
    labels = Labels([_text(key) for key in keys])
    spelling: dict[Hashable, Hashable] = {}
    for value in dict.fromkeys(values):
        i = None if value in listed else labels.find(_text(value))
        spelling[value] = value if i is None else keys[i]
    return [spelling[value] for value in values]


def _require_somebody(
    feature: Hashable, values: list[Hashable], listed: dict[Hashable, Limits]
) -> None:
    """Refuse a quota that nobody falls under, if somebody falls under none."""
    present = dict.fromkeys(values)
    others = [value for value in present if value not in listed]
    unused = [key for key in listed if key not in present and listed[key][:2] != (0, 0)]
    if others and unused:
        raise MetaroundError(
            f"Nobody has {feature} = {unused[0]!r}, while these values have no quota: "
            f"{shortened(list(map(repr, others)))}. Check the spelling."
        )


def _text(value: Hashable) -> str:
    """`value` as a file would have it."""
    if _is_blank(value):
        return ""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _is_blank(value: Hashable) -> bool:
    return value is None or str(value) in ("", "nan", "<NA>")


def _values(people: Any, feature: Hashable) -> list[Hashable]:
    titles = features_of(people)
    alike = [title for title in titles if fold(str(title)) == fold(str(feature))]
    feature = alike[0] if feature not in titles and len(alike) == 1 else feature
    if is_pandas(people, "DataFrame") and titles.count(feature) == 1:
        return list(people[feature])
    if not isinstance(people, Mapping):
        raise MetaroundError(f"The people must have one column for the feature {feature!r}.")
    for name, features in people.items():
        if not isinstance(features, Mapping) or not isinstance(features.get(feature, []), Hashable):
            raise MetaroundError(f"{name!r} has no value for the feature {feature!r}.")
    return [features[feature] for features in people.values()]
