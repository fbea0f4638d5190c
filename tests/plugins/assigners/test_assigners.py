import networkx as nx
import numpy as np
import pytest
from scipy.sparse import csr_array

import commdetect
from commdetect_plugins.assigners import Argmax, Chain, Significance


def assigned(assigner, scores, graph=None):
    cover = assigner.assign(commdetect.shares(np.array(scores)), graph, commdetect.Context())
    return [np.flatnonzero(row).tolist() for row in csr_array(cover).toarray()]


def test_argmax_takes_the_first_of_equals_and_leaves_empty_rows():
    assert assigned(Argmax(), [[1, 3, 3], [0, 0, 0], [2, 0, 1]]) == [[1], [], [0]]


def test_the_chain_compares_with_the_last_admitted_not_the_largest():
    scores = [[0.4, 1, 0.65, 0.1], [1, 0.5, 0.49, 0], [0, 0, 0, 0], [0.5, 0.3, 0, 0], [0, 0, 0, 9]]
    assert assigned(Chain(), scores) == [[0, 1, 2], [0], [], [0, 1], [3]]
    assert assigned(Chain(ratio=0.5), scores)[1] == [0, 1, 2]


def test_significance_admits_a_bridge_but_not_a_stray_edge():
    graph = nx.ring_of_cliques(5, 10)
    graph.add_edges_from((5, other) for other in range(20, 27))
    scores = np.eye(5)[np.repeat(np.arange(5), 10)] + 0.9
    cover = assigned(Significance(), scores, commdetect.as_graph(graph))
    assert {node: own for node, own in enumerate(cover) if len(own) > 1} == {5: [0, 2]}


@pytest.mark.parametrize(("overlap", "least", "most"), [(0, 0, 0.03), (0.3, 0.15, 0.33)])
def test_significance_finds_as_much_overlap_as_was_planted(overlap, least, most):
    graph = commdetect.load_dataset("planted-overlap", nodes=1000, overlap=overlap).graph
    result = commdetect.detect(graph, assigner="significance")
    assert least <= len(result.best.overlapping) / 1000 <= most


def test_support_follows_the_factor_and_not_the_softer_scores():
    graph = commdetect.load_dataset("planted-overlap", nodes=500, degree=10, mixing=0.3).graph
    level = commdetect.detect(graph).best
    assert level.cover[:, level.columns >= 0].nnz == level.factor.nnz < level.memberships.nnz
