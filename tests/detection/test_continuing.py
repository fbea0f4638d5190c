"""`start=` and `predict`."""

from itertools import pairwise

import networkx as nx
import numpy as np
import pytest

import commdetect


@pytest.fixture
def graph():
    return nx.planted_partition_graph(12, 30, 0.4, 0.01, seed=0)


@pytest.mark.parametrize("method", ["auto", "dssnmf"])
@pytest.mark.parametrize("ranks", [None, 12])
def test_numbers_are_kept_after_small_changes_in_any_node_order(graph, method, ranks):
    before = commdetect.detect(graph, method, ranks=ranks)
    edges = np.random.default_rng(0).permutation(list(graph.edges)).tolist()
    changed = nx.Graph(edges[20:])
    changed.remove_node(7)
    changed.add_edges_from(("new", node) for node in range(60, 70))
    after = commdetect.detect(changed, start=before, seed=1)
    assert (after.method, after.options) == (before.method, before.options)
    kept = {node: label for node, label in before.labels.items() if node != 7}
    assert after.labels == kept | {"new": before.labels[60]}


def test_a_new_community_gets_the_next_number(graph):
    before = commdetect.detect(graph)
    graph.add_edges_from([*nx.complete_graph(range(400, 412)).edges, (400, 0)])
    after = commdetect.detect(graph, start=before)
    assert after.partition == [*before.partition, set(range(400, 412))]


@pytest.mark.parametrize("method", ["dssnmf", "mulnmf", "fkm"])
@pytest.mark.parametrize("change", ["comes", "splits", "merges", "is replaced"])
def test_factorizers_notice_when_a_community(method, change):
    graph = nx.ring_of_cliques(4, 12)
    before = commdetect.detect(graph, method, ranks=4 if change == "is replaced" else None)
    if change == "splits":
        graph.remove_edges_from((u, v) for u in range(6) for v in range(6, 12))
    elif change == "merges":
        graph.add_edges_from(nx.complete_graph(24).edges)
    else:
        graph.add_edges_from([*nx.complete_graph(range(48, 60)).edges, (48, 30)])
        graph.remove_nodes_from(range(12) if change == "is replaced" else ())
    after = commdetect.detect(graph, start=before)
    sizes = {"comes": [12] * 5, "splits": [6, 6, 12, 12, 12], "merges": [12, 12, 24]}
    assert sorted(map(len, after.partition)) == sizes.get(change, [12] * 4)
    assert after.best.ids[after.labels[40]] == before.best.ids[before.labels[40]]


def test_a_community_that_falls_apart_is_split(graph):
    graph.add_edges_from(nx.complete_graph(30).edges)
    before = commdetect.detect(graph)
    graph.remove_edges_from((u, v) for u in range(15) for v in range(15, 30))
    after = commdetect.detect(graph, start=before)
    assert {frozenset(range(15)), frozenset(range(15, 30))} <= set(map(frozenset, after.partition))
    assert all(after.labels[node] == before.labels[node] for node in range(30, 360))


@pytest.mark.parametrize("method", ["auto", "dssnmf"])
def test_a_split_that_comes_in_many_small_steps_is_found_too(method):
    graph = nx.ring_of_cliques(2, 30)
    result = commdetect.detect(graph, method)
    for u in range(15):
        graph.remove_edges_from((u, v) for v in range(15, 30))
        result = commdetect.detect(graph, start=result)
    assert sorted(map(len, result.partition)) == [15, 15, 30]


@pytest.mark.parametrize("change", ["a community goes", "a component comes"])
def test_given_ranks_hold_when(graph, change):
    before = commdetect.detect(graph, ranks=(12, 3))
    if change == "a community goes":
        graph.remove_nodes_from(before.partition[3])
    else:
        graph.add_edges_from(nx.complete_graph(range(400, 412)).edges)
    after = commdetect.detect(graph, start=before)
    assert [len(level.partition) for level in after.levels] == [12, 3]


def test_a_vanished_community_leaves_its_number_to_the_last(graph):
    before = commdetect.detect(graph)
    graph.remove_nodes_from(before.partition[3])
    after = commdetect.detect(graph, start=before)
    assert after.partition == [*before.partition[:3], before.partition[11], *before.partition[4:11]]


@pytest.mark.parametrize("ranks", [None, 12])
def test_a_wholly_different_graph_is_not_forced_into_the_old_communities(graph, ranks):
    before = commdetect.detect(graph, ranks=ranks)
    other = nx.relabel_nodes(graph, {node: node * 7 % 360 for node in graph})
    expected = {frozenset(node * 7 % 360 for node in block) for block in graph.graph["partition"]}
    assert set(map(frozenset, commdetect.detect(other, start=before).partition)) == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [({"ranks": 3}, "differs from the start"), ({"method": "leiden"}, "cannot continue")],
)
def test_a_start_that_does_not_fit_is_refused(graph, options, message):
    with pytest.raises(commdetect.OptionError, match=message):
        commdetect.detect(graph, start=commdetect.detect(graph), **options)


