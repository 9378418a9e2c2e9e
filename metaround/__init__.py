"""Certified lotteries over combinatorial solutions, and online learners built on them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

# Each name loads its module on first use, which keeps `import metaround` quick.
_HOMES = {
    "Experts": "problems.experts",
    "InfeasibleError": "errors",
    "Learner": "online.learner",
    "Lottery": "lottery",
    "MetaroundError": "errors",
    "Oracle": "oracle",
    "OracleError": "errors",
    "Problem": "problem",
    "Relaxation": "relaxation",
    "SetCover": "problems.set_cover",
    "backtest": "api.online",
    "learner": "api.online",
    "metaround": "api.rounding",
    "read": "api.read",
}
__all__ = sorted(_HOMES)

if TYPE_CHECKING:
    from metaround.api.online import backtest as backtest
    from metaround.api.online import learner as learner
    from metaround.api.read import read as read
    from metaround.api.rounding import metaround as metaround
    from metaround.errors import InfeasibleError as InfeasibleError
    from metaround.errors import MetaroundError as MetaroundError
    from metaround.errors import OracleError as OracleError
    from metaround.lottery import Lottery as Lottery
    from metaround.online.learner import Learner as Learner
    from metaround.oracle import Oracle as Oracle
    from metaround.problem import Problem as Problem
    from metaround.problems.experts import Experts as Experts
    from metaround.problems.set_cover import SetCover as SetCover
    from metaround.relaxation import Relaxation as Relaxation


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'metaround' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"metaround.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
