"""The semidefinite relaxation of maximum cut, solved in low rank, and its rounding."""

from dataclasses import replace
from math import ceil, sqrt

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array
from scipy.sparse.csgraph import connected_components

from metaround.arrays import Indices, Vector
from metaround.clock import OutOfTimeError, time_left
from metaround.jit import kernel, vector_kernel
from metaround.lazy import cached_property
from metaround.oracle import Routine
from metaround.problems.edges import EdgeList

RATIO = 0.87856
Directions = NDArray[np.float64]  # A unit vector for each node.

_PROGRESS = 1e-7  # Of the total weight. A sweep that gains less is the last.
_SWEEPS = 5000
_CHUNK = 200_000_000  # Multiplications between looks at the clock.
_PLANES = 32
_BATCHES = 32


class LowRankSolver:
    """Gives each node a unit vector; an edge's value is then (1 - cosine) / 2.

    Each step turns one vector to its best direction (the mixing method of Wang, Chang and
    Kolter). Above rank sqrt(2 nodes), local optima are global for almost all losses. Every
    solve starts from the same vectors, so the answer depends on the loss alone.
    """

    def __init__(self, edges: EdgeList) -> None:
        self.edges = edges
        proper = np.flatnonzero(edges.tails != edges.heads)
        tails = np.append(edges.tails[proper], edges.heads[proper])
        order = np.argsort(tails, kind="stable")
        self.starts = np.searchsorted(tails[order], np.arange(len(edges.nodes) + 1))
        self.neighbours = np.append(edges.heads[proper], edges.tails[proper])[order]
        self._along = np.tile(proper, 2)[order]

    @cached_property
    def _first(self) -> Directions:
        size, linked = len(self.edges.nodes), np.count_nonzero(np.diff(self.starts))
        rank = 4 * ceil((sqrt(2 * linked) + 1) / 4)
        directions = np.random.default_rng(0).standard_normal((size, rank))
        unit: Directions = directions / np.linalg.norm(directions, axis=1, keepdims=True)
        return unit

    def uncut(self, closed: Indices) -> "LowRankSolver":
        """The solver for the graph in which the ends of each edge of `closed` are one node."""
        if not len(closed):
            return self
        edges, size = self.edges, len(self.edges.nodes)
        ends = edges.tails[closed], edges.heads[closed]
        links = csr_array((np.ones(len(closed)), ends), (size, size))
        part = connected_components(links, directed=False)[1].astype(np.int64)
        return LowRankSolver(replace(edges, tails=part[edges.tails], heads=part[edges.heads]))

    def gains(self, loss: Vector) -> Vector:
        """The gain to each neighbour of each node, scaled so that no square overflows."""
        return -loss[self._along] / (np.abs(loss).max() or 1.0)

    def directions(self, loss: Vector) -> Directions:
        directions, gains = self._first.copy(), self.gains(loss)
        stride = max(1, _CHUNK // (directions.shape[1] * (len(gains) + len(directions))))
        for first in range(0, _SWEEPS, stride):
            if first and time_left() <= 0:
                raise OutOfTimeError
            sweeps = first, min(first + stride, _SWEEPS)
            if _mix(self.starts, self.neighbours, gains, directions, *sweeps):
                break
        return directions

    def point(self, directions: Directions) -> Vector:
        return _separations(self.edges.tails, self.edges.heads, directions)

    def minimize(self, cost: Vector) -> Vector:
        return self.point(self.directions(cost))

    def reset(self) -> None:
        """There is nothing to forget."""

    def lower_bound(self, loss: Vector) -> float:
        """A cost that no point of the relaxation is below, from the dual's least eigenvalue."""
        directions, size = self.directions(loss), len(self.edges.nodes)
        gains = csr_array((-loss[self._along], self.neighbours, self.starts), shape=(size, size))
        slack = gains - diags_array(np.sum((gains @ directions) * directions, axis=1))
        least = min(np.linalg.eigvalsh(slack.toarray())[0], 0.0)
        return float(loss @ self.point(directions) + size * least / 4)


class GoemansWilliamson(Routine):
    """Cuts the relaxation's vectors by random hyperplanes."""

    def __init__(self, solver: LowRankSolver) -> None:
        self._solver = solver

    def draw(self, loss: Vector, rng: np.random.Generator) -> Vector:
        """One hyperplane, which cuts each edge with at least `RATIO` times its value."""
        directions = self._solver.directions(loss)
        return self._cut(directions @ rng.standard_normal(directions.shape[1]))

    def __call__(self, loss: Vector, /) -> Vector:
        """The best of many hyperplanes, each improved by moving single nodes."""
        solver, rng = self._solver, np.random.default_rng(0)
        directions, gains = solver.directions(loss), solver.gains(loss)
        promised = RATIO * (loss @ solver.point(directions)) if loss.max() <= 0 else np.inf
        best = np.zeros(len(loss))
        for _ in range(_BATCHES):
            heights = rng.standard_normal((_PLANES, directions.shape[1])) @ directions.T
            sides = np.where(heights > 0, 1.0, -1.0)
            winner = _best_improved(solver.starts, solver.neighbours, gains, sides)
            best = min(self._cut(sides[winner]), best, key=loss.dot)
            if loss @ best <= promised:
                break
            if time_left() <= 0:
                raise OutOfTimeError
        return best

    def _cut(self, heights: Vector) -> Vector:
        above, edges = heights > 0, self._solver.edges
        cut: Vector = (above[edges.tails] != above[edges.heads]).astype(np.float64)
        return cut


@vector_kernel
def _mix(
    starts: Indices,
    neighbours: Indices,
    gains: Vector,
    directions: Directions,
    first: int,
    end: int,
) -> bool:
    """Make the sweeps from number `first` to before `end`, and say whether they have settled."""
    size, rank = directions.shape
    pull, enough = np.empty(rank), _PROGRESS * np.abs(gains).sum()
    for sweep in range(first, end):
        # Overshooting, once the vectors are roughly in place, saves most of the sweeps.
        overshoot, progress = 0.0 if sweep < 3 else 0.7, 0.0
        for a in range(size):
            pull[:] = 0.0
            for k in range(starts[a], starts[a + 1]):
                gain, other = gains[k], directions[neighbours[k]]
                for j in range(rank):
                    pull[j] -= gain * other[j]
            own, square, along = directions[a], 0.0, 0.0
            for j in range(rank):
                square += pull[j] * pull[j]
                along += pull[j] * own[j]
            if square > 1e-200:
                length = np.sqrt(square)
                progress += length - along
                toward, square = (1 + overshoot) / length, 0.0
                for j in range(rank):
                    own[j] = toward * pull[j] - overshoot * own[j]
                    square += own[j] * own[j]
                own *= 1 / np.sqrt(square)
        if progress <= enough:
            return True
    return False


@vector_kernel
def _separations(tails: Indices, heads: Indices, directions: Directions) -> Vector:
    point = np.empty(len(tails))
    for k in range(len(tails)):
        square = 0.0
        for j in range(directions.shape[1]):
            gap = directions[tails[k], j] - directions[heads[k], j]
            square += gap * gap
        point[k] = min(square / 4, 1.0)
    return point


@kernel
def _best_improved(starts: Indices, neighbours: Indices, gains: Vector, sides: Vector) -> int:
    """Move nodes in each row of ±1 `sides` while that gains, and return the best row."""
    best, least = 0, np.inf
    for row in range(len(sides)):
        side, uncut = sides[row], 0.0
        for _ in range(100):
            moved, uncut = False, 0.0
            for a in range(len(side)):
                pull = 0.0
                for k in range(starts[a], starts[a + 1]):
                    pull += gains[k] * side[neighbours[k]]
                if pull * side[a] > 1e-12:
                    side[a], moved = -side[a], True
                uncut += pull * side[a]
            if not moved:
                break
        if uncut < least:
            best, least = row, uncut
    return best
