"""Redraw docs/pictures/ by running the tutorial's code there: `python docs/site/pictures.py`."""

import contextlib
import re
from pathlib import Path

import matplotlib

DOCS = Path(__file__).resolve().parent.parent
CODE = re.compile(r"^```python\n(?!>>>)(.*?)^```$", re.MULTILINE | re.DOTALL)


def draw(folder):
    """Run the tutorial in `folder`. Its `>>>` examples only show results, and are left out."""
    tutorial = (DOCS / "tutorial.md").read_text(encoding="utf-8")
    with contextlib.chdir(folder), matplotlib.rc_context({"savefig.dpi": 130}):
        exec("\n".join(CODE.findall(tutorial)), {})


if __name__ == "__main__":
    matplotlib.use("Agg")
    draw(DOCS / "pictures")
