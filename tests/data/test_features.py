import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from scipy.spatial import KDTree
from sklearn.decomposition import PCA
from sklearn.neighbors import kneighbors_graph
from sklearn.preprocessing import minmax_scale, normalize

import commdetect
from commdetect import Features, GraphError, OptionError, detect
from commdetect.data.alignment import as_data
from commdetect.data.context import Context
from commdetect.data.nearest import nearest

GROUPS = np.arange(90) % 3
NOISE = np.random.default_rng(0).normal(size=(300, 20))
COMPONENTS = PCA().fit_transform(NOISE * np.geomspace(30, 1, 20))


def is_graph_of(features, points, count=15, metric="euclidean"):
    chosen = kneighbors_graph(points, count, metric=metric)
    return (as_data(features).graph.adjacency != csr_array(chosen + chosen.T)).nnz == 0


@pytest.mark.parametrize("kind", ["measures", "counts"])
def test_tables_alone_give_a_graph_of_similar_rows(kind):
    rng = np.random.default_rng(0)
    if kind == "measures":
        table = (rng.normal(size=(90, 3)) + 9 * np.eye(3)[GROUPS]) * [1e-6, 1, 1e6]
    else:
        table = rng.poisson(0.6 * (GROUPS[:, None] == np.arange(30) % 3))
        table = table * np.logspace(-6, 6, 30)
    graph = as_data(Features(table)).graph
    sources, targets, _ = graph.edges()
    assert graph.n_edges > 300
    assert (GROUPS[sources] == GROUPS[targets]).all()
    assert (as_data(Features(csr_array(table))).graph.adjacency != graph.adjacency).nnz == 0


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "correlation", "manhattan"])
def test_the_graph_follows_the_options(metric):
    table = (NOISE + 1) * np.geomspace(1, 20, 20)
    assert is_graph_of(Features(table, n_neighbors=7, metric=metric, scale=False), table, 7, metric)


@pytest.mark.parametrize(
    "table",
    [COMPONENTS, COMPONENTS[:, ::-1], COMPONENTS[:250], normalize(COMPONENTS), NOISE + 5],
    ids=["components", "in any order", "of some rows", "of length 1", "one unit"],
)
def test_columns_that_share_a_unit_keep_their_spreads(table):
    assert is_graph_of(Features(table), table)
    assert is_graph_of(Features(table, scale=True), minmax_scale(table))


@pytest.mark.parametrize(
    "table",
    [(NOISE + 5) * np.geomspace(1e4, 1, 20), NOISE * np.tile([1e3, 1, 1e-3, 10], 5)],
    ids=["falling", "centred"],
)
def test_columns_in_mixed_units_are_scaled(table):
    assert is_graph_of(Features(table), minmax_scale(table))


@pytest.fixture
def people():
    towns = np.array(["Ry", "Aarhus", "Vejle"], dtype=object)[GROUPS]
    towns[5] = None
    return pd.DataFrame({"town": towns, "age": 30, "code": pd.Categorical(GROUPS * 10)})


def test_categories_become_a_column_for_each_value(people):
    [view] = as_data(Features(people)).views
    assert view.features[:5] == ["age", "town=Ry", "town=Aarhus", "town=Vejle", "code=0"]
    np.testing.assert_array_equal(view.matrix[4:6, 1:4], [[0, 1, 0], [np.nan] * 3])


def test_new_rows_may_lack_a_category_or_bring_one(people, tmp_path):
    detect(Features(people, n_neighbors=12, metric="manhattan")).save(tmp_path / "saved")
    result = commdetect.load(tmp_path / "saved")
    assert result.best.primary.tolist() == GROUPS.tolist()
    assert (result.data.views[0].n_neighbors, result.data.views[0].metric) == (12, "manhattan")
    new = pd.DataFrame({"age": 0.0, "town": ["Vejle", "Odense"], "code": pd.Categorical([20, 10])})
    assert list(result.predict(Features(new)).labels.values()) == [2, 1]
    with pytest.raises(GraphError, match="lacks the feature 'town=Ry'"):
        result.predict(Features(new.drop(columns="town")))


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ([f"person {at}" for at in range(20)], "different text in most rows"),
        (["1.5", "2.5", "n/a"], "numbers as text"),
        (pd.date_range("2020", periods=3), "values such as Timestamp"),
    ],
)
def test_columns_that_are_no_categories_are_refused(column, message):
    table = pd.DataFrame({"x": column})
    with pytest.raises(GraphError, match=message):
        as_data(Features(table))
    assert len(as_data(Features(table.astype("category"))).views[0].features) == len(column)


@pytest.mark.parametrize("name", ["id", "user_id", "Unnamed: 0"])
def test_serial_numbers_are_no_measurement(name):
    table = pd.DataFrame({name: np.arange(20)[::-1], "humid": np.arange(20)})
    with pytest.raises(GraphError, match="Make it the index"):
        as_data(Features(table))
    assert as_data(Features(table.set_index(name))).nodes == table[name].tolist()


@pytest.mark.parametrize("options", [{"n_neighbors": 0}, {"metric": "near"}, {"scale": "yes"}])
def test_bad_options_are_named(options):
    with pytest.raises(OptionError, match=next(iter(options))):
        detect(Features(NOISE, **options))


@pytest.mark.parametrize(("metric", "power"), [("euclidean", 2), ("manhattan", 1)])
@pytest.mark.parametrize("shape", [(16_000, 2), (700, 9)])
def test_the_search_of_a_narrow_or_short_table_is_exact(shape, metric, power):
    points = np.random.default_rng(0).normal(size=shape)
    distances, found = KDTree(points).query(points, 6, p=power)
    ours = nearest(points, 5, metric)
    np.testing.assert_allclose(ours[0], distances[:, 1:], atol=1e-5)
    assert (ours[1] == found[:, 1:]).mean() > 0.999  # The others are ties.


@pytest.mark.parametrize("apart", [0, 10_000])  # Single precision would blur the far clusters.
def test_the_search_of_a_tall_table_finds_nearly_all_neighbours(apart):
    points = np.random.default_rng(0).normal(size=(16_000, 8))
    points[::2] += apart
    exact = KDTree(points).query(points[:500], 6)[1][:, 1:]
    found = nearest(points, 5)[1]
    assert (found[:500, :, None] == exact[:, None, :]).any(axis=2).mean() > 0.95
    assert (nearest(points, 5, context=Context(n_jobs=2))[1] == found).all()


def test_equal_rows_share_their_ties_evenly():
    found = nearest(np.repeat(np.eye(2), 200, axis=0), 10)[1]
    assert (found // 200 == np.arange(400)[:, None] // 200).all()
    assert np.bincount(found.ravel()).max() < 30
