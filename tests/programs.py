"""Small integer programs of many kinds, with all their solutions listed."""

from itertools import product

import numpy as np

import metaround as mr

KINDS = ("cover", "packing", "signs", "equations", "integers", "auxiliaries", "decimals", "dense")


def random_program(kind, seed, sense="min"):
    """A model that has solutions, and those as rows."""
    rng = np.random.default_rng([KINDS.index(kind), seed])
    columns, top = (4, 6) if kind == "integers" else (11, 1)
    rows = 2 if kind == "dense" else int(rng.integers(3, 7))
    matrix = rng.integers(1, 9, (rows, columns)).astype(float)
    if kind != "dense":
        matrix *= rng.random(matrix.shape) < 0.4
    if kind in ("signs", "integers", "auxiliaries"):
        matrix *= rng.choice([-1, 1], matrix.shape)
    if kind == "equations":
        matrix = np.minimum(matrix, 1)
    planted = matrix @ rng.integers(0, top + 1, columns)
    lower, upper = planted - rng.integers(0, 6, rows), planted + rng.integers(0, 6, rows)
    if kind == "cover":
        upper[:] = np.inf
    if kind in ("packing", "decimals", "dense"):
        lower[:] = -np.inf
    if kind == "equations":
        lower[:2] = upper[:2] = planted[:2]

    points = np.array(list(product(range(top + 1), repeat=columns)), float)
    sums = points @ matrix.T
    n = columns - 3 if kind == "auxiliaries" else columns
    solutions = np.unique(points[((lower <= sums) & (sums <= upper)).all(axis=1), :n], axis=0)
    unit = 0.1 if kind == "decimals" else 1.0
    polytope = mr.Polytope.of(matrix * unit, lower * unit, upper * unit, upper=top, n=n)
    return mr.Model(mr.Relaxation.from_polytope(polytope), sense=sense), solutions


def inner_point(model, seed):
    """A point of the relaxation that is no vertex."""
    rng = np.random.default_rng(seed)
    corners = [model.relaxation.minimize(rng.normal(size=model.n)) for _ in range(3)]
    x = rng.dirichlet(np.full(3, 4.0)) @ corners
    return np.where(x > 1e-9, x, 0.0)
