"""Your own model as a problem."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from metaround.arrays import Mode
from metaround.coordinates import Coordinates
from metaround.errors import MetaroundError
from metaround.lazy import cached_property
from metaround.limits import require_list
from metaround.oracle import Oracle
from metaround.problem import OracleLike, Problem
from metaround.problems.linear import diving_oracle, exact_oracle
from metaround.relaxation import TOLERANCE, Polytope, Relaxation
from metaround.solvers.highs import UnboundedError


class Model(Problem):
    """The points of a `relaxation` at which its integer variables are whole.

    Build one with `from_cvxpy`, `from_pulp` or `metaround.read`. Both of its oracles take losses
    of any sign: "exact" solves the model, and "diving" is quicker and promises only a solution.
    `oracle` is a heuristic of yours, which becomes the default; its answers are checked against
    the model. It may also name the default.

    >>> import cvxpy as cp
    >>> take = cp.Variable(3, boolean=True)
    >>> model = Model.from_cvxpy(take, [cp.sum(take) <= 2], cp.Maximize([5, 1, 3] @ take))
    >>> model.oracle("exact")(-model.cost)
    array([1., 0., 1.])
    """

    knows_solutions = True

    def __init__(
        self,
        relaxation: Relaxation,
        *,
        names: Iterable[Hashable] | Coordinates | None = None,
        cost: Any = None,
        sense: Literal["min", "max"] = "min",
        oracle: str | OracleLike | None = None,
        mode: Mode | None = None,
    ) -> None:
        if not isinstance(relaxation, Relaxation):
            raise MetaroundError("Use Model.from_cvxpy, Model.from_pulp or metaround.read.")
        if (polytope := relaxation.polytope) is None:
            from metaround.problems.model.conic_oracles import conic_oracles

            self._columns, oracles = conic_oracles(relaxation.region)
        else:
            if names is not None and not isinstance(names, Coordinates):
                names = require_list(names, "The names")
                polytope = replace(polytope, column_names=names)
                relaxation = Relaxation.from_polytope(polytope).with_coordinates(
                    relaxation.coordinates
                )
            self._columns, oracles = polytope, _linear_oracles(polytope)
        super().__init__(oracles, relaxation, names=names, sense=sense, cost=cost, mode=mode)
        if oracle is not None:
            default = self.oracle(oracle)
            self._oracles = {default.name: default, **self._oracles} | {default.name: default}

    @classmethod
    def from_cvxpy(
        cls, variable: Any, constraints: Any = (), objective: Any = None, **options: Any
    ) -> "Model":
        """The entries of `variable` are the coordinates; other variables are auxiliary.

        `variable` may be a linear expression, such as ``cp.hstack([a, b])``. `constraints` is a
        list, or a whole `cp.Problem`. `objective` is a linear `cp.Minimize` or `cp.Maximize`.
        The `options` are `names`, `cost`, `sense`, `oracle` and `mode`.
        """
        import cvxpy as cp

        from metaround.relaxation.extract import coefficients_of

        if isinstance(constraints, cp.Problem):
            objective, constraints = objective or constraints.objective, constraints.constraints
        relaxation = Relaxation(
            variable, [constraints] if isinstance(constraints, cp.Constraint) else constraints
        )
        if isinstance(objective, cp.Minimize | cp.Maximize):
            options.setdefault("sense", "max" if isinstance(objective, cp.Maximize) else "min")
            if "cost" not in options and objective.variables():
                options["cost"] = coefficients_of(objective.expr, variable)
        elif objective is not None:
            raise MetaroundError(
                "The objective must be a cp.Minimize or a cp.Maximize. Give a vector as cost=."
            )
        return cls(relaxation, **options)

    @classmethod
    def from_pulp(cls, lp: Any, variables: Any = None, **options: Any) -> "Model":
        """The variables of the PuLP problem `lp` are the coordinates, under their names.

        `variables` picks some of them, and leaves the rest auxiliary: a list, nested lists, which
        keep their shape, or dicts, whose keys become the names. The `options` are those of
        `from_cvxpy`.
        """
        from metaround.problems.model.from_pulp import arguments_of

        return cls(**arguments_of(lp, variables) | options)

    @cached_property
    def first_negative(self) -> int | None:
        """The first coordinate that neither bounds nor constraints keep at 0 or above."""
        solver = self.relaxation.region.solver()
        for i in map(int, np.flatnonzero(self._columns.lower[: self.n] < 0)):
            try:
                if solver.minimize(np.eye(1, self.n, i)[0])[i] < -TOLERANCE:
                    return i
            except UnboundedError:
                return i
        return None

    @property
    def nonnegative(self) -> bool:  # type: ignore[override]
        return self.first_negative is None


def _linear_oracles(polytope: Polytope) -> dict[str, Oracle]:
    if polytope.integer.any():
        return {"exact": exact_oracle(polytope), "diving": diving_oracle(polytope)}
    return dict.fromkeys(("exact", "diving"), exact_oracle(polytope, 1.0))
