"""A lottery in words, tables and pictures."""

from collections.abc import Sequence
from html import escape
from typing import Any

import numpy as np

from metaround.arrays import Vector
from metaround.errors import require_choice
from metaround.lottery.bounds import at_least, at_most
from metaround.lottery.facts import LotteryFacts
from metaround.text import counted, shortened

_STOPPED = {
    "converged": "",
    "target": "It stopped on reaching the target.",
    "time_limit": "It stopped at the time limit, so a better lottery may exist.",
    "interrupted": "It was interrupted, so a better lottery may exist.",
    "stalled": "Its numbers span too many digits to go on, so a better lottery may exist.",
}


def measure(lottery: LotteryFacts) -> str:
    """What a fair lottery shares out. It is a chance if everyone gets either 0 or 1."""
    fair, amounts = lottery.fairness, lottery.solutions
    assert fair is not None
    if fair.burden:
        return "burden"
    amounts = amounts if fair.shares is None else amounts @ fair.shares.T
    return "chance" if (amounts.data == 1).all() else "share"


def worst_off(lottery: LotteryFacts) -> str:
    what = measure(lottery)
    return f"{'highest' if what == 'burden' else 'lowest'} {what}"


def best_worst(lottery: LotteryFacts) -> str:
    """What follows "no" in the claim that the worst off could not do better."""
    way = "lower" if measure(lottery) == "burden" else "higher"
    return f"lottery has a {way} {worst_off(lottery)}"


def rounded_point(lottery: LotteryFacts) -> str:
    """The point to which beta refers."""
    return f"x + slack {lottery.slack:g}" if lottery.slack else "x"


def beta_bound(lottery: LotteryFacts) -> str:
    return (at_least if lottery.mode == "pack" else at_most)(lottery.beta, 5)


def _worst_bound(lottery: LotteryFacts) -> str:
    return (at_most if measure(lottery) == "burden" else at_least)(lottery.worst_chance)


def _multiple_of_point(lottery: LotteryFacts) -> str:
    point = f"({rounded_point(lottery)})" if lottery.slack else "x"
    return f"{beta_bound(lottery)} * {point}"


def one_line(lottery: LotteryFacts) -> str:
    if (fair := lottery.fairness) is not None:
        claim = f"{fair.rule}, {worst_off(lottery)} {_worst_bound(lottery)}"
        if left_out := len(fair.left_out):
            known = "listed as unreachable" if lottery.loaded else "unreachable"
            claim += f", {left_out:,} {known if fair.proven else 'not reached'}"
        claim += "" if fair.proven else ", unproven"
    elif lottery.mode == "exact":
        claim = "mean = x" if lottery.is_exact else f"mean within {at_most(lottery.error, 3)} of x"
    else:
        claim = f"mean {'<=' if lottery.mode == 'cover' else '>='} {_multiple_of_point(lottery)}"
    effort = f"{counted(lottery.oracle_calls, 'oracle call')}, {lottery.stopped}"
    effort += ", the file claims" if lottery.loaded else ""
    return f"<Lottery of {counted(len(lottery.weights), 'solution')}: {claim}; {effort}>"


def promises(lottery: LotteryFacts) -> list[str]:
    """What the lottery guarantees and what it does not, as plain sentences."""
    beta, x = beta_bound(lottery), "x + slack" if lottery.slack else "x"
    if lottery.fairness is not None:
        lines = _fair_promises(lottery)
    elif lottery.mode == "cover":
        lines = [
            f"beta = {beta}: on average, a draw uses each coordinate at most {beta} times as "
            f"much as {x} does.",
            f"So under any non-negative costs, its expected cost is at most {beta} times that "
            f"of {x}. One draw may cost more.",
        ]
    elif lottery.mode == "pack":
        lines = [
            f"beta = {beta}: on average, a draw uses each coordinate at least {beta} times as "
            f"much as {x} does.",
            f"So under any non-negative gains, its expected gain is at least {beta} times that "
            f"of {x}. One draw may gain less.",
        ]
    elif lottery.is_exact:
        lines = ["beta = 1: on average, a draw uses each coordinate exactly as much as x does."]
    else:
        lines = [f"It is not exact: the average draw is up to {_error(lottery)} away from x."]
    if lottery.slack:
        lines.append(f"The slack adds {lottery.slack:g} to every coordinate of x.")
    if lottery.moved:
        moved = f"the given x was moved by at most {at_most(lottery.moved, 3)} to be attainable."
        lines.append(_claimed(lottery, moved))
    return [*lines, *filter(None, [_STOPPED[lottery.stopped]])]


def _error(lottery: LotteryFacts) -> str:
    return at_most(lottery.error, 3)


def _claimed(lottery: LotteryFacts, claim: str) -> str:
    """A sentence for what only the run that made the lottery can have established."""
    return f"The file claims that {claim}" if lottery.loaded else claim[0].upper() + claim[1:]


