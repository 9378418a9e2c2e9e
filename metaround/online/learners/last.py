"""Solve for the last round's losses:

    c_t = oracle(ℓ_{t-1}).

It does well while each round resembles the one before, and has no regret bound.
"""

from typing import ClassVar

from metaround.online.learners.discounted import Discounted
from metaround.online.options import OptionTypes
from metaround.problem import ProblemOracle


class Last(Discounted):
    name = "last"
    options: ClassVar[OptionTypes] = {}

    def __init__(self, oracle: ProblemOracle, seed: int) -> None:
        super().__init__(oracle, seed, discount=0.0)
