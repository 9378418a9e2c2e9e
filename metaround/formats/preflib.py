"""Assignments from PrefLib rankings."""

import logging
import re
from collections.abc import Hashable
from functools import partial

import numpy as np

from metaround.errors import MetaroundError
from metaround.formats.assignment.reader import capacities_of, placing_all_if_possible
from metaround.formats.source import Source
from metaround.limits import MAX_COORDINATES, require_at_most
from metaround.problems.assignment import Assignment
from metaround.tables import say_read
from metaround.text import FilePath, line_error, quoted

_RANKING = re.compile(r"(\d{1,18}):((?:(?:\d{1,9}|\{[\d,]*\})(?:,|$))*)", re.ASCII)
_FACT = re.compile(r"#\s*(NUMBER VOTERS|NUMBER ALTERNATIVES|ALTERNATIVE NAME \d+)\s*:(.*)")


def read_preflib(
    file: Source,
    *,
    capacity: float | None = None,
    capacities: FilePath | None = None,
    optional: bool = False,
) -> Assignment:
    """Each voter gets one of the alternatives that they rank; if not all can, some go without.

    If the longest ranking has L ranks, a first choice gains L, a second L - 1, and so on.
    """
    facts: dict[str, str] = {}
    ballots: list[tuple[int, int, list[list[int]]]] = []
    for number, line in enumerate(map(str.strip, file.text.split("\n")), 1):
        if fact := _FACT.match(line):
            if facts.setdefault(fact[1], fact[2].strip()) != fact[2].strip():
                raise line_error(file.name, number, f"{fact[1]} was given before, as another.")
        elif line and not line.startswith("#"):
            ballots.append((number, *_ballot(file, number, line)))
    voters, stated = sum(count for _, count, _ in ballots), facts.get("NUMBER ALTERNATIVES", "")
    if not re.fullmatch(r"[1-9][0-9]{0,17}", stated) or not voters:
        raise MetaroundError(f"{file.name} needs a line '# NUMBER ALTERNATIVES: n', and rankings.")
    if facts.get("NUMBER VOTERS", str(voters)) != str(voters):
        raise MetaroundError(
            f"{file.name} has {voters:,} voters, but states {quoted(facts['NUMBER VOTERS'])}. "
            "Is it cut off?"
        )
    n = int(stated)
    require_at_most(voters * n, MAX_COORDINATES, f"Voters times alternatives in {file.name}")
    longest, gains, row = max(len(ranks) for *_, ranks in ballots), np.zeros((voters, n)), 0
    for number, count, ranks in ballots:
        ranked = [choice for tied in ranks for choice in tied]
        if len(set(ranked)) < len(ranked) or not all(1 <= choice <= n for choice in ranked):
            raise line_error(file.name, number, f"rank each of 1 to {n} at most once.")
        worth = [longest - rank for rank, tied in enumerate(ranks) for _ in tied]
        gains[row : row + count, np.array(ranked, np.int64) - 1] = worth
        row += count
    names = _names(file, facts, n)
    rows: list[Hashable] = [f"voter {i}" for i in range(1, voters + 1)]
    say_read(
        file.table,
        f"{voters:,} voters and {n:,} places",
        numbers="the rankings",
        more_is_better=True,
    )
    room = capacities_of(capacity, capacities, names)
    build = partial(
        Assignment, rows, names, capacity=room, forbidden=gains == 0, cost=gains, sense="max"
    )
    return placing_all_if_possible(build, optional)


def _names(file: Source, facts: dict[str, str], n: int) -> list[str]:
    """The alternatives' names, or their numbers if two share a name."""
    numbers = {f"ALTERNATIVE NAME {j}": str(j) for j in range(1, n + 1)}
    for fact in facts:
        if fact.startswith("ALTERNATIVE") and fact not in numbers:
            raise MetaroundError(
                f"{file.name} has {quoted(fact)}, but its alternatives are 1 to {n:,}."
            )
    names = [facts.get(fact) or number for fact, number in numbers.items()]
    if len(set(names)) == n:
        return names
    logging.getLogger("metaround").info(
        f"{file.name}: two alternatives share a name, so all go by their numbers."
    )
    return list(numbers.values())


def _ballot(file: Source, number: int, line: str) -> tuple[int, list[list[int]]]:
    """How many voters gave this ranking, and its ranks, each a list of tied alternatives."""
    found = _RANKING.fullmatch(re.sub(r"\s*([:,{}])\s*", r"\1", " ".join(line.split())))
    if found is None or re.search(r"\d{19}", line):
        raise line_error(file.name, number, f"{quoted(line)} is not like '2: 3,1,{{2,4}}'.")
    ranks = re.findall(r"\{[^}]*\}|\d+", found[2])
    return int(found[1]), [list(map(int, re.findall(r"\d+", tied))) for tied in ranks]
