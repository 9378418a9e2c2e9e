"""Follow the expected leader (Kalai and Vempala, 2002). With L_t the total of the losses, play

    c_t = the mean of oracle(L_{t-1} + r) over `samples` fresh draws of the noise r.

Each round has the expected cost of "frl". Fresh noise also holds against an opponent who sees the
decisions. A mean is a solution only in a convex problem, so any other takes one sample, unless
`fractional` says that a mix of solutions can be played.
"""

from typing import Annotated, Any, ClassVar

import msgspec
import numpy as np

from metaround.arrays import Vector
from metaround.online.learner import UnsuitableError
from metaround.online.options import OptionTypes
from metaround.online.perturbed.leader import PerturbedLeader
from metaround.problem import ProblemOracle

_Samples = Annotated[int, msgspec.Meta(ge=1, le=1_000_000)]

_DEFAULT_SAMPLES = 8


class ExpectedLeader(PerturbedLeader):
    name = "fel"
    options: ClassVar[OptionTypes] = {
        "samples": _Samples | None,
        "fractional": bool,
        **PerturbedLeader.options,
    }
    draws_afresh = True

    def __init__(
        self,
        oracle: ProblemOracle,
        seed: int,
        *,
        samples: int | None = None,
        fractional: bool = False,
        **others: Any,
    ) -> None:
        mixes = fractional or oracle.problem.convex
        self.samples = samples or (_DEFAULT_SAMPLES if mixes else 1)
        if self.samples > 1 and not mixes:
            raise UnsuitableError(
                f"The learner 'fel' plays the mean of {samples} solutions, which is not a solution "
                "here. Use samples=1, or fractional=true if a mix can be played."
            )
        super().__init__(oracle, seed, **others)

    def choose(self) -> Vector:
        answers = np.zeros(self.n)
        for _ in range(self.samples):
            answers += self.ask(self.draw_noise())
        return answers / self.samples
