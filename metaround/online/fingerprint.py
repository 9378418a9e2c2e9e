"""The test that a saved learner is resumed on the same problem."""

import hashlib
from collections.abc import Callable

import msgspec
import numpy as np

from metaround.arrays import Vector
from metaround.problem import Problem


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
    polytope = problem.relaxation.polytope if problem.has_relaxation else None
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
