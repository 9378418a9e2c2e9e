"""Weighted set cover and multi-cover."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from metaround.coordinates import Coordinates
from metaround.errors import InfeasibleError, MetaroundError
from metaround.oracle import Oracle
from metaround.problem import Problem
from metaround.problems.incidence import incidence
from metaround.problems.linear import exact_oracle
from metaround.problems.set_cover.greedy import Greedy
from metaround.problems.set_cover.lp_rounding import LPRounding, frequency
from metaround.relaxation import Polytope, Relaxation


class SetCover(Problem):
    """Choose sets so that every item is in enough of them. Each set is a coordinate.

        minimise cost · c  subject to  matrix @ c >= demand,  c in {0, 1}ⁿ

    Let d be the size of the largest set, and f the most sets that an item is in. The default
    oracle, "greedy", has the ratio 1 + 1/2 + ... + 1/d, and "lp-rounding" has the ratio f. Both
    ratios also hold against the relaxation. The oracle "exact" solves the integer program.

    Parameters
    ----------
    sets
        A dict from each set's name to its items, or a 0/1 matrix of items × sets. The matrix may be
        dense, sparse or a DataFrame.
    cost
        The cost of each set; by default, 1.
    demand
        How many chosen sets an item needs: one whole number, or one for each item.
    names
        The names of a plain matrix's columns.
    items
        The items to cover. They name a matrix's rows. For a dict, the default is all that appear.

    Attributes
    ----------
    matrix
        The sparse 0/1 matrix of items × sets.
    demand
        The demand of each item.
    items
        The names of the items, or None.

    Raises
    ------
    InfeasibleError
        If an item is in fewer sets than it needs.
    MetaroundError
        If the matrix holds anything but 0 and 1, a cost is negative, or a demand is not whole.

    References
    ----------
    Chvátal (1979) for the greedy algorithm, and Hochbaum (1982) for LP rounding.

    Examples
    --------
    >>> cover = SetCover({"north": ["a", "b"], "south": ["b", "c"], "all": "abc"}, [1, 1, 3])
    >>> cover.chosen(cover.oracle("greedy")(cover.cost))
    {'north': 1.0, 'south': 1.0}
    """

    def __init__(
        self,
        sets: Any,
        cost: Any = None,
        *,
        demand: Any = 1,
        names: Iterable[Hashable] | None = None,
        items: Iterable[Hashable] | None = None,
    ) -> None:
        self.matrix, names, listed = incidence(sets, names, items)
        self.items = listed
        m, n = self.matrix.shape
        if m == 0:
            raise MetaroundError("There are no items to cover.")
        if np.isscalar(demand):
            demand = np.full(m, demand)
        self.demand = Coordinates(m, listed).vector(demand, "The demand", signed=False)
        polytope = Polytope.of(self.matrix, self.demand, row_names=listed, row_kind="item")
        _require_coverable(polytope)
        largest = np.diff(self.matrix.indptr).max(initial=1)
        harmonic, f = float(np.sum(1 / np.arange(1, largest + 1))), float(frequency(polytope))
        coordinates = Coordinates(n, names)
        super().__init__(
            {
                "greedy": Oracle(Greedy(polytope), harmonic, harmonic),
                "lp-rounding": Oracle(LPRounding(polytope), f, f, costly=True),
                "exact": exact_oracle(polytope, min(harmonic, f)),
            },
            Relaxation.from_polytope(polytope),
            names=coordinates,
            cost=coordinates.vector(np.ones(n) if cost is None else cost, "The cost", signed=False),
        )


def _require_coverable(polytope: Polytope) -> None:
    demand = polytope.row_lower
    if (split := demand != np.rint(demand)).any():
        i = int(split.argmax())
        raise MetaroundError(f"The demand of {polytope.describe_row(i)} is not a whole number.")
    offered = np.bincount(polytope.matrix.indices, minlength=len(demand))
    if (short := offered < demand).any():
        i = int(short.argmax())
        item = polytope.describe_row(i)
        raise InfeasibleError(
            f"Only {offered[i]} of the sets cover {item}, which needs {demand[i]:.0f}."
            if offered[i]
            else f"No set covers {item}."
        )
