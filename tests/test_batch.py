"""Rounding many points, on any of joblib's backends."""

import joblib
import numpy as np
import pandas as pd
import pytest

import metaround as mr
from tests.truth import point_in, random_matrix


@pytest.mark.parametrize("backend", ["threading", "dask"])
def test_workers_give_the_serial_lotteries(request, backend):
    if backend == "dask":
        request.getfixturevalue("cluster")
    rng = np.random.default_rng(0)
    matrix = random_matrix(rng, 45, 45, 4)
    cover, points = mr.SetCover(matrix), np.array([point_in(rng, matrix) for _ in range(4)])
    for oracle in (cover, cover.oracle("lp-rounding")):
        serial = [mr.metaround(x, oracle, eps=0.05) for x in points]
        with joblib.parallel_config(backend):
            shared = mr.metaround_many(points, oracle, n_jobs=2, eps=0.05)
        for ours, theirs in zip(shared, serial, strict=True):
            assert np.array_equal(ours.weights, theirs.weights)
            assert (ours.solutions != theirs.solutions).nnz == 0


def test_a_frames_rows_are_matched_by_name_and_named_in_errors():
    cover = mr.SetCover({"a": "x", "b": "x"})
    points = pd.DataFrame({"b": [1.0, 0.1], "a": [0.0, 0.1]}, index=["monday", "tuesday"])
    assert mr.metaround_many(points[:1], cover)[0].mean.to_dict() == {"a": 0, "b": 1}
    with pytest.raises(mr.MetaroundError, match="Point 'tuesday'"):
        mr.metaround_many(points, cover)


def test_ctrl_c_ends_the_batch(triangle):
    def interrupt(now):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        mr.metaround_many([[0.5] * 3] * 2, triangle, callback=interrupt)
