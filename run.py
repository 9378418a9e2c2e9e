"""Set metaround up in .venv and run it. Python 3.11 or later is all that this needs.

python3 run.py demo           see it work
python3 run.py test [ARGS]    run the tests; ARGS go to pytest
python3 run.py ARGS           any other `metaround` command
"""

import hashlib
import os
import shutil
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
STAMP = VENV / "metaround-installed"  # Holds what is installed; is empty while pip runs.


def set_up(extras: str) -> None:
    """Install the project with `extras`, unless this pyproject.toml is installed already."""
    base = f"{ROOT} {sys.version_info[:2]}\n"
    wanted = base + hashlib.sha256((ROOT / "pyproject.toml").read_bytes()).hexdigest() + extras
    installed = STAMP.read_text(encoding="utf-8") if STAMP.exists() and PYTHON.exists() else ""
    if installed.startswith(wanted):
        return
    print(f"Setting up {VENV}. This takes a minute or two.", file=sys.stderr)
    # Start afresh after a set-up that broke off, or after the folder has moved. An environment
    # that someone else made has no stamp, and keeps its packages.
    if STAMP.exists() and not installed.startswith(base):
        for part in VENV.iterdir():
            if part.is_dir() and not part.is_symlink():
                shutil.rmtree(part)
    VENV.mkdir(exist_ok=True)
    STAMP.write_text("", encoding="utf-8")
    if not installed.startswith(base):
        venv.create(VENV, symlinks=os.name != "nt", with_pip=True)
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*pip, "--editable", f".{extras}"], cwd=ROOT, stdout=sys.stderr, check=True)
    STAMP.write_text(wanted, encoding="utf-8")


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"metaround needs Python 3.11 or later; this is {sys.version.split()[0]}.")
    testing = arguments[:1] == ["test"]
    try:
        set_up("[test]" if testing else "")
    except (subprocess.CalledProcessError, OSError) as error:
        sys.exit(f"The set-up failed; run this again to retry. {error}")
    except KeyboardInterrupt:
        sys.exit("The set-up was interrupted; run this again to retry.")
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for the command to handle.
    if not testing:
        return subprocess.call([PYTHON, "-m", "metaround", *arguments])
    one_thread = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    pytest = [PYTHON, "-m", "pytest", "-n", "2", *arguments[1:]]
    return subprocess.call(pytest, cwd=ROOT, env={**one_thread, **os.environ})


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
