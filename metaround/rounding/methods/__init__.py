"""The rounding methods, by name."""

from metaround.rounding.methods.auto import choose
from metaround.rounding.methods.boosting import erlp, softboost
from metaround.rounding.methods.lp import generate_columns
from metaround.rounding.search import Method

METHODS: dict[str, Method] = {
    "auto": choose,
    "lp": generate_columns,
    "erlp": erlp,
    "softboost": softboost,
}
