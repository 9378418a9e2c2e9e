"""What a proof yields, and what it may spend.

Work is counted, never timed, so that a proof that is cut short ends at the same place in every run.
"""

from dataclasses import dataclass
from typing import NamedTuple

from metaround.arrays import Vector

ENDLESS = 1e15
"""Work that is never used up. Unlike infinity, it shows how much has been taken from it."""


class Proof(NamedTuple):
    """The cheapest `solution` that was found. No solution costs less than `bound`."""

    solution: Vector
    bound: float


@dataclass
class Budget:
    """The work that is `left`. A unit takes very roughly a microsecond."""

    left: float = ENDLESS
