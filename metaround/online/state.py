"""What an object must remember to resume, as named arrays."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

Names = tuple[str, ...]
State = dict[str, NDArray[Any]]
Step = Literal["decide", "learn"]  # The two halves of a round.


class Stateful:
    """Saves the attributes that `_saved` names, in this class and in its bases.

    An attribute is None, a number, an array, a random generator, or an object that has `state`
    and `restore` itself. It keeps its first type and shape, but an array that starts empty or is
    named in `_resized` may have any length. A number is not negative unless named in `_signed`.
    Those named in `_replaced` are never changed in place, so a checkpoint need not copy them.
    """

    _saved: ClassVar[Names] = ()
    _resized: ClassVar[Names] = ()
    _signed: ClassVar[Names] = ()
    _replaced: ClassVar[Names] = ()

    def _names(self, listed: str) -> list[str]:
        return [name for kind in type(self).__mro__ for name in vars(kind).get(listed, ())]

    def _examples(self) -> dict[str, Any]:
        """A value of the right type and shape for each attribute that is None at times."""
        return {}

    def _untouched_by(self, step: Step) -> set[str]:
        """Saved attributes that `step` only reads, so that its checkpoint need not copy them."""
        return set()

    def _helpers(self) -> list[object]:
        """Objects that are not saved whole, but whose attributes a failed step must not change."""
        return []

    def _is_sound(self) -> bool:
        """Whether the restored attributes fit together, where their forms do not show that."""
        return True

    def state(self) -> State:
        """A copy of all that has changed since construction."""
        state: State = {}
        for name in self._names("_saved"):
            value = getattr(self, name)
            if isinstance(value, np.random.Generator):
                state[name] = _words_of(value)
            elif hasattr(value, "restore"):
                state.update({f"{name}.{key}": part.copy() for key, part in value.state().items()})
            elif value is not None:
                state[name] = np.array(value)
        return state

    def restore(self, state: Mapping[str, NDArray[Any]]) -> None:
        """Resume from `state`, in a new object that was constructed in the same way.

        A state that does not fit raises KeyError or ValueError, since kernels check nothing.
        """
        examples = self._examples()
        for name in self._names("_saved"):
            fresh = getattr(self, name)
            if isinstance(fresh, np.random.Generator):
                _set_words(fresh, self._fitting(name, state[name], _words_of(fresh)))
            elif hasattr(fresh, "restore"):
                own = (key for key in state if key.startswith(f"{name}."))
                fresh.restore({key[len(name) + 1 :]: state[key] for key in own})
            elif name in examples and name not in state:
                setattr(self, name, None)
            elif (example := examples.get(name, fresh)) is not None:
                value = self._fitting(name, state[name], np.asarray(example))
                setattr(self, name, value.copy() if value.ndim else value.item())
        if not self._is_sound():
            raise ValueError("its arrays do not fit together")

    def _fitting(self, name: str, value: NDArray[Any], example: NDArray[Any]) -> NDArray[Any]:
        any_length = not example.size or name in self._names("_resized")
        shape = (value.size,) if any_length else example.shape
        if (value.dtype, value.shape) != (example.dtype, shape):
            raise ValueError(f"{name} has the type {value.dtype} and the shape {value.shape}")
        signed = value.ndim or name in self._names("_signed")
        if not (np.isfinite(value).all() and (signed or value >= 0)):
            raise ValueError(f"{name} is out of range")
        return value


def _words_of(rng: np.random.Generator) -> NDArray[np.uint64]:
    state = rng.bit_generator.state
    halves = [*divmod(state["state"]["state"], 2**64), *divmod(state["state"]["inc"], 2**64)]
    return np.array([*halves, state["has_uint32"], state["uinteger"]], dtype=np.uint64)


def _set_words(rng: np.random.Generator, words: NDArray[np.uint64]) -> None:
    high, low, step_high, step_low, has_spare, spare = words.tolist()
    rng.bit_generator.state = {
        "bit_generator": "PCG64",
        "state": {"state": high << 64 | low, "inc": step_high << 64 | step_low},
        "has_uint32": has_spare,
        "uinteger": spare,
    }
