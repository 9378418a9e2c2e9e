"""Undoing a step that failed half-way."""

from typing import Any

import numpy as np

from metaround.online.state import Stateful, Step

# The owners' attributes, then the arrays, the generators' states and the parts' states.
Checkpoint = list[Any]


class Rollback:
    """Takes a `Stateful` object back to where it stood before some `steps` of a round.

    Every step makes a checkpoint, so that is far cheaper than `state`: the object is walked once,
    and then only what the steps can change in place is copied. A user's subclass may change
    anything, so `_replaced` and `_untouched_by` count only where the classes are `ours`.
    """

    def __init__(self, root: Stateful, *steps: Step, ours: bool) -> None:
        self._steps, self._ours = steps, ours
        self._owners: list[object] = []
        self._arrays: list[tuple[object, str]] = []
        self._generators: list[tuple[object, str]] = []
        self._parts: list[Any] = []  # Those that save and restore themselves.
        self._walk(root)

    def _walk(self, owner: Stateful) -> None:
        self._owners += [owner, *owner._helpers()]
        safe = set(owner._examples())
        if self._ours:
            safe.update(owner._names("_replaced"))
            safe.update(set.intersection(*(owner._untouched_by(step) for step in self._steps)))
        for name in owner._names("_saved"):
            value = None if name in safe else getattr(owner, name)
            if isinstance(value, Stateful):
                self._walk(value)
            elif isinstance(value, np.random.Generator):
                self._generators.append((owner, name))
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
        for owner, name in self._generators:
            copies.append(getattr(owner, name).bit_generator.state)
        for part in self._parts:
            copies.append(part.state())
        return copies

    def go_back(self, to: Checkpoint) -> None:
        copies = iter(to)
        for owner in self._owners:
            owner.__dict__ = next(copies)
        for owner, name in self._arrays:
            setattr(owner, name, next(copies))
        for owner, name in self._generators:
            getattr(owner, name).bit_generator.state = next(copies)
        for part in self._parts:
            part.restore(next(copies))
