"""`metaround backtest`."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

import click

from metaround.cli._output import (
    Form,
    output_options,
    print_csv,
    print_json,
    print_table,
    require_same_kind,
    say,
)
from metaround.cli._plot import require_plottable, save_plot
from metaround.cli._problem import problem_options
from metaround.cli._progress import progress
from metaround.errors import MetaroundError

if TYPE_CHECKING:
    from metaround.backtests.results import Backtest, Backtests

_ROUNDS_OPENING = rb"\W*learner\W+seed\W+(round|date)\W+cost\W"  # As `--out` writes it.


@click.command()
@click.argument("path", metavar="FILE")
@click.argument("losses")
@click.option(
    "--learner",
    "learners",
    multiple=True,
    metavar="NAME",
    help="A learner, with any options: metarounded:lazy=true. Repeat it to compare several.  "
    "[default: auto]",
)
@click.option("--oracle", metavar="NAME", help="One of the problem's oracles.")
@click.option("--seed", type=int, default=0, show_default=True, help="The first seed.")
@click.option("--seeds", type=click.IntRange(1, 10_000), default=1, help="How many seeds to run.")
@click.option(
    "--alpha",
    type=click.FloatRange(0, 1e9),
    help="The α of the α-regret.  [default: the learner's]",
)
@click.option("--jobs", type=int, help="Worker processes; -1 for one a core.")
@click.option("--out", metavar="FILE", help="Save each round's cost and decision as CSV.")
@click.option("--plot", metavar="FILE", help="Save a plot, as .png, .svg or .pdf.")
@problem_options
@output_options
def command(
    path: str,
    losses: str,
    learners: tuple[str, ...],
    oracle: str | None,
    seed: int,
    seeds: int,
    alpha: float | None,
    jobs: int | None,
    out: str | None,
    plot: str | None,
    reading: dict[str, Any],
    form: Form,
) -> None:
    """Replay past losses, and see what online learners would have paid.

    LOSSES has a row for each round and a column for each coordinate of the problem in FILE.
    Each decision is made before its row is seen.
    """
    if out is not None:
        require_same_kind(out, _ROUNDS_OPENING, path, losses, *reading.values())
    require_plottable(plot, path, losses, *reading.values())
    if plot is not None and out is not None and os.path.realpath(plot) == os.path.realpath(out):
        raise MetaroundError("--out and --plot name the same file.")
    from metaround.api.online import backtest
    from metaround.api.read import read
    from metaround.backtests.losses import losses_of
    from metaround.tables import Inputs
    from metaround.tables.rounds import TIME_WORDS

    inputs = Inputs(reading)
    table = inputs.open(losses, TIME_WORDS)
    problem = read(inputs.open(path), **reading)
    rounds = losses_of(table, problem, None)
    inputs.require_used()
    with progress("Backtesting") as show:
        runs = backtest(
            *(problem, rounds, learners or ["auto"]),
            seed=range(seed, seed + seeds),
            oracle=oracle,
            keep_decisions=out is not None,
            n_jobs=jobs,
            callback=lambda played: show(f"{played:,} rounds"),
        )
        show("looking for the best fixed solution")
        summary = runs.summary(alpha)
    if out is not None:
        _save_rounds(runs, out)
    if plot is not None:
        save_plot(plot, runs.plot)
    if form == "json":
        each = [_facts(run, alpha) for run in runs]
        print_json({**(each[0] if len(each) == 1 else {}), "summary": summary, "runs": each})
    elif form == "csv":
        print_csv(list(summary[0]), [list(row.values()) for row in summary])
    else:
        say(runs.describe_best())
        header, *rows = runs.cells(alpha)
        print_table(header, rows)
        if len(runs.learners) == 1:
            say(runs.weakest(runs.learners[0]).guarantee)


def _facts(run: Backtest, alpha: float | None) -> dict[str, Any]:
    ratio = run.alpha if alpha is None else alpha
    labels, best = run.problem.coordinates.labels, run.best_solution
    return {
        "learner": run.learner,
        "oracle": run.oracle,
        "seed": run.seed,
        "rounds": run.rounds,
        "cost": run.cost,
        "expected_cost": run.expected_cost,
        "best_cost": run.best_cost,
        "best_bound": run.best_bound,
        "best_is_exact": run.best_is_exact,
        "alpha": ratio,
        "beta": run.beta,
        "switches": run.switches,
        "oracle_calls": run.oracle_calls,
        "seconds": run.seconds,
        "guarantee": run.guarantee,
        "regret": run.regret(),
        "alpha_regret": None if ratio is None else run.regret(ratio),
        "best_solution": {labels[i]: best[i] for i in best.nonzero()[0].tolist()},
        "costs": run.costs,
    }


def _save_rounds(runs: Backtests, path: str) -> None:
    from metaround.storage import write_atomically
    from metaround.tables import csv_text

    rows = [(run.learner, run.seed, *row) for run in runs for row in run.to_frame().itertuples()]
    when = "round" if next(iter(runs)).dates is None else "date"
    text = csv_text(["learner", "seed", when, "cost", "total", "decision"], rows)
    write_atomically(path, text.encode(errors="backslashreplace"))
