"""The spanning-tree polytope, without its exponentially many constraints.

A point is in it if it adds up to one less than the number of nodes, and the edges among any k
nodes hold at most k − 1 (Edmonds, 1971).
"""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from metaround.arrays import Indices, Vector
from metaround.clock import interruptible
from metaround.coordinates import label_of
from metaround.feasibility import NEARLY
from metaround.jit import kernel
from metaround.problems.spanning_tree.kruskal import Kruskal, root
from metaround.relaxation.region import Projector, Region

_TINY = 1e-13


class TreeRegion(Region, Projector):
    """The hull of the spanning trees. It keeps no state, so it is its own projector."""

    def __init__(self, nodes: Sequence[Hashable], tails: Indices, heads: Indices) -> None:
        self._nodes, self._tails, self._heads = nodes, tails, heads
        self.n = len(tails)

    def to_cvxpy(self) -> tuple[Any, list[Any]]:
        """Martin's (1991) model: for each root, the edges point so that one leaves each other node.

        It has two auxiliary variables for every pair of a node and an edge.
        """
        import cvxpy as cp

        n, nodes, tails, heads = self.n, len(self._nodes), self._tails, self._heads
        x = cp.Variable(n, nonneg=True)
        forward, backward = (cp.Variable((n, nodes), nonneg=True) for _ in range(2))
        first, second = (
            csr_array((np.ones(n), (end, np.arange(n))), (nodes, n)) for end in (tails, heads)
        )
        return x, [
            forward + backward == cp.outer(x, np.ones(nodes)),
            first @ forward + second @ backward == 1 - np.eye(nodes),
        ]

    def solver(self) -> Kruskal:
        return Kruskal(len(self._nodes), self._tails, self._heads)

    def optimum(self, cost: Vector, closed: Indices) -> Vector:
        support, tree = np.setdiff1d(np.arange(len(cost)), closed), np.zeros(len(cost))
        tree[support] = self.solver().restrict(support)(cost[support])
        return tree

    def projector(self) -> "TreeRegion":
        return self

    def __call__(self, y: Vector, /) -> Vector:
        """Project, by Fujishige's (1980) decomposition.

        Shift y to the right sum. If that crowds some sets of nodes, they are full in the
        projection, so the edges inside them and the edges between them are separate problems.
        """
        x = np.zeros(len(y))
        parts = [(np.arange(len(y)), self._tails, self._heads)]
        while parts:
            edges, tails, heads = parts.pop()
            proper = tails != heads
            if not proper.any():
                continue
            edges = edges[proper]
            names, ends = np.unique([tails[proper], heads[proper]], return_inverse=True)
            tails, heads = ends.reshape(2, -1)
            rank = len(names) - components(len(names), tails, heads).max() - 1
            target = y[edges] - y[edges].mean() + rank / len(edges)
            held, group = _fill(len(names), tails, heads, target)
            inner = (group[tails] == group[heads]) & (target > 0)
            if np.abs(held - target).max() <= 1e-11 or inner.all() or not inner.any():
                x[edges] = held
                continue
            merged = components(len(names), tails[inner], heads[inner])
            parts.append((edges[inner], tails[inner], heads[inner]))
            parts.append((edges[~inner], merged[tails[~inner]], merged[heads[~inner]]))
        return x

    def violation(self, x: Vector, describe: Callable[[int], str], tolerance: float) -> str | None:
        count, tails, heads = len(self._nodes), self._tails, self._heads
        if x.min() < -tolerance:
            return f"{describe(int(x.argmin()))} is {x.min():.9g}, but must be at least 0"
        if abs(x.sum() - (count - 1)) > tolerance * count:
            return f"the edges come to {x.sum():.9g}, but a spanning tree has {count - 1}"
        group = _fill(count, tails, heads, x)[1]
        inner = group[tails] == group[heads]
        sizes = np.bincount(group, minlength=count)
        totals = np.bincount(group[tails[inner]], x[inner], count)
        excess = np.where(sizes > 0, totals - (sizes - 1) - tolerance * sizes, 0.0)
        if excess[worst := excess.argmax()] <= 0:
            return None
        crowd = [label_of(self._nodes[v]) for v in np.flatnonzero(group == worst).tolist()]
        shown = ", ".join(crowd[:8]) + (f" and {len(crowd) - 8} more" if crowd[8:] else "")
        return (
            f"the edges among the nodes {shown} come to {totals[worst]:.9g}, but a tree has at "
            f"most {len(crowd) - 1} there"
        )

    def fault(self, c: Vector, describe: Callable[[int], str]) -> str | None:
        if (split := np.abs(c - (c > 0.5)) > NEARLY).any():
            return f"{describe(int(split.argmax()))} is {c[split][0]:.9g}, but must be 0 or 1"
        tree = np.rint(c)
        if np.array_equal(self.solver()(-tree), tree):
            return None
        return self.violation(tree, describe, 0.0)

    def polished(self, c: Vector) -> Vector:
        return np.rint(c) + 0.0


