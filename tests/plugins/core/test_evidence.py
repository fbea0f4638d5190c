"""The block model's evidence, against dense numpy."""

import networkx as nx
import numpy as np
import pytest
from scipy.special import xlogy

import commdetect
from commdetect_plugins.core.evidence import BlockModelEvidence, fitted_resolution, weight_unit
from commdetect_plugins.core.quotient import QuotientGraph


def network_of(graph):
    return QuotientGraph.of(commdetect.as_graph(graph))


@pytest.mark.parametrize(("count", "outer"), [(4, 0.002), (2, 0.012)])
def test_the_gain_is_the_block_models_log_likelihood_ratio(count, outer):
    network = network_of(nx.planted_partition_graph(count, 250, 0.02, outer, seed=1))
    labels = np.repeat(np.arange(count, dtype=np.int32), 250)
    dense, members = network.matrix.toarray(), np.eye(count)[labels]
    pairs = np.outer(network.mass, network.mass) * (1 - np.eye(network.size))
    rates = (members.T @ dense @ members) / (members.T @ pairs @ members)
    ratio = members @ rates @ members.T / (dense.sum() / pairs.sum())
    # So sparse a graph is all but Poisson: its dispersion is within 3% of 1.
    fit = BlockModelEvidence(network)(labels)
    assert fit.gain[0] == pytest.approx(xlogy(dense, ratio).sum() / 2, rel=0.03)
    assert fit.net_coverage - fit.concentration == pytest.approx(network.modularity(labels))


def test_single_nodes_gain_nothing_from_having_no_self_loops():
    network = network_of(nx.complete_graph(20))
    assert BlockModelEvidence(network)(network.singletons()).gain[0] == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("bridge", [1, -1])
def test_scopes_are_judged_like_separate_graphs(bridge):
    halves = [nx.barbell_graph(5, 0), nx.barbell_graph(7, 0)]
    for half in halves:
        half.add_edge(0, len(half) - 1, weight=bridge)
    own = [np.repeat(np.arange(2, dtype=np.int32), len(half) // 2) for half in halves]
    scopes = np.repeat(np.arange(2, dtype=np.int32), [10, 14])
    block_model = BlockModelEvidence(network_of(nx.disjoint_union(*halves)), scopes)
    alone = [BlockModelEvidence(network_of(h))(x) for h, x in zip(halves, own, strict=True)]
    np.testing.assert_allclose(block_model(np.concatenate([own[0], own[1] + 2])), np.hstack(alone))


def test_fitted_resolution_is_the_logarithmic_mean_of_the_rates():
    groups = network_of(nx.barbell_graph(5, 0)).contracted(np.arange(10, dtype=np.int32) // 5)
    inner, outer = 40 / 42 / (4 / 9), 2 / 42 / (5 / 9)
    assert fitted_resolution(groups) == pytest.approx((inner - outer) / np.log(inner / outer))


def test_uneven_weights_count_for_fewer_edges():
    assert weight_unit(np.array([1.0, -3.0])) == pytest.approx(10 / 4)
