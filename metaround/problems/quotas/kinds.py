"""Panels as counts: how many to take of each kind of people, those with the same features."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csc_array, csr_array

from metaround.arrays import Indices, Vector
from metaround.clock import OutOfTimeError, stop_reason
from metaround.errors import InfeasibleError
from metaround.lazy import cached_property
from metaround.mixture import Mixture
from metaround.oracle import Oracle, Routine
from metaround.problem import Problem
from metaround.problems.linear import IntegerProgram, exact_oracle
from metaround.problems.quotas.swaps import search
from metaround.relaxation import Polytope, Relaxation
from metaround.rounding.decompose.approach import Approach
from metaround.rounding.decompose.direct import NEAR, CutShortError

_TIGHT = 1e-9
_GOLDEN = (5**0.5 - 1) / 2  # Its multiples, less their whole parts, spread evenly.
_EFFORT = 30_000_000  # Steps of the quick search, which together cost less than one hard MIP.


@dataclass(frozen=True, eq=False)
class Rules:
    """Take `size` people, and from `least` to `most` of each kind.

    Kind t counts towards one quota of each feature: ``groups[t]``. Row q of `quotas` is a
    minimum and a maximum.
    """

    groups: Indices
    quotas: Indices
    least: Indices
    most: Indices
    size: int

    @cached_property
    def polytope(self) -> Polytope:
        """A row for each quota, then one for the size."""
        kinds, width = self.groups.shape
        rows = np.column_stack([self.groups, np.full(kinds, len(self.quotas))]).ravel()
        parts = (np.ones(len(rows)), rows, np.arange(kinds + 1) * (width + 1))
        return Polytope.of(
            csc_array(parts, shape=(len(self.quotas) + 1, kinds)),
            np.append(self.quotas[:, 0], self.size),
            np.append(self.quotas[:, 1], self.size),
            lower=self.least,
            upper=self.most,
        )

    @cached_property
    def program(self) -> IntegerProgram:
        return IntegerProgram(self.polytope, explain=False)

    def __reduce__(self) -> tuple[object, ...]:
        """A copy builds its own `program`, as a solver cannot be sent to a worker."""
        return Rules, (self.groups, self.quotas, self.least, self.most, self.size)

    def quick(self, loss: Vector, effort: int = _EFFORT) -> Vector | None:
        """A cheap panel, if one is easy to find."""
        sweeps = int(np.clip(effort // (self.size * max(self.groups.size, 1)), 100, 4000))
        rules = (self.groups, self.quotas, self.least, self.most, self.size)
        taken = search(loss, *rules, sweeps)
        return None if taken is None else taken.astype(np.float64)

    def best(self, loss: Vector) -> Vector | None:
        """The cheapest panel, if there is any."""
        try:
            return self.program.price(loss)
        except InfeasibleError:
            return None

    def face(self, x: Vector) -> "Rules":
        """The rules for the panels of a lottery with mean `x`: they meet the bounds it meets."""
        low, high = _pinned((self.polytope.matrix @ x)[:-1], *self.quotas.T)
        least, most = _pinned(x, self.least, self.most)
        return replace(self, quotas=np.column_stack([low, high]), least=least, most=most)


class _Typical:
    """Finds panels like those that a lottery with mean `x` needs: its counts, rounded.

    A count of 10.003 is allowed to be 11 only now and then. Such panels can get little weight,
    yet a search for the cheapest would offer little else.
    """

    def __init__(self, rules: Rules, x: Vector) -> None:
        self._rules, self._x, self._calls = rules, x, 0
        self._filled = (rules.polytope.matrix @ x)[:-1]

    def __call__(self, loss: Vector) -> Vector | None:
        self._calls += 1
        rare = _TIGHT + (self._calls * _GOLDEN % 1) / 5
        rules = self._rules
        quotas = np.column_stack(_rounded(self._filled, rare, *rules.quotas.T))
        least, most = _rounded(self._x, _TIGHT + rare / 20, rules.least, rules.most)
        return replace(rules, quotas=quotas, least=least, most=most).quick(loss, _EFFORT // 30)


def _rounded(values: Vector, rare: float, low: Indices, high: Indices) -> tuple[Indices, Indices]:
    """`values` rounded down and up, except that one within `rare` of a whole number is that."""
    down, up = np.clip([np.floor(values + rare), np.ceil(values - rare)], low, high).astype(
        np.int64
    )
    return down, up


def _pinned(values: Vector, low: Indices, high: Indices) -> tuple[Indices, Indices]:
    return np.where(values >= high - _TIGHT, high, low), np.where(values <= low + _TIGHT, low, high)


@dataclass(frozen=True)
class _Search(Routine):
    rules: Rules

    def __call__(self, loss: Vector, /) -> Vector:
        found = self.rules.quick(loss)
        return self.rules.program.price(loss) if found is None else found

    def reset(self) -> None:
        self.rules.program.reset()


class Counts(Problem):
    """Each coordinate counts the panel's people of one kind."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        super().__init__(
            {"search": Oracle(_Search(rules), signed=True), "exact": exact_oracle(rules.polytope)},
            Relaxation.from_polytope(rules.polytope),
        )
        self.decomposer = self.decompose

    def decompose(self, x: Vector) -> Mixture | None:
        if self.n == 1:
            return Mixture(csr_array([[float(self.rules.size)]]), np.ones(1))
        face = self.rules.face(x)
        approach = Approach(x)
        try:
            approach.run([_Typical(face, x), face.quick, face.best], NEAR)
        except (OutOfTimeError, KeyboardInterrupt) as reason:
            if not approach.started:
                raise
            raise CutShortError(approach.lottery(), stop_reason(reason)) from None
        return approach.lottery() if approach.error <= NEAR else None
