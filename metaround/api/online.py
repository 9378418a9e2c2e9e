"""`learner` and `backtest`."""

from collections.abc import Callable, Iterable, Mapping
from copy import deepcopy
from functools import partial
from numbers import Real
from typing import Any

from metaround.api.workers import in_parallel, worker_count
from metaround.backtests.hindsight import Hindsight, Played
from metaround.backtests.losses import LossStream, LossTable, losses_of
from metaround.backtests.playing import Record, Report, play_against, play_together
from metaround.backtests.results import Run, Runs
from metaround.errors import MetaroundError, require_whole
from metaround.limits import require_list
from metaround.online.algorithm import Algorithm
from metaround.online.learner import Learner
from metaround.online.registry import create, require_problem
from metaround.online.users_learner import LearnerLike, build, label_of
from metaround.problem import OracleLike, Problem


def learner(
    problem: Problem,
    name: str = "auto",
    *,
    seed: int = 0,
    oracle: str | OracleLike | None = None,
    **options: Any,
) -> Learner:
    """A new online learner for `problem`. Its `guarantee` says what it promises there.

    `options` go to the learner, and can also be written into the name: "metarounded:lazy=true".
    Without `oracle`, it takes the first of the problem's that suits it. A learner that the problem
    or the given oracle does not suit is refused, with the reason.

    >>> from metaround import Experts
    >>> commuter = learner(Experts(["bus", "train"]), "leader")
    >>> commuter.update({"bus": 35, "train": 20})
    >>> commuter.predict()
    array([0., 1.])
    """
    return Learner(*create(name, problem, oracle, seed, options))


def backtest(
    problem: Problem,
    losses: Any,
    learner: LearnerLike | Iterable[LearnerLike] | Mapping[str, LearnerLike] = "auto",
    *,
    seed: int | Iterable[int] = 0,
    oracle: str | OracleLike | None = None,
    rounds: int | None = None,
    encoding: str | None = None,
    keep_decisions: bool = True,
    hindsight_time: float = 10.0,
    n_jobs: int | None = None,
    callback: Callable[[int], object] | None = None,
    **options: Any,
) -> Any:
    """Play learners through `losses`. Each decides before it sees the round's row.

    One learner with one seed gives a `Run`. A list of learners, a dict of them by label, or a
    list of seeds gives `Runs`. A learner is a name, or a function of the problem and a seed that
    returns a new object with `predict` and `update`. `options` go to every learner.

    `losses` has a row for each round: an array, a DataFrame or a file, with columns matched by
    name and dated rows taken oldest first, or an iterable of rows. `rounds` takes only the first
    so many. Or it is an adversary, a function of the round (from 0) and the last decision (None
    at first), of which each run gets its own copy; that needs `rounds`. `encoding` is the code page
    of a file that is not Unicode.

    With an iterable and ``keep_decisions=False``, memory grows by one number a round, and
    without a quick exact oracle by each distinct decision. The search for the best fixed solution
    gets `hindsight_time` seconds. `n_jobs` shares the runs among joblib's workers, with the same
    results. `callback` gets the rounds played by all runs.

    >>> from metaround import Experts
    >>> run = backtest(Experts(2), [[1, 0], [1, 0], [0, 1]], "leader")
    >>> run.cost, run.best_cost, run.regret(), run.switches
    (2.0, 1.0, 1.0, 1)
    """
    require_problem(problem)
    if rounds is not None:
        require_whole(rounds, "rounds", 1)
    workers = worker_count(n_jobs)
    if not (isinstance(hindsight_time, Real) and hindsight_time > 0):
        raise MetaroundError(f"hindsight_time is {hindsight_time!r}; it must be above 0.")
    if callable(losses) and rounds is None:
        raise MetaroundError("An adversary needs rounds=, the number of rounds to play.")
    source = losses if callable(losses) else losses_of(losses, problem, rounds, encoding)
    seeds = require_list(seed, "The seeds") if isinstance(seed, Iterable) else [seed]
    jobs = [(label, given, s) for label, given in _labelled(learner).items() for s in seeds]
    if not jobs:
        raise MetaroundError("There is nothing to run. Give at least one learner and one seed.")
    makers = [partial(build, given, problem, oracle, s, options) for _, given, s in jobs]
    play = partial(_play, source, rounds, keep_decisions)
    report = _Counter(callback)
    if workers == 1 or len(jobs) == 1:
        records = play(makers, report)
    elif isinstance(source, LossStream):
        raise MetaroundError("Workers cannot share a stream of losses. Pass a table, or no n_jobs.")
    else:
        records = _in_parallel(play, makers, n_jobs, report)
    shared: dict[bytes, Hindsight] = {}
    played = Played(problem, [block for one in records for block in one.plays or one.distinct])
    bound = problem.oracle(oracle)
    trusted = not any(one.guarantee.is_disproved and one.oracle == bound.name for one in records)
    runs = []
    for (label, _, _), record in zip(jobs, records, strict=True):
        best = Hindsight(bound, record.totals, hindsight_time, played, trusted)
        best = shared.setdefault(record.totals.tobytes(), best)
        runs.append(Run(label, record, problem, best, None if callable(source) else source.dates))
    return Runs(runs) if _several(learner) or isinstance(seed, Iterable) else runs[0]


def _several(learner: object) -> bool:
    return isinstance(learner, Iterable) and not isinstance(learner, str)


def _labelled(learner: Any) -> dict[str, LearnerLike]:
    if isinstance(learner, Mapping):
        return {str(label): given for label, given in learner.items()}
    listed = list(learner) if _several(learner) else [learner]
    labelled = {label_of(given): given for given in listed}
    if len(labelled) < len(listed):
        raise MetaroundError("Two learners have the same name. Drop one, or pass a dict by label.")
    return labelled


class _Counter:
    """Sums the rounds that it is told of, for a callback."""

    def __init__(self, callback: Callable[[int], object] | None) -> None:
        self._callback, self._rounds = callback, 0

    def __call__(self, rounds: int) -> None:
        self._rounds += rounds
        if self._callback is not None:
            self._callback(self._rounds)


def _play(
    source: Any,
    rounds: int | None,
    keep_decisions: bool,
    makers: list[partial[Algorithm]],
    report: Report,
) -> list[Record]:
    learners = [make() for make in makers]
    if isinstance(source, LossTable | LossStream):
        return play_together(learners, source, keep_decisions, report)
    return [
        play_against(learner, deepcopy(source), rounds or 0, keep_decisions, report)
        for learner in learners
    ]


def _in_parallel(
    play: Callable[..., list[Record]], makers: list[partial[Algorithm]], n_jobs: Any, report: Report
) -> list[Record]:
    tasks = (([deepcopy(make)], _Counter(None)) for make in makers)
    records = []
    for (record,) in in_parallel(play, tasks, n_jobs):
        records.append(record)
        report(len(record.costs))
    return records
