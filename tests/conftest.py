import json
import os
from pathlib import Path

import pytest
from hypothesis import settings

import metaround as mr

settings.register_profile("seeded", deadline=None, derandomize=True, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public instances."""
    if "METAROUND_DATA" not in os.environ:
        pytest.skip("METAROUND_DATA is not set")
    folder = Path(os.environ["METAROUND_DATA"])
    return folder / "data" if (folder / "data").is_dir() else folder


@pytest.fixture(scope="session")
def cases(data):
    """Small inputs with known answers, by id, from `cases.json` beside the data."""
    path = data.parent / "cases.json"
    if not path.exists():
        pytest.skip("there is no cases.json beside METAROUND_DATA")
    return {case["id"]: case for case in json.loads(path.read_text())}


@pytest.fixture
def triangle():
    """Three sets, any two of which cover the three items."""
    return mr.SetCover([[1, 1, 0], [0, 1, 1], [1, 0, 1]], [1, 1, 1])


@pytest.fixture
def cluster():
    """Two Dask worker processes on loopback."""
    from distributed import Client, LocalCluster

    settings = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **settings) as workers, Client(workers):
        yield
