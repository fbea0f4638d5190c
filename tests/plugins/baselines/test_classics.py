"""The adapters to igraph, spectral clustering, ecg and sbm."""

import random
import re
import sys
from concurrent.futures import ThreadPoolExecutor

import igraph
import networkx as nx
import numpy as np
import pytest

from commdetect import Context, GraphError, OptionError, as_graph, detect
from commdetect_plugins.baselines import seeded
from commdetect_plugins.baselines.ensemble import two_core
from commdetect_plugins.core.bethe import bethe_hessian

GRAPH = as_graph(nx.connected_watts_strogatz_graph(60, 4, 0.3, seed=0))
NETWORK = igraph.Graph(60, np.column_stack(GRAPH.edges()[:2]))
LIBRARY_SEED = Context(rng=np.random.default_rng(0)).seed()
TREES = {
    "walktrap": "walktrap",
    "greedy-modularity": "fastgreedy",
    "girvan-newman": "edge_betweenness",
}
RANKED = [*TREES, "leading-eigenvector", "fluid", "spectral", "bigclam", "danmf"]


def groups(communities):
    return set(map(frozenset, communities))


def runs(*sizes):
    return groups(np.split(np.arange(sum(sizes)), np.cumsum(sizes)[:-1]))


@pytest.mark.parametrize("method", TREES)
def test_dendrograms_are_cut_as_igraph_cuts_them(method):
    tree = getattr(NETWORK, f"community_{TREES[method]}")()
    assert groups(detect(GRAPH, method).partition) == groups(tree.as_clustering())
    for level, rank in zip(detect(GRAPH, method, ranks=(9, 3)).levels, (9, 3), strict=True):
        assert groups(level.partition) == groups(tree.as_clustering(rank))


@pytest.mark.parametrize(
    ("method", "ranks", "theirs"),
    [
        ("label-propagation", None, NETWORK.community_label_propagation),
        ("fluid", 5, lambda: NETWORK.community_fluid_communities(5)),
    ],
)
def test_randomized_methods_give_igraphs_answer(method, ranks, theirs):
    random.seed(LIBRARY_SEED)
    assert groups(detect(GRAPH, method, ranks=ranks).partition) == groups(theirs())


def test_leading_eigenvector_gives_igraphs_answer():
    graph = as_graph(nx.gnm_random_graph(250, 1500, seed=0))
    expected = graph.to_igraph().community_leading_eigenvector()
    assert groups(detect(graph, "leading-eigenvector").partition) == groups(expected)


def test_threads_get_their_own_answers_and_a_dead_process_is_replaced():
    def labels(seed):
        return detect(GRAPH, "label-propagation", seed=seed).labels

    expected = list(map(labels, range(6)))
    assert expected[0] != expected[1]
    for processes in seeded._IDLE.values():
        for process in processes:
            process.kill()
            process.wait()
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(labels, range(6))) == expected


@pytest.mark.parametrize("method", RANKED)
def test_tiny_components_come_on_top_of_the_ranks(method):
    graph = nx.disjoint_union_all([nx.barbell_graph(25, 0), *[nx.path_graph(2)] * 3])
    result = detect(graph, method, ranks=2)
    assert groups(result.partition) == runs(25, 25, 2, 2, 2)
    assert "ranks asked for 2, but the method found 5 communities." in result.notes


@pytest.mark.parametrize("method", ["fluid", "bigclam", "danmf"])
def test_without_ranks_no_column_is_fitted_for_a_component_that_is_one_community(method):
    graph = nx.disjoint_union_all([nx.barbell_graph(6, 0), *[nx.path_graph(3)] * 40])
    result = detect(graph, method)
    assert groups(result.partition) == runs(6, 6, *[3] * 40)
    assert result.best.factor.shape[1] == 2


@pytest.mark.parametrize("method", RANKED)
def test_other_components_share_the_ranks(method):
    graph = nx.disjoint_union(nx.barbell_graph(8, 0), nx.complete_graph(6))
    assert groups(detect(graph, method, ranks=3).partition) == runs(8, 8, 6)


