"""A lottery in words, tables and pictures."""

from collections.abc import Sequence
from html import escape
from typing import Any

import numpy as np

from metaround.arrays import Vector
from metaround.errors import require_choice
from metaround.lottery.bounds import at_least, at_most
from metaround.lottery.facts import LotteryFacts
from metaround.lottery.gap import gap_claim, gap_note, is_best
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


def _mean_against_point(lottery: LotteryFacts) -> str:
    multiple = _multiple_of_point(lottery)
    if not lottery.tight:
        return f"mean {'<=' if lottery.mode == 'cover' else '>='} {multiple}"
    return f"mean = {multiple}{' up to the upper bounds' if lottery.off_beta.any() else ''}"


def one_line(lottery: LotteryFacts) -> str:
    if (fair := lottery.fairness) is not None:
        claim = f"{fair.rule}, {worst_off(lottery)} {_worst_bound(lottery)}"
        if left_out := len(fair.left_out):
            known = "listed as unreachable" if lottery.loaded else "unreachable"
            claim += f", {left_out:,} {known if fair.proven else 'not reached'}"
        claim += "" if fair.proven else ", unproven"
    elif lottery.mode == "exact":
        claim = "mean = x" if lottery.is_exact else f"mean within {at_most(lottery.error, 3)} of x"
    elif lottery.mode == "nearest":
        away = f"mean at distance {_distance(lottery)} from x{gap_note(lottery)}"
        claim = "mean = x" if lottery.is_exact else away
    else:
        claim = _mean_against_point(lottery) + gap_note(lottery)
    effort = f"{counted(lottery.oracle_calls, 'oracle call')}, {lottery.stopped}"
    effort += ", the file claims" if lottery.loaded else ""
    return f"<Lottery of {counted(len(lottery.weights), 'solution')}: {claim}; {effort}>"


def promises(lottery: LotteryFacts) -> list[str]:
    """What the lottery guarantees and what it does not, as plain sentences."""
    if lottery.fairness is not None:
        lines = _fair_promises(lottery)
    elif lottery.mode in ("cover", "pack"):
        lines = _beta_promises(lottery)
    elif lottery.is_exact:
        lines = ["beta = 1: on average, a draw uses each coordinate exactly as much as x does."]
    elif lottery.mode == "nearest":
        lines = [
            f"distance = {_distance(lottery)}: the average draw is that far from x, in Euclidean "
            f"distance. No coordinate is off by more than {_error(lottery)}."
        ]
    else:
        lines = [f"It is not exact: the average draw is up to {_error(lottery)} away from x."]
    if claim := gap_claim(lottery):
        lines.append(_claimed(lottery, claim))
    if lottery.slack:
        lines.append(f"The slack adds {lottery.slack:g} to every coordinate of x.")
    if lottery.moved:
        moved = f"the given x was moved by at most {at_most(lottery.moved, 3)} to be attainable."
        lines.append(_claimed(lottery, moved))
    if lottery.stopped != "converged" and not is_best(lottery):
        lines.append(_STOPPED[lottery.stopped])
    return lines


def _beta_promises(lottery: LotteryFacts) -> list[str]:
    beta, x = beta_bound(lottery), "x + slack" if lottery.slack else "x"
    packs = lottery.mode == "pack"
    way, worth, worse = ("at least", "gain", "less") if packs else ("at most", "cost", "more")
    lines = [
        f"beta = {beta}: on average, a draw uses each coordinate {way} {beta} times as much as "
        f"{x} does.",
        f"So under any non-negative {worth}s, its expected {worth} is {way} {beta} times that "
        f"of {x}. One draw may {worth} {worse}.",
    ]
    if lottery.tight and lottery.is_tight:
        lines.append(f"It is tight: {tightness(lottery)}.")
    return lines


def tightness(lottery: LotteryFacts) -> str:
    """What holds for a lottery that `is_tight`."""
    equal = f"the mean equals beta * {'(x + slack)' if lottery.slack else 'x'}"
    if not (capped := int(lottery.off_beta.sum())):
        return f"{equal} in every coordinate"
    return f"{equal}, except in {counted(capped, 'coordinate')} where every draw has the same value"


def _distance(lottery: LotteryFacts) -> str:
    return at_most(lottery.distance, 5)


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
    """What whoever draws must know, if an exact, nearest or fair lottery falls short."""
    seeks_best = lottery.fairness is not None or lottery.mode == "nearest"
    if seeks_best and lottery.stopped != "converged" and not is_best(lottery):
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
        beta = 1.0 if lottery.mode == "nearest" else lottery.beta  # No line but that of x itself.
        ax = plots.mean_against_point(
            point, mean, beta, ax, x_label=rounded_point(lottery), beta_label=bound
        )
        if lottery.mode == "nearest":
            ax.set_title(f"distance {_distance(lottery)}{gap_note(lottery)}")
        return ax
    counted, labels = np.flatnonzero(lottery.fairness.counted), lottery.fairness.people.labels
    names = [labels[i] for i in counted.tolist()]
    return plots.chances(lottery.flat_chances[counted], names, measure(lottery), ax)
