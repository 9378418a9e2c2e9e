"""A mutation fuzzer: whatever a file holds, a reader returns or raises MetaroundError.

    python -m tests.fuzz [PARSER ...] [--seconds N] [--seed N]

To fuzz another reader, add a target to PARSERS.
"""

import datetime
import faulthandler
import gzip
import io
import random
import re
import signal
import tempfile
import time
import traceback
import warnings
import zipfile
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import click
import openpyxl

import metaround as mr
from metaround import storage, tables
from metaround.formats.source import Source
from metaround.online.saving import StateFile
from metaround.text import read_bytes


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


@cache
def learners_problem():
    return mr.SetCover([[1, 1, 0], [0, 1, 1], [1, 0, 1]])


def saved_state(name, oracle):
    learner = mr.learner(learners_problem(), name, oracle=oracle)
    for day in ("2024-01-01", "2024-01-02"):
        play_round(learner, day)
    with tempfile.TemporaryDirectory() as folder:
        learner.save(Path(folder, "state"))
        return Path(folder, "state").read_bytes()


def play_round(learner, day):
    decision, loss = learner.predict(), [0.2, 0.9, 0.4]
    learner.update(decision @ loss if learner.feedback == "bandit" else loss, date=day)


def use_state(path):
    learner = mr.Learner.load(path, learners_problem())
    play_round(learner, "2024-01-03")
    return learner.predict()


def use_resealed_state(path):
    """Mend the checksum first, which would otherwise stop nearly every edit."""
    file = storage.load(path, StateFile, "learner state")
    file.checksum = file.expected_checksum()
    resealed = path.with_suffix(".resealed")
    resealed.write_bytes(storage.encode(file))
    return use_state(resealed)


LEARNERS = {
    "greedy": ["auto", "metarounded:lazy=true", "leader", "kkl", "garber", "semi-bandit", "bandit"],
    "exact": ["discounted", "frl", "fll", "tracking"],
}
STATES = [partial(saved_state, name, oracle) for oracle in LEARNERS for name in LEARNERS[oracle]]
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

PARSERS = {
    "tables": {
        "table": Target(lambda path: list(tables.read_table(path, expected=ABC).rows()), WIDE),
        "vector": Target(
            lambda path: tables.read_vector(path, ABC, missing=0),
            [
                "name,x\na,0.5\nb,1\n",
                "sep=;\na;b;c\n0,5;1;2\n",
                "x\n0,5\n1\n2\n",
                ",0\n0,1\n1,1\n2,1",
            ],
        ),
        "numbered-vector": Target(
            lambda path: tables.read_vector(path, "123", missing=0), NUMBERED
        ),
        "pair-vector": Target(
            lambda path: tables.read_vector(path, ["a-1", "a-2", "b-1"], missing=None),
            [",1,2\na,1,2\nb,3,\n", "from,to,x\na,1,1\na,2,2\nb,1,3\n"],
        ),
        "rows": Target(lambda path: tables.read_rows(path, ABC), WIDE),
        "own-rows": Target(lambda path: tables.read_rows(path, None, allow_missing=True), WIDE),
        "numbered-rows": Target(lambda path: tables.read_rows(path, "123"), NUMBERED[:2]),
        "edges": Target(tables.read_edges, ["source,target,weight\na,b,1\nb,c,2\n", "1 2\n2 3\n"]),
        "memberships": Target(
            tables.read_memberships,
            [
                "set,cost,items\ns,1,a;b\nt,2,b\n",
                "item,s,t\na,1,0\nb,x,1\ncost,1,2\n",
                "s,a\ns,b\n",
                "set,towns,cost\ns,\"['a', 'b']\",0:10\nt,{b},1:30\n",
            ],
        ),
        "assignment": Target(
            lambda path: mr.read(path, "assignment"),
            ["person,place,gain\na,x,1\na,y,2\nb,x,3\n", ",x,y\na,1,\nb,2,3\n", "1,2\n3,4\n"],
        ),
        "marks": Target(
            lambda path: mr.read(path, "assignment"),
            [
                "id,paper,reviewer,time,conflict,note\n1,a,x,1 min,no,\n2,a,y,2 min,yes,ok\n",
                "allowed,x,y\na,yes,no\nb,yes,yes\n",
                "id,name,x,y,why\n1,a,1,2,\n2,b,3,,new\n,,,,FALSE\n",
            ],
        ),
        "choices": Target(
            lambda path: mr.read(path, "assignment"),
            [
                "email,name,1st choice,choice 2\na@x,a,x,y\nb@x,b,y,\n",
                "name,Rank [x],Rank [y]\na,1st choice,2\nb,,first\n",
                "first name,surname,ranking\na,b,x;y\nc,d,y;\n",
            ],
        ),
        "households": Target(
            lambda path: mr.read(path, size=1, one_per="street,zip"),
            ["id,email,street,zip\n1,a@x,1 Elm,A\n2,b@x,1 Elm,A\n3,c@x,n/a,\n"],
        ),
        "items": Target(
            lambda path: mr.read(path, capacity=3, ignore="x"),
            ["id,item,weight,value,x\n1,a,1,2,y\n2,b,2,3,n\n,Total,3,5,\n"],
        ),
        "people": Target(
            lambda path: mr.read(path, quotas=QUOTAS, one_per="id"), [PEOPLE.read_text()]
        ),
        "quotas": Target(lambda path: mr.read(PEOPLE, quotas=path), [QUOTAS.read_text()]),
        "shortest-path": Target(
            lambda path: mr.read(path, source="a", target="c"),
            ["from,to,cost\na,b,1\nb,c,2\nc,b,0\n"],
        ),
    },
    "xlsx": {
        "xlsx": Target(lambda path: tables.read_rows(path, ABC), [workbook], ".xlsx"),
    },
    "set-cover": {
        "scp": Target(lambda path: mr.read(path, "scp"), ["2 3\n1 2 3\n2\n1 2\n1\n3\n"], ".txt"),
        "rail": Target(lambda path: mr.read(path, "rail"), ["2 2\n1 2 1 2\n2 1 1\n"], ".txt"),
        "triples": Target(lambda path: mr.read(path, "triples"), ["4 2\n1 2 3\n2 3 4\n"], ".txt"),
        "tokens": Target(lambda path: Source(path).tokens.numbers, ["2 3\n1.5 -4e2\n"]),
        "gzip": Target(read_bytes, [gzip.compress(b"a,b\n1,2\n" * 9, mtime=0)], ".gz"),
    },
    "tntp": {
        "tntp": Target(
            lambda path: mr.read(path, "tntp", source=1, target=3),
            [
                "<FIRST THRU NODE> 2\n<NUMBER OF LINKS> 3\n~ a\n"
                "1 2 9 9 1 ;\n2 3 9 9 0;\n1 3 9 9 4 1 ;\n"
            ],
            ".tntp",
        ),
    },
    "graphs": {
        "graph": Target(
            lambda path: [
                mr.read(path, name) for name in ("vertex-cover", "matching", "spanning-tree")
            ],
            ["p edge 3 2\nn 1 5\ne 1 2\ne 2 3\n", "3 2\n1 2 4\n2 3 -1\n", "from,to\na,b\nb,c\n"],
            ".txt",
        ),
        "gset": Target(lambda path: mr.read(path, "gset"), ["3 3\n1 2 1\n2 3 -1\n1 3 1\n"], ".txt"),
    },
    "preflib": {
        "preflib": Target(
            mr.read,
            ["# NUMBER ALTERNATIVES: 3\n# ALTERNATIVE NAME 1: a\n2: 3,{1,2}\n1: 2\n"],
            ".soi",
        ),
    },
    "items": {
        "items": Target(
            lambda path: mr.read(path, capacity=5),
            ["item,weight,value\na,2,3\nb,4,5\n", "set,item\ns,a\nt,a\n"],
        ),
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
    },
    "mps": {
        "mps": Target(
            lambda path: mr.read(path).relaxation.minimize([1, 1]),
            [
                "*SENSE:Maximize\nNAME T\nOBJSENSE\n MAX\nROWS\n N obj\n L a\n E b\nCOLUMNS\n"
                " M 'MARKER' 'INTORG'\n x obj 1 a 2\n M 'MARKER' 'INTEND'\n y a 1 b 1D0\nRHS\n"
                " R a 4 b 1\nRANGES\n R b -1\nBOUNDS\n UP B x 3\n FR B y\nENDATA\n"
            ],
            ".mps",
        ),
    },
    "lp": {
        "lp": Target(
            lambda path: mr.read(path).relaxation.minimize([1, 1]),
            [
                "\\ note\nMaximize\n obj: x + 2 y + 1\nSubject To\n a: 2 x - y <= 4\n"
                " -1 <= x + y <= 3\nBounds\n -inf <= y <= 2\n y free\n"
                "Binary\n x\nGeneral\n y\nEnd\n"
            ],
            ".lp",
        ),
    },
    "lottery": {
        "lottery": Target(use_lottery, [path.read_text() for path in LOTTERIES], ".json"),
    },
    "learner": {
        "state": Target(use_state, STATES, ".json"),
        "resealed-state": Target(use_resealed_state, STATES, ".json"),
    },
}
TARGETS = {name: target for targets in PARSERS.values() for name, target in targets.items()}

