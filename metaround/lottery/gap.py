"""How far a lottery may be from the best one, in words. Every figure is rounded the safe way."""

from math import inf

from metaround.lottery.bounds import at_least, at_most
from metaround.lottery.facts import EXACT, LotteryFacts

_LEAST_SHOWN = 1e-6
"""A smaller gap is printed as this one, as its digits are a solver's noise."""


def objective_name(lottery: LotteryFacts) -> str:
    return "distance" if lottery.mode == "nearest" else "beta"


def gap(lottery: LotteryFacts) -> float:
    """How far beta, or the distance, is from the bound, as a part of it. Infinite without one."""
    if lottery.bound is None:
        return inf
    if lottery.objective == lottery.bound or (lottery.mode == "nearest" and lottery.is_exact):
        return 0.0
    return abs(lottery.objective - lottery.bound) / lottery.bound if lottery.bound else inf


def is_best(lottery: LotteryFacts) -> bool:
    return gap(lottery) <= EXACT


def nothing_better(lottery: LotteryFacts) -> str | None:
    """What the bound says of other lotteries, or None if it says nothing."""
    if lottery.bound is None or gap(lottery) == inf:
        return None
    name, packs = objective_name(lottery), lottery.mode == "pack"
    if is_best(lottery):
        return f"no lottery has a {'higher' if packs else 'lower'} {name}"
    limit = f"above {at_most(lottery.bound, 5)}" if packs else f"below {at_least(lottery.bound, 5)}"
    return f"no lottery has a {name} {limit}"


def gap_claim(lottery: LotteryFacts) -> str | None:
    """The bound and the gap, as a sentence that starts in lower case."""
    if (others := nothing_better(lottery)) is None:
        return None
    if is_best(lottery):
        return f"this lottery is proven best: {others}."
    return f"{others}, so this one is within {_percent(lottery)} of the best."


def gap_note(lottery: LotteryFacts) -> str:
    """The gap in a few words, to follow another claim."""
    if gap(lottery) == inf:
        return ""
    return ", proven best" if is_best(lottery) else f", within {_percent(lottery)} of the best"


def _percent(lottery: LotteryFacts) -> str:
    percent = float(at_most(100 * max(gap(lottery), _LEAST_SHOWN), 2))
    return f"{percent:,.10g}%"
