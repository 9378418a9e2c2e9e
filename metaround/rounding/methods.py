"""The rounding methods, by name."""

from metaround.rounding.boosting import erlp, softboost
from metaround.rounding.engine import choose
from metaround.rounding.master import generate_columns
from metaround.rounding.search import Method

METHODS: dict[str, Method] = {
    "auto": choose,
    "lp": generate_columns,
    "erlp": erlp,
    "softboost": softboost,
}