HANG_SECONDS = 60  # Of CPU time on one input, which may include compiling a kernel.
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

    `seconds` counts CPU time. The input at hand stays in `folder`, so it is there to see after a
    hang or a crash.
    """
    target = TARGETS[name]
    made = (given() if callable(given) else given for given in target.seeds)
    seeds = [given.encode() if isinstance(given, str) else given for given in made]
    path = Path(folder, name + target.suffix)
    for data in seeds:
        path.write_bytes(data)
        target.read(path)  # A seed that is refused would leave the reader's depths untried.
    rng, faults, start = random.Random(seed), {}, time.process_time()
    count = 0
    while count != runs and not (seconds and time.process_time() - start > seconds):
        count += 1
        data = mutate(rng.choice(seeds), seeds, rng)
        path.write_bytes(data)
        if seconds:
            signal.setitimer(signal.ITIMER_PROF, HANG_SECONDS)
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
                signal.setitimer(signal.ITIMER_PROF, 0)
    return count, faults


@click.command()
@click.argument("parsers", nargs=-1, type=click.Choice(list(PARSERS)))
@click.option("--seconds", default=10.0, help="CPU time for each parser; its targets share it.")
@click.option("--seed", default=1)
def main(parsers, seconds, seed):
    """Fuzz the named parsers, or all."""
    faulthandler.enable()
    faulthandler.register(signal.SIGPROF, chain=True)  # A hang prints its stack and ends the run.
    failed = False
    with tempfile.TemporaryDirectory(prefix="metaround-fuzz-") as folder:
        for parser in parsers or PARSERS:
            share = seconds / len(PARSERS[parser])
            for name in PARSERS[parser]:
                count, faults = fuzz(name, folder, seed=seed, seconds=share)
                click.echo(
                    f"{parser}/{name}: {share:.1f} CPU s, {count:,} inputs, {len(faults)} faults"
                )
                for fault, data in faults.items():
                    click.echo(f"  {fault}: {data!r}")
                    failed = True
    raise SystemExit(failed)


if __name__ == "__main__":
    main()
