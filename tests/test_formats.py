"""The table of formats agrees with the readers and the commands."""

from inspect import Parameter, signature
from pathlib import Path

import click
import pytest

import metaround as mr
from metaround.cli import main
from metaround.formats.detector import Detector, Shape
from metaround.formats.options import COMMON_OPTIONS
from metaround.formats.registry import FORMATS, OPTIONS, Format


@pytest.mark.parametrize("name", FORMATS)
def test_a_row_lists_the_options_of_its_reader(name):
    format = FORMATS[name]
    _, *parameters = signature(format.reader()).parameters.values()
    assert {one.name: one.default is Parameter.empty for one in parameters} == {
        option.name: option in format.required for option in format.all_options
    }


def test_no_two_options_share_a_name_or_a_flag():
    declared = {option for format in FORMATS.values() for option in format.all_options}
    assert declared | set(COMMON_OPTIONS) == set(OPTIONS.values())
    context = click.Context(main)
    for name in main.list_commands(context):
        flags = [flag for one in main.get_command(context, name).params for flag in one.opts]
        assert len(flags) == len(set(flags)), name


def test_help_says_which_formats_take_an_option():
    helps = {one.opts[0]: one for one in main.get_command(click.Context(main), "round").params}
    assert helps["--source"].help == "Where paths start.  [for: tntp, shortest-path]"
    assert helps["--ignore"].help.endswith("May be repeated.")


def test_every_shape_has_a_format():
    shapes = {format.detector.shape for format in FORMATS.values() if format.detector}
    assert shapes >= set(Shape)


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.NAMES", "3 2\nann\n"), ("a.txt", 'Names:\n"ann\n')],
    ids=["suffix", "line"],
)
def test_a_row_at_the_end_claims_its_files_before_any_shape_is_tried(
    name, text, tmp_path, monkeypatch
):
    def read_names(file):
        return mr.Experts(file.head)

    row = Format(lambda: read_names, Detector(suffixes=(".names",), line="names:"))
    monkeypatch.setitem(FORMATS, "names", row)
    Path(tmp_path / name).write_text(text)
    assert list(mr.read(tmp_path / name).names) == text.splitlines()


def test_only_a_guessed_format_is_blamed_for_an_error(tmp_path):
    (tmp_path / "cut.txt").write_text("2 3\n1 2 3\n2\n1 2\n2\n")
    with pytest.raises(mr.MetaroundError, match=r"cut off.*It was read as scp; --format"):
        mr.read(tmp_path / "cut.txt")
    with pytest.raises(mr.MetaroundError, match=r"cut off at item 2 of 2$"):
        mr.read(tmp_path / "cut.txt", "scp")


def test_a_sense_shows_that_a_matrix_is_an_assignment(tmp_path):
    (tmp_path / "t.csv").write_text(",early,late\nann,1,2\nbob,3,4\n")
    problem = mr.read(tmp_path / "t.csv", sense="max")
    assert (type(problem), problem.cost.tolist()) == (mr.Assignment, [1, 2, 3, 4])
