"""Reading a problem together with its `--shares` table."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from metaround.problem import Problem


def read_with_shares(file: str, shares: str | None, reading: dict[str, Any]) -> tuple[Problem, Any]:
    """The problem in `file`, and the shares as `fair` takes them, or None."""
    from metaround import read
    from metaround.formats.share_table import read_shares
    from metaround.tables import Inputs

    inputs = Inputs(reading)
    table = None if shares is None else inputs.open(shares)
    problem = read(inputs.open(file), **reading)
    given = None if table is None else read_shares(table, problem.coordinates)
    inputs.require_used()
    return problem, given