def _fair_promises(lottery: LotteryFacts) -> list[str]:
    fair = lottery.fairness
    assert fair is not None
    worst, left_out = _worst_bound(lottery), fair.left_out.tolist()
    if fair.burden:
        bound = f"nobody's expected burden is above {worst}."
    else:
        what = "a chance" if measure(lottery) == "chance" else "an expected share"
        who = " reachable" if fair.proven else " reached"
        bound = f"everyone{who if left_out else ''} has {what} of at least {worst}."
    lines = [_claimed(lottery, bound)]
    if fair.proven:
        then = ", nor then does better for the next worst off, and so on"
        then = then if fair.rule == "leximin" else ""
        lines.append(_claimed(lottery, f"no {best_worst(lottery)}{then}."))
    else:
        found = f"it is the best {fair.rule} lottery found, but is not proven the best."
        lines.append(_claimed(lottery, found))
    if left_out:
        names = shortened([fair.people.labels[i] for i in left_out])
        verb = "can include" if fair.proven else "found includes"
        lines.append(_claimed(lottery, f"no solution {verb}: {names}."))
    lines.append("This is about each person alone, not about who is drawn together.")
    return lines


def unfinished(lottery: LotteryFacts) -> str | None:
    """What whoever draws must know, if an exact or a fair lottery is not what was asked for."""
    if lottery.fairness is not None and lottery.stopped != "converged":
        return f"This lottery is unfinished. {_STOPPED[lottery.stopped]}"
    if lottery.mode == "exact" and not lottery.is_exact:
        return (
            f"This lottery is unfinished and not exact: its mean is up to {_error(lottery)} from x."
        )
    return None


def entries(lottery: LotteryFacts, row: int) -> list[str]:
    """The labels that solution `row` chooses, with any amount other than 1."""
    return [
        label if amount == 1 else f"{label} ({amount:.9g})"
        for label, amount in chosen_labels(lottery, row).items()
    ]


def chosen_labels(lottery: LotteryFacts, row: int) -> dict[str, float]:
    """The entries of solution `row` that are not 0, by label."""
    solutions, labels = lottery.solutions, lottery.coordinates.labels
    span = slice(*solutions.indptr[row : row + 2])
    chosen = zip(solutions.indices[span].tolist(), solutions.data[span].tolist(), strict=True)
    return {labels[i]: amount for i, amount in chosen}


def html(lottery: LotteryFacts, shown: int = 10) -> str:
    heaviest = np.argsort(-lottery.weights, kind="stable")[:shown].tolist()
    rows = "".join(
        f"<tr><td>{lottery.weights[k]:.4g}</td>"
        f"<td style='text-align:left'>{escape(shortened(entries(lottery, k)))}</td></tr>"
        for k in heaviest
    )
    left = len(lottery.weights) - shown
    return (
        f"<div><strong>Lottery of {counted(len(lottery.weights), 'solution')}</strong>"
        f"<p>{escape(' '.join(promises(lottery)))}</p>"
        f"<table><tr><th>weight</th><th style='text-align:left'>chosen</th></tr>{rows}</table>"
        f"{f'<p>and {left:,} more</p>' if left > 0 else ''}</div>"
    )


def frame(lottery: LotteryFacts, rows: Sequence[int], weights: Vector | None, unit: str) -> Any:
    """`chosen` holds lists of names if all entries are 0 or 1, and otherwise dicts."""
    import pandas as pd

    plain = (lottery.solutions.data == 1).all()
    chosen = {k: list(lottery.chosen(k)) if plain else lottery.chosen(k) for k in set(rows)}
    columns = {} if weights is None else {"weight": weights}
    index = pd.RangeIndex(1, len(rows) + 1, name=unit)
    return pd.DataFrame({**columns, "chosen": [chosen[k] for k in rows]}, index=index)


def plot(lottery: LotteryFacts, ax: Any, kind: str | None) -> Any:
    from metaround.plots import lottery as plots

    kinds = ["mean", "weights"] if lottery.fairness is None else ["chances", "mean", "weights"]
    require_choice(kind := kind or kinds[0], kinds, "kind of plot")
    if kind == "weights":
        return plots.weights(lottery.weights, ax)
    if kind == "mean" or lottery.fairness is None:
        bound = f"mean = {_multiple_of_point(lottery)}"
        point, mean = lottery.point, lottery.flat_mean
        return plots.mean_against_point(
            point, mean, lottery.beta, ax, x_label=rounded_point(lottery), beta_label=bound
        )
    counted, labels = np.flatnonzero(lottery.fairness.counted), lottery.fairness.people.labels
    names = [labels[i] for i in counted.tolist()]
    return plots.chances(lottery.flat_chances[counted], names, measure(lottery), ax)
