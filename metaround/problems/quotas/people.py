"""People and quotas, from the forms in which users give them."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from metaround.arrays import Indices
from metaround.coordinates import Coordinates, is_pandas
from metaround.errors import MetaroundError
from metaround.text import shortened

Bounds = dict[Hashable, dict[Hashable, tuple[int, int]]]  # By feature, then by value.
FEATURE_TITLES = ("feature", "category")
VALUE_TITLES = ("value", "name", "feature")  # Under "category", a "feature" is a value.


class Quota(NamedTuple):
    """From `low` to `high` people have this `value`. A `firm` quota is never to be loosened."""

    column: int  # The feature's place in a row of groups.
    feature: Hashable
    value: Hashable
    low: int
    high: int
    firm: bool = False

    def __str__(self) -> str:
        return f"{self.feature} = {self.value}"


def names_of(people: Any) -> Coordinates:
    if is_pandas(people, "DataFrame"):
        people = people.index
    if isinstance(people, Integral):
        return Coordinates(int(people))
    if not isinstance(people, Iterable):
        raise MetaroundError(f"The people must be a count, names, or a table, not {people!r}.")
    names = list(people)
    if not all(isinstance(name, Hashable) for name in names):
        raise MetaroundError("Give the people as a DataFrame, or a dict from names to features.")
    return Coordinates(len(names), names)


def bounds_of(quotas: Any) -> Bounds:
    """Quotas as {feature: {value: (min, max)}}, {(feature, value): (min, max)} or a DataFrame."""
    try:
        if is_pandas(quotas, "DataFrame"):
            titles = {str(title).strip().lower(): title for title in quotas.columns}
            feature = "category" if "category" in titles else "feature"
            value = next(title for title in VALUE_TITLES if title in titles and title != feature)
            rows = quotas[[titles[title] for title in (feature, value, "min", "max")]]
            entries = list(rows.itertuples(index=False))
        elif all(isinstance(inner, Mapping) for inner in quotas.values()):
            entries = [(f, v, *pair) for f, inner in quotas.items() for v, pair in inner.items()]
        else:
            entries = [(f, v, *pair) for (f, v), pair in quotas.items()]
        bounds: Bounds = {}
        for feature, value, low, high in entries:
            if fault := quota_fault(low, high, value in bounds.setdefault(feature, {})):
                raise MetaroundError(f"The quota for {feature} = {value} {fault}.")
            bounds[feature][value] = (int(low), int(high))
    except (AttributeError, KeyError, StopIteration, TypeError, ValueError):
        raise MetaroundError(
            "Give quotas as {feature: {value: (min, max)}}, or as a DataFrame with the columns "
            "feature, value, min and max."
        ) from None
    return bounds


def quota_fault(low: Any, high: Any, repeated: bool) -> str | None:
    if repeated:
        return "is given twice"
    if not all(
        isinstance(end, Real) and 0 <= float(end) < 1e15 and end % 1 == 0 for end in (low, high)
    ):
        return f"is {low} to {high}; both must be whole numbers, at least 0"
    return f"has a minimum of {low:g}, above its maximum of {high:g}" if low > high else None


def grouped(
    people: Any, n: int, bounds: Bounds, size: int, one_per: Hashable | None
) -> tuple[Indices, list[Quota]]:
    """Each person's quota under each feature, and the quotas. Unlisted values share a free one."""
    limits = dict(bounds)
    if one_per is not None:
        if one_per in bounds:
            raise MetaroundError(f"{one_per!r} cannot have both quotas and one_per.")
        homes = Counter(_values(people, one_per))
        shared = (home for home, count in homes.items() if count > 1 and not _is_blank(home))
        limits[one_per] = dict.fromkeys(shared, (0, 1))
    groups = np.empty((n, len(limits)), np.int64)
    quotas: list[Quota] = []
    for column, (feature, listed) in enumerate(limits.items()):
        values, first = _values(people, feature), len(quotas)
        place = {value: first + k for k, value in enumerate(listed)}
        quotas += [
            Quota(column, feature, value, low, min(high, max(low, size)), feature == one_per)
            for value, (low, high) in listed.items()
        ]
        groups[:, column] = [place.get(value, len(quotas)) for value in values]
        if others := [value for value in dict.fromkeys(values) if value not in place]:
            present = set(values)
            if unused := [v for v in listed if v not in present and listed[v] != (0, 0)]:
                raise MetaroundError(
                    f"Nobody has {feature} = {unused[0]!r}, while these values have no quota: "
                    f"{shortened(list(map(repr, others)))}. Check the spelling."
                )
            quotas.append(Quota(column, feature, "any other", 0, size, firm=True))
    return groups, quotas


def _is_blank(value: Hashable) -> bool:
    return value is None or str(value) in ("", "nan", "<NA>")


def _values(people: Any, feature: Hashable) -> list[Hashable]:
    if is_pandas(people, "DataFrame") and list(people.columns).count(feature) == 1:
        return list(people[feature])
    if not isinstance(people, Mapping):
        raise MetaroundError(f"The people must have one column for the feature {feature!r}.")
    for name, features in people.items():
        if not isinstance(features, Mapping) or not isinstance(features.get(feature, []), Hashable):
            raise MetaroundError(f"{name!r} has no value for the feature {feature!r}.")
    return [features[feature] for features in people.values()]
