"""`python -m benchmarks [NAME ...] [--quick] [--out DIR]`."""

import importlib
import re
import time
from pathlib import Path

import click

from benchmarks import report


def names() -> list[str]:
    """The modules that define `run`, found without importing them and their peers."""
    defines_run = re.compile(r"^def run\(", re.MULTILINE)
    modules = sorted(Path(__file__).parent.glob("*.py"))
    return [path.stem for path in modules if defines_run.search(path.read_text(encoding="utf-8"))]


@click.command()
@click.argument("chosen", nargs=-1, type=click.Choice(names()))
@click.option("--quick", is_flag=True, help="Use few and small inputs, to check that all runs.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default=report.folder,
    help="Write the pages here instead of docs/benchmarks/.",
)
def main(chosen: tuple[str, ...], quick: bool, out: Path) -> None:
    """Run the named benchmarks, or all. METAROUND_DATA is the folder of public instances."""
    report.folder = out
    skipped = []
    for name in chosen or names():
        start = time.perf_counter()
        try:
            importlib.import_module(f"benchmarks.{name}").run(quick)
        except report.NoData:
            skipped.append(name)
        else:
            click.echo(f"{out / name}.md ({time.perf_counter() - start:.0f} s)")
    if skipped:
        raise click.ClickException(
            f"Set METAROUND_DATA to the folder of public instances to run: {', '.join(skipped)}."
        )


if __name__ == "__main__":
    main(prog_name="python -m benchmarks")
