"""What `verify` reports."""

from collections.abc import Iterable


class Checks(list[str]):
    """The checks that passed, as sentences. `not_checked` lists what was not established."""

    def __init__(self, passed: Iterable[str] = ()) -> None:
        super().__init__(passed)
        self.not_checked: list[str] = []

    def __repr__(self) -> str:
        return "\n".join(self.lines())

    def lines(self) -> list[str]:
        """A line for each check that passed, and then one for each that was not made."""
        passed = [f"Checked: {line}" for line in self]
        return passed + [f"Not checked: {line}" for line in self.not_checked]

    def out_of_time(self, claim: str) -> None:
        """List `claim` as not checked, for lack of time."""
        self.not_checked.append(f"{claim}. The time limit passed first.")
