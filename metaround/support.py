"""An oracle that is held to some of the coordinates, such as those where x is positive."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from metaround.arrays import Indices, Vector
from metaround.errors import OracleError
from metaround.oracle import CheckedOracle, Compiled, Routine
from metaround.proofs import Budget, Proof

PROHIBITIVE = 1e6
"""How many times dearer than the others a coordinate is made, to keep an oracle away from it."""

_Entries = NDArray[np.int32]


class StrayError(OracleError):
    """The oracle's `solution` is not 0 at `strays`, which lie outside the support."""

    def __init__(self, solution: Vector, strays: Indices) -> None:
        super().__init__("The oracle chose a coordinate that it had to avoid.")
        self.solution, self.strays = solution, strays


class OnSupport(Routine):
    """Takes losses and gives solutions over the coordinates `support` alone.

    To `avoid` the other coordinates, a routine that can do so leaves them out. Any other oracle
    finds them prohibitively dear, and `StrayError` is raised if it uses one all the same.
    Without `avoid`, as in a packing, they cost nothing and may be used. The search then leaves out
    those that no solution needs, and the rest are put at the end of `support`.
    """

    def __init__(self, oracle: CheckedOracle, support: Indices, *, avoid: bool = True) -> None:
        routine = oracle.routine
        self._oracle, self._avoid = oracle, avoid
        self._is_everything = len(support) == oracle.coordinates.n
        self._whole_solutions: dict[bytes, tuple[_Entries, Vector]] = {}  # By their part inside.
        self._routine = routine if self._is_everything else None
        if not self._is_everything and routine is not None and len(support):
            if avoid:
                self._routine = routine.restrict(support)
            elif routine.searches is not None:
                needed = ~routine.searches.droppable
                needed[support] = False
                support = np.append(support, np.flatnonzero(needed))
                self._routine = routine.restrict(support)
        self.support = support
        self.proves = self._routine is not None and self._routine.proves
        self.searches = None if self._routine is None else self._routine.searches

    @property
    def compiled(self) -> Compiled | None:  # type: ignore[override]
        return None if self._routine is None else self._routine.compiled

    @property
    def leaves_out(self) -> bool:
        """Whether the other coordinates are gone from the problem, and not merely dear."""
        return self._routine is not None and not self._is_everything

    def __call__(self, loss: Vector, /) -> Vector:
        if self._routine is not None:
            self._oracle.calls += 1
            return self._routine(loss)
        elsewhere = min(PROHIBITIVE * (float(np.abs(loss).sum()) or 1.0), 1e300)
        return self._inside(self._oracle(self.widened(loss, elsewhere * self._avoid)))

    def price(self, loss: Vector, /) -> Vector:
        if self._is_everything:
            return self._oracle.price(loss)
        if self._routine is not None:
            self._oracle.calls += 1
            return self._routine.price(loss)
        elsewhere = PROHIBITIVE * loss.max(initial=1.0) if self._avoid else 0.0
        return self._inside(self._oracle.price(self.widened(loss, elsewhere)))

    def prove(self, loss: Vector, cutoff: float, budget: Budget) -> Proof:
        assert self._routine is not None
        self._oracle.calls += 1
        return self._routine.prove(loss, cutoff, budget)

    def widened(self, part: Vector, elsewhere: float = 0.0) -> Vector:
        """A vector over all the coordinates, from its `part` on the support."""
        whole = np.full(self._oracle.coordinates.n, elsewhere)
        whole[self.support] = part
        return whole

    def _inside(self, solution: Vector) -> Vector:
        part = solution[self.support]
        if np.count_nonzero(part) < np.count_nonzero(solution):
            used = np.flatnonzero(solution).astype(np.int32)
            if self._avoid:
                raise StrayError(solution, np.setdiff1d(used, self.support))
            inside = self.support[part != 0].astype(np.int32)
            self._whole_solutions.setdefault(_key(inside, solution[inside]), (used, solution[used]))
        return part

    def lift(self, starts: _Entries, index: _Entries, value: Vector) -> csr_array:
        """The whole solutions, from the CSR arrays of their parts inside the support."""
        if self._whole_solutions:
            parts = zip(np.split(index, starts[1:-1]), np.split(value, starts[1:-1]), strict=True)
            whole = [self._whole_solutions.get(_key(*part), part) for part in parts]
            starts = np.cumsum([0, *(len(used) for used, _ in whole)], dtype=np.int32)
            index, value = map(np.concatenate, zip(*whole, strict=True))
        shape = (len(starts) - 1, self._oracle.coordinates.n)
        return csr_array((value, index, starts), shape=shape)


def _key(index: _Entries, value: Vector) -> bytes:
    return index.tobytes() + value.tobytes()
