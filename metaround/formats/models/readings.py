"""A model file has two readings: with its writer's own variables, as in version 0.1, and without.

A state that version 0.1 saved goes on with the first, while its user holds the second. So each
takes the other's vectors. The writer's variables follow from the rest, and have no losses.
"""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

from metaround.arrays import Vector
from metaround.coordinates import Coordinates, as_floats, keys_of
from metaround.problems.model import Model
from metaround.problems.model.draft import Draft


def model_of(draft: Draft, written: Draft, earlier: Callable[[], Model] | None) -> Model:
    """The model of `draft`, which is the `written` one without its writer's variables."""
    model = Model(**draft.arguments(), oracle="diving")
    model.searches_first = True
    if draft is not written:
        model.coordinates = _EitherReading(model.names, list(written.columns))
    if earlier is not None:
        model.earlier_reading = partial(_earlier_model, earlier, model.coordinates)
    return model


def _earlier_model(build: Callable[[], Model], present: Coordinates) -> Model:
    model = build()
    if set(present.names) < set(model.names):
        model.coordinates = _EitherReading(model.names, list(present.names))
    return model


class _EitherReading(Coordinates):
    """Coordinates that also take a vector over the `other` names, which are more or fewer."""

    def __init__(self, names: list[Hashable], other: list[Hashable]) -> None:
        super().__init__(len(names), names)
        self._other = other
        self._own_extra, self._other_extra = set(names) - set(other), set(other) - set(names)

    def vector(self, values: Any, what: str, **options: Any) -> Vector:
        keys = keys_of(values)
        if keys is None and as_floats(values, what).shape == (len(self._other),):
            keys = self._other
        if keys is not None and self._are_others(keys):
            given = dict(zip(keys, as_floats(values, what).tolist(), strict=True))
            values = dict.fromkeys(self._own_extra, 0.0) | given
            for name in self._other_extra:
                values.pop(name, None)
        return super().vector(values, what, **options)

    def _are_others(self, keys: list[Hashable]) -> bool:
        distinct = set(keys)
        return len(distinct) == len(keys) and distinct.issubset(self._other)
