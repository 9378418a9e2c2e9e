"""`metaround_many`: one lottery for each of many points."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from copy import deepcopy
from typing import Any

from metaround.api.rounding import metaround
from metaround.api.workers import in_parallel, worker_count
from metaround.coordinates import is_pandas
from metaround.errors import MetaroundError
from metaround.limits import require_few
from metaround.lottery import Lottery
from metaround.problem import OracleLike, Problem

_TASKS_A_WORKER = 16  # Enough to even out the work; each task is sent the problem.


def metaround_many(
    points: Iterable[Any],
    oracle: Problem | OracleLike,
    *,
    n_jobs: int | None = None,
    **options: Any,
) -> list[Lottery]:
    """Round each of many points, as `metaround` would.

    Parameters
    ----------
    points
        A list of points, or an array or a DataFrame with one in each row.
    oracle
        As for `metaround`.
    n_jobs
        How many of joblib's workers share the points. The results do not depend on it.
    **options
        Those of `metaround`. Each holds for each point, so a time limit is one point's.

    Returns
    -------
    list of Lottery
        One for each point, in order.

    Raises
    ------
    MetaroundError
        Whatever `metaround` raises, with the point's number or label.

    Examples
    --------
    >>> from metaround import SetCover
    >>> either = SetCover([[1, 1]])
    >>> [lottery.mean.round(6) for lottery in metaround_many([[1, 0], [0.5, 0.5]], either)]
    [array([1., 0.]), array([0.5, 0.5])]
    """
    if isinstance(points, Mapping | str) or not isinstance(points, Iterable):
        raise MetaroundError(f"Expected a list or table of points, not {type(points).__name__}.")
    require_few(points, "The points")
    frame: Any = points
    labelled = list(frame.iterrows() if is_pandas(points, "DataFrame") else enumerate(points))
    workers = worker_count(n_jobs)
    if workers == 1 or len(labelled) < 2:
        return _round_each(labelled, oracle, options)
    size = -(-len(labelled) // (workers * _TASKS_A_WORKER))
    tasks = (
        (labelled[start : start + size], deepcopy(oracle), options)
        for start in range(0, len(labelled), size)
    )
    return [lottery for some in in_parallel(_round_each, tasks, n_jobs) for lottery in some]


def _round_each(
    labelled: Sequence[tuple[Hashable, Any]], oracle: Problem | OracleLike, options: dict[str, Any]
) -> list[Lottery]:
    lotteries = []
    for label, x in labelled:
        try:
            lotteries.append(metaround(x, oracle, **options))
        except MetaroundError as error:
            error.args = (f"Point {label!r}: {error.args[0]}", *error.args[1:])
            raise
        if lotteries[-1].stopped == "interrupted":
            raise KeyboardInterrupt
    return lotteries
