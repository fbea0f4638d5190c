"""Precomputed distances stand in for a table of points."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist, pdist
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score

import commdetect
from commdetect import Features, GraphError, as_graph, detect

POINTS, GROUPS = make_blobs(120, 8, centers=4, random_state=0)
DISTANCES = cdist(POINTS, POINTS)


def precomputed(matrix):
    return Features(matrix, metric="precomputed")


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "cosine"])
def test_the_groups_are_found_and_new_rows_placed(metric):
    model = commdetect.CommunityClustering(metric="precomputed")
    model.fit(cdist(POINTS[:100], POINTS[:100], metric))
    labels = [*model.labels_, *model.predict(cdist(POINTS[100:], POINTS[:100], metric))]
    assert adjusted_rand_score(GROUPS, labels) == 1


@pytest.mark.parametrize("metric", ["cityblock", "sqeuclidean"])
def test_other_distances_neither_add_axes_nor_lose_any(metric):
    points, moons = make_moons(400, noise=0.06, random_state=0)
    result = detect(precomputed(cdist(points, points, metric)))
    assert adjusted_rand_score(moons, result.best.primary) == 1


@pytest.mark.parametrize(
    ("metric", "columns"), [("cityblock", 3), ("cityblock", 5), ("chebyshev", 5), ("chebyshev", 10)]
)
def test_other_distances_leave_a_cloud_whole_and_clusters_apart(metric, columns):
    points, groups = np.random.default_rng(0).normal(size=(300, columns)), np.arange(300) % 3
    assert len(detect(precomputed(cdist(points, points, metric))).partition) == 1
    points += 5 * np.eye(columns)[groups]
    found = detect(precomputed(cdist(points, points, metric))).best.primary
    assert adjusted_rand_score(groups, found) > 0.95


def test_a_narrow_gap_between_long_clusters_keeps_its_axis():
    rng, groups = np.random.default_rng(0), np.arange(400) % 2
    points = np.c_[rng.uniform(0, 60, 400), rng.normal(5 * groups, 0.3)]
    found = detect(precomputed(cdist(points, points, "cityblock"))).best.primary
    assert adjusted_rand_score(groups, found) == 1


def test_euclidean_distances_are_kept_whatever_the_order_of_the_columns(tmp_path):
    names = [f"p{n}" for n in range(120)]
    detect(precomputed(pd.DataFrame(DISTANCES, names, names).iloc[:, ::-1])).save(tmp_path / "r")
    points = commdetect.load(tmp_path / "r").data.views[0].points
    assert cdist(points, points) == pytest.approx(DISTANCES / DISTANCES.max())


def test_they_go_beside_a_graph_and_can_be_resampled():
    links = np.equal.outer(GROUPS, GROUPS) & (np.random.default_rng(0).random((120, 120)) < 0.2)
    result = detect([links, precomputed(DISTANCES)])
    assert adjusted_rand_score(GROUPS, result.best.primary) == 1
    assert commdetect.stability(precomputed(DISTANCES), 2, n_jobs=1).score > 0.6


@pytest.mark.parametrize("size", [1, 2, 40])
def test_equal_rows_are_one_community(size):
    assert len(detect(precomputed(np.zeros((size, size)))).communities) == 1


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        (pdist(POINTS), "squareform"),
        (np.exp(-DISTANCES), "similarities"),
        (np.tril(DISTANCES), "both directions"),
        (np.corrcoef(POINTS), "negative"),
        (np.where(DISTANCES > 20, np.nan, DISTANCES), "missing"),
        (csr_array(DISTANCES), "sparse"),
    ],
)
def test_what_is_no_matrix_of_distances_is_refused(matrix, message):
    with pytest.raises(GraphError, match=message):
        detect(precomputed(matrix))


def test_distances_that_are_passed_as_a_graph_get_a_hint(tmp_path):
    np.savetxt(tmp_path / "d.txt", DISTANCES[:30, :30] ** 2)
    for graph in as_graph(DISTANCES), commdetect.read_graph(tmp_path / "d.txt"):
        assert 'metric="precomputed"' in graph.notes[0]
    noise = np.random.default_rng(0).random((60, 60))
    for ties in 1 / (1 + DISTANCES), noise + noise.T, np.ones((20, 20)):
        assert not as_graph(ties - np.diag(ties.diagonal())).notes
