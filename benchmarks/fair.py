"""Fair panels, against the sortition-algorithms package."""

import csv
import logging
import time
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import numpy as np

import metaround as mr
from benchmarks.report import NoData, Page, data_folder, duration, median_time

People = dict[str, dict[str, str]]
Bounds = dict[str, dict[str, tuple[int, int]]]
Pool = tuple[People, int, Bounds]

FOUR, SEVEN = (2, 4, 5, 3), (2, 4, 5, 3, 2, 4, 6)  # The number of values of each feature.


def generated(n: int, size: int, features: tuple[int, ...], leeway: int, seed: int) -> Pool:
    """Quotas follow a population, give or take `leeway`; its groups volunteer at unequal rates."""
    rng = np.random.default_rng(seed)
    people: People = {f"p{i}": {} for i in range(n)}
    bounds: Bounds = {}
    for f, count in enumerate(features):
        population = rng.dirichlet(np.full(count, 6.0))
        volunteers = population * rng.uniform(0.35, 1, count)
        values = rng.choice(count, n, p=volunteers / volunteers.sum())
        for person, value in zip(people.values(), values, strict=True):
            person[f"f{f}"] = f"v{value}"
        bounds[f"f{f}"] = {
            f"v{v}": (max(int(due) - leeway, 0), int(due) + 1 + leeway)
            for v, due in enumerate(population * size)
        }
    return people, size, bounds


def published(people: Path, quotas: Path, size: int) -> Pool:
    bounds: Bounds = {}
    for feature, value, low, high, *_ in list(csv.reader(quotas.read_text().splitlines()))[1:]:
        bounds.setdefault(feature, {})[value] = (int(low), int(high))
    rows = csv.DictReader(people.read_text().splitlines())
    return {f"p{i}": {f: row[f] for f in bounds} for i, row in enumerate(rows)}, size, bounds


def ours(pool: Pool, rule: str) -> tuple[float, mr.Lottery]:
    found = []
    seconds = median_time(lambda: found.append(mr.fair(mr.Quotas(*pool), rule)), budget=0.5)
    found[0].verify(mr.Quotas(*pool))
    return seconds, found[0]


def peer(pool: Pool, backend: str) -> tuple[float, float]:
    """The CPU time of its maximin search alone, and its lowest chance."""
    from sortition_algorithms.committee_generation.maximin import find_distribution_maximin
    from sortition_algorithms.features import read_in_features
    from sortition_algorithms.people import read_in_people
    from sortition_algorithms.settings import Settings

    people, size, bounds = pool
    quotas = [
        {"feature": feature, "value": value, "min": str(low), "max": str(high)}
        for feature, values in bounds.items()
        for value, (low, high) in values.items()
    ]
    features = read_in_features(list(quotas[0]), quotas, size)[0]
    rows = [{"id": name, **person} for name, person in people.items()]
    members = read_in_people(["id", *bounds], rows, features, Settings("id", []))[0]
    logging.disable(logging.INFO)
    try:
        start = time.process_time()
        panels, weights, _ = find_distribution_maximin(features, members, size, [], backend)
        seconds = time.process_time() - start
    finally:
        logging.disable(logging.NOTSET)
    chances = dict.fromkeys(people, 0.0)
    for panel, weight in zip(panels, weights, strict=True):
        for name in panel:
            chances[name] += weight
    return seconds, min(chance for chance in chances.values() if chance > 0)


def small_pools(quick: bool) -> dict[str, Pool]:
    pools = {"24 of 200, 4 features": generated(200, 24, FOUR, 0, seed=100)}
    if not quick:
        pools["24 of 200, 4 features, loose"] = generated(200, 24, FOUR, 1, seed=101)
        pools["24 of 200, 7 features"] = generated(200, 24, SEVEN, 0, seed=102)
        with suppress(NoData):
            folder = data_folder() / "fairness"
            small, real = folder / "example_small_20", folder / "sortition_foundation"
            pools["20 of 200, Flanigan et al."] = published(
                small / "respondents.csv", small / "categories.csv", 20
            )
            pools["22 of 150, Sortition Foundation"] = published(
                real / "candidates.csv", real / "features.csv", 22
            )
    return pools


def compare(page: Page, quick: bool) -> None:
    backends = ["mip-cbc"] if find_spec("mip") else []
    backends += ["highspy"] if not (quick and backends) else []
    rows = []
    for backend in backends:  # Loads its solvers.
        peer(generated(20, 4, (2,), 1, seed=0), backend)
    for name, pool in small_pools(quick).items():
        seconds, lottery = ours(pool, "maximin")
        runs = {backend: peer(pool, backend) for backend in backends}
        fastest = min(runs, key=lambda backend: runs[backend][0])
        ratio, lowest = runs[fastest][0] / seconds, max(chance for _, chance in runs.values())
        times = (duration(seconds), duration(runs[fastest][0]), fastest)
        rows.append((name, *times, ratio, f"{lottery.worst_chance:.6f}", f"{lowest:.6f}"))
    page.text(
        "Our time covers building `mr.Quotas` and the whole `mr.fair` call; the peer's covers "
        f"its search alone. It runs on each of the solvers {', '.join(backends)}, and gets its "
        "best time and its best lowest chance. Times are CPU times."
    )
    header = ["panel", "metaround", "peer", "its solver", "times faster", "lowest chance"]
    page.table([*header, "the peer's"], rows)


def run(quick: bool) -> None:
    installed = find_spec("sortition_algorithms") is not None
    peers = ["sortition-algorithms", *(["mip"] if find_spec("mip") else [])] if installed else []
    page = Page("fair", "Fair panels", quick=quick, libraries=peers)
    ours(generated(30, 6, FOUR[:2], 1, seed=0), "leximin")  # Loads the kernels.
    page.heading("Maximin, against sortition-algorithms")
    if installed:
        compare(page, quick)
    else:
        page.text("Not run: install the `benchmarks` extra.")

    page.heading("Leximin for 100 of 2,000, with 7 features")
    rows = []
    for seed in range(200, 201 if quick else 206):
        pool = generated(2000, 100, SEVEN, seed % 2, seed)
        seconds, lottery = ours(pool, "leximin")
        kinds, proven = mr.Quotas(*pool).kinds.counts.n, lottery.fairness.proven
        chance = f"{lottery.worst_chance:.6f}"
        rows.append((seed % 2, kinds, duration(seconds), len(lottery.weights), chance, proven))
    header = ["leeway in the quotas", "kinds of people", "time", "panels", "lowest chance"]
    page.table([*header, "proven"], rows)
    page.text("The peer's leximin needs a Gurobi licence, so it is not compared.")
    page.save()
