"""Files in code pages: the names come out right, or a message names `--encoding`."""

import codecs
import json
import shutil
from pathlib import Path

import charset_normalizer
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import metaround as mr
from metaround.cli import main
from metaround.tables import inputs, read_rows
from metaround.text import text_of

TOWNS = ["Łódź", "Gdańsk"]
FILES = {
    "p.csv": "set,item,cost\nŁódź,x,1\nGdańsk,x,2\n",
    "x.csv": "name,value\nŁódź,0.5\nGdańsk,0.5\n",
    "losses.csv": "Łódź,Gdańsk\n3,1\n2,1\n",
    "today.csv": "Łódź,Gdańsk\n5,1\n",
    "shares.csv": "person,coordinate\nAnn,Łódź\nBob,Gdańsk\n",
    "people.csv": "name,town\nAnn,Łódź\nBob,Gdańsk\n",
    "quotas.csv": "feature,value,min,max\ntown,Łódź,0,1\ntown,Gdańsk,0,1\n",
}


@pytest.fixture(autouse=True)
def polish_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).write_text(text, encoding="cp1250")


def run(line):
    result = CliRunner().invoke(main, [*line.split(), "--json"])
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout), result.stderr


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        *[("Windows-1250", "Łódź"), ("cp1251", "Москва"), ("cp1254", "Y\u0131lmaz")],
        *[("cp850", "Zoë"), ("mac_roman", "Zoë"), ("latin-1", "Zoë"), ("cp1252", "Zoë")],
        *[("shift_jis", "東京"), ("gbk", "北京"), ("utf-16-le", "Zoe"), ("utf-8-sig", "Zoë")],
    ],
)
def test_a_named_encoding_gives_the_names_without_a_warning(encoding, name, caplog):
    Path("t.csv").write_text(f"{name},b\n1,2\n", encoding=encoding)
    assert read_rows("t.csv", encoding=encoding).labels == [name, "b"]
    assert "--encoding" not in caplog.text


@pytest.mark.parametrize("saved_as", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize("encoding", [None, "cp1250"])
def test_unicode_stays_unicode_whichever_code_page_is_named(saved_as, encoding, caplog):
    Path("t.csv").write_text("°C,Zoë\n3,4\n", encoding=saved_as)
    assert read_rows("t.csv", encoding=encoding).labels == ["°C", "Zoë"]
    assert "--encoding" not in caplog.text


def test_an_unnamed_code_page_is_never_read_silently(caplog):
    assert mr.read("p.csv").names == ["£ódŸ", "Gdañsk"]
    (warning,) = [record.getMessage() for record in caplog.records if record.levelname == "WARNING"]
    assert "Windows-1252, which gives '£ódŸ', 'Gdañsk'" in warning
    assert "--encoding" in warning


@pytest.mark.parametrize(
    ("saved_as", "encoding", "message"),
    [
        ("cp1250", None, "not a text file in Unicode or Windows-1252.*--encoding"),
        ("cp1250", "utf-8", "not a text file in Unicode or utf-8.*--encoding"),
        ("utf-16-be", None, "--encoding"),
        ("utf-8", "polish", "no encoding 'polish'"),
        ("utf-8", "zip", "no encoding 'zip'"),
        ("utf-8", 1250, "no encoding 1250"),
    ],
)
def test_refusals(saved_as, encoding, message):
    Path("t.csv").write_text("Šťastný,b\n1,2\n", encoding=saved_as)
    with pytest.raises(mr.MetaroundError, match=message):
        read_rows("t.csv", encoding=encoding)


@pytest.mark.parametrize(
    ("line", "files"),
    [
        ("round p.csv --point x.csv --costs x.csv", 2),
        ("compare p.csv --point x.csv --method lp", 2),
        ("fair p.csv --shares shares.csv --burden", 2),
        ("fair people.csv --quotas quotas.csv --size 1", 2),
        ("backtest p.csv losses.csv --learner leader", 2),
        ("start p.csv s.json --history losses.csv --learner leader", 2),
    ],
)
def test_a_command_reads_and_decodes_each_file_once_in_the_named_encoding(line, files, monkeypatch):
    read, decoded = [], []
    read_bytes, from_bytes = inputs.read_bytes, charset_normalizer.from_bytes

    def counted_read(path):
        read.append(path)
        return read_bytes(path)

    def counted_decode(data, **options):
        decoded.append(options["cp_isolation"][-1])
        return from_bytes(data, **options)

    monkeypatch.setattr(inputs, "read_bytes", counted_read)
    monkeypatch.setattr(charset_normalizer, "from_bytes", counted_decode)
    run(f"{line} --encoding cp1250")
    assert (len(read), decoded) == (files, ["cp1250"] * files)


def test_python_takes_the_encoding_too():
    problem = mr.read("p.csv", costs="x.csv", encoding="cp1250")
    assert (problem.names, problem.cost.tolist()) == (TOWNS, [0.5, 0.5])
    assert mr.backtest(problem, "losses.csv", "leader", encoding="cp1250").best_cost == 2


def test_a_learner_remembers_the_encoding():
    run("start p.csv s.json --history losses.csv --learner leader --encoding cp1250")
    assert run("next s.json")[0]["decision"] == {"Gdańsk": 1}
    assert run("update s.json today.csv")[0]["rounds"] == 3

    Path("dos.csv").write_text(FILES["losses.csv"], encoding="cp852")
    assert run("update s.json dos.csv --encoding cp852")[0]["rounds"] == 5
    assert run("next s.json")[0]["decision"] == {"Gdańsk": 1}

    Path("moved.csv").write_text(FILES["p.csv"], encoding="cp852")
    assert run("next s.json --problem moved.csv --encoding cp852")[0]["decision"] == {"Gdańsk": 1}


@pytest.mark.parametrize(("encoding", "chosen"), [("cp1252", "Genève"), ("cp1250", "Gdañsk")])
def test_released_states_on_files_in_a_code_page_open(encoding, chosen):
    shutil.copytree(Path(__file__).parent / "fixtures/code_pages", ".", dirs_exist_ok=True)
    state = f"{encoding}-v1.json"
    facts, _ = run(f"next {state}")
    assert (facts["rounds"], facts["decision"]) == (2, {chosen: 1})
    assert mr.Learner.load(state, mr.read(f"{encoding}.csv", encoding=encoding)).rounds == 2


def test_saved_files_are_utf_8_whatever_was_read():
    run("round p.csv --point x.csv --encoding cp1250 --out l.json")
    (unchecked,) = run("verify l.json p.csv --encoding cp1250")[0]["not_checked"]
    assert "no lottery has a lower beta" in unchecked
    text = Path("l.json").read_text(encoding="utf-8")
    Path("l.json").write_bytes(codecs.BOM_UTF8 + text.encode())
    assert list(mr.Lottery.load("l.json").coordinates.labels) == TOWNS
    for encoding, message in (("cp1250", "damaged"), ("utf-16", "Save it as UTF-8")):
        Path("l.json").write_text(text, encoding=encoding)
        with pytest.raises(mr.MetaroundError, match=message):
            mr.Lottery.load("l.json")


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text("a1 ,;\néÑüøß°€§±²ŁźЖ名\u2212", min_size=1, max_size=12))
def test_no_short_text_in_utf_8_is_taken_for_a_code_page(text):
    assert text_of(text.encode(), "f") == text
