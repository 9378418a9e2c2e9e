"""Binary search trees."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from metaround.arrays import Indices, Vector
from metaround.coordinates import Coordinates
from metaround.errors import MetaroundError, require_choice, require_whole
from metaround.limits import MAX_TREE_KEYS, require_at_most, require_few
from metaround.online.learners.lazy_trees import Grid
from metaround.online.options import checked_seed
from metaround.online.state import Randomness
from metaround.oracle import Oracle
from metaround.problem import Problem
from metaround.problems.search_tree.optimal import OptimalTree, is_tree, parents_of
from metaround.problems.search_tree.rotations import reshape, splay


@dataclass(frozen=True, eq=False)
class Replay:
    """The work that a sequence of accesses took, from `SearchTree.replay`.

    Attributes
    ----------
    depths
        The depth at which each access found its key. The root's is 1.
    rotations
        The rotations that were made to change the tree.
    rebuilds
        How often the lazy method moved to a new tree.
    """

    depths: Indices  # Of each access, the root being 1.
    rotations: int
    rebuilds: int

    @property
    def comparisons(self) -> int:
        """The sum of the depths: finding a key takes one comparison for each level."""
        return int(self.depths.sum())

    def __repr__(self) -> str:
        return (
            f"<Replay of {len(self.depths):,} accesses: {self.comparisons:,} comparisons, "
            f"{self.rotations:,} rotations, {self.rebuilds:,} rebuilds>"
        )


class SearchTree(Problem):
    """Arrange keys in a binary search tree. Each key is a coordinate, in sorted order.

        minimise  sum over the keys of accesses × depth

    A solution gives each key's depth, and the root's is 1. A loss counts the accesses to each key.
    The one oracle is "exact". There is no relaxation.

    Parameters
    ----------
    keys
        The keys, or their number. A key that is repeated counts once.

    Raises
    ------
    MetaroundError
        If the keys cannot be put in order, or there are more than 10,000.

    Examples
    --------
    >>> tree = SearchTree(["ant", "bee", "cat"])
    >>> tree.chosen(tree.oracle()({"ant": 5, "bee": 1, "cat": 2}))
    {'ant': 1.0, 'bee': 3.0, 'cat': 2.0}
    >>> tree.replay(["cat", "cat", "ant"], "splay")
    <Replay of 3 accesses: 6 comparisons, 3 rotations, 0 rebuilds>
    """

    knows_solutions = True

    def __init__(self, keys: int | Iterable[Any]) -> None:
        if isinstance(keys, Iterable):
            if isinstance(keys, range):  # Any other collection may repeat its keys.
                require_few(keys, "Keys", MAX_TREE_KEYS)
            try:
                names = sorted(set(keys))
            except TypeError as error:
                raise MetaroundError(f"The keys cannot be put in order: {error}.") from None
            coordinates = Coordinates(len(names), names)
        else:
            coordinates = Coordinates(keys)
        require_at_most(coordinates.n, MAX_TREE_KEYS, "Keys")
        super().__init__({"exact": Oracle(OptimalTree(), 1.0)}, names=coordinates)

    def fault(self, c: Vector) -> str | None:
        return None if is_tree(c) else "no search tree has its keys at these depths"

    def replay(
        self,
        accesses: Iterable[Hashable],
        method: Literal["lazy", "splay", "optimal"] = "lazy",
        *,
        step: int | None = None,
        seed: int = 0,
    ) -> Replay:
        """Look up one key after another, and count the work.

        Parameters
        ----------
        accesses
            The keys that are looked up, in order.
        method
            "lazy" plays as the learner "lazy-trees", and reaches each new tree by rotations.
            "splay" is Sleator and Tarjan's splay tree, which starts balanced. "optimal" is the best
            fixed tree in hindsight.
        step
            The option of "lazy-trees". With a larger step, the tree changes less often.
        seed
            The seed of "lazy-trees".

        Returns
        -------
        Replay
            The comparisons, rotations and rebuilds.

        Raises
        ------
        MetaroundError
            If an access is not to a key of the tree.
        """
        require_choice(method, ("lazy", "splay", "optimal"), "method")
        if step is not None:
            require_whole(step, "step", 1)
            require_at_most(step, 10**15, "step")
        place = {name: i for i, name in enumerate(self.coordinates.names)}
        try:
            keys = np.array([place[key] for key in accesses], dtype=np.int64)
        except (KeyError, TypeError) as error:
            raise MetaroundError(f"An access is not to a key of the tree: {error}.") from None
        best = OptimalTree()
        if method == "optimal":
            depths = best(np.bincount(keys, minlength=self.n).astype(np.float64))
            return Replay(depths[keys].astype(np.int64), 0, 0)
        if method == "splay":
            found = splay(parents_of(best(np.ones(self.n))), keys)
            return Replay(found, int(found.sum()) - len(found), 0)
        return _lazily(keys, Grid(self.n, step, Randomness(checked_seed(seed))))


def _lazily(keys: Indices, grid: Grid) -> Replay:
    best, found = OptimalTree(), np.empty(len(keys), np.int64)
    depths = best(grid.weights)
    parents, rotations, rebuilds = parents_of(depths), 0, 0
    for t, key in enumerate(keys.tolist()):
        found[t] = depths[key]
        if t + 1 < len(keys) and grid.add_one(key):
            depths = best(grid.weights)
            rotations += reshape(parents, parents_of(depths))
            rebuilds += 1
    return Replay(found, rotations, rebuilds)
