"""`metaround draw`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from metaround.cli._output import Form, output_options, print_csv, print_json, say

if TYPE_CHECKING:
    from metaround.lottery import Lottery
    from metaround.lottery.listing import Listing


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
    from metaround.lottery import Lottery, listing

    lottery = Lottery.load(path)
    if seed is not None:
        _show_draw(lottery, seed, number or 0, form)
    elif tickets is not None:
        _show_listing(lottery, listing.tickets(lottery, tickets), form)
    elif schedule is not None:
        _show_listing(lottery, listing.schedule(lottery, schedule), form)


def _heading(lottery: Lottery) -> list[str]:
    from metaround.lottery.display import unfinished

    return [f"Lottery SHA-256: {lottery.sha256}", *filter(None, [unfinished(lottery)])]


def _facts(lottery: Lottery) -> dict[str, object]:
    from metaround.lottery.display import unfinished

    facts: dict[str, object] = {"sha256": lottery.sha256}
    if caveat := unfinished(lottery):
        facts |= {"warning": caveat, "stopped": lottery.stopped, "error": lottery.error}
    return facts | ({"slack": lottery.slack} if lottery.slack else {})


def _show_draw(lottery: Lottery, seed: str, number: int, form: Form) -> None:
    from metaround.lottery.display import chosen_labels, entries
    from metaround.lottery.draws import drawn_row, interval_ends

    row = drawn_row(interval_ends(lottery.weights), seed, number)
    weight, solution = float(lottery.weights[row]), chosen_labels(lottery, row)
    if form == "json":
        facts = {**_facts(lottery), "seed": seed, "number": number, "row": row}
        print_json({**facts, "weight": weight, "solution": solution})
        return
    say(
        *_heading(lottery),
        f'Seed "{seed}"{f", draw {number}," if number else ""} gives solution {row + 1} of '
        f"{len(lottery.weights)}, whose chance was {weight:.4g}:",
        err=form == "csv",
    )
    if form == "csv":
        print_csv(["name", "value"], solution.items())
    else:
        say(*(f"  {entry}" for entry in entries(lottery, row) or ["(nothing is chosen)"]))


def _show_listing(lottery: Lottery, listing: Listing, form: Form) -> None:
    from metaround.lottery.bounds import at_most
    from metaround.lottery.display import chosen_labels, entries

    rows, deviation = listing.rows.tolist(), listing.deviation
    solutions = {row: chosen_labels(lottery, row) for row in set(rows)}
    if form == "json":
        facts = {**_facts(lottery), "deviation": deviation, "rows": rows}
        print_json({**facts, "solutions": [solutions[row] for row in rows]})
        return
    most = at_most(deviation, 3)
    say(
        *_heading(lottery),
        f"Drawing one ticket changes no chance by more than {most}."
        if listing.unit == "ticket"
        else f"No running total is ever more than {most} ahead of its due, or behind.",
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
        for k, row in numbered:
            say(f"{listing.unit} {k}: {words[row]}")
