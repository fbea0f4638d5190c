"""What holds for the default on every graph."""

from itertools import pairwise

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_mutual_info_score

import commdetect
from support import shared


def tangled(seed):
    """Return dense groups that share hubs, with leaves, chains and a small component."""
    rng = np.random.default_rng(seed)
    makers = (
        lambda: nx.planted_partition_graph(8, 20, 0.5, 0.03, seed=seed),
        lambda: nx.random_geometric_graph(160, 0.13, seed=seed),
        lambda: nx.powerlaw_cluster_graph(160, 2, 0.9, seed=seed),
    )
    graph = makers[seed % 3]()
    for hub in range(3):
        graph.add_edges_from((hub, int(node)) for node in rng.integers(3, 160, 40))
    for leaf in range(160, 220):
        graph.add_edge(leaf, int(rng.integers(3) if leaf % 2 else rng.integers(leaf)))
    graph.add_edges_from([(300, 301), (301, 302)])
    if seed % 2:
        nx.set_edge_attributes(graph, {edge: rng.lognormal() for edge in graph.edges}, "weight")
    return graph


def assert_connected(graph, result):
    leaves = [(node, next(iter(graph[node]))) for node, degree in graph.degree if degree == 1]
    for level in result.levels:
        assert all(nx.is_connected(graph.subgraph(nodes)) for nodes in level.partition)
        assert all(level.labels[leaf] == level.labels[neighbour] for leaf, neighbour in leaves)
    for fine, coarse in pairwise(result.levels):
        assert [fine.parents[label] for label in fine.primary] == coarse.primary.tolist()


@pytest.mark.parametrize("seed", range(12))
def test_communities_are_connected_and_hold_their_leaves_also_after_a_change(seed):
    graph = tangled(seed)
    assert_connected(graph, result := commdetect.detect(graph, seed=seed))
    graph.remove_edges_from(list(graph.edges)[seed::40])
    assert_connected(graph, commdetect.detect(graph, start=result))


def test_the_communities_of_the_email_network_are_connected():
    graph = commdetect.read_graph(shared("data/graphs/email-eu-core/edges.txt")).to_networkx()
    assert_connected(graph, commdetect.detect(graph))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("ranks", "label"), [(None, int), (None, str), (5, str)])
def test_the_order_of_the_edges_does_not_matter(seed, ranks, label):
    graph = nx.relabel_nodes(tangled(seed), label)
    edges = list(graph.edges(data=True))
    order = np.random.default_rng(seed).permutation(len(edges))
    graph, shuffled = nx.Graph(edges), nx.Graph(edges[at] for at in order)
    first, second = (commdetect.detect(each, ranks=ranks) for each in (graph, shuffled))
    assert second.nodes == list(shuffled) != list(graph)
    assert [level.communities for level in first.levels] == [x.communities for x in second.levels]


def test_labels_that_cannot_be_sorted_are_taken_in_the_callers_order():
    graph = nx.relabel_nodes(nx.barbell_graph(4, 0), {0: "a", 7: (1, 2)})
    assert commdetect.detect(graph).partition == [{"a", 1, 2, 3}, {4, 5, 6, (1, 2)}]


@pytest.mark.parametrize("seed", range(4))
def test_the_seed_does_not_decide_the_scale(seed):
    results = [commdetect.detect(tangled(seed), seed=each) for each in range(4)]
    assert len({(result.resolution, result.verdict) for result in results}) == 1


@pytest.mark.parametrize("bridges", [0, 2])
def test_a_slow_split_in_a_small_part_of_a_large_graph_is_noticed(bridges):
    graph = nx.planted_partition_graph(40, 40, 0.4, 0.001, seed=0)
    across = [(u, v) for u, v in graph.edges if u < 20 <= v < 40][bridges:]
    result = commdetect.detect(graph)
    for step in range(20):
        graph.remove_edges_from(across[step::20])
        result = commdetect.detect(graph, start=result)
    assert set(range(20)) in result.partition
    assert set(range(20, 40)) in result.partition


def test_a_flat_planted_partition_has_one_level():
    assert len(commdetect.detect(commdetect.load_dataset("planted-overlap").graph).levels) == 1


@pytest.mark.parametrize(("people", "walktrap"), [(250, 0.83), (500, 0.9)])
def test_the_big_five_are_found_in_studies_of_a_usual_size(people, walktrap):
    ratings, scores = pd.read_csv(shared("data/ratings/bfi.csv")), []
    for seed in range(20):
        network = commdetect.partial_correlation_network(ratings.sample(people, random_state=seed))
        found = commdetect.detect(network).best.primary
        scores.append(adjusted_mutual_info_score([item[0] for item in network], found))
    assert np.mean(scores) > walktrap


def test_a_network_that_the_lasso_left_nearly_empty_gets_advice_that_works():
    ratings = pd.read_csv(shared("data/ratings/bfi.csv")).sample(100, random_state=0)
    with pytest.raises(commdetect.GraphError, match=r"of the 25 items have no edge.*gamma=0"):
        commdetect.detect(commdetect.partial_correlation_network(ratings))
    network = commdetect.partial_correlation_network(ratings, gamma=0)
    assert 4 <= len(commdetect.detect(network).partition) <= 7


def test_a_separate_community_that_grows_stays_whole():
    table = np.kron(np.eye(3), np.ones((5, 4)))
    earlier = commdetect.detect(commdetect.Bipartite(table))
    later = commdetect.detect(commdetect.Bipartite(np.hstack([table, table[:, :1]])), start=earlier)
    assert sorted(map(len, later.partition)) == [9, 9, 10]
