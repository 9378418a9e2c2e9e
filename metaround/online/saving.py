"""A learner's state as a file."""

import hashlib
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from metaround import storage
from metaround.errors import MetaroundError
from metaround.online.fingerprint import Fingerprint, fingerprint, resumed_on
from metaround.online.learner import Algorithm
from metaround.online.options import Option
from metaround.online.registry import create, require_problem
from metaround.online.seen import Seen
from metaround.online.state import Saved, flattened
from metaround.problem import OracleLike, Problem
from metaround.text import FilePath, quoted

_FORMAT = "metaround-learner"


class Array(msgspec.Struct, forbid_unknown_fields=True):
    """An array's bytes, in base 64, which keeps every bit and is short."""

    type: Annotated[str, msgspec.Meta(pattern=r"^[<|][biuf][1248]$")]  # Never objects.
    shape: list[int]
    data: bytes

    @classmethod
    def of(cls, value: NDArray[Any]) -> "Array":
        little = value.astype(value.dtype.newbyteorder("<"))
        return cls(little.dtype.str, list(value.shape), little.tobytes())

    def unpacked(self) -> NDArray[Any]:
        return np.frombuffer(self.data, self.type).reshape(self.shape)


class StateFile(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    """Version 1 has no `numbers` and no `last_rows`, and keeps dates with a zone in UTC."""

    format: str = _FORMAT
    version: int = 2
    learner: str
    options: dict[str, Option]
    seed: int
    rounds: int
    oracle: str
    oracle_is_own: bool  # Whether the problem has it.
    problem: Fingerprint
    source: dict[str, Option]
    dates: list[str]
    numbers: list[int] | msgspec.UnsetType = msgspec.UNSET
    last_rows: str | msgspec.UnsetType = msgspec.UNSET
    arrays: dict[str, Array]
    checksum: str = ""

    @classmethod
    def of(
        cls, algorithm: Algorithm, options: dict[str, Option], seen: Seen, source: dict[str, Option]
    ) -> "StateFile":
        problem, oracle = algorithm.problem, algorithm.oracle.declared
        namesake = problem.oracle(oracle.name) if oracle.name in problem.oracles else None
        file = cls(
            learner=algorithm.name,
            options=options,
            seed=algorithm.seed,
            rounds=algorithm.rounds,
            oracle=oracle.name,
            oracle_is_own=namesake is not None and namesake.function is oracle.function,
            problem=fingerprint(problem),
            source=source,
            dates=list(seen.dates),
            numbers=list(seen.numbers),
            last_rows=seen.last_rows,
            arrays={key: Array.of(value) for key, value in flattened(algorithm.state()).items()},
        )
        file.checksum = file.expected_checksum()
        return file

    def expected_checksum(self) -> str:
        content = msgspec.json.encode(msgspec.structs.replace(self, checksum=""), order="sorted")
        return hashlib.sha256(content).hexdigest()


def write_state(file: StateFile, path: FilePath, overwrite: bool | None, known: str | None) -> None:
    """`known` is the checksum that `path` had when this learner last loaded or saved it."""
    if overwrite is False or not Path(path).is_file():
        storage.save(path, file, overwrite=bool(overwrite))
    else:
        storage.require_replaceable(path, _FORMAT)  # Before a lock file is put beside it.
        with storage.locked(path):
            if not overwrite and storage.has_content(path):
                _require_nothing_lost(file, path, known)
            storage.save(path, file, overwrite=True)


def _require_nothing_lost(file: StateFile, path: FilePath, known: str | None) -> None:
    try:
        present = read_state(path)
    except MetaroundError as error:
        raise MetaroundError(
            f"{error} Saving would lose what it holds. Choose another name, or pass overwrite=True."
        ) from error
    if known not in (None, present.checksum):
        raise MetaroundError(
            f"{path} has changed since this learner loaded or saved it, and saving would lose "
            "that. Load it again and repeat the update, or pass overwrite=True."
        )
    if known is None and present.rounds > file.rounds:
        raise MetaroundError(
            f"{path} holds another learner, with more rounds than this one: {present.rounds:,}. "
            "Load it to go on, choose another name, or pass overwrite=True."
        )


def read_state(path: FilePath) -> StateFile:
    file = storage.load(path, StateFile, "learner state")
    if file.checksum != file.expected_checksum():
        raise MetaroundError(f"{path} is a damaged learner state file: its checksum is wrong.")
    return file


def restored(
    file: StateFile, path: str, problem: Problem, oracle: str | OracleLike | None
) -> tuple[Algorithm, Seen]:
    """The algorithm as it stood when `file` was saved, and the rounds that it had seen."""
    require_problem(problem)
    return resumed_on(
        problem, file.problem, path, lambda read: _restored_on(file, path, read, oracle)
    )


def _restored_on(
    file: StateFile, path: str, problem: Problem, oracle: str | OracleLike | None
) -> tuple[Algorithm, Seen]:
    if oracle is None and not file.oracle_is_own:
        raise MetaroundError(f"{path} was saved with an oracle of your own. Pass it as oracle=.")
    bound = problem.oracle(file.oracle if oracle is None else oracle)
    if bound.name != file.oracle:
        raise MetaroundError(
            f"{path} was saved with the oracle {quoted(file.oracle)}, not {quoted(bound.name)}."
        )
    algorithm, _ = create(file.learner, problem, bound, file.seed, file.options)
    try:
        seen = Seen(file.dates, file.numbers or (), file.last_rows or "")
        saved = Saved({key: array.unpacked() for key, array in file.arrays.items()})
        for key, values in saved.arrays.items():
            saved.require(bool(np.isfinite(values).all()), key)
        algorithm.restore(saved)
        if unknown := file.arrays.keys() - flattened(algorithm.state()).keys():
            raise ValueError(f"the learner has no array {quoted(min(unknown))}")
    except (KeyError, TypeError, ValueError, OverflowError) as error:
        fault = f"the array {error} is missing" if isinstance(error, KeyError) else error
        raise MetaroundError(f"{path} is a damaged learner state file: {fault}.") from error
    return algorithm, seen
