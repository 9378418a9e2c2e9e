"""`metaround demo`: the whole idea, on a problem small enough to check by eye."""

import textwrap

import click

from metaround.cli._lottery import chosen, summary, table
from metaround.cli._output import number, print_table, say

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
    plans = [", ".join(chosen(lottery, row)) for row in range(len(lottery.weights))]
    print_table(["chance", "open depots"], zip(lottery.weights, plans, strict=True))
    say("")
    _explain("Every plan serves every town. This is how often each depot is open, beside x:")
    print_table(["depot", "x", "mean"], table(lottery)[1])
    say("")
    _explain(" ".join(summary(lottery)))
    _explain(f"The seed {seed!r} draws: {plans[lottery.draw_row(seed)]}.")
    say("Next, try your own file: metaround round FILE --out lottery.json")


def _explain(paragraph: str) -> None:
    say(*textwrap.wrap(paragraph, 80, break_on_hyphens=False), "")
