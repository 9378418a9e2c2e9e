"""A mutation fuzzer: whatever a file holds, a reader returns or raises MetaroundError.

    python -m tests.fuzz [TARGET ...] [--seconds N] [--seed N]

To fuzz another reader, add a row to TARGETS.
"""

import datetime
import faulthandler
import gzip
import io
import random
import re
import tempfile
import time
import traceback
import warnings
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import click
import openpyxl

import metaround as mr
from metaround import tables
from metaround.text import Tokens, read_text


class Target(NamedTuple):
    """A reader of a path, and files that it accepts. A function in `seeds` makes one."""

    read: Callable[[Path], object]
    seeds: Sequence[str | bytes | Callable[[], bytes]]
    suffix: str = ".csv"


def workbook():
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in (["date", "a", "b", "c"], [datetime.date(2024, 1, 5), 1, 0.5, "3"]):
        book.active.append(row)
    book.save(content)
    return content.getvalue()


def use_lottery(path):
    lottery = mr.Lottery.load(path)
    return lottery.draw(0), lottery.verify(), lottery._repr_html_(), lottery.schedule(3)


LOTTERIES = sorted(Path(__file__).parent.glob("fixtures/lottery-*.json"))
PEOPLE, QUOTAS = (
    Path(__file__).parents[1] / f"examples/panel_{k}.csv" for k in ("people", "quotas")
)
ABC = ["a", "b", "c"]
WIDE = [
    "date,a,b,c\n2024-01-05,0.2,0.5,0.1\n2024-01-06,0.4,1,0.3\n",
    'Title\n\n;C;A;B\n31/01/24 9:00;"1.234,5";5%;(3)\n1/2/24 9:00;1;2;3\n',
    "round,name,loss\n1,a,1\n1,b,2\n1,c,3\n",
    "0.1 0.2 0.3\n1 2 3\n",
]
NUMBERED = ["1,2,3\n0.5,1,2\n", "0.5,1,2\n", "1,0.5\n2,1\n3,1\n"]

