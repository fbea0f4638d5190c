"""`from_labels`, a method as the initializer, and the note on unmet ranks."""

from pathlib import Path

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest

import commdetect
from commdetect import OptionError, detect, from_labels
from commdetect.cli import main

GRAPH = nx.ring_of_cliques(3, 5)
CLIQUES = [set(range(start, start + 5)) for start in (0, 5, 10)]


@pytest.mark.parametrize(
    "labels",
    [
        CLIQUES,
        np.arange(15) // 5,
        {node: node // 5 for node in reversed(range(15))},
        pd.Series(list("aaaaabbbbbccccc")),
        igraph.VertexClustering(igraph.Graph.from_networkx(GRAPH), np.arange(15) // 5),
        np.eye(3).repeat(5, axis=0),
    ],
    ids=lambda labels: type(labels).__name__,
)
def test_any_form_gives_the_same_result(labels, valid):
    assert valid(from_labels(GRAPH, labels), GRAPH).communities == CLIQUES


def test_a_cover_is_kept_and_nodes_left_out_stand_alone(valid):
    result = valid(from_labels(GRAPH, [range(6), {1, 2}, range(5, 14)]), GRAPH)
    groups = dict(zip(result.best.ids, result.communities, strict=True))
    assert groups == {0: set(range(6)), 1: {1, 2}, 2: set(range(5, 14)), 3: {14}}
    assert result.notes == ("1 node has no label and stands alone: 14.",)


def test_numbers_become_ids_and_text_names():
    assert from_labels(GRAPH, [70] * 5 + [3] * 10).best.ids == [3, 70]
    assert from_labels(GRAPH, ["x"] * 5 + ["y"] * 10).summary()["name"].tolist() == ["x", "y"]


def test_it_can_be_scored_saved_continued_and_asked(tmp_path):
    from_labels(GRAPH, list("aaaaabbbbbccccc")).save(tmp_path / "saved")
    result = commdetect.load(tmp_path / "saved")
    assert commdetect.evaluate(result)["modularity"] == pytest.approx(
        nx.community.modularity(GRAPH, CLIQUES)
    )
    assert result.predict({"new": [6, 7]}).labels == {"new": 1}
    for method in None, "dssnmf":
        assert detect(GRAPH, method, start=result).summary()["name"].tolist() == list("abc")
    with pytest.raises(OptionError, match="no method to refit"):
        commdetect.stability(result)


def test_the_command_reads_given_communities(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("edges.txt").write_text("a b\nb c\nc d\nd e\ne f\n")
    Path("groups.csv").write_text("node,community\na,up\nb,up\nc,up\nd,down\ne,down\nf,down\n")
    assert main(["detect", "edges.txt", "--given", "groups.csv", "--save", "saved"]) == 0
    assert commdetect.load("saved").communities == [set("abc"), set("def")]
    assert commdetect.load("saved").summary()["name"].tolist() == ["up", "down"]
    Path("numbers.csv").write_text("node,community\n0,1\n1,1\n1,3\n2,3\n3,3\n")
    assert main(["detect", "karate", "--given", "numbers.csv", "--save", "saved"]) == 0
    level = commdetect.load("saved").best
    assert (level.communities[:2], list(level.ids[:2])) == ([{0, 1}, {1, 2, 3}], [1, 3])
    assert main(["detect", "edges.txt", "--given", "groups.csv", "-m", "leiden"]) == 1
    assert "--method would do nothing" in capsys.readouterr().err


def test_any_method_can_be_the_initializer(method):
    result = detect(GRAPH, "dssnmf", initializer=commdetect.components("method")[method])
    again = detect(GRAPH, result.method, **result.options)
    assert (again.options, again.labels) == (result.options, result.labels)
    assert sorted(result.partition, key=min) == CLIQUES


def test_an_initializing_method_takes_its_options():
    assert (
        detect(GRAPH, "dssnmf", initializer="infomap", initializer__trials=2).options["trials"] == 2
    )


def test_a_note_says_when_the_ranks_are_not_met():
    class Lazy(commdetect.Method):
        name = "lazy"
        takes_ranks = True

        def run(self, data, context):
            return commdetect.Factors([commdetect.Layer(np.eye(3)[np.arange(15) // 8])])

    assert detect(GRAPH, Lazy, ranks=3).notes == (
        "ranks asked for 3, but the method found 2 communities.",
    )
    assert detect(GRAPH, "dssnmf", ranks=3).notes == ()
