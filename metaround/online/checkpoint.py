"""Undoing a step that failed half-way."""

from typing import Any

import numpy as np

from metaround.online.state import Stateful

# The owners' attributes, then the arrays, the generators' states and the parts' states.
Checkpoint = list[Any]


class Rollback:
    """Takes a `Stateful` object back to a checkpoint.

    A checkpoint is made twice a round, so it is far cheaper than `state`: the object is walked
    once, and then only what can change in place is copied. A user's subclass may change anything in
    place, so `_replaced` counts only where the classes are `ours`.
    """

    def __init__(self, root: Stateful, *, ours: bool) -> None:
        self._ours = ours
        self._owners: list[object] = []
        self._arrays: list[tuple[object, str]] = []
        self._generators: list[np.random.BitGenerator] = []
        self._parts: list[Any] = []  # Those that save and restore themselves.
        self._walk(root)

    def _walk(self, owner: Stateful) -> None:
        self._owners += [owner, *owner._helpers()]
        replaced = {*owner._examples(), *(owner._names("_replaced") if self._ours else ())}
        for name in owner._names("_saved"):
            value = None if name in replaced else getattr(owner, name)
            if isinstance(value, Stateful):
                self._walk(value)
            elif isinstance(value, np.random.Generator):
                self._generators.append(value.bit_generator)
            elif hasattr(value, "restore"):
                self._parts.append(value)
            elif isinstance(value, np.ndarray):
                self._arrays.append((owner, name))

    def checkpoint(self) -> Checkpoint:
        copies: Checkpoint = []  # Plain loops, as each comprehension would cost a call.
        for owner in self._owners:
            copies.append(owner.__dict__.copy())
        for owner, name in self._arrays:
            copies.append(getattr(owner, name).copy())
        for generator in self._generators:
            copies.append(generator.state)
        for part in self._parts:
            copies.append(part.state())
        return copies

    def go_back(self, to: Checkpoint) -> None:
        copies = iter(to)
        for owner in self._owners:
            owner.__dict__ = next(copies)
        for owner, name in self._arrays:
            setattr(owner, name, next(copies))
        for generator in self._generators:
            generator.state = next(copies)
        for part in self._parts:
            part.restore(next(copies))
