"""Repeated linear and integer programs over one polytope, on one HiGHS model."""

import signal
from dataclasses import replace
from functools import cached_property
from math import frexp
from threading import current_thread, main_thread
from typing import Any

import highspy
import numpy as np

from metaround.arrays import NOISE, Vector
from metaround.clock import OutOfTimeError, time_budget, time_left
from metaround.errors import InfeasibleError, MetaroundError
from metaround.relaxation.polytope import Polytope

Status = highspy.HighsModelStatus

WHOLE_TOLERANCE = 1e-9
_EXPLAINING_SECONDS = 2.0
_ROWS_SHOWN = 8
_LONG = 30_000  # Entries, from which an LP may take seconds.


class UnboundedError(MetaroundError):
    """The cost has no least value."""


def new_model(**options: Any) -> highspy.Highs:
    """An empty, silent model that runs on one thread."""
    model = highspy.Highs()
    for option, value in {"output_flag": False, "parallel": "off", **options}.items():
        model.setOptionValue(option, value)
    return model


def run(model: highspy.Highs, *, integer: bool = False, long: bool = False) -> Any:
    """Solve within the time that the running call has left, and return the status.

    Ctrl-C ends an integer program, or a `long` LP, at once. Watching for it would slow others.
    """
    # HiGHS counts an LP's limit over all the runs of its model, but a MIP's from this run.
    spent = 0.0 if integer else model.getRunTime()
    model.setOptionValue("time_limit", spent + max(time_left(), 0.0))
    if (integer or long) and current_thread() is main_thread():
        hooks = (
            [model.cbMipInterrupt] if integer else [model.cbSimplexInterrupt, model.cbIpmInterrupt]
        )
        _run_until_ctrl_c(model, hooks)
    else:
        model.run()
    return model.getModelStatus()


def _run_until_ctrl_c(model: highspy.Highs, hooks: list[Any]) -> None:
    """Python sees a signal only in a callback, and HiGHS would swallow an exception there."""
    pressed: list[int] = []

    def poll(event: Any) -> None:
        event.interrupt(bool(pressed))

    handler = signal.signal(signal.SIGINT, lambda number, _: pressed.append(number))
    for hook in hooks:
        hook.subscribe(poll)
    try:
        model.run()
    finally:
        for hook in hooks:
            hook.unsubscribe(poll)
        signal.signal(signal.SIGINT, handler)
    if pressed:
        signal.raise_signal(signal.SIGINT)


