"""Rounding a point that moves a little each round, from the last round's pool."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from metaround.arrays import Indices, Vector
from metaround.errors import require_choice
from metaround.oracle import CheckedOracle
from metaround.rounding.engine.driver import new_state, step
from metaround.rounding.engine.loop import begin
from metaround.rounding.methods import METHODS
from metaround.rounding.pool import Pool, add, expand, mix, padded
from metaround.rounding.run import Run
from metaround.rounding.search import Search
from metaround.rounding.simd import WIDTH
from metaround.rounding.tolerance import tolerance_of

_AGE = 15  # Each round starts the schedule here, where eta is about 2.5 / beta.
_SAVED = ("starts", "blocks", "masks", "values", "keys", "idle", "best")


@dataclass(frozen=True, eq=False)
class PoolView:
    """One round's lottery. It is a view of the pool, valid until the next round."""

    pool: Pool
    mean: Vector
    beta: float

    @property
    def weights(self) -> Vector:
        """They sum to 1, and some may be 0."""
        return self.pool.best[: self.pool.size[0]]

    @property
    def keys(self) -> Indices:
        """A hash of each solution, the same in every round and process."""
        return self.pool.keys[: self.pool.size[0]]

    def solution(self, k: int) -> Vector:
        return expand(self.pool, k, len(self.mean))


class WarmRounding:
    """Rounds one point after another, to cover them if `sign` is 1 and to pack them if -1.

    The engine makes one oracle call a round, and goes on only while beta is further than `eps`
    from the oracle's `relax_ratio` or, if none is declared, from twice its worst ratio so far
    (for packing, half). Below 1, `eps` is relative.
    Other methods start afresh each round, and run to their own stop.
    """

    def __init__(self, oracle: CheckedOracle, sign: float, method: str = "auto") -> None:
        require_choice(method, METHODS, "method")
        self._oracle, self._sign, self._method = oracle, sign, method
        self._n = oracle.coordinates.n
        self._pool = Pool.empty(0, 0)
        self._state = new_state(self._n)
        self._run = self._state.record[0]
        self._run["age"], self._run["sweeps"], self._run["wait"] = _AGE, 2, 100
        self._run["progress"], self._run["worst"] = 0.002, -np.inf

    def __getstate__(self) -> tuple[Any, ...]:
        return self._oracle, self._sign, self._method, self.state()

    def __setstate__(self, saved: tuple[Any, ...]) -> None:
        WarmRounding.__init__(self, *saved[:3])
        self.restore(saved[3])

    def round(self, x: Vector, eps: float) -> PoolView:
        """A lottery for `x`, which is positive throughout to cover, and somewhere to pack."""
        level = self._descend(x, eps) if self._method == "auto" else self._search(x, eps)
        mean = np.empty(padded(self._n))
        mix(self._pool, self._pool.best, mean)
        return PoolView(self._pool, mean[: self._n], self._sign * level)

    def _descend(self, x: Vector, eps: float) -> float:
        n, state, run = self._n, self._state, self._run
        state.loads.scale[:n] = self._sign / (x if self._sign > 0 else np.where(x > 0, x, np.inf))
        if not self._pool.size[0]:
            loss = state.loads.scale[:n] / np.count_nonzero(x)
            self._take(self._oracle.price(loss), 1.0)
            run["worst"] = loss @ state.answer[:n]
        begin(self._pool, state)
        declared, over = self._oracle.declared.relax_ratio, False
        run["eps"] = eps
        while not over:
            worst = float(run["worst"])
            alpha = worst * 2.0**self._sign if declared is None else self._sign * declared
            goal = max(alpha, worst)
            run["goal"] = goal + tolerance_of(eps, goal, goal)
            self._pool = self._pool.with_room(n)
            over = step(self._pool, state, self._oracle.price, n)
        return float(run["level"])

    def _search(self, x: Vector, eps: float) -> float:
        search = Search(x, self._sign, self._oracle, eps, Run())
        found = search.solve(METHODS[self._method])
        if search.run.stopped == "interrupted":
            raise KeyboardInterrupt
        self._pool = Pool.empty(0, 0)
        for solution, weight in zip(found.solutions, found.weights, strict=True):
            self._take(solution.toarray(), weight)
        return search.beta

    def _take(self, solution: Vector, weight: float) -> None:
        self._pool = self._pool.with_room(self._n)
        self._state.answer[: self._n] = solution
        self._pool.best[add(self._pool, self._state.answer)] += weight

    def state(self) -> dict[str, NDArray[Any]]:
        """All that the next round depends on."""
        pool = self._pool.trimmed()
        worst = self._state.record["worst"]
        saved = {name: getattr(pool, name).copy() for name in _SAVED}
        return {**saved, "worst": worst[np.isfinite(worst)]}

    def restore(self, state: dict[str, NDArray[Any]]) -> None:
        """Take up a saved `state`, which is checked first, since kernels check nothing."""
        try:
            size, entries = len(state["best"]), len(state["values"])
            pool = Pool.empty(size, entries)
            pool.size[0] = size
            for name in _SAVED:
                array = getattr(pool, name)
                np.copyto(array, np.reshape(state[name], array.shape), casting="equiv")
            self._run["worst"] = np.max(state["worst"], initial=-np.inf)
        except (KeyError, TypeError, ValueError) as error:
            raise ValueError(f"its pool of solutions does not fit: {error}") from None
        last = pool.blocks.astype(np.int64) * WIDTH + np.frexp(pool.masks)[1]
        if not (
            (np.diff(pool.starts, prepend=0, append=entries) >= 0).all()
            and (last <= self._n).all()
            and (pool.masks > 0).all()
            and (np.isfinite(pool.values) & (pool.values > 0)).all()
            and (pool.best >= 0).all()
            and (size == 0 or abs(pool.best.sum() - 1) < 1e-6)
        ):
            raise ValueError("its pool of solutions does not fit")
        self._pool = pool
