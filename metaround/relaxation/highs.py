"""Repeated linear and integer programs over one polytope, on one HiGHS model."""

import signal
from functools import cached_property
from math import frexp
from threading import current_thread, main_thread
from typing import Any

import highspy
import numpy as np

from metaround.arrays import NOISE, Vector
from metaround.clock import OutOfTimeError, time_left
from metaround.errors import InfeasibleError, MetaroundError
from metaround.relaxation.polytope import Polytope

Status = highspy.HighsModelStatus


def new_model(**options: Any) -> highspy.Highs:
    """An empty, silent model that runs on one thread."""
    model = highspy.Highs()
    for option, value in {"output_flag": False, "parallel": "off", **options}.items():
        model.setOptionValue(option, value)
    return model


def run(model: highspy.Highs, *, integer: bool = False) -> Any:
    """Solve within the time that the running call has left, and return the status."""
    # HiGHS counts an LP's limit over all the runs of its model, but a MIP's from this run.
    spent = 0.0 if integer else model.getRunTime()
    model.setOptionValue("time_limit", spent + max(time_left(), 0.0))
    if integer and current_thread() is main_thread():
        _run_until_ctrl_c(model)
    else:
        model.run()
    return model.getModelStatus()


def _run_until_ctrl_c(model: highspy.Highs) -> None:
    """Python sees a signal only in a callback, and HiGHS would swallow an exception there."""
    pressed: list[int] = []

    def poll(event: Any) -> None:
        event.interrupt(bool(pressed))

    handler = signal.signal(signal.SIGINT, lambda number, _: pressed.append(number))
    model.cbMipInterrupt.subscribe(poll)
    try:
        model.run()
    finally:
        model.cbMipInterrupt.unsubscribe(poll)
        signal.signal(signal.SIGINT, handler)
    if pressed:
        signal.raise_signal(signal.SIGINT)


class LinearSolver:
    """Minimises costs over a polytope, or with `integer` over its solutions.

    Each solve starts from the last basis, so ties depend on history until `reset`.
    """

    def __init__(self, polytope: Polytope, *, integer: bool = False, **options: Any) -> None:
        self.polytope = polytope
        self.integer = integer and bool(polytope.integer.any())
        self._options = {"mip_rel_gap": 1e-9, "mip_abs_gap": 0.0, **options}
        self._coordinates = np.arange(polytope.n, dtype=np.int32)

    @cached_property
    def model(self) -> highspy.Highs:
        polytope, matrix = self.polytope, self.polytope.matrix
        model = new_model(**self._options)
        rows, columns = matrix.shape
        status = model.passModel(
            *(columns, rows, matrix.nnz, int(highspy.MatrixFormat.kColwise), 1, 0.0),
            *(np.zeros(columns), polytope.lower, polytope.upper),
            *(polytope.row_lower, polytope.row_upper),
            *(matrix.indptr.astype(np.int32), matrix.indices.astype(np.int32), matrix.data),
            (polytope.integer & self.integer).astype(np.int32),
        )
        if status == highspy.HighsStatus.kError:
            raise MetaroundError("HiGHS refuses the model. Look for huge or infinite numbers.")
        return model

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "model"}

    def reset(self) -> None:
        if "model" in vars(self):
            self.model.clearSolver()

    def minimize(self, cost: Vector) -> Vector:
        """The coordinates of an optimum; if time runs out, of the best solution found."""
        return self.solve(cost)[: self.polytope.n]

    def solve(self, cost: Vector) -> Vector:
        """As `minimize`, with the auxiliary columns too."""
        # HiGHS's tolerances are absolute, so bring the largest cost near 2**10, exactly.
        scaled = np.ldexp(cost, 10 - frexp(np.abs(cost).max())[1])
        self.model.changeColsCost(len(scaled), self._coordinates, scaled)
        status = run(self.model, integer=self.integer)
        if status != Status.kOptimal:
            self._require_answer(status)
        z = np.array(self.model.getSolution().col_value)
        if self.integer:
            z = np.where(self.polytope.integer, np.rint(z), z)
        z[np.abs(z) <= NOISE] = 0.0
        return np.clip(z, self.polytope.lower, self.polytope.upper)

    def _require_answer(self, status: Any) -> None:
        if status == Status.kTimeLimit:
            if not (self.integer and self.model.getSolution().value_valid):
                raise OutOfTimeError("The time limit passed before any solution was found.")
        elif status == Status.kInfeasible:
            raise InfeasibleError("The model is infeasible: nothing meets all its constraints.")
        elif status in (Status.kUnbounded, Status.kUnboundedOrInfeasible):
            self.solve(np.zeros(self.polytope.n))  # Raises if it is infeasible.
            raise MetaroundError("The model is unbounded under this cost. Bound its variables.")
        else:
            raise MetaroundError(f"HiGHS failed: {self.model.modelStatusToString(status)}.")
