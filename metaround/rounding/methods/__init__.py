"""The rounding methods, by name. A new one is a file beside these and a row here."""

from metaround.rounding.methods import auto, erlp, lp, softboost
from metaround.rounding.search import Method

METHODS: dict[str, Method] = {
    "auto": auto.auto,
    "lp": lp.lp,
    "erlp": erlp.erlp,
    "softboost": softboost.softboost,
}
