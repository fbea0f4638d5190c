"""The overlapping methods, against networkx and against plain statements of their maths."""

from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from scipy.sparse import csr_array

import commdetect
from commdetect import Context, GraphError, as_graph, detect
from commdetect_plugins.core.arrays import arrays
from commdetect_plugins.overlapping import bigclam, cliques, slpa
from commdetect_plugins.overlapping.personas import personas_of

RANDOM = nx.gnp_random_graph(40, 0.3, seed=0)
BOWTIE = nx.compose(nx.complete_graph(8), nx.complete_graph(range(7, 15)))


def groups(communities):
    return set(map(frozenset, communities))


@pytest.mark.parametrize("method", ["bigclam", "ego-splitting", "clique-percolation", "danmf"])
def test_a_shared_node_is_in_both_cliques(method):
    assert groups(detect(BOWTIE, method).communities) == groups([range(8), range(7, 15)])


@pytest.mark.parametrize(
    ("method", "least"), [("slpa", 0.65), ("bigclam", 0.8), ("ego-splitting", 0.7), ("danmf", 0.8)]
)
def test_planted_overlap_is_found(method, least):
    sample = commdetect.load_dataset("planted-overlap", nodes=500)
    result = detect(sample.graph, method)
    assert result.best.overlapping
    assert commdetect.evaluate(result, sample.truth, ["onmi"])["onmi"] > least


@pytest.mark.parametrize("k", [3, 4, 5, 9])
@pytest.mark.parametrize("batch", [50, 2**20])
def test_clique_percolation_is_that_of_networkx(monkeypatch, k, batch):
    monkeypatch.setattr(cliques, "_CANDIDATES_PER_BATCH", batch)
    expected = groups(nx.community.k_clique_communities(RANDOM, k))
    expected |= groups([node] for node in set(RANDOM).difference(*expected))
    assert groups(detect(RANDOM, "clique-percolation", k=k).communities) == expected


def test_nodes_in_no_clique_are_not_scored_as_communities():
    graph = nx.barbell_graph(5, 3)
    graph.add_node("alone")
    result = detect(graph, "clique-percolation")
    assert groups(result.best.found_communities) == groups([range(5), range(8, 13)])
    assert len(result.partition) == 6


def test_faint_cliques_do_not_percolate():
    graph = nx.complete_graph(8)
    for u, v in graph.edges:
        graph[u][v]["weight"] = 100 if u // 4 == v // 4 else 1
    # The mean weight is 43.4, and a clique with two of each half has a geometric mean of 4.64.
    for least, count in (0.1, 1), (0.24, 2):
        assert len(detect(graph, "clique-percolation", min_intensity=least).communities) == count


def test_too_many_cliques_are_refused():
    with pytest.raises(GraphError, match=r"would take roughly .* Lower k"):
        detect(nx.complete_graph(60), "clique-percolation", k=8, max_minutes=1e-3)


def test_personas_are_the_components_of_each_neighbourhood():
    graph = nx.gnp_random_graph(40, 0.15, seed=0)
    edges = cliques.Cliques.edges_of(as_graph(graph))
    personas, found = personas_of(edges, Context()), set()
    for persona in range(personas.max() + 1):
        [ego] = set(edges.nodes[personas == persona])
        found.add((ego, frozenset(edges.nodes[:, ::-1][personas == persona])))
    parts = {ego: nx.connected_components(graph.subgraph(graph[ego])) for ego in graph}
    assert found == {(ego, frozenset(part)) for ego in graph for part in parts[ego]}


def test_a_listener_takes_the_heaviest_label():
    rng, n = np.random.default_rng(0), 12
    weights = np.triu(rng.random((n, n)), 1)
    matrix = csr_array(weights + weights.T)
    memory, lengths = rng.integers(4, size=(n, 4), dtype=np.int32), np.full(n, 3, dtype=np.int32)
    order, draws = rng.permutation(n).astype(np.int32), rng.random(matrix.nnz)
    expected, known = memory.copy(), lengths.copy()
    for node in order:
        row = slice(*matrix.indptr[node : node + 2])
        speakers = matrix.indices[row]
        spoken = expected[speakers, (draws[row] * known[speakers]).astype(int)]
        expected[node, 3], known[node] = np.bincount(spoken, matrix.data[row]).argmax(), 4
    scratch = np.zeros(n), np.empty(n, dtype=np.int32)
    slpa.listen(arrays(matrix), order, draws, rng.random(n), memory, lengths, *scratch)
    np.testing.assert_array_equal(memory, expected)


def test_slpa_gives_connected_communities_of_which_none_holds_another():
    graph = nx.grid_2d_graph(12, 12)
    found = detect(graph, "slpa", rounds=20, threshold=0.05).communities
    assert all(nx.is_connected(graph.subgraph(members)) for members in found)
    assert not any(a <= b or b <= a for a, b in combinations(found, 2))


@pytest.mark.parametrize("most_entries", [2, 32])
def test_bigclam_lowers_the_stated_loss(monkeypatch, most_entries):
    monkeypatch.setattr(bigclam, "_MAX_ENTRIES", most_entries)
    graph = as_graph(nx.les_miserables_graph()).unit_scaled()
    result = detect(graph, "bigclam", ranks=6)
    factor, weights = result.best.factor.toarray(), graph.adjacency.toarray()
    rates, density = factor @ factor.T, weights.clip(max=1).mean()
    terms = weights * np.log(1 - (1 - density) * np.exp(-rates)) - (1 - weights).clip(0) * rates
    assert result.loss_history[-1] == pytest.approx(-np.triu(terms, 1).sum())
    assert (np.diff(result.loss_history) <= 0).all()
    assert np.count_nonzero(factor, axis=1).max() <= most_entries
