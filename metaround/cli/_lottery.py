"""How commands show a lottery."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from metaround.cli._output import Form, print_csv, print_json, print_table, say

if TYPE_CHECKING:
    from metaround.lottery import Lottery
    from metaround.text import FilePath


def report(
    lottery: Lottery,
    form: Form,
    out: FilePath | None = None,
    extra: Mapping[str, object] | None = None,
) -> None:
    """Save the lottery to `out`, if given, and print it. `extra` joins the JSON object."""
    digest = None if out is None else lottery.save(out)
    if form == "json":
        print_json({**(extra or {}), **as_dict(lottery), **({"sha256": digest} if digest else {})})
        return
    if form == "csv":
        print_csv(*table(lottery))
        _say_caveats(lottery)
    else:
        say(*summary(lottery))
        if lottery.fairness is not None:
            say("")
            print_table(*table(lottery), limit=20)
    if digest:
        say(f"Saved to {out}. Publish its SHA-256 before the seed is chosen:", err=form == "csv")
        say(digest, err=form == "csv")


def _say_caveats(lottery: Lottery) -> None:
    """What a table alone does not show."""
    from metaround.lottery.display import unfinished

    if lottery.slack:
        say(f"The column x includes a slack of {lottery.slack:g}.", err=True)
    if caveat := unfinished(lottery):
        say(caveat, err=True)


def summary(lottery: Lottery) -> list[str]:
    """A few lines: the lottery's size, and what it promises."""
    from metaround.lottery.display import promises
    from metaround.text import counted

    calls = (
        f", after {counted(lottery.oracle_calls, 'oracle call')}" if lottery.oracle_calls else ""
    )
    return [f"A lottery of {counted(len(lottery.weights), 'solution')}{calls}.", *promises(lottery)]


def table(lottery: Lottery) -> tuple[list[str], list[tuple[object, ...]]]:
    """Each person's chance, the worst off first; or x and the mean where either is not 0."""
    import numpy as np

    from metaround.lottery.display import measure

    if (fair := lottery.fairness) is not None:
        chances, labels = lottery.flat_chances, fair.people.labels
        order = np.argsort((-chances if fair.burden else chances).round(7), kind="stable")
        order = order[fair.counted[order]]
        rows: list[tuple[object, ...]] = [(labels[i], float(chances[i])) for i in order.tolist()]
        return ["name", measure(lottery)], rows
    x, mean, labels = lottery.point, lottery.flat_mean, lottery.coordinates.labels
    used = np.flatnonzero((x != 0) | (mean != 0)).tolist()
    return ["name", "x", "mean"], [(labels[i], float(x[i]), float(mean[i])) for i in used]


def as_dict(lottery: Lottery) -> dict[str, object]:
    """The lottery under its attributes' names. Vectors go by label, and leave out their zeros."""
    from metaround.lottery.display import chosen_labels

    labels = lottery.coordinates.labels
    result: dict[str, object] = {
        "mode": lottery.mode,
        "beta": lottery.beta,
        "bound": lottery.bound,
        "tight": lottery.tight,
        "stopped": lottery.stopped,
        "oracle_calls": lottery.oracle_calls,
        "worst_ratio": lottery.worst_ratio,
        "slack": lottery.slack,
    }
    if (fair := lottery.fairness) is not None:
        result |= {"rule": fair.rule, "burden": fair.burden, "proven": fair.proven}
        result["worst_chance"] = lottery.worst_chance
        result["unreachable"] = [fair.people.labels[i] for i in fair.left_out.tolist()]
        people, counted = fair.people.labels, fair.counted.nonzero()[0].tolist()
        result["chances"] = {people[i]: float(lottery.flat_chances[i]) for i in counted}
    elif lottery.mode == "exact":
        result |= {"error": lottery.error, "moved": lottery.moved}
    elif lottery.mode == "nearest":
        result |= {"distance": lottery.distance, "error": lottery.error}
    for name, vector in (("x", lottery.point), ("mean", lottery.flat_mean)):
        result[name] = {labels[i]: float(vector[i]) for i in vector.nonzero()[0].tolist()}
    result["weights"] = lottery.weights.tolist()
    result["solutions"] = [chosen_labels(lottery, row) for row in range(len(lottery.weights))]
    return result
