"""Choosing a given number of people under quotas."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from metaround.arrays import Vector
from metaround.coordinates import is_pandas
from metaround.errors import require_whole
from metaround.mixture import Mixture
from metaround.oracle import Oracle, Routine
from metaround.problem import Problem
from metaround.problems.linear import exact_oracle
from metaround.problems.quotas.clashes import require_panel
from metaround.problems.quotas.frames import people_rows
from metaround.problems.quotas.households import rules_of
from metaround.problems.quotas.kinds import Kinds, Rules
from metaround.problems.quotas.people import bounds_of, features_of, grouped, names_of
from metaround.problems.quotas.seating import seat
from metaround.relaxation import Relaxation
from metaround.rounding.decompose import CutShortError


@dataclass(frozen=True)
class _Cheapest(Routine):
    size: int

    def __call__(self, loss: Vector, /) -> Vector:
        solution = np.zeros(len(loss))
        solution[np.argsort(loss, kind="stable")[: self.size]] = 1.0
        return solution


class Quotas(Problem):
    """Choose exactly `size` of the `people`, so that every quota holds; each is a coordinate.

    `people` is a DataFrame with a row a person and a column a feature, or a dict from each name
    to a dict of features. Without quotas, a count or a list of names will do. `quotas` is
    ``{feature: {value: (min, max)}}``, or a DataFrame with the columns feature, value, min and
    max; other values are not limited. `one_per` names a feature, such as the address, of which
    no two on a panel may share a value. A list gives several such rules, and "street,postcode"
    is one rule over two features.

    The oracle is exact and takes any signs. The default mode is "exact".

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
        kinds, self._kind, counts = np.unique(
            groups, axis=0, return_inverse=True, return_counts=True
        )
        rules = Rules(kinds, limits, np.zeros_like(counts), counts, min(self.size, 2**53))
        require_panel(rules, listed)
        self.kinds = Kinds(rules)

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
        x = np.clip(x, 0.0, 1.0)
        try:
            found = self.kinds.decompose(np.bincount(self._kind, x).astype(np.float64))
        except CutShortError as error:
            raise CutShortError(self.seated(error.mixture, x), error.stopped) from None
        return found and self.seated(found, x)

    def seated(self, counts: Mixture, wanted: Vector) -> Mixture:
        """A lottery of `kinds` as one of people, who share their kind's seats as `wanted`."""
        members = np.split(np.argsort(self._kind, kind="stable"), np.cumsum(self.kinds.rules.most))
        return seat(counts, members[:-1], wanted)
