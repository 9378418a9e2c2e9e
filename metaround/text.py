"""Files as text: reading them, showing them safely, and splitting them into numbers."""

from __future__ import annotations

import codecs
import gzip
import logging
import math
import os
import re
import zlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from metaround.errors import MetaroundError
from metaround.lazy import cached_property
from metaround.limits import MAX_FILE_BYTES, require_at_most

if TYPE_CHECKING:
    from metaround.arrays import Vector

FilePath = str | os.PathLike[str]
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")

_UNICODE = ["utf_8", "utf_16", "utf_32"]
_DEFAULT_CODE_PAGE = "cp1252"  # No program can tell code pages apart in a short file.
_MISTAKEN_FOR_UTF_8 = ("utf-16-", "utf-32-", "utf-7", "iso2022")
_NAME_THE_ENCODING = "name its code page with --encoding (encoding= in Python), such as cp1250"
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_DIGITS_AND_SPACE = str.maketrans("", "", "0123456789 \t\r\n")
_SPACE = re.compile(r"\s")
_BLOCK = 2**18


def read_bytes(path: FilePath) -> bytes:
    """Return a file's content, unpacked if its name ends in `.gz`, up to the size limit."""
    path = Path(path)
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    blocks, size = [], 0
    try:
        with opener(path, "rb") as file:
            require_at_most(path.stat().st_size, MAX_FILE_BYTES, f"Bytes in {path}")
            while block := file.read(2**22):
                size += len(block)
                require_at_most(size, MAX_FILE_BYTES, f"Bytes in {path}")
                blocks.append(block)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise MetaroundError(f"{path} is not a whole gzip file: {error}.") from error
    except (OSError, ValueError) as error:
        raise MetaroundError(f"Cannot read {path}: {cause_of(error)}.") from error
    return b"".join(blocks)


def text_of(data: bytes, path: FilePath, encoding: str | None = None) -> str:
    """The text in `data`, the content of `path`, with every kind of line end as a newline.

    Unicode is always read as such, so that one command can take files from several programs.
    Other text is in the code page `encoding`. Without one it is in Windows-1252, and a warning
    shows how that spells its words.
    """
    from charset_normalizer import from_bytes

    codec = _DEFAULT_CODE_PAGE if encoding is None else codec_of(encoding)
    candidates = [codec] if codec.startswith(_MISTAKEN_FOR_UTF_8) else [*_UNICODE, codec]
    # The library's own ranking is not used: to it tables of numbers look like noise, and short
    # files in UTF-8 like Windows-1252.
    matches = from_bytes(data, cp_isolation=candidates, threshold=10.0, preemptive_behaviour=False)
    match = min(matches, key=lambda found: found.encoding not in _UNICODE, default=None)
    if match is None or "\x00" in (text := str(match)):
        raise MetaroundError(
            f"{path} is not a text file in Unicode or {encoding or 'Windows-1252'}. Save it as "
            f"UTF-8, or {_NAME_THE_ENCODING}."
        )
    if encoding is None and match.encoding not in _UNICODE:
        logging.getLogger("metaround").warning(
            f"{path} is not Unicode, so it is read as Windows-1252, which gives "
            f"{_words_beyond_ascii(text)}. If that is misspelt, {_NAME_THE_ENCODING}."
        )
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def codec_of(encoding: str) -> str:
    """Python's own name for an encoding, which has several: Windows-1250 is cp1250."""
    try:
        "a".encode(encoding)  # This also refuses the codecs that are not for text, such as zip.
    except (LookupError, TypeError, ValueError):
        raise MetaroundError(
            f"There is no encoding {encoding!r}. Give a name such as cp1250, cp1251 or shift_jis."
        ) from None
    return codecs.lookup(encoding).name


def _words_beyond_ascii(text: str) -> str:
    """The first few words whose spelling depends on the code page."""
    lines = islice((line for line in text.split("\n") if not line.isascii()), 100)
    words = dict.fromkeys(re.split(r'[,;|" \t\r]', " ".join(lines)))
    return ", ".join([quoted(word) for word in words if not word.isascii()][:5])


def cause_of(error: Exception) -> str:
    """Why a file could not be read or written, without the system's error number."""
    return (error.strerror if isinstance(error, OSError) else None) or str(error)


def printable(text: str) -> str:
    r"""Escape the characters that a terminal would obey instead of showing.

    >>> print(printable("caf\u00e9\x1b[2J\n"))
    café\x1b[2J\n
    """
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def quoted(text: str) -> str:
    """Quote a piece of a file for a message, cut short if it is long."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def shortened(words: list[str], limit: int = 10) -> str:
    """The first few of `words`, and how many are left."""
    left = len(words) - limit
    return ", ".join(words[:limit]) + (f" and {left:,} more" if left > 0 else "")


def counted(count: int, one: str, many: str | None = None) -> str:
    """A count and its noun.

    >>> counted(1, "set"), counted(1200, "person", "people")
    ('1 set', '1,200 people')
    """
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def line_error(source_name: str, line: int, message: str) -> MetaroundError:
    """An error that says where in a file its cause lies."""
    return MetaroundError(f"{source_name}, line {line}: {message}")


class Tokens:
    """The numbers of a file in which any white space separates them.

    >>> tokens = Tokens("2 3\\n\\n4.5", "a.txt")
    >>> tokens.numbers.tolist(), tokens.line(2)
    ([2.0, 3.0, 4.5], 3)
    """

    def __init__(self, text: str, source_name: str) -> None:
        self.text = text
        self.source_name = source_name

    @cached_property
    def numbers(self) -> Vector:
        """Every token as a finite number; any other token is refused by its line."""
        import numpy as np

        parts = [np.empty(0)]
        for _, block in self._blocks():
            # Most blocks hold only indices, which convert ten times as fast as floats do.
            if block.strip() and not block.translate(_DIGITS_AND_SPACE):
                whole = np.fromstring(block, np.int64, sep=" ")
                if whole.max() < 10**15:
                    parts.append(whole.astype(np.float64))
                    continue
            words = block.split()
            try:
                part = np.array(words, dtype=np.float64)
            except ValueError:
                part = np.array([_number_or_nan(word) for word in words])
            if not np.isfinite(part).all():
                i = int(np.isfinite(part).argmin())
                before = sum(map(len, parts))
                raise self.error(before + i, f"{quoted(words[i])} is not a finite number.")
            parts.append(part)
        return np.concatenate(parts)

    def line(self, i: int) -> int:
        """The line of token `i`, or of the last token if there are not that many."""
        position = len(self.text.rstrip())
        for start, block in self._blocks():
            words = block.split(maxsplit=i)
            if len(words) > i:
                position = start + len(block) - len(words[i])
                break
            i -= len(words)
        return self.text.count("\n", 0, position) + 1

    def error(self, i: int, message: str) -> MetaroundError:
        """An error that names the file and the line of token `i`."""
        return line_error(self.source_name, self.line(int(i)), message)

    def _blocks(self) -> Iterator[tuple[int, str]]:
        """Cut the text between tokens, so that only a few exist as strings at a time."""
        start = 0
        while start < len(self.text):
            space = _SPACE.search(self.text, start + _BLOCK)
            end = space.end() if space else len(self.text)
            yield start, self.text[start:end]
            start = end


def _number_or_nan(word: str) -> float:
    try:
        return float(word)
    except ValueError:
        return math.nan
