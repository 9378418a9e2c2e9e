"""Oracles, and the one place where their answers are checked and counted."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from metaround.arrays import NOISE, Indices, Vector
from metaround.coordinates import Coordinates
from metaround.errors import MetaroundError, OracleError

PROHIBITIVE = 1e6
"""How many times dearer than the others a coordinate is made, to keep an oracle away from it."""

_NEGATIVE_NOISE = 1e-6


class Compiled(NamedTuple):
    """An oracle that kernels can call: ``kernel(data, loss, index, value) -> count``.

    The kernel writes its solution's non-zero entries to `index` (int32, ascending) and `value`.
    """

    kernel: Callable[..., int]
    data: NDArray[np.int32]


class Routine:
    """The base of the oracle functions that we ship.

    A routine takes a flat loss that it must not change, always minimises, and returns a new
    flat solution. Its answers are trusted: the tests check them, the hot loops do not.
    """

    compiled: Compiled | None = None
    # Answers a row of losses each, as the answers' non-zero values, columns and counts.
    many: Callable[[Vector], tuple[Vector, NDArray[np.int32], NDArray[np.int32]]] | None = None

    def __call__(self, loss: Vector, /) -> Vector:
        raise NotImplementedError

    def price(self, loss: Vector, /) -> Vector:
        """As a call, for a loss made of dual prices: only the answer's total need be right.

        Such losses are full of tiny entries, which it would take more solves to tell apart.
        """
        return self(loss)

    def restrict(self, support: Indices) -> "Routine | None":
        """This routine over the coordinates `support` alone, the others held at 0, if it can."""
        return None

    def reset(self) -> None:
        """Forget earlier calls, so that the next answer depends on its loss alone."""

    def memory(self) -> NDArray[Any] | None:
        """What a warm solver knows, in a form that can be saved and given to `resume`."""
        return None

    def resume(self, memory: NDArray[Any] | None) -> None:
        """As `reset`, except that the next answer may also depend on `memory`."""
        self.reset()


@dataclass(frozen=True, eq=False)
class Oracle:
    """A function from a loss vector to a cheap solution, with what it guarantees.

    `ratio` is its guarantee against the best solution, and `relax_ratio` against the best point
    of the relaxation; for gains they are at most 1. `signed` says that it takes losses of mixed
    sign. `costly` says that a call is as dear as a linear program, so that calls are saved.

    `pointwise(loss, rng)` is a form of the oracle that solves the relaxation exactly and rounds
    its optimum y, with randomness from the numpy generator `rng` alone, so that the expected
    answer is at most ``relax_ratio * y`` in every coordinate (at least, for gains). Perturbed
    leaders need it of an oracle that is not exact.
    """

    function: Callable[[Vector], Any]
    ratio: float | None = None
    relax_ratio: float | None = None
    signed: bool = False
    _: KW_ONLY
    costly: bool = False
    name: str = "custom"
    pointwise: Callable[[Vector, np.random.Generator], Any] | None = None

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise MetaroundError(
                f"An oracle is a function from a loss to a solution, not {self.function!r}."
            )
        for what, value in (("ratio", self.ratio), ("relax_ratio", self.relax_ratio)):
            if value is not None and not 0 < value < np.inf:
                raise MetaroundError(f"{what} is {value}; it must be positive and finite.")

    @property
    def exact(self) -> bool:
        return self.ratio == 1

    def __call__(self, loss: Vector, /) -> Any:
        return self.function(loss)


class CheckedOracle:
    """An oracle for one run: it starts afresh, counts calls and checks users' answers.

    `fault` says why a vector is not a solution, or returns None. `polished` first takes a solver's
    noise off an answer. A user's function gets its own copy of the loss, in the shape of the
    coordinates.
    """

    _REMEMBERED = 10_000  # Solutions known to be sound; testing one may take an LP.

    def __init__(
        self,
        oracle: Oracle,
        coordinates: Coordinates,
        fault: Callable[[Vector], str | None] | None = None,
        *,
        nonnegative: bool = True,
        polished: Callable[[Vector], Vector] | None = None,
    ) -> None:
        self.declared = oracle
        self.coordinates = coordinates
        self.routine = oracle.function if isinstance(oracle.function, Routine) else None
        self.calls = 0
        self._fault, self._polished = fault, polished
        self._nonnegative = nonnegative
        self._sound: set[int] = set()
        self.reset()

    def reset(self) -> None:
        """Make the next answer independent of the calls so far."""
        if self.routine is not None:
            self.routine.reset()

    def __call__(self, loss: Vector, /) -> Vector:
        self.calls += 1
        if self.routine is not None:
            return self.routine(loss)
        return self.check(self.declared.function(loss.reshape(self.coordinates.shape).copy()))

    def price(self, loss: Vector, /) -> Vector:
        """As a call, for a loss made of dual prices. See `Routine.price`."""
        if self.routine is None:
            return self(loss)
        self.calls += 1
        return self.routine.price(loss)

    def draw(self, loss: Vector, rng: np.random.Generator) -> Vector:
        """Call the oracle's pointwise form, or the oracle itself if it has none."""
        if (pointwise := self.declared.pointwise) is None:
            return self(loss)
        self.calls += 1
        if self.routine is not None:
            solution: Vector = pointwise(loss, rng)
            return solution
        return self.check(pointwise(loss.reshape(self.coordinates.shape).copy(), rng))

    def check(self, answer: Any) -> Vector:
        """Return `answer` as a flat solution, or raise OracleError."""
        if answer is None:
            raise OracleError("The oracle returned None. It must return a solution vector.")
        try:
            solution = self.coordinates.vector(
                answer,
                "The oracle's answer",
                missing=0.0,
                signed=not self._nonnegative,
                tolerance=_NEGATIVE_NOISE,
            )
        except MetaroundError as error:
            raise OracleError(str(error)) from None
        solution[(solution if self._nonnegative else np.abs(solution)) <= NOISE] = 0.0
        if self._fault is not None and hash(solution.tobytes()) not in self._sound:
            if self._polished is not None:
                solution = self._polished(solution)
            if reason := self._fault(solution):
                raise OracleError(f"The oracle's answer is not a solution: {reason}.")
            if len(self._sound) >= self._REMEMBERED:
                self._sound.clear()
            self._sound.add(hash(solution.tobytes()))
        return solution
