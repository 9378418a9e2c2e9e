"""`metaround draw`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from metaround.cli._lottery import chosen
from metaround.cli._output import Form, output_options, print_csv, print_json, say

if TYPE_CHECKING:
    from metaround.lottery import Lottery
    from metaround.lottery.spread import Listing


@click.command()
@click.argument("path", metavar="LOTTERY")
@click.option("--seed", metavar="TEXT", help="Any text, best chosen in public.")
@click.option("--number", type=int, help="Another independent draw from the seed.  [default: 0]")
@click.option("--tickets", type=int, metavar="M", help="List M equally likely tickets instead.")
@click.option("--schedule", type=int, metavar="DAYS", help="List a rota for DAYS days instead.")
@output_options
def command(
    path: str,
    seed: str | None,
    number: int | None,
    tickets: int | None,
    schedule: int | None,
    form: Form,
) -> None:
    """Draw a solution from a saved lottery.

    The same file and seed give the same draw on every machine.
    """
    if [seed, tickets, schedule].count(None) != 2:
        raise click.UsageError("Give one of --seed, --tickets and --schedule.")
    if number is not None and seed is None:
        raise click.UsageError("--number goes with --seed.")
    from metaround.lottery import Lottery

    lottery = Lottery.load(path)
    if seed is not None:
        _show_draw(lottery, seed, number or 0, form)
    elif tickets is not None:
        _show_listing(lottery.tickets(tickets), form)
    elif schedule is not None:
        _show_listing(lottery.schedule(schedule), form)


def _show_draw(lottery: Lottery, seed: str, number: int, form: Form) -> None:
    from metaround.lottery.display import entries

    row = lottery.draw_row(seed, number)
    weight, solution = float(lottery.weights[row]), chosen(lottery, row)
    if form == "json":
        facts = {"sha256": lottery.sha256, "seed": seed, "number": number, "row": row}
        print_json({**facts, "weight": weight, "solution": solution})
        return
    say(
        f"Lottery SHA-256: {lottery.sha256}",
        f'Seed "{seed}"{f", draw {number}," if number else ""} gives solution {row + 1} of '
        f"{len(lottery.weights)}, whose chance was {weight:.4g}:",
        err=form == "csv",
    )
    if form == "csv":
        print_csv(["name", "value"], solution.items())
    else:
        say(*(f"  {entry}" for entry in entries(lottery, row) or ["(nothing is chosen)"]))


def _show_listing(listing: Listing, form: Form) -> None:
    from metaround.lottery.display import entries

    lottery, rows, deviation = listing.lottery, listing.rows.tolist(), listing.deviation
    solutions = {row: chosen(lottery, row) for row in set(rows)}
    if form == "json":
        facts = {"sha256": lottery.sha256, "deviation": deviation, "rows": rows}
        print_json({**facts, "solutions": [solutions[row] for row in rows]})
        return
    say(
        f"Lottery SHA-256: {lottery.sha256}",
        f"Drawing one ticket changes no chance by more than {deviation:.3g}."
        if listing.unit == "ticket"
        else f"No running total is ever more than {deviation:.3g} ahead of its due, or behind.",
        err=form == "csv",
    )
    numbered = enumerate(rows, 1)
    if form == "csv":
        lines = (
            (k, *entry) for k, row in numbered for entry in solutions[row].items() or [("", 0)]
        )
        print_csv([listing.unit, "name", "value"], lines)
    else:
        words = {row: ", ".join(entries(lottery, row)) for row in solutions}
        say(*(f"{listing.unit} {k}: {words[row]}" for k, row in numbered))
