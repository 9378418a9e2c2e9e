"""Random tables in random forms: each is read as written or refused, and few are refused."""

import csv
import io
import random

import pytest

from metaround.errors import MetaroundError
from metaround.tables import read_rows, read_vector

NAMES = ["a", "B c", "007", "NA", "1e3", "x", "name", "12", "Zoë", "p, q", "date", "May", "3-4"]


def some_labels(rng):
    n = rng.randint(2, 7)
    return rng.sample(NAMES, n) if rng.random() < 0.5 else [str(i + 1) for i in range(n)]


def some_numbers(rng, rounds, n):
    pool = rng.choice([[0, 1], [0, 0.5, 1], [0.25, 0.125, 12.5, 1500.75], [0, 1, 2, 3, 7, 40]])
    return [[rng.choice(pool) for _ in range(n)] for _ in range(rounds)]


def saved(rng, rows):
    """`rows` as some program or person might save them."""
    separator = rng.choice(",;\t|")
    mark = rng.choice(".,") if separator != "," else "."
    text = io.StringIO()
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.writer(text, delimiter=separator, quoting=quoting)
    if rng.random() < 0.3:
        text.write(rng.choice(["Report\n", "Costs for 2024, by week\n\n", "# made by us\n"]))
    padding = [""] * rng.choice([0, 0, 1])
    for row in rows:
        cells = [cell if isinstance(cell, str) else str(cell).replace(".", mark) for cell in row]
        writer.writerow(cells + padding)
        text.write("\n" * (rng.random() < 0.1))
    return text.getvalue()


def vector_case(rng):
    labels = some_labels(rng)
    [values] = some_numbers(rng, 1, len(labels))
    pairs = rng.sample(list(zip(labels, values, strict=True)), len(labels))
    forms = [
        [rng.choice([("name", "value"), ("Depot", "Share of it"), ("", "0")]), *pairs],
        pairs,
        list(zip(*pairs, strict=True)),
        [values],
        [[value] for value in values],
        [["weight"], *([value] for value in values)],
    ]
    text = saved(rng, rng.choice(forms))
    return text, lambda path: read_vector(path, labels, missing=0).tolist(), values


def rows_case(rng):
    labels = some_labels(rng)
    values = some_numbers(rng, rng.randint(1, 6), len(labels))
    order = rng.sample(range(len(labels)), len(labels))
    wide = [[row[j] for j in order] for row in (labels, *values)]
    days = ["Day", *(f"2024-03-{i + 10}" for i in range(len(values)))]
    long = [[t + 1, labels[j], row[j]] for t, row in enumerate(values) for j in order]
    forms = [
        wide,
        values,
        [[day, *row] for day, row in zip(days, wide, strict=True)],
        [[i - 1 if i else "", *row] for i, row in enumerate(wide)],
        [["round", "item", "loss"], *rng.sample(long, len(long))],
    ]
    text = saved(rng, rng.choice(forms))
    return text, lambda path: read_rows(path, labels).values.tolist(), values


@pytest.mark.parametrize("case", [vector_case, rows_case])
def test_no_silent_misread(case, tmp_path):
    rng, path, refused = random.Random(0), tmp_path / "t.csv", 0
    for _ in range(1500):
        text, read, expected = case(rng)
        path.write_bytes(text.encode())
        try:
            assert read(path) == expected, text
        except MetaroundError:
            refused += 1
    assert refused < 0.05 * 1500
