"""Branch and bound, by dives, over any solver of the relaxation."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from metaround.arrays import Vector
from metaround.clock import OutOfTimeError

# From lower and upper bounds to an optimum within them, or None if there is none.
NodeSolver = Callable[[Vector, Vector], Vector | None]


class Found(NamedTuple):
    """The best solution seen. If `proved`, it is optimal, or None says that there is none."""

    solution: Vector | None
    proved: bool


def branch(
    solve: NodeSolver,
    cost: Vector,
    integer: NDArray[np.bool_],
    bounds: tuple[Vector, Vector],
    *,
    nodes: int,
    dives: int = 0,
    tolerance: float = 1e-9,
) -> Found:
    """Minimise `cost`, over the first columns, with the `integer` columns whole.

    At most `nodes` relaxations are solved after the first solution. Before it, `dives` more are
    allowed for each fractional entry of the root. If time runs out, the best so far is returned.
    """
    best, cutoff, spare = None, np.inf, None
    columns = np.flatnonzero(integer)
    stack = [(-np.inf, *bounds)]
    diving = True
    while stack:
        # Once there is a solution, each new dive starts from the most promising node.
        k = -1 if diving or best is None else min(range(len(stack)), key=lambda k: stack[k][0])
        bound, lower, upper = stack.pop(k)
        diving = False
        if bound >= cutoff:
            continue
        if best is None and spare:
            spare -= 1
        elif (nodes := nodes - 1) < 0:
            return Found(best, False)
        try:
            z = solve(lower, upper)
        except OutOfTimeError:
            if best is None:
                raise
            return Found(best, False)
        if z is None or (value := float(cost @ z[: len(cost)])) >= cutoff:
            continue
        parts = z[columns] - np.floor(z[columns] + tolerance)
        if parts.max(initial=0.0) <= tolerance:
            z[columns] = np.rint(z[columns]) + 0.0
            best, cutoff = z, value - tolerance * float(np.abs(cost) @ np.abs(z[: len(cost)]))
            continue
        if spare is None:
            spare = dives * int(np.count_nonzero(parts > tolerance))
        # Rounding up the entry that is nearest to its ceiling settles most, and goes first.
        j = columns[parts.argmax()]
        below, above = upper.copy(), lower.copy()
        below[j], above[j] = np.floor(z[j]), np.ceil(z[j])
        children = ((lower, below), (above, upper))
        stack += [(value, least, most) for least, most in children if least[j] <= most[j]]
        diving = True
    return Found(best, True)