@pytest.mark.parametrize("options", [{"weight": None}, {"weight": "calls"}, {"layer": "kind"}])
def test_the_graph_is_read_as_it_was_for_the_start(graph, options):
    for u, v, attributes in graph.edges(data=True):
        attributes.update(weight=1 + 50 * (u // 30 != v // 30), calls=2, kind=(u + v) % 2)
    before = commdetect.detect(graph, **options)
    after = commdetect.detect(graph, start=before)
    assert after.options == before.options
    assert (after.graph.adjacency != before.graph.adjacency).nnz == 0
    assert commdetect.detect(graph, start=before, weight="weight").options["weight"] == "weight"


@pytest.mark.parametrize("seed", range(4))
def test_levels_stay_nested_and_distinct_as_nodes_come_and_go(seed):
    rng, whole = np.random.default_rng(seed), nx.random_geometric_graph(500, 0.07, seed=seed)
    present = rng.random(500) < 0.8
    result = commdetect.detect(whole.subgraph(np.flatnonzero(present).tolist()))
    for _ in range(8):
        present ^= rng.random(500) < 0.02
        result = commdetect.detect(whole.subgraph(np.flatnonzero(present).tolist()), start=result)
        for fine, coarse in pairwise(result.levels):
            assert len(fine.partition) > len(coarse.partition)
            assert [fine.parents[label] for label in fine.primary] == coarse.primary.tolist()


def test_a_start_on_other_nodes_is_refused(graph):
    with pytest.raises(commdetect.GraphError, match="none of this graph's nodes"):
        commdetect.detect(nx.relabel_nodes(graph, str), start=commdetect.detect(graph))


def test_a_result_without_edges_predicts_from_the_neighbours():
    assert commdetect.detect(nx.empty_graph(3)).predict({"new": [2]}).labels == {"new": 2}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("weight", [1, 1e-300, 1e300])
def test_held_out_nodes_are_predicted_into_their_communities(weight):
    sample = commdetect.load_dataset("planted-overlap", nodes=2000, overlap=0.3)
    whole = nx.from_scipy_sparse_array(sample.graph * weight)
    result = commdetect.detect(whole.subgraph(range(100, 2000)))
    predicted = result.predict(whole)
    assert predicted.nodes == list(range(100))
    np.testing.assert_allclose(predicted.memberships.sum(axis=1), 1)

    match = [np.argmax([len(c & found) for found in result.communities]) for c in sample.truth]
    right = 0
    for node, row in enumerate(predicted.memberships.toarray()):
        planted = {match[at] for at, community in enumerate(sample.truth) if node in community}
        right += planted == set(np.flatnonzero(row > 0.2))
    assert right >= 85
    typical = np.median(result.best.factor.data)
    assert np.median(predicted.factor.data) == pytest.approx(typical, rel=0.3)


CLIQUES = nx.ring_of_cliques(4, 10)


def test_a_known_node_may_leave_and_a_name_given_by_hand_stays():
    result = commdetect.detect(CLIQUES, known={0: "a", 1: "a", 10: "b", 20: "c"})
    result = result.rename({result.labels[10]: "mine"})
    later = commdetect.detect(nx.restricted_view(CLIQUES, [0], []), start=result)
    assert [later.summary()["name"][later.labels[n]] for n in (1, 10, 20)] == ["a", "mine", "c"]
    later = commdetect.detect(CLIQUES, start=result, known={1: "z"})
    assert later.summary()["name"][later.labels[1]] == "z"


@pytest.mark.parametrize(
    ("before", "now"),
    [
        ({}, {"resolution": 0.01}),
        ({"max_size": 5}, {"max_size": None}),
        ({"ranks": 2}, {"max_size": 5}),
    ],
)
def test_new_steering_overrules_the_start(before, now):
    start = commdetect.detect(CLIQUES, **before)
    found = len(commdetect.detect(CLIQUES, start=start, **now).partition)
    assert found == len(commdetect.detect(CLIQUES, **now).partition) != len(start.partition)


def test_columns_that_new_rows_have_renumbered_are_not_taken_for_the_old_nodes():
    table = np.kron(np.eye(3), np.ones((5, 4)))
    result = commdetect.detect(commdetect.Bipartite(table))
    longer = commdetect.Bipartite(np.vstack([table, table[:4]]))
    with pytest.raises(commdetect.GraphError, match="Node 15 was on the other side"):
        commdetect.detect(longer, start=result)
    with pytest.raises(commdetect.GraphError, match="Node 15 was on the other side"):
        commdetect.detect(longer).changes(result)
    wider = commdetect.Bipartite(np.hstack([table, table[:, :1]]))
    assert commdetect.detect(wider).changes(result)["event"].tolist() == ["changed"]
