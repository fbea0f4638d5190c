"""Lasting ids, and the events between two results."""

import networkx as nx
import pytest

import commdetect
from commdetect import detect, from_labels


def given(*groups):
    return from_labels(nx.path_graph(sorted({node for group in groups for node in group})), groups)


def test_each_kind_of_event():
    ten = [range(start, start + 10) for start in range(0, 70, 10)]
    earlier = given(*ten)
    later = given(
        range(20), range(20, 26), range(26, 30), range(30, 39), ten[4], [50, *range(70, 80)], ten[6]
    )
    assert later.changes(earlier).to_numpy().tolist() == [
        ["merged", (0, 1), (0,)],
        ["split", (2,), (1, 2)],
        ["born", (), (5,)],
        ["died", (5,), ()],
        ["changed", (3,), (3,)],
    ]
    assert later.changes(later).empty


def test_an_id_is_never_given_to_another_community(tmp_path):
    graph = nx.ring_of_cliques(6, 8)
    result = detect(graph).rename({0: "first"})
    first, seen = result.partition[0], set(result.best.ids)
    for step in range(1, 4):
        graph.remove_nodes_from(result.partition[-1])
        detect(graph, start=result).save(tmp_path / "saved")
        shrunk = commdetect.load(tmp_path / "saved")
        graph.add_edges_from(nx.complete_graph(range(100 * step, 100 * step + 8)).edges)
        result = detect(graph, start=shrunk)
        [new] = set(result.best.ids) - set(shrunk.best.ids)
        assert new not in seen
        assert result.changes(shrunk).to_numpy().tolist() == [["born", (), (new,)]]
        assert set(result.to_frame().query("best and node == @step * 100")["id"]) == {new}
        seen.add(new)
    assert result.summary().loc[result.labels[min(first)], "name"] == "first"


def test_results_on_other_nodes_are_refused():
    with pytest.raises(commdetect.GraphError, match="no node in common"):
        given([0, 1]).changes(given(["0", "1"]))
