"""Set covers and points for the rounding benchmarks. Each is the same in every run."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array

import metaround as mr
from benchmarks.report import data_folder
from metaround.arrays import NOISE, Vector
from metaround.oracle import Routine

# The engine's constants were fitted on these files, and on generated covers of other seeds.
TUNED_ON = (
    *("scp41", "scp51", "scpa1", "scpb1", "scpc1", "scpe1", "scpclr10", "scpcyc07", "scpnrg1"),
    *("rail516", "data.27", "data.81", "data.243"),
)


class Case(NamedTuple):
    name: str
    build: Callable[[], mr.SetCover]
    point: str  # "LP optimum" or "mean of ten"

    def load(self) -> tuple[mr.SetCover, Vector]:
        cover = self.build()
        x = lp_optimum(cover) if self.point == "LP optimum" else mean_of_ten(cover)
        return cover, np.where(x > NOISE, x, 0.0)


def lp_optimum(cover: mr.SetCover) -> Vector:
    return cover.relaxation.minimize(cover.cost)


def mean_of_ten(cover: mr.SetCover) -> Vector:
    """The mean of the LP optima under ten random costs."""
    costs = np.random.default_rng(10).uniform(1, 100, (10, cover.n))
    return np.mean([cover.relaxation.minimize(cost) for cost in costs], axis=0)


def random_cover(items: int, seed: int = 0) -> mr.SetCover:
    """Five sets an item. A set holds 4% of the items, but 4 to 16, and costs 1 to 2."""
    rng, sets, size = np.random.default_rng([items, seed]), 5 * items, min(max(items // 25, 4), 16)
    rows = np.append(rng.integers(items, size=sets * size), np.arange(items))
    columns = np.append(np.repeat(np.arange(sets), size), rng.integers(sets, size=items))
    matrix = csc_array((np.ones(len(rows)), (rows, columns)), (items, sets)) > 0
    return mr.SetCover(matrix, rng.uniform(1, 2, sets))


def slides_cover(sets: int, seed: int = 0) -> mr.SetCover:
    """Twenty items, each in a set with probability 0.2, and costs uniform on [0, 1]."""
    rng = np.random.default_rng([sets, seed])
    return mr.SetCover(rng.random((20, sets)) < 0.2, rng.random(sets))


def regular_cover(n: int, seed: int = 0) -> tuple[mr.SetCover, Vector]:
    """A point with `n` positive coordinates that needs no LP: n items, each in 4 of the n sets."""
    rng = np.random.default_rng([n, seed])
    steps = rng.integers(1, n // 4, size=(n, 4))
    sets = (rng.integers(n, size=(n, 1)) + steps.cumsum(axis=1)) % n
    matrix = csc_array((np.ones(4 * n), (np.repeat(np.arange(n), 4), sets.ravel())), (n, n))
    return mr.SetCover(matrix), rng.uniform(0.25, 0.35, n)


def interior_cover(n: int, seed: int = 0) -> tuple[mr.SetCover, Vector]:
    """A random cover of `n` sets, and a nearly even point that just covers its rarest item."""
    cover = random_cover(n // 5, seed)
    x = np.random.default_rng([n, seed]).uniform(0.5, 1.5, n)
    return cover, x / (cover.matrix @ x).min()


def public_file(name: str) -> mr.SetCover:
    return mr.read(data_folder() / "setcover" / (name if "." in name else f"{name}.txt"))


def case_of(source: str | int, point: str) -> Case:
    """A point of the public file of this name, or of a random cover with so many items."""
    if isinstance(source, str):
        return Case(source, partial(public_file, source), point)
    return Case(f"random {source}", partial(random_cover, source), point)


def public_names() -> list[str]:
    paths = (data_folder() / "setcover").iterdir()
    return sorted(path.name.removesuffix(".txt") for path in paths)


class NotCompiled(Routine):
    """A routine of our own that the compiled loop cannot call."""

    def __init__(self, function: Callable[[Vector], Vector]) -> None:
        self._function = function

    def __call__(self, loss: Vector, /) -> Vector:
        return self._function(loss)


class PlainGreedy:
    """Greedy set cover as a user would write it in numpy, with nothing declared."""

    def __init__(self, cover: mr.SetCover) -> None:
        self._matrix = cover.matrix.toarray()

    def __call__(self, loss: Vector) -> Vector:
        uncovered, chosen = np.ones(len(self._matrix)), np.zeros(len(loss))
        while uncovered.any():
            best = np.argmax(uncovered @ self._matrix / (loss + 1e-100))
            chosen[best] = 1
            uncovered *= 1 - self._matrix[:, best]
        return chosen
