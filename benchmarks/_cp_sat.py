"""An exact oracle on OR-Tools' CP-SAT, as a peer for the one on HiGHS."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

import metaround as mr
from metaround.arrays import Indices, Vector
from metaround.clock import OutOfTimeError, time_left
from metaround.oracle import Routine
from metaround.polytope import Polytope

PRECISION = 1e-6
"""How much dearer than the best an answer may be, at a loss under which x costs 1."""

_NO_SIDE = 2**50


class CpSat(Routine):
    """Sends each loss to a process that keeps the model, with the last answer as a hint."""

    def __init__(self, polytope: Polytope, columns: Indices, process: subprocess.Popen) -> None:
        self._polytope, self._columns, self._process = polytope, columns, process
        self._hint: list[int] = []
        self._solver_seconds = 0.0
        # Rounding the costs loses half of the precision at most, and the gap the other half.
        self._scale = 2 * (polytope.upper - polytope.lower)[columns].sum() / PRECISION
        self._exchange(_as_lists(polytope, columns))

    def clock(self) -> float:
        """The CPU seconds of this process, and those that CP-SAT has spent on solving."""
        return time.process_time() + self._solver_seconds

    def reset(self) -> None:
        self._hint = []

    def __call__(self, loss: Vector, /) -> Vector:
        width = len(self._polytope.lower)
        costs = np.pad(loss, (0, width - len(loss)))[self._columns] * self._scale
        question = [_whole(costs), self._hint, self._scale * PRECISION / 2, max(time_left(), 0)]
        answer, seconds = json.loads(self._exchange(question))
        self._solver_seconds += seconds
        if answer is None:
            raise OutOfTimeError
        self._hint = answer
        solution = np.zeros(width)
        solution[self._columns] = answer
        return solution[: len(loss)]

    def _exchange(self, message: object) -> str:
        print(json.dumps(message), file=self._process.stdin, flush=True)
        if reply := self._process.stdout.readline():
            return reply
        raise RuntimeError("CP-SAT's process has ended. Install the extra `benchmarks`.")


@contextmanager
def cp_sat(model: mr.Model, x: Vector) -> Iterator[CpSat | None]:
    """The routine for rounding `x`. None unless all variables are bounded, and all is whole."""
    polytope = model.polytope
    numbers = np.concatenate([polytope.matrix.data, polytope.lower, polytope.upper])
    if not (polytope.integer.all() and np.isfinite(numbers).all() and (numbers % 1 == 0).all()):
        yield None
        return
    command = [sys.executable, "-P", Path(__file__).with_name("_cp_sat_process.py")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as run:
        yield CpSat(polytope, _needed_columns(model, x), run)


def _needed_columns(model: mr.Model, x: Vector) -> Indices:
    """A cover may not use a coordinate where x is 0. A packing may, if that can help a row."""
    polytope = model.polytope
    needed = np.ones(len(polytope.lower), bool)
    needed[: model.n] = x > 0
    if model.mode == "pack":
        needed |= polytope.lower > 0
        needed |= np.isfinite(polytope.row_lower) @ polytope.matrix.maximum(0) > 0
        needed |= np.isfinite(polytope.row_upper) @ polytope.matrix.minimum(0) < 0
    return np.flatnonzero(needed)


def _as_lists(polytope: Polytope, columns: Indices) -> list[list]:
    """The bounds of these columns, and each row's columns, entries and sides."""
    matrix = polytope.matrix[:, columns].tocsr()
    rows = zip(
        map(_whole, np.split(matrix.indices, matrix.indptr[1:-1])),
        map(_whole, np.split(matrix.data, matrix.indptr[1:-1])),
        _whole(np.ceil(polytope.row_lower).clip(min=-_NO_SIDE)),
        _whole(np.floor(polytope.row_upper).clip(max=_NO_SIDE)),
        strict=True,
    )
    return [_whole(np.column_stack([polytope.lower, polytope.upper])[columns]), list(rows)]


def _whole(numbers: Vector) -> list:
    return np.rint(numbers).astype(np.int64).tolist()
