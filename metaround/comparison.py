"""The result of racing rounding methods on one point."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from metaround.arrays import Stopped, Vector


class Entry(NamedTuple):
    """One method's run to its own end, and its effort to the beta that all methods reached.

    Attributes
    ----------
    method
        The method's name.
    beta
        The β at which it ended.
    oracle_calls
        The calls that it made until then.
    seconds
        The time that it took, by the wall clock.
    solutions
        The number of solutions in its lottery.
    stopped
        Why it ended, as in `Lottery.stopped`.
    calls_to_common
        The calls of a second run, which stopped at the comparison's `common_beta`.
    seconds_to_common
        The time of that run. It is NaN if twice the time limit was not enough.
    """

    method: str
    beta: float
    oracle_calls: int
    seconds: float
    solutions: int
    stopped: Stopped
    calls_to_common: int
    seconds_to_common: float


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """What `compare` returns. Printed, it is a table with a row for each method.

    Attributes
    ----------
    entries
        An `Entry` for each method, in the order given.
    common_beta
        A β that every method reached: 1% short of the worst of their final ones.
    traces
        For each method's name, an array with a row for each report of its first run. The columns
        are the best β so far, the oracle calls and the seconds.
    slack
        Every β is against x plus this.
    """

    entries: tuple[Entry, ...]
    common_beta: float
    traces: dict[str, Vector]
    slack: float = 0.0

    @property
    def slack_note(self) -> str:
        """What follows a printed beta, if there is a slack."""
        return f" against x + slack {self.slack:g}" if self.slack else ""

    def to_frame(self) -> Any:
        """The entries as a table.

        Returns
        -------
        pandas.DataFrame
            A row for each method and a column for each field of `Entry`, and for a slack if any.
        """
        import pandas as pd

        frame = pd.DataFrame(self.entries).set_index("method")
        return frame.assign(slack=self.slack) if self.slack else frame

    def plot(self, ax: Any = None, *, against: str = "seconds") -> Any:
        """Draw each method's β against its effort.

        Parameters
        ----------
        ax
            The matplotlib axes to draw on. By default, those of a new figure.
        against
            "seconds" or "oracle_calls".

        Returns
        -------
        matplotlib.axes.Axes
            The axes that were drawn on.

        Raises
        ------
        MetaroundError
            If `against` is neither of those.
        """
        from metaround.errors import require_choice
        from metaround.plots.comparison import race

        columns = {"oracle_calls": 1, "seconds": 2}
        require_choice(against, columns, "axis")
        lines = {name: (at[:, columns[against]], at[:, 0]) for name, at in self.traces.items()}
        return race(lines, self.common_beta, against.replace("_", " "), f"β{self.slack_note}", ax)

    def __repr__(self) -> str:
        title = f"Comparison at beta {self.common_beta:.4f}{self.slack_note}"
        return f"{title}\n{self.to_frame().to_string()}"

    def _repr_html_(self) -> str:
        title = f"Comparison at β {self.common_beta:.4f}{self.slack_note}"
        return f"<p>{title}</p>{self.to_frame().to_html()}"