TARGETS = {
    "tokens": Target(lambda path: Tokens(read_text(path), "f").numbers, ["2 3\n1.5 -4e2\n"]),
    "gzip": Target(read_text, [gzip.compress(b"a,b\n1,2\n" * 9, mtime=0)], ".gz"),
    "table": Target(lambda path: list(tables.read_table(path, expected=ABC).rows()), WIDE),
    "vector": Target(
        lambda path: tables.read_vector(path, ABC, missing=0),
        ["name,x\na,0.5\nb,1\n", "sep=;\na;b;c\n0,5;1;2\n", "x\n0,5\n1\n2\n", ",0\n0,1\n1,1\n2,1"],
    ),
    "numbered-vector": Target(lambda path: tables.read_vector(path, "123", missing=0), NUMBERED),
    "pair-vector": Target(
        lambda path: tables.read_vector(path, ["a-1", "a-2", "b-1"], missing=None),
        [",1,2\na,1,2\nb,3,\n", "from,to,x\na,1,1\na,2,2\nb,1,3\n"],
    ),
    "rows": Target(lambda path: tables.read_rows(path, ABC), WIDE),
    "own-rows": Target(lambda path: tables.read_rows(path, None, allow_missing=True), WIDE),
    "numbered-rows": Target(lambda path: tables.read_rows(path, "123"), NUMBERED[:2]),
    "xlsx": Target(lambda path: tables.read_rows(path, ABC), [workbook], ".xlsx"),
    "edges": Target(tables.read_edges, ["source,target,weight\na,b,1\nb,c,2\n", "1 2\n2 3\n"]),
    "memberships": Target(
        tables.read_memberships,
        ["set,cost,items\ns,1,a;b\nt,2,b\n", "item,s,t\na,1,0\nb,x,1\ncost,1,2\n", "s,a\ns,b\n"],
    ),
    "tntp": Target(
        lambda path: mr.read(path, "tntp", source=1, target=3),
        ["<FIRST THRU NODE> 2\n<NUMBER OF LINKS> 3\n~ a\n1 2 9 9 1 ;\n2 3 9 9 0;\n1 3 9 9 4 1 ;\n"],
        ".tntp",
    ),
    "shortest-path": Target(
        lambda path: mr.read(path, source="a", target="c"), ["from,to,cost\na,b,1\nb,c,2\nc,b,0\n"]
    ),
    "gset": Target(lambda path: mr.read(path, "gset"), ["3 3\n1 2 1\n2 3 -1\n1 3 1\n"], ".txt"),
    "lottery": Target(use_lottery, [path.read_text() for path in LOTTERIES], ".json"),
    "assignment": Target(
        lambda path: mr.read(path, "assignment"),
        ["person,place,gain\na,x,1\na,y,2\nb,x,3\n", ",x,y\na,1,\nb,2,3\n", "1,2\n3,4\n"],
    ),
    "preflib": Target(
        mr.read, ["# NUMBER ALTERNATIVES: 3\n# ALTERNATIVE NAME 1: a\n2: 3,{1,2}\n1: 2\n"], ".soi"
    ),
    "people": Target(lambda path: mr.read(path, quotas=QUOTAS, one_per="id"), [PEOPLE.read_text()]),
    "quotas": Target(lambda path: mr.read(PEOPLE, quotas=path), [QUOTAS.read_text()]),
    "scp": Target(lambda path: mr.read(path, "scp"), ["2 3\n1 2 3\n2\n1 2\n1\n3\n"], ".txt"),
    "rail": Target(lambda path: mr.read(path, "rail"), ["2 2\n1 2 1 2\n2 1 1\n"], ".txt"),
    "any-problem": Target(
        mr.read,
        [
            "2 3\n1 2 3\n2\n1 2\n1\n3\n",
            "2 2\n1 2 1 2\n2 1 1\n",
            "2 95\n30 40\n50.5 60\n1 0\n",
            "1\n2 2 0\n5 6\n1 2\n3 4\n3 5\n",
            "c hitting\np hs 3 2\n1 2 3\n2\n",
            "p ds 3 2\n1 2\n2 3\n",
            "set,item,cost\ns,a,1\ns,b,1\nt,b,2\n",
        ],
        ".txt",
    ),
    "graph": Target(
        lambda path: [
            mr.read(path, name) for name in ("vertex-cover", "matching", "spanning-tree")
        ],
        ["p edge 3 2\nn 1 5\ne 1 2\ne 2 3\n", "3 2\n1 2 4\n2 3 -1\n", "from,to\na,b\nb,c\n"],
        ".txt",
    ),
    "items": Target(
        lambda path: mr.read(path, capacity=5),
        ["item,weight,value\na,2,3\nb,4,5\n", "set,item\ns,a\nt,a\n"],
    ),
    "mps": Target(
        lambda path: mr.read(path).relaxation.minimize([1, 1]),
        [
            "*SENSE:Maximize\nNAME T\nOBJSENSE\n MAX\nROWS\n N obj\n L a\n E b\nCOLUMNS\n"
            " M 'MARKER' 'INTORG'\n x obj 1 a 2\n M 'MARKER' 'INTEND'\n y a 1 b 1D0\nRHS\n"
            " R a 4 b 1\nRANGES\n R b -1\nBOUNDS\n UP B x 3\n FR B y\nENDATA\n"
        ],
        ".mps",
    ),
    "lp": Target(
        lambda path: mr.read(path).relaxation.minimize([1, 1]),
        [
            "\\ note\nMaximize\n obj: x + 2 y + 1\nSubject To\n a: 2 x - y <= 4\n"
            " -1 <= x + y <= 3\nBounds\n -inf <= y <= 2\n y free\nBinary\n x\nGeneral\n y\nEnd\n"
        ],
        ".lp",
    ),
    "triples": Target(lambda path: mr.read(path, "triples"), ["4 2\n1 2 3\n2 3 4\n"], ".txt"),
}

