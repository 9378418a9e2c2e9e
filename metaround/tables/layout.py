"""Finding the table in a file: its separator, its cells, and the titles above it."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice

from metaround.errors import MetaroundError
from metaround.labels import fold
from metaround.tables.inputs import Inputs, TableFile, content_of
from metaround.tables.names import columns_called
from metaround.tables.numbers import is_number
from metaround.tables.spreadsheets import sheet_records
from metaround.tables.table import JOINT, Table
from metaround.text import FilePath, line_error

# Rarest first: a comma or a space in a file is no sign that it separates anything.
_SEPARATORS = ("\t", ";", "|", ",")
_SAMPLE = 40
_HINT = re.compile(r'\s*"?sep=([^\w"\n])"?[^\w\n]*$', re.IGNORECASE | re.MULTILINE)

Numbered = tuple[int, str]


def read_table(path: FilePath, *, expected: Collection[str] = (), spaces: bool = True) -> Table:
    """Read a table that has a header. `expected` names help to find it, and the separator.

    Without `spaces`, those never separate cells.
    """
    return read_grid(path, expected=expected, spaces=spaces).with_header().without_index()


def read_grid(path: FilePath, *, expected: Collection[str] = (), spaces: bool = True) -> Table:
    """Read every row below the titles, for a caller that can tell whether one is a header."""
    file = path if isinstance(path, TableFile) else Inputs().open(path)
    inputs = file.inputs
    known = _Known([*expected, *inputs.chosen.values(), *inputs.ignore])
    content = inputs.content(file) if file is path else content_of(file, None)
    if isinstance(content, bytes):
        separator, records = "\t", sheet_records(file, content, known.count)
    else:
        separator, records = _text_records(content, file.path, known, spaces)
    del content  # The records take its place in memory.
    return _without_ignored(_below_titles(file, separator, records, known))


def _without_ignored(grid: Table) -> Table:
    """Drop the columns that the user named. One name may list several, with commas between."""
    file, titles = grid.file, grid.row(0)
    file.inputs.titles.update(dict.fromkeys(filter(None, titles)))
    dropped: set[int] = set()
    for given in file.inputs.ignore:
        whole = columns_called(titles, given)
        found = [whole] if whole else [columns_called(titles, part) for part in given.split(",")]
        dropped.update(*found)
        if all(found):
            file.inputs.used["ignore", given] = file
    if not dropped:
        return grid
    if len(dropped) == len(titles):
        raise grid.error(0, "--ignore leaves no column to read.")
    file.ignored.update(dict.fromkeys(titles[j] for j in sorted(dropped)))
    return grid.select([j for j in range(len(titles)) if j not in dropped])


class _Known:
    """The names that a caller expects. Numbers do not count, as any cell might be one."""

    def __init__(self, expected: Collection[str]) -> None:
        self._words = {fold(name) for name in expected if not name.isdigit()}

    def count(self, cells: Iterable[str]) -> int:
        return len(self._words.intersection(map(fold, cells))) if self._words else 0


def _text_records(
    text: str, source: str, known: _Known, spaces: bool
) -> tuple[str, Iterator[Numbered]]:
    lines = text.replace(JOINT, " ").removesuffix("\x1a").split("\n")
    if hint := _HINT.match(text[:100]):
        separator = hint[1]
        lines[text.count("\n", 0, hint.start(1))] = ""
    else:
        sample = list(islice(filter(str.strip, lines), _SAMPLE))
        if len(sample) > 1 and not lines[1].strip() and _is_sentence(lines[0], sample[1], known):
            lines[0], sample = "", sample[1:]
        separator = _separator(sample, known, spaces)
    return separator, _records(lines, separator, source)


def _is_sentence(line: str, below: str, known: _Known) -> bool:
    """Whether the commas of a line that stands alone are those of prose, not of the table."""
    cells = line.split(",")
    spaced = ", " in line and ", " not in below and not re.search(r'[;|\t"]', line)
    worded = any(" " in cell.strip() for cell in cells) and not any(map(is_number, cells))
    return spaced and worded and not known.count(cells)


def _separator(sample: list[str], known: _Known, spaces: bool) -> str:
    """The separator that shows most known names; of equals, the first that splits most lines."""

    def merit(separator: str) -> tuple[int, bool]:
        rows = [_split(line[:20_000], separator) for line in sample]
        splits = [len(row) > 1 for row in rows]
        mostly = 2 * sum(splits) > len(rows) or (len(rows) > 2 and all(splits[-2:]))
        if separator == " " and mostly:  # Names have spaces too, so ask for more.
            mostly = len(set(map(len, rows))) == 1 or any(map(is_number, rows[-1][-1:]))
        return known.count(chain.from_iterable(rows)), mostly or (len(rows) == 2 and splits[1])

    if not sample:
        return ","
    merits = {separator: merit(separator) for separator in _SEPARATORS}
    best = max(merits, key=merits.__getitem__)
    if spaces and not merits[best][1] and merit(" ") > merits[best]:
        return " "
    return best


def _split(line: str, separator: str) -> list[str]:
    line = line.strip() if separator == " " else line
    return next(csv.reader([line.replace("\r", "")], delimiter=separator, skipinitialspace=True))


def _records(lines: list[str], separator: str, source: str) -> Iterator[Numbered]:
    """Join each row's cells by JOINT. It empties `lines` on the way, to hold the text once."""
    end = 1 + len(lines)
    lines.reverse()

    def continued(line: str, number: int) -> Iterator[str]:
        yield (line.strip() if separator == " " else line) + "\n"
        while lines:
            yield lines.pop() + "\n"
        raise line_error(source, number, "a quote opens here and never closes.")

    while lines:
        number, line = end - len(lines), lines.pop()
        if '"' in line:
            reader = csv.reader(continued(line, number), delimiter=separator, skipinitialspace=True)
            try:
                yield number, JOINT.join(next(reader))
            except csv.Error as error:
                raise line_error(source, number, f"a quote is not closed: {error}.") from error
        elif not line.startswith("```"):
            yield (
                number,
                JOINT.join(line.split()) if separator == " " else line.replace(separator, JOINT),
            )


