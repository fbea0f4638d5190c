import networkx as nx
import numpy as np
import pytest

import commdetect
from commdetect import detect


@pytest.fixture(scope="module")
def large():
    """Large enough for every step to be shared among threads."""
    return commdetect.load_dataset("planted-overlap", nodes=20_000).graph


@pytest.mark.parametrize("method", ["fast-leiden", "auto"])
def test_the_answer_is_the_same_with_1_2_and_8_threads(large, method):
    one, two, eight = (detect(large, method, n_jobs=n).memberships for n in (1, 2, 8))
    assert (one != two).nnz == (one != eight).nnz == 0


@pytest.mark.parametrize("resolution", [0.5, 1, 4])
def test_communities_are_connected_and_as_modular_as_leidenalgs(resolution):
    graph = nx.powerlaw_cluster_graph(1500, 3, 0.5, seed=0)
    graph.add_weighted_edges_from((node, node, 3) for node in range(0, 1500, 5))
    peer, once, often = (
        detect(graph, method, resolution=resolution, n_iterations=count).partition
        for method, count in (("leiden", 2), ("fast-leiden", 1), ("fast-leiden", 4))
    )
    quality = [
        nx.community.modularity(graph, x, resolution=resolution) for x in (peer, once, often)
    ]
    assert quality[1] > quality[0] - 0.03
    assert quality[2] > quality[0] - 0.005
    assert all(nx.is_connected(graph.subgraph(nodes)) for nodes in once + often)


def test_cpm_has_no_resolution_limit():
    ring = nx.ring_of_cliques(60, 4)
    assert len(detect(ring, "fast-leiden").partition) < 40
    assert len(detect(ring, "fast-leiden", objective="cpm", resolution=0.2).partition) == 60


def test_directed_modularity_is_what_rises_with_direction():
    graph = nx.gn_graph(400, seed=0)
    graph.add_edges_from(np.sort(np.random.default_rng(0).integers(400, size=(900, 2))).tolist())
    summed, directed = (
        nx.community.modularity(
            graph, detect(graph, "fast-leiden", n_iterations=5, directed=x).partition
        )
        for x in (False, True)
    )
    assert directed > summed
