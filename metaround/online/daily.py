"""The learner that a user holds: an algorithm, with checks of input, dates and a file."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from metaround.arrays import Vector
from metaround.errors import MetaroundError
from metaround.online.dated_rows import split_row
from metaround.online.feedback import as_losses, read_feedback
from metaround.online.learner import Algorithm
from metaround.online.options import Option
from metaround.online.saving import StateFile, read_state, restored, write_state
from metaround.online.seen import Seen
from metaround.online.state import Saved, flattened
from metaround.problem import OracleLike, Problem
from metaround.text import FilePath


class Learner:
    """Chooses a solution each round, before it sees what that round costs.

    Make one with `metaround.learner`, or resume one with `Learner.load`. Each round, call
    `predict`, act on the decision c, and call `update` with the round's losses ℓ. The round costs
    c·ℓ. Where the problem maximises, read gain for loss and cost.

    Attributes
    ----------
    problem
        The problem whose solutions it chooses.
    name
        The name of its algorithm, such as "auto".
    seed
        The seed of its draws.
    feedback
        What `update` needs: every loss ("full"), those of the chosen coordinates
        ("semi-bandit"), or their total ("bandit").
    algorithm
        The `Algorithm` that makes the decisions.
    """

    def __init__(self, algorithm: Algorithm, options: dict[str, Option] | None = None) -> None:
        self.algorithm = algorithm
        self.problem, self.name = algorithm.problem, algorithm.name
        self.seed, self.feedback = algorithm.seed, algorithm.feedback
        self.options = options  # None unless the registry made the algorithm, and can again.
        self.seen = Seen()
        self.source: dict[str, Option] = {}  # How the commands reopen the problem.
        self.checksums: dict[str, str] = {}  # Of the files that it has loaded or saved, by path.

    def __repr__(self) -> str:
        return f"<Learner {self.name!r} after {self.rounds} rounds of {self.problem!r}>"

    def predict(self) -> Vector:
        """Return this round's solution, as a flat vector. It stays the same until `update`.

        If the oracle raises, or Ctrl-C interrupts it, the learner is as it was before the call.
        """
        before = self.algorithm.state()
        try:
            return self.algorithm.decision().copy()
        except BaseException:
            self.algorithm.restore(Saved(flattened(before)))
            raise

    def update(self, loss: Any, date: Any = None, round: Any = None) -> None:
        """End the round with its losses or gains. An update that raises changes nothing.

        Parameters
        ----------
        loss
            A number for each coordinate: an array, or a dict or Series by name. A dict or Series
            may also hold the "date" or the "round".
        date
            The round's date, as text or as an object of `datetime`, numpy or pandas.
        round
            The round's number.

        Raises
        ------
        MetaroundError
            If a loss is missing or is one that the learner cannot take, or if the date or the
            number was given before.
        """
        algorithm = self.algorithm
        if not isinstance(loss, np.ndarray):
            loss, date, round = split_row(loss, self.problem.coordinates, date, round)
        stamp, last_rows = self.seen.new_stamp(date, round), self.seen.last_rows
        before = algorithm.state()
        try:
            values = read_feedback(algorithm, loss)
            algorithm.cost += float(algorithm.decision() @ values)
            algorithm.end_round(as_losses(values, algorithm.sign))
            self.seen.add(stamp)
        except BaseException:
            algorithm.restore(Saved(flattened(before)))
            self.seen.forget(stamp, last_rows)
            raise

    @property
    def rounds(self) -> int:
        """The number of updates so far."""
        return self.algorithm.rounds

    @property
    def dates(self) -> list[str]:
        """The dates that `update` was given, in the order of their arrival."""
        return list(self.seen.dates)

    @property
    def cost(self) -> float:
        """What its decisions have cost, or gained, in all."""
        return self.algorithm.cost

    @property
    def expected_cost(self) -> float | None:
        """`cost` averaged over the learner's draws, or None if it does not know that."""
        return self.algorithm.expected_cost

    @property
    def oracle_calls(self) -> int:
        """The number of times that it has called the oracle."""
        return self.algorithm.oracle_calls

    @property
    def guarantee(self) -> str:
        """What is promised for this problem and oracle, given the oracle's answers so far."""
        return self.algorithm.guarantee().text

    @property
    def alpha(self) -> float | None:
        """The α of the guarantee's α-regret. None if there is none, or the oracle has broken it."""
        return self.algorithm.guarantee().alpha

    @property
    def beta(self) -> float | None:
        """The β of the worst lottery so far, or None if the learner has rounded no point."""
        return self.algorithm.guarantee().beta

    @property
    def point(self) -> Vector | None:
        """The fractional point that "metarounded" rounds this round. None for other learners."""
        return self.algorithm.fractional_point()

    def state(self) -> dict[str, NDArray[Any]]:
        """Return a copy of what the algorithm has learned, as arrays by name."""
        return flattened(self.algorithm.state())

    def restore(self, state: Mapping[str, NDArray[Any]]) -> None:
        """Take up the `state` of a learner that was made in the same way."""
        self.algorithm.restore(Saved(state))

    def save(self, path: FilePath, *, overwrite: bool | None = None) -> None:
        """Write the learner to a JSON file, atomically. `load` resumes exactly from there.

        Parameters
        ----------
        path
            The file. One that is not a learner's state is never replaced.
        overwrite
            False replaces no state, and True any. By default a state is replaced unless updates
            would be lost: it has changed since this learner loaded or saved it, it is another
            learner's and has more rounds, or it cannot be read.

        Raises
        ------
        MetaroundError
            If the file may not be replaced or cannot be written.
        """
        if self.options is None:
            raise MetaroundError(
                f"This {type(self.algorithm).__name__} cannot be saved, as `load` could not make "
                "it again: a state holds no code. Keep its `state()` yourself, and resume with "
                "`restore`."
            )
        file = StateFile.of(self.algorithm, self.options, self.seen, self.source)
        write_state(file, path, overwrite, self.checksums.get(os.path.realpath(path)))
        self.checksums[os.path.realpath(path)] = file.checksum

    @staticmethod
    def load(
        path: FilePath, problem: Problem, *, oracle: str | OracleLike | None = None
    ) -> "Learner":
        """Resume a saved learner.

        Parameters
        ----------
        path
            A file that `save` or the command `metaround start` wrote.
        problem
            The problem that the learner was made for.
        oracle
            The learner's oracle. Give it only if it was not one of the problem's own.

        Returns
        -------
        Learner
            It makes the decisions that the saved one would have made.

        Raises
        ------
        MetaroundError
            If the file is damaged, or was saved for another problem or oracle.
        """
        return resume(read_state(path), str(path), problem, oracle)


def resume(
    file: StateFile, path: str, problem: Problem, oracle: str | OracleLike | None = None
) -> Learner:
    """As `Learner.load`, for a caller that has read the file."""
    algorithm, seen = restored(file, path, problem, oracle)
    learner = Learner(algorithm, file.options)
    learner.seen, learner.source = seen, file.source
    learner.checksums[os.path.realpath(path)] = file.checksum
    return learner
