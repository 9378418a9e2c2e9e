"""The saved lottery. A version that was published must stay readable as it is.

Version 2 added the fields `bound` and `tight`, and the mode "nearest".
"""

from collections.abc import Hashable, Sequence
from hashlib import sha256
from itertools import chain, pairwise, product
from math import fsum, isclose, isfinite, prod
from numbers import Integral
from typing import Annotated, Any, Literal, TypeVar

import msgspec
import numpy as np
from msgspec import UNSET, UnsetType
from scipy.sparse import csr_array

from metaround import storage
from metaround.arrays import Mode, Stopped
from metaround.coordinates import Coordinates, Form, label_of
from metaround.errors import MetaroundError
from metaround.limits import MAX_COORDINATES, MAX_FILE_BYTES, require_at_most
from metaround.lottery.facts import LotteryFacts
from metaround.lottery.fairness import Fairness, Rule
from metaround.lottery.gap import objective_name
from metaround.text import FilePath, read_bytes

_Lottery = TypeVar("_Lottery", bound=LotteryFacts)
_Index = Annotated[int, msgspec.Meta(ge=0, le=MAX_COORDINATES)]
_Number = Annotated[float, msgspec.Meta(ge=-1e100, le=1e100)]  # So that no product overflows.
_Size = Annotated[float, msgspec.Meta(ge=0)]
_Word = str | int
_Name = _Word | tuple[_Word, ...]
_Container = Literal["array", "flat", "dict", "series", "frame"]


