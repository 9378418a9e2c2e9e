"""Decisions as they are kept: sparse, and a block of rounds at a time."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from metaround.arrays import Indices, Vector


class Plays(NamedTuple):
    """The decisions of a block of rounds: in round t, row ``rows[t]`` of a CSR matrix.

    The matrix is left in parts, as building one takes as long as a block of quick rounds.
    """

    values: Vector  # None is 0.
    columns: Indices  # Ascending in each row.
    starts: Indices
    rows: Indices

    @classmethod
    def of(cls, dense: Vector, rows: Indices) -> "Plays":
        return cls(*_sparse_parts(dense), rows)

    def without(self, known: set[int]) -> "Plays":
        """The decisions whose hashes are not `known`, once each. Those become known."""
        lengths = np.diff(self.starts)
        new = np.zeros(len(lengths), dtype=bool)
        for k, (start, end) in enumerate(pairwise(self.starts.tolist())):
            key = hash((self.columns[start:end].tobytes(), self.values[start:end].tobytes()))
            if key not in known:
                known.add(key)
                new[k] = True
        entries, starts = np.repeat(new, lengths), np.append(0, lengths[new].cumsum())
        return Plays(self.values[entries], self.columns[entries], starts, np.arange(new.sum()))


def joined(blocks: Sequence[Plays], n: int) -> tuple[csr_array, Indices]:
    """The decisions of all the blocks, and each round's row among them."""
    values, columns, starts, rows = zip(*blocks, strict=True)
    lengths = [np.diff(part) for part in starts]
    offsets = np.cumsum([0, *map(len, lengths)])
    parts = np.concatenate(values), np.concatenate(columns), np.cumsum(np.hstack([0, *lengths]))
    shifted = [part + offset for part, offset in zip(rows, offsets, strict=False)]
    return csr_array(parts, shape=(offsets[-1], n)), np.concatenate(shifted)


def sparse_rows(dense: Vector) -> csr_array:
    """As ``csr_array(dense)``, which is several times slower."""
    return csr_array(_sparse_parts(dense), shape=dense.shape)


def _sparse_parts(dense: Vector) -> tuple[Vector, Indices, Indices]:
    places = np.flatnonzero(dense.ravel() != 0)
    starts = np.searchsorted(places, np.arange(len(dense) + 1) * dense.shape[1])
    return dense.ravel()[places], places % dense.shape[1], starts
