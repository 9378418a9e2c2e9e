"""The contract of an oracle, and the one place where its answers are checked and counted.

There are two types. An `Oracle` declares a function with its guarantees. A `Routine` is what the
algorithms call, and every wrapper of a routine is a routine again.
"""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from metaround.arrays import NOISE, Indices, Vector
from metaround.coordinates import Coordinates
from metaround.errors import MetaroundError, OracleError
from metaround.polytope import Polytope
from metaround.proofs import Budget, Proof

_NEGATIVE_NOISE = 1e-6


class Compiled(NamedTuple):
    """An oracle that kernels can call: ``kernel(data, loss, index, value) -> count``.

    The kernel writes its solution's non-zero entries to `index` (int32, ascending) and `value`.
    """

    kernel: Callable[..., int]
    data: NDArray[np.int32]


class Routine:
    """An oracle as the algorithms see it. Only `__call__` must be written; the rest saves time.

    A routine takes a flat loss that it must not change, always minimises, and returns a new
    flat solution. Its answers are trusted: the tests check them, the hot loops do not.
    """

    compiled: Compiled | None = None
    """The same oracle as a kernel, which lets a whole loop run without Python."""

    many: Callable[[Vector], tuple[Vector, NDArray[np.int32], NDArray[np.int32]]] | None = None
    """Answers a row of losses each, as the answers' non-zero values, columns and counts."""

    searches: Polytope | None = None
    """The integer program that it searches. Its rows show which coordinates a packing can leave
    out, by `restrict`, and give a first bound on β."""

    solves: Polytope | None = None
    """The integer program that it hands to a MIP solver, to be solved exactly."""

    proves = False
    """Whether it has `prove`."""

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

    def prove(self, loss: Vector, cutoff: float, budget: Budget) -> Proof:
        """Find a solution that costs less than `cutoff`, or else a bound that rules one out.

        If the budget or the time runs out first, neither is found. The bound holds all the same.
        """
        raise NotImplementedError

    def suggest(self, solution: Vector) -> None:
        """Take note of a solution that was found elsewhere, if that helps later calls."""

    def for_run(self) -> "Routine":
        """This routine as if new. If it has a memory, each run gets a copy with its own."""
        self.reset()
        return self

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

    For every loss ℓ ≥ 0, the answer c of an oracle that declares these ratios has

        ℓ·c ≤ ratio · (the least ℓ·s of any solution s)
        ℓ·c ≤ relax_ratio · (the least ℓ·x of any point x of the relaxation)

    For gains the inequalities turn round, and the ratios are at most 1. A ratio must hold for
    every such loss, of any scale and with any zeros, and not only for metric or typical ones.
    Rounding needs no ratio. Learners use one for their guarantees.

    Parameters
    ----------
    function
        Takes an array in the shape of the coordinates, and returns a solution.
    ratio
        Its guarantee against the best solution. 1 declares the oracle exact.
    relax_ratio
        Its guarantee against the best point of the relaxation.
    signed
        Whether it takes losses of mixed sign.
    costly
        Whether a call is as dear as a linear program, so that calls should be saved.
    name
        What messages and summaries call it.
    pointwise
        ``pointwise(loss, rng)`` solves the relaxation exactly and rounds its optimum y, with
        randomness from the numpy generator `rng` alone. Its expected answer is at most
        ``relax_ratio * y`` in every coordinate (at least, for gains). Perturbed leaders need this
        of an oracle that is not exact.

    Raises
    ------
    MetaroundError
        If `function` cannot be called, or a ratio is not positive and finite.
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
        """Whether it is declared to find the best solution."""
        return self.ratio == 1

    def __call__(self, loss: Vector, /) -> Any:
        return self.function(loss)


class CheckedOracle(Routine):
    """A declared oracle as a routine for one run: it starts afresh, and counts its calls.

    One of our own routines is called as it is. A user's function gets its own copy of the loss,
    in the shape of the coordinates and negated if it `maximises`. Its answer is `polished` of a
    solver's noise, and refused if `fault` says why it is no solution. `observe` then sees both.
    """

    _REMEMBERED = 10_000  # Solutions known to be sound; testing one may take an LP.

    def __init__(
        self,
        oracle: Oracle,
        coordinates: Coordinates,
        fault: Callable[[Vector], str | None] | None = None,
        *,
        nonnegative: bool = True,
        maximises: bool = False,
        polished: Callable[[Vector], Vector] | None = None,
        observe: Callable[[Vector, Vector], object] | None = None,
    ) -> None:
        self.declared = oracle
        self.coordinates = coordinates
        function = oracle.function
        self.routine = function.for_run() if isinstance(function, Routine) else None
        self.calls = 0
        self._fault, self._polished, self._observe = fault, polished, observe
        self._nonnegative, self._maximises = nonnegative, maximises
        self._sound: set[int] = set()
        self.proves = self.routine is not None and self.routine.proves

    def reset(self) -> None:
        if self.routine is not None:
            self.routine.reset()

    def __call__(self, loss: Vector, /) -> Vector:
        self.calls += 1
        if self.routine is not None:
            return self.routine(loss)
        if self._observe is not None and not np.isfinite(loss).all():
            raise MetaroundError("The learner's sums have overflowed. Rescale the losses.")
        answer = self.check(self.declared.function(self._for_user(loss)))
        if self._observe is not None:
            self._observe(loss, answer)
        return answer

    def price(self, loss: Vector, /) -> Vector:
        if self.routine is None:
            return self(loss)
        self.calls += 1
        return self.routine.price(loss)

    def prove(self, loss: Vector, cutoff: float, budget: Budget) -> Proof:
        assert self.routine is not None
        self.calls += 1
        return self.routine.prove(loss, cutoff, budget)

    def draw(self, loss: Vector, rng: np.random.Generator) -> Vector:
        """Call the oracle's pointwise form, or the oracle itself if it has none."""
        if (pointwise := self.declared.pointwise) is None:
            return self(loss)
        self.calls += 1
        if self.routine is not None:
            solution: Vector = pointwise(loss, rng)
            return solution
        return self.check(pointwise(self._for_user(loss), rng))

    def _for_user(self, loss: Vector) -> Vector:
        shaped = loss.reshape(self.coordinates.shape)
        return 0.0 - shaped if self._maximises else shaped.copy()  # -loss would give -0.0.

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
