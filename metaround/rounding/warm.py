"""Rounding a point that moves a little each round, from the last round's pool."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from metaround.arrays import Indices, Vector
from metaround.errors import require_choice
from metaround.jit.simd import WIDTH
from metaround.oracle import CheckedOracle
from metaround.rounding.engine.driver import one_round
from metaround.rounding.engine.loop import begin
from metaround.rounding.engine.tuning import WARM_HEAD_START, WARM_PROGRESS, WARM_SWEEPS, WARM_WAIT
from metaround.rounding.engine.workspace import new_workspace
from metaround.rounding.methods import METHODS
from metaround.rounding.pool import Pool, add, expand, mix, padded
from metaround.rounding.run import Run
from metaround.rounding.search import Search
from metaround.rounding.tolerance import tolerance_of

Pricer = Callable[[Vector], Vector]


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
        self._work = new_workspace(self._n)
        self._status = status = self._work.status[0]
        status["head_start"], status["sweeps"] = WARM_HEAD_START, WARM_SWEEPS
        status["wait"], status["least_progress"] = WARM_WAIT, WARM_PROGRESS
        status["worst_ratio"], status["is_online"] = -np.inf, True

    def __getstate__(self) -> tuple[Any, ...]:
        return self._oracle, self._sign, self._method, self.state()

    def __setstate__(self, saved: tuple[Any, ...]) -> None:
        WarmRounding.__init__(self, *saved[:3])
        self.restore(saved[3])

    def round(self, x: Vector, eps: float, price: Pricer | None = None) -> PoolView:
        """A lottery for `x`, which is positive throughout to cover, and somewhere to pack.

        If `price` is given, the engine asks it in place of the oracle.
        """
        if self._method == "auto":
            beta = self._by_engine(x, eps, price or self._oracle.price)
        else:
            beta = self._by_search(x, eps)
        mean = np.empty(padded(self._n))
        mix(self._pool, self._pool.best, mean)
        return PoolView(self._pool, mean[: self._n], self._sign * beta)

    def cheapest(self, loss: Vector) -> Vector | None:
        """The pool's cheapest solution, unless the pool is empty."""
        return self._pool.cheapest(loss) if self._pool.size[0] else None

    def _by_engine(self, x: Vector, eps: float, price: Pricer) -> float:
        """Go on from the last lottery. Return β, signed as in `search`."""
        n, work, status = self._n, self._work, self._status
        work.softmax.scale[:n] = self._sign / (x if self._sign > 0 else np.where(x > 0, x, np.inf))
        if not self._pool.size[0]:
            loss = work.softmax.scale[:n] / np.count_nonzero(x)
            self._take(price(loss), 1.0)
            status["worst_ratio"] = loss @ work.answer[:n]
        begin(self._pool, work)
        declared, done = self._oracle.declared.relax_ratio, False
        status["eps"] = eps
        while not done:
            worst_ratio = float(status["worst_ratio"])
            assumed = worst_ratio * 2.0**self._sign if declared is None else self._sign * declared
            alpha = max(assumed, worst_ratio)
            status["target"] = alpha + tolerance_of(eps, alpha, alpha)
            self._pool = self._pool.with_room(n)
            done = one_round(self._pool, work, price, n)
        return float(status["beta"])

    def _by_search(self, x: Vector, eps: float) -> float:
        """Start afresh. Return β, signed as in `search`."""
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
        self._work.answer[: self._n] = solution
        self._pool.best[add(self._pool, self._work.answer)] += weight

    def state(self) -> dict[str, NDArray[Any]]:
        """All that the next round depends on. The keys are in users' files, and never change."""
        saved = {key: array.copy() for key, array in _saved_arrays(self._pool.trimmed()).items()}
        worst = self._work.status["worst_ratio"]
        return {**saved, "worst": worst[np.isfinite(worst)]}

    def restore(self, state: dict[str, NDArray[Any]]) -> None:
        """Take up a saved `state`, which is checked first, since kernels check nothing."""
        try:
            size, entries = len(state["best"]), len(state["values"])
            pool = Pool.empty(size, entries)
            pool.size[0] = size
            for key, array in _saved_arrays(pool).items():
                np.copyto(array, np.reshape(state[key], array.shape), casting="equiv")
            self._status["worst_ratio"] = np.max(state["worst"], initial=-np.inf)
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


def _saved_arrays(pool: Pool) -> dict[str, NDArray[Any]]:
    """The arrays of `pool` that a saved state holds, under their keys in the file."""
    return {
        "starts": pool.starts,
        "blocks": pool.blocks,
        "masks": pool.masks,
        "values": pool.values,
        "keys": pool.keys,
        "idle": pool.idle,
        "best": pool.best,
    }
