"""To whom a fair lottery is fair, and in what sense."""

from dataclasses import dataclass
from typing import Literal

from scipy.sparse import csr_array

from metaround.arrays import Indices
from metaround.coordinates import Coordinates

Rule = Literal["maximin", "leximin"]


@dataclass(frozen=True, eq=False)
class Fairness:
    """A solution c gives the `people` the amounts ``shares @ c``; without `shares`, c itself.

    `unreachable` lists those who get nothing from any solution. `proven` says that an exact
    oracle ran to the end, so that no lottery is fairer by this `rule`.
    """

    rule: Rule
    burden: bool
    people: Coordinates
    shares: csr_array | None
    unreachable: Indices
    proven: bool
