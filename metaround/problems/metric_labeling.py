"""Labelling the nodes of a graph so that neighbours agree: the uniform metric."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from scipy.sparse import block_array, csc_array, eye_array, kron

from metaround.arrays import Indices, Vector
from metaround.coordinates import Coordinates, as_floats, is_pandas, label_of
from metaround.errors import MetaroundError
from metaround.limits import MAX_CONSTRAINTS, require_at_most, require_list
from metaround.oracle import Oracle, Routine
from metaround.problem import Problem
from metaround.problems.edges import EdgeList
from metaround.problems.graphs import undirected
from metaround.problems.linear import exact_oracle
from metaround.relaxation import TOLERANCE, Polytope, Relaxation
from metaround.solvers.highs import LinearSolver

_RATIO = 2.0
_TRIES = 16
_BATCHES = 64


class MetricLabeling(Problem):
    """Give each node a label, at a cost for the label and for each edge whose ends differ.

        minimise  sum over nodes p of assignment[p, label of p]
                + sum of weight over the edges whose ends have different labels

    The coordinates are "node=label" for each node and label, and then the edges, which are 1 where
    the ends differ. The default oracle, "kleinberg-tardos", is pointwise, with the ratio 2. The
    other is "exact".

    Parameters
    ----------
    graph
        An undirected networkx graph, or a list of ``(u, v)`` or ``(u, v, weight)``.
    labels
        The names of the labels, or their number.
    assignment
        What each label costs at each node, as an array or DataFrame of nodes × labels; by default,
        0.
    weight
        The edge attribute that holds the costs. If no edge has "weight", each costs 1.

    Raises
    ------
    MetaroundError
        If the graph is directed or has no edges, or a cost is missing or negative.

    References
    ----------
    Kleinberg and Tardos (2002), for the uniform metric.

    Examples
    --------
    >>> import networkx as nx
    >>> row = MetricLabeling(nx.path_graph("abc"), ["x", "y"], [[0, 5], [0, 0.5], [5, 0]])
    >>> row.labeling(row.oracle()(row.cost))
    {'a': 'x', 'b': 'x', 'c': 'y'}
    """

    knows_solutions = True

    def __init__(
        self,
        graph: Any,
        labels: int | Iterable[Hashable],
        assignment: Any = None,
        *,
        weight: str = "weight",
    ) -> None:
        self.edges = edges = undirected(graph, weight)
        labels = require_list(labels, "The labels") if isinstance(labels, Iterable) else labels
        count = len(labels) if isinstance(labels, list) else labels
        kinds = Coordinates(count, labels if isinstance(labels, list) else None)
        require_at_most(
            kinds.n * (2 * len(edges.tails) + len(edges.nodes)), MAX_CONSTRAINTS, "Rows"
        )
        self.labels = list(kinds.names)
        names: list[Hashable] = [f"{label_of(p)}={a}" for p in edges.nodes for a in kinds.labels]
        names += edges.names()
        coordinates = Coordinates(len(names), names, unordered=True)
        polytope = _polytope(edges, kinds.n)
        self._rounding = rounding = KleinbergTardos(polytope, edges, kinds.n)
        cost = np.append(self._assignment(assignment), edges.weights)
        super().__init__(
            {
                "kleinberg-tardos": Oracle(
                    rounding, _RATIO, _RATIO, signed=True, costly=True, pointwise=rounding.draw
                ),
                "exact": exact_oracle(polytope, _RATIO),
            },
            Relaxation.from_polytope(polytope),
            names=coordinates,
            cost=coordinates.vector(cost, "The cost", signed=False),
        )

    @property
    def program(self) -> Polytope | None:
        return self.polytope

    def labeling(self, c: Any) -> dict[Hashable, Hashable]:
        """Read the labels off a solution.

        Parameters
        ----------
        c
            A solution.

        Returns
        -------
        dict
            The label of each node.

        Raises
        ------
        MetaroundError
            If `c` is not a solution.
        """
        solution = self.coordinates.vector(c, "The solution", missing=0.0)
        if reason := self.fault(solution):
            raise MetaroundError(f"This is not a solution: {reason}.")
        given = self._rounding.fractions(solution).argmax(axis=1)
        return {node: self.labels[a] for node, a in zip(self.edges.nodes, given, strict=True)}

    def fault(self, c: Vector) -> str | None:
        meant = self._rounding.solution(self._rounding.fractions(c).argmax(axis=1))
        i = int(np.abs(c - meant).argmax())
        if abs(c[i] - meant[i]) <= TOLERANCE:
            return None
        return (
            f"{self.coordinates.describe(i)} is {c[i]:.9g}, where the labels make it {meant[i]:g}"
        )

    def _assignment(self, given: Any) -> Vector:
        nodes, labels = self.edges.nodes, self.labels
        if given is None:
            return np.zeros(len(nodes) * len(labels))
        pairs = Coordinates((len(nodes), len(labels)), [(p, a) for p in nodes for a in labels])
        named = is_pandas(given, "DataFrame") or isinstance(given, dict)
        return pairs.vector(given if named else as_floats(given, "assignment"), "assignment")


class KleinbergTardos(Routine):
    """Solves the relaxation, then hands out random labels above random thresholds."""

    def __init__(self, polytope: Polytope, edges: EdgeList, labels: int) -> None:
        self._solver = LinearSolver(polytope)
        self._edges = edges
        self._shape = len(edges.nodes), labels

    def draw(self, loss: Vector, rng: np.random.Generator) -> Vector:
        """One rounding: each label keeps its chance, and an edge's at most doubles."""
        return self.round(self._solver.minimize(loss, thorough=False), rng)

    def __call__(self, loss: Vector, /) -> Vector:
        """The best of several roundings, and of more until one keeps the ratio."""
        point, rng = self._solver.minimize(loss, thorough=False), np.random.default_rng(0)
        best = self.round(point, rng)
        if np.abs(best - point).max() <= TOLERANCE:
            return best
        for _ in range(_BATCHES):
            best = min(best, *(self.round(point, rng) for _ in range(_TRIES)), key=loss.dot)
            if loss.min() < 0 or loss @ best <= _RATIO * (loss @ point):
                break
        return best

    def round(self, point: Vector, rng: np.random.Generator) -> Vector:
        fractions = self.fractions(point)
        given, waiting = np.zeros(len(fractions), dtype=np.int64), np.arange(len(fractions))
        while len(waiting):
            label = rng.integers(fractions.shape[1])
            taken = fractions[waiting, label] > rng.random()
            given[waiting[taken]] = label
            waiting = waiting[~taken]
        return self.solution(given)

    def fractions(self, point: Vector) -> Vector:
        """The nodes × labels part of `point`."""
        return point[: self._shape[0] * self._shape[1]].reshape(self._shape)

    def solution(self, given: Indices) -> Vector:
        """The solution in which node p has the label ``given[p]``."""
        chosen = given[:, None] == np.arange(self._shape[1])
        apart = given[self._edges.tails] != given[self._edges.heads]
        return np.append(chosen, apart).astype(np.float64)

    def reset(self) -> None:
        self._solver.reset()


def _polytope(edges: EdgeList, labels: int) -> Polytope:
    """Columns: the fractions y, the separations z, and what each edge's tail has more of a label.

    The last rows hold z at 0 where both ends have one label, so that no loss can reward a
    separation that is not there.
    """
    size, m = len(edges.nodes), len(edges.tails)
    tail, head = (
        kron(csc_array((np.ones(m), (np.arange(m), end)), shape=(m, size)), eye_array(labels))
        for end in (edges.tails, edges.heads)
    )
    over_labels = kron(eye_array(m), np.ones((1, labels)))
    matrix = block_array(
        [
            [kron(eye_array(size), np.ones((1, labels))), None, None],
            [tail - head, None, -eye_array(m * labels)],
            [None, -eye_array(m), over_labels],
            [tail + head, over_labels.T, None],
        ],
        format="csc",
    )
    matrix.eliminate_zeros()
    counts, n = [size, m * labels + m, m * labels], size * labels + m
    least, most = np.repeat([1, -np.inf, -np.inf], counts), np.repeat([1, 0, 2], counts)
    return Polytope.of(matrix, least, most, integer=np.arange(matrix.shape[1]) < n, n=n)
