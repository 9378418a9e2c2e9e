"""`learner` and `backtest`."""

from collections.abc import Callable, Iterable, Mapping
from copy import deepcopy
from functools import partial
from numbers import Real
from typing import Any

from metaround.api.workers import in_parallel, worker_count
from metaround.backtests.accounts import Record, hindsights_of
from metaround.backtests.losses import LossStream, losses_of
from metaround.backtests.playing import Counter, Report, play_all
from metaround.backtests.results import Backtest, Backtests
from metaround.errors import MetaroundError, require_whole
from metaround.limits import require_list
from metaround.online.daily import Learner
from metaround.online.learner import Algorithm
from metaround.online.registry import create, require_problem
from metaround.online.users_learner import LearnerLike, build, label_of
from metaround.problem import OracleLike, Problem


def learner(
    problem: Problem,
    name: str | type[Algorithm] = "auto",
    *,
    seed: int = 0,
    oracle: str | OracleLike | None = None,
    **options: Any,
) -> Learner:
    """Make a new online learner.

    Each round it chooses a solution c_t, and then sees the losses ℓ_t. With a guarantee α, its

        α-regret = Σ E[c_t·ℓ_t] - α min over solutions c of Σ c·ℓ_t

    grows more slowly than the number of rounds. `Learner.guarantee` says what holds.

    Parameters
    ----------
    problem
        The problem whose solutions it chooses.
    name
        The learner, such as "auto", "metarounded" or "fll". Options may follow the name, as in
        "metarounded:lazy=true". A subclass of `Algorithm` will do too, but cannot be saved.
    seed
        The seed of its draws. The same seed and losses give the same decisions.
    oracle
        The name of one of the problem's oracles, or an oracle of your own. By default it is the
        first of the problem's that suits the learner. On a `Model`, learners ask "search" where
        that does well and their guarantee allows it.
    **options
        The learner's options. Those written in `name` prevail.

    Returns
    -------
    Learner
        A learner that has seen no round.

    Raises
    ------
    UnsuitableError
        If the problem or the given oracle lacks what the learner needs.
    MetaroundError
        If the name or an option is unknown, or an option's value is out of range.

    Examples
    --------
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
    """Play learners through past or simulated losses. Each decides before it sees the round.

    A learner's costs are compared with those of the best fixed solution in hindsight:

        regret = Σ c_t·ℓ_t - min over solutions c of Σ c·ℓ_t.

    Parameters
    ----------
    problem
        The problem whose solutions the learners choose.
    losses
        A row for each round: an array, a DataFrame, a dict of columns, a file, or an iterable of
        rows. Columns are matched by name, and dated rows are taken oldest first. Or an adversary:
        a function of the round, from 0, and of the last decision, which is None at first. Each
        run gets its own copy of an adversary.
    learner
        A name, a subclass of `Algorithm`, or a function of the problem and a seed that returns a
        new object with `predict` and `update`. Or a list of those, or a dict of them by label.
    seed
        A seed, or several. Each learner is run with each.
    oracle
        The name of one of the problem's oracles, or an oracle of your own.
    rounds
        Play only the first so many rounds. An adversary needs it.
    encoding
        The code page of a file of losses that is not Unicode, such as "cp1250".
    keep_decisions
        If False, a run keeps one number a round. Without a quick exact oracle it also keeps each
        distinct decision, for the search in hindsight.
    hindsight_time
        The seconds allowed to the search for the best fixed solution.
    n_jobs
        The number of joblib's workers that share the runs. The results stay the same.
    callback
        Is called now and then with the number of rounds that all the runs have played.
    **options
        Options for every learner.

    Returns
    -------
    Backtest or Backtests
        A `Backtest` for one learner with one seed. `Backtests` for a list or dict of learners, or
        a list of seeds.

    Raises
    ------
    UnsuitableError
        If the problem or the given oracle lacks what a learner needs.
    MetaroundError
        If a loss is missing, or is one that a learner cannot take. The message names the round.

    Examples
    --------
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
    play = partial(play_all, source, rounds, keep_decisions)
    if workers == 1 or len(jobs) == 1:
        records = play(makers, Counter(callback))
    elif isinstance(source, LossStream):
        raise MetaroundError("Workers cannot share a stream of losses. Pass a table, or no n_jobs.")
    else:
        records = _in_parallel(play, makers, n_jobs, Counter(callback))
    hindsights = hindsights_of(records, problem.oracle(oracle), hindsight_time)
    dates = None if callable(source) else source.dates
    runs = [
        Backtest(label, record, problem, hindsight, dates)
        for (label, _, _), record, hindsight in zip(jobs, records, hindsights, strict=True)
    ]
    return Backtests(runs) if _several(learner) or isinstance(seed, Iterable) else runs[0]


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


def _in_parallel(
    play: Callable[..., list[Record]], makers: list[partial[Algorithm]], n_jobs: Any, report: Report
) -> list[Record]:
    tasks = (([deepcopy(make)], Counter(None)) for make in makers)
    records = []
    for (record,) in in_parallel(play, tasks, n_jobs):
        records.append(record)
        report(len(record.costs))
    return records
