"""Oracles for any problem whose solutions are the whole points of a polytope."""

from metaround.arrays import Indices, Vector
from metaround.errors import MetaroundError
from metaround.oracle import Oracle, Routine
from metaround.polytope import Polytope
from metaround.relaxation import Relaxation
from metaround.solvers.integer import IntegerSolver


class IntegerProgram(Routine):
    """Solves the integer program or, if not `exact`, dives for a good solution."""

    def __init__(self, polytope: Polytope, *, exact: bool = True, explain: bool = True) -> None:
        self.solver = IntegerSolver(polytope, exact=exact, explain=explain)
        self.solves = polytope if exact else None

    def __call__(self, loss: Vector, /) -> Vector:
        return self.solver.minimize(loss)

    def price(self, loss: Vector, /) -> Vector:
        return self.solver.minimize(loss, thorough=False)

    def restrict(self, support: Indices) -> "IntegerProgram":
        part = self.solver.polytope.restrict(support)
        return IntegerProgram(part, exact=self.solver.exact, explain=False)

    def reset(self) -> None:
        self.solver.reset()


def exact_oracle(polytope: Polytope, relax_ratio: float | None = None) -> Oracle:
    """`relax_ratio` bounds the integrality gap, where a bound is known."""
    return Oracle(IntegerProgram(polytope), 1.0, relax_ratio, True, costly=True, name="exact")


def diving_oracle(polytope: Polytope) -> Oracle:
    return Oracle(IntegerProgram(polytope, exact=False), signed=True, costly=True, name="diving")


def require_listed(relaxation: Relaxation, subject: str) -> None:
    """Refuse a relaxation whose constraints a solver cannot be given."""
    if relaxation.separate is not None:
        raise MetaroundError(
            f"{subject} needs all its constraints listed, so it takes no relaxation with "
            "separate=. Use Problem(oracle, relaxation), with an oracle of your own."
        )
