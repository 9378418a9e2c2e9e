"""Linear programs whose objective changes from round to round."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from metaround.arrays import Vector
from metaround.coordinates import Coordinates
from metaround.errors import MetaroundError
from metaround.mixture import Mixture
from metaround.oracle import Oracle
from metaround.problem import Problem
from metaround.problems.linear import IntegerProgram, require_listed
from metaround.relaxation import Relaxation


class WarmSimplex(IntegerProgram):
    """Remembers its basis and nothing else, so that a saved learner resumes warm and exactly."""

    def memory(self) -> NDArray[np.int8] | None:
        return self.solver.relaxed.basis()

    def resume(self, memory: NDArray[np.int8] | None) -> None:
        self.reset()
        if memory is not None:
            self.solver.relaxed.set_basis(memory)


class LinearProgram(Problem):
    """Choose any point of a bounded polytope. The entries of `variable` are the coordinates.

        minimise cost · c  subject to  the linear constraints

    Integrality is ignored, so the relaxation is the set of solutions itself. Its oracle,
    "exact", takes costs of any sign, and starts each solve from the last basis.

    Parameters
    ----------
    variable
        A cvxpy variable, or a linear expression. It may instead be a `Relaxation` that is a
        polytope, such as another problem's.
    constraints
        A list of linear cvxpy constraints.
    sense
        With "max", the numbers that you give are gains.
    cost
        The problem's own objective, if it has one.
    names
        A name for each coordinate.

    Raises
    ------
    InfeasibleError
        If no point meets the constraints.
    MetaroundError
        If a constraint is not linear.

    Examples
    --------
    >>> import cvxpy as cp
    >>> x = cp.Variable(2)
    >>> diamond = LinearProgram(x, [cp.norm1(x) <= 1])
    >>> diamond.oracle()([3, -1]), diamond.is_solution([0.5, -0.5])
    (array([-1.,  0.]), True)
    """

    knows_solutions = True
    convex = True

    def __init__(
        self,
        variable: Any,
        constraints: Iterable[Any] = (),
        *,
        sense: Literal["min", "max"] = "min",
        cost: Any = None,
        names: Iterable[Hashable] | None = None,
    ) -> None:
        given = variable if isinstance(variable, Relaxation) else Relaxation(variable, constraints)
        require_listed(given, "A linear program")
        if given.polytope is None:
            raise MetaroundError("A linear program takes only linear constraints.")
        polytope = replace(given.polytope, integer=np.zeros_like(given.polytope.integer))
        own = given.coordinates
        self.nonnegative = bool((polytope.lower[: polytope.n] >= 0).all())
        exact = Oracle(WarmSimplex(polytope), 1.0, 1.0, signed=True, costly=True)
        super().__init__(
            {"exact": exact, "search": exact},
            Relaxation.from_polytope(polytope),
            names=own if names is None else Coordinates(own.shape, names),
            sense=sense,
            cost=cost,
            mode=None if self.nonnegative else "exact",
        )
        self.decomposer = self.decompose
        self.oracle()(np.zeros(self.n))  # Refuses an empty polytope now, not in the first round.

    def decompose(self, x: Vector) -> Mixture:
        """Every point is a solution already."""
        return Mixture(csr_array(x[None]), np.ones(1))