def _below_titles(
    file: TableFile, separator: str, rows: Iterable[Numbered], known: _Known
) -> Table:
    lines, records = [], []
    for line, record in rows:
        if record and not record.isspace():  # A joint counts as white space.
            lines.append(line)
            # Spellings that look the same must give the same name.
            records.append(unicodedata.normalize("NFC", record).replace("\u00a0", " "))
    if not records:
        raise MetaroundError(f"{file} is empty.")
    sample = [record.split(JOINT, 2000)[:2000] for record in records[:_SAMPLE]]
    start = _first_row(sample, lines, known)
    return Table.headless(file, separator, records[start:], lines[start:])


def _first_row(rows: list[list[str]], lines: list[int], known: _Known) -> int:
    """Where the table starts: past rows that are narrower than it and hold no data."""
    counts = [known.count(row) for row in rows]
    named = counts.index(max(counts))
    if counts[named] >= 2 and not any(map(is_number, rows[named])):
        # A row right above that looks like the last one is data, and so is this one then.
        joined = named > 0 and lines[named] == lines[named - 1] + 1
        like_data = joined and _kinds(rows[named - 1]) == _kinds(rows[-1])
        if not like_data and not any(map(_is_numeric, rows[:named])):
            return named
    extents = [len(JOINT.join(row).rstrip().split(JOINT)) for row in rows]
    tally = Counter(extents[len(rows) // 2 :])
    usual = max(tally, key=lambda extent: (tally[extent], extent))
    full = next(i for i, extent in enumerate(extents) if extent >= usual)
    # A narrow row of several cells may be data with a value left out, unless it stands apart.
    apart = lines[full] > lines[full - 1] + 1 or not any(map(is_number, rows[full]))
    for i, row in enumerate(rows):
        if row[0].startswith("# ") and (i < full or extents[i] == 1):
            continue
        if i >= full or (extents[i] > 1 and not apart) or counts[i] or _is_numeric(row):
            return i
    return 0


def _is_numeric(row: list[str]) -> bool:
    return all(is_number(cell) for cell in row if cell.strip())


def _kinds(row: list[str]) -> list[bool]:
    return [is_number(cell) for cell in row if cell.strip()]
