"""The exact oracle for one knapsack."""

from metaround.arrays import Vector
from metaround.oracle import Routine
from metaround.polytope import Polytope
from metaround.solvers.knapsack import KnapsackSolver


class CoreKnapsack(Routine):
    def __init__(self, polytope: Polytope) -> None:
        self._solver = KnapsackSolver(polytope)

    def __call__(self, loss: Vector, /) -> Vector:
        return self._solver.minimize(loss)

    def price(self, loss: Vector, /) -> Vector:
        return self._solver.minimize(loss, thorough=False)

    def reset(self) -> None:
        self._solver.reset()