class LinearSolver:
    """Minimises costs over a polytope, or with `integer` over its solutions.

    Each solve starts from the last basis, so ties depend on history until `reset`. `explain`
    spends a little time on finding the constraints that make a model infeasible.
    """

    def __init__(
        self, polytope: Polytope, *, integer: bool = False, explain: bool = True, **options: Any
    ) -> None:
        self.polytope = polytope
        self.integer = integer and bool(polytope.integer.any())
        self.explain = explain
        self._options = {"mip_rel_gap": 1e-9, "mip_abs_gap": 0.0, "small_matrix_value": 1e-12}
        self._options |= options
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
            # `clearSolver` would keep the scaling, and ties would still depend on history.
            self.model.passModel(self.model.getLp())

    def minimize(self, cost: Vector) -> Vector:
        """The coordinates of an optimum; if time runs out, of the best solution found."""
        return self.solve(cost)[: self.polytope.n]

    def solve(self, cost: Vector, start: Vector | None = None) -> Vector:
        """As `minimize`, with the auxiliary columns too. `start` is a solution to improve on."""
        self.set_cost(cost)
        if start is not None:
            self.model.setSolution(len(start), np.arange(len(start), dtype=np.int32), start)
        z = self._answer(cost)
        if self.integer and self._rounding_fault(z):
            # Under a large coefficient, HiGHS's "nearly whole" can be worth several units.
            self.model.setOptionValue("mip_feasibility_tolerance", 1e-10)
            self.reset()
            try:
                z = self._answer(cost)
            finally:
                self.model.setOptionValue("mip_feasibility_tolerance", 1e-6)
            if reason := self._rounding_fault(z):
                raise MetaroundError(f"HiGHS cannot keep to the model: {reason}. Rescale it.")
        return z

    def set_cost(self, cost: Vector) -> None:
        # HiGHS's tolerances are absolute, so bring the largest cost near 2**10, exactly.
        scaled = np.ldexp(cost, 10 - frexp(np.abs(cost).max())[1])
        self.model.changeColsCost(len(scaled), self._coordinates, scaled)

    def point(self) -> Vector:
        """The last run's answer, without its noise."""
        z: Vector = np.array(self.model.getSolution().col_value)
        if self.integer:
            z = np.where(self.polytope.integer, np.rint(z), z)
        z[np.abs(z) <= NOISE] = 0.0
        return z.clip(self.polytope.lower, self.polytope.upper)

    def _rounding_fault(self, z: Vector) -> str | None:
        return self.polytope.broken_row(z, WHOLE_TOLERANCE if self.polytope.integer.all() else 1e-6)

    def _answer(self, cost: Vector) -> Vector:
        status = run(self.model, integer=self.integer, long=self.polytope.matrix.nnz > _LONG)
        if status == Status.kTimeLimit:
            if not (self.integer and self.model.getSolution().value_valid):
                raise OutOfTimeError("The time limit passed before any solution was found.")
        elif status in (Status.kUnbounded, Status.kUnboundedOrInfeasible) and cost.any():
            self.solve(np.zeros(self.polytope.n))  # Raises if it is infeasible.
            raise UnboundedError(f"The model is unbounded under this cost: {self._escape(cost)}.")
        elif status in (Status.kInfeasible, Status.kUnboundedOrInfeasible):
            raise InfeasibleError(f"The model is infeasible: {self._conflict()}.")
        elif status not in (Status.kOptimal, Status.kSolutionLimit):
            raise MetaroundError(f"HiGHS failed: {self.model.modelStatusToString(status)}.")
        return self.point()

    def _conflict(self) -> str:
        """Name constraints that cannot hold together, where HiGHS finds them in time."""
        vague = "nothing meets all its constraints"
        if not self.explain:
            return vague
        strategy = highspy.IisStrategy
        model = LinearSolver(
            self.polytope,
            iis_strategy=int(strategy.kIisStrategyFromLp) | int(strategy.kIisStrategyIrreducible),
            iis_time_limit=_EXPLAINING_SECONDS,
        ).model
        with time_budget(_EXPLAINING_SECONDS):
            status = run(model)
        if status == Status.kOptimal and self.integer:
            return "fractional values meet its constraints, but no whole numbers do"
        rows = [] if status == Status.kTimeLimit else sorted(model.getIis()[1].row_index_)
        if not rows:
            return vague
        shown = "; ".join(map(self.polytope.describe_row, rows[:_ROWS_SHOWN]))
        more = f"; and {len(rows) - _ROWS_SHOWN} more" if len(rows) > _ROWS_SHOWN else ""
        clash = "these cannot all hold" if len(rows) > 1 else "this cannot hold"
        return f"within the variables' bounds, {clash}: {shown}{more}"

    def _escape(self, cost: Vector) -> str:
        """Name a coordinate that gains most along a direction in which the polytope has no end."""
        polytope = self.polytope

        def cone(side: Vector, reach: float) -> Vector:
            return np.where(np.isfinite(side), 0.0, reach)

        directions = replace(
            polytope,
            row_lower=cone(polytope.row_lower, -np.inf),
            row_upper=cone(polytope.row_upper, np.inf),
            lower=cone(polytope.lower, -1.0),
            upper=cone(polytope.upper, 1.0),
        )
        ray = LinearSolver(directions).minimize(cost)
        j = int((cost * ray).argmin())
        way = "grow" if ray[j] > 0 else "fall"
        return f"{polytope.describe_column(j)} can {way} without end. Give it a bound"
