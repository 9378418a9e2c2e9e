"""Choosing a given number of people under quotas."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from metaround.arrays import Vector
from metaround.coordinates import is_pandas
from metaround.errors import require_whole
from metaround.mixture import Mixture
from metaround.oracle import Oracle, Routine
from metaround.problem import Kinds, Problem
from metaround.problems.linear import exact_oracle
from metaround.problems.quotas.clashes import require_panel
from metaround.problems.quotas.features import bounds_of, features_of, grouped, names_of
from metaround.problems.quotas.from_pandas import people_rows
from metaround.problems.quotas.households import rules_of
from metaround.problems.quotas.kinds import Counts, Rules
from metaround.relaxation import Relaxation
from metaround.rounding.decompose.direct import CutShortError
from metaround.rounding.decompose.seating import seat


@dataclass(frozen=True)
class _Cheapest(Routine):
    size: int

    def __call__(self, loss: Vector, /) -> Vector:
        solution = np.zeros(len(loss))
        solution[np.argsort(loss, kind="stable")[: self.size]] = 1.0
        return solution


class Quotas(Problem):
    """Choose exactly `size` of the `people`, so that every quota holds; each is a coordinate.

    The relaxation is

        0 ≤ x ≤ 1,   Σ x = size,   min ≤ Σ (x of those with the value) ≤ max for each quota.

    The oracle is exact and takes any signs. The default mode is "exact".

    Parameters
    ----------
    people
        A DataFrame with a row a person and a column a feature, or a dict from each name to a
        dict of features. Without quotas, a count or a list of names will do.
    size
        How many to choose.
    quotas
        ``{feature: {value: (min, max)}}``, or a DataFrame with the columns feature, value, min
        and max. Other values are not limited.
    one_per
        A feature, such as the address, of which no two on a panel may share a value. A list gives
        several such rules, and "street,postcode" is one rule over two features.
    cost
        A number for each person, as the problem's own objective.
    sense
        Whether that objective is a cost ("min") or a gain ("max").

    Raises
    ------
    InfeasibleError
        If no panel meets the quotas. The message names quotas that clash.

    Examples
    --------
    >>> pool = {"ann": {"age": "old"}, "bob": {"age": "old"}, "cat": {"age": "young"}}
    >>> panel = Quotas(pool, 2, {"age": {"old": (0, 1), "young": (0, 2)}})
    >>> panel.chosen(panel.oracle()([1, 2, 3]))
    {'ann': 1.0, 'cat': 1.0}
    """

    def __init__(
        self,
        people: Any,
        size: int,
        quotas: Any = None,
        *,
        one_per: Any = None,
        cost: Any = None,
        sense: Literal["min", "max"] = "min",
    ) -> None:
        require_whole(size, "The size", 1)
        bounds = bounds_of({} if quotas is None else quotas)
        households = rules_of(one_per, features_of(people))
        if is_pandas(people, "DataFrame"):
            people = people_rows(people, [*bounds, *(part for rule in households for part in rule)])
        self.size, names = int(size), names_of(people)
        groups, listed = grouped(people, names.n, bounds, min(self.size, names.n), households)
        limits = np.array([(quota.low, quota.high) for quota in listed], np.int64).reshape(-1, 2)
        kinds, kind_of, counts = np.unique(groups, axis=0, return_inverse=True, return_counts=True)
        rules = Rules(kinds, limits, np.zeros_like(counts), counts, min(self.size, 2**53))
        require_panel(rules, listed)
        self._counts, self._kind_of = Counts(rules), kind_of
        self.kinds = Kinds(self._counts, kind_of)

        each = np.ones(names.n, np.int64)
        polytope = replace(
            Rules(groups, limits, each - 1, each, self.size).polytope,
            row_names=[*map(str, listed), "everyone"],
            row_kind="the count of",
        )
        # With two features or fewer, every vertex of the relaxation is a panel.
        oracle = exact_oracle(polytope, 1.0 if groups.shape[1] <= 2 else None)
        super().__init__(
            {"exact": oracle if listed else Oracle(_Cheapest(self.size), 1.0, 1.0, True)},
            Relaxation.from_polytope(polytope),
            names=names,
            sense=sense,
            cost=cost,
            mode="exact",
        )
        self.decomposer = self.decompose

    def decompose(self, x: Vector) -> Mixture | None:
        """Panels with the chances `x`: first how many of each kind, and then who."""
        x, kind_of = np.clip(x, 0.0, 1.0), self._kind_of
        try:
            counts = self._counts.decompose(np.bincount(kind_of, x).astype(np.float64))
        except CutShortError as error:
            raise CutShortError(seat(error.mixture, kind_of, x), error.stopped) from None
        return counts and seat(counts, kind_of, x)
