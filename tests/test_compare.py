"""`compare`, as a function and as a command."""

import json

import numpy as np
import pytest
from click.testing import CliRunner
from matplotlib.figure import Figure

import metaround as mr
from metaround.cli import main
from metaround.rounding.methods import METHODS
from tests.truth import point_in, random_matrix


@pytest.mark.parametrize("sign", [1, -1])
def test_the_entries_are_those_of_the_methods_own_runs(sign):
    rng = np.random.default_rng(0)
    matrix = random_matrix(rng, 20, 20, 3)
    problem, x = (mr.SetCover if sign > 0 else mr.SetPacking)(matrix), point_in(rng, matrix, sign)
    race = mr.compare(x, problem, time_limit=None)
    assert race.to_frame().index.tolist() == list(METHODS)
    for entry in race.entries:
        alone = mr.metaround(x, problem, method=entry.method)
        assert (entry.beta, entry.oracle_calls) == (alone.beta, alone.oracle_calls)
        assert entry.solutions == len(alone.weights)
        beta, calls, _ = race.traces[entry.method].T
        assert calls[sign * beta <= sign * race.common_beta][0] >= entry.calls_to_common > 1
    ax = Figure().subplots()
    assert race.plot(ax, against="oracle_calls") is ax
    assert ax.lines[0].get_xdata()[-1] == race.entries[0].oracle_calls
    assert "softboost" in repr(race) and "<table" in race._repr_html_()


@pytest.mark.parametrize("options", [{"methods": []}, {"methods": ["best"]}, {"mode": "exact"}])
def test_what_cannot_race_is_refused(triangle, options):
    with pytest.raises(mr.MetaroundError, match="method"):
        mr.compare([0.5] * 3, triangle, **options)


def test_the_command_prints_and_plots(tmp_path):
    path, plot = tmp_path / "triangle.txt", tmp_path / "race.png"
    path.write_text("3 3\n1 1 1\n2 1 2\n2 2 3\n2 1 3\n")
    result = CliRunner().invoke(main, ["compare", str(path), "--json", "--plot", str(plot)])
    betas = [entry["beta"] for entry in json.loads(result.stdout)["entries"]]
    assert betas == pytest.approx([4 / 3] * len(METHODS), abs=0.01)
    assert plot.read_bytes().startswith(b"\x89PNG")
    text = CliRunner().invoke(main, ["compare", str(path), "--method", "lp"]).stdout
    assert "1.3333" in text and "erlp" not in text
    assert CliRunner().invoke(main, ["compare", str(path), "--plot", str(path)]).exit_code == 1


def test_ctrl_c_ends_the_race_at_any_call(triangle):
    calls = []

    def oracle(loss):
        calls.append(loss)
        if len(calls) == 2:
            raise KeyboardInterrupt
        return triangle.oracle()(loss)

    with pytest.raises(KeyboardInterrupt):
        mr.compare([0.5] * 3, oracle)
