"""What a table says about each pair of a person and a place, in whichever form it came."""

from collections.abc import Sequence
from typing import NamedTuple

from metaround.arrays import Vector
from metaround.tables import Table
from metaround.tables.names import GAIN_WORDS, title_of
from metaround.text import quoted

COST_TITLES = ("cost", "price", "length", "distance", "rank", "loss", "time", "duration", "penalty")
EITHER_WAY = ("value", "weight")  # Titles of numbers, which do not say whether more is better.


class Offers(NamedTuple):
    """`amounts` has a row a person and a column a place, and NaN where a pair is forbidden."""

    people: list[str]
    places: list[str]
    amounts: Vector
    more_is_better: bool | None  # None if the table only says which pairs are allowed.
    names: Sequence[str] | str  # Where they were found, for `say_read`.
    numbers: Sequence[str] | str
    ranked: bool = False


def direction(table: Table, title: str, sense: str | None) -> bool:
    """Whether more is better under `title`: as the user says, or else as the title does."""
    if sense is not None:
        return sense == "max"
    if title_of(title) not in GAIN_WORDS + COST_TITLES:
        table.doubt(
            None,
            f"it is unclear whether more is better under {quoted(title)}. Give --sense max if so, "
            "or --sense min (sense= in Python); or add cost or gain as its title.",
        )
    return title_of(title) in GAIN_WORDS
