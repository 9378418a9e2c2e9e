"""The test that a saved learner is resumed on the same problem."""

import hashlib
import logging
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import msgspec
import numpy as np

from metaround.arrays import Vector
from metaround.errors import MetaroundError
from metaround.problem import Problem
from metaround.relaxation.restated import Restated
from metaround.text import quoted, shortened

Resumed = TypeVar("Resumed")


class Fingerprint(msgspec.Struct, forbid_unknown_fields=True):
    """A hash of a problem's names and polytope; without a polytope, its optima for set costs."""

    digest: str
    optima: list[float]

    def matches(self, other: "Fingerprint") -> bool:
        return (
            self.digest == other.digest
            and len(self.optima) == len(other.optima)
            and np.allclose(self.optima, other.optima, rtol=1e-5, atol=1e-7)
        )


def fingerprint(problem: Problem) -> Fingerprint:
    coordinates = problem.coordinates
    names = coordinates.labels if coordinates.named else None
    digest = hashlib.sha256(msgspec.json.encode([problem.sense, problem.n, names]))
    polytope = problem.polytope
    if isinstance(polytope, Restated):
        polytope = polytope.stated
    if polytope is not None:
        matrix = polytope.matrix.sorted_indices()
        rows = (matrix.indptr, matrix.indices, matrix.data, polytope.row_lower, polytope.row_upper)
        for part in (*rows, polytope.lower, polytope.upper, polytope.integer):
            digest.update((part + 0.0).astype("<f8").tobytes())
        return Fingerprint(digest.hexdigest(), [])
    solve: Callable[[Vector], Vector]
    if problem.has_relaxation:
        solve = problem.relaxation.region.solver().minimize
    elif problem.oracle().exact:
        solve = problem.oracle().checked()
    else:
        return Fingerprint(digest.hexdigest(), [])
    steps = np.arange(1, problem.n + 1)
    probes = [problem.sign * (0.1 + steps * np.sqrt(prime) % 1) for prime in (2, 3, 5)]
    return Fingerprint(digest.hexdigest(), [float(solve(probe) @ probe) for probe in probes])


def resumed_on(
    problem: Problem, saved: Fingerprint, path: str, restore: Callable[[Problem], Resumed]
) -> Resumed:
    """Call `restore` with the problem on which the state at `path` can go on, or refuse.

    That is `problem`, unless version 0.1 saved the state and read the problem's file in another
    way. The state's arrays then fit that reading, and move over only if they lose no meaning.
    """
    if saved.matches(fingerprint(problem)):
        return restore(problem)
    earlier = _earlier_reading(problem)
    if earlier is None or not saved.matches(fingerprint(earlier)):
        raise MetaroundError(
            f"{path} was saved for another problem: the names, the constraints or the sense "
            "differ. Use the problem as it was, or start a new learner."
        )
    tell = logging.getLogger("metaround").warning
    if _only_loosens(problem, earlier):
        with suppress(MetaroundError):  # Some learners take only bounded or 0/1 problems.
            learner = restore(problem)
            tell(
                f"{path} was started when the problem's file was read with tighter bounds. It goes "
                "on with the true ones; its guarantee does not cover the solutions that it lacked."
            )
            return learner
    names = set(problem.coordinates.labels)
    extra = [quoted(name) for name in earlier.coordinates.labels if name not in names]
    difference = f"also has {shortened(extra, 3)}" if extra else "has other constraints or sense"
    tell(
        f"{path} goes on with the problem's file as it was read when the learner was started, "
        f"which {difference}. To use the file as it is read now, start a new learner."
    )
    return restore(earlier)


def _earlier_reading(problem: Problem) -> Problem | None:
    try:
        return None if problem.earlier_reading is None else problem.earlier_reading()
    except MetaroundError:
        return None  # The file was refused, so no state was saved on it.


def _only_loosens(problem: Problem, earlier: Problem) -> bool:
    """Whether the two differ only in that some variables may now take more values."""
    new, old = problem.polytope, earlier.polytope
    return (
        new is not None
        and old is not None
        and (problem.names, problem.sense) == (earlier.names, earlier.sense)
        and np.array_equal([new.row_lower, new.row_upper], [old.row_lower, old.row_upper])
        and new.matrix.shape == old.matrix.shape
        and (new.matrix != old.matrix).nnz == 0
        and bool(np.all((new.lower <= old.lower) & (new.upper >= old.upper)))
        and not (new.integer & ~old.integer).any()
    )
