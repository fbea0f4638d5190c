"""What released versions saved opens whole. The files in data/ are never written again."""

import json
from dataclasses import replace
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import commdetect
from commdetect import Features
from commdetect.files.storage.migration import from_version_1
from support import shared

DATA = Path(__file__).parent / "data"
SHARED_NAMES = [
    "auto",
    "auto-features",
    "auto-layers",
    "auto-ranks",
    "dssnmf",
    "ism",
    "leiden",
    "ratings-stability",
]


def test_every_shared_file_is_listed():
    assert sorted(path.stem for path in shared("saved").glob("*.commdetect")) == SHARED_NAMES


@pytest.fixture(params=SHARED_NAMES)
def path(request):
    return shared(f"saved/{request.param}.commdetect")


def test_a_shared_file_has_its_communities_and_survives_saving_again(path, tmp_path):
    expected = json.loads(shared("saved/expected.json").read_text("utf-8"))[path.stem]
    commdetect.load(path).save(tmp_path / "again")
    for result in map(commdetect.load, (path, tmp_path / "again")):
        found = [[sorted(map(str, c)) for c in level.communities] for level in result.levels]
        assert (result.best_index, found) == (expected["best"], expected["levels"])
        assert (commdetect.Stability.of(result) is not None) == ("stability" in path.stem)


def test_a_shared_file_can_be_scored_and_reported(path, tmp_path):
    result = commdetect.load(path)
    assert commdetect.evaluate(result, result.partition, "ari") == {"ari": 1}
    result.report(tmp_path / "page.html", confidence=len(result.nodes) < 100)
    assert str(result.nodes[0]) in (tmp_path / "page.html").read_text("utf-8")


def test_a_shared_file_places_a_new_node_with_its_neighbours(path):
    result = commdetect.load(path)
    largest = max(result.partition, key=len)
    assert result.partition[result.predict({"new": largest}).labels["new"]] == largest


def test_a_shared_file_can_be_continued(path):
    result = commdetect.load(path)
    if result.method in ("ism", "leiden"):
        with pytest.raises(commdetect.OptionError, match="cannot continue"):
            commdetect.detect(result.data, start=result)
    else:
        later = commdetect.detect(result.data, start=result)
        assert np.mean(later.best.primary == result.best.primary) > 0.9


def test_version_1_of_the_default():
    result = commdetect.load(DATA / "auto-v1.commdetect")
    cliques = [set(range(first, first + 10)) for first in range(0, 60, 10)]
    assert result.communities == [*cliques[:3], cliques[3] | {0}, *cliques[4:]]
    assert result.predict({"new": [10, 11, 12]}).labels["new"] == result.labels[10]
    assert commdetect.detect(result.graph, start=result).communities == result.communities


def test_version_1_of_one_graph(tmp_path):
    result = commdetect.load(DATA / "graph-v1.commdetect")
    assert result.nodes == [0, 1, 2, 3, "007", "7", ("a", 1), "Zoë", "alone"]
    assert result.levels[1].partition[-1] == {"alone"}
    assert {0, 1, 2, 3} in result.levels[1].partition
    assert (result.method, result.options["ranks"], result.options["beta"]) == (
        "dssnmf",
        (3, 2),
        0.02,
    )
    assert result.predict({"new": [0, 1]}, level=1).labels["new"] == result.levels[1].labels[0]
    assert (
        commdetect.detect(result.graph, "dssnmf", start=result).levels[1].labels
        == result.levels[1].labels
    )
    result.report(tmp_path / "page.html", confidence=len(result.nodes) < 100)
    assert "alone" in (tmp_path / "page.html").read_text("utf-8")


def test_version_1_of_views():
    result = commdetect.load(DATA / "views-v1.commdetect")
    assert [view.name for view in result.data.views] == ["ties", "traits"]
    assert sorted(map(sorted, result.partition)) == [[0, 1, 2, 3], [4, 5, 6, 7]]
    assert ("traits", "tall") in result.view_mapping.index
    new = {"traits": Features([[1.0, 0.0]], nodes=["new"], names=["tall", "loud"])}
    assert result.predict(new).labels["new"] == result.labels[0]


def test_version_1_kept_flipped_signs_in_a_note_only():
    graph = commdetect.load(shared("saved/ratings-stability.commdetect")).graph
    flipped = ", ".join(np.array(graph.nodes)[graph.reverse_keyed])
    assert graph.notes[-1].endswith(f"flipped: {flipped}.")


def test_version_1_notes_name_flipped_nodes_with_commas_and_their_views():
    layer = nx.path_graph(["calm", "calm, rested", "tense"])
    result = commdetect.detect({"a": layer, "b": layer}, "leiden")
    note = "In view 'b': Reverse-keyed nodes had the signs of their edges flipped: calm, rested."
    first, second = from_version_1(
        replace(result, data=replace(result.data, notes=(note,)))
    ).data.views
    assert first.reverse_keyed is None
    assert second.reverse_keyed.tolist() == [False, True, False]


def test_version_2_with_arcs_attributes_and_names():
    result = commdetect.load(DATA / "directed-v2.commdetect")
    assert result.partition == [set(range(first, first + 5)) for first in (0, 5, 10)]
    assert (result.verdict, result.summary()["name"][1]) == ("structure", "middle")
    graph = result.annotate()
    assert (graph.has_edge(1, 0), graph.has_edge(0, 1)) == (True, False)
    assert graph.nodes[14]["team"] == "c"
    assert commdetect.detect(graph, start=result).partition == result.partition


def test_version_2_of_a_two_mode_timeline():
    timeline = commdetect.load(DATA / "timeline-v2.commdetect")
    assert [len(result.partition) for result in timeline.results] == [2, 3]
    assert timeline.results[1].graph.sides.sum() == 12
    assert timeline.results[1].best.ids[:2] == timeline.results[0].best.ids


@pytest.mark.parametrize("name", ["auto-v1", "graph-v1", "views-v1", "directed-v2"])
def test_an_old_file_gives_the_figures_of_trust_and_keeps_them(name, tmp_path):
    result = commdetect.load(DATA / f"{name}.commdetect")
    result.save(tmp_path / "again")
    again = commdetect.load(tmp_path / "again")
    assert result.to_frame(confidence=True)["confidence"].between(0, 1).all()
    assert again.to_frame().equals(result.to_frame())
    assert again.level_summary().equals(result.level_summary())
    assert again.node_summary().equals(result.node_summary())
    assert again.summary(significance=True).equals(result.summary(significance=True))


def test_an_old_file_has_the_confidence_that_its_communities_have_anew():
    result = commdetect.load(DATA / "timeline-v2.commdetect").results[1]
    anew = commdetect.from_labels(result.data, result.labels)
    np.testing.assert_array_equal(result.best.confidence, anew.best.confidence)
