"""The cache of compiled kernels: always current, and never more than a loss of time."""

import errno
import importlib
import pkgutil
import sys
from pathlib import Path
from types import ModuleType

import numba
import pytest
from click.testing import CliRunner
from numba.extending import is_jitted

import metaround as mr
from metaround.cli import main
from metaround.jit.cache import _edition, _source, kernel_sources

KERNEL = "from metaround.jit import kernel\n{}\n@kernel\ndef {}(x):\n    return {}\n"
SOURCES = {
    "plain": "STEP = 1\n",
    "callee": KERNEL.format("from metaround.plain import STEP", "step", "x + STEP"),
    "caller": KERNEL.format("from metaround.callee import step", "run", "10 * step(x)"),
}


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Import three small modules as a new process would; run a kernel; say if it was cached."""
    monkeypatch.setattr(mr, "__path__", [*mr.__path__, str(tmp_path)])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")

    def start(**changed):
        for name, source in (SOURCES | changed).items():
            (tmp_path / f"{name}.py").write_text(source)
        importlib.invalidate_caches()
        _edition.cache_clear()
        _source.cache_clear()
        run = importlib.import_module("metaround.caller").run
        result = run(1), bool(run.stats.cache_hits)
        for name in SOURCES:
            del sys.modules[f"metaround.{name}"]
            delattr(mr, name)
        return result

    return start


def test_a_kernel_is_compiled_again_just_when_its_sources_change(start, tmp_path):
    assert start() == (20, False)
    assert start(plain="STEP = 1\nOTHER = 2\n") == (20, True)
    assert start(plain="STEP = 2\n") == (30, False)
    assert start(callee="\n" + SOURCES["callee"].replace("+", "-")) == (0, False)
    assert len(list(tmp_path.rglob("*.nb?"))) == 2


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: content[:900] + bytes(300) + content[1200:],
    ],
    ids=["empty", "cut off", "garbled"],
)
def test_a_damaged_cache_is_written_again(start, tmp_path, damage):
    start()
    for path in tmp_path.rglob("*.nbc"):
        path.write_bytes(damage(path.read_bytes()))
    assert [start(), start()] == [(20, False), (20, True)]


def test_a_full_disk_leaves_no_old_kernel_in_use(start, monkeypatch):
    def refuse(path, content):
        raise OSError(errno.ENOSPC, "No space left on device")

    start()
    monkeypatch.setattr(Path, "write_bytes", refuse)
    assert [start(plain="STEP = 2\n") for _ in range(2)] == [(30, False)] * 2


def test_kernels_run_where_no_folder_is_writable(start, tmp_path, monkeypatch):
    (tmp_path / "__pycache__").touch()
    for variable in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(variable, str(tmp_path / "__pycache__"))
    assert start() == (20, False)


def test_the_key_covers_all_that_our_kernels_read():
    for found in pkgutil.walk_packages(mr.__path__, "metaround."):
        if found.name.endswith("__main__"):
            continue
        names = vars(importlib.import_module(found.name))
        own = [k for k in names.values() if is_jitted(k) and k.__module__ == found.name]
        for name in {name for k in own for name in k.py_func.__code__.co_names} & names.keys():
            value = names[name]
            if isinstance(value, int | float):
                assert name.isupper(), (found.name, name)
            elif isinstance(value, ModuleType):
                assert not value.__name__.startswith("metaround"), (found.name, name)
            elif (home := getattr(value, "__module__", "")).startswith("metaround"):
                assert home in kernel_sources(found.name), (found.name, name)


def test_the_end_of_a_file_is_not_taken_for_ctrl_c(monkeypatch):
    def end(**options):
        raise EOFError("Ran out of input")

    monkeypatch.setattr("metaround.cli.demo.command.callback", end)
    result = CliRunner().invoke(main, ["demo"])
    assert result.exit_code == 1
    assert "ended too soon" in result.stderr


def test_windows_gets_the_words_as_they_were_typed(monkeypatch):
    given = {}
    monkeypatch.setattr("click.Group.main", lambda self, **options: given.update(options))
    with pytest.raises(SystemExit):
        main()
    assert given["windows_expand_args"] is False
