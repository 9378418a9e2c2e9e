"""Finding those who are interchangeable, so that they can be treated alike."""

from collections.abc import Hashable

import numpy as np
from scipy.sparse import csr_array, hstack

from metaround.arrays import Indices
from metaround.clock import time_left
from metaround.polytope import Polytope

_ROWS_BETWEEN_LOOKS = 20_000  # At the clock.


def first_equal_rows(matrix: csr_array) -> Indices:
    """For each row, the first that equals it. Rows left when time runs out stand alone."""
    matrix = matrix.sorted_indices()
    starts, firsts = matrix.indptr.tolist(), np.arange(matrix.shape[0])
    seen: dict[Hashable, int] = {}
    for i in range(len(firsts)):
        if i and i % _ROWS_BETWEEN_LOOKS == 0 and time_left() <= 0:
            break
        span = slice(starts[i], starts[i + 1])
        firsts[i] = seen.setdefault(matrix.indices[span].tobytes() + matrix.data[span].tobytes(), i)
    return firsts


def distinct_rows(shares: csr_array) -> csr_array:
    """People with the same shares always fare alike, so one can stand for them all."""
    if (np.diff(shares.indptr) == 1).all() and (shares.data == shares.data[0]).all():
        return shares[np.sort(np.unique(shares.indices, return_index=True)[1])]
    return shares[np.unique(first_equal_rows(shares))]


def twin_blocks(rules: csr_array, shares: csr_array | None) -> Indices:
    """For each block of coordinates, the first with which it can be swapped.

    The coordinates are cut into equal blocks, such as the rows of an assignment, and row b of
    `rules` is all that the problem says of block b. A swap must also leave the `shares` as they
    are, but for swapping people whose shares lie in one block each.
    """
    if shares is None or not shares.nnz:
        return first_equal_rows(rules)
    blocks, people = rules.shape[0], shares.shape[0]
    width = shares.shape[1] // blocks
    person = np.repeat(np.arange(people), np.diff(shares.indptr))
    block, place = np.divmod(shares.indices, width)
    home = np.zeros(people, np.int64)
    home[person] = block
    is_shared = np.isin(person, person[block != home[person]])

    # What a block gives to people of its own matters, but not who they are.
    own = np.unique(person[~is_shared])
    pattern = first_equal_rows(csr_array((shares.data, place, shares.indptr))[own])
    gives_own = csr_array((np.ones(len(own)), (home[own], pattern)), shape=(blocks, people))
    _, slot = np.unique((person * width + place)[is_shared], return_inverse=True)
    entries = (shares.data[is_shared], (block[is_shared], slot))
    gives_shared = csr_array(entries, shape=(blocks, len(slot) + 1))
    return first_equal_rows(hstack([rules, gives_own, gives_shared], format="csr"))


def twin_coordinates(polytope: Polytope, shares: csr_array | None) -> Indices:
    """For each coordinate, the first that has the same constraints, bounds and shares."""
    limits = np.column_stack([polytope.lower, polytope.upper, polytope.integer])
    rules = hstack([polytope.matrix.T, csr_array(limits)], format="csr")
    return twin_blocks(rules[: polytope.n], shares)
