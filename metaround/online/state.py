"""What a learner must remember, under keys that are part of the file format.

An object's `state()` writes the keys out, and its `restore(saved)` reads them back. The same pair
saves a learner to a file and undoes a round that failed. Renaming an attribute is therefore safe,
and changing a key is a change of the file format.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

State = dict[str, Any]
"""Values by key. Each is a number, an array, the `State` of a part, or None, which is not saved."""

Arrays = dict[str, NDArray[Any]]


def flattened(state: State) -> Arrays:
    """Copies of the values, as arrays. The keys of a part follow its own key and a dot.

    >>> flattened({"rounds": 2, "held": None, "grid": {"step": 4.0}})
    {'rounds': array(2), 'grid.step': array(4.)}
    """
    arrays: Arrays = {}
    for key, value in state.items():
        if isinstance(value, dict):
            arrays |= {f"{key}.{inner}": array for inner, array in flattened(value).items()}
        elif value is not None:
            arrays[key] = np.array(value)
    return arrays


class Saved:
    """Reads a flattened state. It checks each value, because compiled kernels check nothing.

    A missing key raises KeyError, and a value of the wrong type or shape raises ValueError.
    """

    def __init__(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        self.arrays = dict(arrays)

    def __contains__(self, key: str) -> bool:
        return key in self.arrays

    def part(self, key: str) -> "Saved":
        """The state of the part that was saved under `key`."""
        own = [full for full in self.arrays if full.startswith(f"{key}.")]
        return Saved({full.removeprefix(f"{key}."): self.arrays[full] for full in own})

    def array(self, key: str, *shape: int, dtype: DTypeLike = np.float64) -> NDArray[Any]:
        """An array of this shape, or if none is given a vector of any length."""
        return self._checked(key, shape or (self.arrays[key].size,), dtype).copy()

    def optional(self, key: str, *shape: int, dtype: DTypeLike = np.float64) -> NDArray[Any] | None:
        """As `array`, for a value that is None at times."""
        return self.array(key, *shape, dtype=dtype) if key in self else None

    def number(self, key: str, *, least: float = 0.0) -> float:
        value = float(self._checked(key, (), np.float64))
        self.require(value >= least, key)
        return value

    def whole(self, key: str, *, least: int = 0) -> int:
        value = int(self._checked(key, (), np.int64))
        self.require(value >= least, key)
        return value

    def flag(self, key: str) -> bool:
        """A truth value. One that was not saved is False."""
        return key in self and bool(self._checked(key, (), np.bool_))

    def require(self, fits: bool, key: str) -> None:
        """Refuse the state unless the value under `key` fits, as the caller has tested."""
        if not fits:
            raise ValueError(f"{key} is out of range")

    def _checked(self, key: str, shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
        value = self.arrays[key]
        if value.dtype != dtype or value.shape != shape:
            raise ValueError(f"{key} has the type {value.dtype} and the shape {value.shape}")
        return value


class Randomness:
    """A random generator that can be saved.

    A state is taken before every step of a round, and reading a generator takes longer than
    many steps. So it is read again only after `generator` has handed it out.
    """

    def __init__(self, seed: int | list[int]) -> None:
        self._generator = np.random.default_rng(seed)
        self._state: _GeneratorState | None = None

    def generator(self) -> np.random.Generator:
        """The generator, to draw from now. Ask again for later draws."""
        self._state = None
        return self._generator

    def state(self) -> "_GeneratorState":
        if self._state is None:
            self._state = _GeneratorState(self._generator.bit_generator.state)
        return self._state

    def restore(self, saved: Saved, key: str) -> None:
        words = saved.array(key, 6, dtype=np.uint64).tolist()
        high, low, step_high, step_low, has_spare, spare = words
        self.generator().bit_generator.state = {
            "bit_generator": "PCG64",
            "state": {"state": high << 64 | low, "inc": step_high << 64 | step_low},
            "has_uint32": has_spare,
            "uinteger": spare,
        }


class _GeneratorState:
    """numpy's state of a generator, which becomes six words only if it is flattened."""

    def __init__(self, state: Mapping[str, Any]) -> None:
        self._state = state

    def __array__(self, dtype: object = None, copy: object = None) -> NDArray[np.uint64]:
        state = self._state
        halves = [*divmod(state["state"]["state"], 2**64), *divmod(state["state"]["inc"], 2**64)]
        return np.array([*halves, state["has_uint32"], state["uinteger"]], dtype=np.uint64)
