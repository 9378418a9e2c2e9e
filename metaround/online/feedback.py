"""What a user gives at the end of a round, as a checked vector that the algorithm can take."""

from typing import Any

import numpy as np

from metaround.arrays import Vector
from metaround.coordinates import as_floats, keys_of
from metaround.errors import MetaroundError
from metaround.limits import MAX_LOSS
from metaround.online.learner import Algorithm


def read_feedback(algorithm: Algorithm, given: Any) -> Vector:
    """The round's losses or gains, in a new array. What a bandit cannot see may be left out."""
    if algorithm.feedback == "semi-bandit":
        given = _chosen_entries(algorithm, given)
    elif algorithm.feedback == "bandit":
        given = _loss_with_total(algorithm, given)
    is_vector = type(given) is np.ndarray and given.dtype == float and given.shape == (algorithm.n,)
    if is_vector and _is_usable(algorithm, given):  # The usual case needs no more.
        return np.array(given)
    what = "The loss" if algorithm.sign > 0 else "The gain"
    values = algorithm.problem.coordinates.vector(given, what)
    require_usable(algorithm, values, what)
    return values


def as_losses(values: Vector, sign: float) -> Vector:
    """Costs as they are, and gains negated. Applied to the result, it gives the values back."""
    return values if sign > 0 else 0.0 - values


def lowest_value(algorithm: Algorithm) -> float:
    return -MAX_LOSS if algorithm.takes_negative else 0.0


def require_usable(algorithm: Algorithm, values: Vector, what: str) -> None:
    """Refuse one round's losses or gains, which `what` names, unless the algorithm takes them."""
    if _is_usable(algorithm, values):
        return
    i = int(((values >= lowest_value(algorithm)) & (values <= MAX_LOSS)).argmin())
    if np.isnan(values[i]):
        reason = "the value is missing"
    elif abs(values[i]) > MAX_LOSS:
        reason = f"its size must be at most {MAX_LOSS:g}"
    elif algorithm.oracle.declared.signed:
        reason = f"the learner {algorithm.name!r} takes no negative values"
    else:
        reason = f"the {algorithm.oracle.declared.name} oracle takes no negative values"
    place = algorithm.problem.coordinates.describe(i)
    raise MetaroundError(f"{what} is {values[i]} at {place}; {reason}.")


def _is_usable(algorithm: Algorithm, values: Vector) -> bool:
    # These find a NaN too, and on short vectors are several times quicker than min and max.
    least, most = values[values.argmin()], values[values.argmax()]
    return bool(least >= lowest_value(algorithm) and most <= MAX_LOSS)


def _chosen_entries(algorithm: Algorithm, given: Any) -> Vector:
    """The losses where the decision is not 0, and 0 elsewhere."""
    coordinates = algorithm.problem.coordinates
    keys, values = keys_of(given), as_floats(given, "The loss")
    if keys is not None and values.size == len(keys):
        named, values = values.ravel(), np.full(algorithm.n, np.nan)
        values[coordinates.positions_of(given, "The loss", complete=False)] = named
    if values.shape in (coordinates.shape, (algorithm.n,)):
        values = np.where(algorithm.decision() != 0, values.ravel(), 0.0)
        require_usable(algorithm, values, "The loss")
    return values


def _loss_with_total(algorithm: Algorithm, given: Any) -> Any:
    """If `given` is one number, a loss under which the decision costs that much."""
    total = as_floats(given, "The cost")
    if total.ndim:
        return given
    if not 0 <= total <= MAX_LOSS:
        raise MetaroundError(f"The cost is {total}; it must be finite, from 0 to {MAX_LOSS:g}.")
    decision, loss = algorithm.decision(), np.zeros(algorithm.n)
    if decision.any():
        loss[decision.argmax()] = total / decision.max()
    return loss
