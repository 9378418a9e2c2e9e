"""A lottery's bound and its gap, and the results of nearest mode: in words, checks and files."""

import hashlib
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from matplotlib.figure import Figure

import metaround as mr
from metaround.cli import main
from metaround.cli._lottery import as_dict, summary

FIXTURES = Path(__file__).parent / "fixtures"
COVER, FAIR = (FIXTURES / f"lottery-v1-{kind}.json" for kind in ("cover", "fair"))
PACK, NEAREST = (FIXTURES / f"lottery-v2-{kind}.json" for kind in ("tight", "nearest"))
ROOT_OF_HALF = 0.5**0.5


def fresh(path, **changes):
    """The lottery in the file, as if a run had just made it. Beta is 1.25 or 0.75."""
    return replace(mr.Lottery.load(path), loaded=False, **changes)


def words(lottery):
    return " ".join(summary(lottery))


@pytest.mark.parametrize(
    ("path", "bound", "claim"),
    [
        (COVER, 1.2345678, "a beta below 1.2345, so this one is within 1.3% of the best."),
        (COVER, 0.1, "a beta below 0.1, so this one is within 1,200% of the best."),
        (COVER, 1.25 - 1e-8, "a beta below 1.2499, so this one is within 0.0001% of the best."),
        (PACK, 0.7654321, "a beta above 0.76544, so this one is within 2.1% of the best."),
        (PACK, 1.0, "a beta above 1, so this one is within 25% of the best."),
        (NEAREST, 2 / 3, "a distance below 0.66666, so this one is within 6.1% of the best."),
    ],
)
def test_the_bound_and_the_gap_are_rounded_the_safe_way(path, bound, claim):
    lottery = fresh(path, bound=bound)
    assert f"No lottery has {claim}" in words(lottery)
    assert claim in lottery._repr_html_() and claim.split(" is ")[1][:-1] in repr(lottery)


@pytest.mark.parametrize(
    ("path", "best", "past", "better"),
    [
        (COVER, 1.25, 1, "lower beta"),
        (PACK, 0.75, -1, "higher beta"),
        (NEAREST, ROOT_OF_HALF, 1, "lower distance"),
    ],
)
def test_a_bound_that_is_met_proves_the_lottery_best(path, best, past, better):
    lottery = fresh(path, bound=best + past * 1e-8, stopped="time_limit")
    assert lottery.bound == pytest.approx(best, abs=1e-15)
    assert f"This lottery is proven best: no lottery has a {better}." in words(lottery)
    assert "proven best" in repr(lottery) and "may exist" not in words(lottery)
    assert fresh(path, bound=best + past * 1e-5).bound is None  # The lottery disproves it.


@pytest.mark.parametrize("bound", [None, 0.0, -0.5, -np.inf, np.nan])
def test_a_bound_that_says_nothing_is_not_printed(bound, tmp_path):
    lottery = fresh(COVER, bound=bound)
    assert "best" not in words(lottery) + repr(lottery) + repr(lottery.verify())
    lottery.save(tmp_path / "l.json")
    assert not mr.Lottery.load(tmp_path / "l.json").bound


def test_a_loaded_bound_is_a_claim(tmp_path):
    fresh(COVER, bound=1.25).save(tmp_path / "l.json")
    lottery = mr.Lottery.load(tmp_path / "l.json")
    assert lottery.bound == 1.25
    assert "The file claims that this lottery is proven best" in words(lottery)
    assert lottery.verify().not_checked[0].startswith("That no lottery has a lower beta.")
    assert "lower beta" not in " ".join(lottery.verify())


@pytest.mark.parametrize("path", [COVER, FAIR])
def test_version_1_opens_without_a_bound_and_is_saved_as_version_2(path, tmp_path):
    old = mr.Lottery.load(path)
    assert (old.bound, old.tight) == (None, False)
    old.save(again := tmp_path / "l.json")
    assert old.sha256 == hashlib.sha256(path.read_bytes()).hexdigest()
    added = {"version": 2, "bound": None, "tight": False}
    assert json.loads(again.read_text()) == json.loads(path.read_text()) | added
    new = mr.Lottery.load(again)
    assert list(map(new.draw_row, range(50))) == list(map(old.draw_row, range(50)))


