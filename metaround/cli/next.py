"""`metaround next`."""

import click

from metaround.cli._daily import encoding_option, moved_option, reopen, show_decision
from metaround.cli._output import Form, output_options


@click.command()
@click.argument("state")
@moved_option
@encoding_option
@output_options
def command(state: str, moved: str | None, encoding: str | None, form: Form) -> None:
    """Print today's decision. It stays the same until `update`."""
    show_decision(reopen(state, moved, encoding), form)
