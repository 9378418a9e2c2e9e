"""The cheapest assignment, and why there may be none."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from metaround.arrays import Indices, Mask, Vector
from metaround.errors import InfeasibleError
from metaround.lazy import cached_property
from metaround.limits import MAX_ASSIGNMENT_CELLS, require_at_most
from metaround.oracle import Routine
from metaround.solvers.scipy_optimize import cheapest_assignment


@dataclass(frozen=True, eq=False)
class Assigner(Routine):
    """Solves the assignment of rows to places, a column having a place for each unit of capacity.

    With a `support`, losses and solutions are over those cells alone.
    """

    allowed: Mask
    capacity: Indices
    optional: bool
    support: Indices | None = None

    @cached_property
    def _places(self) -> Indices:
        """The column of each place that could be needed."""
        useful = np.minimum(self.capacity, self.allowed.sum(axis=0))
        cells = len(self.allowed) * int(useful.sum())
        require_at_most(cells, MAX_ASSIGNMENT_CELLS, "Rows times places in the assignment")
        return np.repeat(np.arange(len(useful)), useful)

    def __call__(self, loss: Vector, /) -> Vector:
        if self.support is not None:
            given, loss = loss, np.zeros(self.allowed.size)
            loss[self.support] = given
        costs = np.where(self.allowed, loss.reshape(self.allowed.shape), np.inf)
        if self.optional:  # Going unplaced costs nothing.
            costs = np.minimum(costs, 0.0)
        rows, places = cheapest_assignment(costs[:, self._places])
        if len(rows) < len(costs) and not self.optional:
            raise InfeasibleError("No full assignment exists.")
        columns, solution = self._places[places], np.zeros(costs.shape)
        solution[rows, columns] = costs[rows, columns] < 0 if self.optional else 1.0
        return solution.ravel() if self.support is None else solution.ravel()[self.support]

    def restrict(self, support: Indices) -> "Assigner":
        cells = support if self.support is None else self.support[support]
        kept = np.zeros(self.allowed.size, np.bool_)
        kept[cells] = True
        return replace(self, allowed=self.allowed & kept.reshape(self.allowed.shape), support=cells)


def crowded_rows(allowed: Mask, capacity: Indices) -> tuple[Indices, int] | None:
    """Rows whose columns cannot hold them all (Hall, 1935), and the most that can be placed."""
    m, n = allowed.shape
    if allowed.all() and capacity.sum() >= m:
        return None
    from scipy.sparse.csgraph import breadth_first_order, maximum_flow

    rows, columns = np.nonzero(allowed)
    source, sink = m + n, m + n + 1
    tails = np.concatenate([np.full(m, source), rows, m + np.arange(n)]).astype(np.int32)
    heads = np.concatenate([np.arange(m), m + columns, np.full(n, sink)]).astype(np.int32)
    room = np.concatenate([np.ones(m), np.full(len(rows), 2), capacity]).astype(np.int32)
    network = csr_array((room, (tails, heads)), shape=(sink + 1, sink + 1))
    best = maximum_flow(network, source, sink)
    if best.flow_value == m:
        return None
    unplaced = int(best.flow[[source], :m].toarray().argmin())
    residual = ((network - best.flow) > 0)[:source, :source]
    reached = breadth_first_order(residual, unplaced, return_predecessors=False)
    return np.sort(reached[reached < m]), int(best.flow_value)
