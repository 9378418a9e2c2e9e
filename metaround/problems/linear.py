"""The exact oracle of any problem whose solutions are the whole points of a polytope."""

from metaround.arrays import Indices, Vector
from metaround.oracle import Oracle, Routine
from metaround.relaxation.highs import LinearSolver
from metaround.relaxation.polytope import Polytope


class IntegerProgram(Routine):
    """Solves the integer program on one persistent HiGHS model."""

    def __init__(self, polytope: Polytope) -> None:
        self.solver = LinearSolver(polytope, integer=True)

    def __call__(self, loss: Vector, /) -> Vector:
        return self.solver.minimize(loss)

    def restrict(self, support: Indices) -> "IntegerProgram":
        return IntegerProgram(self.solver.polytope.restrict(support))

    def reset(self) -> None:
        self.solver.reset()


def exact_oracle(polytope: Polytope, relax_ratio: float | None = None) -> Oracle:
    """`relax_ratio` bounds the integrality gap, where a bound is known."""
    return Oracle(IntegerProgram(polytope), 1.0, relax_ratio, True, costly=True, name="exact")