def test_version_2_files_keep_their_meaning(tmp_path):
    pack, nearest = mr.Lottery.load(PACK), mr.Lottery.load(NEAREST)
    assert (pack.beta, pack.bound, pack.tight) == (0.75, 0.8, True)
    assert [pack.draw_row(seed) for seed in range(12)] == [0, 2, 0, 0, 0, 1, 0, 2, 1, 1, 1, 2]
    assert (nearest.mode, nearest.bound, nearest.mean) == (
        "nearest",
        0.7,
        {"up": 0.5, "down": -0.5},
    )
    assert [nearest.draw_row(seed) for seed in range(12)] == [0, 1, 0, 0, 0, 1, 0, 1, 1, 1, 0, 1]
    assert pack.save(tmp_path / "l.json") == hashlib.sha256(PACK.read_bytes()).hexdigest()


@pytest.mark.parametrize(
    ("path", "change", "cause"),
    [
        (PACK, {"bound": 0.7499}, "better than 0.7499, but its own beta is 0.75"),
        (NEAREST, {"bound": 0.71}, "its own distance is 0.707"),
        (COVER, {"version": 2, "bound": 1.26, "tight": False}, "its own beta is 1.25"),
        (FAIR, {"version": 2, "bound": 1, "tight": False}, "an exact lottery has none"),
        (NEAREST, {"tight": True}, "claims to be tight"),
        (PACK, {"bound": -1}, "bound"),
        (PACK, {"version": 1}, "version is 1"),
        (COVER, {"mode": "nearest"}, "version is 1"),
        (COVER, {"version": 2}, "lacks the field"),
    ],
)
def test_a_file_that_contradicts_itself_is_damaged(path, change, cause, tmp_path):
    (tmp_path / "l.json").write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(mr.MetaroundError, match=f"damaged.*{cause}"):
        mr.Lottery.load(tmp_path / "l.json")


def test_a_nearest_lottery_speaks_of_its_distance_and_not_of_beta():
    lottery = fresh(NEAREST)
    assert lottery.distance == as_dict(lottery)["distance"] == pytest.approx(ROOT_OF_HALF)
    ax = lottery.plot(Figure().subplots())
    for text in (words(lottery), repr(lottery), lottery._repr_html_(), ax.get_title()):
        assert "0.70711" in text and "beta" not in text
    assert "0.707106781" in lottery.verify()[1]
    result = json.loads(CliRunner().invoke(main, ["verify", str(NEAREST), "--json"]).stdout)
    assert (result["distance"], result["bound"]) == (lottery.distance, 0.7)


def test_beta_stays_true_in_nearest_mode():
    def nearest(path, x):
        return fresh(path, mode="nearest", point=np.array(x), bound=0.0, tight=False)

    mean = [0.625, 0.625, 0.75]
    assert nearest(COVER, [0.5, 1, 1]).beta == 1.25
    assert len(nearest(COVER, [0.5, 1, 1]).plot(Figure().subplots()).lines) == 1
    assert nearest(COVER, [1.0, 1, 0]).beta == np.inf
    assert replace(nearest(PACK, [1.0, 1, -1]), weights=np.array([0.5, 0.5, 0, 0])).beta == np.inf
    met = nearest(COVER, np.add(mean, 1e-12))
    assert met.beta == 1 and "mean = x" in repr(met) and "proven best" in words(met)


def test_drawing_from_an_unfinished_nearest_lottery_warns(caplog):
    fresh(NEAREST).draw(1)
    fresh(NEAREST, stopped="time_limit", bound=ROOT_OF_HALF).draw(1)
    assert not caplog.text
    fresh(NEAREST, stopped="time_limit").draw(1)
    assert "unfinished" in caplog.text


def test_the_methods_do_not_race_to_the_nearest_mean(triangle):
    with pytest.raises(mr.MetaroundError, match="cover or pack"):
        mr.compare([0.5] * 3, triangle, mode="nearest")
