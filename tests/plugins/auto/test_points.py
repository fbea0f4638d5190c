"""The default on tables of points, alone and beside links."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import block_diag, csr_array, random_array
from sklearn.datasets import load_digits, make_blobs, make_swiss_roll
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize

from commdetect import Features, detect, load_dataset
from commdetect.data.distinct import distinct_rows
from support import shared

CLOUDS = {
    "wide": lambda rng: rng.normal(size=(100, 400)),
    "short": lambda rng: rng.normal(size=(50, 3)),
    "plane": lambda rng: rng.normal(size=(1500, 2)),
    "tall": lambda rng: rng.normal(size=(3200, 10)),
    "uniform": lambda rng: rng.random((800, 4)),
    "skewed": lambda rng: rng.exponential(size=(800, 10)),
    "correlated": lambda rng: rng.normal(size=(800, 3)) @ rng.normal(size=(3, 30)),
    "of length 1": lambda rng: normalize(rng.normal(size=(800, 30))),
    "rounded": lambda rng: rng.normal(size=(2000, 2)).round(),
    "with a count": lambda rng: np.c_[rng.normal(size=3000), rng.poisson(6, 3000)],
    "with repeats": lambda rng: rng.normal(size=(400, 5))[rng.integers(400, size=1200)],
    "swiss roll": lambda rng: make_swiss_roll(5000, random_state=0)[0],
    "bent solid": lambda rng: np.c_[(x := rng.normal(size=(400, 3))), x[:, 1:] * x[:, :1] / 2],
    "sparse": lambda rng: random_array((600, 500), density=0.03, rng=rng),
}
CLUSTERS = {
    "short": make_blobs(45, centers=[[0, 0], [8, 8]], random_state=0),
    "line": make_blobs(600, centers=[[0], [8]], random_state=0),
    "touching": make_blobs(3000, centers=[[0, 0], [6, 0], [0, 6]], random_state=0),
    "close on a line": make_blobs(4000, centers=[[0], [6], [12]], random_state=0),
    "close beside far": make_blobs(3000, centers=[[0, 0], [5, 0], [40, 40]], random_state=0),
    "few far away": make_blobs([1000, 15], centers=[[0], [30]], random_state=0),
    "grid": make_blobs(600, centers=[[0, 0], [0, 10], [10, 0], [10, 10]], random_state=0),
    "uneven": make_blobs([1500, 300, 100, 50], 5, random_state=1),
    "many": make_blobs(3200, 20, centers=100, random_state=0),
    "few values": (np.eye(3)[np.arange(600) % 3], np.arange(600) % 3),
}
GROUPS = np.arange(1200) % 6


def links(degree, mixing):
    rng, n = np.random.default_rng(0), len(GROUPS)
    sources, targets = rng.integers(n, size=(2, n * degree // 2))
    targets = np.where(rng.random(len(sources)) < mixing, targets, targets // 6 * 6 + sources % 6)
    arcs = csr_array((1.0 * (sources != targets), (sources, targets)), shape=(n, n))
    return (arcs + arcs.T > 0).astype(float)


def measures(shift, groups=GROUPS):
    noise = np.random.default_rng(1).normal(size=(len(groups), 20))
    return Features(noise + shift * np.eye(20)[groups])


def score(views, **options):
    return adjusted_rand_score(GROUPS, detect(views, **options).best.primary)


@pytest.mark.parametrize("kind", CLOUDS)
def test_a_single_cloud_is_one_community(kind):
    result = detect(Features(CLOUDS[kind](np.random.default_rng(0))))
    assert (len(result.partition), result.verdict) == (1, "no structure")


@pytest.mark.parametrize("kind", CLUSTERS)
def test_clusters_are_not_cut_into_patches(kind):
    points, truth = CLUSTERS[kind]
    assert adjusted_rand_score(truth, detect(Features(points)).best.primary) > 0.95


def test_overlapping_clusters_in_a_plane_are_not_cut_into_patches():
    centres = np.mgrid[:4, :4].reshape(2, -1).T
    points, _ = make_blobs(6000, centers=centres, cluster_std=0.25, random_state=8)
    assert len(detect(Features(points)).partition) == 16


def test_rounding_and_missing_values_make_no_communities():
    centres = [[0, 0, 0], [7, 7, 0], [0, 7, 7]]
    points, truth = make_blobs(3000, centers=centres, random_state=0)
    holed = points.copy()
    holed[::4, 1] = np.nan
    for table in points.round(), points[:, :2].round(), holed:
        assert adjusted_rand_score(truth, detect(Features(table)).best.primary) > 0.98


@pytest.mark.parametrize("ranks", [None, 8])
def test_equal_rows_are_in_one_community(ranks):
    points = make_blobs(1500, centers=[[0, 0], [4.5, 0], [2, 4]], random_state=0)[0].round()
    labels = detect(Features(points), ranks=ranks).best.primary
    assert labels.max() + 1 == (ranks or 3)
    assert len(np.unique(np.c_[points, labels], axis=0)) == len(np.unique(points, axis=0))


def test_a_table_that_is_sparse_only_by_its_empty_rows(valid):
    table = np.random.default_rng(0).normal(size=(300, 4))
    table[60:], table[:5, 0] = 0, np.nan
    valid(detect(Features(table)), range(300))


def test_a_gap_between_rounded_values_stays_open():
    values = np.random.default_rng(0).choice([1, 2, 3, 7, 8, 9], size=(1500, 1))
    assert adjusted_rand_score(values[:, 0] > 5, detect(Features(values)).best.primary) == 1


@pytest.mark.parametrize("values", [list("abcd"), [False, True], ["a", "b", None]])
def test_an_unrelated_category_does_not_cut_the_clusters(values):
    points, truth = make_blobs(200, centers=[[0, 0], [8, 8]], random_state=0)
    rng = np.random.default_rng(0)
    table = pd.DataFrame(points).assign(kind=rng.choice(values, 200), day=rng.integers(2, size=200))
    result = detect(Features(table))
    assert adjusted_rand_score(truth, result.best.primary) == 1
    assert "'kind', 'day'" in result.notes[0]


@pytest.mark.parametrize("spread", [1, 0], ids=["to a measurement", "to a category"])
def test_a_related_category_divides_a_cloud(spread):
    rng, truth = np.random.default_rng(0), np.arange(200) % 2
    table = pd.DataFrame(rng.normal(size=(200, 2))).assign(kind=np.array(["a", "b"])[truth])
    table["other"] = truth + spread * rng.normal(size=200)
    assert adjusted_rand_score(truth, detect(Features(table)).best.primary) == 1


@pytest.mark.parametrize("values", [2, 4, 1000])
def test_a_short_table_of_noise_is_not_called_structure(values):
    table = np.random.default_rng(0).integers(values, size=(20, 6))
    assert detect(Features(table)).verdict == "undecided"


def test_a_cloud_is_divided_on_request():
    assert len(detect(measures(0), ranks=3).partition) == 3


def test_random_links_beside_a_cloud_are_one_community():
    assert len(detect([links(12, 1), measures(0)]).partition) == 1


def test_a_level_that_nesting_drops_leaves_the_rest_in_order(valid):
    points = np.loadtxt(shared("data/points/rna-mix/points.csv.gz"), delimiter=",")
    valid(detect([Features(points, scale=True)], seed=2), range(len(points)))


@pytest.mark.parametrize("ranks", [None, 6])
def test_faint_features_and_faint_links_add_up(ranks):
    graph, table = links(4, 0.4), measures(2)
    assert score([graph, table], ranks=ranks) > 0.7 > 0.5 > score(table, ranks=6)


@pytest.mark.parametrize("ranks", [None, 6])
def test_features_of_noise_cost_nothing(ranks):
    graph = links(10, 0.45)
    assert score([graph, measures(0)], ranks=ranks) > score(graph, ranks=ranks) - 0.03 > 0.7


def test_features_with_groups_of_their_own_do_not_cut_the_links_communities():
    graph, unrelated = links(10, 0.3), measures(6, np.arange(1200) // 300)
    assert score([graph, unrelated]) > score(graph) - 0.03 > 0.9


def test_features_of_noise_join_no_components():
    graph = block_diag([csr_array(1 - np.eye(size)) for size in [3] * 20 + [30] * 4], format="csr")
    assert len(detect([graph, measures(0, np.zeros(180, dtype=int))]).partition) == 24


def test_links_in_small_cliques_do_not_outweigh_the_features():
    rng = np.random.default_rng(0)
    members = rng.integers(200, size=(300, 5)) * 6 + np.arange(300)[:, None] % 6
    teams = csr_array((np.ones(1500), (members.ravel(), np.arange(1500) // 5)), shape=(1200, 300))
    assert score([(teams @ teams.T > 0).astype(float), measures(2.5)]) > 0.7


def test_links_that_are_mostly_noise_do_not_drown_the_features():
    table = measures(3)
    assert score([links(10, 0.8), table], ranks=6) > score(table, ranks=6) > 0.7


def test_features_still_part_what_the_links_do_not():
    coarse = GROUPS // 2
    rng = np.random.default_rng(0)
    upper = np.triu(rng.random((1200, 1200)) < np.where(coarse[:, None] == coarse, 0.02, 0.002), 1)
    assert score([csr_array(1.0 * (upper | upper.T)), measures(6)], ranks=6) > 0.9


@pytest.mark.parametrize("others", [[], [links(10, 0.4)]], ids=["alone", "with links"])
def test_views_can_be_steered(others):
    views = [*others, measures(6)]
    assert len(detect(views, resolution=20).partition) > 20
    assert max(map(len, detect(views, max_size=90).partition)) <= 90
    labels = detect(views, known={0: "a", 1: "a", 6: "b"}).labels
    assert labels[0] == labels[1] != labels[6]


def test_a_start_from_other_points_does_not_outlive_them():
    earlier = detect(Features(make_blobs(1000, 5, centers=4, random_state=0)[0]))
    points, truth = make_blobs(1000, 5, centers=6, random_state=1)
    assert adjusted_rand_score(truth, detect(Features(points), start=earlier).best.primary) > 0.99


def test_a_start_from_the_same_points_keeps_their_communities():
    points = Features(CLUSTERS["close on a line"][0])
    earlier = detect(points)
    assert detect(points, start=earlier).partition == earlier.partition


def test_a_start_from_other_layers_does_not_outlive_them():
    layers = [links(10, 0.2), links(8, 0.3)]
    order = np.random.default_rng(0).permutation(len(GROUPS))
    earlier = detect([layer[order][:, order] for layer in layers])
    assert score(layers, start=earlier) > 0.99


def test_the_sign_of_a_rounded_zero_makes_no_other_row():
    rows = np.array([[0.2, np.nan], [-0.2, np.nan], [1, np.nan]]).round()
    first, second, third = distinct_rows(rows)[1]
    assert first == second != third


def test_words_that_belong_to_other_papers_do_not_cut_the_citations_communities():
    sample = load_dataset(shared("data/attributed/cora"))
    links, table = sample.graph["links"], sample.graph["features"]
    shuffled = Features(table.table, np.random.default_rng(0).permutation(table.nodes))
    assert detect([links, shuffled]).details["views"]["weight"].iloc[1] < 0.01


def test_a_gap_along_a_communitys_border_leaves_no_slivers():
    assert min(map(len, detect(Features(load_digits().data[:1500])).partition)) > 5
