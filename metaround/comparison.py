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
    """One entry a method. A trace has the columns beta, oracle calls and seconds."""

    entries: tuple[Entry, ...]
    common_beta: float
    traces: dict[str, Vector]

    def to_frame(self) -> Any:
        import pandas as pd

        return pd.DataFrame(self.entries).set_index("method")

    def plot(self, ax: Any = None, *, against: str = "seconds") -> Any:
        """Draw beta against "seconds" or "oracle_calls"; take and return matplotlib axes."""
        from metaround.errors import require_choice
        from metaround.plots.comparison import race

        columns = {"oracle_calls": 1, "seconds": 2}
        require_choice(against, columns, "axis")
        lines = {name: (at[:, columns[against]], at[:, 0]) for name, at in self.traces.items()}
        return race(lines, self.common_beta, against.replace("_", " "), ax)

    def __repr__(self) -> str:
        return f"Comparison at beta {self.common_beta:.4f}\n{self.to_frame().to_string()}"

    def _repr_html_(self) -> str:
        return f"<p>Comparison at β {self.common_beta:.4f}</p>{self.to_frame().to_html()}"
