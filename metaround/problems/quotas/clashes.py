"""Why no panel meets the quotas, and what to loosen."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import eye_array, hstack

from metaround.clock import OutOfTimeError
from metaround.errors import InfeasibleError
from metaround.problems.quotas.features import Quota
from metaround.problems.quotas.kinds import Rules
from metaround.relaxation import Polytope
from metaround.solvers.highs import LinearSolver


def require_panel(rules: Rules, quotas: Sequence[Quota]) -> None:
    """Raise unless some panel meets `quotas`, which are those of `rules` with their names."""
    size, people = rules.size, int(rules.most.sum())
    if size > people:
        raise InfeasibleError(f"There are only {people:,} people for a panel of {size:,}.")
    having = (rules.polytope.matrix @ rules.most)[:-1].astype(np.int64)
    for quota, count in zip(quotas, having.tolist(), strict=True):
        if quota.low > count:
            raise InfeasibleError(
                f"The minimum of {quota} is {quota.low}, but only {count} of the people have it."
            )
    features = np.array([quota.column for quota in quotas], dtype=np.int64)
    names = {quota.column: quota.feature for quota in quotas}
    least = np.bincount(features, rules.quotas[:, 0]).astype(np.int64)
    most = np.bincount(features, np.minimum(rules.quotas[:, 1], having)).astype(np.int64)
    for column, feature in names.items():
        if least[column] > size:
            raise InfeasibleError(
                f"The minimums of {feature!r} add up to {least[column]}, which is more than the "
                f"panel size {size}."
            )
        if most[column] < size:
            raise InfeasibleError(
                f"The maximums of {feature!r} admit only {most[column]} of these people, which is "
                f"less than the panel size {size}."
            )
    nothing = np.zeros(len(rules.most))
    if len(names) > 1 and rules.quick(nothing) is None and rules.best(nothing) is None:
        try:
            advice = f"A smallest repair: {'; '.join(_repairs(rules, quotas))}."
        except InfeasibleError:
            advice = "No repair keeps to min_flex, max_flex and any rules of one per household."
        except OutOfTimeError:
            advice = "The time limit passed before a repair was found."
        raise InfeasibleError(
            f"No panel of {size} meets the quotas, though each feature's can be met alone. {advice}"
        )


def _repairs(rules: Rules, quotas: Sequence[Quota]) -> list[str]:
    """The changes of least total size, within the flexes, that admit a panel."""
    polytope = rules.polytope
    give = eye_array(len(quotas) + 1, len(quotas))
    downwards = [quota.low - quota.min_flex for quota in quotas]
    upwards = [quota.max_flex - quota.high for quota in quotas]
    room = np.floor(np.clip([*downwards, *upwards], 0, rules.size))
    elastic = Polytope.of(
        hstack([give, -give, polytope.matrix]),
        polytope.row_lower,
        polytope.row_upper,
        upper=np.append(room, polytope.upper),
        n=len(room),
    )
    solver = LinearSolver(elastic, integer=True, explain=False)
    changes = solver.minimize(np.ones(len(room))).astype(np.int64)
    repairs = []
    for quota, down, up in zip(quotas, *changes.reshape(2, -1).tolist(), strict=True):
        if down:
            repairs.append(f"lower the minimum of {quota} from {quota.low} to {quota.low - down}")
        if up:
            repairs.append(f"raise the maximum of {quota} from {quota.high} to {quota.high + up}")
    return repairs
