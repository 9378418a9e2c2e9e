"""Follow the leader: solve for the sum of all the losses so far,

    c_t = oracle(ℓ_1 + ... + ℓ_{t-1}).

It does well while losses are drawn from one distribution, and has no regret bound.
"""

from typing import ClassVar

from metaround.online.learners.discounted import Discounted
from metaround.online.options import OptionTypes
from metaround.problem import ProblemOracle


class Leader(Discounted):
    name = "leader"
    options: ClassVar[OptionTypes] = {}

    def __init__(self, oracle: ProblemOracle, seed: int) -> None:
        super().__init__(oracle, seed, discount=1.0)
