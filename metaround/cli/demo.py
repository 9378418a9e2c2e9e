"""`metaround demo`: the whole idea, on a problem small enough to check by eye."""

from __future__ import annotations

import textwrap
from typing import TYPE_CHECKING

import click

from metaround.cli._lottery import summary, table
from metaround.cli._output import number, print_table, say

if TYPE_CHECKING:
    from metaround.problem import Problem

_DAYS = 500

# Five towns on a ring road, and a depot on each stretch between two of them.
_DEPOTS = {
    "Bridge": ["Ash", "Birch"],
    "Ferry": ["Birch", "Cedar"],
    "Market": ["Cedar", "Elm"],
    "Mill": ["Elm", "Fir"],
    "Quarry": ["Fir", "Ash"],
}


@click.command()
@click.option("--seed", default="demo", show_default=True, help="Any text; it decides the draw.")
def command(seed: str) -> None:
    """See it work on a small built-in problem."""
    from metaround import SetCover, metaround
    from metaround.lottery.display import chosen_labels

    cover = SetCover(_DEPOTS)
    x = cover.relaxation.minimize(cover.cost)
    lottery = metaround(x, cover)

    _explain("Five towns lie on a ring road. Each needs an open depot next to it.")
    print_table(["depot", "serves"], [(name, ", ".join(towns)) for name, towns in _DEPOTS.items()])
    say("")
    _explain(
        f"The best fractional plan, x, opens {number(x.sum())} depots in all. But nobody can open "
        "part of a depot, so metaround turns x into a lottery over real plans:"
    )
    plans = [", ".join(chosen_labels(lottery, row)) for row in range(len(lottery.weights))]
    print_table(["chance", "open depots"], zip(lottery.weights, plans, strict=True))
    say("")
    _explain("Every plan serves every town. This is how often each depot is open, beside x:")
    print_table(["depot", "x", "mean"], table(lottery)[1])
    say("")
    _explain(" ".join(summary(lottery)))
    _explain(f"The seed {seed!r} draws: {plans[lottery.draw_row(seed)]}.")
    _race(cover)
    say("Next, try your own file: metaround round FILE --out lottery.json")


def _race(cover: Problem) -> None:
    from metaround import backtest

    _explain(
        f"Now choose a plan on each of {_DAYS} days, against a rival who charges 1 for a depot "
        "that was open the day before:"
    )
    learners = {"take the best plan so far": "leader", "draw from a lottery": "metarounded"}
    runs = {
        way: backtest(
            cover, lambda _, last: cover.cost if last is None else last, name, rounds=_DAYS
        )
        for way, name in learners.items()
    }
    print_table(
        ["each day", "paid", "best fixed plan in hindsight"],
        [(way, run.cost, run.best_cost) for way, run in runs.items()],
    )
    say("")


def _explain(paragraph: str) -> None:
    say(*textwrap.wrap(paragraph, 80, break_on_hyphens=False), "")
