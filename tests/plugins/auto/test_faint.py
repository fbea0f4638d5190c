"""A few large communities, on which a search for modularity finds only noise."""

import networkx as nx
import numpy as np
import pytest
from scipy.sparse import diags_array
from sklearn.metrics import adjusted_mutual_info_score

import commdetect
from commdetect_plugins.auto.graph.faint import faint_communities
from commdetect_plugins.core.quotient import QuotientGraph


def blocks(count, size, degree, mixing):
    inside, between = degree * (1 - mixing) / size, degree * mixing / (size * (count - 1))
    return nx.planted_partition_graph(count, size, inside, between, seed=0)


@pytest.mark.parametrize("is_told", [False, True])
@pytest.mark.parametrize("model", [(2, 1000, 6, 0.2), (3, 1000, 10, 0.36), (6, 600, 16, 0.54)])
def test_they_are_found(model, is_told):
    count, size = model[:2]
    graph = blocks(*model)
    graph.remove_nodes_from(list(nx.isolates(graph)))
    result = commdetect.detect(graph, ranks=count if is_told else None)
    assert adjusted_mutual_info_score(np.array(result.nodes) // size, result.best.primary) > 0.4
    assert sum(len(members) > size / 2 for members in result.partition) == count


@pytest.mark.parametrize("seed", range(3))
def test_noise_has_none(seed):
    sparse = nx.to_scipy_sparse_array(nx.gnm_random_graph(600, 3000, seed=seed))
    strengths = diags_array(np.random.default_rng(seed).lognormal(0, 1, 600))
    for noise in (
        sparse,
        strengths @ sparse @ strengths,
        nx.disjoint_union(*(nx.gnm_random_graph(300, 1500, seed=seed + x) for x in (0, 9))),
        nx.barabasi_albert_graph(1000, 3, seed=seed),
        nx.bipartite.gnmk_random_graph(800, 60, 3000, seed=seed),
    ):
        assert faint_communities(QuotientGraph.of(commdetect.as_graph(noise))) is None
