"""The `metaround` command.

Each module here whose name does not start with `_` is one subcommand: its `command`. `--help`
imports them all, so they import anything heavy inside their functions.
"""

import importlib
import io
import logging
import os
import pkgutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

import click

from metaround.errors import MetaroundError
from metaround.text import printable


class _Notices(logging.Handler):
    """Shows the library's notices on whatever is standard error at the time."""

    def emit(self, record: logging.LogRecord) -> None:
        print(printable(record.getMessage()), file=sys.stderr, flush=True)


@contextmanager
def _notices_shown() -> Iterator[None]:
    logger, handler = logging.getLogger("metaround"), _Notices()
    level = logger.level
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


def _fail(message: str, status: int = 1) -> NoReturn:
    one_line = " ".join(line.strip() for line in message.split("\n"))
    click.echo(f"Error: {printable(one_line)}", err=True)
    sys.exit(status)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        names = (module.name for module in pkgutil.iter_modules(__path__))
        return sorted(name for name in names if not name.startswith("_"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"{__name__}.{cmd_name}").command
        command.name = cmd_name
        return command

    def __call__(self, *args: Any, **options: Any) -> NoReturn:
        """Run as a program. It ends at once, also if a solver that was abandoned has not."""
        try:
            self.main(*args, **options)
        except SystemExit as ended:
            from metaround.clock import is_a_solver_running

            if is_a_solver_running():
                sys.stdout.flush()
                sys.stderr.flush()
                os._exit(int(ended.code or 0))
            raise

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except EOFError as error:  # click would take it for Ctrl-C.
            raise MetaroundError(f"A file or a stream ended too soon: {error}") from error

    def main(self, *args: Any, **options: Any) -> NoReturn:
        """Run a command; whatever the user can mend ends in one line, not in a traceback."""
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        # On Windows, click would expand ~, $NAME and * in every word, a seed included.
        options |= {"standalone_mode": False, "windows_expand_args": False}
        try:
            with _notices_shown():
                status = super().main(*args, **options)
        except click.exceptions.NoArgsIsHelpError as error:
            click.echo(error.format_message())
            status = 0
        except click.UsageError as error:
            hint = f" See '{error.ctx.command_path} --help'." if error.ctx else ""
            _fail(error.format_message() + hint, error.exit_code)
        except click.ClickException as error:
            _fail(error.format_message(), error.exit_code)
        except click.Abort:
            _fail("Interrupted.", 130)
        except (MetaroundError, OSError) as error:
            _fail(str(error))
        except MemoryError:
            _fail("Out of memory. Use a smaller input, or a larger machine.")
        sys.exit(status if isinstance(status, int) else 0)


@click.group("metaround", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="metaround", message="metaround %(version)s")
def main() -> None:
    """Certified lotteries over real solutions, and online decisions built on them.

    New here? Run `metaround demo`.
    """
