"""To whom a fair lottery is fair, and in what sense."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from metaround.arrays import Indices
from metaround.coordinates import Coordinates
from metaround.lazy import cached_property

Rule = Literal["maximin", "leximin"]


@dataclass(frozen=True, eq=False)
class Fairness:
    """To whom a lottery is fair, by which rule, and whether that is proven.

    A solution c gives the people the amounts ``shares @ c``. Without `shares`, each coordinate is
    a person, and gets its entry of c.

    A lottery from `fair` has this as its `fairness`.
    """

    rule: Rule
    """Either "maximin" or "leximin"."""
    burden: bool
    """Whether less is better."""
    people: Coordinates
    """Their number and names."""
    shares: csr_array | None
    """A matrix of people × coordinates, or None if the people are the coordinates."""
    unreachable: Indices
    """The positions of those who get nothing from any solution."""
    proven: bool
    """Whether an exact oracle ran to the end, so that no lottery is fairer by this `rule`."""

    @cached_property
    def of_coordinates(self) -> bool:
        """Whether the people are the coordinates, or those of them that the problem allows."""
        if (shares := self.shares) is None:
            return True
        allowed = np.diff(shares.indptr) > 0
        square = shares.shape[0] == shares.shape[1] and len(self.people.shape) == 2
        return square and not (shares != shares_of_allowed(allowed)).nnz

    @cached_property
    def counted(self) -> NDArray[np.bool_]:
        """For each person, whether they count. A pair that an assignment forbids does not."""
        if self.shares is None or not self.of_coordinates:
            return np.ones(self.people.n, np.bool_)
        return np.asarray(np.diff(self.shares.indptr) > 0)

    @property
    def left_out(self) -> Indices:
        """Those of `unreachable` who are `counted`."""
        return self.unreachable[self.counted[self.unreachable]]


def shares_of_allowed(allowed: NDArray[np.bool_]) -> csr_array:
    """Shares under which each allowed coordinate is a person, and the others stand for nobody."""
    own = np.flatnonzero(allowed)
    return csr_array((np.ones(len(own)), (own, own)), shape=(len(allowed), len(allowed)))
