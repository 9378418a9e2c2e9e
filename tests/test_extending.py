"""What docs/extending.md says to add is added to a copy of the package, and then used."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import metaround

PAGE = (Path(__file__).parents[1] / "docs/extending.md").read_text(encoding="utf-8")
BLOCKS = re.findall(r"```\w+\n(.*?)```", PAGE, re.DOTALL)

USE = """
import networkx as nx
from click.testing import CliRunner

import metaround as mr
from metaround.cli import main

ring = mr.IndependentSet(nx.cycle_graph(5))
print(round(mr.metaround([0.5] * 5, ring, method="plain").beta, 2))
mr.check_learner("window", ring)
for command in (
    "round towns.txt --max-cost 3 --method plain",
    "start towns.txt state.json --learner window:width=3",
    "next state.json",
):
    result = CliRunner().invoke(main, command.split(), catch_exceptions=False)
    assert result.exit_code == 0, result.output
print(*mr.read("towns.txt", max_cost=3).names)
"""


def block(start):
    (found,) = (each for each in BLOCKS if each.lstrip().startswith(start))
    return found


def add_before(path, anchor, row):
    before, after = path.read_text(encoding="utf-8").split(anchor, 1)
    path.write_text(before + row + anchor + after, encoding="utf-8")


def test_a_problem_a_format_a_learner_and_a_method_are_each_a_file_and_a_row(tmp_path):
    package = shutil.copytree(Path(metaround.__file__).parent, tmp_path / "metaround")
    for source in BLOCKS:
        if name := re.match(r"# (metaround/\S+\.py)\n", source):
            (tmp_path / name[1]).write_text(source, encoding="utf-8")
    add_before(package / "__init__.pyi", "from .", block("from .problems"))
    add_before(package / "formats/registry.py", '    "mps": ', block('"depots"'))
    learners, methods = package / "online/registry.py", package / "rounding/methods/__init__.py"
    add_before(learners, "from metaround.", block("from metaround.online.learners"))
    add_before(learners, "    Auto,", block("Window,"))
    add_before(methods, "auto, ", "plain, ")
    add_before(methods, '    "auto": ', block('"plain"'))
    (tmp_path / "towns.txt").write_text(block("DEPOTS"))

    environment = {**os.environ, "PYTHONPATH": str(tmp_path)}
    used = subprocess.run(
        [sys.executable, "-c", USE], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert used.stdout.split() == ["0.8", "north", "south"], used.stderr
