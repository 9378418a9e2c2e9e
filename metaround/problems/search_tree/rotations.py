"""Trees that change by rotations: splaying, and turning one tree into another."""

import numpy as np

from metaround.arrays import Indices
from metaround.jit import kernel


@kernel
def _children_of(parents: Indices) -> Indices:
    """Each key's left and right child, or -1. A spare last row takes the writes to key -1."""
    children = np.full((len(parents) + 1, 2), -1)
    for key in range(len(parents)):
        children[parents[key], np.int64(key > parents[key])] = key
    return children


@kernel
def _lift(key: int, parents: Indices, children: Indices) -> None:
    """Rotate `key` above its parent."""
    parent = parents[key]
    above, side = parents[parent], np.int64(key > parent)
    inner = children[key, 1 - side]
    if inner >= 0:
        parents[inner] = parent
    children[parent, side], children[key, 1 - side] = inner, parent
    children[above, np.int64(key > above)] = key
    parents[parent], parents[key] = key, above


@kernel
def splay(parents: Indices, accesses: Indices) -> Indices:
    """Splay each key of `accesses` to the root, and return the depth at which it was found."""
    children, depths = _children_of(parents), np.ones(len(accesses), np.int64)
    for t in range(len(accesses)):
        key = accesses[t]
        while parents[key] >= 0:
            parent, above = parents[key], parents[parents[key]]
            if above >= 0:
                _lift(parent if (key > parent) == (parent > above) else key, parents, children)
                depths[t] += 1
            _lift(key, parents, children)
            depths[t] += 1
    return depths


@kernel
def reshape(parents: Indices, wanted: Indices) -> int:
    """Rotate the tree `parents` into `wanted`, from the root down, and count the rotations."""
    children, plan = _children_of(parents), _children_of(wanted)
    waiting, rotations = [plan[-1, 1]], 0
    while waiting:
        key = waiting.pop()
        if key >= 0:
            while parents[key] != wanted[key]:
                _lift(key, parents, children)
                rotations += 1
            waiting.append(plan[key, 0])
            waiting.append(plan[key, 1])
    return rotations
