"""The results of backtests."""

from collections.abc import Iterator, Sequence
from html import escape
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.sparse import csr_array

from metaround.arrays import Indices, Vector
from metaround.backtests.accounts import Record
from metaround.backtests.hindsight import Hindsight
from metaround.errors import MetaroundError, require_choice, require_number
from metaround.lazy import cached_property
from metaround.online.plays import joined
from metaround.online.wording import rounded_towards
from metaround.problem import Problem
from metaround.text import counted, printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Backtest:
    """The result of one learner, with one seed, over the losses.

    Where the problem maximises, read gain for cost. The best fixed solution is looked for when it
    is first needed.

    Attributes
    ----------
    learner
        The learner's name or label.
    seed
        Its seed.
    rounds
        The number of rounds played.
    dates
        The date or label of each round, if the losses had them.
    costs
        Each round's cost.
    cost
        Their sum.
    expected_cost
        That sum averaged over the learner's draws, or None if the learner does not know it.
    switches
        How often the decision changed.
    guarantee
        The learner's promise, in words.
    alpha
        The α of that promise, or None if it has none.
    beta
        The β of its worst lottery, or None if it rounded no point.
    oracle
        The name of its oracle.
    oracle_calls
        How often it called the oracle.
    seconds
        The learner's own time, without the loading of compiled kernels.
    """

    def __init__(
        self,
        learner: str,
        record: Record,
        problem: Problem,
        hindsight: Hindsight,
        dates: Sequence[Any] | None,
    ) -> None:
        self.learner, self.seed, self.problem, self.dates = learner, record.seed, problem, dates
        self.costs, self.cost = record.costs, float(record.costs.sum())
        self.costs.flags.writeable = False
        self.rounds, self.oracle = len(record.costs), record.oracle
        self.switches, self.oracle_calls = record.switches, record.oracle_calls
        self.seconds, self.expected_cost = record.seconds, record.expected_cost
        self.guarantee, self.alpha, self.beta, _ = record.guarantee
        self._plays, self._hindsight = record.plays, hindsight

    @cached_property
    def decisions(self) -> csr_array:
        """The decisions, one row a round."""
        distinct, rows = self._joined_plays()
        return distinct[rows]

    def _joined_plays(self) -> tuple[csr_array, Indices]:
        """The decisions of all the blocks, and each round's row among them."""
        if self._plays is None:
            raise MetaroundError("The decisions were not kept. Use keep_decisions=True.")
        return joined(self._plays, self.problem.n)

    @property
    def best_solution(self) -> Vector:
        """The best fixed solution found in hindsight. No solution that was played is better."""
        return self._hindsight().solution.copy()

    @property
    def best_cost(self) -> float:
        """What `best_solution` would have cost over all the rounds."""
        return self._hindsight().cost

    @property
    def best_bound(self) -> float:
        """A bound that no fixed solution passes. The optimum is between it and `best_cost`."""
        return self._hindsight().bound

    @property
    def best_is_exact(self) -> bool:
        """Whether `best_solution` is proven to be optimal."""
        return self._hindsight().exact

    def regret(self, alpha: float = 1.0) -> float:
        """Return the α-regret: ``cost - alpha * best_cost``, or for gains its negative.

        Parameters
        ----------
        alpha
            The factor on the best fixed solution. Give the run's `alpha` to test its guarantee.
        """
        return self._regret(alpha, self.best_cost)

    def regret_bounds(self, alpha: float = 1.0) -> tuple[float, float]:
        """The least and the most that the regret against the true optimum can be."""
        return self.regret(alpha), self._regret(alpha, self.best_bound)

    def _regret(self, alpha: float, best: float) -> float:
        require_number(alpha, "alpha", 0)
        return self.problem.sign * (self.cost - alpha * best) + 0.0

    def to_frame(self) -> Any:
        """A DataFrame with a row for each round: its cost, the running total, and the decision."""
        import pandas as pd

        index = pd.RangeIndex(1, self.rounds + 1, name="round")
        columns: dict[str, Any] = {"cost": self.costs, "total": self.costs.cumsum()}
        if self._plays is not None:
            labels, (distinct, rows) = self.problem.coordinates.labels, self._joined_plays()
            entries = [
                labels[i] if value == 1 else f"{labels[i]}={value:.6g}"
                for i, value in zip(distinct.indices.tolist(), distinct.data.tolist(), strict=True)
            ]
            written = [", ".join(entries[a:b]) for a, b in pairwise(distinct.indptr.tolist())]
            columns["decision"] = [written[row] for row in rows.tolist()]
        return pd.DataFrame(columns, index if self.dates is None else self.dates)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the mean cost a round so far, beside that of the best fixed solution."""
        return Backtests([self]).plot(ax)

    def __repr__(self) -> str:
        return repr(Backtests([self]))

    def _repr_html_(self) -> str:
        return Backtests([self])._repr_html_()


class Backtests:
    """The results of several learners and seeds.

    Iterate over it for every `Backtest`. ``runs["auto"]`` lists one learner's, seed by seed.

    Attributes
    ----------
    learners
        The learners' names or labels, in the order given.
    """

    def __init__(self, runs: Sequence[Backtest]) -> None:
        self._runs = list(runs)
        self.learners = list(dict.fromkeys(run.learner for run in runs))

    def __len__(self) -> int:
        return len(self._runs)

    def __iter__(self) -> Iterator[Backtest]:
        return iter(self._runs)

    def __getitem__(self, learner: str) -> list[Backtest]:
        require_choice(learner, self.learners, "run of the learner")
        return [run for run in self._runs if run.learner == learner]

    def weakest(self, learner: str) -> Backtest:
        """A run whose `alpha` and `guarantee` hold for all the seeds of `learner`."""
        return min(self[learner], key=lambda run: run.alpha is not None)

    def summary(self, alpha: float | None = None) -> list[dict[str, Any]]:
        """Return each learner's means over its seeds, and the standard deviation of its cost.

        Parameters
        ----------
        alpha
            The α of the α-regret. By default it is that of each learner's guarantee.

        Returns
        -------
        list of dict
            A row for each learner. An entry that is not known is None.
        """
        rows = []
        for learner in self.learners:
            runs = self[learner]
            ratio = self.weakest(learner).alpha if alpha is None else alpha
            costs = [run.cost for run in runs]
            measures: dict[str, Any] = {
                "cost": costs,
                "cost_std": np.std(costs, ddof=1) if len(runs) > 1 else None,
                "best_cost": [run.best_cost for run in runs],
                "best_bound": [run.best_bound for run in runs],
                "regret": [run.regret() for run in runs],
                "alpha": ratio,
                "alpha_regret": None if ratio is None else [run.regret(ratio) for run in runs],
                "switches": [run.switches for run in runs],
                "oracle_calls": [run.oracle_calls for run in runs],
                "ms_per_round": [1000 * run.seconds / run.rounds for run in runs],
            }
            means = {k: None if v is None else float(np.mean(v)) for k, v in measures.items()}
            rows.append({"learner": learner, "seeds": len(runs), **means})
        return rows

    def to_frame(self, alpha: float | None = None) -> Any:
        """The summary as a DataFrame."""
        import pandas as pd

        return pd.DataFrame(self.summary(alpha)).set_index("learner").apply(pd.to_numeric)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw each learner's mean cost a round so far, with the range over its seeds."""
        from metaround.plots.backtest import plot_backtest

        costs = {name: np.array([run.costs for run in self[name]]) for name in self.learners}
        best = {run.best_cost / run.rounds for run in self}  # An adversary gives each its own.
        return plot_backtest(costs, best.pop() if len(best) == 1 else None, self._word, ax)

    @property
    def _word(self) -> str:
        return "cost" if self._runs[0].problem.sense == "min" else "gain"

    def describe_best(self) -> str:
        """The rounds and the best fixed solution, in a sentence that says if it is not exact."""
        first = self._runs[0]
        start = f"{counted(first.rounds, 'round')}. The best fixed solution in hindsight"
        if len({run.best_cost for run in self}) > 1:
            proven = all(run.best_is_exact for run in self)
            return f"{start} differs by run{'' if proven else ', and is not proven optimal'}."
        if first.best_is_exact:
            return f"{start} has {self._word} {first.best_cost:,.6g}."
        sign = first.problem.sign
        found = f"the {rounded_towards(first.best_cost, sign)} found, from which regret is measured"
        if not np.isfinite(first.best_bound):
            return f"{start} is not proven: its {self._word} is no worse than {found}."
        bound = rounded_towards(first.best_bound, -sign)
        return f"{start} is not proven: its {self._word} lies between {bound} and {found}."

    def cells(self, alpha: float | None = None) -> list[list[Any]]:
        """A header and a row for each learner, with the columns that people read."""
        titles = {
            **{"learner": "learner", "cost": self._word, "cost_std": "±", "regret": "regret"},
            **{"alpha": "α", "alpha_regret": "α-regret", "switches": "switches"},
            **{"oracle_calls": "oracle calls", "ms_per_round": "ms a round"},
        }
        rows = self.summary(alpha)
        keys = [key for key in titles if any(row[key] is not None for row in rows)]
        return [[titles[key] for key in keys], *([row[key] for key in keys] for row in rows)]

    def _texts(self) -> list[list[str]]:
        return [
            [f"{cell:,.6g}" if isinstance(cell, float) else printable(cell or "") for cell in row]
            for row in self.cells()
        ]

    def __repr__(self) -> str:
        rows = self._texts()
        first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
        lines = ("  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) for row in rows)
        return "\n".join([self.describe_best(), *lines])

    def _repr_html_(self) -> str:
        rows = (
            "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row)
            for k, row in enumerate(self._texts())
            for tag in ["td" if k else "th"]
        )
        body = "".join(f"<tr>{row}</tr>" for row in rows)
        return f"<p>{escape(self.describe_best())}</p><table>{body}</table>"
