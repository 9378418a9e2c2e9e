"""The result of racing rounding methods on one point."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from metaround.arrays import Stopped, Vector


class Entry(NamedTuple):
    """One method's run to its own end, and its effort to the beta that all methods reached."""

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
    """One entry a method. A trace has the columns beta, oracle calls and seconds.

    Every beta is against x + `slack`.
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
        import pandas as pd

        frame = pd.DataFrame(self.entries).set_index("method")
        return frame.assign(slack=self.slack) if self.slack else frame

    def plot(self, ax: Any = None, *, against: str = "seconds") -> Any:
        """Draw beta against "seconds" or "oracle_calls"; take and return matplotlib axes."""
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
