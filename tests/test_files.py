"""Reading text, and saving files so that nothing is lost."""

import gzip
import os
import re
import stat
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec
import numpy as np
import pytest

from metaround import limits, storage, text
from metaround.errors import MetaroundError
from metaround.tables import Inputs


class Note(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    format: str = "note"
    version: int = 2
    size: float


@pytest.mark.parametrize("words", ["é", "a;\u22122", "Zoë,€5\n", "名前,値", "1,2\n3,4", "§¶;±"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_unicode_is_never_taken_for_a_code_page(tmp_path, words, encoding):
    (tmp_path / "f").write_bytes(words.replace("\n", "\r\n").encode(encoding))
    assert Inputs().content(tmp_path / "f") == words


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("absent", None, "No such file"),
        (".", None, "directory"),
        ("junk", bytes(range(256)), "not a text file"),
        ("cut.gz", gzip.compress(b"1 2 3" * 99)[:-9], "not a whole gzip"),
        ("plain.gz", b"1 2 3", "not a whole gzip"),
        ("big", b"1" * 1001, "above the limit"),
        ("bomb.gz", gzip.compress(b"1" * 1001), "above the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unreadable_files(tmp_path, monkeypatch, name, content, message):
    monkeypatch.setattr(text, "MAX_FILE_BYTES", 1000)
    if content:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(MetaroundError, match=message):
        Inputs().content(tmp_path / name)


def test_tokens_know_their_lines_in_a_long_file():
    lines = [f" {2 * i}\t{2 * i + 1} " for i in range(60_000)]
    tokens = text.Tokens("\n".join(lines) + "\n\n", "f")
    np.testing.assert_array_equal(tokens.numbers, np.arange(120_000))
    assert [tokens.line(i) for i in (0, 1, 2, 99_999, 10**9)] == [1, 1, 2, 50_000, 60_000]
    for word in ("x", "nan", "1e999"):
        lines[55_000] = f"1 {word}"
        with pytest.raises(MetaroundError, match=f"f, line 55001: '{word}'"):
            _ = text.Tokens("\n".join(lines), "f").numbers


def test_save_and_load(tmp_path):
    written = storage.save(tmp_path / "n.json", Note(size=0.1))
    assert written == (tmp_path / "n.json").read_bytes()
    assert storage.load(tmp_path / "n.json", Note, "note") == Note(size=0.1)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "not a note file"),
        ("a,b", "not a note file"),
        ('{"size": 1}', "has no format"),
        ('{"format": "list", "version": 2}', "its format is 'list'"),
        ('{"format": "note", "size": 1}', "has no version"),
        ('{"format": "note", "version": 3, "new": 1}', "version 3.*Upgrade"),
        ('{"format": "note", "version": 2, "si', "cut-off"),
        ('{"format": "note", "version": 2, "size": null}', r"damaged.*\$\.size"),
        ('{"a":' * 5000, "damaged|cut-off"),
    ],
    ids=range(9),
)
def test_files_that_do_not_load(tmp_path, content, message):
    (tmp_path / "n.json").write_text(content)
    with pytest.raises(MetaroundError, match=message):
        storage.load(tmp_path / "n.json", Note, "note")


def test_a_failed_write_keeps_the_old_file(tmp_path, monkeypatch):
    def disk_full(_):
        raise OSError(28, "No space left on device")

    (tmp_path / "f").write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(MetaroundError, match="No space left"):
        storage.write_atomically(tmp_path / "f", b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_one_of_many_racing_writers_wins(tmp_path):
    def write(i):
        try:
            storage.write_atomically(tmp_path / "f", bytes([i]), overwrite=False)
        except MetaroundError:
            return b""
        return bytes([i])

    with ThreadPoolExecutor(8) as pool:
        winners = b"".join(pool.map(write, range(8)))
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [winners]


@pytest.mark.skipif(os.name == "nt", reason="POSIX permissions and links")
def test_a_private_file_behind_a_link_stays_so(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.touch(mode=0o600)
    link.symlink_to(real)
    storage.write_atomically(link, b"new")
    assert (real.read_bytes(), stat.S_IMODE(real.stat().st_mode)) == (b"new", 0o600)


def test_the_manual_states_every_limit():
    page = (Path(__file__).parents[1] / "docs" / "files.md").read_text(encoding="utf-8")
    stated = re.findall(r"^\|.*\| (\S+)(?: GiB)? \|$", page.partition("## Limits")[2], re.MULTILINE)
    spellings = {2**30: "1", 1e100: "1e100"}
    wanted = [value for name, value in vars(limits).items() if name.startswith("MAX_")]
    assert Counter(spellings.get(value, f"{value:,}") for value in wanted) <= Counter(stated)


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap is Linux's")
def test_a_billion_sets_are_refused_under_a_memory_cap(tmp_path):
    (tmp_path / "scp").write_text("3 1000000000\n1 1 1\n")
    capped = ["sh", "-c", 'ulimit -v 1000000; OPENBLAS_NUM_THREADS=1 exec "$@"', "sh"]
    command = [sys.executable, "-m", "metaround", "round", tmp_path / "scp", "--format", "scp"]
    result = subprocess.run([*capped, *command], capture_output=True, text=True, check=False)
    assert result.returncode == 1
    assert result.stderr.endswith("line 1: 1,000,000,000 sets; there may be 1 to 10,000,000\n")