def components(nodes: int, tails: Indices, heads: Indices) -> Indices:
    """The number of each node's connected component, from 0."""
    return np.unique(_roots(nodes, tails, heads), return_inverse=True)[1]


@kernel
def _roots(nodes: int, tails: Indices, heads: Indices) -> Indices:
    parent = np.arange(nodes)
    for e in range(len(tails)):
        parent[root(parent, tails[e])] = root(parent, heads[e])
    for node in range(nodes):
        parent[node] = root(parent, node)
    return parent


@interruptible
@kernel
def _fill(nodes: int, tails: Indices, heads: Indices, target: Vector) -> tuple[Vector, Indices]:
    """Give each edge as much of its target as a mix of forests allows, by a pebble game.

    Every node has one unit to pay for its edges. An edge can grow while its ends can keep one
    unit free between them, as others take over their payments. Where that fails, the nodes
    reached are full. Return the amounts, and each node's group of full nodes.
    """
    free, group, held = np.ones(nodes), np.arange(nodes), np.zeros(len(tails))
    # Edge e has the halves 2e and 2e + 1, each in a list of the node that pays for it.
    payer, paid = np.empty(2 * len(tails), np.int64), np.zeros(2 * len(tails))
    first, after = np.full(nodes, -1), np.empty(2 * len(tails), np.int64)
    queue, came_by, seen, search = np.empty(nodes, np.int64), first.copy(), first.copy(), 0
    for e in np.argsort(-target):
        u, v = tails[e], heads[e]
        if target[e] <= 0 or root(group, u) == root(group, v):
            continue
        short = 1 + target[e] - free[u] - free[v]
        while short > _TINY:
            search += 1
            queue[0], queue[1], seen[u], seen[v] = u, v, search, search
            done, size, gained = 0, 2, False
            while done < size and short > _TINY:
                half = first[queue[done]]
                done += 1
                while half >= 0 and short > _TINY:
                    node = payer[half ^ 1]
                    if paid[half] > _TINY and seen[node] != search:
                        seen[node], came_by[node], queue[size] = search, half, node
                        size += 1
                        if free[node] > _TINY:
                            short -= _shift(node, u, v, short, free, came_by, payer, paid)
                            gained = True
                    half = after[half]
            if not gained:
                for node in queue[:size]:
                    group[root(group, node)] = root(group, u)
                break
        held[e] = max(min(target[e], free[u] + free[v] - 1), 0.0)
        paid[2 * e] = min(held[e], free[u])
        paid[2 * e + 1] = held[e] - paid[2 * e]
        for half, node in ((2 * e, u), (2 * e + 1, v)):
            payer[half], after[half], first[node] = node, first[node], half
            free[node] -= paid[half]
    for node in range(nodes):
        group[node] = root(group, node)
    return held, group


@kernel
def _shift(
    donor: int,
    u: int,
    v: int,
    most: float,
    free: Vector,
    came_by: Indices,
    payer: Indices,
    paid: Vector,
) -> float:
    """Move payments along the search's path, so that what `donor` has free reaches u or v."""
    amount, node = min(most, free[donor]), donor
    while node != u and node != v:
        amount, node = min(amount, paid[came_by[node]]), payer[came_by[node]]
    if amount <= 0:
        return 0.0
    free[donor] -= amount
    free[node] += amount
    while donor != node:
        paid[came_by[donor]] -= amount
        paid[came_by[donor] ^ 1] += amount
        donor = payer[came_by[donor]]
    return amount