ODD = [
    *(b"", b"0", b"1", b"-1", b"0.5", b"1e308", b"1e-320", b"1000000000", b"9" * 30, b"nan"),
    *(b"inf", b"null", b"true", b"[]", b"{}", b'"', b'""', b"'", b"#", b"%", b"\x00", b"\xff"),
    *(b",", b";", b"\t", b" ", b"\n", b"\r", b"\n\n", b"\xef\xbb\xbf", "²".encode(), b"\\ud800"),
]


def mutate(data, others, rng):
    """One to four edits of a token, a line, a byte or the length."""
    if data.startswith(b"PK") and rng.random() < 0.8:
        return mutate_member(data, rng)
    for _ in range(rng.randint(1, 4)):
        by_line = rng.random() < 0.25
        pattern = rb".*\n|.+" if by_line else rb"[\w.+-]+|[^\w.+-]"
        parts = re.findall(pattern, data) or [b""]
        donors = re.findall(pattern, rng.choice(others)) or [b""]
        i, j = rng.randrange(len(parts)), rng.randrange(len(parts))
        match rng.randrange(9):
            case 0 | 1:
                parts[i] = rng.choice(ODD)
            case 2:
                parts[i] += rng.choice(ODD)
            case 3 | 4:
                parts[i] = rng.choice(donors)
            case 5:
                parts[i], parts[j] = parts[j], parts[i]
            case 6:
                parts[i] *= rng.choice((0, 0, 2, 50))
            case 7:
                parts[i] = rng.randbytes(1) + parts[i][1:]
            case _:
                parts = parts[:i] if rng.random() < 0.7 else parts[i:]
        data = b"".join(parts)[:100_000]
    return data


def mutate_member(data, rng):
    """Edit a file inside a zip archive, where the checksum does not stop the edit."""
    content = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(content, "w") as new:
        names = old.namelist()
        victim = rng.choices(names, [9 if "sheet" in name else 1 for name in names])[0]
        for name in names:
            member = old.read(name)
            new.writestr(name, mutate(member, [member], rng) if name == victim else member)
    return content.getvalue()


def fuzz(name, folder, *, seed=0, runs=None, seconds=None):
    """Return how many inputs were tried, and for each distinct fault the shortest that shows it.

    The input at hand stays in `folder`, so it is there to see after a hang or a crash.
    """
    target = TARGETS[name]
    made = (given() if callable(given) else given for given in target.seeds)
    seeds = [given.encode() if isinstance(given, str) else given for given in made]
    path = Path(folder, name + target.suffix)
    for data in seeds:
        path.write_bytes(data)
        target.read(path)  # A seed that is refused would leave the reader's depths untried.
    rng, faults, start = random.Random(seed), {}, time.monotonic()
    count = 0
    while count != runs and not (seconds and time.monotonic() - start > seconds):
        count += 1
        data = mutate(rng.choice(seeds), seeds, rng)
        path.write_bytes(data)
        if seconds:
            faulthandler.dump_traceback_later(30, exit=True)
        try:
            with warnings.catch_warnings(action="error", category=RuntimeWarning):
                target.read(path)
        except mr.MetaroundError:
            pass
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # A panic in an extension is not an Exception.
            frames = traceback.extract_tb(error.__traceback__)
            frame = [frames[-1], *(f for f in frames if "metaround" in Path(f.filename).parts)][-1]
            fault = f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"
            faults[fault] = min(data, faults.get(fault, data), key=len)
        finally:
            if seconds:
                faulthandler.cancel_dump_traceback_later()
    return count, faults


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(TARGETS)))
@click.option("--seconds", default=10.0, help="Time for each target.")
@click.option("--seed", default=1)
def main(names, seconds, seed):
    """Fuzz the named readers, or all."""
    failed = False
    with tempfile.TemporaryDirectory(prefix="metaround-fuzz-") as folder:
        for name in names or TARGETS:
            count, faults = fuzz(name, folder, seed=seed, seconds=seconds)
            click.echo(f"{name}: {count:,} inputs, {len(faults)} faults")
            for fault, data in faults.items():
                click.echo(f"  {fault}: {data!r}")
                failed = True
    raise SystemExit(failed)


if __name__ == "__main__":
    main()
