import networkx as nx
import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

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


def modularity(matrix, result):
    labels, degrees, edges = result.best.primary, matrix.sum(axis=1), matrix.tocoo()
    inside = edges.data[labels[edges.row] == labels[edges.col]].sum()
    return inside / degrees.sum() - np.square(np.bincount(labels, degrees) / degrees.sum()).sum()


def are_connected(matrix, labels):
    edges = matrix.tocoo()
    inside = labels[edges.row] == labels[edges.col]
    inner = csr_array((edges.data[inside], (edges.row[inside], edges.col[inside])), matrix.shape)
    return connected_components(inner)[0] == labels.max() + 1


@pytest.fixture(scope="module")
def hubs():
    """Large enough for nodes to move again on the way down, which can strand a hub's leaves."""
    return nx.to_scipy_sparse_array(nx.dual_barabasi_albert_graph(30_000, 1, 6, 0.5, seed=0))


def test_on_a_large_graph_all_passes_are_connected_and_nested(hubs):
    result = detect(hubs, "fast-leiden", passes=True)
    assert result.labels == detect(hubs, "fast-leiden").labels
    assert result.best.primary.max() < 60  # No stranded piece is left as a community.
    assert len(result.levels) > 2
    for fine, coarse in zip(result.levels, result.levels[1:], strict=False):
        assert are_connected(hubs, fine.primary)
        assert (np.array(fine.parents)[fine.primary] == coarse.primary).all()


def test_updates_stay_as_modular_as_a_fresh_search():
    graph, rng = nx.powerlaw_cluster_graph(3000, 4, 0.7, seed=0), np.random.default_rng(0)
    ends, result = np.array(graph.edges), detect(graph, "fast-leiden")
    for step in range(100):
        ends[rng.choice(len(ends), 12)] = rng.choice(ends.ravel(), (12, 2))
        arcs = csr_array((np.ones(len(ends)), ends.T), (3000, 3000))
        earlier, result = result, detect(matrix := arcs + arcs.T, start=result)
        assert are_connected(matrix, result.best.primary)
        if step % 20 == 3:
            fresh = [modularity(matrix, detect(matrix, "fast-leiden", seed=x)) for x in range(3)]
            assert modularity(matrix, result) > np.mean(fresh) - 0.005
            assert np.mean([result.labels[x] == earlier.labels[x] for x in graph]) > 0.9


def test_an_update_finds_new_split_and_merged_communities_and_keeps_the_other_ids():
    graph = nx.disjoint_union_all([nx.complete_graph(8)] * 300)
    before = detect(graph, "fast-leiden")
    graph.remove_edges_from((u, v) for u in range(4) for v in range(4, 8))
    graph.add_edges_from((u, v) for u in range(8, 16) for v in range(16, 24))
    graph.add_edges_from(nx.complete_graph("abcdef").edges)
    after = detect(graph, start=before)
    assert after.method == "fast-leiden"
    assert sorted(map(len, after.partition)) == [4, 4, 6, *[8] * 297, 16]
    assert all(after.labels[node] == before.labels[node] for node in range(24, 2400))
    assert detect(graph, start=after).labels == after.labels


def test_it_improves_on_another_methods_result():
    ring = nx.ring_of_cliques(8, 6)
    halves = detect(ring, ranks=2)
    with pytest.raises(commdetect.OptionError, match="ranks"):
        detect(ring, "fast-leiden", start=halves)
    lumped = detect(ring, "fast-leiden", objective="cpm", resolution=0.001)
    assert len(lumped.partition) == 1
    assert len(detect(ring, "fast-leiden", start=lumped).partition) == 8


def test_an_update_notices_arcs_that_were_only_reversed():
    ends = np.sort(np.random.default_rng(0).integers(200, size=(800, 2))).tolist()
    upwards = nx.DiGraph((u, v) for u, v in ends if u != v)
    mixed = nx.DiGraph((u, v) if (u + v) % 2 else (v, u) for u, v in upwards.edges)
    before = detect(upwards, "fast-leiden", directed=True, n_iterations=3)
    after = detect(mixed, start=before)
    old, new = (nx.community.modularity(mixed, x.partition) for x in (before, after))
    assert new > old + 1e-9
