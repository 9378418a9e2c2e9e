"""Knapsacks and set packing: the 0/1 vectors c with ``matrix @ c <= capacity``."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np

from metaround.coordinates import Coordinates, as_floats, is_pandas, keys_of
from metaround.errors import MetaroundError
from metaround.feasibility import whole_part
from metaround.oracle import Oracle
from metaround.problem import Problem
from metaround.problems.incidence import incidence
from metaround.problems.linear import diving_oracle, exact_oracle
from metaround.problems.packing.core import CoreKnapsack
from metaround.problems.packing.greedy import GreedyPacking
from metaround.relaxation import Polytope, Relaxation


class Knapsack(Problem):
    """Choose items that fit into one capacity, or into several. Each item is a coordinate.

        maximise gain · c  subject to  weights @ c <= capacity,  c in {0, 1}ⁿ

    An item that does not fit alone is held at 0 in the relaxation too. With m capacities, the
    oracle "greedy" has the ratio 1/(2m), also against the relaxation. For one capacity the default
    oracle is "exact". For several it is "greedy", and there is also "diving".

    Parameters
    ----------
    weights
        A vector, a dict or a Series. For several capacities, a matrix or DataFrame of capacities ×
        items.
    capacity
        One number, or one for each row of `weights`.
    gain
        The gain of each item; by default, 1.
    names
        The names of the items, if `weights` has none.

    Attributes
    ----------
    weights
        The matrix of capacities × items.
    capacity
        The vector of capacities.

    Raises
    ------
    MetaroundError
        If a weight or a capacity is negative, or the shapes disagree.

    Examples
    --------
    >>> bag = Knapsack({"tent": 9, "stove": 5, "food": 4}, 9, {"tent": 6, "stove": 3, "food": 4})
    >>> bag.chosen(bag.oracle()(-bag.cost))
    {'stove': 1.0, 'food': 1.0}
    """

    def __init__(
        self,
        weights: Any,
        capacity: Any,
        gain: Any = None,
        *,
        names: Iterable[Hashable] | None = None,
    ) -> None:
        rows = list(weights.index) if is_pandas(weights, "DataFrame") else None
        names = weights.columns if rows is not None else keys_of(weights) or names
        self.weights = np.atleast_2d(as_floats(weights, "The weights"))
        if self.weights.ndim > 2:
            raise MetaroundError(
                f"The weights have shape {self.weights.shape}; it must be capacities × items."
            )
        m, n = self.weights.shape
        coordinates = Coordinates(n, names)
        for row in self.weights:
            coordinates.vector(row, "The weight", signed=False)
        capacity = np.full(m, capacity) if np.isscalar(capacity) else capacity
        self.capacity = Coordinates(m, rows).vector(capacity, "The capacity", signed=False)
        fits = (self.weights <= (1 + 1e-12) * self.capacity[:, None]).all(axis=0)
        polytope = Polytope.of(
            self.weights, row_upper=self.capacity, upper=fits, row_names=rows, row_kind="capacity"
        )
        oracles = _oracles(polytope, 1 / (2 * m))
        if m == 1:
            exact = Oracle(CoreKnapsack(polytope), 1.0, 0.5, True)
            oracles = {"exact": exact, "greedy": oracles["greedy"]}
        super().__init__(
            oracles,
            Relaxation.from_polytope(polytope),
            names=coordinates,
            sense="max",
            cost=np.ones(n) if gain is None else gain,
        )


class SetPacking(Problem):
    """Choose sets so that no item is in too many of them. Each set is a coordinate.

        maximise gain · c  subject to  matrix @ c <= capacity,  c in {0, 1}ⁿ

    With d the size of the largest set, the default oracle, "greedy", has the ratio 1/d, also
    against the relaxation. The others are "diving" and "exact".

    Parameters
    ----------
    sets
        A dict from each set's name to its items, or a 0/1 matrix of items × sets.
    gain
        The gain of each set; by default, 1.
    capacity
        How many chosen sets may hold an item: one number, or one for each item.
    names
        The names of a plain matrix's columns.
    items
        The names of a plain matrix's rows.

    Attributes
    ----------
    matrix
        The sparse 0/1 matrix of items × sets.
    capacity
        The capacity of each item, rounded down.
    items
        The names of the items, or None.

    Raises
    ------
    MetaroundError
        If the matrix holds anything but 0 and 1, there are no items, or a capacity is negative.

    Examples
    --------
    >>> teams = SetPacking({"x": "ab", "y": "bc", "z": "cd"}, [2, 3, 2])
    >>> teams.chosen(teams.oracle("exact")(-teams.cost))
    {'x': 1.0, 'z': 1.0}
    """

    def __init__(
        self,
        sets: Any,
        gain: Any = None,
        *,
        capacity: Any = 1,
        names: Iterable[Hashable] | None = None,
        items: Iterable[Hashable] | None = None,
    ) -> None:
        if isinstance(sets, Mapping) and items is not None:
            raise MetaroundError("items= names the rows of a matrix. A dict names its own items.")
        self.matrix, names, self.items = incidence(sets, names, items)
        m, n = self.matrix.shape
        if m == 0:
            raise MetaroundError("The sets hold no items.")
        capacity = np.full(m, capacity) if np.isscalar(capacity) else capacity
        room = Coordinates(m, self.items).vector(capacity, "The capacity", signed=False)
        self.capacity = whole_part(room)
        fits = self.matrix.T @ (self.capacity == 0) == 0
        polytope = Polytope.of(
            self.matrix, row_upper=self.capacity, upper=fits, row_names=self.items, row_kind="item"
        )
        super().__init__(
            _oracles(polytope, 1 / int(np.diff(self.matrix.indptr).max(initial=1))),
            Relaxation.from_polytope(polytope),
            names=Coordinates(n, names),
            sense="max",
            cost=np.ones(n) if gain is None else gain,
        )


def _oracles(polytope: Polytope, ratio: float) -> dict[str, Oracle]:
    return {
        "greedy": Oracle(GreedyPacking(polytope), ratio, ratio, True),
        "diving": diving_oracle(polytope),
        "exact": exact_oracle(polytope, ratio),
    }
