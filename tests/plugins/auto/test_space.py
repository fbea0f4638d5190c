"""Graphs of near neighbours, in which every cut looks good."""

import networkx as nx
import pytest
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import kneighbors_graph

import commdetect
from commdetect_plugins.auto.graph.scale import spatiality
from commdetect_plugins.auto.graph.survey import resolutions, survey_of
from commdetect_plugins.core.quotient import QuotientGraph


def neighbours(size, dimensions, seed=0):
    points, truth = make_blobs(size, dimensions, centers=4, cluster_std=2, random_state=seed)
    joined = kneighbors_graph(points, 15)
    return joined.maximum(joined.T), truth


@pytest.mark.parametrize(
    ("graph", "expected"),
    [
        (neighbours(2000, 5)[0], 1),
        (neighbours(200, 5)[0], 0),
        (nx.random_geometric_graph(2000, 0.055, seed=0), 1),
        (nx.planted_partition_graph(10, 50, 0.3, 0.01, seed=0), 0),
        (nx.powerlaw_cluster_graph(1000, 3, 0.8, seed=0), 0),
    ],
)
def test_a_space_is_told_from_blocks_and_from_a_grown_network(graph, expected):
    network = QuotientGraph.of(commdetect.as_graph(graph))
    spatial = spatiality(network, survey_of(network, resolutions(network)))
    assert spatial == pytest.approx(expected, abs=0.3)


@pytest.mark.parametrize("seed", range(3))
def test_large_clusters_are_not_cut_into_patches(seed):
    graph, truth = neighbours(4000, 10, seed)
    assert adjusted_rand_score(truth, commdetect.detect(graph).best.primary) > 0.95
