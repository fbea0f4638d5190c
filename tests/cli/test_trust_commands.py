"""The levels, the nodes and the significance of a saved result."""

from io import StringIO
from pathlib import Path

import networkx as nx
import pandas as pd
import pytest

import commdetect
from commdetect.cli import main
from commdetect.detection.assessment import Assessment


@pytest.fixture(scope="module")
def result(fit):
    """Six cliques in two halves, with one node put in the wrong clique."""
    graph = nx.relabel_nodes(nx.ring_of_cliques(6, 6), {3: "=3"})
    nx.set_node_attributes(graph, {node: node // 18 for node in (0, 7, 14, 20, 27, 34)}, "half")
    fine = pd.Series(range(36)).replace(3, 12).to_numpy() // 6
    return fit(graph, commdetect.indicator(fine), commdetect.indicator(fine // 3))


@pytest.fixture
def run(result, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    result.save("saved")

    def printed(line, status=0):
        assert main(line.split()) == status
        return capsys.readouterr()[status]

    return printed


def test_levels_are_compared_with_an_attribute_or_a_file(run, result):
    expected = result.level_summary("half")
    written = pd.read_csv(StringIO(run("levels saved --attribute half -o -")), index_col="level")
    pd.testing.assert_frame_equal(written, expected, check_index_type=False)
    Path("known.csv").write_text("node,team\n0,a\n7,a\n14,a\n20,b\n27,b\n34,b\n")
    header, fine, coarse, _ = map(str.split, run("levels saved --truth known.csv").splitlines())
    assert (header[-1], fine[-1], coarse[-1]) == ("agreement", "recommended", "1.00")
    assert "Keep one" in run("levels saved --truth known.csv --attribute half", 1)
    assert "is an input" in run("levels saved --truth known.csv --out known.csv", 1)


def test_the_runner_up_is_marked(run, monkeypatch):
    monkeypatch.setattr(commdetect.Result, "runner_up", 1)
    assert run("levels saved").splitlines()[2].endswith("runner-up")


def test_the_least_confident_node_comes_first(run, result):
    assert run("nodes saved").splitlines()[1].split()[:2] == ["=3", "2"]
    run("nodes saved --level 1 --out nodes.csv")
    written = pd.read_csv("nodes.csv")
    assert written["node"][3] == "'=3"
    assert written["confidence"].tolist() == pytest.approx(result.levels[1].confidence)


def test_a_summary_gains_significance(run, result):
    expected = result.summary(significance=True)
    assert "stability" not in run("summary saved")
    printed = run("summary saved --significance --out graph.graphml")
    assert f"stability {expected['stability'][1]:.2f}, p = {expected['p_value'][1]:.2g}" in printed
    assert nx.read_graphml("graph.graphml").nodes["1"]["p_value"] == expected["p_value"][1]


@pytest.mark.parametrize("command", ["export saved", "detect karate -m dssnmf --ranks 4,2"])
@pytest.mark.parametrize("level", [0, 1])
def test_a_chosen_level_sticks(run, command, level):
    assert f"Communities of level {level}" in run(f"{command} --level {level} -o a.csv --save new")
    chosen = commdetect.load("new")
    assert chosen.best_index == level
    assert set(pd.read_csv("a.csv").query("best")["level"]) == {level}


def test_a_report_opens_on_the_chosen_level(run):
    run("report saved --level 1 --no-confidence")
    page = Path("saved.html").read_text("utf-8")
    assert 'value="1" autocomplete="off" checked' in page
    assert "How far to trust" not in page


def test_nothing_is_drawn_unless_it_is_wanted(run, result, monkeypatch):
    monkeypatch.setattr(Assessment, "_tally", property(lambda _: pytest.fail("It drew.")))
    run("detect karate --save new")
    for suffix in "csv", "json", "graphml", "gexf":
        run(f"export saved --no-confidence --out a.{suffix}")
        assert "confidence" not in Path(f"a.{suffix}").read_text("utf-8")
    loaded = commdetect.load("new")
    assert "confidence" not in loaded.to_frame(confidence=False)
    assert "confidence" not in commdetect.track([loaded.graph] * 2).to_frame()
    assert "community_confidence" not in loaded.annotate().nodes[0]
    assert "confidence" not in loaded._repr_html_()
    monkeypatch.setattr("commdetect.results.level._MAX_ASSESSED_EDGES", 50)
    run("report new")
    assert "<code>--confidence</code>" in Path("new.html").read_text("utf-8")


@pytest.mark.parametrize(("limit", "flag"), [(1000, ""), (50, "--confidence")])
def test_confidence_is_written_if_quick_or_asked_for(run, result, limit, flag, monkeypatch):
    monkeypatch.setattr("commdetect.results.level._MAX_ASSESSED_EDGES", limit)
    assert ("confidence" in result.to_frame()) == (not flag)
    run(f"export saved {flag} --out a.csv")
    written = pd.read_csv("a.csv").query("best and primary")
    assert written["confidence"].tolist() == pytest.approx(result.best.confidence)
