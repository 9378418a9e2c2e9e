"""What an object must remember to resume, as named arrays."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

Names = tuple[str, ...]
State = dict[str, NDArray[Any]]


class Stateful:
    """Saves the attributes that `_saved` names, in this class and in its bases.

    An attribute is None, a number, an array, a random generator, or an object that has `state`
    and `restore` itself. An array keeps its first shape, unless it starts as None or empty, or
    is named in `_resized`.
    """

    _saved: ClassVar[Names] = ()
    _resized: ClassVar[Names] = ()

    def _saved_names(self) -> list[str]:
        return [name for kind in type(self).__mro__ for name in vars(kind).get("_saved", ())]

    def state(self) -> State:
        """A copy of all that has changed since construction."""
        state: State = {}
        for name in self._saved_names():
            value = getattr(self, name)
            if isinstance(value, np.random.Generator):
                state[name] = _words_of(value)
            elif hasattr(value, "restore"):
                state.update({f"{name}.{key}": part for key, part in value.state().items()})
            elif value is not None:
                state[name] = np.array(value)
        return state

    def restore(self, state: Mapping[str, NDArray[Any]]) -> None:
        """Resume from `state`, in a new object that was constructed in the same way."""
        for name in self._saved_names():
            fresh = getattr(self, name)
            if isinstance(fresh, np.random.Generator):
                _set_words(fresh, state[name])
            elif hasattr(fresh, "restore"):
                own = (key for key in state if key.startswith(f"{name}."))
                fresh.restore({key[len(name) + 1 :]: state[key] for key in own})
            elif name not in state:
                setattr(self, name, None)
            else:
                value = state[name]
                fixed = fresh is not None and np.size(fresh) and name not in self._resized
                if fixed and np.shape(fresh) != value.shape:
                    raise ValueError(f"{name} has the shape {value.shape}")
                setattr(self, name, value.copy() if value.ndim else value.item())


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
