"""The local-moving kernels and the evidence, against dense numpy."""

import networkx as nx
import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components
from scipy.special import xlogy

import commdetect
from commdetect_plugins.core import kernels
from commdetect_plugins.core.evidence import BlockModelEvidence, fitted_resolution, weight_unit
from commdetect_plugins.core.leiden import QuotientGraph, leiden, louvain
from commdetect_plugins.core.ranked import best_with_ranks, with_ranks

LABELS = np.repeat(np.arange(4, dtype=np.int32), 12)


def quality(graph, labels, resolution):
    dense = graph.adjacency.toarray()
    mass = dense.clip(0).sum(axis=1)
    return ((dense - resolution * np.outer(mass, mass) / mass.sum()) * same(labels)).sum()


def same(labels):
    return labels[:, None] == labels


def test_contraction_sums_the_blocks(noisy_graph):
    members = np.eye(4)[LABELS]
    blocks = members.T @ noisy_graph.adjacency.toarray() @ members
    network = QuotientGraph.of(noisy_graph)
    groups = network.contracted(LABELS)
    np.testing.assert_allclose(groups.matrix.toarray() + np.diag(groups.inside), blocks)
    np.testing.assert_allclose(kernels.weight_inside(network.edges, LABELS, 4), np.diag(blocks))


def test_inner_edges_are_those_within_kept_communities(noisy_graph):
    network, kept = QuotientGraph.of(noisy_graph), LABELS != 2
    inner = QuotientGraph(
        kernels.inner_edges(network.edges, LABELS, kept, kernels.room_for(network.edges)),
        network.mass,
        network.inside,
    )
    expected = noisy_graph.adjacency.toarray() * same(LABELS) * kept
    np.testing.assert_array_equal(inner.matrix.toarray(), expected)


def test_compact_numbers_by_first_appearance():
    labels = np.array([7, 2, 7, 9, 2], dtype=np.int32)
    assert kernels.compact(labels) == 3
    assert labels.tolist() == [0, 1, 0, 2, 1]


@pytest.mark.parametrize("resolution", [0.5, 1, 3])
def test_a_node_makes_the_best_of_all_moves(noisy_graph, resolution):
    network = QuotientGraph.of(noisy_graph)
    start = np.random.default_rng(0).integers(6, size=48).astype(np.int32)
    for node in range(48):
        labels, order = start.copy(), np.array([node], dtype=np.int32)
        price, waiting = network.price(resolution), np.ones(48, dtype=bool)
        table = kernels.tally(labels, network.mass)
        kernels.move_nodes(network.edges, network.mass, price, order, labels, table, waiting, False)
        options = [np.where(np.arange(48) == node, label, start) for label in range(7)]
        best = max(quality(noisy_graph, option, resolution) for option in options)
        assert quality(noisy_graph, labels, resolution) == pytest.approx(best)


def test_parts_are_connected_and_stay_inside_their_community(noisy_graph):
    network, rng = QuotientGraph.of(noisy_graph), np.random.default_rng(0)
    order = network.shuffled(rng)
    parts = kernels.connected_parts(network.edges, network.mass, network.price(1), order, LABELS)
    assert not (same(parts) & ~same(LABELS)).any()
    pieces, _ = connected_components(noisy_graph.attraction.toarray() * same(parts))
    assert pieces == len(set(parts)) < 30


def test_searches_reach_the_known_optimum_of_the_karate_club():
    graph = commdetect.as_graph(nx.karate_club_graph(), weight=None)
    network, rngs = QuotientGraph.of(graph), np.random.default_rng(0).spawn(10)
    found = [leiden(network, 1, rng, louvain(network, 1, rng)[-1]) for rng in rngs]
    assert max(quality(graph, labels, 1) for labels in found) / 156 == pytest.approx(0.4198, 1e-3)


@pytest.mark.parametrize("thorough", [False, True])
@pytest.mark.parametrize("ranks", [(1,), (4,), (48,), (47, 9, 2)])
def test_ranks_are_met_exactly_and_nest(noisy_graph, ranks, thorough):
    network, context = QuotientGraph.of(noisy_graph), commdetect.Context()
    search = (best_with_ranks, context) if thorough else (with_ranks, context.rng)
    levels = search[0](network, ranks, search[1])
    assert tuple(len(set(labels)) for labels in levels) == ranks
    assert not (same(levels[0]) & ~same(levels[-1])).any()


def test_the_gain_is_the_block_models_log_likelihood_ratio():
    graph = commdetect.as_graph(nx.planted_partition_graph(4, 250, 0.02, 0.002, seed=1))
    labels = np.repeat(np.arange(4, dtype=np.int32), 250)
    dense, members = graph.adjacency.toarray(), np.eye(4)[labels]
    blocks, degree = members.T @ dense @ members, dense.sum(axis=1)
    outside = blocks.sum(axis=1) - np.diag(blocks)
    rates = np.where(np.eye(4), blocks, np.outer(outside, outside) / outside.sum())
    share = members * (degree / blocks.sum(axis=1)[labels])[:, None]
    ratio = share @ rates @ share.T / (np.outer(degree, degree) / degree.sum() + 1e-300)
    # So sparse a graph is all but Poisson: its dispersion is within 2% of 1.
    assert BlockModelEvidence(graph)(labels, 1).gain == pytest.approx(
        xlogy(dense, ratio).sum() / 2, rel=0.02
    )


def test_scopes_are_judged_like_separate_graphs():
    halves = [nx.barbell_graph(5, 0), nx.ring_of_cliques(2, 7)]
    own = [np.repeat(np.arange(2, dtype=np.int32), len(half) // 2) for half in halves]
    scopes = np.repeat(np.arange(2, dtype=np.int32), [10, 14])
    block_model = BlockModelEvidence(commdetect.as_graph(nx.disjoint_union(*halves)), scopes)
    gain, cost = block_model.by_scope(np.concatenate([own[0], own[1] + 2]))
    alone = [
        BlockModelEvidence(commdetect.as_graph(h))(labels, 1)
        for h, labels in zip(halves, own, strict=True)
    ]
    np.testing.assert_allclose(gain, [candidate.gain for candidate in alone])
    np.testing.assert_allclose(cost, [candidate.cost for candidate in alone])


def test_fitted_resolution_is_the_logarithmic_mean_of_the_rates():
    network = QuotientGraph.of(commdetect.as_graph(nx.barbell_graph(5, 0)))
    groups = network.contracted(np.repeat(np.arange(2, dtype=np.int32), 5))
    inner, outer = 40 / 21, 2 / 21
    assert fitted_resolution(groups) == pytest.approx((inner - outer) / np.log(inner / outer))


def test_uneven_weights_count_for_fewer_edges():
    graph = commdetect.Graph.from_edges([0, 1, 2], [0, 1], [1, 2], [1.0, 3.0])
    assert weight_unit(graph) == pytest.approx(10 / 4)
