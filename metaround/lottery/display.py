"""A lottery in words, tables and pictures."""

from collections.abc import Sequence
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np

from metaround.arrays import Vector
from metaround.coordinates import label_of
from metaround.errors import require_choice
from metaround.text import shortened

if TYPE_CHECKING:
    from metaround.lottery import Lottery

_STOPPED = {
    "converged": "",
    "target": "It stopped on reaching the target.",
    "time_limit": "It stopped at the time limit, so a better lottery may exist.",
    "interrupted": "It was interrupted, so a better lottery may exist.",
    "stalled": "Its numbers span too many digits to go on, so a better lottery may exist.",
}


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def measure(lottery: "Lottery") -> str:
    """What a fair lottery shares out. It is a chance if everyone gets either 0 or 1."""
    fair, amounts = lottery.fairness, lottery.solutions
    assert fair is not None
    if fair.burden:
        return "burden"
    amounts = amounts if fair.shares is None else amounts @ fair.shares.T
    return "chance" if (amounts.data == 1).all() else "share"


def worst_off(lottery: "Lottery") -> str:
    what = measure(lottery)
    return f"{'highest' if what == 'burden' else 'lowest'} {what}"


def one_line(lottery: "Lottery") -> str:
    if (fair := lottery.fairness) is not None:
        claim = f"{fair.rule}, {worst_off(lottery)} {lottery.worst_chance:.4g}"
        claim += f", {len(fair.unreachable):,} unreachable" if len(fair.unreachable) else ""
    elif lottery.mode == "exact":
        claim = "mean = x" if lottery.is_exact else f"mean within {lottery.error:.3g} of x"
    else:
        claim = f"mean {'<=' if lottery.mode == 'cover' else '>='} {lottery.beta:.5g} * x"
    effort = f"{count(lottery.oracle_calls, 'oracle call')}, {lottery.stopped}"
    return f"<Lottery of {count(len(lottery.weights), 'solution')}: {claim}; {effort}>"


def promises(lottery: "Lottery") -> list[str]:
    """What the lottery guarantees and what it does not, as plain sentences."""
    beta = f"{lottery.beta:.5g}"
    if lottery.fairness is not None:
        lines = _fair_promises(lottery)
    elif lottery.mode == "cover":
        lines = [
            f"beta = {beta}: on average, a draw uses each coordinate at most {beta} times as "
            "much as x does.",
            f"So under any non-negative costs, its expected cost is at most {beta} times that "
            "of x. One draw may cost more.",
        ]
    elif lottery.mode == "pack":
        lines = [
            f"beta = {beta}: on average, a draw uses each coordinate at least {beta} times as "
            "much as x does.",
            f"So under any non-negative gains, its expected gain is at least {beta} times that "
            "of x. One draw may gain less.",
        ]
    elif lottery.is_exact:
        lines = ["beta = 1: on average, a draw uses each coordinate exactly as much as x does."]
    else:
        lines = [f"It is not exact: the average draw is up to {lottery.error:.3g} away from x."]
    if lottery.slack:
        lines.append(f"Here x includes a slack of {lottery.slack:g} on every coordinate.")
    if lottery.moved:
        lines.append(f"The given x was moved by at most {lottery.moved:.3g} to be attainable.")
    return [*lines, *filter(None, [_STOPPED[lottery.stopped]])]


def _fair_promises(lottery: "Lottery") -> list[str]:
    fair = lottery.fairness
    assert fair is not None
    worst, left_out = f"{lottery.worst_chance:.4g}", len(fair.unreachable)
    if fair.burden:
        lines = [f"Nobody's expected burden is above {worst}."]
        best = "No lottery has a lower highest burden"
    else:
        what = "a chance" if measure(lottery) == "chance" else "an expected share"
        lines = [f"Everyone{' reachable' if left_out else ''} has {what} of at least {worst}."]
        best = f"No lottery has a higher {worst_off(lottery)}"
    if fair.proven:
        then = ", nor then does better for the next worst off, and so on"
        lines.append(f"{best}{then if fair.rule == 'leximin' else ''}.")
    else:
        lines.append(f"It is the best {fair.rule} lottery found, but is not proven the best.")
    if left_out:
        names = shortened([fair.people.labels[i] for i in fair.unreachable.tolist()])
        lines.append(f"No solution {'can include' if fair.proven else 'found includes'}: {names}.")
    lines.append("This is about each person alone, not about who is drawn together.")
    return lines


def entries(lottery: "Lottery", row: int) -> list[str]:
    """The names that solution `row` chooses, with any amount other than 1."""
    return [
        label_of(name) if amount == 1 else f"{label_of(name)} ({amount:.9g})"
        for name, amount in lottery.chosen(row).items()
    ]


def html(lottery: "Lottery", shown: int = 10) -> str:
    heaviest = np.argsort(-lottery.weights, kind="stable")[:shown].tolist()
    rows = "".join(
        f"<tr><td>{lottery.weights[k]:.4g}</td>"
        f"<td style='text-align:left'>{escape(shortened(entries(lottery, k)))}</td></tr>"
        for k in heaviest
    )
    left = len(lottery.weights) - shown
    return (
        f"<div><strong>Lottery of {count(len(lottery.weights), 'solution')}</strong>"
        f"<p>{escape(' '.join(promises(lottery)))}</p>"
        f"<table><tr><th>weight</th><th style='text-align:left'>chosen</th></tr>{rows}</table>"
        f"{f'<p>and {left:,} more</p>' if left > 0 else ''}</div>"
    )


def frame(lottery: "Lottery", rows: Sequence[int], weights: Vector | None, unit: str) -> Any:
    """`chosen` holds lists of names if all entries are 0 or 1, and otherwise dicts."""
    import pandas as pd

    plain = (lottery.solutions.data == 1).all()
    chosen = {k: list(lottery.chosen(k)) if plain else lottery.chosen(k) for k in set(rows)}
    columns = {} if weights is None else {"weight": weights}
    index = pd.RangeIndex(1, len(rows) + 1, name=unit)
    return pd.DataFrame({**columns, "chosen": [chosen[k] for k in rows]}, index=index)


def plot(lottery: "Lottery", ax: Any, kind: str | None) -> Any:
    from metaround.plots import lottery as plots

    kinds = ["mean", "weights"] if lottery.fairness is None else ["chances", "mean", "weights"]
    require_choice(kind := kind or kinds[0], kinds, "kind of plot")
    if kind == "weights":
        return plots.weights(lottery.weights, ax)
    if kind == "mean" or lottery.fairness is None:
        return plots.mean_against_point(lottery.point, lottery.flat_mean, lottery.beta, ax)
    return plots.chances(lottery.flat_chances, lottery.fairness.people.labels, measure(lottery), ax)
