"""Certified lotteries over combinatorial solutions, and online learners built on them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

# Each name loads its module on first use, which keeps `import metaround` quick.
_HOMES = {
    "Assignment": "problems.assignment",
    "DominatingSet": "problems.graphs.covers",
    "Experts": "problems.experts",
    "InfeasibleError": "errors",
    "Knapsack": "problems.packing",
    "Learner": "online.learner",
    "LinearProgram": "problems.linear_program",
    "Lottery": "lottery",
    "Matching": "problems.graphs.matching",
    "MaxCut": "problems.max_cut",
    "MetaroundError": "errors",
    "MetricLabeling": "problems.metric_labeling",
    "Model": "problems.model",
    "NoExactLotteryError": "errors",
    "Oracle": "oracle",
    "OracleError": "errors",
    "Problem": "problem",
    "Quotas": "problems.quotas",
    "Relaxation": "relaxation",
    "SearchTree": "problems.search_tree",
    "SetCover": "problems.set_cover",
    "SetPacking": "problems.packing",
    "ShortestPath": "problems.shortest_path",
    "SpanningTree": "problems.spanning_tree",
    "VertexCover": "problems.graphs.covers",
    "backtest": "api.online",
    "check_learner": "checks.learner",
    "check_oracle": "checks.oracle",
    "compare": "api.compare",
    "fair": "api.fair",
    "learner": "api.online",
    "metaround": "api.rounding",
    "metaround_many": "api.batch",
    "read": "api.read",
}
__all__ = sorted(_HOMES)

if TYPE_CHECKING:
    from metaround.api.batch import metaround_many as metaround_many
    from metaround.api.compare import compare as compare
    from metaround.api.fair import fair as fair
    from metaround.api.online import backtest as backtest
    from metaround.api.online import learner as learner
    from metaround.api.read import read as read
    from metaround.api.rounding import metaround as metaround
    from metaround.checks.learner import check_learner as check_learner
    from metaround.checks.oracle import check_oracle as check_oracle
    from metaround.errors import InfeasibleError as InfeasibleError
    from metaround.errors import MetaroundError as MetaroundError
    from metaround.errors import NoExactLotteryError as NoExactLotteryError
    from metaround.errors import OracleError as OracleError
    from metaround.lottery import Lottery as Lottery
    from metaround.online.learner import Learner as Learner
    from metaround.oracle import Oracle as Oracle
    from metaround.problem import Problem as Problem
    from metaround.problems.assignment import Assignment as Assignment
    from metaround.problems.experts import Experts as Experts
    from metaround.problems.graphs.covers import DominatingSet as DominatingSet
    from metaround.problems.graphs.covers import VertexCover as VertexCover
    from metaround.problems.graphs.matching import Matching as Matching
    from metaround.problems.linear_program import LinearProgram as LinearProgram
    from metaround.problems.max_cut import MaxCut as MaxCut
    from metaround.problems.metric_labeling import MetricLabeling as MetricLabeling
    from metaround.problems.model import Model as Model
    from metaround.problems.packing import Knapsack as Knapsack
    from metaround.problems.packing import SetPacking as SetPacking
    from metaround.problems.quotas import Quotas as Quotas
    from metaround.problems.search_tree import SearchTree as SearchTree
    from metaround.problems.set_cover import SetCover as SetCover
    from metaround.problems.shortest_path import ShortestPath as ShortestPath
    from metaround.problems.spanning_tree import SpanningTree as SpanningTree
    from metaround.relaxation import Relaxation as Relaxation


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'metaround' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"metaround.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