@pytest.mark.parametrize(
    "method",
    [
        *(*TREES, "leading-eigenvector", "label-propagation", "spinglass", "spectral", "ecg"),
        *("slpa", "bigclam", "ego-splitting", "danmf"),
    ],
)
def test_weights_decide(method):
    graph = nx.complete_graph(18)
    for u, v in graph.edges:
        graph[u][v]["weight"] = 100 if u // 6 == v // 6 else 1
    assert groups(detect(graph, method).communities) == runs(6, 6, 6)


@pytest.mark.parametrize("method", ["fluid", "clique-percolation"])
def test_a_method_that_ignores_weights_says_so(method):
    assert "weights" in str(detect(nx.karate_club_graph(), method).notes)
    assert "weights" not in str(detect(nx.karate_club_graph(), method, weight=None).notes)


def test_spinglass_judges_a_component_against_the_whole_graph():
    graph = nx.disjoint_union(nx.barbell_graph(3, 0), nx.complete_graph(16))
    assert groups(detect(graph, "spinglass", cooling=0.9).partition) == runs(6, 16)


def test_spinglass_says_when_it_runs_out_of_spins():
    graph = nx.disjoint_union(nx.ring_of_cliques(5, 4), nx.path_graph(2))
    assert "Raise spins" in detect(graph, "spinglass", spins=2).notes[0]


def test_a_hopeless_run_is_refused_with_a_limit_that_lets_it_run():
    with pytest.raises(GraphError, match=r"girvan-newman would take roughly \d+ hours on 20,000 n"):
        detect(nx.cycle_graph(20_000), "girvan-newman")
    with pytest.raises(GraphError, match="max_minutes") as caught:
        detect(GRAPH, "girvan-newman", max_minutes=1e-6)
    advised = int(re.search(r"max_minutes=(\d+)", str(caught.value))[1])
    assert len(detect(GRAPH, "girvan-newman", max_minutes=advised).partition) > 1


def test_the_bethe_hessian_is_the_published_one():
    adjacency = GRAPH.adjacency.toarray()
    degrees = adjacency.sum(axis=1)
    r = np.sqrt(degrees @ degrees / degrees.sum() - 1)
    expected = np.diag(r**2 - 1 + degrees) - r * adjacency
    np.testing.assert_allclose(bethe_hessian(GRAPH.adjacency).toarray() * (r**2 - 1), expected)


@pytest.mark.parametrize(("blocks", "size"), [(1, 200), (3, 60), (7, 100)])
def test_spectral_counts_planted_blocks(nmi, blocks, size):
    graph = nx.planted_partition_graph(blocks, size, 10 / size, 1 / size / blocks, seed=0)
    result = detect(graph, "spectral")
    assert len(result.partition) == blocks
    assert nmi(result.labels, graph.graph["partition"]) > 0.95


def test_the_two_core_is_that_of_networkx():
    graph = nx.gnm_random_graph(80, 85, seed=1)
    assert set(np.flatnonzero(two_core(as_graph(graph).adjacency))) == set(nx.k_core(graph, 2))


def test_ecg_keeps_apart_the_cliques_that_modularity_joins():
    graph = nx.ring_of_cliques(40, 4)
    assert len(detect(graph, "fast-leiden").partition) < 40
    assert groups(detect(graph, "ecg").partition) == runs(*[4] * 40)


def test_sbm_says_how_to_get_graph_tool(monkeypatch):
    monkeypatch.setitem(sys.modules, "graph_tool", None)
    with pytest.raises(OptionError, match="conda install -c conda-forge graph-tool"):
        detect(GRAPH, "sbm")


@pytest.mark.filterwarnings("ignore")
def test_sbm_recommends_its_finest_level():
    pytest.importorskip("graph_tool")
    result = detect(nx.ring_of_cliques(12, 10), "sbm", trials=3)
    assert groups(result.partition) == runs(*[10] * 12)
    assert result.details["description_length"] > 0
