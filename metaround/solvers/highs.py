"""Repeated linear and integer programs over one polytope, on a HiGHS model for each thread."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from math import frexp, inf
from threading import local
from typing import Any

import highspy
import numpy as np
from numpy.typing import NDArray

from metaround.arrays import NOISE, Vector
from metaround.clock import OutOfTimeError, time_budget, time_left, watched
from metaround.errors import InfeasibleError, MetaroundError
from metaround.polytope import Polytope
from metaround.solvers.scales import sharpened

Status = highspy.HighsModelStatus
_BASIS_STATUSES = {int(status): status for status in highspy.HighsBasisStatus.__members__.values()}

ONLY_FRACTIONS = "fractional values meet its constraints, but no whole numbers do"
_EXPLAINING_SECONDS = 2.0
_CLASH_SEARCH_SECONDS = 0.7  # HiGHS keeps the GIL during this search, so Ctrl-C must wait.
_ROWS_SHOWN = 8
_LONG = 30_000  # Entries, from which an LP may take seconds.
_ROW_TOLERANCE = 1e-7  # HiGHS itself lets a row be missed by this.
INFINITE = 1e20
"""To HiGHS a bound of this size is none, so people write 1e20 or 1e30 for one that is not there."""


class UnboundedError(MetaroundError):
    """The cost has no least value."""


class HighsModel(highspy.Highs):  # type: ignore[misc]
    abandoned = False
    """A run was left to end by itself. Nothing may touch the model again."""


class PerThread(local):
    """Attributes of which each thread has its own. A copy or a pickle starts without them."""

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return type(self), ()


def new_model(**options: Any) -> HighsModel:
    """An empty, silent model that starts no threads."""
    model = HighsModel()
    for option, value in {"output_flag": False, "parallel": "off", "threads": 1, **options}.items():
        model.setOptionValue(option, value)
    return model


def model_of(polytope: Polytope, *, integer: bool = False, **options: Any) -> HighsModel:
    """A model of `polytope` as it stands, without a cost."""
    model, matrix = new_model(small_matrix_value=1e-12, **options), polytope.matrix
    rows, columns = matrix.shape
    status = model.passModel(
        *(columns, rows, matrix.nnz, int(highspy.MatrixFormat.kColwise), 1, 0.0),
        *(np.zeros(columns), polytope.lower, polytope.upper),
        *(polytope.row_lower, polytope.row_upper),
        *(matrix.indptr.astype(np.int32), matrix.indices.astype(np.int32), matrix.data),
        (polytope.integer & integer).astype(np.int32),
    )
    _require_accepted(status)
    return model


def _require_accepted(status: Any) -> None:
    if status == highspy.HighsStatus.kError:
        raise MetaroundError("HiGHS refuses the model. Look for huge or infinite numbers.")


def run(model: HighsModel, *, integer: bool = False, long_from: int = _LONG) -> Any:
    """Solve within the time that the running call has left, and return the status.

    HiGHS may ignore the clock for seconds in an integer program, or in an LP of `long_from`
    entries. Those run in a thread that is abandoned, with an error, on Ctrl-C or when time is up.
    """
    # HiGHS counts an LP's limit over all the runs of its model, but a MIP's from this run.
    spent = 0.0 if integer else model.getRunTime()
    model.setOptionValue("time_limit", spent + max(time_left(), 0.0))
    if integer or model.getNumNz() > long_from:
        watched(partial(_run_alone, model), partial(_abandon, model))
    else:
        _run_alone(model)
    return model.getModelStatus()


def _run_alone(model: HighsModel) -> None:
    """HiGHS keeps a scheduler for each thread, and refuses a model that asks for another size.

    So take up none from the user's own models, and leave none behind for them.
    """
    model.resetGlobalScheduler(False)
    model.run()
    model.resetGlobalScheduler(False)


def _abandon(model: HighsModel) -> None:
    model.abandoned = True
    for hook in (model.cbMipInterrupt, model.cbSimplexInterrupt, model.cbIpmInterrupt):
        hook.subscribe(lambda event: event.interrupt())


class _OwnModel(PerThread):
    model: HighsModel | None = None


class LinearSolver:
    """Minimises costs over a polytope or, with `integer`, over its nearly whole points.

    Each solve starts from the thread's last basis, so ties depend on history until `reset`.
    `explain` spends a little time on finding the constraints that make a model infeasible.
    Answers are good to HiGHS's tolerances. `IntegerSolver` gives true solutions.
    """

    def __init__(
        self, polytope: Polytope, *, integer: bool = False, explain: bool = True, **options: Any
    ) -> None:
        self.polytope = polytope
        self.integer = integer and bool(polytope.integer.any())
        self.explain = explain
        self._options = {"mip_rel_gap": 1e-9, "mip_abs_gap": 0.0, **options}
        self._coordinates = np.arange(polytope.n, dtype=np.int32)
        self._own = _OwnModel()

    @property
    def model(self) -> HighsModel:
        if (model := self._own.model) is None or model.abandoned:
            model = model_of(self.polytope.balanced(), integer=self.integer, **self._options)
            self._own.model = model
        return model

    def reset(self) -> None:
        if (model := self._own.model) is not None and not model.abandoned:
            # `clearSolver` would keep the scaling, and ties would still depend on history.
            model.passModel(model.getLp())

    def extend(self, polytope: Polytope) -> None:
        """Go on from the last basis in `polytope`, which is the present one with more rows.

        Only for a solver that one thread uses.
        """
        model, known, balanced = self.model, len(self.polytope.row_lower), polytope.balanced()
        rows = balanced.matrix[known:].tocsr()
        status = model.addRows(
            *(rows.shape[0], balanced.row_lower[known:], balanced.row_upper[known:], rows.nnz),
            *(rows.indptr.astype(np.int32), rows.indices.astype(np.int32), rows.data),
        )
        _require_accepted(status)
        self.polytope = polytope

    def basis(self) -> NDArray[np.int8] | None:
        """HiGHS's code for the status of each column and then each row, if there is a basis."""
        basis = self.model.getBasis()
        codes = map(int, (*basis.col_status, *basis.row_status))
        return np.fromiter(codes, np.int8) if basis.valid else None

    def set_basis(self, codes: NDArray[np.int8]) -> None:
        """Start the next solve from an earlier `basis`. HiGHS ignores one that does not fit."""
        basis, columns = highspy.HighsBasis(), len(self.polytope.lower)
        statuses = [_BASIS_STATUSES[code] for code in codes.tolist() if code in _BASIS_STATUSES]
        basis.col_status, basis.row_status = statuses[:columns], statuses[columns:]
        basis.alien = False
        self.model.setBasis(basis)

    def minimize(self, cost: Vector, *, thorough: bool = True) -> Vector:
        """The coordinates of an optimum, for costs of any range. See `sharpened` for `thorough`."""

        def solve_part(part: Polytope, remainder: Vector, _: Vector) -> Vector:
            solver = LinearSolver(part, integer=self.integer, explain=False, **self._options)
            return solver.solve(remainder)

        z = sharpened(solve_part, self.polytope, cost, self.solve(cost), thorough=thorough)
        return z[: self.polytope.n]

    def solve(self, cost: Vector) -> Vector:
        """All the columns of HiGHS's optimum, without their noise."""
        z = self.raw_optimum(cost)
        if self.integer:
            z = np.where(self.polytope.integer, np.rint(z), z)
        tiny = np.flatnonzero((z != 0) & (np.abs(z) <= NOISE))
        if len(tiny):  # Times a big M, such an entry is no noise.
            z[tiny[np.abs(z[tiny]) * self.polytope.leverage[tiny] <= _ROW_TOLERANCE]] = 0.0
        return z.clip(self.polytope.lower, self.polytope.upper)

    def set_cost(self, cost: Vector) -> int:
        """Set `cost` times a power of two, and return the exponent."""
        # HiGHS's tolerances are absolute, so bring the largest cost near 2**10, exactly.
        exponent = 10 - frexp(np.abs(cost).max())[1]
        self.model.changeColsCost(len(cost), self._coordinates, np.ldexp(cost, exponent))
        return exponent

    def values(self) -> Vector:
        """The last run's answer."""
        return np.array(self.model.getSolution().col_value)

    def raw_optimum(self, cost: Vector, start: Vector | None = None) -> Vector:
        """HiGHS's optimum as it is. If time runs out in an integer program, its best so far.

        `start` is a solution to improve on.
        """
        self.set_cost(cost)
        model, found = self.model, list[Vector]()
        if start is not None:
            model.setSolution(len(start), np.arange(len(start), dtype=np.int32), start)
        if self.integer and time_left() < inf:  # An abandoned model cannot be asked.
            hook = model.cbMipImprovingSolution
            hook.subscribe(lambda event: found.append(np.array(event.data_out.mip_solution)))
        try:
            status = run(model, integer=self.integer)
        except OutOfTimeError:
            if found:
                return found[-1]
            raise
        finally:
            if self.integer and not model.abandoned:
                model.cbMipImprovingSolution.clear()
        self.require_answer(status, cost)
        return self.values()

    def require_answer(self, status: Any, cost: Vector) -> None:
        """Raise the error that explains a run without an answer."""
        if status == Status.kTimeLimit:
            if not (self.integer and self.model.getSolution().value_valid):
                raise OutOfTimeError
        elif status in (Status.kUnbounded, Status.kUnboundedOrInfeasible) and cost.any():
            self.solve(np.zeros(self.polytope.n))  # Raises if it is infeasible.
            cause = self._unbounded_coordinate(cost)
            raise UnboundedError(f"The model is unbounded under this cost: {cause}.")
        elif status in (Status.kInfeasible, Status.kUnboundedOrInfeasible):
            raise InfeasibleError(f"The model is infeasible: {self._conflict()}.")
        elif status not in (Status.kOptimal, Status.kSolutionLimit):
            raise MetaroundError(f"HiGHS failed: {self.model.modelStatusToString(status)}.")

    def _conflict(self) -> str:
        """Name constraints that cannot hold together, where HiGHS finds them in time."""
        vague = "nothing meets all its constraints"
        if not self.explain:
            return vague
        strategy = highspy.IisStrategy
        model = model_of(
            self.polytope.balanced(),
            iis_strategy=int(strategy.kIisStrategyFromLp) | int(strategy.kIisStrategyIrreducible),
        )
        rows = []
        with suppress(OutOfTimeError), time_budget(_EXPLAINING_SECONDS):
            if (status := run(model)) == Status.kOptimal and self.integer:
                return ONLY_FRACTIONS
            if status != Status.kTimeLimit and time_left() > 0:
                model.setOptionValue("iis_time_limit", min(_CLASH_SEARCH_SECONDS, time_left()))
                rows = sorted(model.getIis()[1].row_index_)
        if not rows:
            return vague
        shown = "; ".join(map(self.polytope.describe_row, rows[:_ROWS_SHOWN]))
        more = f"; and {len(rows) - _ROWS_SHOWN} more" if len(rows) > _ROWS_SHOWN else ""
        clash = "these cannot all hold" if len(rows) > 1 else "this cannot hold"
        return f"within the variables' bounds, {clash}: {shown}{more}"

    def _unbounded_coordinate(self, cost: Vector) -> str:
        """Name a coordinate that gains most along a direction in which the polytope has no end."""
        polytope = self.polytope

        def cone(side: Vector, reach: float) -> Vector:
            return np.where(np.abs(side) < INFINITE, 0.0, reach)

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
