"""The rounding methods, by name."""

from metaround.rounding.master import generate_columns
from metaround.rounding.search import Method

METHODS: dict[str, Method] = {"auto": generate_columns, "lp": generate_columns}