class _Sparse(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    """A vector's non-zero entries. Without `value`, they are all 1."""

    index: list[_Index]
    value: list[_Number] | None = None


class _Names(msgspec.Struct, forbid_unknown_fields=True):
    shape: Annotated[list[_Index], msgspec.Meta(min_length=1, max_length=32)]
    names: list[_Name] | None
    unordered: bool


class _Fair(msgspec.Struct, forbid_unknown_fields=True):
    rule: Rule
    burden: bool
    proven: bool
    people: _Names | None  # None, like `shares`, where the people are the coordinates.
    shares: list[_Sparse] | None
    unreachable: list[_Index]


class _File(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    format: str = "metaround-lottery"
    version: int = 2
    mode: Mode
    beta: float | None  # None for infinity.
    bound: _Size | UnsetType | None = UNSET
    tight: bool | UnsetType = UNSET
    stopped: Stopped
    oracle_calls: Annotated[int, msgspec.Meta(ge=0, le=2**62)]
    worst_ratio: float | None
    slack: _Size
    moved: _Size
    container: _Container
    coordinates: _Names
    x: _Sparse
    fairness: _Fair | None
    weights: list[Annotated[float, msgspec.Meta(ge=0, le=2)]]
    solutions: list[_Sparse]


def save(lottery: LotteryFacts, path: FilePath) -> str:
    return sha256(storage.save(path, _to_file(lottery))).hexdigest()


def digest_of(lottery: LotteryFacts) -> str:
    return sha256(storage.encode(_to_file(lottery))).hexdigest()


def load(kind: type[_Lottery], path: FilePath) -> tuple[_Lottery, str]:
    """The lottery, and the SHA-256 of its file."""
    data = read_bytes(path)  # Only once, so that the hash is that of what was checked.
    saved = storage.decode(data, path, _File, "lottery")
    try:
        lottery = _from_file(kind, saved)
        _require_claims(lottery, saved)
    except MetaroundError as error:
        raise MetaroundError(f"{path} is a damaged lottery file. {error}") from None
    return lottery, sha256(data).hexdigest()


def _to_file(lottery: LotteryFacts) -> _File:
    coordinates, form, fair = lottery.coordinates, lottery.form, lottery.fairness
    # An index and its comma take at most this many bytes. A larger file could not be loaded.
    width = len(str(coordinates.n)) + 1
    require_at_most(lottery.solutions.nnz * width, MAX_FILE_BYTES, "Bytes of solutions to save")
    flat = form.kind == "array" and form.shape != coordinates.shape
    return _File(
        mode=lottery.mode,
        beta=_finite(lottery.beta),
        bound=lottery.bound,
        tight=bool(lottery.tight),
        stopped=lottery.stopped,
        oracle_calls=int(lottery.oracle_calls),
        worst_ratio=_finite(lottery.worst_ratio),
        slack=float(lottery.slack),
        moved=float(lottery.moved),
        container="flat" if flat else form.kind,
        coordinates=_to_names(coordinates),
        x=_to_rows(csr_array(lottery.point[np.newaxis]))[0],
        fairness=None if fair is None else _to_fair(fair),
        weights=lottery.weights.tolist(),
        solutions=_to_rows(lottery.solutions),
    )


def _to_fair(fair: Fairness) -> _Fair:
    return _Fair(
        fair.rule,
        bool(fair.burden),
        bool(fair.proven),
        None if fair.shares is None else _to_names(fair.people),
        None if fair.shares is None else _to_rows(fair.shares),
        fair.unreachable.tolist(),
    )


def _finite(number: float | None) -> float | None:
    return float(number) if number is not None and isfinite(number) else None


def _to_rows(matrix: csr_array) -> list[_Sparse]:
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    index = matrix.indices.tolist()
    value = None if (matrix.data == 1).all() else matrix.data.astype(np.float64).tolist()
    spans = pairwise(matrix.indptr.tolist())
    return [_Sparse(index[start:end], value and value[start:end]) for start, end in spans]


def _to_names(coordinates: Coordinates) -> _Names:
    """Text, whole numbers and tuples of them are kept. Any other name becomes its label."""

    def word(name: Hashable) -> _Word:
        if type(name) is str:
            return name
        whole = isinstance(name, Integral) and not isinstance(name, bool)
        return int(str(name)) if whole and len(str(name)) < 19 else label_of(name)

    names: list[_Name] | None = None
    if coordinates.named:
        names = [
            tuple(map(word, name)) if isinstance(name, tuple) else word(name)
            for name in coordinates.names
        ]
        if len(set(names)) < len(names):
            names = list(coordinates.labels)
    return _Names(list(map(int, coordinates.shape)), names, coordinates.unordered)


def _bound_and_tight(saved: _File) -> tuple[float | None, bool]:
    """The fields that version 2 added. A lottery of version 1 has no bound, and is not tight."""
    if saved.version == 1:
        if saved.bound is not UNSET or saved.tight is not UNSET or saved.mode == "nearest":
            raise MetaroundError("Its version is 1, which has no bound, tight or mode 'nearest'.")
        return None, False
    if saved.bound is UNSET or saved.tight is UNSET:
        raise MetaroundError("It lacks the field `bound` or `tight`.")
    return saved.bound, saved.tight


def _from_file(kind: type[_Lottery], saved: _File) -> _Lottery:
    bound, tight = _bound_and_tight(saved)
    coordinates = _from_names(saved.coordinates)
    point = _from_rows([saved.x], coordinates.n, "x").toarray()[0]
    solutions = _from_rows(saved.solutions, coordinates.n, "Solution {}")
    if len(saved.weights) != len(saved.solutions):
        raise MetaroundError(
            f"It has {len(saved.weights)} weights for {len(saved.solutions)} solutions."
        )
    if abs((total := fsum(saved.weights)) - 1) > 1e-9:
        raise MetaroundError(f"Its weights add up to {total:.12g}, not to 1.")
    if saved.mode in ("cover", "pack") and min(point.min(), solutions.data.min(initial=0.0)) < 0:
        raise MetaroundError(f"It has negative entries, which mode {saved.mode!r} does not allow.")
    return kind(
        point,
        solutions,
        np.array(saved.weights, dtype=np.float64),
        coordinates=coordinates,
        form=_form(saved.container, coordinates),
        mode=saved.mode,
        bound=bound,
        tight=tight,
        oracle_calls=saved.oracle_calls,
        stopped=saved.stopped,
        worst_ratio=saved.worst_ratio,
        slack=saved.slack,
        moved=saved.moved,
        fairness=None if saved.fairness is None else _from_fair(saved.fairness, coordinates),
        loaded=True,
    )


def _from_names(saved: _Names) -> Coordinates:
    require_at_most(prod(saved.shape), MAX_COORDINATES, "Coordinates")
    if saved.unordered and any(isinstance(n, tuple) and len(n) < 2 for n in saved.names or ()):
        raise MetaroundError("It calls its names unordered pairs, but one is not a pair.")
    return Coordinates(tuple(saved.shape), saved.names, unordered=saved.unordered)


def _from_rows(rows: Sequence[_Sparse], n: int, what: str) -> csr_array:
    """`what` names a row in messages, with a place for its number."""
    starts = np.cumsum([0, *(len(row.index) for row in rows)])
    index = np.fromiter(chain.from_iterable(row.index for row in rows), np.int32, starts[-1])
    value = np.ones(len(index))
    for k, row in enumerate(rows):
        if row.value is not None:
            if len(row.value) != len(row.index):
                raise MetaroundError(f"{what.format(k + 1)} has not one value for each index.")
            value[starts[k] : starts[k + 1]] = row.value
    in_order = np.append(True, np.diff(index) > 0)[: len(index)]
    in_order[starts[starts < len(index)]] = True
    if not (sound := in_order & (index < n)).all():
        number = np.searchsorted(starts, sound.argmin(), side="right")
        raise MetaroundError(f"{what.format(number)} must have rising indices below {n}.")
    matrix = csr_array((value, index, starts.astype(np.int32)), shape=(len(rows), n))
    matrix.eliminate_zeros()
    return matrix


def _from_fair(saved: _Fair, coordinates: Coordinates) -> Fairness:
    people = coordinates if saved.people is None else _from_names(saved.people)
    if (saved.people is None) != (saved.shares is None) or (
        saved.shares is not None and len(saved.shares) != people.n
    ):
        raise MetaroundError("It has not one row of shares for each person.")
    shares = None if saved.shares is None else _from_rows(saved.shares, coordinates.n, "Share {}")
    unreachable = _from_rows([_Sparse(saved.unreachable)], people.n, "The unreachable").indices
    return Fairness(
        saved.rule, saved.burden, people, shares, unreachable.astype(np.int64), saved.proven
    )


def _form(container: _Container, coordinates: Coordinates) -> Form:
    if container == "array" or container == "flat":
        return Form("array", coordinates.shape if container == "array" else (coordinates.n,))
    if not coordinates.named and container != "dict" and len(coordinates.shape) == 2:
        return Form("frame", coordinates.shape, tuple(range(side) for side in coordinates.shape))
    names: Any = coordinates.names
    if container == "frame" and all(isinstance(name, tuple) and len(name) == 2 for name in names):
        rows, columns = (list(dict.fromkeys(side)) for side in zip(*names, strict=True))
        if len(rows) * len(columns) == len(names) and list(product(rows, columns)) == names:
            return Form("frame", (len(rows), len(columns)), (rows, columns))
    return Form("dict" if container == "dict" else "series", (coordinates.n,), names)


def _require_claims(lottery: LotteryFacts, saved: _File) -> None:
    """What the file says of itself must follow from its solutions and weights."""
    with np.errstate(over="ignore"):
        stated, found = np.inf if saved.beta is None else saved.beta, lottery.beta
    if not isclose(stated, found, rel_tol=1e-9):
        raise MetaroundError(
            f"It states beta = {stated:.10g}, but its solutions and weights give {found:.10g}."
        )
    if isinstance(saved.bound, float) and lottery.bound is None:
        if lottery.mode == "exact":
            raise MetaroundError("It states a bound, but an exact lottery has none.")
        raise MetaroundError(
            f"It states that no lottery does better than {saved.bound:.10g}, but its own "
            f"{objective_name(lottery)} is {lottery.objective:.10g}."
        )
    if lottery.tight and not lottery.is_tight:
        raise MetaroundError("It claims to be tight, but its mean is not beta * x.")
    if lottery.mode == "exact" and lottery.stopped == "converged" and not lottery.is_exact:
        raise MetaroundError(f"It claims to be exact, but its mean is {lottery.error:.3g} from x.")
    if lottery.fairness and lottery.flat_chances[lottery.fairness.unreachable].any():
        raise MetaroundError("It calls someone unreachable whom one of its solutions includes.")
