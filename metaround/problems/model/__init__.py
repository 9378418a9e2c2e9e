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
from metaround.problems.linear import diving_oracle, exact_oracle, require_listed
from metaround.relaxation import TOLERANCE, Polytope, Relaxation
from metaround.solvers.highs import UnboundedError


class Model(Problem):
    """Your own integer model as a problem, with a relaxation and oracles that follow from it.

        solutions = {c in the relaxation : the variables that were declared integer are whole}

    Build one with `from_cvxpy`, `from_pulp` or `metaround.read`. The oracle "exact" solves the
    model. The oracles "diving" and "search" are quicker, and promise only a solution. All take any
    signs. Given the model itself, `metaround` searches, and then tries to prove its result.

    Parameters
    ----------
    relaxation
        The model's constraints, which also say which variables are integer.
    names
        A name for each coordinate.
    cost
        The model's own objective, if it has one.
    sense
        With "max", the numbers that you give are gains.
    oracle
        The name of the default oracle, or a heuristic of yours, which becomes the default. Each of
        its answers is checked against the model.
    mode
        The kind of lottery that suits it. By default "cover", or "pack" under ``sense="max"``.

    Raises
    ------
    MetaroundError
        If `relaxation` is neither a polytope nor a cvxpy model. An infeasible model raises
        `InfeasibleError` only when it is first solved.

    Examples
    --------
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
        require_listed(relaxation, "A Model")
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
        self.searches_first = oracle is None
        if oracle is not None:
            default = self.oracle(oracle)
            self._oracles = {default.name: default, **self._oracles} | {default.name: default}

    @classmethod
    def from_cvxpy(
        cls, variable: Any, constraints: Any = (), objective: Any = None, **options: Any
    ) -> "Model":
        """Make a problem of a cvxpy model.

        Parameters
        ----------
        variable
            A variable of any shape, or a linear expression such as ``cp.hstack([a, b])``. Its
            entries are the coordinates. All other variables are auxiliary.
        constraints
            A list of convex constraints, or a whole `cp.Problem`.
        objective
            A linear `cp.Minimize` or `cp.Maximize`, which sets `sense` and `cost`.
        **options
            `names`, `cost`, `sense`, `oracle` and `mode`, as for `Model`.

        Returns
        -------
        Model
            The problem, whose solutions have the shape of `variable`.

        Raises
        ------
        MetaroundError
            If a constraint is not convex, or the objective is not linear in the coordinates.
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
        """Make a problem of a PuLP model.

        Parameters
        ----------
        lp
            A `pulp.LpProblem`, of version 3.3 or 4.
        variables
            The variables that are the coordinates; by default, all. The rest are auxiliary. Nested
            lists keep their shape, and the keys of dicts become the names.
        **options
            `names`, `cost`, `sense`, `oracle` and `mode`, as for `Model`.

        Returns
        -------
        Model
            The problem, with the sense and the objective of `lp`.

        Raises
        ------
        InfeasibleError
            If a variable's bounds clash.
        MetaroundError
            If `lp` has SOS constraints, or two variables of the same name.
        """
        from metaround.problems.model.from_pulp import arguments_of

        return cls(**arguments_of(lp, variables) | options)

    @property
    def program(self) -> Polytope | None:
        polytope = self.polytope
        return polytope if polytope is not None and polytope.integer.any() else None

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
        """Whether the model keeps every coordinate at 0 or above."""
        return self.first_negative is None


def _linear_oracles(polytope: Polytope) -> dict[str, Oracle]:
    if polytope.integer.any():
        return {"exact": exact_oracle(polytope), "diving": diving_oracle(polytope)}
    return dict.fromkeys(("exact", "diving", "search"), exact_oracle(polytope, 1.0))
